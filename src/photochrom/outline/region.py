"""`Region`: where something is in a photo."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from photochrom.outline.edges import GuidedFilter
from photochrom.photo.color import Floats
from photochrom.photo.painting import Mask
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, fit, resize, sample, strips, values_at

_MOST_JOINED_PIXELS = 4_000_000
_COMPARED_PIXELS = 65_536
_STRIP_PIXELS = 1_000_000


@dataclass(frozen=True, eq=False)
class Region:
    """A soft outline. `&`, `|` and `-` combine two, and keep the name of the first."""

    box: Box
    """In the photo's pixels. Nothing outside it is covered."""
    coverage: Mask
    """(h, w), stretched over `box`, so that a region of a large photo need not be large."""
    name: str = ""

    @classmethod
    def of(cls, mask: Mask, name: str = "") -> "Region":
        """From a mask of the photo's size."""
        return cls(Box(0, 0, *mask.shape[::-1]), mask, name).trimmed()

    @classmethod
    def filling(cls, box: Box, name: str = "") -> "Region":
        return cls(box, np.full((1, 1), 255, np.uint8), name)

    @classmethod
    def of_map(cls, box: Box, shares: Floats, name: str = "") -> "Region":
        """From a map in 0..1 that stretches over `box`."""
        return cls(box, np.rint(255 * shares.clip(0, 1)).astype(np.uint8), name).trimmed()

    def named(self, name: str) -> "Region":
        return replace(self, name=name)

    def trimmed(self) -> "Region":
        """With the least box that holds what is covered."""
        used = Box.around(self.coverage)
        if not used.area:
            return Region(Box(0, 0, 1, 1), np.zeros((1, 1), np.uint8), self.name)
        step = np.divide(self.box.size, self.coverage.shape[::-1])
        low, high = np.floor(step * used[:2] + 1e-6), np.ceil(step * used[2:] - 1e-6)
        box = Box(*map(int, (*low, *high))).moved(*self.box[:2])
        return Region(box, sample(self.coverage, self.box, box, used.size), self.name)

    def __bool__(self) -> bool:
        """Whether anything is more covered than not."""
        return bool(self.coverage.max() > 127)

    @cached_property
    def area(self) -> float:
        """In the photo's pixels."""
        return cv2.mean(self.coverage)[0] / 255 * self.box.area

    def over(self, box: Box, size: tuple[int, int]) -> Floats:
        """(h, w) in 0..1: the coverage of any box of the photo, at any size."""
        step = np.divide(box.size, size)
        wanted = np.minimum(np.ceil(self.box.size / step).astype(int), self.coverage.shape[::-1])
        shares = resize(self.coverage, *wanted.tolist()).astype(np.float32) / 255
        shares = sample(shares, self.box, box, size)
        # Sampling repeats the edge, so each column and row is cut to its share in our box.
        for axis in (0, 1):
            edges = box[axis] + step[axis] * np.arange(size[axis] + 1)
            inside = np.diff(edges.clip(self.box[axis], self.box[axis + 2])) / step[axis]
            shares *= np.expand_dims(inside.astype(np.float32), axis)
        return shares

    def mask(self, photo: Photo) -> Mask:
        """The coverage of each pixel of `box`, with edges that follow the photo's at full size."""
        size = self.coverage.shape[1], self.coverage.shape[0]
        if min(size) == 1 or self.coverage.size >= self.box.area:
            return resize(self.coverage, *self.box.size)
        shares = self.coverage.astype(np.float32) / 255
        guided = GuidedFilter.fitted(shares, photo.lightness(self.box, size), radius=1)
        mask = np.empty(self.box.size[::-1], np.uint8)
        for strip in strips(*self.box.size, _STRIP_PIXELS):
            part = strip.moved(*self.box[:2])
            fine = guided.applied(photo.lightness(part, part.size), self.box, part)
            mask[strip.slices] = np.rint(255 * fine)
        return mask

    def covers(self, xy: Floats) -> Floats:
        """(K) in 0..1, at some of the photo's pixels (K, 2)."""
        xy = np.asarray(xy, np.float32).reshape(-1, 2)
        inside = ((xy + 0.5 >= self.box[:2]) & (xy + 0.5 <= self.box[2:])).all(1)
        return np.asarray(values_at(self.coverage, self.box, xy) * inside / 255, np.float32)

    def share_in(self, other: "Region") -> float:
        """How much of this region lies in another, from 0 to 1."""
        box = self.box.cut_to(other.box)
        if not box.area or not self.area:
            return 0.0
        size = fit(*box.size, _COMPARED_PIXELS)
        common = np.minimum(self.over(box, size), other.over(box, size)).mean() * box.area
        return min(float(common) / self.area, 1.0)

    def inner_points(self, count: int) -> Floats:
        """Up to `count` pixels (K, 2), well inside and far apart. The innermost comes first."""
        size = fit(*self.box.size, _COMPARED_PIXELS // 4)
        shares = self.over(self.box, size)
        inside = np.pad(shares > shares.max() / 2, 1).view(np.uint8)
        depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)[1:-1, 1:-1]
        rows, columns = np.nonzero(depth)
        room = depth[rows, columns]
        chosen: list[int] = []
        # Each point is the centre of the largest disc that holds no edge and no earlier point.
        while len(chosen) < count and room.any():
            chosen.append(index := int(room.argmax()))
            room = np.minimum(room, np.hypot(rows - rows[index], columns - columns[index]) / 2)
        across = (np.stack([columns[chosen], rows[chosen]], 1) + 0.5) / size
        return np.asarray(across * self.box.size + self.box[:2] - 0.5, np.float32)

    def __and__(self, other: "Region") -> "Region":
        return self._joined(other, self.box.cut_to(other.box), np.minimum)

    def __or__(self, other: "Region") -> "Region":
        if not (self.area and other.area):
            return self if self.area else other.named(self.name)
        pairs = list(zip(self.box, other.box, strict=True))
        return self._joined(other, Box(*map(min, pairs[:2]), *map(max, pairs[2:])), np.maximum)

    def __sub__(self, other: "Region") -> "Region":
        if not self.box.cut_to(other.box).area:
            return self
        return self._joined(other, self.box, lambda first, second: np.minimum(first, 1 - second))

    def _joined(
        self, other: "Region", box: Box, join: Callable[[Floats, Floats], Floats]
    ) -> "Region":
        """At the finer of the two resolutions."""
        if not box.area:
            return Region.of(np.zeros((1, 1), np.uint8), self.name)
        # A filled box has one value, but its sides are exact.
        density = max(
            r.coverage.size / r.box.area if r.coverage.size > 1 else 1 for r in (self, other)
        )
        size = fit(*box.size, min(math.ceil(box.area * density), _MOST_JOINED_PIXELS))
        return Region.of_map(box, join(self.over(box, size), other.over(box, size)), self.name)


@dataclass(frozen=True)
class Choices:
    """What a click may mean, smallest first: a part, the garment or the thing, and the whole."""

    regions: tuple[Region, ...]
    index: int
    """Of the one that it most likely means."""

    @property
    def meant(self) -> Region:
        return self.regions[self.index]


@dataclass(frozen=True)
class Thing:
    """An object that a detector found."""

    name: str
    score: float
    """From 0 to 1. OWL-ViT's are low on gray photos, where 0.2 is already sure."""
    box: Box
