"""What is asked for a photo, and what came of it."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from photochrom.controls.controls import Controls


@dataclass(frozen=True)
class Recipe(Controls):
    """Everything that decides an output, but for the photo and the weights."""

    recolor: bool = False
    variants: int = 1
    seed: int = 0
    saturation: float = 1.0
    warmth: float = 0.0
    strip_private: bool = False


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path
    """The name for one variant of one page; numbers are added for more."""
    recipe: Recipe
    layers: bool = False
    include_color: bool = False
    overwrite: bool = False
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


Status = Literal["done", "up-to-date", "color", "edited", "changed", "failed"]


@dataclass(frozen=True)
class Outcome:
    """Of one page of a file."""

    source: Path
    status: Status
    outputs: tuple[Path, ...] = ()
    page: int = 0
    message: str = ""
    notes: tuple[str, ...] = ()


def output_names(output: Path, page: int, pages: int, variants: int) -> list[Path]:
    stem = output.stem + (f"-page{page + 1}" if pages > 1 else "")
    stems = [f"{stem}-{n}" for n in range(1, variants + 1)] if variants > 1 else [stem]
    return [output.with_name(name + output.suffix) for name in stems]


def path_digest(path: Path, start: Path) -> str:
    """Names a place without telling it. It stays the same when `path` and `start` move together."""
    try:
        name = os.path.relpath(os.path.realpath(path), os.path.realpath(start))
    except ValueError:  # on Windows, no way leads from one drive to another
        name = os.path.realpath(path)
    return hashlib.sha256(os.fsencode(Path(name).as_posix())).hexdigest()[:16]
