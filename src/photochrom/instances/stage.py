"""The object-by-object stage: whole-frame colours in, finer and described colours out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from photochrom.controls.captions import Phrase
from photochrom.controls.controls import Guidance
from photochrom.controls.hint import chroma_of
from photochrom.controls.objects import from_cells, pixels_of
from photochrom.controls.text import Claim
from photochrom.instances.crops import (
    CELLS,
    Instance,
    cells_of,
    crop_around,
    seen_from,
    shade_of,
)
from photochrom.instances.listing import MOST_OBJECTS, Listed, list_objects
from photochrom.model.backbone import PATCH
from photochrom.model.classes import CLASSES
from photochrom.model.encoded import Encoded
from photochrom.model.layers import maps_of
from photochrom.model.mmc import Canvas, Patch, Words, merge, stretched
from photochrom.model.points import grid_distances
from photochrom.model.text_encoder import EMBEDDING
from photochrom.photo.color import Floats
from photochrom.photo.masks import to_mask
from photochrom.photo.painting import Mask
from photochrom.photo.resample import Box, resize, sample

_BOLDER = 1.35
"""The modules learn on the mean of the odds, and the best guess has about this much more chroma."""
_STRONGEST, _IF_DESCRIBED, _WEAKEST = 1.325, 1.15, 0.85
"""What the modules' chroma is multiplied by, to be about as bold again."""
_DRAB = 0.25
"""The chroma under which a colour word is drab: black, white, gray, brown."""
_GUIDANCE = 1.2
"""A setting's effect is exaggerated, since a noon photo argues against a sunset."""
_CROP_PIXELS = CELLS * PATCH**2


@dataclass(frozen=True)
class _Look:
    close: Encoded
    mask: Tensor
    """(N), over the cells of `close`."""
    score: float
    phrase: Phrase | None = None


