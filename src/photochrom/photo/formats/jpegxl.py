"""JPEG XL. libjxl decodes the pixels. Its binding tells nothing else, so the header is read here.

The fields follow ISO/IEC 18181-1.
"""

import io
from dataclasses import replace
from typing import BinaryIO

import imagecodecs

from photochrom.errors import PhotoError
from photochrom.photo import profiles
from photochrom.photo.formats.boxes import boxes
from photochrom.photo.formats.jpeg import read_jpeg
from photochrom.photo.formats.raster import (
    Raster,
    check_header,
    described,
    gray_or_rgb,
    unpremultiply,
    widen,
)
from photochrom.photo.metadata import exif

_SIGNATURE = b"\xff\x0a"
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_LONGEST_HEADER = 2048
_CUSTOM = 2
_WHITES = {1: profiles.D65, 10: (1 / 3, 1 / 3), 11: (0.314, 0.351)}


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._all = int.from_bytes(data, "little")
        self.position = 0

    def at(self, position: int, count: int) -> int:
        return (self._all >> position) % (1 << count)

    def take(self, count: int = 1) -> int:
        value = self.at(self.position, count)
        self.position += count
        return value

    def choice(self, *ranges: int | tuple[int, int]) -> int:
        """Two bits choose a constant, or a least value and the number of bits to add to it."""
        chosen = ranges[self.take(2)]
        return chosen if isinstance(chosen, int) else chosen[0] + self.take(chosen[1])

    def enum(self) -> int:
        return self.choice(0, 1, (2, 4), (18, 6))

    def size(self, preview: bool = False) -> tuple[int, int]:
        in_eights = self.take()

        def side() -> int:
            if preview and in_eights:
                return 8 * self.choice(16, 32, (1, 5), (33, 9))
            if preview:
                return self.choice((1, 6), (65, 8), (321, 10), (1345, 12))
            if in_eights:
                return 8 * (self.take(5) + 1)
            return self.choice((1, 9), (1, 13), (1, 18), (1, 30))

        height, ratio = side(), self.take(3)
        return height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side(), height

    def depth(self) -> int:
        if not self.take():
            return self.choice(8, 10, 12, (1, 6))
        bits = self.choice(32, 16, 24, (1, 6))
        self.take(4)  # a float's exponent
        return bits

    def chromaticities(self, count: int) -> tuple[float, ...]:
        ranges = (0, 19), (1 << 19, 19), (1 << 20, 20), (1 << 21, 21)
        packed = [self.choice(*ranges) for _ in range(2 * count)]
        return tuple((-(n + 1) // 2 if n % 2 else n // 2) / 1e6 for n in packed)


def _orientation(bits: _Bits) -> int:
    if not bits.take():
        return 1
    orientation = bits.take(3) + 1
    if bits.take():  # a size to show it at
        bits.size()
    if bits.take():
        bits.size(preview=True)
    if bits.take():  # an animation's timing
        bits.choice(100, 1000, (1, 10), (1, 30))
        bits.choice(1, 1001, (1, 8), (1, 10))
        bits.choice(0, (0, 3), (0, 16), (0, 32))
        bits.take()
    return orientation


def _is_premultiplied(bits: _Bits) -> bool:
    """Reads the list of extra channels."""
    count = bits.choice(0, 1, (2, 4), (1, 12))
    if count == 0 or (count == 1 and bits.take()):
        return False
    if count > 1 or bits.enum() != 0:
        raise PhotoError("JPEG XL with channels beyond colour and alpha is not read")
    bits.depth()
    bits.choice(0, 3, 4, (1, 3))  # its subsampling
    bits.take(8 * bits.choice(0, (0, 4), (16, 5), (48, 10)))  # its name
    return bool(bits.take())


def _embedded_profile(data: bytes) -> bytes:
    """It is entropy-coded, and only another binding hands it over."""
    try:
        from pillow_jxl.JpegXLImagePlugin import JXLImageFile
    except ImportError as error:
        raise PhotoError(
            'reading lossless JPEG XL with an ICC profile needs the extra "jxl": '
            'pip install "photochrom[jxl]"'
        ) from error
    return bytes(JXLImageFile(io.BytesIO(data)).info["icc_profile"])


def _stated_colors(bits: _Bits) -> tuple[bytes | None, int]:
    """A profile, and H.273's number for the tone curve."""
    if (space := bits.enum()) > 1:
        raise PhotoError("JPEG XL that is neither gray nor RGB is not read")
    number = bits.enum()
    white = bits.chromaticities(1) if number == _CUSTOM else _WHITES[number]
    number = 1 if space == 1 else bits.enum()  # gray has no primaries
    primaries = bits.chromaticities(3) if number == _CUSTOM else profiles.PRIMARIES[number]
    if bits.take():
        return profiles.build(white, primaries, 1e7 / bits.take(24)), profiles.SRGB_TRANSFER
    transfer = bits.enum()
    return profiles.build(white, primaries, profiles.GAMMAS.get(transfer)), transfer


def _decode(stream: bytes, file: BinaryIO) -> Raster:
    bits = _Bits(stream[:_LONGEST_HEADER])
    bits.take(8 * len(_SIGNATURE))
    check_header(*bits.size(), file)
    orientation, depth, premultiplied = 1, 8, False
    profile, transfer = None, profiles.SRGB_TRANSFER
    if not bits.take():  # else all is as above
        orientation = _orientation(bits)
        place_of_depth, depth = bits.position, bits.depth()
        bits.take()  # whether 16-bit buffers suffice
        premultiplied = _is_premultiplied(bits)
        in_xyb, in_srgb = bits.take(), bits.take()
        if in_srgb:
            pass
        elif not bits.take():
            profile, transfer = _stated_colors(bits)
        elif not in_xyb:
            profile = _embedded_profile(stream)
        else:
            # From XYB, libjxl does not go back to an ICC profile, but to linear sRGB. That bands
            # at 8 bits. XYB has no depth of its own, so two bits of the header can ask for 12.
            profile = profiles.numbered(1, profiles.LINEAR_TRANSFER)
            if bits.at(place_of_depth, 3) == 0:
                head = int.from_bytes(stream[:_LONGEST_HEADER], "little") | 4 << place_of_depth
                length = min(len(stream), _LONGEST_HEADER)
                stream, depth = head.to_bytes(length, "little") + stream[length:], 12
    samples = widen(imagecodecs.jpegxl_decode(stream, 0, keeporientation=True), depth)
    if premultiplied:
        unpremultiply(samples)
    space = gray_or_rgb(samples)
    return Raster(samples, space, profile=profile, orientation=orientation, transfer=transfer)


def read_jpegxl(file: BinaryIO, page: int) -> Raster:
    data = file.read()
    found: dict[bytes, bytes] = {}
    stream = []
    for kind, content in [(b"jxlc", data)] if data.startswith(_SIGNATURE) else boxes(data):
        if kind == b"brob":  # another box, compressed
            kind, content = content[:4], bytes(imagecodecs.brotli_decode(content[4:]))
        if kind in (b"jxlc", b"jxlp"):  # all of the codestream, or a numbered part
            stream.append(content[4:] if kind == b"jxlp" else content)
        found.setdefault(kind, content)
    if b"jbrd" in found:  # a JPEG, packed without loss
        check_header(*_Bits(stream[0][len(_SIGNATURE) : _LONGEST_HEADER]).size(), file)
        return read_jpeg(io.BytesIO(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)), page)
    raster = _decode(b"".join(stream), file)
    block = found.get(b"Exif", b"")  # it begins with the offset of its TIFF structure
    tags = exif.parse(block[4 + int.from_bytes(block[:4]) :])
    metadata = described(raster.samples, tags, xmp=found.get(b"xml ", b"")).metadata
    return replace(raster, metadata=metadata)
