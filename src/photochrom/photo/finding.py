"""Finding the photos in a tree of folders."""

import os
from collections import deque
from collections.abc import Collection, Iterator
from pathlib import Path

from photochrom.photo.formats import ENDINGS, extension, identify
from photochrom.photo.overwriting import BACKUPS, REVIEW

# Thumbnail and recycle folders of macOS archives, Synology and Windows.
_CLUTTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
PASSED_OVER = {*_CLUTTER, BACKUPS, REVIEW}
# Sidecars and unfinished copies, which may begin like photos.
_NOT_SCANS = {"thm", "lrprev", "bak", "tmp", "part"}
# Pictures that the table of formats does not know by their content. They too must be reported.
_UNREAD = {
    *"tga pcx dcx pct pict sgi rgb ras iff lbm eps fpx psp pspimage cpt kra ora".split(),
    *"afphoto pxd max mdi sid ecw jb2 jbig jls bpg flif wbmp xpm raw".split(),
}


def find_photos(
    root: Path, leave_out: Path | None = None, also: Collection[str] = ()
) -> Iterator[tuple[Path, str | None]]:
    """Each photo, in a fixed order, with None; and each folder that cannot be read, with why.

    Hidden files, our backups and reviews and the folder `leave_out` are passed over. Links are
    followed, each folder once. Files with an ending among `also` count as photos.
    """
    visited = {os.path.realpath(leave_out)} if leave_out else set()
    real_root = Path(os.path.realpath(root))
    visited.discard(str(real_root))
    folders, links = deque([root]), deque[Path]()
    while folders or links:
        # Real folders come first, so that a link to one does not take its place in the mirror.
        folder = (folders or links).popleft()
        if (real := os.path.realpath(folder)) in visited:
            continue
        visited.add(real)
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            yield folder, f"{folder}: {error.strerror}"
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in PASSED_OVER:
                continue
            if os.path.isdir(entry):
                if not real_root.is_relative_to(os.path.realpath(entry)):
                    (links if entry.is_symlink() else folders).append(entry)
            elif _is_photo(entry, also):
                yield entry, None


def _is_photo(path: Path, also: Collection[str]) -> bool:
    """By its name, so that a damaged or unsupported picture is reported, or else by its content."""
    if any(extension(path) in endings for endings in (ENDINGS, _UNREAD, also)):
        return os.path.isfile(path) or not os.path.exists(path)
    if extension(path) in _NOT_SCANS or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return identify(file) is not None
