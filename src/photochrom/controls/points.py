"""Hint points: what every control turns into."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from photochrom.controls.hint import Hint, Source, chroma_of, parse_color, to_hex
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box, values_at

MOST_POINTS = 400
"""From one control. More are thinned evenly, colour by colour."""


@dataclass(frozen=True)
class HintPoints:
    """Many hints as arrays: `xy` (K, 2) in the photo's pixels, `chroma` (K, 2), `weight` (K)."""

    xy: Floats = field(default_factory=lambda: np.zeros((0, 2), np.float32))
    chroma: Floats = field(default_factory=lambda: np.zeros((0, 2), np.float32))
    weight: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def firm(cls, xy: NDArray[np.generic], chroma: Floats) -> "HintPoints":
        chroma = np.broadcast_to(chroma, xy.shape).astype(np.float32)
        return cls(xy.astype(np.float32), chroma, np.ones(len(xy), np.float32))

    @classmethod
    def of(cls, hints: Sequence[Hint]) -> "HintPoints":
        """The centre of each hint."""
        if not hints:
            return cls()
        xy = np.array([(hint.x, hint.y) for hint in hints])
        return cls.firm(xy, chroma_of([parse_color(hint.color) for hint in hints]))

    def __len__(self) -> int:
        return len(self.xy)

    def __add__(self, other: "HintPoints") -> "HintPoints":
        pairs = (self.xy, other.xy), (self.chroma, other.chroma), (self.weight, other.weight)
        return HintPoints(*(np.concatenate(pair) for pair in pairs))

    def __getitem__(self, index: NDArray[np.bool_] | NDArray[np.intp]) -> "HintPoints":
        return HintPoints(self.xy[index], self.chroma[index], self.weight[index])

    def thinned(self, spacing: float) -> "HintPoints":
        """One point for each colour in each square of `spacing` pixels, or wider if need be."""
        points = self
        while len(points):
            squares = np.hstack([points.xy // spacing, np.rint(points.chroma / 0.08)])
            _, group = np.unique(squares, axis=0, return_inverse=True)
            middle = np.stack([np.bincount(group, axis) for axis in points.xy.T], 1)
            off = np.linalg.norm(points.xy - (middle / np.bincount(group)[:, None])[group], axis=1)
            order = np.lexsort((off, group))
            points = points[order[np.unique(group[order], return_index=True)[1]]]
            if len(points) <= MOST_POINTS or spacing > points.xy.max():
                break
            spacing *= 1.3
        return points

    def to_hints(self, lightness: Floats, box: Box, source: Source) -> tuple[Hint, ...]:
        """In the shade that each takes on its spot of `lightness`, a map that covers `box`."""
        if not len(self):
            return ()
        colors = to_hex(values_at(lightness, box, self.xy), self.chroma)
        spots = zip(self.xy.tolist(), colors, strict=True)
        return tuple(Hint(round(x, 1), round(y, 1), c, source=source) for (x, y), c in spots)


def spots_of(
    box: Box, rows: NDArray[np.integer], columns: NDArray[np.integer], shape: Sequence[int]
) -> Floats:
    """The photo's pixels (K, 2) at some entries of a map, of `shape`, that covers `box`."""
    share = (np.stack([columns, rows], 1) + 0.5) / (shape[1], shape[0])
    return np.asarray(share * box.size + box[:2] - 0.5, np.float32)
