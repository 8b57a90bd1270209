"""The copies of a photo's lightness that the networks read, each at its own scale."""

import math

import cv2
import numpy as np

from photochrom.model.config import FINE, PATCH
from photochrom.photo.color import Floats
from photochrom.photo.resample import resize

_BLUR = 1.1
"""The standard deviation of the blur in the backbone's view, in its pixels."""
_PIXEL_BLUR = 0.5
"""What a sharp picture has already, in its own pixels."""


def grid_for(width: int, height: int, cells: int) -> tuple[int, int]:
    """Columns and rows of about `cells` square cells that cover a photo."""
    columns = min(max(round(math.sqrt(cells * width / height)), 2), cells // 2)
    return columns, min(max(round(columns * height / width), 2), cells // 2)


def views_of(lightness: Floats, columns: int, rows: int) -> dict[str, Floats]:
    """Each (1, 1, H, W): with PATCH pixels a cell, with FINE pixels a cell, and as it was given."""
    coarse, fine = (_fitted(lightness, columns * side, rows * side) for side in (PATCH, FINE))
    if blur := blur_for(math.sqrt(coarse.size / lightness.size)):
        coarse = np.asarray(cv2.GaussianBlur(coarse, (0, 0), blur), np.float32)
    views = {"coarse_view": coarse, "fine_view": fine, "whole_view": lightness}
    return {name: view[None, None] for name, view in views.items()}


def blur_for(enlargement: float) -> float:
    """The blur that the backbone's view still needs, if the photo was enlarged so much for it.

    The finest detail makes the features depend on where the borders of patches fall. A photo
    would then change its colours when it is cropped or scanned a little differently.
    """
    lacking = _BLUR**2 - (_PIXEL_BLUR * max(enlargement, 1)) ** 2
    return math.sqrt(max(lacking, 0))


def _fitted(lightness: Floats, width: int, height: int) -> Floats:
    """Enlarged bilinearly, a small scan would look out of focus, and get other colours."""
    if width * height <= lightness.size:
        return resize(lightness, width, height)
    return np.asarray(
        cv2.resize(lightness, (width, height), interpolation=cv2.INTER_LANCZOS4), np.float32
    )
