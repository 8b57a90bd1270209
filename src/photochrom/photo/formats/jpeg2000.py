"""JPEG 2000. OpenJPEG codes the pixels; the boxes around them hold the metadata."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
from PIL import Image, Jpeg2KImagePlugin

from photochrom.photo.formats import pillow
from photochrom.photo.formats.raster import Raster, check_header, widen

_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_IPTC = bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38")
_EXIF = b"JpgTiffExif->JP2"
_CODESTREAM = b"\xff\x4f\xff\x51"


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        head = 16 if length == 1 else 8
        length = int.from_bytes(data[start + 8 : start + 16]) if length == 1 else length
        end = start + max(length, head) if length else len(data)
        yield kind, data[start + head : end]
        start = end


def _box(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I4s", len(content) + 8, kind) + content


def read_jpeg2000(file: BinaryIO, page: int) -> Raster:
    image = Jpeg2KImagePlugin.Jpeg2KImageFile(file)
    file.seek(0)
    data = file.read()
    boxes = [(b"jp2c", data)] if data.startswith(_CODESTREAM) else list(_boxes(data))
    # The decoder believes the codestream's own header, not the box's.
    right, bottom, left, top = struct.unpack_from(">4I", dict(boxes)[b"jp2c"], 8)
    check_header(right - left, bottom - top, file)
    stored = imagecodecs.jpeg2k_decode(data, planar=False, numthreads=2)
    bits = min((dict(boxes)[b"jp2c"][42] & 0x7F) + 1, 8 * stored.itemsize)

    named = {content[:16]: content[16:] for kind, content in boxes if kind == b"uuid"}
    colors = dict(_boxes(dict(boxes).get(b"jp2h", b""))).get(b"colr", b"\1")
    holder = Image.Image()
    found = {"exif": named.get(_EXIF), "xmp": named.get(_XMP), "dpi": image.info.get("dpi")}
    holder.info = {name: value for name, value in found.items() if value}
    raster = pillow.describe(holder, widen(stored, bits), "cmyk" if image.mode == "CMYK" else None)
    metadata = replace(raster.metadata, iptc=named.get(_IPTC, b""))
    return replace(raster, metadata=metadata, profile=colors[3:] if colors[0] > 1 else None)


def write_jpeg2000(file: BinaryIO, raster: Raster) -> None:
    """Lossless."""
    metadata = raster.metadata
    data = imagecodecs.jpeg2k_encode(raster.samples, reversible=True, planar=False, numthreads=2)
    for kind, content in _boxes(bytes(data)):
        if kind != b"jp2h":
            file.write(_box(kind, content))
            continue
        header = dict(_boxes(content))
        if raster.profile:
            header[b"colr"] = b"\2\0\0" + raster.profile
        if metadata.dpi:  # as pixels a metre: dpi * 10^4 / 254
            x, y = (min(round(value), 65535) for value in metadata.dpi)
            header[b"res "] = _box(b"resc", struct.pack(">4H2B", y, 254, x, 254, 4, 4))
        file.write(_box(kind, b"".join(_box(*item) for item in header.items())))
        exif = metadata.exif_block().tobytes().removeprefix(b"Exif\0\0")
        for name, block in ((_EXIF, exif), (_XMP, metadata.xmp), (_IPTC, metadata.iptc)):
            if block:
                file.write(_box(b"uuid", name + block))
