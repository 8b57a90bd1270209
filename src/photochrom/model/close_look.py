"""What MMC is told of one object."""

from dataclasses import dataclass

from photochrom.model.encoded import Encoded
from photochrom.photo.color import Floats


@dataclass(frozen=True)
class CloseLook:
    """One object in a crop of its own."""

    close: Encoded
    mask: Floats
    """(rows, columns) in 0..1: the cells of `close` that show the object."""
    score: float
    wording: str
    """What the user said of it, or nothing."""
    shade: Floats
    """As `Words.shade`, for the cells of `close`."""
