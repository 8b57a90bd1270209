"""`Step`: what was asked for one layer, in enough detail to make it again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from photochrom.controls.hint import Hint
from photochrom.controls.surfaces import Surface
from photochrom.errors import ControlError
from photochrom.model.config import BOLDNESS

Point = tuple[float, float]
Polyline = tuple[Point, ...]
Kind = Literal[
    "original",
    "automatic",
    "reference",
    "hints",
    "page",
    "words",
    "click",
    "region",
    "exact",
    "protect",
]
_FARTHEST = 10_000_000


@dataclass(frozen=True)
class Brush:
    """A stroke of a round brush that adds to a mask, or takes from it.

    The photo's pixel n spans n to n + 1.
    """

    __pydantic_config__: ClassVar = {"allow_inf_nan": False}

    path: Polyline
    radius: float
    adds: bool = True

    def __post_init__(self) -> None:
        _check_paths(self.path, [(self.radius, self.radius)])
        if self.radius < 0:
            raise ControlError("a brush's radius cannot be negative")


@dataclass(frozen=True)
class Step:
    """Places are in the upright photo's pixels."""

    __pydantic_config__: ClassVar = {"allow_inf_nan": False}

    kind: Kind
    path: Polyline = ()
    """A click's one point, or points along a stroke."""
    level: int | None = None
    """Which of a click's outlines, from the smallest; None for the one that a click means."""
    thing: int | None = None
    """One of the things that were found in the photo, in place of a click."""
    part: str | None = None
    """A part of that thing, such as "hair"."""
    area: tuple[Polyline, ...] = ()
    """The polygons of a region. One that lies inside another is a hole."""
    color: str | None = None
    """A hex code, which is exact, or colour words."""
    surface: Surface = "matte"
    text: str | None = None
    phrase: int | None = None
    """Which of the text's phrases this layer shows."""
    wording: str | None = None
    """That phrase on its own, such as "the man's navy coat"."""
    hints: tuple[Hint, ...] = ()
    """Those that went straight to the network."""
    references: tuple[str, ...] = ()
    """The start of the SHA-256 of each reference's pixels."""
    seed: int = 0
    variant: int = 1
    variants: int = 1
    """How many were drawn together."""
    boldness: float = BOLDNESS
    objects: bool = False

    def __post_init__(self) -> None:
        _check_paths(*self.area, *([self.path] if self.path else []))
        if not 1 <= self.variant <= self.variants or self.seed < 0:
            raise ControlError("a step's variant must be one of its variants, with a seed from 0")
        if self.kind == "exact" and self.color is None:
            raise ControlError("exact paint needs a colour")


def _check_paths(*paths: Sequence[Point]) -> None:
    for path in paths:
        if not path or not all(abs(value) <= _FARTHEST for point in path for value in point):
            raise ControlError(
                f"a path needs points, each within {_FARTHEST:,} pixels of the photo"
            )
