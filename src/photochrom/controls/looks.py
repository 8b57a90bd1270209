"""`Look`: the colours of a person or a uniform, kept under a name for use in other photos."""

import json
import os
import unicodedata
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from platformdirs import user_data_path

from photochrom.controls.hint import parse_color
from photochrom.errors import ControlError
from photochrom.photo.atomic import publishing, version_of

MAIN_PERSON = "the person"
_FORMAT = 1
_LONGEST_NAME = 80


def data_folder() -> Path:
    """Where the editor's work and the saved looks are kept."""
    return Path(os.environ.get("PHOTOCHROM_DATA") or user_data_path("photochrom"))


@dataclass(frozen=True)
class Look:
    name: str
    colors: dict[str, str]
    """A CSS colour for each part of a person, such as "hair", "skin", "iris" or "coat"."""

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and 0 < len(self.name.strip()) <= _LONGEST_NAME):
            raise ControlError(f"a look needs a name of 1 to {_LONGEST_NAME} characters")
        if {"=", "|"} & set(self.name):  # they separate looks in a CSV
            raise ControlError("a look's name cannot hold = or |")
        if not self.colors:
            raise ControlError(f'the look "{self.name}" has no colours')
        for color in self.colors.values():
            parse_color(color)

    def __hash__(self) -> int:
        return hash((self.name, *sorted(self.colors.items())))

    def save(self, overwrite: bool = False, folder: Path | None = None) -> Path:
        """Keep it in the data folder, where `load`, the command and the editor find it by name."""
        path = _path_of(self.name, folder)
        if (seen := version_of(path)) and not overwrite:
            raise ControlError(f'there is already a look named "{self.name}"')
        record = {"format": _FORMAT, "name": self.name.strip(), "colors": self.colors}
        with publishing(path, over=seen) as partial:
            partial.write_text(json.dumps(record, indent=2), "utf-8")
        return path

    def delete(self, folder: Path | None = None) -> None:
        _path_of(self.name, folder).unlink(missing_ok=True)

    @classmethod
    def load(cls, name: str, folder: Path | None = None) -> "Look":
        """By its name, in any case."""
        if not (path := _path_of(str(name), folder)).is_file():
            raise ControlError(f'no look named "{name}" is saved in {path.parent}')
        return cls._read(path)

    @classmethod
    def saved(cls, folder: Path | None = None) -> list["Look"]:
        paths = ((folder or data_folder()) / "looks").glob("*.json")
        return sorted(map(cls._read, paths), key=lambda look: look.name.casefold())

    @classmethod
    def _read(cls, path: Path) -> "Look":
        try:
            record = json.loads(path.read_text("utf-8-sig"))
            if record["format"] > _FORMAT:
                raise ControlError(f"a newer Photochrom saved the look {path}; upgrade to use it")
            return cls(record["name"], dict(record["colors"]))
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise ControlError(f"{path} is not a readable look") from error


def worn(words: str) -> tuple[str, Look]:
    """Who gets which saved look, from "NAME" or "the man on the left=NAME"."""
    who, _, name = words.rpartition("=")
    return who.strip() or MAIN_PERSON, Look.load(name.strip())


def _path_of(name: str, folder: Path | None) -> Path:
    """Named by a hash, since a name may hold any character."""
    plain = unicodedata.normalize("NFC", name).strip().casefold()
    return (folder or data_folder()) / "looks" / f"{sha256(plain.encode()).hexdigest()[:16]}.json"
