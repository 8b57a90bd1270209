"""In a colour photo, a thing's own colour shows where it ends better than its gray does."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.outline.maps import labels_of
from photochrom.outline.region import Region
from photochrom.photo.color import Floats
from photochrom.photo.photo import Photo
from photochrom.photo.resample import fit

_PIXELS, _GLANCE = 250_000, 16_000
_THREAD = np.ones((3, 3), np.uint8)
"""Where two other colours meet, a line thinner than this can have the thing's colour."""
_DISTINCT = 0.25
"""In saturation. A sepia print differs far less than this from one spot to the next."""


def with_own_color(region: Region, photo: Photo, reach: float) -> Region:
    """Grown into adjoining pixels of its colour, by up to `reach` of them.

    Otherwise a recoloured shirt keeps a rim of its old colour.
    """
    if not region or photo.pixels.ndim == 2 or _has_one_tone(photo):
        return region
    box = region.box.grown(math.ceil(reach), math.ceil(reach)).cut_to(photo.box)
    size = fit(*box.size, _PIXELS)
    saturation = _saturation(photo.part(box, size))
    shares = region.over(box, size)
    inside = shares > 0.5

    def distances_to(flags: NDArray[np.bool_]) -> Floats:
        steps = cv2.distanceTransform((~flags).view(np.uint8), cv2.DIST_L2, 3)
        return np.asarray(steps.clip(max=_PIXELS) * (box.size[0] / size[0]), np.float32)

    away = distances_to(inside)
    band = ~inside & (away < reach)
    if not (inside.any() and band.any()):
        return region
    own = np.median(saturation[inside][::4], 0)
    distance = np.linalg.norm(saturation - own, axis=-1)
    contrast = min(np.median(distance[band]), np.linalg.norm(own))
    if contrast < _DISTINCT:
        return region
    tolerance = min(contrast / 2, 3 * np.median(distance[inside][::4]) + 0.02)
    alike = (3 - 2.5 * distance / tolerance).clip(0, 1)
    # A patch of the colour that goes on beyond the band is something else, behind the thing.
    alike = cv2.morphologyEx(np.maximum(alike, inside), cv2.MORPH_OPEN, _THREAD) * (alike > 0)
    labels = labels_of((alike > 0.8) & (away > reach / 12))
    far = (labels > 0) & (away >= 0.8 * reach)
    beyond = np.isin(labels, labels[far]) & (distances_to(far) < reach)
    ours = (away <= reach / 12) | ((labels > 0) & ~beyond)
    alike *= cv2.dilate(ours.view(np.uint8), np.ones((3, 3), np.uint8)) * ~beyond
    labels = labels_of(inside | (alike > 0))
    return region | Region.of_map(box, alike * np.isin(labels, labels[inside]))


def _has_one_tone(photo: Photo) -> bool:
    """A quick look, which spares scans of gray and toned prints the rest."""
    return bool(np.ptp(_saturation(photo.within(_GLANCE)), axis=(0, 1)).max() < _DISTINCT)


def _saturation(photo: Photo) -> Floats:
    """(h, w, 2): chroma over lightness, which is the same in light and in shade."""
    lightness, chroma = photo.colors(photo.size)
    return chroma / (lightness[..., None] + 0.1)
