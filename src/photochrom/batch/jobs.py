"""What is asked for a photo, and what came of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from photochrom.controls.hint import Hint


@dataclass(frozen=True)
class Recipe:
    """Everything that decides the colours, but for the photo and the weights."""

    recolor: bool = False
    hints: tuple[Hint, ...] = ()
    strokes: Path | None = None
    text: str | None = None
    references: tuple[Path, ...] = ()
    protect: Path | None = None
    region: Path | None = None
    objects: bool = False
    variants: int = 1
    seed: int = 0
    saturation: float = 1.0
    warmth: float = 0.0

    @property
    def files(self) -> list[Path]:
        return [f for f in (self.strokes, self.protect, self.region, *self.references) if f]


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


Status = Literal["done", "up-to-date", "color", "changed", "failed"]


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
