"""What the user drew, as masks and hints, and a mask as an outline to draw."""

import cv2
import numpy as np

from photochrom.controls.hint import Hint
from photochrom.photo.painting import Mask
from photochrom.photo.resample import fit, resize
from photochrom.project import Polyline, Step

_FRACTION_BITS = 3
_HINTS_ACROSS = 45
"""A stroke across the whole photo gives about this many hints."""
_MOST_HINTS = 60


def _fixed(path: Polyline) -> np.ndarray:
    """The page's pixel n spans n to n + 1, where OpenCV's is centred on n."""
    return np.asarray(np.rint((np.array(path) - 0.5) * 2**_FRACTION_BITS), np.int32)


def brushed(step: Step, size: tuple[int, int]) -> Mask:
    mask = np.zeros(size[::-1], np.uint8)
    lines = [_fixed((*path, path[-1])) for path in step.paths]
    width = max(round(2 * step.radius), 1)
    cv2.polylines(
        mask, lines, False, 255, width, cv2.LINE_AA if width > 3 else cv2.LINE_8, _FRACTION_BITS
    )
    return mask


def filled(polygon: Polyline, size: tuple[int, int]) -> Mask:
    mask = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(mask, [_fixed(polygon)], 255, cv2.LINE_8, _FRACTION_BITS)
    return mask


def hints_along(step: Step, size: tuple[int, int]) -> list[Hint]:
    assert step.color is not None
    hints = []
    for path in step.paths:
        points = np.array(path)
        along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        spacing = max(max(size) / _HINTS_ACROSS, step.radius)
        count = min(1 + int(along[-1] / spacing), max(_MOST_HINTS // len(step.paths), 1))
        stops = (np.arange(count) + 0.5) / count * along[-1]
        for x, y in zip(
            *(np.interp(stops, along, axis).tolist() for axis in points.T), strict=True
        ):
            if 0 <= x < size[0] and 0 <= y < size[1]:
                hints.append(Hint(x, y, step.color, step.radius / 2))
    return hints


def outline(mask: Mask) -> list[list[tuple[float, float]]]:
    height, width = mask.shape
    small = resize(mask, *fit(width, height, 1_000_000))
    contours, _ = cv2.findContours(
        (small > 127).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    scale = width / small.shape[1]
    simple = (cv2.approxPolyDP(contour, 0.8, True)[:, 0] for contour in contours)
    return [
        [(x, y) for x, y in ((points + 0.5) * scale).tolist()]
        for points in simple
        if len(points) > 2
    ]
