"""PNG. Pillow reads its chunks, and libpng its pixels, since Pillow cuts deep colour to 8 bits."""

import io
import struct
import zlib
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image, PngImagePlugin

from photochrom.photo.color import Pixels, encode_srgb
from photochrom.photo.formats import pillow
from photochrom.photo.formats.raster import CHANNELS, Raster, check_header

_HEADER = 33  # the signature and IHDR
_XMP = "XML:com.adobe.xmp"
_IPTC = "Raw profile type iptc"  # the convention of ImageMagick and ExifTool


def read_png(file: BinaryIO, page: int) -> Raster:
    check_header(*PngImagePlugin.PngImageFile(file).size, file, 8300)
    file.seek(0)
    data = file.read()
    samples = imagecodecs.png_decode(data)
    image = _chunks_only(data)
    raster = pillow.describe(image, samples)

    texts = {name: str(text) for name, text in image.text.items()}
    iptc = bytes.fromhex("".join(texts.get(_IPTC, "").split("\n")[3:]))
    comments = {k: v for k, v in texts.items() if k != _XMP and not k.startswith("Raw profile")}
    iptc = iptc[max(iptc.find(b"\x1c"), 0) :]
    raster = replace(raster, metadata=replace(raster.metadata, iptc=iptc, comments=comments))

    # Most programs write 1/2.2 when they mean sRGB.
    gamma = image.info.get("gamma") or 0.45455
    if abs(gamma - 0.45455) > 0.005 and not raster.profile and "srgb" not in image.info:
        color = samples if samples.ndim == 2 else samples[..., : CHANNELS[raster.space]]
        color[...] = _gamma_to_srgb(color, gamma)
    return raster


def _chunks_only(data: bytes) -> PngImagePlugin.PngImageFile:
    """The file's metadata around one pixel. Text may follow the pixels, and Pillow would
    decode them all to reach it."""
    stub = io.BytesIO()
    Image.new("L", (1, 1)).save(stub, "PNG")
    parts, start = [stub.getvalue()[:_HEADER]], 8
    while start + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind in (b"eXIf", b"iCCP", b"iTXt", b"tEXt", b"zTXt", b"pHYs", b"gAMA", b"sRGB"):
            parts.append(data[start : start + length + 12])
        start += length + 12
    return PngImagePlugin.PngImageFile(io.BytesIO(b"".join([*parts, stub.getvalue()[_HEADER:]])))


def _gamma_to_srgb(samples: Pixels, gamma: float) -> Pixels:
    white = np.iinfo(samples.dtype).max
    linear = np.linspace(0, 1, white + 1, dtype=np.float32) ** (1 / gamma)
    converted: Pixels = np.rint(encode_srgb(linear) * white).astype(samples.dtype)[samples]
    return converted


def write_png(file: BinaryIO, raster: Raster) -> None:
    metadata = raster.metadata
    options = imagecodecs.PNG
    data = imagecodecs.png_encode(
        raster.samples, 1, strategy=options.STRATEGY.RLE, filter=options.FILTER.UP
    )
    chunks = PngImagePlugin.PngInfo()
    if raster.profile:
        chunks.add(b"iCCP", b"ICC profile\0\0" + zlib.compress(raster.profile))
    if metadata.dpi:
        chunks.add(b"pHYs", struct.pack(">IIB", *(round(d / 0.0254) for d in metadata.dpi), 1))
    if metadata.exif:
        chunks.add(b"eXIf", metadata.exif_block().tobytes().removeprefix(b"Exif\0\0"))
    if metadata.iptc:
        chunks.add_text(_IPTC, f"\niptc\n{len(metadata.iptc):8}\n{metadata.iptc.hex()}\n")
    for name, text in metadata.comments.items():
        chunks.add_text(name, text)
    if metadata.xmp:
        chunks.add_itxt(_XMP, metadata.xmp)
    file.write(data[:_HEADER])
    for kind, content, _ in chunks.chunks:
        PngImagePlugin.putchunk(file, kind, content)
    file.write(memoryview(data)[_HEADER:])
