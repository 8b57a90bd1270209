"""The things that a stroke crosses."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from photochrom.outline.region import Region
from photochrom.photo.color import Floats

_SAMPLES = 64
_MOST_CLICKS = 6
_SLIP = 0.12
"""A stretch of less than this share of a stroke is a slip over an edge, and means nothing."""


def things_along(path: Floats, click: Callable[[Floats], Region]) -> list[Region]:
    """Click the middle of the longest stretch that no outline holds yet, until none is left."""
    lengths = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    steps = np.linspace(0, lengths[-1], _SAMPLES)
    xy = np.stack([np.interp(steps, lengths, axis) for axis in path.T], 1).astype(np.float32)
    open_ = np.ones(_SAMPLES, np.bool_)
    regions = []
    for _ in range(_MOST_CLICKS):
        start, stop = _longest_run(open_)
        if stop - start < _SLIP * _SAMPLES:
            break
        middle = (start + stop) // 2
        regions.append(click(xy[middle]))
        open_ &= regions[-1].covers(xy) < 0.5
        open_[middle] = False
    return regions


def _longest_run(flags: NDArray[np.bool_]) -> tuple[int, int]:
    runs = np.flatnonzero(np.diff(np.r_[False, flags, False])).reshape(-1, 2).tolist()
    start, stop = max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
    return start, stop
