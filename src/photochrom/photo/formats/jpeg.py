"""JPEG. libjpeg-turbo codes the pixels; the segments before them hold the metadata."""

import re
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import BinaryIO

import imagecodecs
import numpy as np
import simplejpeg
from PIL.TiffTags import SHORT, UNDEFINED

from photochrom.errors import PhotoError
from photochrom.photo.color import Pixels
from photochrom.photo.formats.raster import Raster, check_header, described, widen
from photochrom.photo.metadata import Metadata, exif, iptc, xmp
from photochrom.photo.metadata.exif import IFD, Directory, Entry, Tag

# Each kind of metadata segment: its marker, and the name that its content begins with.
_JFIF = 0xE0, b"JFIF\0"
_EXIF = 0xE1, exif.HEADER
_XMP = 0xE1, b"http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP = 0xE1, b"http://ns.adobe.com/xmp/extension/\0"
_ICC = 0xE2, b"ICC_PROFILE\0"
_PHOTOSHOP = 0xED, b"Photoshop 3.0\0"
_COMMENT = 0xFE, b""
_KINDS = (_JFIF, _EXIF, _XMP, _EXTENDED_XMP, _ICC, _PHOTOSHOP, _COMMENT)
_ROOM = 65_450
"""For a segment's content after its name, with room for extended XMP's 40 further bytes."""

_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_SCAN, _END, _LINE_COUNT = 0xDA, b"\xff\xd9", b"\xff\xdc\0\4"
_LOSSLESS = 0xC3
_FRAMES = (0xC0, 0xC1, 0xC2, _LOSSLESS, 0xC9, 0xCA)
_UNREAD_FRAMES = dict.fromkeys((0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF, 0xDE), "hierarchical JPEG")
_UNREAD_FRAMES |= {0xCB: "lossless JPEG with arithmetic coding", 0xF7: "JPEG-LS"}
_DAMAGE = ("premature end", "bad huffman", "bad arithmetic", "instead of rst")


@dataclass
class _Header:
    frame: int = 0
    """Where the frame's depth, height, width and number of channels stand."""
    lossless: bool = False
    scan: int = 0
    """Where the coded pixels begin."""
    segments: dict[tuple[int, bytes], list[bytes]] = field(
        default_factory=lambda: defaultdict(list)
    )


def _read_header(data: bytes) -> _Header:
    header, start = _Header(), 2
    while found := _MARKER.search(data, start):
        marker, start = found[1][0], found.start(2) + max(int.from_bytes(found[2]), 2)
        if marker in _UNREAD_FRAMES:
            raise PhotoError(f"{_UNREAD_FRAMES[marker]} is not read; save it as TIFF or PNG")
        if marker in _FRAMES:
            header.frame, header.lossless = found.end(), marker == _LOSSLESS
        if marker == _SCAN and header.frame:
            header.scan = start
            return header
        for kind in _KINDS:
            if marker == kind[0] and data.startswith(kind[1], found.end()):
                header.segments[kind].append(data[found.end() + len(kind[1]) : start])
    raise ValueError("it ends before its pixels")


def _with_height(data: bytes, header: _Header) -> bytes:
    """A sheet-fed scanner knows the height only at the end, and gives it in a DNL segment there.

    libjpeg does not read that, so it is moved into the header.
    """
    late = data.find(_LINE_COUNT, header.scan)
    if late < 0 or data.find(_END, header.scan, late) >= 0:
        return data
    height = header.frame + 1
    return data[:height] + data[late + 4 : late + 6] + data[height + 2 : late] + data[late + 6 :]


def _check_strictly(data: bytes, space: str) -> None:
    """A strict decoding at an eighth of the size. It also objects to what is only unusual."""
    try:
        simplejpeg.decode_jpeg(data, space, min_width=1, min_height=1, strict=True)
    except ValueError as error:
        if any(sign in str(error).lower() for sign in _DAMAGE):
            raise


def _pixels(data: bytes, header: _Header, file: BinaryIO) -> Pixels:
    bits, height, width, channels = struct.unpack_from(">BHHB", data, header.frame)
    check_header(width, height, file, 512)  # an 8x8 block takes at least a bit
    if channels not in (1, 3, 4):
        raise PhotoError(f"a JPEG of {channels} channels is not a photograph")
    # libjpeg fills missing or broken data with gray and says nothing.
    if data.rfind(_END, header.scan) < 0:
        raise ValueError("its end is missing")
    if not header.lossless:  # that cannot be reduced, and simplejpeg would overrun its buffer
        _check_strictly(data, "CMYK" if channels == 4 else "GRAY")
    samples = widen(
        imagecodecs.jpeg8_decode(data, outcolorspace="CMYK" if channels == 4 else None), bits
    )
    return np.invert(samples, out=samples) if channels == 4 else samples  # as Adobe stores ink


