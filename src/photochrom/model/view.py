"""What the model sees of a photo: a small copy of its lightness, with the contrast restored."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from photochrom.model.backbone import PATCH
from photochrom.photo.color import Floats
from photochrom.photo.resample import resize

FINE = 8
"""Pixels along the side of a cell for the convolutional layers."""
_MOST_GAIN = 3.0


def grid_for(width: int, height: int, cells: int) -> tuple[int, int]:
    """Columns and rows of about `cells` square cells that cover a photo."""
    columns = min(max(round(math.sqrt(cells * width / height)), 2), cells // 2)
    return columns, min(max(round(columns * height / width), 2), cells // 2)


@dataclass(frozen=True)
class Levels:
    """A stretch of lightness that gives a faded print a full range, for the model's eyes only."""

    black: float
    gain: float

    @classmethod
    def of(cls, lightness: Floats) -> "Levels":
        """Measured away from the edges, where a mount or a border would set the range."""
        rows, columns = (side // 12 for side in lightness.shape)
        inner = lightness[rows : -rows or None : 2, columns : -columns or None : 2]
        low, high = (float(value) for value in np.percentile(inner, (0.5, 99.5)))
        span = max(high - low, 1 / _MOST_GAIN)
        spare = span - (high - low)
        return cls(low - spare * low / max(1 - (high - low), 1e-6), 0.96 / span)

    def __call__(self, lightness: Floats) -> Floats:
        return ((lightness - self.black) * self.gain + 0.02).clip(0, 1)


@dataclass(frozen=True)
class View:
    """Lightness on a grid of cells: PATCH pixels a cell in `coarse`, FINE in `fine`."""

    coarse: Floats
    fine: Floats
    levels: Levels

    @classmethod
    def of(cls, lightness: Floats, columns: int, rows: int) -> "View":
        coarse = _fitted(lightness, columns * PATCH, rows * PATCH)
        levels = Levels.of(coarse)
        fine = _fitted(lightness, columns * FINE, rows * FINE)
        return cls(levels(coarse), levels(fine), levels)


def _fitted(lightness: Floats, width: int, height: int) -> Floats:
    """Enlarged bilinearly, a small scan would look out of focus, and get other colours."""
    if width * height <= lightness.size:
        return resize(lightness, width, height)
    return np.asarray(
        cv2.resize(lightness, (width, height), interpolation=cv2.INTER_LANCZOS4), np.float32
    )
