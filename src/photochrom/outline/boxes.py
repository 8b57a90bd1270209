"""Detectors' boxes, and how two boxes overlap."""

import numpy as np

from photochrom.photo.color import Floats
from photochrom.photo.resample import Box


def boxes_in(frame: Box, corners: Floats) -> list[Box]:
    """From rows of left, top, right and bottom in 0..1 across `frame`. No box is empty."""
    pixels = np.rint(corners.reshape(-1, 2, 2) * frame.size).astype(int)
    low = np.minimum(pixels[:, 0], np.subtract(frame.size, 1))
    rows = np.hstack([low, np.maximum(pixels[:, 1], low + 1)])
    return [Box(*row).moved(*frame[:2]) for row in rows.tolist()]


def iou(first: Box, second: Box) -> float:
    common = first.cut_to(second).area
    return common / (first.area + second.area - common)


def share_in(inner: Box, outer: Box) -> float:
    return inner.cut_to(outer).area / inner.area
