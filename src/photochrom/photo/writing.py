"""A `Photo` to a file."""

import struct
from typing import BinaryIO

import cv2
import numpy as np

from photochrom.errors import PhotoError
from photochrom.photo import profiles
from photochrom.photo.color import Pixels
from photochrom.photo.formats import LAYERED, WRITTEN, Format
from photochrom.photo.formats.raster import Raster
from photochrom.photo.photo import Photo

_PSD_LONGEST_SIDE = 30_000
_PSD_MOST_BYTES = 2_000_000_000


def to_8_bits(pixels: Pixels) -> Pixels:
    if pixels.dtype == np.uint8:
        return pixels
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=1 / 257), np.uint8)


def _samples(rgb: Pixels, photo: Photo) -> Pixels:
    return rgb if photo.alpha is None else np.dstack([rgb, photo.alpha])


def _raster(photo: Photo, samples: Pixels) -> Raster:
    metadata = photo.metadata.describing(photo.size, srgb=photo.profile is None)
    return Raster(samples, "rgb", metadata, photo.profile or profiles.srgb())


def _encode_flat(file: BinaryIO, photo: Photo, kind: Format) -> None:
    kind.check_encoder()
    if max(photo.size) > kind.longest_side:
        raise PhotoError(f"{kind.name} stops at {kind.longest_side} pixels a side; use TIFF or PNG")
    if photo.alpha is not None and not kind.alpha:
        raise PhotoError(f"{kind.name} cannot hold the photo's transparency; use PNG or TIFF")
    samples = _samples(photo.rgb(keep_profile=True), photo)
    try:
        kind.write(file, _raster(photo, samples if kind.deep else to_8_bits(samples)))
    except (ValueError, TypeError, RuntimeError, struct.error) as error:
        raise PhotoError(f"{kind.name} cannot hold this photo or its metadata ({error})") from error


def layers_extension(photo: Photo) -> str:
    """`psd`, or `psb` for a photo too large for that."""
    stored = 3 * photo.box.area * (3 if photo.alpha is None else 4) * photo.pixels.itemsize
    return "psb" if max(photo.size) > _PSD_LONGEST_SIDE or stored > _PSD_MOST_BYTES else "psd"


def _encode_layers(file: BinaryIO, result: Photo, original: Photo, large: bool) -> None:
    from photochrom.photo.formats import psd

    if not large and layers_extension(result) == "psb":
        raise PhotoError("the photo is too large for PSD; save the layers as .psb")
    below = _samples(original.rgb(keep_profile=result.profile is not None), original)
    psd.write_layers(file, below, _raster(result, _samples(result.pixels, result)), large)


def encode(file: BinaryIO, ending: str, result: Photo, original: Photo) -> None:
    """In the format of `ending`; `psd` and `psb` put `result` on a layer above `original`."""
    if ending in LAYERED:
        _encode_layers(file, result, original, ending == "psb")
    else:
        _encode_flat(file, result, WRITTEN[ending])
