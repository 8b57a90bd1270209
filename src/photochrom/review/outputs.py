"""Finding the outputs in a tree of folders, by their stamps.

Any batch can be reviewed, wherever and by whichever release it was made. The stamps are cached,
so only new and changed files are read again.
"""

import io
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from photochrom.batch.decisions import identity
from photochrom.batch.resuming import stored_value
from photochrom.errors import PhotoError
from photochrom.photo.atomic import replacing
from photochrom.photo.finding import PASSED_OVER
from photochrom.photo.formats import LAYERED, WRITTEN
from photochrom.photo.overwriting import REVIEW, examine
from photochrom.photo.stamp import CONTENT, read_stamp

CACHE = ".review"
"""The folder, in the one under review, for what can be made again."""
_INDEX = "stamps-1.json"
_ENDINGS = tuple(f".{ending}" for ending in (*WRITTEN, *LAYERED))
_HEAD_BYTES = 1 << 16
_PNG_XMP = re.compile(rb"iTXtXML:com.adobe.xmp\0\x01|zTXtRaw profile type xmp")


class Output(NamedTuple):
    """What a file's stamp says."""

    size: int
    modified: int
    identity: str = ""
    """Empty if Photochrom did not write the file."""
    origin: str = ""
    source: str = ""
    variant: int = 1
    notes: tuple[str, ...] = ()
    uncertainty: float | None = None
    private: bool = False
    """Whether it was written with `--strip-private`, which leaves the steps out."""

    def is_at(self, path: Path | os.DirEntry[str]) -> bool:
        """Whether the file is still the one that was read."""
        try:
            status = path.stat()
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (self.size, self.modified)


def read_output(path: str | Path) -> Output | None:
    """None if the file is gone or cannot be read."""
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            # Most formats have the whole stamp near their start, which spares reading the rest.
            head = file.read(_HEAD_BYTES)
            stamp = read_stamp(io.BytesIO(head) if b"</x:xmpmeta>" in head else file)
        if not stamp and _PNG_XMP.search(head):  # a retouching program may have compressed it
            stamp = examine(Path(path)).stamp
    except OSError:
        return None
    if not stamp:
        return Output(status.st_size, status.st_mtime_ns)
    variant = stored_value(stamp, "Settings", dict).get("variant")
    source = stamp.get("Recipe", "").partition(" ")[0]
    return Output(
        status.st_size,
        status.st_mtime_ns,
        identity(stamp),
        stamp.get("Origin", source),  # release 0.1.0 stored none
        source,
        variant if isinstance(variant, int) else 1,
        tuple(map(str, stored_value(stamp, "Notes", list))),
        stored_value(stamp, "Uncertainty", float) if "Uncertainty" in stamp else None,
        CONTENT in stamp and "Steps" not in stamp,
    )


def find_outputs(
    root: Path, progress: Callable[[int], object]
) -> Iterator[tuple[str, dict[str, Output]]]:
    """Each folder's path from `root`, which is empty or ends in `/`, and its outputs by name.

    The outputs that a review has moved aside count as the folder's, under `REVIEW/name`.
    """
    cached, found = _load(root / CACHE / _INDEX), {}
    folders = [""]
    while folders:
        folder, outputs = folders.pop(), {}
        for name, entry in _entries(root / folder):
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}{name}/")
            elif name.lower().endswith(_ENDINGS) and entry.is_file():
                known = cached.get(folder + name)
                output = known if known and known.is_at(entry) else read_output(entry.path)
                progress(1)
                if output:
                    found[folder + name] = output
                if output and output.identity:
                    outputs[name] = output
        yield folder, outputs
    if found != cached and any(output.identity for output in found.values()):
        with suppress(PhotoError), replacing(root / CACHE / _INDEX) as partial:  # may be read-only
            partial.write_text(json.dumps(found))


def _entries(folder: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name == REVIEW:
                files = (pair for pair in _entries(folder / REVIEW) if pair[1].is_file())
                yield from ((f"{REVIEW}/{name}", file) for name, file in files)
            elif not entry.name.startswith(".") and entry.name not in PASSED_OVER:
                yield entry.name, entry


def _load(index: Path) -> dict[str, Output]:
    try:
        rows = json.loads(index.read_bytes()).items()
        outputs = ((name, Output(*row)) for name, row in rows)
        return {name: one._replace(notes=tuple(one.notes)) for name, one in outputs}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}
