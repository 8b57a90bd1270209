"""The boxes that JPEG 2000 and JPEG XL files are made of."""

import struct
from collections.abc import Iterator


def boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each box's type and content."""
    start = 0
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        head = 16 if length == 1 else 8
        length = int.from_bytes(data[start + 8 : start + 16]) if length == 1 else length
        end = start + max(length, head) if length else len(data)
        yield kind, data[start + head : end]
        start = end


def box(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I4s", len(content) + 8, kind) + content
