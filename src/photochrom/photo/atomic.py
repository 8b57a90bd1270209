"""Writing a file so that it is either whole or absent."""

import os
import secrets
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from photochrom.errors import PhotoError


def _prefix(path: Path) -> str:
    return f".photochrom-{zlib.crc32(os.fsencode(path.name)):08x}"


def sweep(finished: Iterable[Path]) -> None:
    """Remove what killed processes left behind while they wrote these files."""
    prefixes = defaultdict(set)
    for path in finished:
        prefixes[path.parent].add(_prefix(path))
    for folder, ours in prefixes.items():
        for partial in folder.glob(".photochrom-*.partial"):
            if partial.name.rpartition("-")[0] in ours:
                partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a hidden file to write, which takes the place of `path` if all goes well."""
    partial = path.with_name(f"{_prefix(path)}-{secrets.token_hex(6)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise PhotoError(f"cannot write {path}: {error.strerror or error}") from error
