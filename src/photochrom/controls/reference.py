"""Hint points from reference photos: match by meaning, and keep only confident matches."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch
from torch import Tensor
from torch.nn import functional as F

from photochrom.controls.notes import Note
from photochrom.controls.points import HintPoints, spots_of
from photochrom.model.encoded import Encoded
from photochrom.model.gray_encoder import SUBCELLS
from photochrom.photo.photo import Photo
from photochrom.photo.reading import Picture, read_photo
from photochrom.photo.toning import is_monochrome

MOST_REFERENCES = 8
_CANDIDATES = 3
_LEAST = 0.45
_SURE = 0.7
"""Cosines between cells: below the first nothing matches, and at the second one is sure."""


@dataclass(frozen=True)
class _Cells:
    """For each of N cells: what it shows, and the looks and the chroma of its 16 pixels."""

    meaning: Tensor
    material: Tensor
    looks: Tensor
    chroma: Tensor

    @classmethod
    def of(cls, scene: Encoded) -> "_Cells":
        looks = torch.cat([2 * scene.gray.affinity, 12 * F.avg_pool2d(scene.gray.lightness, 2)], 1)
        _, chroma = scene.photo.colors((scene.columns * SUBCELLS, scene.rows * SUBCELLS))
        return cls(
            scene.meaning.cpu(),
            torch.stack(list(scene.probe.values()), 1).sqrt(),
            _by_cell(looks[0].cpu()),
            _by_cell(torch.from_numpy(chroma).movedim(-1, 0)),
        )

    @classmethod
    def joined(cls, parts: list["_Cells"]) -> "_Cells":
        return cls(*(torch.cat([getattr(part, f.name) for part in parts]) for f in fields(cls)))


def _by_cell(pixels: Tensor) -> Tensor:
    """(D, 4R, 4C) to (R * C, 16, D)."""
    tiles: Tensor = F.pixel_unshuffle(pixels.contiguous(), SUBCELLS).unflatten(0, (len(pixels), -1))
    return tiles.flatten(2).permute(2, 1, 0)


class Matcher:
    def __init__(self, scene: Encoded) -> None:
        self._scene = scene
        self._last: tuple[list[bytes], HintPoints] = [], HintPoints()

    def match(self, references: Sequence[Picture]) -> tuple[HintPoints, list[Note]]:
        photos, notes = [], []
        for number, reference in enumerate(references, 1):
            photo = read_photo(reference).within(400_000)
            if is_monochrome(photo):
                name = photo.path.name if photo.path else f"reference {number}"
                message = f"{name} has no colour to give, and is ignored"
                notes.append(Note("gray-reference", message))
            else:
                photos.append(Photo(photo.rgb()))
        if not photos:
            return HintPoints(), notes
        digests = [hashlib.sha256(photo.pixels.tobytes()).digest() for photo in photos]
        if digests != self._last[0]:
            self._last = digests, _match(self._scene, photos)
        if not len(self._last[1]):
            notes.append(Note("no-match", "nothing in the reference resembles the photo"))
        return self._last[1], notes


def _match(scene: Encoded, photos: list[Photo]) -> HintPoints:
    # The features know left from right, so each reference is also seen in a mirror.
    views = (Photo(photo.pixels[:, ::step].copy()) for photo in photos for step in (1, -1))
    ours, theirs = (
        _Cells.of(scene),
        _Cells.joined([_Cells.of(scene.model.encode(v)) for v in views]),
    )
    likeness = (ours.meaning @ theirs.meaning.T) * (ours.material @ theirs.material.T > 0.6)
    best, cells = likeness.topk(_CANDIDATES, 1)

    # Each cell speaks through its most typical pixel, which takes the colour of its likes.
    typical = (ours.looks - ours.looks.median(1, keepdim=True).values).square().sum(-1).argmin(1)
    look = ours.looks.take_along_dim(typical[:, None, None], 1)[:, None]
    unlike = (theirs.looks[cells] - look).square().sum(-1)
    shares = (best[..., None] / 0.03 - unlike).flatten(1).softmax(1)[..., None]
    candidates = theirs.chroma[cells].flatten(1, 2)
    chroma = (shares * candidates).sum(1)
    disagreement = (shares * (candidates - chroma[:, None]).square()).sum((1, 2)).sqrt()

    # A match is believed if the cells around it on its object match too, and nearly in return.
    kinship = scene.gray.kinship()[0].cpu()
    trust = kinship @ ((best[:, 0] - _LEAST) / (_SURE - _LEAST)).clamp(0, 1)
    rivals = (likeness[:, cells[:, 0]] > best[:, 0]).sum(0)
    # The less sure a match, the more its colour must be one that the model finds likely.
    codes = scene.model.network.codebook.codes.cpu()
    near = torch.cdist(chroma, codes) < 0.05 + 0.2 * chroma.norm(dim=-1, keepdim=True)
    likely = (torch.from_numpy(scene.odds).flatten(0, 1) * near).sum(1)
    keep = (best[:, 0] > _LEAST) & (trust > 0.06) & (disagreement < 0.1) & (rivals < 6)
    keep &= likely >= 0.08 * (1 - 2 * trust)

    index, pixel = keep.nonzero()[:, 0].numpy(), typical[keep].numpy()
    rows = index // scene.columns * SUBCELLS + pixel // SUBCELLS
    columns = index % scene.columns * SUBCELLS + pixel % SUBCELLS
    xy = spots_of(scene, rows, columns, (scene.rows * SUBCELLS, scene.columns * SUBCELLS))
    return HintPoints(xy, chroma[keep].numpy(), (0.05 + 0.25 * trust[keep]).numpy())
