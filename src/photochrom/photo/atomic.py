"""Writing a file so that it is either whole or absent, and erases nobody's newer work."""

import os
import secrets
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from photochrom.errors import PhotoError

Version = tuple[int, int, int]
"""A file's inode, size and time of change. It survives a rename."""


class ConflictError(PhotoError):
    """A file was kept, since replacing it could lose somebody's work."""


def version_of(path: Path) -> Version | None:
    """None if nothing has that name."""
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def publishing(path: Path, over: Version | None = None) -> Iterator[Path]:
    """Yields a hidden file to write, which then becomes `path`.

    `over` is the version of `path` that the caller saw and may replace, or None if it saw no file.
    If `path` has appeared or changed since, it stays, and `ConflictError` is raised.
    """
    with _partial(path) as partial:
        yield partial
        _flush(partial)
        with locked(path.parent):
            # A hard link fails if the name is taken, even by another machine. FAT has no links.
            with suppress(OSError):
                os.link(partial, path)
                return
            if version_of(path) not in (over, None):
                raise ConflictError(f"{path} is kept, since something else wrote it meanwhile")
            partial.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """As `publishing`, but whatever is there is replaced. For caches and checkpoints only."""
    with _partial(path) as partial:
        yield partial
        _flush(partial)
        partial.replace(path)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes other Photochrom processes wait, where the system can lock a folder. Not reentrant."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def sweep(finished: Iterable[Path]) -> None:
    """Remove what killed processes left behind while they wrote these files."""
    prefixes = defaultdict(set)
    for path in finished:
        prefixes[path.parent].add(_prefix(path))
    for folder, ours in prefixes.items():
        for partial in folder.glob(".photochrom-*.partial"):
            if partial.name.rpartition("-")[0] in ours:
                with suppress(OSError):  # a running process may hold it, or the disk be read-only
                    partial.unlink()


def _prefix(path: Path) -> str:
    return f".photochrom-{zlib.crc32(os.fsencode(path.name)):08x}"


@contextmanager
def _partial(path: Path) -> Iterator[Path]:
    partial = path.with_name(f"{_prefix(path)}-{secrets.token_hex(6)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise PhotoError(f"cannot write {path}: {error.strerror or error}") from error


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
