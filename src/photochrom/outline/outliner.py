"""`Outliner`: every way to ask where something is in one photo."""

import threading
from collections.abc import Sequence

import numpy as np

from photochrom.model.encoded import Encoded
from photochrom.outline import vocabulary as words
from photochrom.outline.clicks import choices_at
from photochrom.outline.query import Query
from photochrom.outline.region import Choices, Region, Thing
from photochrom.outline.search import Search
from photochrom.outline.strokes import things_along
from photochrom.outline.view import View
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box

MOST_THINGS = 24


class Outliner:
    """Cheap to make: each model is loaded, and run on the photo, when it is first needed."""

    def __init__(self, encoded: Encoded) -> None:
        self._view = View(encoded)
        self._search = Search(self._view)
        self._lock = threading.RLock()
        self.is_ready = False

    def prepare(self) -> None:
        with self._lock:
            _ = self._view.embedding, self._view.unhinted
            self.is_ready = True

    def at(self, x: float, y: float) -> Choices:
        with self._lock:
            self.prepare()
            return choices_at(self._view, np.array((x, y), np.float32))

    def along(self, xy: Floats) -> list[Region]:
        return things_along(np.asarray(xy, np.float32), lambda spot: self.at(*spot).meant)

    def in_box(self, box: Box) -> Region:
        return self.outline(Thing("thing", 1, box))

    def named(
        self, query: Query, within: Region | None = None, chroma: Floats | None = None
    ) -> list[Region]:
        with self._lock:
            return self._search.named(query, within, chroma)

    def each_named(
        self, queries: Sequence[Query], within: Region | None = None, chroma: Floats | None = None
    ) -> list[list[Region]]:
        return [self.named(query, within, chroma) for query in queries]

    def things(self, most: int = MOST_THINGS) -> list[Thing]:
        with self._lock:
            return self._search.detections(self._view).listed()[:most]

    def outline(self, thing: Thing) -> Region:
        with self._lock:
            return self._search.outline(thing)

    def parts(self, person: Region) -> list[Region]:
        return [
            r
            for noun in ("hair", "face", "skin", "clothes")
            for r in self.named(Query(noun), person)
        ]

    def name_of(self, region: Region) -> str:
        with self._lock:
            names = (*words.EVERYDAY, *words.GARMENTS)
            return self._search.detections(self._view).name_of(region.box, names) or region.name
