"""Giving a photo another season or light, by rule.

A real sunset shows in the gray photo too, so a model that sees only real ones ignores the words.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from photochrom.photo.color import Floats
from photochrom.photo.resample import resize
from photochrom.training.phrases import AUTUMN, NIGHT, OVERCAST, SUMMER, SUNNY, SUNSET, WARM, WINTER


@dataclass(frozen=True)
class _Look:
    hue: float
    chroma: float
    weight: float = 1.0
    play: float = 10.0
    """Degrees by which the hue follows height, lightness and chance."""


# For each setting, the looks of some materials. "" is all the others.
_STAGES = {
    SUNSET: {"sky": _Look(45, 0.27, play=30), "water": _Look(45, 0.15), "": _Look(55, 0.17, 0.5)},
    AUTUMN: {"trees": _Look(62, 0.32, play=25), "grass": _Look(88, 0.26, 0.7)},
    SUNNY: {"sky": _Look(250, 0.24), "water": _Look(240, 0.18)},
    OVERCAST: {"sky": _Look(250, 0.02), "water": _Look(230, 0.04), "": _Look(250, 0.01, 0.35)},
    SUMMER: {"trees": _Look(135, 0.27), "grass": _Look(132, 0.3), "sky": _Look(250, 0.2, 0.7)},
    WINTER: {"trees": _Look(70, 0.03), "grass": _Look(95, 0.05), "": _Look(250, 0.06, 0.4)},
    NIGHT: {"sky": _Look(264, 0.25), "": _Look(258, 0.15, 0.65)},
    WARM: {"": _Look(72, 0.27, 0.55)},
}
_FREQUENCIES = np.array((5, 5, 1, 1.5, 1, 1.5, 1.5, 1))
_OUTDOORS, _INDOORS = 0.7, 0.15
"""The shares of such photos that are restaged."""


def restage(
    kinds: Mapping[str, Floats], lightness: Floats, random: np.random.Generator
) -> tuple[tuple[str, ...] | None, Floats]:
    """A setting's wordings, or None, and for each of N cells a chroma times its weight,
    and that weight: (N, 3). The cells form a square, and `kinds` holds their materials."""
    side = math.isqrt(len(lightness))
    is_outdoors = sum(kinds[name].mean() for name in ("sky", "trees", "grass", "water")) > 0.2
    paint = np.zeros((len(lightness), 3), np.float32)
    if random.random() > (_OUTDOORS if is_outdoors else _INDOORS):
        return None, paint
    wordings = list(_STAGES)[random.choice(len(_FREQUENCIES), p=_FREQUENCIES / _FREQUENCIES.sum())]
    chance = resize(random.standard_normal((4, 4), np.float32), side, side).ravel()
    sway = 3 * (np.arange(side**2) // side / side - 0.3) + 2 * (lightness - 0.55) + 0.7 * chance
    room = np.minimum(lightness / 0.4, (1.15 - lightness) / 0.35).clip(0.15, 1)
    left = np.ones_like(lightness)
    for name, look in _STAGES[wordings].items():
        share = (2 * kinds[name] - 0.4).clip(0, left) if name else left
        hue = np.radians(look.hue + look.play * sway.clip(-2, 1))
        color = look.chroma * room * np.stack([np.cos(hue), np.sin(hue)])
        paint += (np.vstack([color, np.ones_like(left)]) * share * look.weight).T
        left = left - share
    return wordings, paint
