"""From a query to outlines: the detector's box, and the segmenter's mask within it."""

from dataclasses import replace
from functools import cache

import numpy as np

from photochrom.outline import vocabulary as words
from photochrom.outline.choosing import choose
from photochrom.outline.detection import PLAUSIBLE, VOUCHED, Detections, share_in
from photochrom.outline.query import Query
from photochrom.outline.region import Region, Thing
from photochrom.outline.view import View, sigmoid
from photochrom.photo.color import Floats


class Search:
    def __init__(self, view: View) -> None:
        self.view = view
        self.detections = cache(lambda view: Detections(view.encoded))

    def named(self, query: Query, within: Region | None, chroma: Floats | None) -> list[Region]:
        if query.owner is None:
            regions = self._sought(query, within)
        else:
            regions = [
                r
                for o in self.named(query.owner, within, chroma)
                for r in self._sought(replace(query, definite=True), o)
            ]
        regions = [region if within is None else region & within for region in regions]
        return [region.named(query.noun) for region in regions if region]

    def _sought(self, query: Query, within: Region | None) -> list[Region]:
        view = self.view
        materials = words.MATERIAL_NOUNS.get(query.head)
        for nouns, name in (words.SKIN, "skin"), (words.HAIR, "hair"), (words.CLOTHES, "clothes"):
            materials = (name,) if query.head in nouns else materials
        if materials:
            region = view.region(view.material(*materials))
            return [region if within is None else region & within]
        found = self.detections(view)
        least = PLAUSIBLE if within is None else VOUCHED
        things = (
            found.people(query.noun)
            if query.head in words.PEOPLE
            else found.find(query.noun, least)
        )
        things = [t for t in things if within is None or share_in(t.box, within.box) > 0.6]
        return [self.outline(thing) for thing in choose(things, query, view.box)]

    def outline(self, thing: Thing) -> Region:
        shares = sigmoid(self.view.mask_in(thing.box))
        if words.is_one_of(thing.name.rpartition(" ")[2], words.WORN):
            shares = np.minimum(shares, 1 - self.view.material("skin", "hair"))
        return self.view.region(shares, thing.name)
