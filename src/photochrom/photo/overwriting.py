"""The one rule on replacing files. The library, the command, batches and exports all follow it.

- An original is never replaced.
- An output that is still as Photochrom wrote it may be replaced, with `Permission.OWN`.
- Any other file takes `Permission.ANY`, and a copy of it is set aside first.
- A file that appears or changes while we work is never replaced.
"""

import os
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO, Literal

from photochrom.errors import DamagedError, PhotoError
from photochrom.photo.atomic import ConflictError, Version, publishing, version_of
from photochrom.photo.digest import sha256
from photochrom.photo.formats import identify
from photochrom.photo.reading import decode
from photochrom.photo.stamp import CONTENT, is_intact, parse_stamp, read_stamp, sealed_size

BACKUPS = "photochrom-backups"
"""The folder, beside a replaced file, that holds its copy."""
REVIEW = "photochrom-review"
"""The folder, beside reviewed outputs, that holds the decisions and what they did not choose."""


class Permission(IntEnum):
    """What the user has allowed us to replace."""

    NOTHING = 0
    OWN = 1
    ANY = 2


State = Literal["untouched", "unsealed", "retouched", "damaged", "foreign"]
"""An `unsealed` output is from release 0.1.0, whose stamps cannot show whether it was retouched."""

_REASONS: dict[State, str] = {
    "untouched": "it exists",
    "unsealed": "it exists",
    "retouched": "it has changed since Photochrom wrote it",
    "damaged": "it is truncated or damaged",
    "foreign": "Photochrom did not make it",
}


@dataclass(frozen=True)
class Target:
    """A name to write to, and what had that name when we looked."""

    path: Path
    version: Version | None = None
    state: State | None = None
    """None if the name is free."""
    stamp: dict[str, str] = field(default_factory=dict)

    @property
    def needs(self) -> Permission:
        """The least permission with which it is replaced."""
        if self.state is None or self.version is None:
            return Permission.NOTHING
        shorter = self.version[1] < sealed_size(self.stamp.get(CONTENT, ""))
        own = self.state in ("untouched", "unsealed") or (self.state == "damaged" and shorter)
        return Permission.OWN if own else Permission.ANY

    @property
    def reason(self) -> str:
        return _REASONS[self.state] if self.state else ""

    def refusal(self, advice: str) -> str:
        return f"{self.path} is kept, since {self.reason}; {advice}"


def examine(path: Path) -> Target:
    version = version_of(path)
    if version is None:
        return Target(path)
    try:
        if path.is_file():
            with path.open("rb") as file:
                return Target(path, version, *_judge(file))
    except OSError:  # what we cannot read, we cannot know to be ours
        pass
    return Target(path, version, "foreign")


def _judge(file: BinaryIO) -> tuple[State, dict[str, str]]:
    stamp = read_stamp(file)
    if CONTENT in stamp and is_intact(file, stamp[CONTENT]):
        return "untouched", stamp
    # Later releases record the boldness, so their outputs cannot pass for 0.1.0's by losing a hash.
    if CONTENT not in stamp and "Settings" in stamp and '"boldness":' not in stamp["Settings"]:
        return "unsealed", stamp
    is_cut_short = file.seek(0, os.SEEK_END) < sealed_size(stamp.get(CONTENT, ""))
    file.seek(0)
    if is_cut_short and identify(file) is None:  # a film, which would take too long to decode
        return "damaged", stamp
    try:
        # Other programs may compress the XMP, which hides the stamp from a search.
        stamp = parse_stamp(decode(file).metadata.xmp) or stamp
    except DamagedError:
        return "damaged", stamp
    except PhotoError:  # a valid picture that is not read, such as a PSD with no merged image
        pass
    return "retouched" if stamp else "foreign", stamp


def check_not_original(path: Path, originals: Iterable[Path]) -> None:
    """Links and other spellings of an original's name count as the original."""
    if os.path.exists(path) and any(os.path.exists(o) and path.samefile(o) for o in originals):
        raise PhotoError(f"{path} is an original, which is never overwritten")


def publish(
    target: Target, write: Callable[[BinaryIO], None], permission: Permission, advice: str
) -> Path | None:
    """Have `write` make the file, if the rule allows. Returns the copy set aside, if one was.

    A refusal raises `ConflictError`, with `advice` on how the user can give the permission.
    """
    allowed = permission >= target.needs
    if os.path.isdir(target.path):
        raise PhotoError(f"cannot write {target.path}: it is a folder")
    if not allowed and target.state != "damaged":
        raise ConflictError(target.refusal(advice))
    backup = None
    with publishing(target.path, over=target.version) as partial:
        with partial.open("w+b") as file:
            write(file)
        # Completing a truncated file loses none of its bytes, so it needs no permission.
        if target.state == "damaged" and _starts_with(partial, target.path):
            return None
        if not allowed:
            raise ConflictError(target.refusal(advice))
        if target.state not in (None, "untouched") and target.path.is_file():
            backup = back_up(target.path)
    return backup


def _starts_with(whole: Path, start: Path) -> bool:
    with whole.open("rb") as longer, start.open("rb") as shorter:
        while block := shorter.read(1 << 20):
            if longer.read(len(block)) != block:
                return False
    return True


def back_up(path: Path) -> Path:
    """The copy is named by its content, so it never takes the place of another."""
    digest = sha256(path)
    stem = os.fsencode(path.stem)[:200].decode(errors="ignore")  # names stop at 255 bytes
    backup = path.parent / BACKUPS / f"{stem}-{digest[:8]}{path.suffix}"
    while backup.exists():
        if sha256(backup) == digest:
            return backup
        backup = backup.with_stem(f"{backup.stem}+")  # the user has worked on the copy
    with publishing(backup) as partial:
        shutil.copyfile(path, partial)
        os.utime(partial, (path.stat().st_atime, path.stat().st_mtime))
    return backup
