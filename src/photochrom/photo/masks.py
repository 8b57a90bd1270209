"""Masks: reading them, and fitting their edges to a photo's."""

from typing import cast

import cv2
import numpy as np

from photochrom.errors import ControlError
from photochrom.photo.color import Floats
from photochrom.photo.painting import Mask
from photochrom.photo.photo import Photo
from photochrom.photo.reading import Picture, read_photo
from photochrom.photo.resample import resize
from photochrom.photo.writing import to_8_bits

_RIPPLE = 15
"""JPEG leaves ripples of up to this many levels beside a mask's edges."""


def read_matching(picture: Picture, photo: Photo, what: str) -> Photo:
    other = read_photo(picture)
    if other.size != photo.size:
        sizes = ["x".join(map(str, size)) for size in (other.size, photo.size)]
        raise ControlError(f"{what} is {sizes[0]}, but the photo is {sizes[1]}")
    return other


def read_mask(picture: Picture, photo: Photo, what: str) -> Mask:
    """White on black, or anything on a transparent background."""
    image = read_matching(picture, photo, what)
    if image.alpha is not None:
        values = image.alpha
    else:
        values = image.pixels if image.pixels.ndim == 2 else image.pixels.max(-1)
    mask = cast(Mask, to_8_bits(values) if values.max() > 255 else values.astype(np.uint8))
    strongest = int(mask.max())
    if strongest == 0:
        raise ControlError(f"{what} is empty: paint it white where it should apply")
    if strongest <= _RIPPLE:  # as a mask of 0 and 1
        return to_mask(mask / np.float32(strongest))
    levels = np.arange(256, dtype=np.uint8)
    levels[: _RIPPLE + 1], levels[255 - _RIPPLE :] = 0, 255
    return cast(Mask, cv2.LUT(mask, levels))


def follow_edges(share: Floats, lightness: Floats, radius: int) -> Floats:
    """A coarse map in 0..1, at the size of `lightness` and snapped to its edges.

    This is He, Sun and Tang's guided filter, fitted at half the size.
    """
    height, width = lightness.shape
    half = max(width // 2, 1), max(height // 2, 1)
    guide, share = resize(lightness, *half), resize(share, *half)

    def mean(plane: Floats) -> Floats:
        return cast(Floats, cv2.blur(plane, (radius | 1, radius | 1)))

    level = mean(guide)
    slope = (mean(guide * share) - level * mean(share)) / (mean(guide**2) - level**2 + 1e-3)
    base = mean(share) - slope * level
    return (
        resize(mean(slope), width, height) * lightness + resize(mean(base), width, height)
    ).clip(0, 1)


def to_mask(share: Floats) -> Mask:
    return np.rint(share * 255).astype(np.uint8)


def extended(values: Floats, known: Floats) -> Floats:
    """`values` (h, w, C) where `known` (h, w) is 1, and a smooth continuation of them elsewhere.

    This is Gortler's pull-push interpolation.
    """
    height, width = known.shape
    if max(height, width) == 1:
        return values * (known[..., None] > 0)
    half = (width + 1) // 2, (height + 1) // 2
    weight = resize(known, *half)
    mean = resize(values * known[..., None], *half) / np.maximum(weight, 1e-6)[..., None]
    smooth = resize(extended(mean, np.minimum(4 * weight, 1)), width, height)
    return np.asarray(smooth + (values - smooth) * known[..., None], np.float32)
