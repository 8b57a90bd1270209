"""Giving a foggy print its contrast back."""

import numpy as np

from photochrom.photo.color import to_unit
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Correction

_CLIPPED = 0.001
"""The share of the picture that may turn pure black, and the share that may turn pure white."""
_MOST_GAIN = 6.0


def levels_of(photo: Photo) -> Correction:
    """A linear stretch to the full range, alike in all channels.

    It is measured on a reduced copy and away from the edges, so that neither dust nor a white
    border sets the range.
    """
    small = photo.within(100_000)
    inner = small.box.grown(*(-(side // 16) for side in small.size))
    black, white = np.quantile(to_unit(small.gray[inner.slices]), (_CLIPPED, 1 - _CLIPPED))
    # A nearly blank picture gets the greatest gain, about the tone that it has.
    spare = max(1 / _MOST_GAIN - (white - black), 0)
    share = black / max(1 - (white - black), 1e-6)
    low, high = round(float(black - spare * share), 4), round(float(white + spare * (1 - share)), 4)
    return Correction((low, low, low), (high, high, high))
