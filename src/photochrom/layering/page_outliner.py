"""Clicks on an album page, whose prints are too small to outline in one view of it all."""

from collections.abc import Sequence
from functools import cache, partial

from photochrom.model.encoded import Encoded
from photochrom.outline import Outliner
from photochrom.outline.region import Choices
from photochrom.photo.resample import Box


class PageOutliner(Outliner):
    """A click or a stroke sees only the print under it, which is encoded at its first click."""

    def __init__(self, page: Encoded, prints: Sequence[Box]) -> None:
        super().__init__(page)
        self._prints = [box.cut_to(page.box) for box in prints]
        self._of_print = cache(partial(_outliner_of, page))

    def at(self, x: float, y: float) -> Choices:
        for box in self._prints:
            if box.left <= x < box.right and box.top <= y < box.bottom:
                return self._of_print(box).at(x, y)
        return super().at(x, y)


def _outliner_of(page: Encoded, box: Box) -> Outliner:
    return Outliner(page.model.encode(page.photo, box))
