"""`Outliner`: every way to ask where something is in one photo."""

import threading
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from photochrom.model.encoded import Encoded
from photochrom.outline.background import MOST_PEOPLE
from photochrom.outline.clicks import choices_at
from photochrom.outline.common_objects import LIKELY
from photochrom.outline.cutting import thing_in
from photochrom.outline.faces import Face
from photochrom.outline.people import name_of, parts_of
from photochrom.outline.query import Query
from photochrom.outline.region import Choices, Region, Thing
from photochrom.outline.search import Scope, Search
from photochrom.outline.strokes import things_along
from photochrom.outline.view import View
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box

MOST_THINGS = 24
_REMEMBERED = 32


class Outliner:
    """Cheap to make: each model is loaded, and run on the photo, when it is first needed.

    Places are in the photo's pixels. Any thread may call any method.
    """

    def __init__(self, encoded: Encoded) -> None:
        self._view = View(encoded)
        faces = lru_cache(_REMEMBERED)(partial(Face, self._view))
        self._choices = lru_cache(_REMEMBERED)(partial(choices_at, self._view, faces))
        self._search = Search(self._view, faces)
        # A click does not wait for a search by name, which may need OWL-ViT.
        self._clicking, self._searching = threading.Lock(), threading.Lock()
        self.is_ready = False
        """Whether `prepare` has finished, so that a click will be quick."""

    def prepare(self) -> None:
        """Do the costly work that all clicks share."""
        with self._clicking:
            self._view.prepare()
            self.is_ready = True
        for box in self._view.people[:MOST_PEOPLE]:
            self._view.mask_in(box)

    def at(self, x: float, y: float) -> Choices:
        with self._clicking:
            self._view.prepare()
            self.is_ready = True
            return self._choices(float(x), float(y))

    def along(self, xy: Floats) -> list[Region]:
        """The things that a stroke through the points (K, 2) crosses."""
        return things_along(np.asarray(xy, np.float32), lambda spot: self.at(*spot).meant)

    def in_box(self, box: Box) -> Region:
        """The thing that a box is drawn round."""
        with self._searching:
            return thing_in(self._view, box, "thing")

    def named(
        self, query: Query, within: Region | None = None, chroma: Floats | None = None
    ) -> list[Region]:
        """Cut to `within`, and empty if the photo has no such thing.

        `chroma` (h, w, 2) is the photo's present colour, for a query that has a `color`.
        """
        return self.each_named([query], within, chroma)[0]

    def each_named(
        self, queries: Sequence[Query], within: Region | None = None, chroma: Floats | None = None
    ) -> list[list[Region]]:
        """As `named`, for the things of one sentence, which differ from each other."""
        with self._searching:
            return self._search.each_named(queries, Scope(within, chroma))

    def things(self, most: int = MOST_THINGS, common: bool = False) -> list[Thing]:
        """The photo's objects, the surest first, each named as one of `CLASSES`.

        With `common` they are only those of `COCO_CLASSES`, which is several times as quick.
        """
        with self._searching:
            if common:
                return [thing for thing in self._view.objects if thing.score > LIKELY][:most]
            return self._search.detections(self._view).listed()[:most]

    def outline(self, thing: Thing) -> Region:
        with self._searching:
            return self._search.outline(thing)

    def parts(self, person: Region) -> list[Region]:
        """Those that show of hair, face, skin, lips, iris, clothes and each garment, once each."""
        with self._searching:
            return parts_of(self._search, person)

    def name_of(self, region: Region) -> str:
        """Such as "man's coat". This needs OWL-ViT."""
        with self._searching:
            return name_of(self._search, region)
