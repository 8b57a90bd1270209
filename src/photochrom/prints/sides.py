"""Choosing the straight edge at which one side of a picture ends.

A bordered print has several: the picture's, the border's, a shadow's, a horizon. A local Radon
transform lists them, and a small perceptron ranks them by what lies to either side. Points are
in the pixels of one working copy, where pixel n is centred on n.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from photochrom.photo.color import Floats

CANDIDATES = 14
_SPOTS = 80
"""How many places along a side are looked at."""
_STEPS = 320
"""Across the short side of a print."""
_REACH = 72
"""How many steps an edge may lie from the side of the blob."""
_TILTS = np.arange(-22, 23)
"""How many steps each end of an edge may lie from its middle."""
_BANDS = (2, 4), (5, 9), (10, 20)
"""Steps to either side of an edge."""
_MARGIN = _TILTS[-1] + _BANDS[-1][1]
_ALONG = np.linspace(-0.9, 0.9, _SPOTS)
_SHEARS = np.rint(np.outer(_TILTS, _ALONG)).astype(int)


class Candidates(NamedTuple):
    ends: Floats
    """(4, CANDIDATES, 2, 2): for each side, the two ends of each edge."""
    features: Floats
    """(4, CANDIDATES, F)."""


def scores(features: Any, weights: Mapping[str, Any]) -> Any:
    """(..., 4, CANDIDATES), in NumPy or PyTorch.

    Each candidate also sees its rivals, and the favourites of all four sides: a white band is a
    border if the other sides have one too, and else it is sky.
    """
    hidden = (features @ weights["own.weight"] + weights["own.bias"]).clip(0)
    rivals = hidden.mean(-2)[..., None, :] @ weights["rivals.weight"]
    hidden = (hidden @ weights["both.weight"] + rivals + weights["both.bias"]).clip(0)
    first = hidden @ weights["first.weight"]
    shares = 2 ** first.clip(-40, 40)
    favorites = (hidden * (shares / shares.sum(-1)[..., None])[..., None]).sum(-2)
    others = favorites.mean(-2)[..., None, None, :] @ weights["others.weight"]
    return first + (hidden @ weights["again.weight"] + others).clip(0) @ weights["last.weight"]


def candidates(rectangle: Floats, rgb: Floats, probability: Floats) -> Candidates:
    """Near the sides of a clockwise rectangle around a blob of the U-Net's `probability`."""
    sides = np.stack([rectangle, np.roll(rectangle, -1, 0)], 1)
    lengths = np.linalg.norm(sides[:, 1] - sides[:, 0], axis=1)
    step = lengths.min() / _STEPS
    strips = [_Strip(side, step, rgb, probability) for side in sides]
    angles = _TILTS * (2 * step / lengths)[:, None]
    # How well all four sides agree on each angle, as those of a rectangle do.
    best = [strip.radon.max(1) for strip in strips]
    agreement = [
        sum(np.interp(own, *pair) for pair in zip(angles, best, strict=True)) for own in angles
    ]
    found = [strips[n].edges(angles[n], np.asarray(agreement[n])) for n in range(4)]
    return Candidates(*(np.stack(arrays).astype(np.float32) for arrays in zip(*found, strict=True)))


def normals(directions: Floats) -> Floats:
    """Of length 1. They point out of a clockwise shape."""
    length = np.linalg.norm(directions, axis=-1, keepdims=True).clip(1e-6)
    return np.asarray(directions[..., ::-1] * (1, -1) / length)


def values(picture: Floats, places: Floats) -> Floats:
    """(h, w, C) at places (h, w, 2), and 0 outside the picture."""
    x, y = cv2.split(places.astype(np.float32))
    return np.atleast_3d(cv2.remap(picture, x, y, cv2.INTER_LINEAR)).astype(np.float32)


class _Strip:
    """The surroundings of one side, straightened: (_SPOTS, offsets), from inside to outside."""

    def __init__(self, side: Floats, step: float, rgb: Floats, probability: Floats) -> None:
        self._side, self._step = side, normals(side[1] - side[0]) * step
        spots = side.mean(0) + np.outer(_ALONG, side[1] - side[0]) / 2
        offsets = np.arange(-_REACH - _MARGIN, _REACH + _MARGIN + 1)
        places = spots[:, None] + offsets[:, None] * self._step
        self._rgb, self._probability = values(rgb, places), values(probability, places)[..., 0]
        self._beyond = ((places < 0) | (places > np.subtract(probability.shape[::-1], 1))).any(-1)
        self._change = np.sqrt(np.abs(np.gradient(self._rgb, axis=1)).mean(-1))
        # An edge must stand out from the texture on at least one side of it.
        texture = cv2.blur(self._change, (3, 1))
        calm = np.minimum(np.roll(texture, 4, 1), np.roll(texture, -4, 1))
        self._ridge = np.tanh((self._change - 1.3 * calm) / 0.2)
        windows = sliding_window_view(self._ridge, 2 * _REACH + 1, 1)
        self.radon = windows[np.arange(_SPOTS), _MARGIN + _SHEARS].mean(1)
        """(tilts, offsets): the mean strength of the edge along each line."""

    def edges(self, angles: Floats, agreement: Floats) -> tuple[Floats, Floats]:
        """The strongest lines, and last the one that the U-Net's map alone would give."""
        is_peak = self.radon == cv2.dilate(self.radon, np.ones((9, 5), np.uint8))
        peaks = np.argsort(-np.where(is_peak, self.radon, -9), None)[: CANDIDATES - 1]
        tilts, offsets = np.unravel_index(peaks, self.radon.shape)
        inside = np.cumsum(2 * self._probability - 1, 1) / _STEPS
        likeliest = int(inside.mean(0)[_MARGIN:-_MARGIN].argmax())
        tilts, offsets = np.append(tilts, agreement.argmax()), np.append(offsets, likeliest)
        columns = offsets[:, None] + _MARGIN + _SHEARS[tilts]

        def along(plane: Floats, steps: range = range(1)) -> Floats:
            """(CANDIDATES, _SPOTS, steps, ...)."""
            return np.asarray(plane[np.arange(_SPOTS)[:, None], columns[..., None] + steps])

        strength, ridge = self.radon[tilts, offsets], along(self._ridge)[..., 0]
        fit = along(inside).mean((1, 2))
        features = [
            *(3 * strength, 3 * (strength - strength.max()), *np.quantile(ridge, (0.15, 0.5), 1)),
            *(15 * (fit - fit.max()), (offsets - _REACH) / 30, np.abs(offsets - likeliest) / 30),
            *(20 * np.abs(angles[tilts]), 2 * (agreement[tilts] - agreement.max())),
            np.arange(CANDIDATES) == CANDIDATES - 1,
            along(self._beyond, range(2, 4)).mean((1, 2)),
        ]
        for near, far in _BANDS:
            for steps in (range(-far, 1 - near), range(near, far + 1)):
                rgb = along(self._rgb, steps)
                tone, warmth = rgb.mean(-1), rgb[..., 0] - rgb[..., 2]
                features += [
                    *(2 * tone.mean((1, 2)) - 1, 5 * warmth.mean((1, 2))),
                    3 * np.sqrt(np.abs(np.diff(tone.mean(2))).mean(1)),
                    3 * np.sqrt(tone.mean(2).std(1)),
                    6 * along(self._change, steps).mean((1, 2)),
                    2 * along(self._probability, steps).mean((1, 2)) - 1,
                ]
        moves = (offsets - _REACH)[:, None] + np.outer(_TILTS[tilts], (-1, 1))
        return self._side + moves[..., None] * self._step, np.stack(features, 1)
