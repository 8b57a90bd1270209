"""Tidying maps (h, w) in 0..1, which say how surely each spot is part of a thing."""

import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.photo.color import Floats

Flags = NDArray[np.bool_]
_ISLAND, _HOLE = 0.02, 0.004
"""Shares of a thing's area. A hole as large as a small island may be a real gap."""


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def labels_of(flags: Flags) -> NDArray[np.int32]:
    """A number from 1 for each connected piece of what is flagged, and 0 elsewhere."""
    return np.asarray(cv2.connectedComponents(flags.view(np.uint8))[1], np.int32)


def without_specks(shares: Floats, hole: float = _HOLE) -> Floats:
    """Less the islands and holes that are tiny beside the rest, and are only doubt."""
    inside = shares > 0.5
    for value, side, least in (0, inside, _ISLAND), (1, ~inside, hole):
        labels = labels_of(side)
        tiny = side & (np.bincount(labels.ravel()) < least * inside.sum())[labels]
        shares = np.where(tiny, np.float32(value), shares)
    return shares


def pieces_in(shares: Floats, flags: Flags, least: float) -> Floats:
    """The connected pieces of a map of which more than some share is flagged."""
    labels = labels_of(shares > 0.3).ravel()
    kept = np.bincount(labels, flags.ravel()) > least * np.bincount(labels)
    return np.asarray(shares * (kept[labels] & (labels > 0)).reshape(shares.shape), np.float32)
