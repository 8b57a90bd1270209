"""One object in its close look, and its phrase as the instance module takes it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from photochrom.controls.captions import Phrase
from photochrom.controls.finding import Found
from photochrom.controls.objects import belief_in
from photochrom.model.encoded import Encoded
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box

CELLS = 180
MARGIN = 0.18
"""Around an object, as a share of its size."""
_LEAST_SIDE = 1 / 12
"""Of a crop, as a share of the photo's side."""


@dataclass(frozen=True)
class Instance:
    """An object that was found in a photo."""

    name: str
    score: float
    """The detector's confidence, in 0..1. It is low on gray photos."""
    box: Box
    """Left, top, right and bottom, in the upright photo's pixels."""


def crop_around(box: Box, within: Box) -> Box:
    """With a margin, and never so narrow or so small that it shows no context."""
    least = max(0.55 * max(box.size), _LEAST_SIDE * within.area**0.5)
    x, y = (round((max(side * (1 + 2 * MARGIN), least) - side) / 2) for side in box.size)
    return box.grown(x, y).cut_to(within)


def seen_from(close: Encoded, found: Found) -> Found:
    """Boxes across the photo, as boxes across a close look."""
    return found.within(torch.tensor(close.box) / torch.tensor(close.photo.size * 2))


def cells_of(close: Encoded, found: Found) -> Tensor:
    """(N) in 0..1: the cells of a close look that show the first of the boxes."""
    seen = seen_from(close, found)
    return belief_in(close, seen.boxes[0], seen)


def shade_of(phrase: Phrase | None, lightness: Floats) -> Floats:
    """`Words.shade` (N, 4) for cells of `lightness` (N). Each takes the colour of its own tone."""
    if phrase is None or phrase.shade is None:
        return np.zeros((len(lightness), 4), np.float32)
    offers = np.stack(
        [
            np.column_stack([shade.chroma_at(lightness), shade.lightness - lightness])
            for shade in (phrase.shade, *phrase.ignored)
        ]
    )
    nearest = offers[np.abs(offers[..., 2]).argmin(0), np.arange(len(lightness))]
    return np.asarray(np.insert(nearest, 3, 1, axis=1), np.float32)
