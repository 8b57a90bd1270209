"""What Pillow reads whole: WebP, BMP, GIF and images in memory.

Files are opened by their plugin's class, since `Image.open` refuses large scans and lifting its
limit would lift it for the caller's whole program.
"""

import struct
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, Image, WebPImagePlugin

from photochrom.photo.formats.raster import Raster, Space, check_header, described, widen
from photochrom.photo.metadata import exif, iptc

IPTC_RESOURCE = iptc.RESOURCE


def describe(image: Image.Image, samples: np.ndarray, space: Space | None = None) -> Raster:
    """`samples`, with the metadata that Pillow found in `image`."""
    info = image.info
    xmp, comment = (info.get(name) or b"" for name in ("xmp", "comment"))
    # Where a JPEG's own header has no unit, Pillow makes up a resolution.
    x, y = (0, 0) if info.get("jfif_unit") == 0 else info.get("dpi", (0, 0))
    return described(
        samples,
        exif.parse(info.get("exif") or b""),
        space=space,
        xmp=xmp.encode() if isinstance(xmp, str) else xmp,
        iptc=info.get("photoshop", {}).get(IPTC_RESOURCE, b""),
        dpi=(float(x), float(y)),
        profile=info.get("icc_profile"),
        comment=comment.encode() if isinstance(comment, str) else comment,
    )


def from_memory(image: Image.Image) -> Raster:
    """An image that the caller changed, or opened from a TIFF, has its tags in `getexif`."""
    raster = _from_image(image)
    with suppress(SyntaxError, ValueError, TypeError, OSError, struct.error):  # unreadable EXIF
        tags = image.getexif()
        raster = replace(raster, orientation=tags.get(exif.Tag.Orientation, 1))
        if not raster.metadata.exif:
            found = exif.descriptive(exif.parse(tags.tobytes()))
            raster = replace(raster, metadata=replace(raster.metadata, exif=found))
    return raster


def _from_image(image: Image.Image) -> Raster:
    if image.mode == "CMYK":
        return describe(image, np.asarray(image), "cmyk")
    if image.mode == "LAB":
        return describe(image, np.asarray(image) ^ np.array((0, 128, 128), np.uint8), "lab")
    if image.mode[0] in "IF":
        samples = np.asarray(image)
        return describe(image, widen(samples, 8 * samples.itemsize))
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    return describe(image, np.asarray(image if image.mode == mode else image.convert(mode)))


def _read(image: Image.Image, file: BinaryIO, densest: int) -> Raster:
    check_header(*image.size, file, densest)
    return _from_image(image)


def read_webp(file: BinaryIO, page: int) -> Raster:
    return _read(WebPImagePlugin.WebPImageFile(file), file, 20_000)


def read_bmp(file: BinaryIO, page: int) -> Raster:
    return _read(BmpImagePlugin.BmpImageFile(file), file, 128)


def read_gif(file: BinaryIO, page: int) -> Raster:
    return _read(GifImagePlugin.GifImageFile(file), file, 3000)


def save(file: BinaryIO, raster: Raster, name: str, **options: object) -> None:
    Image.fromarray(raster.samples).save(
        file,
        name,
        exif=exif.HEADER + raster.metadata.exif_block().tobytes(),
        xmp=raster.metadata.xmp,
        icc_profile=raster.profile,
        **options,
    )


def write_webp(file: BinaryIO, raster: Raster) -> None:
    save(file, raster, "WEBP", quality=95, method=2, exact=True)
