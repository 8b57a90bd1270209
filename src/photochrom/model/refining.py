"""MMC at work on one photo: close looks at objects, merged, then fused with the scene."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from photochrom.model.close_look import CloseLook
from photochrom.model.config import MASK, style_of
from photochrom.model.encoded import Encoded
from photochrom.model.layers import maps_of
from photochrom.model.mmc import Canvas, Patch, Words, merge
from photochrom.model.passes import gray_of
from photochrom.model.text_encoder import EMBEDDING
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box, sample


def refine(
    scene: Encoded,
    chromas: Sequence[Floats],
    looks: Sequence[CloseLook],
    description: str,
    setting: str,
    boldness: float,
) -> list[Floats]:
    """Each chroma (h, w, 2) covers `scene`. `setting` is the part of the text on the scene."""
    model = scene.model.torch
    network, refined = model.network, []
    with model.running():
        whole, crops = canvas_of(scene, boldness), [canvas_of(o.close, boldness) for o in looks]
        if description:
            text = scene.model.text_encoder.embed_scene(description, setting)[None]
        else:
            text = _embedded(scene, "")
        for chroma in chromas:
            patches = [_patch(scene, chroma, *pair) for pair in zip(looks, crops, strict=True)]
            before = model.tensor(chroma).movedim(-1, 0)
            change, cover = merge(patches, before)
            merged = replace(whole, chroma=(before + change)[None])
            fused = network.fusion(
                merged, text, cover[None], network.decoder, network.codebook.codes
            )
            refined.append(np.dstack(list(fused.chroma[0].float().cpu().numpy())))
    return refined


def canvas_of(encoded: Encoded, boldness: float) -> Canvas:
    """With no colour on it yet."""
    given = dict(encoded.arrays)
    given["style"] = np.array([style_of(boldness)], np.float32)
    given["tokens"] = np.full((1, encoded.rows * encoded.columns), MASK, np.int64)
    tensors = encoded.model.torch.tensors(given | encoded.model.run("transformer", given))
    lightness = tensors["leveled"]
    no_color = lightness.new_zeros(1, 2, *lightness.shape[2:])
    logits, guess, style = (tensors[name] for name in ("prior_logits", "codes", "style"))
    return Canvas(gray_of(tensors), logits, guess, style, lightness, no_color)


def _patch(scene: Encoded, chroma: Floats, look: CloseLook, canvas: Canvas) -> Patch:
    model, close = scene.model.torch, look.close
    network = model.network
    given = model.tensor(sample(chroma, scene.box, close.box, close.size)).movedim(-1, 0)
    mask = model.tensor(look.mask).view(1, -1, 1)
    painted, _ = network.instance(
        replace(canvas, chroma=given[None]),
        Words(_embedded(scene, look.wording), model.tensor(look.shade)[None]),
        mask,
        mask.new_tensor([scene.cell_size / close.cell_size]),
        network.decoder,
        network.codebook.codes,
    )
    fine = network.decoder.enlarge(maps_of(mask, canvas.gray.grid), canvas.gray)[0]
    change = painted.chroma[0] - given
    return Patch(_place(close.box, scene), change, fine, look.score, bool(look.wording))


def _place(box: Box, scene: Encoded) -> Box:
    """The pixels of the scene's chroma that a box of the photo touches."""
    corners = np.reshape(box.moved(-scene.box.left, -scene.box.top), (2, 2))
    start, stop = corners * scene.size / scene.box.size
    return Box(*np.floor(start).astype(int).tolist(), *np.ceil(stop).astype(int).tolist())


def _embedded(scene: Encoded, text: str) -> Tensor:
    """Without text, the text encoder is not even loaded."""
    if not text:
        return torch.zeros(1, EMBEDDING, device=scene.model.device)
    return scene.model.text_encoder.embed(text)[None]
