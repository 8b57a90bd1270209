"""Finding the original of a picture."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from photochrom.batch.decisions import part_of
from photochrom.batch.originals import original_at
from photochrom.batch.resuming import file_digest
from photochrom.errors import PhotoError
from photochrom.photo.finding import find_photos
from photochrom.photo.reading import count_pages
from photochrom.review.pictures import Picture


class Originals:
    """Looks where a run of this user's saw them, and then in `folders`. The content must match."""

    def __init__(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            if not folder.is_dir():
                raise PhotoError(f"{folder} is not a folder")
        self._folders = folders

    def of(self, picture: Picture) -> tuple[Path, int] | None:
        """The file and its page. None also for a print that was cut out of its page."""
        part = re.fullmatch(r"(?:-page(\d+))?", part_of(picture.name))
        source = picture.decision.source if picture.decision else picture.first.source
        for path in self._candidates(picture) if part and source else ():
            with suppress(PhotoError):
                if part and file_digest(path) == source:
                    return path, int(part[1]) - 1 if part[1] and count_pages(path) > 1 else 0
        return None

    def _candidates(self, picture: Picture) -> Iterator[Path]:
        if remembered := original_at(picture.origin, picture.folder):
            yield remembered
        # An output's name is its original's, and then parts such as `-color` or `-page2`.
        name = picture.name
        while name:
            yield from self._by_stem.get(name, ())
            name = name.rpartition("-")[0]

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        for folder in self._folders:
            for path, _ in find_photos(folder):
                paths[path.stem].append(path)
        return paths
