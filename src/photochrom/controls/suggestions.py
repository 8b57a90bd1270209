"""The model's own ideas for the colour of a spot."""

import numpy as np

from photochrom.controls.hint import to_hex
from photochrom.model.encoded import Encoded
from photochrom.photo.color import fit_gamut
from photochrom.photo.resample import values_at

_APART = 0.085


def suggest(encoded: Encoded, x: float, y: float, count: int) -> list[str]:
    """The peaks of the spot's distribution over the colours, no two alike."""
    xy = np.array([(x, y)], np.float32)
    colors, (probabilities,) = encoded.palette(xy)
    tone = values_at(encoded.lightness, encoded.box, xy).clip(0.25, 0.85)
    lightness = np.repeat(tone, len(colors))
    colors = fit_gamut(lightness, colors)
    near = np.linalg.norm(colors[:, None] - colors, axis=-1) < _APART * (
        1 + 3 * np.hypot(*colors.T)
    )
    chosen: list[int] = []
    while len(chosen) < count and probabilities.any():
        chosen.append(int(((near @ probabilities) * probabilities**0.25).argmax()))
        probabilities[near[:, chosen[-1]]] = 0
    return to_hex(lightness[chosen], colors[chosen]) if chosen else []
