"""Telling hints that sample the whole photo's colours from clicks that each mean one thing.

The network was trained on the true colours of random spots, and from those it infers the light
and the colours of things that have no hint. That is wanted of a sample, and is a leak of a click.
So hints go to the network unconfined if their places could be a uniform random sample of the photo.
"""

from collections.abc import Mapping

import numpy as np

from photochrom.controls.points import spots_of
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box, values_at

_FEWEST = 8
"""With fewer places, neither test below can tell chance from choice."""
_SIGNIFICANCE = 0.005
_DRAWS = 400
_CLICKED = (("clothes",), ("clothes", "skin", "hair"))


def is_survey(xy: Floats, box: Box, materials: Mapping[str, Floats]) -> bool:
    """Whether places (K, 2) are neither bunched together nor aimed at people.

    Both are Monte Carlo tests, against as many places drawn at random.
    """
    if len(xy) < _FEWEST:
        return False
    random = np.random.default_rng(0)
    ours = random.permutation(xy)[:32]
    drawn = random.uniform(box[:2], box[2:], (_DRAWS, len(ours), 2))
    samples = np.concatenate([ours[None], drawn]).astype(np.float32)

    rows, columns = np.divmod(np.arange(64), 8)
    grid = spots_of(box, rows, columns, (8, 8))
    offsets = samples[:, :, None] - grid
    statistics = [np.hypot(offsets[..., 0], offsets[..., 1]).min(1).mean(1)]
    for names in _CLICKED:
        share = np.sum([materials[name] for name in names], 0)
        statistics.append(values_at(share, box, samples).mean(1))
    return all((values[1:] >= values[0]).mean() >= _SIGNIFICANCE for values in statistics)
