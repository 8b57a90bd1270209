"""JPEG 2000. OpenJPEG codes the pixels; the boxes around them hold the metadata."""

import struct
from typing import BinaryIO

import imagecodecs

from photochrom.photo.formats.boxes import box, boxes
from photochrom.photo.formats.raster import Raster, check_header, described, widen
from photochrom.photo.metadata import exif

_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_IPTC = bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38")
_EXIF = b"JpgTiffExif->JP2"
_CODESTREAM = b"\xff\x4f\xff\x51"
_CMYK = b"\1\0\0\0\0\0\x0c"  # the colr box's enumerated space 12
# The decoder takes missing data for flat gray, so the size is all that shows a false header. A
# thousand pixels a byte is 0.008 bits a pixel, which leaves nothing of a photograph.
_DENSEST = 1000


def _dpi(resolutions: dict[bytes, bytes]) -> tuple[float, float]:
    """That of the capture, or else the one to show it at. Both are in pixels a metre."""
    content = resolutions.get(b"resc") or resolutions.get(b"resd", b"")
    if len(content) < 10:
        return 0, 0
    y, y_over, x, x_over, y_power, x_power = struct.unpack_from(">4H2b", content)
    return x / (x_over or 1) * 10**x_power * 0.0254, y / (y_over or 1) * 10**y_power * 0.0254


def read_jpeg2000(file: BinaryIO, page: int) -> Raster:
    data = file.read()
    parts = [(b"jp2c", data)] if data.startswith(_CODESTREAM) else list(boxes(data))
    codestream = next((content for kind, content in parts if kind == b"jp2c"), b"")
    # The decoder believes the codestream's own header, not the box's.
    right, bottom, left, top = struct.unpack_from(">4I", codestream, 8)
    check_header(right - left, bottom - top, file, _DENSEST)
    stored = imagecodecs.jpeg2k_decode(data, planar=False, numthreads=2)

    named = {content[:16]: content[16:] for kind, content in parts if kind == b"uuid"}
    header = dict(boxes(dict(parts).get(b"jp2h", b"")))
    colors = header.get(b"colr", b"\1")
    depth = header[b"pclr"][3] if b"pclr" in header else codestream[42]  # a palette has its own
    return described(
        widen(stored, min((depth & 0x7F) + 1, 8 * stored.itemsize)),
        exif.parse(named.get(_EXIF, b"")),
        space="cmyk" if colors == _CMYK else None,
        xmp=named.get(_XMP, b""),
        iptc=named.get(_IPTC, b""),
        dpi=_dpi(dict(boxes(header.get(b"res ", b"")))),
        profile=colors[3:] if colors[0] > 1 else None,
    )


def write_jpeg2000(file: BinaryIO, raster: Raster) -> None:
    """Lossless."""
    metadata = raster.metadata
    data = imagecodecs.jpeg2k_encode(raster.samples, reversible=True, planar=False, numthreads=2)
    for kind, content in boxes(bytes(data)):
        if kind != b"jp2h":
            file.write(box(kind, content))
            continue
        header = dict(boxes(content))
        if raster.profile:
            header[b"colr"] = b"\2\0\0" + raster.profile
        if metadata.dpi:  # as pixels a metre: dpi * 10^4 / 254
            x, y = (min(round(value), 65535) for value in metadata.dpi)
            header[b"res "] = box(b"resc", struct.pack(">4H2B", y, 254, x, 254, 4, 4))
        file.write(box(kind, b"".join(box(*item) for item in header.items())))
        tags = metadata.exif_block().tobytes()
        for name, block in ((_EXIF, tags), (_XMP, metadata.xmp), (_IPTC, metadata.iptc)):
            if block:
                file.write(box(b"uuid", name + block))
