"""Stereo pairs: recognizing one, and giving the right half the colours of the left."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from photochrom.photo.color import Floats
from photochrom.photo.prints import Print
from photochrom.photo.resample import Box, fit, resize, values_at

_SIDE = 64
_SHIFT = 9
"""How far the views may be shifted against each other, at that size."""
_LEAST_MATCH = 0.45
"""The halves of ordinary photos stay under 0.4. A real pair with strong parallax scores 0.53."""
_LEAST_ASPECT = 1.6
_FLOW_PIXELS = 250_000


def paired(lightness: Floats, frame: Box, prints: list[Print]) -> list[Print]:
    """The prints, with `twin` set if they are a stereo pair. One print may hold both halves.

    `lightness` (h, w) covers the scan's `frame`.
    """
    if len(prints) == 1 and prints[0].size[0] >= _LEAST_ASPECT * prints[0].size[1]:
        left, right = _halves(prints[0])
    elif len(prints) == 2:
        left, right = prints
    else:
        return prints
    small = resize(lightness, *fit(*frame.size, 40_000))
    views = (one.lifted(small, frame, (2 * _SIDE, 2 * _SIDE)) for one in (left, right))
    return [left, replace(right, twin=0)] if match(*views) > _LEAST_MATCH else prints


def match(left: Floats, right: Floats) -> float:
    """The normalized correlation of two views' vertical edges, at the best shift.

    Horizontal edges are left out, since a horizon runs through both halves of any landscape. Edges
    count by their direction, not their strength, so that two posts do not make a pair. Whatever
    matches as well at another shift is a pattern, like a fence, and is taken off.
    """
    edges = []
    for view in (left, right):
        slope = cv2.Sobel(resize(view, _SIDE, _SIDE), cv2.CV_32F, 1, 0)
        edges.append(slope / (np.abs(slope) + 0.05))
    middle = edges[0][_SHIFT:-_SHIFT, _SHIFT:-_SHIFT]
    scores = cv2.matchTemplate(edges[1], middle, cv2.TM_CCOEFF_NORMED)
    _, best, _, place = cv2.minMaxLoc(scores)
    return float(best - max(cv2.circle(scores, place, 5, 0, -1).max() - 0.25, 0))


def _halves(both: Print) -> tuple[Print, Print]:
    top_left, top_right, bottom_right, bottom_left = both.corners
    top, bottom = (
        (float(round((one[0] + other[0]) / 2)), (one[1] + other[1]) / 2)
        for one, other in ((top_left, top_right), (bottom_left, bottom_right))
    )
    halves = []
    for corners in np.array(
        [(top_left, top, bottom, bottom_left), (top, top_right, bottom_right, bottom)], np.float32
    ):
        outline = None
        if both.outline:
            hull = cv2.convexHull(np.array(both.outline, np.float32))
            outline = np.asarray(cv2.intersectConvexConvex(hull, corners)[1], np.float32).reshape(
                -1, 2
            )
        halves.append(Print.of(corners, outline))
    return halves[0], halves[1]


class Parallax:
    """Dense optical flow between the halves, from their lightness (h, w) in 0..1."""

    def __init__(self, left: Floats, right: Floats) -> None:
        self._size = max(fit(right.shape[1], right.shape[0], _FLOW_PIXELS), (32, 32), key=min)
        self._left, self._right = (
            np.rint(255 * resize(view, *self._size)).astype(np.uint8) for view in (left, right)
        )

    @cached_property
    def _sources(self) -> Floats:
        """(h, w, 2): where each pixel of the right half lies in the left, from 0 to 1 across."""
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        moves = flow.calc(self._right, self._left, None)  # type: ignore[call-overload]
        centres = np.moveaxis(np.indices(self._right.shape)[::-1], 0, -1) + 0.5
        return np.asarray((centres + moves) / self._size, np.float32)

    def in_left(self, xy: Floats, right: Box, left: Box) -> Floats:
        """Where some pixels (K, 2) of the right half are in the left."""
        return np.asarray(values_at(self._sources, right, xy) * left.size - 0.5, np.float32)

    def carried(self, left: Floats, right: Floats) -> Floats:
        """The left half's chroma on the right, which keeps its own for what only it shows."""
        sources = resize(self._sources, *right.shape[1::-1])
        places = np.asarray(sources * left.shape[1::-1] - 0.5, np.float32)
        moved = cv2.remap(left, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        beyond = (np.abs(sources - 0.5).max(-1, keepdims=True) - 0.5) / 0.1
        return np.asarray(moved + (right - moved) * beyond.clip(0, 1), np.float32)
