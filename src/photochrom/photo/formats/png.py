"""PNG. libpng codes the pixels; the chunks around them hold the metadata."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import PngImagePlugin

from photochrom.errors import PhotoError
from photochrom.photo.color import Pixels, encode_srgb
from photochrom.photo.formats.raster import CHANNELS, Raster, check_header, described
from photochrom.photo.metadata import exif, iptc

_HEADER = 33  # the signature and IHDR
_OF_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_XMP = "XML:com.adobe.xmp"
_RAW = "Raw profile type "  # ImageMagick's and ExifTool's way to store a block, in hexadecimal
_MOST_INFLATED = 256 << 20


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's type, and all of the chunk. Its content is [8:-4]."""
    start = 8
    while start + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        yield kind, memoryview(data)[start : start + length + 12]
        start += length + 12


class _Extras:
    """The chunks that are not pixels."""

    def __init__(self) -> None:
        self.chunks: dict[bytes, bytes] = {}
        self.texts: dict[str, bytes] = {}
        self._room = _MOST_INFLATED

    def add(self, kind: bytes, content: bytes) -> None:
        name, _, rest = content.partition(b"\0")
        if kind == b"iTXt":  # whether it is compressed, how, a language and a translated name
            text = rest[2:].split(b"\0", 2)[-1]
            text = self._inflate(text) if rest.startswith(b"\1") else text
        elif kind in (b"tEXt", b"zTXt"):
            text = self._inflate(rest[1:]) if kind == b"zTXt" else rest
        else:
            self.chunks.setdefault(kind, self._inflate(rest[1:]) if kind == b"iCCP" else content)
            return
        key = name.decode("latin-1")
        if key in self.texts and key != _XMP and not key.startswith(_RAW):
            self.texts[key] += b"\n" + text
        self.texts.setdefault(key, text)

    def _inflate(self, data: bytes) -> bytes:
        inflated = zlib.decompressobj().decompress(data, self._room + 1)
        self._room -= len(inflated)
        if self._room < 0:
            raise PhotoError(f"its metadata is past the limit of {_MOST_INFLATED >> 20} MB")
        return inflated

    def block(self, *names: str) -> bytes:
        """A "raw profile": after a line with its name and one with its length, its bytes."""
        for name in names:
            with suppress(KeyError, ValueError):
                digits = self.texts[_RAW + name].split(b"\n", 3)[-1]
                return bytes.fromhex("".join(digits.decode().split()))
        return b""


def read_png(file: BinaryIO, page: int) -> Raster:
    data = file.read()
    width, height = struct.unpack_from(">II", data, 16)
    check_header(width, height, file, 8300)
    extras, of_pixels = _Extras(), [memoryview(data)[:8]]
    for kind, chunk in _chunks(data):
        if kind in _OF_PIXELS:
            of_pixels.append(chunk)
        else:
            with suppress(zlib.error):  # a broken text leaves the picture whole
                extras.add(kind, bytes(chunk[8:-4]))
    data = b"".join(of_pixels)  # libpng has limits of its own on the others
    del of_pixels, chunk
    samples = imagecodecs.png_decode(data)

    chunks = extras.chunks
    x, y, in_metres = struct.unpack_from(">IIB", chunks.get(b"pHYs", b"").ljust(9, b"\0"))
    profile = chunks.get(b"iCCP") or extras.block("icc", "icm")
    tags = exif.parse(chunks.get(b"eXIf") or extras.block("exif", "APP1"))
    raster = described(
        samples,
        tags,
        xmp=extras.texts.get(_XMP) or extras.block("xmp"),
        iptc=extras.block("iptc", "8bim"),
        dpi=(x * 0.0254, y * 0.0254) if in_metres else (0, 0),
        profile=profile,
    )
    if len(numbers := chunks.get(b"cICP", b"")) >= 2:  # it overrides a profile
        raster = raster.numbered(numbers[0], numbers[1])
    # ImageMagick repeats each EXIF tag as a text, the orientation and the size too.
    not_comments = (_XMP, _RAW, "exif:") if tags else (_XMP, _RAW)
    comments = {
        name: iptc.decode_text(text)
        for name, text in extras.texts.items()
        if not name.startswith(not_comments)
    }

    # Most programs write 1/2.2 when they mean sRGB.
    gamma = int.from_bytes(chunks.get(b"gAMA", b"")[:4]) / 100_000 or 0.45455
    if abs(gamma - 0.45455) > 0.005 and not (profile or chunks.keys() & {b"sRGB", b"cICP"}):
        color = samples if samples.ndim == 2 else samples[..., : CHANNELS[raster.space]]
        color[...] = _gamma_to_srgb(color, gamma)
    return replace(raster, metadata=replace(raster.metadata, comments=comments))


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
        chunks.add(b"eXIf", metadata.exif_block().tobytes())
    if metadata.iptc:
        resource = iptc.wrap(metadata.iptc)
        chunks.add_text(f"{_RAW}iptc", f"\nIPTC profile\n{len(resource):8}\n{resource.hex()}\n")
    for name, text in metadata.comments.items():
        chunks.add_text(name, text)
    if metadata.xmp:
        chunks.add_itxt(_XMP, metadata.xmp)
    file.write(data[:_HEADER])
    for kind, content, _ in chunks.chunks:
        PngImagePlugin.putchunk(file, kind, content)
    file.write(memoryview(data)[_HEADER:])
