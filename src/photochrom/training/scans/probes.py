"""Fitting the linear probes that notice negatives and pages."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from photochrom.model.engine import CELLS, Model
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.photo import Photo
from photochrom.prints.probes import summary
from photochrom.training.scans.finder import made_scan

_FALSE_ALARMS = {"negative": 0.004, "page": 0.002}
"""The share of ordinary pictures that may pass a probe. The U-Net checks a page again."""
_RIDGE = 0.7


class Example(NamedTuple):
    features: Floats
    page: bool
    negative: bool


def example(model: Model, photos: Sequence[Pixels], chance: Generator) -> Example:
    """Most have a coarse grid, which is quicker to encode."""
    page, negative = chance.random() < 0.15, chance.random() < 0.42
    rgb, _ = made_scan(photos, 450**2, page, chance)
    gray = rgb.mean(-1)
    if chance.random() < 0.4:
        gray = cv2.GaussianBlur(gray, (0, 0), chance.uniform(0.4, 1.3))
    gray = gray + chance.normal(0, chance.uniform(0, 0.17) ** 2, gray.shape)
    gray = (1 - gray.clip(0, 1)) ** np.exp(chance.uniform(-0.3, 0.5)) if negative else gray
    if chance.random() < 0.15:  # a thin rim of either tone says nothing
        gray = np.pad(gray, int(chance.integers(2, 10)), constant_values=chance.choice((0, 0.95)))
    photo = Photo(np.rint(255 * gray.clip(0, 1)).astype(np.uint8))
    cells = int(chance.choice((CELLS // 4, CELLS), p=(0.8, 0.2)))
    return Example(summary(model.encode(photo, cells=cells)), page, negative)


def fit_probes(examples: Sequence[Example]) -> dict[str, Floats]:
    """Ridge regression. Each threshold comes from the leave-one-out scores."""
    weights: dict[str, Floats] = {}
    for question, rate in _FALSE_ALARMS.items():
        # Only single pictures are asked whether they are negatives.
        asked = [one for one in examples if question == "page" or not one.page]
        features = np.array([one.features for one in asked], np.float64)
        truth = np.array([getattr(one, question) for one in asked])
        mean, spread, target = features.mean(0), features.std(0) + 1e-6, truth - truth.mean()
        inputs = (features - mean) / spread
        inverse = np.linalg.inv(inputs @ inputs.T + _RIDGE * len(mean) * np.eye(len(asked)))
        duals = inverse @ target
        scores = target - duals / np.diag(inverse)
        threshold = np.quantile(scores[~truth], 1 - rate)
        print(f"{question}: {(scores[truth] > threshold).mean():.1%} noticed")
        weight = inputs.T @ duals / spread
        bias = np.array([-mean @ weight - threshold])
        weights |= {f"{question}.weight": weight, f"{question}.bias": bias}
    return weights
