"""The pictures that the review's page shows, as JPEG files."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Semaphore

from photochrom.batch.thumbnails import as_jpeg, read_reduced
from photochrom.errors import PhotoError
from photochrom.photo.atomic import Version, replacing, version_of
from photochrom.photo.photo import Photo
from photochrom.review.outputs import CACHE, Output

_THUMBNAIL_PIXELS = 120_000
_LARGE_PIXELS = 2_000_000
_READERS = Semaphore(3)
"""A page asks for many thumbnails at once, and a large scan takes gigabytes to read."""


def thumbnail(root: Path, path: Path, output: Output) -> bytes:
    """Drawn when it is first asked for, and kept on disk."""
    name = f"{output.identity}-{output.modified:x}.jpg"
    cached = root / CACHE / name[:2] / name
    with suppress(OSError):
        return cached.read_bytes()
    with _READERS:
        picture = as_jpeg(read_reduced(path, _THUMBNAIL_PIXELS))
    with suppress(PhotoError), replacing(cached) as partial:  # a full disk only makes it slower
        partial.write_bytes(picture)
    return picture


def large(path: Path, page: int = 0, gray: bool = False) -> bytes:
    return _large(path, page, gray, version_of(path))


@lru_cache(maxsize=16)
def _large(path: Path, page: int, gray: bool, version: Version | None) -> bytes:
    photo = read_reduced(path, _LARGE_PIXELS, page)
    return as_jpeg(Photo(photo.gray) if gray else photo)
