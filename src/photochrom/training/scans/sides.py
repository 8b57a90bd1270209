"""Training the perceptron that ranks the edges near a print's side. It needs the U-Net."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator

from photochrom.photo.color import Floats, Pixels
from photochrom.prints.finding import blobs, picture_probability
from photochrom.prints.shapes import rectangle_around
from photochrom.prints.sides import candidates, normals, scores
from photochrom.training.scans.finder import made_scan

_HIDDEN = 48
Sides = tuple[Floats, Floats]
"""A print's candidates: their features, and their errors as shares of its diagonal."""


def sides_of_page(photos: Sequence[Pixels], chance: Generator) -> Iterator[Sides]:
    rgb, prints = made_scan(photos, int(chance.integers(500, 900)) ** 2, True, chance)
    rgb = rgb.mean(-1, keepdims=True).repeat(3, -1) if chance.random() < 0.3 else rgb
    grain = chance.uniform(0, 0.14) ** 2 * chance.standard_normal((*rgb.shape[:2], 1), np.float32)
    rgb = np.asarray(np.rint(255 * (rgb + grain).clip(0, 1)) / 255, np.float32)
    probability = picture_probability(rgb)
    for contour in blobs(probability):
        rectangle = rectangle_around(contour)
        placed = min(prints, key=lambda one: float(np.abs(one.corners - rectangle).max()))
        true = placed.corners - 0.5
        diagonal = np.linalg.norm(true[2] - true[0])
        is_oval = cv2.contourArea(placed.outline) < 0.9 * cv2.contourArea(true.astype(np.float32))
        if np.abs(true - rectangle).max() < 0.25 * diagonal and not is_oval:
            ends, features = candidates(rectangle, rgb, probability)
            outward = normals(np.roll(true, -1, 0) - true)[:, None, None]
            errors = np.abs(((ends - true[:, None, None]) * outward).sum(-1)).mean(-1) / diagonal
            yield features, errors.astype(np.float32)


def fit_sides(sides: Sequence[Sides], steps: int = 2500) -> dict[str, Floats]:
    """AdamW on cross-entropy, against a softmax of the candidates' errors."""
    features, errors = (torch.from_numpy(np.stack(part)) for part in zip(*sides, strict=True))
    target = (-errors / 0.003).softmax(-1)
    shapes: dict[str, tuple[int, ...]] = {"own.weight": (features.shape[-1], _HIDDEN)}
    shapes |= dict.fromkeys(
        (f"{name}.weight" for name in ("rivals", "both", "others", "again")), (_HIDDEN, _HIDDEN)
    )
    shapes |= dict.fromkeys(("own.bias", "both.bias", "first.weight", "last.weight"), (_HIDDEN,))
    weights = {name: (0.1 * torch.randn(shape)).requires_grad_() for name, shape in shapes.items()}
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, steps)
    for _ in range(steps):
        batch = torch.randint(len(features), (32,))
        noisy = features[batch] + 0.07 * torch.randn_like(features[batch])
        optimizer.zero_grad()
        (-scores(noisy, weights).log_softmax(-1) * target[batch]).sum(-1).mean().backward()
        optimizer.step()
        schedule.step()
    return {name: value.detach().numpy() for name, value in weights.items()}
