"""What the model sees of a photo: a small copy of its lightness, with the contrast restored."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from photochrom.model.backbone import PATCH
from photochrom.photo.color import Floats
from photochrom.photo.resample import resize

FINE = 8
"""Pixels along the side of a cell for the convolutional layers."""
_MOST_GAIN = 3.0
_BLUR = 1.1
"""The standard deviation of the blur in the backbone's view, in its pixels."""
_PIXEL_BLUR = 0.5
"""What a sharp picture has already, in its own pixels."""


def grid_for(width: int, height: int, cells: int) -> tuple[int, int]:
    """Columns and rows of about `cells` square cells that cover a photo."""
    columns = min(max(round(math.sqrt(cells * width / height)), 2), cells // 2)
    return columns, min(max(round(columns * height / width), 2), cells // 2)


@dataclass(frozen=True)
class Levels:
    """A stretch of lightness that gives a faded print a full range, for the model's eyes only."""

    black: Tensor
    gain: Tensor

    @classmethod
    def of(cls, lightness: Tensor) -> "Levels":
        """Of (B, 1, H, W). Measured away from the edges, where a mount would set the range."""
        rows, columns = (side // 12 for side in lightness.shape[2:])
        inner = lightness[..., rows : -rows or None : 2, columns : -columns or None : 2].flatten(1)
        count = inner.shape[1] // 200 + 1
        low, high = (
            inner.topk(count, largest=largest).values[:, -1, None, None, None]
            for largest in (False, True)
        )
        span = (high - low).clamp(min=1 / _MOST_GAIN)
        spare = span - (high - low)
        return cls(low - spare * low / (1 - (high - low)).clamp(min=1e-6), 0.96 / span)

    def __call__(self, lightness: Tensor) -> Tensor:
        return ((lightness - self.black) * self.gain + 0.02).clamp(0, 1)


@dataclass(frozen=True)
class View:
    """Lightness (1, 1, H, W) with its contrast restored."""

    coarse: Tensor
    """PATCH pixels a cell."""
    fine: Tensor
    """FINE pixels a cell."""
    whole: Tensor
    """At the size that it was given."""

    @classmethod
    def of(cls, lightness: Floats, columns: int, rows: int, device: torch.device) -> "View":
        coarse, fine = (_fitted(lightness, columns * side, rows * side) for side in (PATCH, FINE))
        coarse = _antialiased(coarse, math.sqrt(coarse.size / lightness.size))
        maps = [torch.from_numpy(one)[None, None].to(device) for one in (coarse, fine, lightness)]
        return cls(*map(Levels.of(maps[0]), maps))


def _antialiased(view: Floats, enlargement: float) -> Floats:
    """The finest detail makes the features depend on where the borders of patches fall.

    A photo would then change its colours when it is cropped or scanned a little differently.
    """
    lacking = _BLUR**2 - (_PIXEL_BLUR * max(enlargement, 1)) ** 2
    return np.asarray(cv2.GaussianBlur(view, (0, 0), math.sqrt(lacking))) if lacking > 0 else view


def _fitted(lightness: Floats, width: int, height: int) -> Floats:
    """Enlarged bilinearly, a small scan would look out of focus, and get other colours."""
    if width * height <= lightness.size:
        return resize(lightness, width, height)
    return np.asarray(
        cv2.resize(lightness, (width, height), interpolation=cv2.INTER_LANCZOS4), np.float32
    )
