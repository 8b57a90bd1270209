"""Hint points: what every control turns into."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np
from numpy.typing import NDArray

from photochrom.controls.hint import Hint, Source, to_hex
from photochrom.model.encoded import Encoded
from photochrom.photo.color import Floats
from photochrom.photo.resample import Array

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

    def __len__(self) -> int:
        return len(self.xy)

    def __add__(self, other: "HintPoints") -> "HintPoints":
        pairs = (self.xy, other.xy), (self.chroma, other.chroma), (self.weight, other.weight)
        return HintPoints(*(np.concatenate(pair) for pair in pairs))

    def __getitem__(self, index: NDArray[np.bool_] | NDArray[np.intp]) -> "HintPoints":
        return HintPoints(self.xy[index], self.chroma[index], self.weight[index])

    def read(self, scene: Encoded, plane: Array) -> Array:
        """The values under the points of a map (H, W) that covers the scene."""
        size = np.array(plane.shape[1::-1])
        at = ((self.xy + 0.5 - scene.box[:2]) / scene.box.size * size).astype(np.intp)
        column, row = at.clip(0, size - 1).T
        return cast(Array, plane[row, column])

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

    def to_hints(self, scene: Encoded, source: Source) -> list[Hint]:
        """In the shade that each takes on its spot."""
        if not len(self):
            return []
        colors = to_hex(self.read(scene, scene.lightness), self.chroma)
        spots = zip(self.xy.tolist(), colors, strict=True)
        return [Hint(round(x, 1), round(y, 1), shade, source=source) for (x, y), shade in spots]


def spots_of(
    scene: Encoded, rows: NDArray[np.integer], columns: NDArray[np.integer], shape: Sequence[int]
) -> Floats:
    """The photo's pixels (K, 2) at some entries of a map, of `shape`, that covers the scene."""
    share = (np.stack([columns, rows], 1) + 0.5) / (shape[1], shape[0])
    return np.asarray(share * scene.box.size + scene.box[:2] - 0.5, np.float32)
