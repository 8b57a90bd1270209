"""A picture as its file stores it, and the limits on its size."""

import os
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray

from photochrom.errors import PhotoError
from photochrom.photo.color import Pixels
from photochrom.photo.metadata import Metadata

MOST_PIXELS = 400_000_000
Space = Literal["gray", "rgb", "cmyk", "lab"]
CHANNELS = {"gray": 1, "rgb": 3, "cmyk": 4, "lab": 3}


@dataclass(frozen=True)
class Raster:
    samples: Pixels
    """(H, W) or (H, W, C). One channel beyond those of `space` is alpha, not premultiplied.

    CMYK counts ink. Lab has a and b offset by half the range.
    """
    space: Space
    metadata: Metadata = field(default_factory=Metadata)
    profile: bytes | None = None
    orientation: int = 1
    """EXIF's number for the turn that the samples still need."""


def gray_or_rgb(samples: Pixels) -> Space:
    return "gray" if samples.ndim == 2 or samples.shape[2] < 3 else "rgb"


def file_size(file: BinaryIO) -> int:
    place = file.tell()
    size = file.seek(0, os.SEEK_END)
    file.seek(place)
    return size


def check_pixels(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise PhotoError("it has no pixels")
    if width * height > MOST_PIXELS:
        raise PhotoError(f"{width}x{height} is past the limit of {MOST_PIXELS // 10**6} megapixels")


def check_header(width: int, height: int, file: BinaryIO, densest: int = 20_000) -> None:
    """Refuse, before any decoding, a size past the limit or past what the file could hold.

    `densest` is the most pixels that a byte of the format can describe.
    """
    check_pixels(width, height)
    if width * height > max(densest * file_size(file), 16_000_000):
        raise PhotoError(f"its header claims {width}x{height} pixels, but the data is not there")


def widen(samples: NDArray[Any], bits: int) -> Pixels:
    """Numbers of `bits` bits to the full range of 8 bits, or of 16 if they need more."""
    if samples.dtype.kind == "f":
        return _from_float(np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0))
    if samples.dtype.kind == "i":
        if bits > 16 or samples.min() >= 0:
            return _from_float(samples.astype(np.float32))
        samples = (samples + np.int32(2 ** (bits - 1))).astype(np.uint16)
    if bits > 16:
        return _from_float(samples.astype(np.float32))
    kind = np.uint8 if bits <= 8 else np.uint16
    if bits in (8, 16):
        return samples.astype(kind, copy=False)
    ramp: Pixels = np.linspace(0, np.iinfo(kind).max, 2**bits).round().astype(kind)
    return ramp[samples.view(np.uint8) if samples.dtype == bool else samples]


def _from_float(values: NDArray[np.float32]) -> Pixels:
    """Such files state no white, so take the least of the usual ones that holds the picture."""
    sample = values.ravel()[:: max(values.size // 1_000_000, 1)]
    low, high = np.percentile(sample, (1, 99))
    white = next((usual for usual in (1, 255, 65535) if high <= usual * 1.5), values.max())
    if low < -0.05 * min(white, abs(high)):  # measurements, not light
        values -= values.min()
        white = max(values.max(), np.float32(1e-9))
    values *= np.float32(65535 / white)
    return np.rint(values.clip(0, 65535, out=values), out=values).astype(np.uint16)
