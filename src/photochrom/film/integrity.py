"""Finding damage to a film's container, which FFmpeg passes over in silence.

It plays a truncated file as far as it goes, and skips what is garbled. MP4, AVI and Matroska all
state the sizes of their parts, which is exact where a stated duration often is not.
"""

import os
from pathlib import Path
from typing import BinaryIO

_MP4_BOXES = (b"moov", b"moof", b"mdat")
_EBML, _SEGMENT, _CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675


def is_broken(path: Path) -> bool:
    with path.open("rb") as file:
        size, start = file.seek(0, os.SEEK_END), 0
        file.seek(0)
        head = file.read(4)
        if int.from_bytes(head) == _EBML:
            file.seek(0)
            return not _is_tiled(file, size)
        while start + 8 <= size:
            file.seek(start)
            length, counts = _riff_chunk(file) if head == b"RIFF" else _mp4_box(file)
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


def _is_tiled(file: BinaryIO, stop: int, depth: int = 0) -> bool:
    """Whether Matroska elements fill the file exactly from here to `stop`, down to the frames."""
    while file.tell() < stop:
        (name, name_bytes), (length, length_bytes) = _ebml_number(file), _ebml_number(file)
        if name_bytes > 4 or length_bytes > 8:
            return False
        all_ones = (1 << 7 * length_bytes) - 1
        if length & all_ones == all_ones:  # a live recording states no size; its contents follow
            continue
        end = file.tell() + (length & all_ones)
        has_children = name in (_SEGMENT, _CLUSTER) and depth < 2
        if end > stop or (has_children and not _is_tiled(file, end, depth + 1)):
            return False
        if name == _SEGMENT:
            return True
        file.seek(end)
    return True


def _ebml_number(file: BinaryIO) -> tuple[int, int]:
    """A variable-length integer with its marker bit, and how many bytes it claims."""
    first = file.read(1)
    count = 9 - int.from_bytes(first).bit_length()
    return int.from_bytes(first + file.read(count - 1)), count
