"""The model's own ideas for the colour of a spot."""

import numpy as np

from photochrom.controls.hint import to_hex
from photochrom.controls.points import HintPoints
from photochrom.model.encoded import Encoded
from photochrom.photo.color import fit_gamut

_APART = 0.085


def suggest(scene: Encoded, point: HintPoints, count: int) -> list[str]:
    """The peaks of the spot's distribution over the codes, no two alike."""
    odds = point.read(scene, scene.odds)[0].copy()
    lightness = np.full(len(odds), point.read(scene, scene.lightness).clip(0.25, 0.85)[0])
    codes = fit_gamut(lightness, scene.model.network.codebook.codes.cpu().numpy())
    near = np.linalg.norm(codes[:, None] - codes, axis=-1) < _APART * (1 + 3 * np.hypot(*codes.T))
    chosen: list[int] = []
    while len(chosen) < count and odds.any():
        chosen.append(int(((near @ odds) * odds**0.25).argmax()))
        odds[near[:, chosen[-1]]] = 0
    return to_hex(lightness[chosen], codes[chosen]) if chosen else []
