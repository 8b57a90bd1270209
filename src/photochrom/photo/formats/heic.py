"""HEIC and HEIF."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import Image

from photochrom.photo import profiles
from photochrom.photo.formats import pillow
from photochrom.photo.formats.raster import Raster, check_header


def read_heic(file: BinaryIO, page: int) -> Raster:
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    check_header(heif.size[0], heif.size[1], file)
    holder = Image.Image()
    holder.info = {name: value for name, value in heif.info.items() if value}
    raster = pillow.describe(holder, np.array(heif))
    gamut = profiles.numbered(heif.info.get("nclx_profile", {}).get("color_primaries", 1))
    # libheif has already turned the pixels; the EXIF orientation only repeats that turn.
    return replace(raster, orientation=1, profile=raster.profile or gamut)


def write_heic(file: BinaryIO, raster: Raster) -> None:
    height, width, channels = raster.samples.shape
    pillow_heif.encode(
        "RGBA"[:channels] + (";16" if raster.samples.itemsize == 2 else ""),
        (width, height),
        raster.samples.tobytes(),
        file,
        quality=80,
        enc_params={"preset": "faster"},
        exif=raster.metadata.exif_block().tobytes(),
        xmp=raster.metadata.xmp,
        icc_profile=raster.profile,
    )
