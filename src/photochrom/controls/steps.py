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
    "scene",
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
class Target:
    """What a click was aimed at. The fields are those of `Step`."""

    __pydantic_config__: ClassVar = {"allow_inf_nan": False}

    path: Polyline = ()
    level: int | None = None
    thing: int | None = None
    part: str | None = None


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
    """Whether MMC's stage ran on all the layers of its turn together."""
    described: bool = False
    """Whether words that give no one plain colour go through MMC, for this layer alone."""
    mask: str | None = None
    """The digest of the mask that `area` is traced from."""
    protect: str | None = None
    """The digest of a mask that the layer must leave alone."""
    keep: tuple[Polyline, ...] = ()
    """Clicks and strokes whose things it must leave alone."""
    joins: tuple[Target, ...] | None = None
    """The deleted clicks whose outlines are part of this one's, the oldest first.

    None if those are still in the stack, where `LayerMaker.same_thing` finds them.
    """
    colored_after: int = 0
    """How many of the layer's brush strokes had been made when it last got its colours."""

    @property
    def target(self) -> Target:
        return Target(self.path, self.level, self.thing, self.part)

    @property
    def words(self) -> str | None:
        """The user's words for this layer, unless it has been given other colours since."""
        return self.wording or (self.text if self.phrase is None else None)

    @property
    def masks(self) -> list[str]:
        return [digest for digest in (self.mask, self.protect) if digest]

    @property
    def is_rolled(self) -> bool:
        """Whether the model draws new colours inside its outline."""
        if self.color is not None or self.kind not in ("click", "words", "region"):
            return False
        return self.variant > 1 or (self.kind == "region" and self.text is None)

    def __post_init__(self) -> None:
        _check_paths(*self.area, *self.keep, *([self.path] if self.path else []))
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
