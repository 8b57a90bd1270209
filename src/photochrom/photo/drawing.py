"""Masks from brush strokes and polygons, and polygons from masks.

In these coordinates the photo's pixel n spans n to n + 1.
"""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.photo.painting import Mask
from photochrom.photo.resample import Box, fit, resize

Path = Sequence[tuple[float, float]]

_FRACTION_BITS = 3
_WIDE = 16
"""OpenCV's thick lines are up to two pixels too wide, which is no matter from this radius up."""
_SOFT = 4
"""A smaller brush has a hard edge, so that it paints no more pixels across than its size."""


def bounds(path: Path, radius: float = 0) -> Box:
    points = np.array(path)
    low, high = np.floor(points.min(0) - radius - 1), np.ceil(points.max(0) + radius + 1)
    return Box(*map(int, low), *map(int, high))


def brushed(path: Path, radius: float, box: Box, size: tuple[int, int]) -> Mask:
    """What a round brush touches, over `box` at `size`."""
    mask = np.zeros(size[::-1], np.uint8)
    points = _placed((*path, path[-1]), box, size)
    radius *= size[0] / box.size[0]
    if radius >= _WIDE:
        width = min(round(2 * radius) - 2, 32_767)
        cv2.polylines(mask, [_fixed(points)], False, 255, width, cv2.LINE_AA, _FRACTION_BITS)
        return mask
    radius = max(radius, 0.5)
    for start, end in pairwise(points):
        near = bounds((start, end), radius).cut_to(Box(0, 0, *size))
        if not near.area:
            continue
        rows, columns = np.ogrid[near.slices]
        x, y, (dx, dy) = columns + 0.5 - start[0], rows + 0.5 - start[1], end - start
        share = ((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-9)).clip(0, 1)
        depth = radius - np.hypot(x - share * dx, y - share * dy)
        paint = (depth + 0.5).clip(0, 1) if radius >= _SOFT else depth > 0
        np.maximum(mask[near.slices], np.rint(255 * paint).astype(np.uint8), out=mask[near.slices])
    # The finest brush may fall between the pixels' centres.
    x, y = points[((points >= 0) & (points < size)).all(1)].astype(np.intp).T
    mask[y, x] = 255
    return mask


def filled(polygons: Sequence[Path], box: Box) -> Mask:
    """Over `box`. A polygon inside another is a hole."""
    mask = np.zeros(box.size[::-1], np.uint8)
    corners = [_fixed(_placed(polygon, box, box.size)) for polygon in polygons]
    cv2.fillPoly(mask, corners, 255, cv2.LINE_8, _FRACTION_BITS)
    return mask


def traced(mask: Mask, box: Box) -> tuple[tuple[tuple[float, float], ...], ...]:
    """The polygons around the stronger half of a mask that stretches over `box`."""
    small = resize(mask, *fit(mask.shape[1], mask.shape[0], 1_000_000))
    inside = (small > small.max() // 2).view(np.uint8)
    contours, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    scale = np.divide(box.size, small.shape[::-1])
    simple = (cv2.approxPolyDP(contour, 0.7, True)[:, 0] for contour in contours)
    placed = (((points + 0.5) * scale + box[:2]).round(1).tolist() for points in simple)
    return tuple(tuple((x, y) for x, y in points) for points in placed)


def _placed(path: Path, box: Box, size: tuple[int, int]) -> NDArray[np.float64]:
    return np.asarray((np.array(path) - box[:2]) * np.divide(size, box.size), np.float64)


def _fixed(points: NDArray[np.float64]) -> NDArray[np.int32]:
    """OpenCV's pixel n is centred on n."""
    return np.asarray(np.rint((points - 0.5) * 2**_FRACTION_BITS), np.int32)
