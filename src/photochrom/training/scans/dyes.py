"""Training the network that notices and undoes fading."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F
from tqdm import trange

from photochrom.model.engine import CELLS, Model
from photochrom.photo.color import CONES_TO_OKLAB, RGB_TO_CONES, Floats, Pixels, to_unit
from photochrom.photo.photo import Photo
from photochrom.prints.dyes import ANSWERS, LAYERS, NEIGHBOR, STAGES, estimates, expectations
from photochrom.training.scans.fading import MODELS

_EACH = 12
"""Prints in a batch for each model of fading. As many again have not faded."""
_SAMPLES = 128
_JUDGED = 64
_FALSE_ALARM = 3.0
"""How much worse it is to change a sound photo than to leave a faded one."""
Example = NDArray[np.float16]


def with_expectations(model: Model, photo: Pixels, chance: Generator) -> Example:
    """(H, W, 7): sRGB, and the `expectations` for a faded copy, from a quick and coarse look."""
    rgb, fade = to_unit(photo), list(MODELS.values())[chance.integers(len(MODELS))]
    faded = fade(rgb.reshape(1, -1, 3), chance).reshape(rgb.shape).clip(0, 1)
    encoded = model.encode(Photo(np.rint(255 * faded).astype(np.uint8)), cells=CELLS // 3)
    return np.dstack([rgb, expectations(encoded, encoded.box, encoded.box.size)]).astype(np.float16)


def fit_dyes(photos: Sequence[Example], steps: int, chance: Generator) -> dict[str, Floats]:
    """AdamW on the colour difference after each stage's correction, and on noticing fading."""
    weights = {}
    for stage in range(STAGES):
        for name, shape in (LAYERS | {"answer": (LAYERS["whole"][1], ANSWERS)}).items():
            spread = 0 if name == "answer" else shape[0] ** -0.5
            weights[f"{stage}.{name}.weight"] = (spread * torch.randn(shape)).requires_grad_()
            weights[f"{stage}.{name}.bias"] = (spread * torch.randn(shape[1])).requires_grad_()
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, steps, anneal_strategy="linear")
    faded = torch.arange(_EACH * (len(MODELS) + 1)) >= _EACH
    cost = torch.where(faded, 1, _FALSE_ALARM * len(MODELS))
    for _ in (progress := trange(steps)):
        true, scanned, expected, places = _batch(photos, chance)
        rgb, beside = scanned.chunk(2, 1)
        stages = estimates(rgb, beside, expected, places, weights, torch)
        target = _oklab(true[faded, :_JUDGED])
        errors = [_error(one.applied(rgb[:, :_JUDGED])[faded], target) for one in stages]
        noticing = F.binary_cross_entropy_with_logits(stages[-1].faded, faded.float(), cost)
        optimizer.zero_grad()
        (0.2 * sum(errors[:-1]) + errors[-1] + noticing).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 3)
        optimizer.step()
        schedule.step()
        progress.set_postfix(error=errors[-1].item(), refresh=False)
    return {name: value.detach().numpy() for name, value in weights.items()}


def _batch(photos: Sequence[Example], chance: Generator) -> tuple[Tensor, ...]:
    """True and scanned samples (B, 2 N, 3), of which the second half are neighbours, and the
    first half's expectations and places."""
    samples, places = [], []
    for index in chance.integers(len(photos), size=_EACH * (len(MODELS) + 1)):
        photo = photos[index][:, :: chance.choice((1, -1))]
        size = (np.array(photo.shape[:2]) * chance.uniform(0.7, 1.2, 2).clip(0, 1)).astype(int)
        spots = (chance.random((_SAMPLES, 2)) * (size - NEIGHBOR)).astype(int)
        corner = chance.integers(photo.shape[:2] - size + 1)
        samples.append(photo[*(np.vstack([spots, spots + NEIGHBOR]) + corner).T])
        places.append(2 * spots / size - 1)
    true, expected = np.split(np.stack(samples, dtype=np.float32), [3], -1)
    expected, where = expected[:, :_SAMPLES], np.stack(places, dtype=np.float32)
    border = np.abs(np.tile(where, (1, 2, 1))).max(-1) > chance.uniform(0.85, 2, (len(true), 1))
    true[border], expected[border[:, :_SAMPLES], :3] = 0.96, 0
    sound, *groups = np.split(true, len(MODELS) + 1)
    faded = [fade(group, chance) for fade, group in zip(MODELS.values(), groups, strict=True)]
    scanned = torch.from_numpy(np.concatenate([sound, *faded]).astype(np.float32))
    scanned += 0.012 * torch.rand(len(true), 1, 1) ** 2 * torch.randn_like(scanned)
    return torch.tensor(true), scanned.clamp(0, 1), torch.tensor(expected), torch.tensor(where)


def _oklab(rgb: Tensor) -> Tensor:
    """Scaled to about CIELAB's units."""
    linear = ((rgb.clamp(-0.03, 1.1) + 0.055) / 1.055) ** 2.4
    cones = (linear @ torch.from_numpy(RGB_TO_CONES).T + 0.004) ** (1 / 3)
    return cones @ torch.from_numpy(CONES_TO_OKLAB).T * torch.tensor((116, 330, 330))


def _error(rgb: Tensor, target: Tensor) -> Tensor:
    """As in CIEDE2000, a difference in chroma counts for less between strong colours."""
    gap = _oklab(rgb) - target
    chroma = gap[..., 1:].norm(dim=-1) / (1 + 0.02 * target[..., 1:].norm(dim=-1))
    return torch.mean(chroma + 0.25 * gap[..., 0].abs())
