"""A picture as its file stores it, and the limits on its size."""

import os
import re
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray

from photochrom.errors import DamagedError, PhotoError
from photochrom.photo import profiles
from photochrom.photo.color import Pixels
from photochrom.photo.metadata import Metadata, exif
from photochrom.photo.metadata.exif import Directory, Tag
from photochrom.photo.metadata.iptc import decode_text, unwrap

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
    """EXIF's number for the turn that sets the stored picture upright."""
    upright: bool = False
    """Whether the decoder has made that turn, so that only the metadata still needs it."""
    transfer: int = profiles.SRGB_TRANSFER
    """H.273's number for the tone curve. HDR's are undone before `profile` applies."""

    def numbered(self, primaries: int, transfer: int) -> "Raster":
        """With its colours given by the numbers of ITU-T H.273, in place of a profile."""
        return replace(self, profile=profiles.numbered(primaries, transfer), transfer=transfer)


def described(
    samples: Pixels,
    tags: Directory,
    *,
    space: Space | None = None,
    xmp: bytes = b"",
    iptc: bytes = b"",
    dpi: tuple[float, float] = (0, 0),
    profile: bytes | None = None,
    comment: bytes = b"",
) -> Raster:
    """`samples` with a file's metadata. What the file has no other place for is in its `tags`."""
    xmp = xmp or tags.data(Tag.XMLPacket)
    metadata = Metadata(
        exif.descriptive(tags),
        unwrap(iptc or tags.data(Tag.IPTCNAA) or tags.data(Tag.ImageResources)),
        xmp,
        next((pair for pair in (dpi, exif.dpi(tags)) if all(0 < n < 400_000 for n in pair)), None),
        {"Comment": decode_text(comment)} if comment else {},
    )
    in_xmp = re.search(rb"tiff:Orientation(?:=.|>)([1-8])", xmp)
    orientation = tags.number(Tag.Orientation, int(in_xmp[1]) if in_xmp else 1)
    return Raster(
        samples,
        space or gray_or_rgb(samples),
        metadata,
        profile or tags.data(Tag.InterColorProfile) or None,
        int(orientation) if 1 <= orientation <= 8 else 1,
    )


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
        raise DamagedError(f"its header claims {width}x{height} pixels, but the data is not there")


def widen(samples: NDArray[Any], bits: int, white: int | None = None) -> Pixels:
    """Numbers of `bits` bits to the full range of 8 bits, or of 16 if they need more.

    `white` is the largest number, where that is not the largest that the bits hold.
    """
    if samples.dtype == bool:  # Pillow's True is the byte 255, and NumPy's is 1
        return np.where(samples, np.uint8(255), np.uint8(0))
    if samples.dtype.kind == "f":
        return _from_float(np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0))
    if samples.dtype.kind == "i":
        if bits > 16 or samples.min() >= 0:
            return _from_float(samples.astype(np.float32))
        samples = (samples + np.int32(2 ** (bits - 1))).astype(np.uint16)
    if bits > 16:
        return _from_float(samples.astype(np.float32))
    kind = np.uint8 if bits <= 8 else np.uint16
    white = white or 2**bits - 1
    if white == np.iinfo(kind).max:
        return samples.astype(kind, copy=False)
    ramp: Pixels = np.linspace(0, np.iinfo(kind).max, white + 1).round().astype(kind)
    widened: Pixels = np.pad(ramp, (0, 65535 - white), "edge")[samples]
    return widened


def unpremultiply(samples: Pixels) -> None:
    """In place. The last channel is alpha."""
    white = np.iinfo(samples.dtype).max
    cover = np.maximum(samples[..., -1:], 1).astype(np.float32) / white
    samples[..., :-1] = np.rint(samples[..., :-1] / cover).clip(0, white)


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