class Stage:
    """It remembers the close looks at one photo, which are the costly part."""

    def __init__(self, scene: Encoded) -> None:
        self._scene = scene
        # Not a bound method, whose cycle would keep each photo of a folder in memory.
        self._close = lru_cache(3 * MOST_OBJECTS)(partial(_look_at, scene))

    @cached_property
    def _listed(self) -> dict[Instance, Listed]:
        scene, listed = self._scene, {}
        for one in list_objects(scene.model.detector, scene.proposals):
            box = pixels_of(one.found.boxes[0], scene.photo.size)
            listed[Instance(CLASSES[one.kind], float(one.found.scores[0]), box)] = one
        return listed

    @property
    def instances(self) -> list[Instance]:
        return list(self._listed)

    def mask(self, instance: Instance) -> Mask:
        """At the photo's size."""
        close, found = self._close(instance.box), self._listed[instance].found
        share = from_cells(close, cells_of(close, found), seen_from(close, found).boxes[0])
        mask = np.zeros(close.photo.size[::-1], np.uint8)
        mask[close.box.slices] = resize(to_mask(share), *close.box.size)
        return mask

    def refine(self, chromas: Sequence[Floats], guidance: Guidance, within: Box) -> list[Floats]:
        """Each chroma (h, w, 2) covers the photo. What is not described gets a look if it touches
        `within`. What hint points have coloured stays as it is."""
        looks = [self._described(claim) for claim in guidance.described]
        said = [look.close.box for look in looks]
        for instance, listed in self._listed.items() if within.area else ():
            box = crop_around(instance.box, self._scene.box)
            is_new = instance.box.cut_to(within).area and not any(_same(box, b) for b in said)
            if is_new and len(looks) < MOST_OBJECTS:
                close = self._close(instance.box)
                looks.append(_Look(close, cells_of(close, listed.found), instance.score))
        if not looks and not guidance.setting:
            return list(chromas)
        held = guidance.held(self._scene)[..., None]
        return [c * held + self._refined(c, looks, guidance.setting) * (1 - held) for c in chromas]

    def _described(self, claim: Claim) -> _Look:
        scene = self._scene
        around = Box.around(claim.share > claim.share.max() / 2)
        corners = torch.tensor(around) / torch.tensor(scene.size * 2)
        close = self._close(pixels_of(corners, scene.photo.size))
        share = sample(claim.share, scene.box, close.box, (4 * close.columns, 4 * close.rows))
        mask = torch.from_numpy(resize(share, close.columns, close.rows)).flatten()
        return _Look(close, mask, 1.0, claim.phrase)

    def _refined(self, chroma: Floats, looks: list[_Look], setting: str) -> Floats:
        scene, engine = self._scene, self._scene.model
        network, codes = engine.network, engine.network.codebook.codes
        chroma = chroma / np.float32(_BOLDER)
        before = engine.tensor(chroma).movedim(-1, 0)
        with engine.running():
            patches = [self._patch(look, chroma) for look in looks]
            change, cover = merge(patches, before)
            canvas = Canvas(scene.gray, scene.prior, scene.restored, (before + change)[None])

            def fused(text: str) -> Tensor:
                words = self._embedded(text)
                painted = network.fusion(canvas, words, cover[None], network.decoder, codes)
                result: Tensor = painted.chroma[0]
                return result

            after = fused("")
            if setting:
                after = self._evened(after, after.lerp(fused(setting), _GUIDANCE), canvas)
            strength = _strength(looks)
            after = after * (strength - max(strength - _IF_DESCRIBED, 0) * cover[1])
        return np.dstack(list(after.cpu().numpy()))

    def _evened(self, before: Tensor, after: Tensor, canvas: Canvas) -> Tensor:
        """Where chroma (2, h, w) has changed much, it takes its kin's: a sky turns as one."""
        gray, cells = canvas.gray, canvas.by_cell(after[None])
        near = (-12 * grid_distances(*gray.grid, cells.device)).exp()
        shares = F.normalize(near * self._scene.probe.same_object.to(near.device) ** 2, 1)
        moved = shares @ (cells - canvas.by_cell(before[None])).norm(dim=-1, keepdim=True)
        wanted = cells.lerp((shares @ cells).float(), (moved / 0.1).clamp(max=1).float())
        for _ in range(4):  # enlarging blurs a correction, so one does only a part
            lacking = maps_of(wanted - canvas.by_cell(after[None]), gray.grid)
            fine = self._scene.model.network.decoder.enlarge(lacking, gray)
            after = after + stretched(fine, after.shape[1:])[0]
        return after

    def _patch(self, look: _Look, chroma: Floats) -> Patch:
        scene, close, engine = self._scene, look.close, self._scene.model
        given = engine.tensor(sample(chroma, scene.box, close.box, close.size)).movedim(-1, 0)
        canvas = Canvas(close.gray, close.prior, close.restored, given[None])
        shade = shade_of(look.phrase, resize(close.lightness, close.columns, close.rows).ravel())
        text = self._embedded(look.phrase.wording if look.phrase else "")
        mask = look.mask.to(engine.device)[None, :, None]
        zoom = (close.columns / close.box.size[0]) / (scene.columns / scene.box.size[0])
        network = engine.network
        painted, _ = network.instance(
            canvas,
            Words(text, engine.tensor(shade)[None]),
            mask,
            mask.new_tensor([zoom]),
            network.decoder,
            network.codebook.codes,
        )
        fine = network.decoder.enlarge(maps_of(mask, close.gray.grid), close.gray)[0]
        box = pixels_of(torch.tensor(close.box) / torch.tensor(scene.box.size * 2), scene.size)
        return Patch(box, painted.chroma[0] - given, fine, look.score, look.phrase is not None)

    def _embedded(self, text: str) -> Tensor:
        engine = self._scene.model
        return (
            engine.text_encoder.embed(text)[None]
            if text
            else torch.zeros(1, EMBEDDING, device=engine.device)
        )


def _look_at(scene: Encoded, box: Box) -> Encoded:
    return scene.model.encode(scene.photo, crop_around(box, scene.box), CELLS, _CROP_PIXELS)


def _strength(looks: list[_Look]) -> float:
    """What to multiply the chroma by. Boldness is a bet that drab words call off."""
    shades = (look.phrase.shade for look in looks if look.phrase and look.phrase.shade)
    drab = sum(np.linalg.norm(chroma_of([shade.rgb])) < _DRAB for shade in shades)
    return float(_WEAKEST + (_STRONGEST - _WEAKEST) / (1 + drab**2))


def _same(first: Box, second: Box) -> bool:
    return first.cut_to(second).area > 0.65 * max(first.area, second.area)
