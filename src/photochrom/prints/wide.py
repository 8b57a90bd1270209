"""Very wide or tall photos, which are colorized in overlapping tiles of a usual shape."""

import math

import numpy as np

from photochrom.model.encoded import Encoded
from photochrom.photo.prints import Print
from photochrom.photo.resample import Box
from photochrom.prints.stitched import Part, Stitched

_WIDEST = 2.1
"""Up to this aspect a photo is seen in one look."""
_TILE = 4 / 3
_OVERLAP = 1 / 3
"""The least share of a tile that the next one covers."""
_MOST_TILES = 16


def encode_finely(whole: Encoded) -> Encoded:
    """The photo itself if it has a usual shape, and else its tiles, blended where they overlap."""
    places = [Print.filling(box) for box in tiles(*whole.photo.size)]
    if len(places) == 1:
        return whole
    encode = whole.model.encode
    return Stitched(whole, [Part(one, encode(one.straightened(whole.photo))) for one in places])


def tiles(width: int, height: int) -> list[Box]:
    short, long = sorted((width, height))
    if long <= _WIDEST * short or short < 32:
        return [Box(0, 0, width, height)]
    side = max(round(_TILE * short), math.ceil(long / (_MOST_TILES * (1 - _OVERLAP))))
    count = math.ceil((long - side) / (side * (1 - _OVERLAP))) + 1
    starts = np.rint(np.linspace(0, long - side, count)).astype(int).tolist()
    if width > height:
        return [Box(start, 0, start + side, short) for start in starts]
    return [Box(0, start, short, start + side) for start in starts]
