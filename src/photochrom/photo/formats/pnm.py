"""Netpbm's PBM, PGM and PPM, which SANE's scanners write. Pillow would cut a deep PPM to 8 bits."""

import re
from typing import BinaryIO

import numpy as np

from photochrom.photo.color import Pixels
from photochrom.photo.formats.raster import Raster, check_header, described, widen
from photochrom.photo.metadata.exif import Directory

_COMMENT = rb"#([^\r\n]*+)"
_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d+)"


def read_pnm(file: BinaryIO, page: int) -> Raster:
    data = file.read()
    kind = int(data[1:2])
    bilevel, plain, channels = kind in (1, 4), kind < 4, 3 if kind in (3, 6) else 1
    header = re.match(rb"P." + _NUMBER * (2 if bilevel else 3) + rb"(?:#[^\r\n]*+)?\s", data)
    if not header:
        raise ValueError("its header is incomplete")
    width, height, white = (*map(int, header.groups()), 1)[:3]
    check_header(width, height, file, 8)
    if not 0 < white < 65536:
        raise ValueError(f"its white is {white}")

    count = height * width * channels
    values: Pixels
    if plain:
        text = re.sub(_COMMENT, b"", data[header.end() :])
        text = text.replace(b"0", b"0 ").replace(b"1", b"1 ") if bilevel else text
        values = np.fromstring(text, np.uint16, sep=" ")[:count]
    elif bilevel:
        rows = np.frombuffer(data, np.uint8, height * -(-width // 8), header.end())
        values = np.unpackbits(rows.reshape(height, -1), 1, width)
    else:
        values = np.frombuffer(data, "u1" if white < 256 else ">u2", count, header.end())
    values = values.reshape(height, width, channels)
    samples = widen(values == 0, 1) if bilevel else widen(values, white.bit_length(), white)
    comment = b"\n".join(line.strip() for line in re.findall(_COMMENT, header[0]))
    return described(samples, Directory(), comment=comment)
