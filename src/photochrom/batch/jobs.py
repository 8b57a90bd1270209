"""What is asked for a photo, and what came of it."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from photochrom.controls.controls import Controls

if TYPE_CHECKING:
    from photochrom.film.recipe import FilmRecipe


@dataclass(frozen=True)
class Recipe(Controls):
    """Everything that decides an output, but for the photo and the weights."""

    recolor: bool = False
    variants: int = 1
    variant: int = 1
    """The first of them. Only a CSV sets it, to have that one variant written."""
    seed: int = 0
    saturation: float = 1.0
    warmth: float = 0.0
    strip_private: bool = False
    whole: bool = False
    negative: bool = False
    levels: bool = False
    restore: bool = False


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path
    """The name for one variant of one page; numbers are added for more."""
    recipe: Recipe
    film: "FilmRecipe | None" = None
    """For a film, it takes the place of `recipe`."""
    layers: bool = False
    split: bool = False
    """Whether each print on a page also gets a file of its own."""
    include_color: bool = False
    overwrite: bool = False
    skip: bool = False
    """Whether the CSV says to leave it out."""
    problem: str | None = None
    """Why it cannot be done, if planning already knows."""
    scope: Literal["batch", "photo", "file"] = "batch"
    """What the user named: many photos, this photo alone, or this photo and its output file."""
    table: Literal["none", "given", "steers"] = "none"
    """Whether the run has a CSV, and whether a row of it changes this recipe."""
    found_in: Path = Path()
    """The input that led to it: a folder, or the photo itself."""
    name: Path = Path()
    """The photo's path from there."""


Status = Literal[
    "done",
    "up-to-date",
    "approved",
    "skipped",
    "color",
    "gray",
    "negative",
    "film",
    "edited",
    "changed",
    "failed",
]


@dataclass(frozen=True)
class Outcome:
    """Of one page of a file."""

    source: Path
    status: Status
    outputs: tuple[Path, ...] = ()
    page: int = 0
    message: str = ""
    notes: tuple[str, ...] = ()


def page_name(output: Path, page: int, pages: int) -> Path:
    return _with_tail(output, f"-page{page + 1}") if pages > 1 else output


def print_name(page: Path, number: int) -> Path:
    return _with_tail(page, f"-print{number}")


def variant_names(name: Path, variants: int) -> list[Path]:
    return [_with_tail(name, f"-{n}") for n in range(1, variants + 1)] if variants > 1 else [name]


def _with_tail(name: Path, tail: str) -> Path:
    return name.with_name(name.stem + tail + name.suffix)


def path_digest(path: Path, start: Path) -> str:
    """Names a place without telling it. It stays the same when `path` and `start` move together."""
    return text_digest(path_between(start, path))


def path_between(start: Path, path: Path) -> str:
    try:
        name = os.path.relpath(os.path.realpath(path), os.path.realpath(start))
    except ValueError:  # on Windows, no way leads from one drive to another
        name = os.path.realpath(path)
    return Path(name).as_posix()


def text_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
