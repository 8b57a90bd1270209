"""HEIC and HEIF, through libheif.

pi-heif only reads. pillow-heif is the same package with the x265 encoder, which is under the GPL,
so it is an extra. It is preferred where it is installed, since its libheif is the newer.
"""

from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import BinaryIO

import numpy as np

from photochrom.errors import PhotoError
from photochrom.photo.formats.boxes import boxes
from photochrom.photo.formats.raster import Raster, check_header, described, unpremultiply, widen
from photochrom.photo.metadata import exif


def read_heic(file: BinaryIO, page: int) -> Raster:
    if not (package := next(filter(find_spec, ("pillow_heif", "pi_heif")), None)):
        raise PhotoError('reading HEIC needs the extra "heic": pip install "photochrom[heic]"')
    data = file.read()
    try:
        heif = import_module(package).open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
        check_header(heif.size[0], heif.size[1], file)
        info = heif.info
        samples = widen(np.array(heif), info["bit_depth"])
    except (SyntaxError, RuntimeError) as error:
        if not str(error).startswith(("Unsupported feature", "Error while loading plugin")):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise PhotoError(f"this kind of HEIF is not read ({cause})") from error
    if heif.premultiplied_alpha:
        unpremultiply(samples)
    tags = exif.parse(info.get("exif") or b"")
    raster = described(samples, tags, xmp=info.get("xmp") or b"", profile=info.get("icc_profile"))
    if not raster.profile and (numbers := info.get("nclx_profile")):
        raster = raster.numbered(numbers["color_primaries"], numbers["transfer_characteristics"])
    # libheif has applied the file's own turn, if it has one. The EXIF orientation only repeats it.
    properties = next(content for kind, content in boxes(data) if kind == b"meta")
    turned = b"irot" in properties or b"imir" in properties
    return replace(raster, orientation=raster.orientation if turned else 1, upright=True)


def write_heic(file: BinaryIO, raster: Raster) -> None:
    height, width, channels = raster.samples.shape
    import_module("pillow_heif").encode(
        "RGBA"[:channels] + (";16" if raster.samples.itemsize == 2 else ""),
        (width, height),
        raster.samples.tobytes(),
        file,
        quality=80,
        enc_params={"preset": "faster"},
        exif=exif.HEADER + raster.metadata.exif_block().tobytes(),
        xmp=raster.metadata.xmp,
        icc_profile=raster.profile,
    )
