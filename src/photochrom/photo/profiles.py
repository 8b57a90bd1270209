"""ICC profiles, through Little CMS."""

from collections.abc import Sequence
from functools import cache, lru_cache

import imagecodecs
import numpy as np

from photochrom.errors import PhotoError
from photochrom.photo.color import Pixels, decode_srgb, encode_srgb

_SPACES = {b"GRAY": "gray", b"RGB ": "rgb", b"CMYK": "cmyk"}
D65 = (0.3127, 0.3290)
# By their numbers in ITU-T H.273, which newer formats may give in place of a profile.
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
PRIMARIES = {
    1: (0.640, 0.330, 0.300, 0.600, 0.150, 0.060),
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: _P3,
    12: _P3,
}
LINEAR_TRANSFER, SRGB_TRANSFER, _PQ, _HLG = 8, 13, 16, 18
GAMMAS = {4: 2.2, 5: 2.8, LINEAR_TRANSFER: 1.0, 17: 2.6}
"""Of H.273's transfer curves. Viewers show its other SDR curves with sRGB's."""


def _undated(profile: bytes) -> bytes:
    """Little CMS dates a profile, which would make equal runs write unequal files."""
    return profile[:24] + bytes((7, 234, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0)) + profile[36:]


@cache
def srgb() -> bytes:
    return _undated(imagecodecs.cms_profile("srgb"))


def to_sdr(pixels: Pixels, transfer: int) -> Pixels:
    """HDR values (ITU-R BT.2100) on sRGB's curve. Others are returned as they are.

    HDR's reference white (BT.2408) becomes white, and brighter highlights are clipped.
    """
    if transfer not in (_PQ, _HLG):
        return pixels
    white = np.iinfo(pixels.dtype).max
    signal = np.linspace(0, 1, white + 1)
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        nits = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
    shown = encode_srgb(np.minimum(nits / 203, 1).astype(np.float32))
    converted: Pixels = np.rint(shown * white).astype(pixels.dtype)[pixels]
    return converted


def numbered(primaries: int, transfer: int = SRGB_TRANSFER) -> bytes | None:
    """The profile for H.273's numbers, or None for sRGB."""
    return build(D65, PRIMARIES.get(primaries, PRIMARIES[1]), GAMMAS.get(transfer))


def build(white: Sequence[float], primaries: Sequence[float], gamma: float | None) -> bytes | None:
    """An RGB profile from chromaticities (x, y), or None for sRGB. No `gamma` is sRGB's curve."""
    if (white, primaries, gamma) == (D65, PRIMARIES[1], None):
        return None
    curve = None if gamma else decode_srgb(np.linspace(0, 1, 1024, dtype=np.float32))
    corners = np.insert(np.reshape(primaries, (3, 2)), 2, 1, axis=1).ravel().tolist()
    return _undated(
        imagecodecs.cms_profile(
            "rgb", whitepoint=(*white, 1), primaries=corners, transferfunction=curve, gamma=gamma
        )
    )


def is_one_way(profile: bytes) -> bool:
    """A scanner's profile may have a table from its values to colours, and no way back."""
    end = min(132 + 12 * int.from_bytes(profile[128:132]), len(profile))
    tags = {profile[start : start + 4] for start in range(132, end, 12)}
    return b"A2B0" in tags and b"B2A0" not in tags


def space_of(profile: bytes) -> str:
    return _SPACES.get(profile[16:20], "")


def convert(pixels: Pixels, source: bytes, target: bytes) -> Pixels:
    """Gray (H, W), RGB or CMYK (H, W, C) pixels to RGB in `target`, at the same depth."""
    try:
        converted: Pixels = imagecodecs.cms_transform(
            np.ascontiguousarray(pixels),
            source,
            target,
            colorspace=space_of(source),
            outcolorspace="rgb",
            planar=False,
            intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
            flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
        )
    except imagecodecs.CmsError as error:
        raise PhotoError("its ICC profile is damaged") from error
    return converted


@lru_cache(maxsize=16)
def is_srgb(profile: bytes) -> bool:
    """Whether an RGB profile is sRGB in all but its bytes, as most are."""
    probe = np.mgrid[0:256:51, 0:256:51, 0:256:51].reshape(3, 1, -1).T.astype(np.uint8)
    there = convert(probe, srgb(), profile).astype(int)
    return bool(np.abs(there - probe).max() <= 8 and np.abs(there - probe).mean() < 0.5)
