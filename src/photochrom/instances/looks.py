"""One object in its close look, and its phrase as the instance module takes it."""

import numpy as np

from photochrom.controls.captions import Phrase
from photochrom.model.close_look import CloseLook
from photochrom.model.encoded import Encoded
from photochrom.outline.region import Region
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box, resize

CELLS = 180
MARGIN = 0.18
"""Around an object, as a share of its size."""
_LEAST_SIDE = 1 / 12
"""Of a crop, as a share of the photo's side."""


def crop_around(box: Box, within: Box) -> Box:
    """With a margin, and never so narrow or so small that it shows no context."""
    least = max(0.55 * max(box.size), _LEAST_SIDE * within.area**0.5)
    x, y = (round((max(side * (1 + 2 * MARGIN), least) - side) / 2) for side in box.size)
    return box.grown(x, y).cut_to(within)


def cells_of(close: Encoded, region: Region) -> Floats:
    """(rows, columns): how much of each cell the region covers."""
    fine = region.over(close.box, (4 * close.columns, 4 * close.rows))
    return resize(fine, close.columns, close.rows)


def look_at(close: Encoded, region: Region, score: float, phrase: Phrase | None) -> CloseLook:
    mask, lightness = cells_of(close, region), resize(close.lightness, close.columns, close.rows)
    shade = shade_of(phrase, lightness.ravel(), mask.ravel())
    return CloseLook(close, mask, score, phrase.wording if phrase else "", shade)


def shade_of(phrase: Phrase | None, lightness: Floats, mask: Floats) -> Floats:
    """`Words.shade` (N, 4) for cells of `lightness` (N), on an object that covers `mask` (N).

    Of several colours, as in "red and white", each cell takes the one that is nearest in tone.
    """
    shade = np.zeros((len(lightness), 4), np.float32)
    if phrase is None or phrase.shade is None:
        return shade
    on_object = mask >= mask.max() / 4
    tones = lightness[on_object]
    offers = np.stack(
        [
            np.column_stack([one.chroma_at(tones, phrase.surface), one.lightness - tones])
            for one in (phrase.shade, *phrase.ignored)
        ]
    )
    nearest = offers[np.abs(offers[..., 2]).argmin(0), np.arange(len(tones))]
    shade[on_object] = np.insert(nearest, 3, 1, axis=1)
    return shade
