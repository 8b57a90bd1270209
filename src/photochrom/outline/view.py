"""`View`: a box of a photo as the segmenter and the colorizer see it."""

import math
from functools import cached_property

import cv2
import numpy as np

from photochrom.model.encoded import Encoded
from photochrom.outline.edges import GuidedFilter
from photochrom.outline.region import Region
from photochrom.outline.segmenter import WINDOW, Embedding, load_segmenter
from photochrom.photo.color import Floats, lightness_to_gray
from photochrom.photo.resample import Box, fit, resize, sample

_WHOLE = 3 * WINDOW, 2 * WINDOW
"""The segmenter's input, long side first. Its native 1024 x 1024 takes four times as long."""
_CLOSE = WINDOW, WINDOW
_CLOSE_CELLS = 196
_REGION_PIXELS = 1_000_000
"""The resolution of a region, were it to fill the view."""


class View:
    """Its maps stretch over `box`, and have the size `grid` of the segmenter's masks."""

    def __init__(self, encoded: Encoded, size: tuple[int, int] = _WHOLE) -> None:
        self.encoded, self.box, self.photo = encoded, encoded.box, encoded.photo
        self.size = size if self.box.size[0] >= self.box.size[1] else size[::-1]
        self.grid = self.size[0] // 4, self.size[1] // 4
        self._materials: dict[tuple[str, ...], Floats] = {}

    def closer(self, box: Box, zoom: float) -> "View":
        """A view of the square around `box` that is `zoom` times as wide, from the full photo."""
        side = max(max(box.size) * zoom, 16)
        square = box.grown(*(math.ceil((side - length) / 2) for length in box.size))
        encoded = self.encoded.model.encode(self.photo, square.cut_to(self.box), _CLOSE_CELLS)
        return View(encoded, _CLOSE)

    def is_small(self, box: Box) -> bool:
        """Whether a closer view would show a thing in `box` at twice the size or more."""
        return max(np.divide(box.size, self.box.size) * self.size) < _CLOSE[0] / 4

    @cached_property
    def gray(self) -> Floats:
        """The segmenter's input."""
        return lightness_to_gray(resize(self.encoded.leveled, *self.size))

    @cached_property
    def embedding(self) -> Embedding:
        return load_segmenter(self.encoded.model.device).embed(self.gray)

    @cached_property
    def unhinted(self) -> Floats:
        """(h, w, 2): the colorizer's own chroma."""
        return self.fitted(self.encoded.colorize()[0])

    def masks_at(self, xy: Floats) -> tuple[Floats, Floats]:
        """Logits (3, h, w) of a whole, a part and something between, and the score of each."""
        return self._segment(self.across(xy[None]), [1], several=True)

    def mask_in(self, box: Box, on: Floats | None = None, off: Floats | None = None) -> Floats:
        """Logits of the thing in `box`, given any pixels (K, 2) that are on it or off it."""
        parts, labels = [self.across(np.reshape(box, (2, 2)) - 0.5)], [2, 3]
        for label, xy in ((1, on), (0, off)):
            if xy is not None:
                parts.append(self.across(xy))
                labels += [label] * len(xy)
        return np.asarray(self._segment(np.vstack(parts), labels, several=False)[0][0])

    def _segment(self, xy: Floats, labels: list[int], several: bool) -> tuple[Floats, Floats]:
        segmenter = load_segmenter(self.encoded.model.device)
        return segmenter.segment(self.embedding, xy, labels, several)

    def material(self, *names: str) -> Floats:
        """The probability that each spot is of one of the colorizer's materials."""
        if names not in self._materials:
            cells = np.sum([self.encoded.materials[name] for name in names], 0)
            self._materials[names] = self.fitted(self.encoded.enlarge(cells)).clip(0, 1)
        return self._materials[names]

    def fitted(self, plane: Floats) -> Floats:
        """A map over the box, at the size `grid`."""
        return resize(np.asarray(plane, np.float32), *self.grid)

    def across(self, xy: Floats) -> Floats:
        """The photo's pixels (..., 2), from 0 to 1 across the box."""
        return np.asarray((xy + 0.5 - self.box[:2]) / self.box.size, np.float32)

    def read(self, plane: Floats, xy: Floats) -> Floats:
        """The value, under one of the photo's pixels, of a map (H, W, ...) of any size."""
        size = np.array(plane.shape[1::-1])
        column, row = (self.across(xy) * size).astype(np.intp).clip(0, size - 1)
        return np.asarray(plane[row, column])

    def shares(self, region: Region) -> Floats:
        return region.over(self.box, self.grid)

    def region(self, shares: Floats, name: str = "") -> Region:
        """Where a map is over a half, with its edge fitted to the photo's."""
        near = cv2.dilate((shares > 0.5).view(np.uint8), np.ones((5, 5), np.uint8))
        box = Region(self.box, near, name).trimmed().box
        scale = fit(*self.box.size, _REGION_PIXELS)[0] / self.box.size[0]
        size = math.ceil(box.size[0] * scale), math.ceil(box.size[1] * scale)
        solid = (4 * sample(shares, self.box, box, size) - 1.5).clip(0, 1)
        lightness = self.photo.lightness(box, size)
        radius = max(round(scale * math.sqrt(self.box.area / shares.size)), 1)
        fitted = GuidedFilter.fitted(solid, lightness, radius).applied(lightness, box, box)
        # The filter blurs where the photo has no edge, and this takes that halo away.
        return Region.of_map(box, 2 * fitted - 0.5, name)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)
