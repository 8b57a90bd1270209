"""Reports on controls that could not be followed as given."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "not-found",
    "not-english",
    "not-understood",
    "no-color",
    "no-object",
    "unreachable",
    "conflict",
    "gray-reference",
    "no-match",
    "negative",
]


@dataclass(frozen=True)
class Note:
    kind: Kind
    message: str
    phrase: str | None = None
    """The words that it is about, if any."""
    x: float | None = None
    y: float | None = None
    """Where it happened, in the photo's pixels, if it has a place."""

    def __str__(self) -> str:
        return self.message
