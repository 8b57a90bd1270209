"""`Hint`, and the colours that it takes. This file needs no model, so it loads quickly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from photochrom.errors import ControlError
from photochrom.photo import color
from photochrom.photo.color import Floats

Source = Literal["stroke", "text", "reference"]
RGB = tuple[int, int, int]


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
