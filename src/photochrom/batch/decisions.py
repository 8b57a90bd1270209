"""What a review decided about each picture, stored beside the outputs.

docs/review.md describes the file. It is a log with a line of JSON for each decision, so a kill
loses no earlier one, and a photo's last line counts.
"""

import hashlib
import json
import os
import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, get_args

from photochrom.errors import PhotoError
from photochrom.photo.atomic import Version, locked, version_of
from photochrom.photo.overwriting import REVIEW
from photochrom.photo.stamp import CONTENT

FORMAT_VERSION = 1
Choice = Literal["approved", "skipped", "undecided"]
Files = dict[str, str]
"""For each output's name, the `identity` of the file that is meant."""

_PART = re.compile(r"(-page\d+)?(-print\d+)?$")


@dataclass(frozen=True)
class Decision:
    """About one picture: a photo, a page or a print, with all its variants and formats."""

    picture: str
    """The name of its outputs, without a variant's number and the ending."""
    origin: str
    source: str
    """With `origin`, the hashes of the original's path and content that its stamp holds."""
    choice: Choice
    made: Files
    """What the run had written."""
    files: Files
    """What was chosen. These are in the output folder, unless the picture is skipped."""
    project: str | None = None
    """The file in the review's folder that holds the layers of a fix."""
    time: str = ""

    @property
    def in_place(self) -> Files:
        return {} if self.choice == "skipped" else self.files

    @property
    def is_fix(self) -> bool:
        return not self.files.items() <= self.made.items()


def identity(stamp: dict[str, str]) -> str:
    """Names an output by its stamp, which outlasts copying and retouching."""
    # Release 0.1.0 stored no hash of the content.
    text = stamp.get(CONTENT) or stamp.get("Recipe", "") + stamp.get("Settings", "")
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def part_of(picture: str) -> str:
    """The end of a picture's name that says which page and print it is, such as `-page2`."""
    found = _PART.search(picture)
    assert found is not None
    return found[0]


class Decisions:
    """Those about the outputs in one folder. Other processes may add to them at any time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / REVIEW / "decisions.jsonl"
        self._lock = threading.RLock()
        self._version: Version | None = None
        self._by_origin: dict[str, dict[str, Decision]] = {}
        self._by_picture: dict[str, dict[str, Decision]] = {}
        self._approved: dict[str, Decision] = {}

    def standing(self) -> list[Decision]:
        with self._lock:
            self._refresh()
            return [one for group in self._by_picture.values() for one in group.values()]

    def of(self, picture: str, origin: str) -> Decision | None:
        with self._lock:
            self._refresh()
            return self._by_picture.get(picture, {}).get(origin)

    def about(self, picture: str, origin: str, source: str, aliases: str | None) -> Decision | None:
        """The latest, for a photo that is known by its place or its content.

        `aliases` is a regular expression for other names that the picture may have had.
        """
        with self._lock:
            self._refresh()
            for decision in reversed(self._by_picture.get(picture, {}).values()):
                if decision.origin in (origin, "") or decision.source == source:
                    return decision
            others = reversed(self._by_origin.get(origin, {}).values())
            return next((d for d in others if aliases and re.fullmatch(aliases, d.picture)), None)

    def approves(self, name: str, file: str) -> bool:
        """Whether the file of that name and identity is an approved one, of whichever photo."""
        with self._lock:
            self._refresh()
            return name in self._approved and self._approved[name].files[name] == file

    def add(self, decisions: list[Decision]) -> None:
        """They are on disk when this returns."""
        lines = (json.dumps({"format": FORMAT_VERSION, **vars(one)}) + "\n" for one in decisions)
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._lock, locked(self._path.parent), self._path.open("a+b") as file:
                self._refresh()
                _end_last_line(self._path)
                file.write("".join(lines).encode())
                file.flush()
                os.fsync(file.fileno())
                self._note(decisions)
                self._version = version_of(self._path)
        except OSError as error:
            raise PhotoError(f"cannot write {self._path}: {error.strerror}") from error

    def _refresh(self) -> None:
        if (version := version_of(self._path)) != self._version:
            decisions = _read(self._path) if version else []
            self._by_origin, self._by_picture, self._approved = {}, {}, {}
            self._note(decisions)
            self._version = version

    def _note(self, decisions: Iterable[Decision]) -> None:
        for new in decisions:
            of_picture = self._by_picture.setdefault(new.picture, {})
            of_origin = self._by_origin.setdefault(new.origin, {})
            if old := of_picture.pop(new.origin, None):
                del of_origin[new.picture]
                for name in old.in_place:
                    if self._approved.get(name) is old:
                        del self._approved[name]
            if new.choice != "undecided":
                of_picture[new.origin] = of_origin[new.picture] = new
                self._approved.update(dict.fromkeys(new.in_place, new))


def _read(path: Path) -> list[Decision]:
    """A line that cannot be understood is an error, since passing over it would undo a decision."""
    try:
        lines = path.read_bytes().splitlines(keepends=True)
    except OSError as error:
        raise PhotoError(f"{path}: {error.strerror}") from error
    decisions = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and not _is_torn(line):
                decisions.append(_parse(line))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise PhotoError(f"{path}, line {number} is damaged; mend or delete it") from error
        except PhotoError as error:
            raise PhotoError(f"{path}, line {number}: {error}") from error
    return decisions


_FIELDS = [field.name for field in fields(Decision)]
_CHOICES = get_args(Choice)


def _parse(line: bytes) -> Decision:
    record = json.loads(line)
    if record["format"] > FORMAT_VERSION:
        raise PhotoError("a newer Photochrom wrote it; upgrade to use this folder")
    one = Decision(**{name: record[name] for name in _FIELDS})
    # These become parts of paths, and must not lead out of the folder.
    names = "".join([one.picture, one.project or "", *one.made, *one.files])
    hashes = "".join([one.origin, one.source, *one.made.values(), *one.files.values()])
    if one.choice not in _CHOICES or "/" in names + hashes or os.sep in names + hashes:
        raise ValueError(line)
    return one


def _is_torn(line: bytes) -> bool:
    """Whether a kill or a full disk cut it short. Such a decision was never confirmed."""
    if line.endswith(b"\n"):
        return False
    try:
        json.loads(line)
    except ValueError:
        return True
    return False


def _end_last_line(path: Path) -> None:
    with path.open("r+b") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        if file.read() not in (b"", b"\n"):
            file.seek(0)
            last = file.read().rpartition(b"\n")[2]
            if _is_torn(last):
                file.truncate(file.tell() - len(last))
            else:
                file.write(b"\n")
