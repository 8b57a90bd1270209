"""Where things are in a photo: a `Region` for a click, a stroke, a box or a name."""

from typing import TYPE_CHECKING, Any

from photochrom.outline.query import Query
from photochrom.outline.region import Choices, Region, Thing

if TYPE_CHECKING:
    from photochrom.outline.outliner import Outliner

__all__ = ["Choices", "Outliner", "Query", "Region", "Thing"]


def __getattr__(name: str) -> Any:
    """`Outliner` is imported on first use, so that regions can be had without PyTorch."""
    if name != "Outliner":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from photochrom.outline.outliner import Outliner

    return Outliner
