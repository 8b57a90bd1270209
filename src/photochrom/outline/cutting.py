"""From a detected thing, a box or a material to its outline."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import sub

import cv2
import numpy as np

from photochrom.outline import vocabulary as nouns
from photochrom.outline.background import behind_people
from photochrom.outline.boxes import share_in
from photochrom.outline.common_objects import CERTAIN
from photochrom.outline.detection import PLAUSIBLE, SURE, Detections
from photochrom.outline.garments import garment_at
from photochrom.outline.maps import sigmoid, without_specks
from photochrom.outline.own_color import with_own_color
from photochrom.outline.region import Region, Thing
from photochrom.outline.view import View
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box

_MOST_ON_IT = 8
_TAKEN = 0.3
_OTHER_CLOTH = 0.35
"""In lightness."""
_PERHAPS = 0.25
_MOST_PATCHES = 8
_SMALL_PATCH = 1 / 4
"""Of the photo's side. A close view has more cells across anything smaller."""


def outline_of(view: View, detections: Callable[[View], Detections], thing: Thing) -> Region:
    head = thing.name.rpartition(" ")[2]
    if head == "hair":
        hair = _hair_in(view, thing.box)
        for beard in detections(view).find("beard", SURE):
            hair -= thing_in(view, beard.box, beard.name)
        return hair
    if head == "face":
        face = thing_in(view, thing.box, thing.name)
        return face & skin_or_hair(view, "skin", face) or face
    if head in nouns.WORN:
        region = _garment(view, detections, thing)
    elif nouns.COMMON.get(thing.name) in nouns.SEATS:
        region = _seat_in(view, thing.box, thing.name)
    else:
        region = thing_in(view, thing.box, thing.name)
    return with_own_color(region, view.photo, 2 * view.encoded.cell_size)


def thing_in(view: View, box: Box, name: str, off: Sequence[Floats] = ()) -> Region:
    """`off` are pixels that are not on it."""
    view = view.closer(box)
    return view.region(without_specks(sigmoid(view.mask_in(box, off=off))), name)


def _seat_in(view: View, box: Box, name: str) -> Region:
    """The segmenter may take the people on a bench or the dishes on a table, so point them out."""
    whole = thing_in(view, box, name)
    inside = [
        other
        for other in view.objects
        if other.score > CERTAIN and other.name not in nouns.SEATS
        if share_in(other.box, box) > 0.5
    ]
    regions = (thing_in(view, other.box, other.name) for other in inside[:_MOST_ON_IT])
    taken = [region for region in regions if region and region.share_in(whole) > _TAKEN]
    off = [region.inner_points(1)[0] for region in taken]
    return reduce(sub, taken, thing_in(view, box, name, off)) if taken else whole


def _garment(view: View, detections: Callable[[View], Detections], thing: Thing) -> Region:
    garment, head = _garment_in(view, thing.box, thing.name), thing.name.rpartition(" ")[2]
    if not garment:
        return garment
    if thing.score < PLAUSIBLE:
        # So weak a box may hold only a half of the garment, and a click finds the rest.
        xy = garment.inner_points(1)[0]
        clicked = view.region(garment_at(view, xy, *view.masks_at(xy), None))
        if garment.share_in(clicked) > 0.75 and clicked.area < 4 * garment.area:
            garment |= clicked
    if head not in nouns.ON_THE_BODY:
        return garment

    def lies_on_it(other: Thing) -> bool:
        is_smaller = other.box.area < thing.box.area / 2
        return is_smaller and other.name != head and share_in(other.box, thing.box) > 0.75

    # A toy in the arms, a tie or a bag covers a part of it.
    for other in filter(lies_on_it, detections(view).listed(nouns.EVERYDAY)):
        if other.name not in nouns.NOT_COVERING:
            garment -= thing_in(view, other.box, other.name)
    # A coat's own collar has the coat's tone, and one of white lace has not the dress's.
    for name in nouns.WORN_OVER:
        for other in list(filter(lies_on_it, detections(view).find(name)))[:1]:
            piece = thing_in(view, other.box, name)
            if abs(_tone(view, piece) - _tone(view, garment)) > _OTHER_CLOTH:
                garment -= piece
    return garment


def _tone(view: View, region: Region) -> float:
    return float(np.average(view.tone, weights=view.shares(region) + 1e-9))


def _garment_in(view: View, box: Box, name: str) -> Region:
    """The segmenter takes the hands along with a coat, and the head along with a hat."""
    view = view.closer(box)
    shares = without_specks(sigmoid(view.mask_in(box)))
    cloth = np.minimum(shares, 1 - view.material("skin", "hair"))
    # The materials are coarse, and can miss a glove or a cap altogether.
    return view.region(cloth if cloth.sum() > shares.sum() / 2 else shares, name)


def _hair_in(view: View, box: Box) -> Region:
    """The box holds the face too, and the segmenter may take the whole head."""
    view = view.closer(box)
    shares, skin = sigmoid(view.mask_in(box)), view.material("skin")
    # Where it took the hair alone, its hairline is finer than that of the materials.
    if (shares * skin).sum() > shares.sum() / 5:
        shares = np.minimum(shares, 1 - skin)
    return view.region(without_specks(shares), "hair")


def skin_or_hair(view: View, material: str, within: Region | None) -> Region:
    """The colorizer's cells are as large as a small face, so heads and hands get a closer look."""
    found = view.region(view.material(material), material)
    body = view.material("skin", "hair") * (1 if within is None else view.shares(within))
    count, labels = cv2.connectedComponents((body > _PERHAPS).view(np.uint8))
    patches = [Region(view.box, (labels == label).view(np.uint8)) for label in range(1, count)]
    for patch in sorted(patches, key=lambda patch: -patch.area)[:_MOST_PATCHES]:
        box = patch.trimmed().box.grown(*[round(view.encoded.cell_size / 2)] * 2).cut_to(view.box)
        if view.share_of(box) < _SMALL_PATCH:
            close = view.around(box)
            finer = close.region(close.material(material))
            found = (found - Region.filling(box)) | finer
    return found if within is None else found & within


def clothes_in(view: View, within: Region | None) -> Region:
    view = view if within is None else view.closer(within.box)
    found = view.region(view.material("clothes"))
    return found if within is None else found & within


def background_in(view: View, materials: tuple[str, ...], within: Region | None) -> Region:
    view = view if within is None else view.closer(within.box)
    found = view.region(behind_people(view, view.material(*materials)))
    return found if within is None else found & within
