"""DNG and camera raw files, developed by LibRaw."""

from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

from photochrom.errors import PhotoError
from photochrom.photo.formats.raster import Raster, check_header, described
from photochrom.photo.metadata import exif
from photochrom.photo.metadata.exif import Tag

_SENSOR_DATA = (32803, 34892)  # TIFF's photometric codes for a colour filter array and linear raw
# Makers' own compressions: Kodak, Sony, Epson, Samsung, Nikon and Pentax.
_RAW_COMPRESSIONS = (262, 32867, 65000, 32767, 32769, 32770, 32772, 34713, 65535)
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's flips


def is_raw(file: BinaryIO) -> bool:
    """Whether a TIFF holds sensor data. Its first picture is then often only a thumbnail."""
    reader = exif.Reader(file)
    wanted = (Tag.PhotometricInterpretation, Tag.Compression, Tag.SubIFDs)
    first = reader.directory(reader.first, wanted)
    inner = [reader.directory(int(offset), wanted) for offset in first.numbers(Tag.SubIFDs)[:16]]
    return any(
        tags.number(Tag.PhotometricInterpretation) in _SENSOR_DATA
        or tags.number(Tag.Compression) in _RAW_COMPRESSIONS
        for tags in (first, *inner)
    )


def read_raw(file: BinaryIO, page: int) -> Raster:
    """With the camera's white balance and the exposure as shot, to 16-bit sRGB."""
    try:
        import rawpy
    except ImportError as error:
        raise PhotoError(
            'reading DNG and camera raw files needs the extra "raw": pip install "photochrom[raw]"'
        ) from error
    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(file)
            check_header(raw.sizes.width, raw.sizes.height, file)
            orientation = _ORIENTATIONS[raw.sizes.flip & 7]
            preview = b""
            with suppress(rawpy.LibRawError):
                preview = bytes(raw.extract_thumb().data)
            samples = raw.postprocess(
                # Asked for a balance that the file lacks, LibRaw would guess one from the picture.
                use_camera_wb=min(raw.camera_whitebalance[:3]) > 0,
                no_auto_bright=True,
                adjust_maximum_thr=0,
                gamma=(2.4, 12.92),
                output_bps=16,
                user_flip=0,
            )
    except rawpy.LibRawFileUnsupportedError as error:
        raise PhotoError("LibRaw does not know this kind of raw file; export a TIFF") from error
    # Most raw files are TIFF structures. The others may have EXIF in their JPEG preview.
    file.seek(0)
    if file.read(2) in (b"II", b"MM"):
        reader = exif.Reader(file)
        tags = reader.directory(reader.first)
    else:
        tags = exif.parse(preview[:200].partition(exif.HEADER)[2] + preview[200:])
    # A profile in a raw file describes the sensor's values, not the developed ones.
    return replace(described(samples, tags), profile=None, orientation=orientation)
