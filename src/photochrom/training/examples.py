"""Turning one colour photo into one training example."""

import numpy as np
from skimage.segmentation import slic

from photochrom.model.backbone import GRID, PATCH
from photochrom.model.view import FINE, View
from photochrom.photo.color import Floats, split
from photochrom.photo.resample import resize
from photochrom.photo.toning import untoned
from photochrom.training.ageing import age

_AGED_SHARE = 0.35
_LEAST_COLOR = 0.018


def random_crop(width: int, height: int, random: np.random.Generator) -> tuple[int, int, int, int]:
    """A nearly square box (left, top, right, bottom). Sharper photos may be cropped closer."""
    short = min(width, height)
    side = short * random.uniform(np.clip(200 / short, 0.6, 0.85), 1)
    stretch = np.exp(random.uniform(-0.12, 0.12))
    across = min(side * stretch * (width / short) ** random.uniform(0, 0.6), width)
    down = min(side / stretch * (height / short) ** random.uniform(0, 0.6), height)
    left, top = random.uniform(0, width - across), random.uniform(0, height - down) * 0.8
    return int(left), int(top), int(left + across), int(top + down)


def make_example(rgb: Floats, random: np.random.Generator) -> tuple[View, Floats, Floats] | None:
    """The model's view of an sRGB crop, its true chroma, and its superpixels' mean chroma.

    A gray, toned or tinted photo gives None: a model that learns from those answers in sepia.
    """
    rgb = resize(rgb, GRID * PATCH, GRID * PATCH)
    lightness, chroma = split(rgb)
    cast = float(np.linalg.norm(np.percentile(chroma[::4, ::4], 50, axis=(0, 1))))
    rest = untoned(resize(lightness, 48, 48), resize(chroma, 48, 48))
    if np.sqrt(2 * np.square(rest).mean()) < _LEAST_COLOR + 0.04 * cast:
        return None
    seen = age(rgb, random) if random.random() < _AGED_SHARE else lightness
    chroma = resize(chroma, GRID * FINE, GRID * FINE)
    return View.of(seen, GRID, GRID), chroma, _superpixel_means(lightness, chroma)


def _superpixel_means(lightness: Floats, chroma: Floats) -> Floats:
    """At half the resolution of `chroma`, the mean chroma of each pixel's SLIC superpixel."""
    side = len(chroma) // 2
    chroma = resize(chroma, side, side)
    color = np.dstack([resize(lightness, side, side) / 2, chroma])
    labels = slic(
        color, 200, 0.08, 3, convert2lab=False, enforce_connectivity=False, start_label=0
    ).ravel()
    sums = np.stack([np.bincount(labels, plane.ravel()) for plane in chroma.transpose(2, 0, 1)], 1)
    means = sums / np.maximum(np.bincount(labels), 1)[:, None]
    return np.asarray(means[labels].reshape(side, side, 2), np.float32)
