"""Photochrom's colour space: CIELAB's lightness, with hue and saturation from OKLab.

*Lightness* is L* / 100. *Chroma* is a pair: OKLab's (a, b) over its L, which fixes a colour's
chromaticity, times the lightness, times 3. One hundredth of it is about one CIELAB unit.

The pair's angle is the OKLCh hue at every lightness, so a blue stays blue as it pales, and
the way back to sRGB is a closed formula that meets the lightness exactly.
"""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
"""float32."""
Pixels = NDArray[np.unsignedinteger[Any]]
"""uint8 or uint16."""

CHROMA_SCALE = 3.0
LUMINANCE = np.array([0.212656, 0.715158, 0.072186], np.float32)
# Björn Ottosson's OKLab matrices.
RGB_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ],
    np.float32,
)
CONES_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ],
    np.float32,
)
_CONES_TO_RGB = np.linalg.inv(RGB_TO_CONES)
_OKLAB_TO_CONES = np.linalg.inv(CONES_TO_OKLAB)

_GAMUT_HUES = 360
_GAMUT_LEVELS = 256


def _mix(values: Floats, matrix: Floats) -> Floats:
    """`values @ matrix.T` for three channels, several times as fast."""
    mixed = cv2.transform(np.ascontiguousarray(values, np.float32).reshape(1, -1, 3), matrix)
    return np.asarray(mixed, np.float32).reshape(*values.shape[:-1], -1)


def decode_srgb(encoded: Floats) -> Floats:
    """sRGB values in 0..1 to linear light."""
    return np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)


def encode_srgb(linear: Floats) -> Floats:
    """Linear light to sRGB values, clipped to 0..1."""
    linear = linear.clip(0, 1)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, linear * 12.92)


def luminance(linear: Floats) -> Floats:
    """Of linear RGB (..., 3)."""
    return _mix(linear, LUMINANCE[None])[..., 0]


def _lightness(luminance: Floats) -> Floats:
    return np.where(luminance > 0.008856, 1.16 * np.cbrt(luminance) - 0.16, 9.033 * luminance)


def _luminance_at(lightness: Floats) -> Floats:
    return np.where(lightness > 0.08, ((lightness + 0.16) / 1.16) ** 3, lightness / 9.033)


def gray_to_lightness(gray: Floats) -> Floats:
    """The lightness of sRGB grays in 0..1."""
    return _lightness(decode_srgb(gray))


def lightness_to_gray(lightness: Floats) -> Floats:
    """The sRGB gray, in 0..1, of each lightness."""
    return encode_srgb(_luminance_at(lightness))


def to_unit(pixels: Pixels) -> Floats:
    """8- or 16-bit values as floats in 0..1."""
    return pixels * np.float32(1 / np.iinfo(pixels.dtype).max)


def split(rgb: Floats) -> tuple[Floats, Floats]:
    """sRGB (..., 3) in 0..1 to lightness (...) and chroma (..., 2)."""
    linear = decode_srgb(rgb)
    lightness = _lightness(luminance(linear))
    oklab = _mix(np.cbrt(_mix(linear, RGB_TO_CONES)), CONES_TO_OKLAB)
    scale = CHROMA_SCALE * lightness / np.maximum(oklab[..., 0], 1e-6)
    return lightness, oklab[..., 1:] * scale[..., None]


def _unit_luminance_rgb(saturation: Floats) -> Floats:
    """The linear RGB (..., 3), of luminance 1, whose OKLab (a, b) / L is `saturation`."""
    roots = _mix(np.insert(saturation, 0, 1, axis=-1), _OKLAB_TO_CONES)
    rgb = _mix(roots * roots * roots, _CONES_TO_RGB)
    return rgb / luminance(rgb)[..., None]


@cache
def _gamut() -> Floats:
    """The greatest saturation inside sRGB, for each lightness (rows) and hue (columns)."""
    hues = np.linspace(-np.pi, np.pi, _GAMUT_HUES + 1, dtype=np.float32)
    steps = np.linspace(0, 0.7, 281, dtype=np.float32)
    rgb = _unit_luminance_rgb(np.stack([np.cos(hues), np.sin(hues)], -1)[:, None] * steps[:, None])
    # Along each hue: how far saturation goes before a channel is negative, and at what
    # luminance the brightest channel clips. The slack bridges a thin gap just short of pure blue.
    possible = np.logical_and.accumulate(rgb.min(-1) > -0.02 * (rgb.argmax(-1) == 2), axis=1)
    peaks = np.maximum.accumulate(rgb.max(-1), axis=1)
    levels = np.linspace(0, 1, _GAMUT_LEVELS, dtype=np.float32)
    headroom = 1 / np.maximum(_luminance_at(levels), 1e-6)
    columns = [
        np.interp(headroom, peak[inside], steps[inside])
        for peak, inside in zip(peaks, possible, strict=True)
    ]
    return np.stack(columns, 1).astype(np.float32)


def chroma_limit(lightness: Floats, chroma: Floats) -> Floats:
    """The longest chroma that sRGB can show at each lightness (...) in the hue of `chroma`."""
    hue = np.arctan2(chroma[..., 1], chroma[..., 0])
    column = np.rint((hue + np.pi) * (_GAMUT_HUES / (2 * np.pi))).astype(np.intp)
    level = lightness.clip(0, 1) * (_GAMUT_LEVELS - 1)
    row = np.minimum(level.astype(np.intp), _GAMUT_LEVELS - 2)
    below, above = _gamut()[row, column], _gamut()[row + 1, column]
    saturation = below + (above - below) * (level - row)
    return np.asarray(saturation * lightness * CHROMA_SCALE, np.float32)


def fit_gamut(lightness: Floats, chroma: Floats) -> Floats:
    """`chroma` (..., 2), shortened where sRGB cannot show it at that lightness."""
    length = np.maximum(np.hypot(chroma[..., 0], chroma[..., 1]), 1e-9)
    fitted: Floats = chroma * np.minimum(chroma_limit(lightness, chroma) / length, 1)[..., None]
    return fitted


def join(lightness: Floats, chroma: Floats) -> Floats:
    """Lightness (...) and chroma (..., 2) to sRGB (..., 3) in 0..1.

    A colour outside the gamut loses chroma, and keeps its lightness and its OKLCh hue.
    """
    scale = np.maximum(lightness, 1e-6)[..., None] * CHROMA_SCALE
    rgb = _unit_luminance_rgb(fit_gamut(lightness, chroma) / scale).clip(0)
    return encode_srgb(rgb * (_luminance_at(lightness) / luminance(rgb))[..., None])
