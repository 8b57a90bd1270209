"""Telling a film that was cut short from a short film.

FFmpeg plays a truncated file as far as it goes, and reports no error. MP4, AVI and Matroska all
state the sizes of their top-level parts, which is exact where a stated duration often is not.
"""

import os
from pathlib import Path
from typing import BinaryIO

_MP4_BOXES = (b"moov", b"moof", b"mdat")
_MATROSKA = b"\x1a\x45\xdf\xa3"


def is_truncated(path: Path) -> bool:
    with path.open("rb") as file:
        size, start = file.seek(0, os.SEEK_END), 0
        file.seek(0)
        head = file.read(8)
        if head.startswith(_MATROSKA):
            file.seek(len(_MATROSKA))
            file.seek(_matroska_size(file) + 4, os.SEEK_CUR)  # the header, and the segment's id
            return _matroska_size(file) + file.tell() > size
        while start + 8 <= size:
            file.seek(start)
            length, counts = _riff_chunk(file) if head.startswith(b"RIFF") else _mp4_box(file)
            if length < 8 or (start + length > size and not counts):
                return False  # an open-ended part, or something that a camera has appended
            start += length
        return start > size


def _riff_chunk(file: BinaryIO) -> tuple[int, bool]:
    name, length = file.read(4), int.from_bytes(file.read(4), "little")
    return length + 8, name == b"RIFF" and length != 0xFFFF_FFFF


def _mp4_box(file: BinaryIO) -> tuple[int, bool]:
    length, name = int.from_bytes(file.read(4)), file.read(4)
    return int.from_bytes(file.read(8)) if length == 1 else length, name in _MP4_BOXES


def _matroska_size(file: BinaryIO) -> int:
    """An EBML variable-length integer; 0 for "unknown", which a live recording states."""
    first = int.from_bytes(file.read(1))
    rest = 8 - first.bit_length()
    all_ones = (1 << 7 * (rest + 1)) - 1
    return (int.from_bytes(bytes([first]) + file.read(rest)) & all_ones) % all_ones
