"""Telling a colour photo from a gray, sepia, stained or toned one."""

import cv2
import numpy as np

from photochrom.photo.color import Floats
from photochrom.photo.photo import Photo
from photochrom.photo.resample import resize

_SIDE = 112
_MOUNT = 14
_LEAST_COLOR = 0.04
_LEAST_SLOPE = 0.2


def untoned(lightness: Floats, chroma: Floats) -> Floats:
    """The chroma (H, W, 2) that neither a tone curve nor a slow stain explains.

    In a monochrome print chroma follows from lightness, whatever the toner.
    """
    tone, target = lightness.ravel(), chroma.reshape(-1, 2).astype(np.float64)
    y, x = np.indices(lightness.shape).reshape(2, -1) / max(lightness.shape) - 0.5
    basis = np.stack([*(tone**power for power in range(5)), x, y, x * x, y * y, x * y], 1)
    _, weights = cv2.solve(basis, target, flags=cv2.DECOMP_SVD)
    return np.asarray(target - basis @ weights, np.float32).reshape(chroma.shape)


def is_monochrome(photo: Photo) -> bool:
    """True colour changes at edges, where a stain fades slowly. A mount does not count."""
    if photo.pixels.ndim == 2:
        return True
    inner = slice(_MOUNT, -_MOUNT)
    lightness, chroma = photo.colors((_SIDE, _SIDE))
    rest = untoned(lightness[inner, inner], chroma[inner, inner])
    edges = cv2.GaussianBlur(rest, (0, 0), 0.8) - cv2.GaussianBlur(rest, (0, 0), 5)
    return bool(np.percentile(np.linalg.norm(edges, axis=-1), 99.5) < _LEAST_COLOR)


def shows_colors_of(photo: Photo, guess: Floats) -> bool:
    """Whether a photo has the colours that a colorizer guesses for it, (h, w, 2), at all strongly.

    This finds colour photos that are too dull or too even for `is_monochrome`. It is the slope of
    a regression, after toning is taken from both: under 0.1 in toned prints.
    """
    if photo.pixels.ndim == 2:
        return False
    lightness, chroma = photo.colors((_SIDE, _SIDE))
    own, expected = (untoned(lightness, one) for one in (chroma, resize(guess, _SIDE, _SIDE)))
    return bool((own * expected).sum() > _LEAST_SLOPE * np.square(expected).sum())
