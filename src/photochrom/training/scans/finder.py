"""Training the U-Net that finds pictures on a page."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import trange

from photochrom.model.hardware import fast_dtype, mixed_precision
from photochrom.photo.color import Floats, Pixels, to_unit
from photochrom.photo.prints import Print
from photochrom.photo.resample import Box, resize
from photochrom.prints.unet import unet
from photochrom.training.scans import pages, surfaces

_SIDE = 160
_BATCH = 12
_USES = 5
"""How often each made scan is shown, turned and tinted differently."""


def made_scan(
    photos: Sequence[Pixels], pixels: int, is_page: bool, chance: Generator
) -> tuple[Floats, list[pages.Placed]]:
    """A page and its prints, or else one picture, which may be of a room, and no prints."""
    in_color = chance.choice((0, 0.3, 1), p=(0.7, 0.15, 0.15))

    def photo() -> Floats:
        rgb = to_unit(photos[int(chance.integers(len(photos)))])
        return rgb if chance.random() < in_color else surfaces.toned(rgb, chance)

    if not is_page:
        return (pages.room(photo(), photo, chance) if chance.random() < 0.25 else photo()), []
    layout = pages.LAYOUTS[chance.choice(5, p=(0.4, 0.17, 0.2, 0.06, 0.17))]
    aspect = 2 if layout == "stereo" else np.exp(chance.uniform(-0.45, 0.45))
    size = round((pixels * aspect) ** 0.5), round((pixels / aspect) ** 0.5)
    page = pages.Page(layout, size, photo, chance)
    return page.rgb, page.prints


def fit_finder(photos: Sequence[Pixels], steps: int, chance: Generator) -> dict[str, Floats]:
    """First on whole scans, with batch norm. Then, without it, also on the closer looks."""
    network = Layers()
    train(network, examples(photos, steps, chance, closely=False), steps, 8e-3, chance)
    network.fold()
    steps = steps * 4 // 5 + 1
    train(network, examples(photos, steps, chance, closely=True), steps, 1.2e-3, chance)
    return network.weights()


def train(network: "Layers", scans: Tensor, steps: int, rate: float, chance: Generator) -> None:
    """AdamW on cross-entropy that counts more near the edges of prints."""
    network.train().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, steps, pct_start=0.05, anneal_strategy="linear"
    )
    for _ in (progress := trange(steps)):
        rgb, target, weight = _varied(scans[chance.integers(len(scans), size=_BATCH)], chance)
        with mixed_precision(rgb.device, fast_dtype(rgb.device)):
            logits = F.pixel_shuffle(unet(rgb, network), 2).float()
        loss = F.binary_cross_entropy_with_logits(logits, target, 1 + 4 * weight)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
        progress.set_postfix(loss=loss.item(), refresh=False)


def examples(photos: Sequence[Pixels], steps: int, chance: Generator, closely: bool) -> Tensor:
    """Enough for so many steps."""
    made: list[Pixels] = []
    while len(made) <= steps * _BATCH // _USES:
        side, pages_share = (2 * _SIDE, 0.9) if closely else (_SIDE * 5 // 4, 0.85)
        rgb, prints = made_scan(photos, side**2, chance.random() < pages_share, chance)
        boxes = [Box(0, 0, *rgb.shape[1::-1])]
        if closely and len(prints) > 1:
            size = (np.array(boxes[0].size) * chance.uniform(0.5, 0.75)).astype(int)
            corner = chance.integers(boxes[0].size - size)
            one = Print.of(prints[chance.integers(len(prints))].corners).box
            margin = round(min(one.size) * chance.uniform(0.1, 0.3))
            boxes += [Box(*corner, *(corner + size)), one.grown(margin, margin).cut_to(boxes[0])]
        made += [_example(rgb, prints, box, chance) for box in boxes]
    return torch.from_numpy(np.stack(made))


def _example(rgb: Floats, prints: list[pages.Placed], box: Box, chance: Generator) -> Pixels:
    """(H, W, 5): RGB, the share of each pixel that is picture, and its nearness to an edge."""
    rgb = resize(rgb[box.slices], _SIDE, _SIDE)
    if chance.random() < 0.3:
        rgb = np.dstack([rgb.mean(-1)] * 3)
    outlines = [(one.outline - box[:2]) * _SIDE / box.size for one in prints]
    target = pages.coverage(outlines, (_SIDE, _SIDE)) if prints else np.ones_like(rgb[..., 0])
    near = cv2.morphologyEx(target, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    return np.asarray(np.rint(255 * np.dstack([rgb, target, near]).clip(0, 1)), np.uint8)


def _varied(scans: Tensor, chance: Generator) -> list[Tensor]:
    scans = scans.flip([axis for axis, often in ((1, 0.15), (2, 0.5)) if chance.random() < often])
    scans = scans.transpose(1, 2) if chance.random() < 0.2 else scans
    rgb, *maps = (scans.permute(0, 3, 1, 2) / 255).split((3, 1, 1), 1)
    gain = 1 - 0.35 * torch.rand(len(rgb), 1, 1, 1) ** 2 - 0.06 * torch.rand(len(rgb), 3, 1, 1) ** 2
    rgb = rgb * gain + (1 - gain) * torch.rand(len(rgb), 1, 1, 1)
    rgb += 0.015 * torch.rand(len(rgb), 1, 1, 1) ** 2 * torch.randn_like(maps[0])
    return [rgb.contiguous(memory_format=torch.channels_last), *maps]


class Layers(nn.ModuleDict):
    """The U-Net's operations on maps (B, C, H, W). Each layer is made on its first use."""

    def __init__(self) -> None:
        super().__init__()
        unet(torch.zeros(2, 3, _SIDE, _SIDE), self)

    def convolve(self, name: str, maps: Tensor, width: int, side: int, stride: int = 1) -> Tensor:
        if name not in self:
            layer = nn.Conv2d(maps.shape[1], width, side, stride, side // 2, bias=side == 1)
            rest = [] if side == 1 else [nn.BatchNorm2d(width, momentum=0.03), nn.ReLU(True)]
            self[name] = nn.Sequential(layer, *rest)
        answer: Tensor = self[name](maps)
        return answer

    def doubled(self, maps: Tensor) -> Tensor:
        return F.interpolate(maps, scale_factor=2, mode="bilinear")

    def mean(self, maps: Tensor) -> Tensor:
        return maps.mean((2, 3), keepdim=True)

    def fold(self) -> None:
        """Each batch norm becomes a part of its convolution."""
        for layers in self.eval().values():
            if isinstance(layers, nn.Sequential) and len(layers) > 1:
                layers[0] = nn.utils.fuse_conv_bn_eval(*layers[:2])  # type: ignore[misc]
                del layers[1]
        self.requires_grad_(True)

    def weights(self) -> dict[str, Floats]:
        return {key.replace(".0.", "."): value.numpy() for key, value in self.state_dict().items()}
