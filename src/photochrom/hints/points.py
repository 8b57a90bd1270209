"""Hint points: what every control turns into."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Real
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from photochrom.errors import ControlError
from photochrom.model.engine import Scene
from photochrom.model.points import Points
from photochrom.photo import color
from photochrom.photo.color import Floats
from photochrom.photo.resample import Array

Source = Literal["stroke", "text", "reference"]
RGB = tuple[int, int, int]
MOST_POINTS = 400
"""From one control. More are thinned evenly, colour by colour."""


@lru_cache(maxsize=1024)
def _parse_css(text: str) -> RGB:
    from coloraide import Color  # slow to import, and the automatic path has no use for it

    try:
        red, green, blue = Color(text.strip()).convert("srgb").fit().coords(nans=False)
    except ValueError as error:
        example = "a CSS colour such as #8a2f2a, navy or rgb(138 47 42)"
        raise ControlError(f"unknown colour {text[:40]!r}; give {example}") from error
    return round(255 * red), round(255 * green), round(255 * blue)


def parse_color(value: str | Sequence[int]) -> RGB:
    """A CSS colour, or red, green and blue from 0 to 255."""
    if isinstance(value, str):
        return _parse_css(value)
    parts: list[Any] = list(value) if isinstance(value, Sequence | np.ndarray) else []
    if len(parts) != 3 or not all(isinstance(v, int | np.integer) and 0 <= v <= 255 for v in parts):
        raise ControlError(f"{value!r} is neither a CSS colour nor three integers from 0 to 255")
    return int(parts[0]), int(parts[1]), int(parts[2])


def chroma_of(rgb: Sequence[RGB] | NDArray[np.uint8]) -> Floats:
    return color.split(np.array(rgb, np.float32).reshape(-1, 3) / 255)[1]


def to_hex(lightness: Floats, chroma: Floats) -> list[str]:
    rgb = np.rint(255 * color.join(lightness, chroma)).astype(np.uint8)
    return [f"#{row.tobytes().hex()}" for row in rgb]


@dataclass(frozen=True)
class Hint:
    """A colour for the object at (`x`, `y`), in the upright photo's pixels from its top left.

    The colour's hue and chroma are used; the lightness stays the photo's. With a `radius`, the
    hint covers a disc of that many pixels. `source` tells which control made a result's hint.
    """

    x: float
    y: float
    color: str | RGB
    radius: float | None = None
    source: Source = field(default="stroke", kw_only=True)

    def __post_init__(self) -> None:
        numbers = self.x, self.y, self.radius or 0
        if not all(isinstance(value, Real) and math.isfinite(value) for value in numbers):
            raise ControlError("a hint's x, y and radius must be finite numbers")
        if numbers[2] < 0:
            raise ControlError("a hint's radius cannot be negative")
        parse_color(self.color)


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

    def read(self, scene: Scene, plane: Array) -> Array:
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

    def for_model(self, scene: Scene) -> Points | None:
        """With no more chroma than each spot can show, since the model never saw such hints."""
        if not len(self):
            return None
        lightness = self.read(scene, scene.lightness).clip(0.3, 0.85)
        return scene.points(self.xy, color.fit_gamut(lightness, self.chroma), self.weight)

    def to_hints(self, scene: Scene, source: Source) -> list[Hint]:
        """In the shade that each takes on its spot."""
        if not len(self):
            return []
        colors = to_hex(self.read(scene, scene.lightness), self.chroma)
        spots = zip(self.xy.tolist(), colors, strict=True)
        return [Hint(round(x, 1), round(y, 1), shade, source=source) for (x, y), shade in spots]


def spots_of(
    scene: Scene, rows: NDArray[np.integer], columns: NDArray[np.integer], shape: Sequence[int]
) -> Floats:
    """The photo's pixels (K, 2) at some entries of a map, of `shape`, that covers the scene."""
    share = (np.stack([columns, rows], 1) + 0.5) / (shape[1], shape[0])
    return np.asarray(share * scene.box.size + scene.box[:2] - 0.5, np.float32)
