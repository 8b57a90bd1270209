"""Fitting the linear probes that notice negatives and pages."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional as F

from photochrom.model.engine import CELLS, Model
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.photo import Photo
from photochrom.prints.probes import summary
from photochrom.training.scans.finder import made_scan

_FALSE_ALARMS = {"negative": 0.001, "page": 0.004}
"""The share of ordinary pictures that may pass a probe. The U-Net checks a page again."""
_FOLDS = 5


class Example(NamedTuple):
    features: Floats
    page: bool
    negative: bool


def example(model: Model, photos: Sequence[Pixels], chance: Generator) -> Example:
    """Most have a coarse grid, which is quicker to encode."""
    page, negative = chance.random() < 0.25, chance.random() < 0.33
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
    """Logistic regression. Each threshold comes from cross-validated scores."""
    features = np.stack([one.features for one in examples])
    weights = {}
    for question, rate in _FALSE_ALARMS.items():
        # Only single pictures are asked whether they are negatives.
        asked = np.array([question == "page" or not one.page for one in examples])
        truth = np.array([getattr(one, question) for one in examples])[asked]
        fold, scores = np.arange(len(truth)) % _FOLDS, np.zeros(len(truth))
        for held in (fold == n for n in range(_FOLDS)):
            weight, bias = _logistic(features[asked][~held], truth[~held])
            scores[held] = features[asked][held] @ weight + bias
        threshold = max(np.quantile(scores[~truth], 1 - rate), np.float32(0))
        print(f"{question}: {(scores[truth] > threshold).mean():.1%} noticed over {threshold:.2f}")
        weight, bias = _logistic(features[asked], truth)
        weights |= {f"{question}.weight": weight, f"{question}.bias": bias - threshold}
    return weights


def _logistic(features: Floats, truth: np.ndarray) -> tuple[Floats, Floats]:
    mean, spread = features.mean(0), features.std(0) + 1e-6
    inputs, target = torch.from_numpy((features - mean) / spread), torch.from_numpy(truth).float()
    weight, bias = (torch.zeros(size, requires_grad=True) for size in (len(mean), 1))
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = F.binary_cross_entropy_with_logits(inputs @ weight + bias, target)
        value = value + 0.01 * weight.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    plain = weight.detach().numpy() / spread
    return plain, bias.detach().numpy() - mean @ plain
