"""`View`: a box of a photo as the segmenter and the colorizer see it."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from photochrom.model.encoded import Encoded
from photochrom.outline.common_objects import LIKELY, common_objects
from photochrom.outline.edges import GuidedFilter
from photochrom.outline.models import load_segmenter
from photochrom.outline.parsing import parse
from photochrom.outline.region import Region, Thing
from photochrom.photo.color import Floats, lightness_to_gray
from photochrom.photo.resample import Array, Box, fit, resize, sample, values_at

if TYPE_CHECKING:
    from photochrom.outline.segmenter import Embedding, Segmenter

WINDOW = 224
"""The segmenter attends within windows of this many pixels, and pads other sizes to a multiple."""
_WHOLE = 3 * WINDOW, 2 * WINDOW
"""The segmenter's input, long side first. Its native 1024 x 1024 takes four times as long."""
_CLOSE = WINDOW, WINDOW
_CELLS = 196
_ZOOM = 1.7
"""How many times as wide as its thing a close view is."""
_SMALL = 72
"""In the segmenter's pixels. A close view shows a thing of this size nearly twice as large."""
_MOST_CLOSE_VIEWS = 12
_REGION_PIXELS = 1_000_000
"""The resolution of a region, were it to fill the view."""


class View:
    """Its maps stretch over `box`, and have the size `grid` of the segmenter's masks."""

    def __init__(self, encoded: Encoded, size: tuple[int, int] = _WHOLE) -> None:
        self.encoded, self.box, self.photo = encoded, encoded.box, encoded.photo
        self.size = size if self.box.size[0] >= self.box.size[1] else size[::-1]
        self.grid = self.size[0] // 4, self.size[1] // 4
        self._materials: dict[tuple[str, ...], Floats] = {}
        self._masks: dict[Box, Floats] = {}
        self._close_view = lru_cache(_MOST_CLOSE_VIEWS)(
            lambda box: View(encoded.model.encode(encoded.photo, box, _CELLS), _CLOSE)
        )

    def closer(self, box: Box) -> "View":
        """`around` a thing that is small in this view; for a larger one, this view."""
        return self.around(box) if self.is_small(box) else self

    def is_small(self, box: Box) -> bool:
        return bool(max(np.divide(box.size, self.box.size) * self.size) < _SMALL)

    def around(self, box: Box) -> "View":
        """A close view of a box and its surroundings, from the full-size photo."""
        return self._close_view(square_around(box, _ZOOM).cut_to(self.box))

    def share_of(self, box: Box) -> float:
        """The larger of a box's width and height, as shares of the view's."""
        return float(max(np.divide(box.size, self.box.size)))

    @property
    def segmenter(self) -> "Segmenter":
        return load_segmenter(self.encoded.model.device)

    @cached_property
    def gray(self) -> Floats:
        """The segmenter's input."""
        return lightness_to_gray(resize(self.encoded.leveled, *self.size))

    @cached_property
    def embedding(self) -> "Embedding":
        return self.segmenter.embed(self.gray)

    @cached_property
    def unhinted(self) -> Floats:
        """(h, w, 2): the colorizer's own chroma."""
        return self.fitted(self.encoded.colorize()[0])

    @cached_property
    def tone(self) -> Floats:
        return self.fitted(self.encoded.leveled)

    @cached_property
    def garments(self) -> Floats:
        """(h, w, KINDS): the probability of each kind of garment."""
        return np.dstack([self.enlarged(kind) for kind in parse(self.encoded)])

    @cached_property
    def objects(self) -> list[Thing]:
        return common_objects(self.encoded)

    @property
    def people(self) -> list[Box]:
        """The boxes of those who are likely there, the surest first."""
        return [one.box for one in self.objects if one.name == "person" and one.score > LIKELY]

    def prepare(self) -> None:
        _ = self.embedding, self.objects, self.unhinted, self.garments, self.encoded.affinity
        for name in ("thing", "skin", "hair", "clothes"):
            self.material(name)

    def masks_at(self, xy: Floats) -> tuple[Floats, Floats]:
        """Logits (3, h, w) of a whole, a part and something between, and the score of each."""
        return self.segmenter.segment(self.embedding, self.across(xy[None]), [1], True)

    def mask_in(self, box: Box, on: Sequence[Floats] = (), off: Sequence[Floats] = ()) -> Floats:
        """Logits (h, w) of the thing in `box`, given any pixels that are on it and off it."""
        is_plain = not (on or off)
        if is_plain and box in self._masks:
            return self._masks[box]
        xy = self.across(np.vstack([np.reshape(box, (2, 2)) - 0.5, *on, *off]))
        labels = [2, 3] + [1] * len(on) + [0] * len(off)
        logits: Floats = self.segmenter.segment(self.embedding, xy, labels, False)[0][0]
        if is_plain:
            self._masks[box] = logits
        return logits

    def material(self, *names: str) -> Floats:
        """The probability that each spot is of one of the colorizer's materials."""
        if names not in self._materials:
            cells = np.sum([self.encoded.materials[name] for name in names], 0)
            self._materials[names] = self.enlarged(cells)
        return self._materials[names]

    def enlarged(self, cells: Floats) -> Floats:
        """A probability for each of the colorizer's cells to a map, along the edges of objects."""
        return self.fitted(self.encoded.enlarge(cells)).clip(0, 1)

    def fitted(self, plane: Floats) -> Floats:
        """A map over the box, at the size `grid`."""
        return resize(np.asarray(plane, np.float32), *self.grid)

    def across(self, xy: Floats) -> Floats:
        """The photo's pixels (..., 2), from 0 to 1 across the box."""
        return np.asarray((xy + 0.5 - self.box[:2]) / self.box.size, np.float32)

    def read(self, plane: Array, xy: Floats) -> Array:
        """The value, under one of the photo's pixels, of a map (H, W, ...) of any size."""
        return values_at(plane, self.box, xy)

    def shares(self, region: Region) -> Floats:
        return region.over(self.box, self.grid)

    def region(self, shares: Floats, name: str = "") -> Region:
        """Where a map is over a half, with its edge fitted to the photo's."""
        near = cv2.dilate((shares > 0.5).view(np.uint8), np.ones((5, 5), np.uint8))
        box = Region(self.box, np.asarray(near, np.uint8)).trimmed().box
        scale = fit(*self.box.size, _REGION_PIXELS)[0] / self.box.size[0]
        size = math.ceil(box.size[0] * scale), math.ceil(box.size[1] * scale)
        solid = (4 * sample(shares, self.box, box, size) - 1.5).clip(0, 1)
        lightness = self.photo.lightness(box, size)
        radius = max(round(scale * math.sqrt(self.box.area / shares.size)), 1)
        fitted = GuidedFilter.fitted(solid, lightness, radius).applied(lightness, box, box)
        # The filter blurs where the photo has no edge, and this takes that halo away.
        return Region.of_map(box, 2 * fitted - 0.5, name)


def square_around(box: Box, zoom: float) -> Box:
    side = max(max(box.size) * zoom, 16)
    return box.grown(*(math.ceil((side - length) / 2) for length in box.size))
