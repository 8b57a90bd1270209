"""Telling a colour photo from a gray, sepia, stained or toned one."""

import cv2
import numpy as np

from photochrom.photo.color import Floats
from photochrom.photo.photo import Photo
from photochrom.photo.resample import resize


def color_beyond_toning(lightness: Floats, chroma: Floats) -> float:
    """How much chroma is left once a tone curve and a slow stain are explained away.

    In a monochrome print chroma follows from lightness, whatever the toner. The result is the
    root mean square of the remainder, in units of chroma.
    """
    tone = resize(lightness, 48, 48).ravel()
    target = resize(chroma, 48, 48).reshape(-1, 2)
    y, x = np.mgrid[-1:1:48j, -1:1:48j].reshape(2, -1)
    basis = np.stack([*(tone**power for power in range(5)), x, y, x * x, y * y, x * y], 1)
    _, weights = cv2.solve(basis, target.astype(np.float64), flags=cv2.DECOMP_SVD)
    return float(np.sqrt(np.square(target - basis @ weights).sum(1).mean()))


def is_monochrome(photo: Photo) -> bool:
    return photo.pixels.ndim == 2 or color_beyond_toning(*photo.colors((96, 96))) < 0.02
