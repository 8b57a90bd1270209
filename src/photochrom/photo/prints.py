"""`Print`: where one picture lies in a scan, and how its tones are corrected."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal, cast

import cv2
import numpy as np

from photochrom.photo import drawing
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.painting import Mask
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Array, Box, resize, strips

Point = tuple[float, float]
Triple = tuple[float, float, float]
Condition = Literal["gray", "color", "faded", "negative"]
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
_UNMIXED = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
_RIM, _OVAL_RIM = 0.07, 0.16
"""Shares of a side. The largest rectangle in an ellipse lies 0.146 from each side of its box."""


@dataclass(frozen=True)
class Correction:
    """Each of red, green and blue is stretched from its black to its white, and raised to its
    gamma. Then the three are mixed. Values run from 0 to 1."""

    __pydantic_config__: ClassVar = {"allow_inf_nan": False}

    black: Triple
    white: Triple
    gamma: Triple = (1.0, 1.0, 1.0)
    mix: tuple[Triple, Triple, Triple] = _UNMIXED

    def __post_init__(self) -> None:
        if min(*np.subtract(self.white, self.black), *self.gamma) <= 0:
            raise ValueError("a correction needs white above black, and a positive gamma")

    def applied(self, pixels: Pixels) -> Pixels:
        """A gray picture follows the curve for green."""
        top = np.iinfo(pixels.dtype).max
        ramp = np.linspace(0, 1, top + 1)[:, None]
        stretched = ((ramp - self.black) / np.subtract(self.white, self.black)).clip(0)
        curves = (top * stretched**self.gamma).astype(np.float32).T
        corrected = np.empty_like(pixels)
        for strip in strips(pixels.shape[1], pixels.shape[0], 1_000_000):
            part = pixels[strip.slices]
            if part.ndim == 2:
                values = curves[1][part]
            else:
                planes = np.dstack([curve[part[..., n]] for n, curve in enumerate(curves)])
                values = cv2.transform(planes, np.array(self.mix))
            corrected[strip.slices] = np.rint(values.clip(0, top))
        return corrected


@dataclass(frozen=True)
class Print:
    """Places are in the scan's pixels, where pixel n spans n to n + 1."""

    __pydantic_config__: ClassVar = {"allow_inf_nan": False}

    corners: tuple[Point, Point, Point, Point]
    """Of the picture without its border, clockwise from the top left."""
    outline: tuple[Point, ...] = ()
    """The edge of an oval or arched picture, which does not reach its corners."""
    twin: int | None = None
    """For the right half of a stereo pair, the index of the left."""
    condition: Condition = "gray"
    """Before any correction."""
    kept: bool = False
    """Whether it keeps its own colours."""
    correction: Correction | None = None

    @classmethod
    def of(cls, corners: Floats, outline: Floats | None = None) -> "Print":
        """From arrays of points, to a tenth of a pixel."""
        first, second, third, fourth = _points(corners)
        return cls((first, second, third, fourth), () if outline is None else _points(outline))

    @classmethod
    def filling(cls, box: Box) -> "Print":
        left, top, right, bottom = map(float, box)
        return cls(((left, top), (right, top), (right, bottom), (left, bottom)))

    @property
    def polygon(self) -> tuple[Point, ...]:
        return self.outline or self.corners

    @property
    def middle(self) -> Point:
        x, y = np.mean(self.corners, 0).tolist()
        return x, y

    @cached_property
    def box(self) -> Box:
        """Around its corners, which may lie outside the scan."""
        low, high = np.floor(np.min(self.corners, 0)), np.ceil(np.max(self.corners, 0))
        return Box(*map(int, low), *map(int, high))

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height when straightened."""
        sides = np.linalg.norm(np.roll(self.corners, -1, 0) - self.corners, axis=1)
        width, height = np.rint(sides.reshape(2, 2).mean(0)).clip(1).astype(int).tolist()
        return width, height

    def interior(self, straightened: Box) -> Box:
        """The part of the straightened print that shows nothing of the page or of photo corners."""
        share = _OVAL_RIM if self.outline else _RIM
        return straightened.grown(*(-int(side * share) for side in straightened.size))

    def mask(self, box: Box, size: tuple[int, int]) -> Mask:
        """Of the pixels, of a map over `box`, whose centres lie in the picture."""
        polygon = (np.array(self.polygon) - box[:2]) * np.divide(size, box.size)
        # OpenCV also fills the pixels that a polygon's edge runs through.
        inset = polygon - 0.499 * np.sign(polygon - polygon.mean(0))
        return drawing.filled([inset.tolist()], Box(0, 0, *size))

    def straightened(self, photo: Photo) -> Photo:
        """An upright print is cut out exactly, and any other is resampled."""
        box = self.box.cut_to(photo.box)
        if self.corners == Print.filling(box).corners:
            return photo.part(box)
        near = self.box.grown(4, 4).cut_to(photo.box)
        how = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP

        def warped(pixels: Pixels) -> Pixels:
            matrix = self._onto(near, near.size, self.size)
            return _warp(pixels[near.slices], matrix, self.size, how)

        alpha = None if photo.alpha is None else warped(photo.alpha)
        return replace(photo, pixels=warped(photo.pixels), alpha=alpha)

    def lifted(self, plane: Array, box: Box, size: tuple[int, int]) -> Array:
        """Of a map that covers `box` of the scan, the straightened print's part at `size`."""
        matrix = self._onto(box, plane.shape[1::-1], size)
        return _warp(plane, matrix, size, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def laid(self, plane: Array, box: Box, size: tuple[int, int], window: Box) -> Array:
        """A map of the straightened print, as a `window` of a map over `box`. Its edges repeat."""
        wanted = np.ceil(np.multiply(self.size, size) / box.size).astype(int)
        plane = resize(plane, *np.minimum(wanted, plane.shape[1::-1]).tolist())
        matrix = self._onto(box, size, plane.shape[1::-1])
        matrix[:2] -= np.outer(window[:2], matrix[2])
        return _warp(plane, matrix, window.size, cv2.INTER_LINEAR)

    def places(self, xy: Floats) -> Floats:
        """Some of the scan's pixels (K, 2) as pixels of the straightened print."""
        matrix = np.linalg.inv(self._onto(Box(0, 0, 1, 1), (1, 1), self.size))
        projected = np.insert(xy, 2, 1, axis=1) @ matrix.T
        return np.asarray(projected[:, :2] / projected[:, 2:], np.float32)

    def _onto(self, box: Box, size: tuple[int, ...], upright: tuple[int, ...]) -> Floats:
        """The homography from a straight map of the size `upright` to one of `size` over `box`."""
        corners = (np.array(self.corners) - box[:2]) * np.divide(size, box.size)
        start, end = (np.asarray(xy - 0.5, np.float32) for xy in (_SQUARE * upright, corners))
        return np.asarray(cv2.getPerspectiveTransform(start, end), np.float64)


def _points(points: Floats) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in points.astype(np.float64).round(1).tolist())


def _warp(plane: Array, matrix: Floats, size: tuple[int, int], flags: int) -> Array:
    return cast(Array, cv2.warpPerspective(plane, matrix, size, None, flags, cv2.BORDER_REPLICATE))
