"""`Outline`: a region with the user's corrections, as a mask at any size."""

from collections import OrderedDict
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from photochrom.controls.steps import Brush, Polyline
from photochrom.outline.region import Region
from photochrom.photo import drawing
from photochrom.photo.painting import Mask
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, fit, resize, sample

DRAFT_PIXELS = 2_000_000
"""A photo's size in a draft. A view in no more detail than that needs no finer masks."""
_MOST_CACHED_BYTES = 400_000_000
_full_masks: WeakKeyDictionary[Photo, OrderedDict["Outline", Mask]] = WeakKeyDictionary()
_lock = Lock()


@dataclass(frozen=True, eq=False)
class Outline:
    """The brushes stay strokes, so that they are exact at any zoom and small in a file."""

    frame: Box
    """The photo's box."""
    region: Region | None
    """None if the brushes make all of it."""
    brushes: tuple[Brush, ...] = ()
    follows_edges: bool = True
    """Whether a coarse region is fitted to the photo's edges at full size, or only stretched."""

    @classmethod
    def whole(cls, frame: Box) -> "Outline":
        return cls(frame, Region(frame, np.full((1, 1), 255, np.uint8)), follows_edges=False)

    @classmethod
    def empty(cls, frame: Box) -> "Outline":
        return cls(frame, Region(Box(0, 0, 1, 1), np.zeros((1, 1), np.uint8)), follows_edges=False)

    @cached_property
    def polygons(self) -> tuple[Polyline, ...]:
        return drawing.traced(self.draft.coverage, self.box)

    @cached_property
    def box(self) -> Box:
        boxes = [drawing.bounds(brush.path, brush.radius) for brush in self.brushes if brush.adds]
        corners = np.array(boxes if self.region is None else [self.region.box, *boxes])
        return Box(*corners.min(0)[:2].tolist(), *corners.max(0)[2:].tolist()).cut_to(self.frame)

    @cached_property
    def draft(self) -> Region:
        """The corrected region, at the size of a draft."""
        scale = fit(*self.frame.size, DRAFT_PIXELS)[0] / self.frame.size[0]
        # A small outline stays at full size, since it may be under a pixel of the draft.
        size = fit(*self.box.size, max(round(self.box.area * scale**2), 10_000))
        region = self.region
        if region is None:
            return Region(self.box, self._brushed(None, size))
        coverage = region.coverage
        if coverage.size > 2 * size[0] * size[1]:
            coverage = resize(coverage, *fit(*region.box.size, size[0] * size[1]))
        return Region(self.box, self._brushed(coverage, size) if self.brushes else coverage)

    def mask(self, photo: Photo, draft: bool = False) -> Mask | None:
        """Over `box`; None for all of it."""
        region = self.region
        if region is not None and not self.brushes:
            if region.coverage.size == 1 and region.coverage[0, 0] == 255:
                return None
            if not (draft or self.follows_edges):
                return region.coverage
        if draft:
            return self.draft.coverage
        with _lock:
            cache = _full_masks.setdefault(photo, OrderedDict())
            if self not in cache:
                fitted = None if region is None else region.coverage
                if region is not None and self.follows_edges:
                    fitted = region.mask(photo)
                cache[self] = self._brushed(fitted, self.box.size)
            cache.move_to_end(self)
            while len(cache) > 1 and sum(m.size for m in cache.values()) > _MOST_CACHED_BYTES:
                cache.popitem(last=False)
            return cache[self]

    def cut_to(self, allowed: Mask, photo: Photo) -> "Outline":
        """Exactly what a mask of the photo's size allows of it."""
        ours, theirs = self.mask(photo), allowed[self.box.slices]
        both = theirs.copy() if ours is None else np.minimum(resize(ours, *self.box.size), theirs)
        return Outline(self.frame, Region(self.box, both).trimmed(), follows_edges=False)

    def with_brush(self, brush: Brush) -> "Outline":
        return replace(self, brushes=(*self.brushes, brush))

    def is_touched_by(self, brush: Brush) -> bool:
        near = drawing.bounds(brush.path, brush.radius).cut_to(self.box)
        if not near.area:
            return False
        size = fit(*near.size, 250_000)
        touched = drawing.brushed(brush.path, brush.radius, near, size)
        # Fitted to the edges at full size, the mask reaches a little further than the draft.
        reach = cv2.dilate(self.draft.coverage, np.ones((5, 5), np.uint8))
        return bool(np.minimum(touched, sample(reach, self.box, near, size)).any())

    def share_in(self, other: "Outline") -> float:
        if other not in self._shares:
            self._shares[other] = self.draft.share_in(other.draft) if self.draft else 0.0
        return self._shares[other]

    @cached_property
    def _shares(self) -> WeakKeyDictionary["Outline", float]:
        return WeakKeyDictionary()

    def _brushed(self, coverage: Mask | None, size: tuple[int, int]) -> Mask:
        """The region's `coverage` with the brushes on it, over `box` at `size`."""
        mask = np.zeros(size[::-1], np.uint8)
        if coverage is not None and self.region is not None:
            part = self._part(self.region.box, size)
            mask[part.slices] = resize(coverage, *part.size)
        scale = np.divide(size, self.box.size)
        for brush in self.brushes:
            near = drawing.bounds(brush.path, brush.radius).cut_to(self.box)
            if not near.area:
                continue
            part = self._part(near, size)
            path = ((np.array(brush.path) - self.box[:2]) * scale).tolist()
            stroke = drawing.brushed(path, brush.radius * scale[0], part, part.size)
            view = mask[part.slices]
            view[...] = np.maximum(view, stroke) if brush.adds else np.minimum(view, 255 - stroke)
        return mask

    def _part(self, box: Box, size: tuple[int, int]) -> Box:
        """Where a box of the photo lies in a mask of `size`. It is never empty."""
        scale = np.divide(size, self.box.size).tolist() * 2
        moved = box.moved(-self.box.left, -self.box.top)
        left, top, right, bottom = (round(v * s) for v, s in zip(moved, scale, strict=True))
        left, top = min(left, size[0] - 1), min(top, size[1] - 1)
        return Box(left, top, max(right, left + 1), max(bottom, top + 1))
