"""A `Photo` to a file."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

import cv2
import numpy as np

from photochrom.errors import PhotoError
from photochrom.photo import profiles
from photochrom.photo.color import Pixels
from photochrom.photo.formats import LAYERED, WRITTEN, Format
from photochrom.photo.formats.raster import Raster
from photochrom.photo.painting import Layer, paint
from photochrom.photo.photo import Photo
from photochrom.photo.resample import resize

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


def layers_extension(photo: Photo, layers: Sequence[Layer] = ()) -> str:
    """`psd`, or `psb` for a photo that is too large for that, with its layers."""
    samples = 3 * photo.box.area * (3 if photo.alpha is None else 4)
    stored = (samples + sum(4 * layer.box.area for layer in layers[1:])) * photo.pixels.itemsize
    return "psb" if max(photo.size) > _PSD_LONGEST_SIDE or stored > _PSD_MOST_BYTES else "psd"


def _encode_layers(
    file: BinaryIO, result: Photo, original: Photo, layers: Sequence[Layer], large: bool
) -> None:
    from photochrom.photo.formats import psd

    if not large and layers_extension(result, layers) == "psb":
        raise PhotoError("the photo is too large for PSD; save the layers as .psb")

    def sheets() -> Iterator[psd.Sheet]:
        yield psd.Sheet("Original", original.box, original.rgb(result.profile is not None))
        if not layers:
            yield psd.Sheet("Colour", result.box, result.pixels)
        for index, layer in enumerate(layers):
            if index == 0 and layer.chroma is None and not layer.is_adjusted:
                continue  # it is the original again
            box, whole = layer.box, replace(layer, mask=None, opacity=1.0, visible=True)
            rgb = paint(original.part(box), box, [whole], result.profile)
            mask = None if index == 0 else np.full(box.size[::-1], 255, np.uint8)
            if layer.mask is not None:
                mask = resize(layer.mask, *box.size)
            deep = None if mask is None else mask * rgb.dtype.type(np.iinfo(rgb.dtype).max // 255)
            yield psd.Sheet(layer.name, box, rgb, deep, layer.opacity, layer.visible)

    psd.write_layers(file, sheets(), _raster(result, _samples(result.pixels, result)), large)


def encode(
    file: BinaryIO, ending: str, result: Photo, original: Photo, layers: Sequence[Layer] = ()
) -> None:
    """In the format of `ending`; `psd` and `psb` put the result's `layers` above `original`."""
    if ending in LAYERED:
        _encode_layers(file, result, original, layers, ending == "psb")
    else:
        _encode_flat(file, result, WRITTEN[ending])
