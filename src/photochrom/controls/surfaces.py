"""How real surfaces show a colour: duller than a screen does, and paler in their highlights.

This is Shafer's dichromatic reflection model. A surface sends back light from its body, which the
dye has coloured, and light from its outside, which stays white.
"""

import math
from typing import Literal

import numpy as np

from photochrom.controls.hint import RGB
from photochrom.photo import color
from photochrom.photo.color import Floats

Surface = Literal["matte", "cloth", "hair", "iris", "skin"]
"""Paint, and all that has no surface of its own here, is "matte"."""

_OUTSIDE_REFLECTANCE = 0.02
"""The white light in every colour: about what black cloth reflects, where dye absorbs the rest."""
_LIT_QUANTILE = 0.75
"""A thing's tones up to this quantile are taken as shading, and the lighter ones as highlights."""
_GAMUT_MARGIN = 0.9
"""A colour on the edge of sRGB looks like a light, not like a surface."""

# The ColorChecker chart's painted patches (McCamy, Marcus and Davidson, 1976), in sRGB.
_PAINTS = (
    (175, 54, 60),  # red
    (214, 126, 44),  # orange
    (231, 199, 31),  # yellow
    (70, 148, 73),  # green
    (8, 133, 161),  # cyan
    (56, 61, 150),  # blue
    (187, 86, 149),  # magenta
)
# Dyed cloth is duller. For each paint, the median of the garments in Clothing Co-Parsing that are
# within 20 degrees of its hue and have at least a third of its chroma.
_CLOTHS = (
    (175, 52, 57),
    (159, 121, 80),
    (175, 154, 76),
    (72, 131, 90),
    (93, 152, 168),
    (83, 102, 151),
    (158, 94, 134),
)
_COMPLEXIONS = ((115, 82, 68), (194, 150, 130))  # its dark skin and light skin
# Clear examples of each eye colour. They are estimates, not measurements.
_IRISES = (
    (104, 66, 40),  # brown
    (134, 112, 62),  # hazel
    (100, 124, 88),  # green
    (88, 122, 156),  # blue
)


def _split(swatches: tuple[RGB, ...]) -> tuple[Floats, Floats]:
    return color.split(np.array(swatches, np.float32) / 255)


def _hue(chroma: Floats) -> Floats:
    return np.arctan2(chroma[..., 1], chroma[..., 0])


def body_color(rgb: RGB, surface: Surface) -> tuple[float, Floats]:
    """The lightness and chroma (2) of a real surface that goes by the screen colour `rgb`.

    It keeps the hue, and has at most the chroma that paint or cloth has in that hue. An iris
    takes the eye colour that is nearest in hue.
    """
    linear = color.decode_srgb(np.array([rgb], np.float32) / 255)
    reflected = _OUTSIDE_REFLECTANCE + (1 - _OUTSIDE_REFLECTANCE) * linear
    (lightness,), (chroma,) = color.split(color.encode_srgb(reflected))
    hue = _hue(_split((rgb,))[1][0])
    if surface == "iris":
        tones, irises = _split(_IRISES)
        nearest = np.cos(_hue(irises) - hue).argmax()
        lightness, hue, limit = tones[nearest], _hue(irises[nearest]), np.hypot(*irises[nearest])
    else:
        tones, limits = _split(_CLOTHS if surface == "cloth" else _PAINTS)
        limit = np.interp(hue, _hue(limits), np.hypot(*limits.T), period=2 * np.pi)
        if surface == "cloth" and np.hypot(*chroma) > limit:  # yellow cloth is darker, too
            lightness = min(lightness, np.interp(hue, _hue(limits), tones, period=2 * np.pi))
    length = min(float(np.hypot(*chroma)), float(limit))
    return float(lightness), length * np.array([np.cos(hue), np.sin(hue)], np.float32)


def lit(own_lightness: float, chroma: Floats, lightness: Floats) -> Floats:
    """The chroma (K, 2) over a thing with that body colour, whose pixels have `lightness` (K).

    In shadow there is less of the same light, so chroma falls in step with lightness. A thing that
    is lighter than its colour gets no more chroma than the colour has: navy never turns royal blue.
    A highlight is the lit body plus white light.
    """
    if not len(lightness):
        return np.zeros((0, 2), np.float32)
    body_lightness = np.minimum(lightness, np.quantile(lightness, _LIT_QUANTILE), dtype=np.float32)
    shading = np.minimum(body_lightness / max(own_lightness, 0.1), 1)
    body = color.decode_srgb(color.join(body_lightness, chroma * shading[:, None]))
    white = color.decode_srgb(color.lightness_to_gray(lightness)) - color.luminance(body)
    seen = color.split(color.encode_srgb(body + white[:, None]))[1]
    return color.fit_gamut(lightness, seen / _GAMUT_MARGIN) * _GAMUT_MARGIN


def dye_strength(own_lightness: float, lightness: Floats) -> float:
    """Cloth that is lighter than its colour has less of the dye, down to none in white.

    The chroma falls slowly at first, so that a light shirt which is called red still looks red.
    """
    tone = float(np.median(lightness)) if len(lightness) else 0
    return math.sqrt(min(max(1 - tone, 0) / max(1 - own_lightness, 1e-3), 1))


def complexion(lightness: Floats) -> Floats:
    """The chroma (K, 2) of skin whose pixels have `lightness` (K)."""
    tones, chromas = _split(_COMPLEXIONS)
    tone = float(np.median(lightness).clip(*tones)) if len(lightness) else 0
    chroma = np.array([np.interp(tone, tones, axis) for axis in chromas.T], np.float32)
    return lit(tone, chroma, lightness)
