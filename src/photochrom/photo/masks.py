"""Masks: reading them, and fitting their edges to a photo's."""

from typing import cast

import cv2
import numpy as np

from photochrom.errors import ControlError
from photochrom.photo.color import Floats
from photochrom.photo.painting import Layer, Mask
from photochrom.photo.photo import Photo
from photochrom.photo.reading import Picture, read_photo
from photochrom.photo.resample import Box, resize
from photochrom.photo.writing import to_8_bits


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
    # Stretched, since masks come as 0 and 1 too, and cleared of JPEG's ripples.
    ramp = ((np.arange(256) / strongest - 0.06) / 0.88).clip(0, 1)
    return cast(Mask, cv2.LUT(mask, np.rint(255 * ramp).astype(np.uint8)))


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


def mask_layer(mask: Mask, chroma: Floats | None) -> Layer:
    """From a mask of the photo's size; only the part that matters is kept."""
    box = Box.around(mask)
    return Layer(box, chroma, mask[box.slices].copy())