def read_jpeg(file: BinaryIO, page: int) -> Raster:
    data = file.read()
    header = _read_header(data)
    samples = _pixels(_with_height(data, header), header, file)

    segments = header.segments
    unit, x, y = struct.unpack_from(">2xBHH", b"".join(segments[_JFIF]).ljust(7, b"\0"))
    per_inch = {1: 1.0, 2: 2.54}.get(unit, 0)
    extensions: dict[bytes, bytes] = defaultdict(bytes)
    for part in sorted(segments[_EXTENDED_XMP]):  # a name, a length and an offset come first
        extensions[part[:32]] += part[40:]
    return described(
        samples,
        exif.parse(b"".join(segments[_EXIF])),
        space="cmyk" if samples.shape[2:] == (4,) else None,
        xmp=xmp.join(next(iter(segments[_XMP]), b""), extensions),
        iptc=b"".join(segments[_PHOTOSHOP]),
        dpi=(x * per_inch, y * per_inch),
        profile=b"".join(part[2:] for part in sorted(segments[_ICC])),
        comment=b"\n".join(part.rstrip(b"\0") for part in segments[_COMMENT]),
    )


def _segment(kind: tuple[int, bytes], content: bytes) -> bytes:
    length = 2 + len(kind[1]) + len(content)
    if length > 65_535:
        raise PhotoError("its metadata is too large for JPEG; save it as TIFF or PNG")
    return struct.pack(">BBH", 0xFF, kind[0], length) + kind[1] + content


def _pieces(content: bytes) -> list[tuple[int, bytes]]:
    return [(start, content[start : start + _ROOM]) for start in range(0, len(content), _ROOM)]


def _jfif(metadata: Metadata) -> bytes:
    """Version 1.01, the resolution in whole dots an inch or with no unit, and no thumbnail."""
    dots = [round(value) for value in metadata.dpi or (0, 0)]
    unit, x, y = (1, *dots) if all(0 < value < 65_536 for value in dots) else (0, 1, 1)
    return struct.pack(">3B2H2x", 1, 1, unit, x, y)


def _exif(metadata: Metadata) -> bytes:
    """With the tags that EXIF requires of a JPEG, and forbids in other files."""
    tags = metadata.exif_block()
    tags[Tag.YCbCrPositioning] = Entry.of(SHORT, 1)
    if inner := tags.inner(IFD.Exif):
        components = Entry(UNDEFINED, bytes((1, 2, 3, 0)))  # Y, Cb, Cr
        tags[IFD.Exif] = Directory({**inner, Tag.ComponentsConfiguration: components})
    return tags.tobytes()


def write_jpeg(file: BinaryIO, raster: Raster) -> None:
    metadata = raster.metadata
    packet, extension, name = xmp.split(metadata.xmp, _ROOM)
    resource = iptc.wrap(metadata.iptc) if metadata.iptc else b""
    segments = [_segment(_JFIF, _jfif(metadata)), _segment(_EXIF, _exif(metadata))]
    segments += [_segment(_XMP, packet)] if packet else []
    for start, piece in _pieces(extension):
        head = name + struct.pack(">II", len(extension), start)
        segments.append(_segment(_EXTENDED_XMP, head + piece))
    profile = _pieces(raster.profile or b"")
    for number, (_, piece) in enumerate(profile, 1):
        segments.append(_segment(_ICC, bytes((number, len(profile))) + piece))
    segments += [_segment(_PHOTOSHOP, piece) for _, piece in _pieces(resource)]
    segments += [_segment(_COMMENT, piece) for _, piece in _pieces(metadata.comment.encode())]
    # Pillow would first copy the pixels, at four bytes each.
    samples = np.ascontiguousarray(raster.samples)
    data = imagecodecs.jpeg8_encode(samples, 95, subsampling="444", optimize=False)
    file.write(bytes(data[:2]) + b"".join(segments))
    file.write(memoryview(data)[4 + int.from_bytes(data[4:6]) :])  # after its own JFIF segment
