"""ICC profiles, through Little CMS."""

from functools import cache, lru_cache

import imagecodecs
import numpy as np

from photochrom.errors import PhotoError
from photochrom.photo.color import Pixels, decode_srgb

_SPACES = {b"GRAY": "gray", b"RGB ": "rgb", b"CMYK": "cmyk"}
_D65 = (0.3127, 0.3290, 1.0)
# By their numbers in ITU-T H.273, which HEIC and AVIF may give in place of a profile.
_PRIMARIES = {
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    12: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
}


def _undated(profile: bytes) -> bytes:
    """Little CMS dates a profile, which would make equal runs write unequal files."""
    return profile[:24] + bytes((7, 234, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0)) + profile[36:]


@cache
def srgb() -> bytes:
    return _undated(imagecodecs.cms_profile("srgb"))


def numbered(primaries: int) -> bytes | None:
    """A profile for H.273's wide gamuts, with sRGB's curve."""
    if primaries not in _PRIMARIES:
        return None
    curve = decode_srgb(np.linspace(0, 1, 1024, dtype=np.float32))
    corners = np.insert(np.reshape(_PRIMARIES[primaries], (3, 2)), 2, 1, axis=1).ravel().tolist()
    return _undated(
        imagecodecs.cms_profile("rgb", whitepoint=_D65, primaries=corners, transferfunction=curve)
    )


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
