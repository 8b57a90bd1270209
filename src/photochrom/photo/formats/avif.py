"""AVIF. Pillow reads its metadata, and libavif its pixels, at their full depth."""

import struct
from typing import BinaryIO

import imagecodecs
from PIL import AvifImagePlugin

from photochrom.photo.formats import pillow
from photochrom.photo.formats.raster import Raster, check_header, widen


def read_avif(file: BinaryIO, page: int) -> Raster:
    image = AvifImagePlugin.AvifImageFile(file)
    check_header(*image.size, file)
    file.seek(0)
    data = file.read()
    samples = imagecodecs.avif_decode(data, index=0)
    # Neither library tells the depth or the colours, which stand in the av1C and colr boxes.
    twelve = data[data.find(b"av1C") + 6] & 0x20
    raster = pillow.describe(
        image, widen(samples, 8 if samples.itemsize == 1 else 12 if twelve else 10)
    )
    if not raster.profile and (numbers := data.find(b"colrnclx")) >= 0:
        return raster.numbered(*struct.unpack_from(">HH", data, numbers + 8))
    return raster


def write_avif(file: BinaryIO, raster: Raster) -> None:
    pillow.save(file, raster, "AVIF", quality=90, subsampling="4:4:4", speed=8)
