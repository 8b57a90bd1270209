"""EXIF, and the TIFF directories that it is made of.

Values stay the bytes that the file held, with their types. Pillow guesses a type when it writes a
tag back, and guesses wrong for UNDEFINED and signed values.
"""

import io
import os
import struct
from collections.abc import Container
from fractions import Fraction
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags
from PIL.TiffTags import ASCII, LONG, RATIONAL, SIGNED_RATIONAL

Tag = ExifTags.Base
IFD = ExifTags.IFD
HEADER = b"Exif\0\0"
"""What stands before the TIFF structure in a JPEG."""

_UTF8 = 129  # the text type that EXIF 3 added
# NumPy's codes for TIFF's types, by their numbers. A rational is two such items.
_ITEMS = dict(enumerate("u1 u1 u2 u4 u4 i1 u1 i2 i4 i4 f4 f8 u4".split(), 1))
_ITEMS |= {16: "u8", 17: "i8", 18: "u8", _UTF8: "u1"}
_RATIONALS = (RATIONAL, SIGNED_RATIONAL)
# Blocks of other metadata, which are byte strings whatever type they are given.
BLOCKS = {Tag.XMLPacket, Tag.IPTCNAA, Tag.ImageResources, Tag.InterColorProfile}
_UNICODE = b"UNICODE\0"

# The main directory's tags that describe the picture. The others describe the old file's pixels.
_DESCRIPTIVE = {
    *(Tag.DocumentName, Tag.ImageDescription, Tag.Make, Tag.Model, Tag.PageName, Tag.Software),
    *(Tag.DateTime, Tag.Artist, Tag.HostComputer, Tag.Copyright, Tag.Rating, Tag.RatingPercent),
    *(Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject, Tag.ImageID),
    *(Tag.ProcessingSoftware, Tag.UniqueCameraModel, Tag.CameraSerialNumber),
    *(Tag.ImageHistory, Tag.ImageNumber, IFD.Exif, IFD.GPSInfo),
}
# Raw files (TIFF/EP) have these in the main directory. Other formats have them in EXIF's own.
_EXPOSURE = {
    *(Tag.DateTimeOriginal, Tag.DateTimeDigitized),
    *(Tag.ExposureTime, Tag.FNumber, Tag.ISOSpeedRatings, Tag.ExposureProgram, Tag.UserComment),
    *range(Tag.ShutterSpeedValue, Tag.FocalLength + 1),
}
_LAYOUT = {Tag.Orientation, Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit}
_WANTED = _DESCRIPTIVE | _EXPOSURE | _LAYOUT | BLOCKS
_STALE = {
    IFD.MakerNote,  # it holds offsets into the old file, and often a preview
    *(IFD.Interop, Tag.ColorSpace, Tag.Gamma, Tag.ExifImageWidth, Tag.ExifImageHeight),
    *(Tag.ComponentsConfiguration, Tag.CompressedBitsPerPixel),
    # Tables about the sensor, in the old file's byte order.
    *(Tag.CFAPattern, Tag.OECF, Tag.SpatialFrequencyResponse, Tag.DeviceSettingDescription),
    *(0xA462, 0xEA1C, 0xEA1D),  # a composite's exposure times; Windows' padding and its offset
}


class Entry(NamedTuple):
    type: int
    data: bytes
    """Little-endian."""

    @classmethod
    def of(cls, kind: int, *numbers: float) -> "Entry":
        if kind in _RATIONALS:
            ratios = [Fraction(n).limit_denominator(10_000).as_integer_ratio() for n in numbers]
            numbers = tuple(part for ratio in ratios for part in ratio)
        return cls(kind, np.array(numbers, f"<{_ITEMS[kind]}").tobytes())

    @classmethod
    def text(cls, text: str) -> "Entry":
        return cls(ASCII, text.encode() + b"\0")

    @property
    def numbers(self) -> list[float]:
        items: list[float] = np.frombuffer(self.data, f"<{_ITEMS[self.type]}").tolist()
        if self.type in _RATIONALS:
            return [a / b if b else 0 for a, b in zip(items[::2], items[1::2], strict=True)]
        return items


