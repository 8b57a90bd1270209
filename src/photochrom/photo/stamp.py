"""The stamp in an output's XMP: reading it, and the hash of the file's own bytes that it holds.

The stamp is plain text in every format that we write, so nothing here decodes a picture.
"""

import html
import os
import re
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import xxhash

CONTENT = "Content"
"""The property that holds the file's size and XXH3 hash."""
UNSEALED = f"{0:015} {0:032}"
"""Its value until `seal` fills it in. Every value is this long, so no other byte moves."""

_START = re.compile(rb"photochrom:(?:Content|ColorAddedBy)[>=]")
_OPENING = f"<photochrom:{CONTENT}>".encode()
_ELEMENT = re.compile(rb"<photochrom:(\w+)>([^<]*)</")
_ATTRIBUTE = re.compile(rb"""\sphotochrom:(\w+)=(["'])(.*?)\2""")  # as other programs rewrite it
_BLOCK = 1 << 20
_OVERLAP = 128
"""More than the longest text that is searched for."""
_REACH = 1 << 18
"""How far the stamp's properties may lie from its first one."""


def parse_stamp(xmp: bytes) -> dict[str, str]:
    found = [(name, value) for name, _, value in _ATTRIBUTE.findall(xmp)] + _ELEMENT.findall(xmp)
    return {name.decode(): html.unescape(value.decode(errors="replace")) for name, value in found}


def read_stamp(file: BinaryIO) -> dict[str, str]:
    """The `photochrom:` properties, by name; empty for a file without them."""
    start = _search(file, _START)
    if start is None:
        return {}
    file.seek(max(start - _REACH, 0))
    return parse_stamp(file.read(2 * _REACH))


def seal(file: BinaryIO) -> None:
    """Put the size and hash of a finished file in the place of `UNSEALED`."""
    place = _place_of(file, UNSEALED)
    assert place is not None, "every writer stores the stamp as plain text"
    content = _content(file, place)
    file.seek(place)
    file.write(content.encode())
    if chunk := _png_chunk_at(file, place):
        file.seek(chunk.start)
        checksum = zlib.crc32(file.read(len(chunk)))
        file.seek(chunk.stop)
        file.write(struct.pack(">I", checksum))
    file.seek(0, os.SEEK_END)


def is_intact(file: BinaryIO, content: str) -> bool:
    """Whether the file is, byte for byte, the one that was sealed with `content`."""
    if sealed_size(content) != file.seek(0, os.SEEK_END):
        return False
    place = _place_of(file, content)
    return place is not None and _content(file, place) == content


def sealed_size(content: str) -> int:
    size = re.fullmatch(r"([0-9]{15}) [0-9a-f]{32}", content)
    return int(size[1]) if size else 0


def _place_of(file: BinaryIO, content: str) -> int | None:
    start = _search(file, re.compile(re.escape(_OPENING + content.encode())))
    return None if start is None else start + len(_OPENING)


def _search(file: BinaryIO, pattern: re.Pattern[bytes]) -> int | None:
    for start in range(0, file.seek(0, os.SEEK_END), _BLOCK):
        file.seek(start)
        if found := pattern.search(file.read(_BLOCK + _OVERLAP)):
            return start + found.start()
    return None


def _content(file: BinaryIO, place: int) -> str:
    """Hashes all but the bytes that sealing changes: the value, and a PNG chunk's checksum."""
    size, after = file.seek(0, os.SEEK_END), place + len(UNSEALED)
    chunk = _png_chunk_at(file, place)
    rest = [(after, chunk.stop), (chunk.stop + 4, size)] if chunk else [(after, size)]
    digest = xxhash.xxh3_128()
    for start, stop in [(0, place), *rest]:
        for block in _blocks(file, start, stop):
            digest.update(block)
    return f"{size:015} {digest.hexdigest()}"


def _blocks(file: BinaryIO, start: int, stop: int) -> Iterator[bytes]:
    file.seek(start)
    for position in range(start, stop, _BLOCK):
        yield file.read(min(_BLOCK, stop - position))


def _png_chunk_at(file: BinaryIO, place: int) -> range | None:
    """The type and data of the chunk that holds `place`; None if the file is no PNG."""
    file.seek(0)
    if file.read(8) != b"\x89PNG\r\n\x1a\n":
        return None
    start = 8
    while (stop := start + 8 + int.from_bytes(file.read(4))) <= place:
        start = file.seek(stop + 4)
    return range(start + 4, stop)
