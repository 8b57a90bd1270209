"""The parts of a person, and names for outlines."""

from photochrom.outline import vocabulary as nouns
from photochrom.outline.boxes import iou, share_in
from photochrom.outline.detection import SURE, VOUCHED
from photochrom.outline.query import Query
from photochrom.outline.region import Region
from photochrom.outline.search import Scope, Search

_BODY = "hair", "face", "skin", "lips", "iris", "clothes"
_OBJECTS = tuple(dict.fromkeys((*nouns.EVERYDAY, *nouns.GARMENTS)))


def parts_of(search: Search, person: Region) -> list[Region]:
    queries = [Query(noun, definite=True) for noun in _BODY]
    parts = [part for query in queries for part in search.named(query, Scope(owner=person))]
    for thing in search.detections(search.view).listed(_OBJECTS):
        if thing.name in nouns.GARMENTS and share_in(thing.box, person.box) > 0.5:
            garment = search.outline(thing)
            parts += [garment] if garment.share_in(person) > 0.5 else []
    joined: dict[str, Region] = {}
    for part in filter(None, parts):
        joined[part.name] = joined[part.name] | part if part.name in joined else part
    return list(joined.values())


def name_of(search: Search, region: Region) -> str:
    """A click's outline is named after its material. The detector may know better."""
    detections, name = search.detections(search.view), region.name
    if name in ("", "thing", "person", "building", "clothes"):
        names, least = (nouns.GARMENTS, VOUCHED) if name == "clothes" else (_OBJECTS, SURE)
        name = detections.name_of(region.box, names, least) or name or "thing"
    people = detections.people()
    if name in nouns.KINDS_OF_PEOPLE and people:
        return detections.kind_of(max(people, key=lambda person: iou(person.box, region.box)))
    if name in (*_BODY, "eye", *nouns.GARMENTS):
        for person in people:
            near = share_in(region.box, person.box) > 0.5
            if near and region.share_in(search.outline(person)) > 0.5:
                return f"{detections.kind_of(person)}'s {name}"
    return name
