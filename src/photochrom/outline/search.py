"""From a query to outlines, by the noun's kind, its owner, its number and its place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from photochrom.outline import vocabulary as nouns
from photochrom.outline.boxes import iou, share_in
from photochrom.outline.choosing import choose, of_color
from photochrom.outline.common_objects import LIKELY
from photochrom.outline.cutting import background_in, clothes_in, outline_of, skin_or_hair
from photochrom.outline.detection import DOUBTED, PLAUSIBLE, SURE, VOUCHED, Detections
from photochrom.outline.faces import Faces
from photochrom.outline.query import Query
from photochrom.outline.region import Region, Thing
from photochrom.outline.uniforms import dressed_alike
from photochrom.outline.view import View
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box, fit

_REMEMBERED = 64
_LEAST_CELLS = 4
"""A material is present if the colorizer is sure of it in this many cells."""
_MOST_CLOSE_SEARCHES = 3


@dataclass(frozen=True)
class Scope:
    """What narrows a search, beside the query."""

    within: Region | None = None
    """The user's region."""
    chroma: Floats | None = None
    """(h, w, 2): the photo's present colours."""
    others: tuple[str, ...] = ()
    """The other nouns of the sentence, which name other things."""
    turn: tuple[int, int] = (0, 1)
    """Which of how many like queries this is: "a red car and a blue car" are two cars."""
    owner: Region | None = None

    @property
    def area(self) -> Region | None:
        return self.owner or self.within