class Directory(dict[int, "Entry | Directory"]):
    """Tags by their numbers. The EXIF and GPS directories are nested in the main one."""

    def numbers(self, tag: int) -> list[float]:
        entry = self.get(tag)
        return entry.numbers if isinstance(entry, Entry) else []

    def number(self, tag: int, default: float = 0) -> float:
        return next(iter(self.numbers(tag)), default)

    def data(self, tag: int) -> bytes:
        entry = self.get(tag)
        return entry.data if isinstance(entry, Entry) else b""

    def inner(self, tag: int) -> "Directory":
        entry = self.get(tag)
        return entry if isinstance(entry, Directory) else Directory()

    def without(self, tags: Container[int]) -> "Directory":
        """At every level. A directory that is left empty goes too."""
        kept = {t: v.without(tags) if isinstance(v, Directory) else v for t, v in self.items()}
        return Directory({tag: value for tag, value in kept.items() if value and tag not in tags})

    def tobytes(self) -> bytes:
        """A little-endian TIFF structure, with its header."""
        return b"II*\0\x08\0\0\0" + self._laid_out(8)

    def _laid_out(self, offset: int) -> bytes:
        table, values = struct.pack("<H", len(self)), b""
        for tag, entry in sorted(self.items()):
            place = offset + 6 + 12 * len(self) + len(values)
            if isinstance(entry, Directory):
                kind, count, data = LONG, 1, entry._laid_out(place)
            else:
                kind, count, data = entry.type, len(entry.data) // _size(entry.type), entry.data
            if len(data) > 4:
                values += data + bytes(len(data) % 2)
                data = struct.pack("<I", place)
            table += struct.pack("<HHI4s", tag, kind, count, data)
        return table + bytes(4) + values


def _size(kind: int) -> int:
    return int(_ITEMS[kind][1]) * (2 if kind in _RATIONALS else 1)


class Reader:
    """Reads the directories of a TIFF structure, leaving out entries that point outside it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._end = file, file.seek(0, os.SEEK_END)
        header = self._read(0, min(16, self._end)).ljust(16, b"\0")
        self._order = ">" if header.startswith(b"MM") else "<"
        big = b"+" in header[2:4]
        self._count, self._offset = (self._order + code for code in ("QQ" if big else "HI"))
        self._entry = struct.Struct(self._order + ("HHQ8s" if big else "HHI4s"))
        self.first: int = struct.unpack_from(self._offset, header, 8 if big else 4)[0]

    def _read(self, offset: int, length: int) -> bytes:
        if offset + length > self._end:
            return b""
        self._file.seek(offset)
        return self._file.read(length)

    def directory(self, offset: int, wanted: Container[int] = _WANTED) -> Directory:
        """With the EXIF and GPS directories that it points to, if they are wanted."""
        found = self._entries(offset, wanted)
        for tag in found.keys() & {IFD.Exif, IFD.GPSInfo}:
            inner = self._entries(int(found.number(tag)), range(1 << 16))
            found[tag] = inner.without({IFD.Exif, IFD.GPSInfo})
        return found

    def _entries(self, offset: int, wanted: Container[int]) -> Directory:
        found = Directory()
        head = self._read(offset, struct.calcsize(self._count)) if offset > 0 else b""
        if not head:
            return found
        start, size = offset + len(head), self._entry.size
        length = min(struct.unpack(self._count, head)[0], (self._end - start) // size, 1 << 16)
        for tag, kind, count, field in self._entry.iter_unpack(self._read(start, length * size)):
            if tag not in wanted or kind not in _ITEMS:
                continue
            data = field[: count * _size(kind)]
            if count * _size(kind) > len(field):
                data = self._read(struct.unpack(self._offset, field)[0], count * _size(kind))
            if data:
                found[tag] = Entry(kind, data if tag in BLOCKS else self._little(data, kind))
        return found

    def _little(self, data: bytes, kind: int) -> bytes:
        item = _ITEMS[kind]
        if item == "u1" and data.startswith(_UNICODE):
            return _UNICODE + self._little_text(data[len(_UNICODE) :])
        return np.frombuffer(data, self._order + item).astype(f"<{item}").tobytes()

    def _little_text(self, text: bytes) -> bytes:
        """UTF-16 should be in the file's byte order, but Windows always writes little-endian.

        A byte order mark tells, or else the side on which the zero bytes stand.
        """
        units = np.frombuffer(text, "<u2", len(text) // 2)
        lead = text[: units.nbytes : 2].count(0) - text[1::2].count(0)
        lead = {b"\xfe\xff": 1, b"\xff\xfe": -1}.get(text[:2], lead)
        big = lead > 0 if lead else self._order == ">"
        return (units.byteswap() if big else units).tobytes()


def parse(block: bytes) -> Directory:
    """The main directory of an EXIF block."""
    while block.startswith(HEADER):
        block = block.removeprefix(HEADER)
    if not block.startswith((b"II", b"MM")):
        return Directory()
    reader = Reader(io.BytesIO(block))
    return reader.directory(reader.first)


def descriptive(tags: Directory) -> Directory:
    """What stays true of the picture when its pixels are written anew."""
    kept = Directory({tag: value for tag, value in tags.items() if tag in _DESCRIPTIVE})
    moved = {tag: value for tag, value in tags.items() if tag in _EXPOSURE}
    kept[IFD.Exif] = Directory(moved | tags.inner(IFD.Exif))
    return kept.without(_STALE)


def dpi(tags: Directory) -> tuple[float, float]:
    """Zeros if the resolution is absent or has no unit."""
    per_inch = {2: 1.0, 3: 2.54}.get(int(tags.number(Tag.ResolutionUnit, 2)), 0)
    return tags.number(Tag.XResolution) * per_inch, tags.number(Tag.YResolution) * per_inch
