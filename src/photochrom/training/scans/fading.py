"""Models of how the dyes of prints and slides fade. Pixels are sRGB (B, N, 3) in 0..1."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from photochrom.photo.color import Floats, decode_srgb, encode_srgb

_FLARE = 0.003
_SURVIVING = np.array([(0, 1, 0.6), (0, 0.5, 1), (1, 0.6, 0), (0, 1, 1), (1, 1, 0), (1, 0, 0.6)])
"""Of cyan, magenta and yellow, in prints that turn magenta, orange, blue, red, indigo or green."""
_OFTEN = 0.27, 0.27, 0.2, 0.12, 0.07, 0.07


def in_the_dark(rgb: Floats, chance: Generator) -> Floats:
    """Each dye keeps a share of its density, and the paper yellows."""
    return _through_dyes(rgb, lambda dyes, kept: dyes * kept, chance)


def in_the_light(rgb: Floats, chance: Generator) -> Floats:
    """Each dye also loses a fixed amount, so that highlights bleach out first."""
    return _through_dyes(rgb, lambda dyes, kept: dyes * kept**0.6 - 0.45 * (1 - kept), chance)


def by_curves(rgb: Floats, chance: Generator) -> Floats:
    """Each channel loses contrast towards white, bends and shifts. All colours may get duller."""
    count, kept = len(rgb), _kept(len(rgb), chance)
    dullness = chance.uniform(-0.5, 0.5, (count, 1, 1)).clip(0)
    rgb = rgb + dullness * (rgb.mean(-1, keepdims=True) - rgb)
    bent = rgb ** (kept ** chance.uniform(-0.2, 0.5, (count, 1, 1)))
    top = 1 + chance.uniform(-1, 1, (count, 1, 1)) * 0.15 + chance.normal(0, 0.06, (count, 1, 3))
    top -= chance.uniform(-0.3, 0.3, (count, 1, 1)).clip(0) * (kept - kept.min(-1, keepdims=True))
    lift = (1 - kept) * chance.uniform(0.3, 1, (count, 1, 1))
    return np.asarray(lift + bent * (top - lift).clip(0.08), np.float32).clip(0, 1)


MODELS = {"in the dark": in_the_dark, "in the light": in_the_light, "by curves": by_curves}


def _kept(count: int, chance: Generator) -> Floats:
    """(B, 1, 3): the share of each dye that is left."""
    weakest, strongest = chance.uniform(0.2, 0.75, (count, 1)), chance.uniform(0.8, 1, (count, 1))
    order = _SURVIVING[chance.choice(len(_SURVIVING), count, p=_OFTEN)]
    order = (order + chance.normal(0, 0.15, (count, 3))).clip(0, 1)
    return np.asarray(weakest + order * (strongest - weakest), np.float32)[:, None]


def _through_dyes(
    rgb: Floats, faded: Callable[[Floats, Floats], Floats], chance: Generator
) -> Floats:
    """Each dye also absorbs a little of the other colours. The scanner's exposure may clip."""
    count = len(rgb)
    spill = chance.uniform(0, 0.2, (count, 3, 3)) * chance.uniform(-0.7, 1, (count, 1, 1)).clip(0)
    absorbs = np.eye(3) + spill
    absorbs = np.asarray(absorbs / absorbs.sum(1, keepdims=True), np.float32)
    flare = (_FLARE * 10 ** chance.uniform(-1, 0.5, (count, 1, 1))).astype(np.float32)
    dyes = -np.log10(decode_srgb(rgb) * (1 - flare) + flare) @ np.linalg.inv(absorbs)
    density = np.maximum(faded(dyes, _kept(count, chance)), np.minimum(dyes, 0)) @ absorbs
    stain = chance.uniform(-0.1, 0.25, (count, 1, 1)).clip(0) * (0.1, 0.4, 1)
    stain = stain + chance.uniform(0, 0.06, (count, 1, 3))
    exposure = chance.uniform(-0.15, 0.15, (count, 1, 1))
    return encode_srgb(10 ** ((exposure - stain).astype(np.float32) - density))