class Search:
    def __init__(self, view: View, faces: Faces) -> None:
        self.view = view
        self.detections = lru_cache(_MOST_CLOSE_SEARCHES + 2)(lambda v: Detections(v.encoded))
        self.outline = lru_cache(_REMEMBERED)(partial(outline_of, view, self.detections))
        self.face = faces

    def each_named(self, queries: Sequence[Query], scope: Scope) -> list[list[Region]]:
        names = dict.fromkeys(nouns.singular(query.noun) for query in queries)
        answers = []
        for index, query in enumerate(queries):
            others = tuple(name for name in names if name != nouns.singular(query.noun))
            turn = queries[:index].count(query), queries.count(query)
            regions = self.named(query, replace(scope, others=others, turn=turn))
            cut = (region & scope.within if scope.within else region for region in regions)
            answers.append([region for region in cut if region])
        return [[_uncovered(region, answers) for region in regions] for regions in answers]

    def named(self, query: Query, scope: Scope) -> list[Region]:
        if query.owner is None:
            return self._sought(query, scope)
        owners = self.named(query.owner, replace(scope, others=()))
        scope = replace(scope, turn=(0, 1))
        if owners:
            # Each owner has one, unless the noun is plural.
            theirs = replace(query, definite=True)
            found = (self._sought(theirs, replace(scope, owner=owner)) for owner in owners)
            return list(dict.fromkeys(region for regions in found for region in regions))
        if query.owner.implied and len(self.detections(self.view).people()) <= 1:
            return self._sought(query, scope)
        return []

    def _sought(self, query: Query, scope: Scope) -> list[Region]:
        noun, head = nouns.singular(query.noun), nouns.singular(query.head)
        if materials := self._materials_of(query.head):
            return [background_in(self.view, materials, scope.within).named(query.noun)]
        if head in nouns.CLOTHES:
            return [clothes_in(self.view, scope.area).named(query.noun)]
        if head in nouns.SKIN:
            return [skin_or_hair(self.view, "skin", scope.area)]
        if head in nouns.HAIR:
            heads = self._chosen(self._candidates("hair", scope), query, scope)
            return [*map(self.outline, heads)] or [skin_or_hair(self.view, "hair", scope.area)]
        if head in (*nouns.EYES, *nouns.LIPS):
            return self._face_parts(query, scope)
        things = self._candidates(noun, scope, bool(query.place))
        if query.color is not None and scope.chroma is not None:
            things = of_color(things, query.color, self.outline, scope.chroma, self.view.box)
        regions = [self.outline(thing) for thing in self._chosen(things, query, scope)]
        return dressed_alike(self.view, regions) if head == "uniform" else regions

    def _materials_of(self, head: str) -> tuple[str, ...]:
        """Those that a noun means in this photo, if any."""
        meant = nouns.MATERIAL_NOUNS.get(head, ())
        for names in filter(None, (meant, nouns.FALLBACK_MATERIALS.get(" ".join(meant)))):
            cells = np.sum([self.view.encoded.materials[name] for name in names], 0)
            if (cells > 0.75).sum() >= _LEAST_CELLS:
                return names
        return ()

    def _face_parts(self, query: Query, scope: Scope) -> list[Region]:
        # "Blue eyes" are those of the one clear face, or of all that are as clear.
        whose = Query("face", query.place, definite=scope.owner is not None)
        faces = [
            self.face(face.box)
            for face in self._chosen(self._candidates("face", scope), whose, scope)
        ]
        if nouns.singular(query.head) in nouns.LIPS:
            return [face.lips for face in faces]
        return [iris for face in faces for iris in face.irises]

    def _chosen(self, things: list[Thing], query: Query, scope: Scope) -> list[Thing]:
        turn, turns = scope.turn
        if turns > 1 and query.is_single and not query.place:
            several = choose(things, replace(query, number=turns), self.view.box)
            if len(several) > 1:
                return sorted(several, key=lambda thing: -thing.box.area)[turn : turn + 1]
        return choose(things, query, self.view.box)

    def _candidates(self, noun: str, scope: Scope, placed: bool = False) -> list[Thing]:
        """The things of that name in the scope, the surest first."""
        head = noun.rpartition(" ")[2]
        if head in nouns.PEOPLE:
            people = self.detections(self.view).people(noun, placed)
            return [person for person in people if _touches(person.box, scope.within)]
        if common := self._common(noun, scope):
            return common
        things = self._detected(self.view, noun, scope)
        if things and things[0].score > SURE:
            return things
        # OWL-ViT has 24 patches across a photo, so a small person is one or two.
        if scope.area is not None:
            around = [scope.area.box]
        else:
            around = [p.box for p in self.detections(self.view).people() if head in nouns.WORN]
        if all(self.view.share_of(box) < 1 / 3 for box in around):
            for box in around[:_MOST_CLOSE_SEARCHES]:
                closely = self._detected(self.view.around(box), noun, scope)
                things = [
                    *closely,
                    *(t for t in things if not closely or share_in(t.box, box) < 0.5),
                ]
        return sorted(things, key=lambda thing: -thing.score)

    def _common(self, noun: str, scope: Scope) -> list[Thing]:
        """By DETR, which is quicker than OWL-ViT and seldom sees what is not there."""
        if noun not in nouns.COMMON:
            return []
        things = (thing for thing in self.view.objects if thing.name == nouns.COMMON[noun])
        return [thing for thing in things if thing.score > LIKELY and self._fits(thing, scope)]

    def _detected(self, view: View, noun: str, scope: Scope) -> list[Thing]:
        detections = self.detections(view)
        things = detections.find(noun, VOUCHED if scope.area else PLAUSIBLE)
        if noun in nouns.COMMON and not scope.area:
            things = [thing for thing in things if thing.score > DOUBTED]
        taken = [thing for other in scope.others for thing in detections.find(other)[:1]]
        return [
            thing
            for thing in things
            if self._fits(thing, scope)
            and not any(t.score > thing.score and iou(t.box, thing.box) > 0.5 for t in taken)
        ]

    def _fits(self, thing: Thing, scope: Scope) -> bool:
        is_theirs = scope.owner is None or self._belongs(thing, scope.owner)
        return is_theirs and _touches(thing.box, scope.within)

    def _belongs(self, thing: Thing, owner: Region) -> bool:
        """A neighbour's sleeve may lie in a person's box, so what is worn goes by its outline."""
        if thing.name.rpartition(" ")[2] not in (*nouns.WORN, "face", "hair"):
            return share_in(thing.box, owner.box) > 0.25
        if share_in(thing.box, owner.box) < 0.5:
            return False
        return bool(owner.over(thing.box, fit(*thing.box.size, 1024)).mean() > 0.3)


def _touches(box: Box, region: Region | None) -> bool:
    """Whether a box holds much of a region, or lies largely in it."""
    if region is None:
        return True
    common = region.over(box, fit(*box.size, 1024)).mean() * box.area
    return bool(common > 0.3 * min(region.area, box.area))


def _uncovered(region: Region, answers: list[list[Region]]) -> Region:
    """Less the smaller things of the sentence that lie on it, as a tie does on a shirt."""
    for other in (other for regions in answers for other in regions):
        if other.area < region.area / 2 and other.share_in(region) > 0.5:
            region -= other
    return region
