"""The irises and lips of a face, from a close look at the full-size photo."""

import math
from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from photochrom.outline.region import Region
from photochrom.outline.view import WINDOW, View, square_around
from photochrom.photo.color import Floats, lightness_to_gray
from photochrom.photo.resample import Box, resize

_ZOOM = 1.2
_EYE = 64
"""The width in pixels at which an eye's iris is sought."""
_LEAST_EYE = 5
"""In the photo's pixels. A narrower eye shows no iris."""
_IRIS_RADII = range(14, 22)
"""An iris is about 12 mm across, and an eye 28 mm, or less when the head is turned."""
_GLINT = 9
"""Bright specks up to this width are reflections or dust."""
_PUPIL = 0.33
"""Of the iris's radius, in daylight."""


class Face:
    def __init__(self, view: View, box: Box) -> None:
        from photochrom.outline.heads import FaceHead, predict  # imports PyTorch

        photo, segmenter = view.photo, view.segmenter
        self.photo, self.box = photo, square_around(box, _ZOOM).cut_to(photo.box)
        gray = lightness_to_gray(photo.lightness(self.box, (WINDOW, WINDOW)))
        gray = (gray - gray.min()) / max(float(np.ptp(gray)), 0.1)
        self._eyes, self._lips = predict("face", FaceHead.inputs(gray, segmenter.embed(gray)))

    @cached_property
    def lips(self) -> Region:
        """Without the teeth. Empty where none show."""
        shares = resize(self._lips, 2 * WINDOW, 2 * WINDOW)
        return Region.of_map(self.box, 2 * shares - 0.5, "lips")

    @cached_property
    def eyes(self) -> list[Region]:
        """What shows between the lids, for at most two open eyes."""
        shares = resize(self._eyes, 2 * WINDOW, 2 * WINDOW)
        count, labels = cv2.connectedComponents((shares > 0.4).view(np.uint8))
        eyes = (
            Region.of_map(self.box, (4 * shares - 1.6) * (labels == label), "eye")
            for label in range(1, count)
        )
        open_eyes = [eye for eye in eyes if eye and eye.box.size[0] >= _LEAST_EYE]
        return sorted(open_eyes, key=lambda eye: -eye.area)[:2]

    @cached_property
    def irises(self) -> list[Region]:
        """One for each of `eyes`, without the lids and the pupil."""
        return [self._iris(eye) for eye in self.eyes]

    def _iris(self, eye: Region) -> Region:
        box = square_around(eye.box, 1.5).cut_to(self.photo.box)
        width, height = (math.ceil(side * _EYE / max(eye.box.size)) for side in box.size)
        opening = eye.over(box, (width, height))
        x, y, radius = _iris_circle(self.photo.lightness(box, (width, height)), opening)
        rows, columns = np.indices(opening.shape, np.float32)
        distance = np.hypot(columns - x, rows - y)
        ring = np.minimum(radius - distance, distance - _PUPIL * radius) / 2 + 0.5
        return Region.of_map(box, np.minimum(ring, opening), "iris")


Faces = Callable[[Box], Face]
"""`Face` for one photo, remembering its answers."""


def _iris_circle(lightness: Floats, opening: Floats) -> tuple[int, int, int]:
    """A Hough transform: the circle near the eye's middle across which it brightens outwards.

    The lids hide the circle's top and bottom, so only what lies in the opening votes.
    """
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_GLINT, _GLINT))
    smooth = cv2.GaussianBlur(cv2.morphologyEx(lightness, cv2.MORPH_OPEN, disc), (0, 0), 1.5)
    slopes = np.stack(np.gradient(smooth))
    # Lashes have far more contrast than a pale iris, so every clear edge gets one vote.
    strength = np.linalg.norm(slopes, axis=0)
    slopes *= opening / (strength + np.average(strength, weights=opening + 1e-6) + 1e-6)
    reach = _IRIS_RADII[-1] + 4
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    distance = np.linalg.norm(offsets, axis=0) + 1e-6
    sideways = np.abs(offsets[1]) / distance
    votes = []
    for radius in _IRIS_RADII:
        ring = np.exp(-((distance - radius) ** 2) / 4) * sideways / radius
        pairs = zip(slopes, offsets / distance * ring, strict=True)
        votes.append(np.sum([cv2.filter2D(slope, -1, kernel) for slope, kernel in pairs], 0))
    middle = cv2.GaussianBlur(opening, (0, 0), _EYE / 5)
    best = np.argmax(np.clip(votes, 1e-6, None) * middle**2)
    index, row, column = np.unravel_index(best, (len(votes), *lightness.shape))
    return int(column), int(row), _IRIS_RADII[index]
