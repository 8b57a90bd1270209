"""Small copies of pictures, as JPEG files that any browser shows."""

import io
from contextlib import suppress
from pathlib import Path

from PIL import Image

from photochrom.photo.photo import Photo
from photochrom.photo.reading import read_photo
from photochrom.photo.resample import fit
from photochrom.photo.writing import to_8_bits


def read_reduced(path: Path, pixels: int, page: int = 0) -> Photo:
    """With at most `pixels`. A JPEG is decoded at a fraction of its size, which is much quicker."""
    declined = OSError, ValueError, Image.DecompressionBombError
    with suppress(*declined), Image.open(path, formats=["JPEG"]) as image:
        image.draft(None, fit(*image.size, pixels))
        image.load()
        return read_photo(image).within(pixels)
    return read_photo(path, page).within(pixels)


def as_jpeg(photo: Photo) -> bytes:
    file = io.BytesIO()
    Image.fromarray(to_8_bits(photo.rgb())).save(file, "JPEG", quality=88)
    return file.getvalue()
