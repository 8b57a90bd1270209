"""`Controls`: everything that steers the colours of a photo. This file does not load PyTorch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from photochrom.controls.hint import Hint
from photochrom.controls.looks import MAIN_PERSON, Look
from photochrom.errors import ControlError
from photochrom.model.config import BOLDNESS, style_of
from photochrom.photo.reading import Picture

MOST_HINTS = 10_000
MOST_REFERENCES = 8
Looks = Look | str | Mapping[str, Look | str]
"""A look or its name, for the main person; or several, each by words for who wears it."""


@dataclass(frozen=True)
class Controls:
    hints: tuple[Hint, ...] = ()
    strokes: Picture | None = None
    text: str | None = None
    references: tuple[Picture, ...] = ()
    looks: tuple[tuple[str, Look], ...] = ()
    """Each with words for the person who gets it."""
    region: Picture | None = None
    protect: Picture | None = None
    objects: bool = False
    boldness: float = BOLDNESS

    def __post_init__(self) -> None:
        for name, items, most in (
            ("hints", self.hints, MOST_HINTS),
            ("references", self.references, MOST_REFERENCES),
        ):
            if len(items) > most:
                raise ControlError(f"{len(items)} {name} are past the limit of {most}")
        for hint in self.hints:
            if not isinstance(hint, Hint):
                raise ControlError(f"hints must be Hint objects, not {type(hint).__name__}")
        style_of(self.boldness)

    @classmethod
    def of(
        cls,
        hints: Sequence[Hint] | None = None,
        strokes: Picture | None = None,
        text: str | None = None,
        reference: Picture | Sequence[Picture] | None = None,
        look: Looks | None = None,
        region: Picture | None = None,
        protect: Picture | None = None,
        objects: bool = False,
        boldness: float = BOLDNESS,
    ) -> "Controls":
        """From the forms that the library takes, where one thing may stand for a list of one."""
        many: Sequence[Any] = reference if isinstance(reference, list | tuple) else [reference]
        worn = look if isinstance(look, Mapping) else {MAIN_PERSON: look} if look else {}
        return cls(
            (hints,) if isinstance(hints, Hint) else tuple(hints or ()),
            strokes,
            text,
            tuple(one for one in many if one is not None),
            tuple((who, w if isinstance(w, Look) else Look.load(w)) for who, w in worn.items()),
            region,
            protect,
            bool(objects),
            boldness,
        )

    @property
    def name_colors(self) -> bool:
        """Whether any of them says what colour something has."""
        return bool(
            self.hints or self.strokes is not None or self.text or self.references or self.looks
        )

    @property
    def files(self) -> list[Path]:
        pictures = self.strokes, self.protect, self.region, *self.references
        return [picture for picture in pictures if isinstance(picture, Path)]

    def with_absolute_paths(self) -> Self:
        """For a process that has another working folder."""

        def absolute(picture: Any) -> Any:
            return picture.absolute() if isinstance(picture, Path) else picture

        return replace(
            self,
            strokes=absolute(self.strokes),
            protect=absolute(self.protect),
            region=absolute(self.region),
            references=tuple(map(absolute, self.references)),
        )
