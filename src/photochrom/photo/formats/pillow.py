"""What Pillow reads whole: WebP, BMP, GIF and images in memory.

Files are opened by their plugin's class, since `Image.open` refuses large scans and lifting its
limit would lift it for the caller's whole program.
"""

from typing import BinaryIO

import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, Image, WebPImagePlugin

from photochrom.photo.formats.raster import Raster, Space, check_header, gray_or_rgb, widen
from photochrom.photo.metadata import Metadata, Tag, descriptive_tags, exif_dpi

IPTC_RESOURCE = 0x0404


def describe(image: Image.Image, samples: np.ndarray, space: Space | None = None) -> Raster:
    """`samples`, with the metadata that Pillow found in `image`."""
    exif, info = image.getexif(), image.info
    xmp, comment = info.get("xmp") or b"", info.get("comment")
    dpi = tuple(float(value) for value in info.get("dpi", (0, 0)))
    metadata = Metadata(
        exif=descriptive_tags(exif),
        iptc=info.get("photoshop", {}).get(IPTC_RESOURCE, b""),
        xmp=xmp.encode() if isinstance(xmp, str) else xmp,
        dpi=(dpi[0], dpi[1]) if min(dpi) > 0 else exif_dpi(exif),
        comments={"Comment": comment.decode(errors="replace")}
        if isinstance(comment, bytes)
        else {},
    )
    space = space or gray_or_rgb(samples)
    return Raster(samples, space, metadata, info.get("icc_profile"), exif.get(Tag.Orientation, 1))


def from_image(image: Image.Image) -> Raster:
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
    return from_image(image)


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
        exif=raster.metadata.exif_block().tobytes(),
        xmp=raster.metadata.xmp,
        icc_profile=raster.profile,
        **options,
    )


def write_webp(file: BinaryIO, raster: Raster) -> None:
    save(file, raster, "WEBP", quality=95, method=2, exact=True)
