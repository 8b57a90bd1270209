"""Hint points from reference photos: match by meaning, and keep only confident matches."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from photochrom.controls.notes import Note
from photochrom.controls.points import HintPoints, spots_of
from photochrom.model.encoded import Encoded
from photochrom.outline.region import Region
from photochrom.photo.color import Floats
from photochrom.photo.masks import follow_edges, to_mask
from photochrom.photo.photo import Photo
from photochrom.photo.reading import Picture, read_photo
from photochrom.photo.resample import resize
from photochrom.photo.toning import is_monochrome

REFERENCE_PIXELS = 400_000
_SUBCELLS = 4
_CANDIDATES = 3
_LEAST = 0.62
_SURE = 0.8
"""Cosines between cells: below the first nothing matches, and at the second one is sure."""
_LEAST_TRUST = 0.1
_LEAST_PROBABILITY = 0.15


@dataclass(frozen=True)
class Match:
    points: HintPoints
    region: Region
    """The things that the points lie on."""
    digests: tuple[str, ...]


@dataclass(frozen=True)
class _Cells:
    """For each of N cells: what it shows, and the looks and the chroma of its 16 pixels."""

    descriptors: Floats
    materials: Floats
    looks: Floats
    chroma: Floats

    @classmethod
    def of(cls, encoded: Encoded) -> "_Cells":
        lightness, chroma = encoded.photo.colors(encoded.affinity.shape[1::-1])
        tone = resize(encoded.leveled, *lightness.shape[::-1])
        return cls(
            np.concatenate(encoded.descriptors),
            np.sqrt(np.concatenate(np.dstack(list(encoded.materials.values())))),
            _by_cell(np.dstack([2 * encoded.affinity, 12 * tone])),
            _by_cell(chroma),
        )

    @classmethod
    def joined(cls, parts: Sequence["_Cells"]) -> "_Cells":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def _by_cell(pixels: Floats) -> Floats:
    """(4 rows, 4 columns, D) to (rows * columns, 16, D)."""
    height, _, depth = pixels.shape
    tiles = pixels.reshape(height // _SUBCELLS, _SUBCELLS, -1, _SUBCELLS, depth).swapaxes(1, 2)
    return tiles.reshape(-1, _SUBCELLS**2, depth)


class Matcher:
    """Remembers the last match, since the references' features are costly."""

    def __init__(self, encoded: Encoded) -> None:
        self._encoded = encoded
        self._last: Match | None = None

    def match(self, references: Sequence[Picture]) -> tuple[Match | None, list[Note]]:
        photos, notes = [], []
        for number, reference in enumerate(references, 1):
            photo = read_photo(reference).within(REFERENCE_PIXELS)
            if is_monochrome(photo):
                name = photo.path.name if photo.path else f"reference {number}"
                message = f"{name} has no colour to give, and is ignored"
                notes.append(Note("gray-reference", message))
            else:
                photos.append(Photo(photo.rgb()))
        if not photos:
            return None, notes
        digests = tuple(hashlib.sha256(p.pixels.tobytes()).hexdigest()[:16] for p in photos)
        if self._last is None or self._last.digests != digests:
            # The features know left from right, so each reference is also seen in a mirror.
            views = (Photo(p.pixels[:, ::step].copy()) for p in photos for step in (1, -1))
            theirs = _Cells.joined([_Cells.of(self._encoded.model.encode(v)) for v in views])
            self._last = Match(*_match(self._encoded, theirs), digests)
        if not len(self._last.points):
            return None, [*notes, Note("no-match", "nothing in the reference resembles the photo")]
        return self._last, notes


def _match(encoded: Encoded, theirs: _Cells) -> tuple[HintPoints, Region]:
    ours, (rows, columns) = _Cells.of(encoded), encoded.descriptors.shape[:2]
    every = np.arange(rows * columns)
    likeness = (ours.descriptors @ theirs.descriptors.T) * (
        ours.materials @ theirs.materials.T > 0.6
    )
    cells = np.argsort(-likeness, 1)[:, :_CANDIDATES]
    best = np.take_along_axis(likeness, cells, 1)

    # Each cell speaks through its most typical pixel, which takes the colour of its likes.
    typical = np.square(ours.looks - np.median(ours.looks, 1)[:, None]).sum(-1).argmin(1)
    unlike = np.square(theirs.looks[cells] - ours.looks[every, typical][:, None, None]).sum(-1)
    shares = _softmax((best[..., None] / 0.03 - unlike).reshape(len(every), -1))[..., None]
    candidates = theirs.chroma[cells].reshape(len(every), -1, 2)
    chroma = (shares * candidates).sum(1)
    disagreement = np.sqrt((shares * np.square(candidates - chroma[:, None])).sum((1, 2)))
    row, column = np.divmod(every, columns)
    below, across = np.divmod(typical, _SUBCELLS)
    shape = rows * _SUBCELLS, columns * _SUBCELLS
    xy = spots_of(encoded.box, row * _SUBCELLS + below, column * _SUBCELLS + across, shape)

    # A match is believed if the similar cells around it match too, and nearly in return.
    apart = np.square(row - row[:, None]) + np.square(column - column[:, None])
    neighbours = _softmax(ours.descriptors @ ours.descriptors.T / 0.1 - apart / 32)
    trust = neighbours @ ((best[:, 0] - _LEAST) / (_SURE - _LEAST)).clip(0, 1)
    rivals = (likeness[:, cells[:, 0]] > best[:, 0]).sum(0)
    # The less sure a match, the more its colour must be one that the model finds likely.
    colors, probabilities = encoded.palette(xy)
    reach = 0.05 + 0.2 * np.linalg.norm(chroma, axis=1, keepdims=True)
    likely = (probabilities * (np.linalg.norm(chroma[:, None] - colors, axis=-1) < reach)).sum(1)
    keep = (best[:, 0] > _LEAST) & (trust > _LEAST_TRUST) & (disagreement < 0.1) & (rivals < 6)
    keep &= likely >= _LEAST_PROBABILITY * (1 - 2 * trust)

    matched = ((neighbours @ keep) / 0.15).clip(0, 1).reshape(rows, columns).astype(np.float32)
    share = follow_edges(encoded.enlarge(matched), encoded.lightness, 4)
    points = HintPoints(xy, chroma.astype(np.float32), (0.05 + 0.25 * trust).astype(np.float32))
    return points[keep], Region(encoded.box, to_mask(share), "reference")


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)
