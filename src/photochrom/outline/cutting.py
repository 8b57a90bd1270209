"""From a detected thing, a box or a material to its outline."""

from collections.abc import Callable

import cv2
import numpy as np

from photochrom.outline import vocabulary as nouns
from photochrom.outline.detection import PLAUSIBLE, SURE, Detections, share_in
from photochrom.outline.garments import garment_at
from photochrom.outline.maps import sigmoid, without_specks
from photochrom.outline.own_color import with_own_color
from photochrom.outline.region import Region, Thing
from photochrom.outline.view import View
from photochrom.photo.resample import Box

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
    if head not in nouns.WORN:
        whole = thing_in(view, thing.box, thing.name)
        return with_own_color(whole, view.photo, 2 * view.encoded.cell_size)
    garment = _garment_in(view, thing.box, thing.name)
    if garment and thing.score < PLAUSIBLE:
        # So weak a box may hold only a half of the garment, and a click finds the rest.
        xy = garment.inner_points(1)[0]
        clicked = view.region(garment_at(view, xy, *view.masks_at(xy)))
        if garment.share_in(clicked) > 0.75 and clicked.area < 4 * garment.area:
            garment |= clicked
    # A toy in the arms, a tie or a bag covers a part of it.
    for other in detections(view).listed(nouns.EVERYDAY):
        on_it = other.box.area < thing.box.area / 2 and share_in(other.box, thing.box) > 0.75
        if on_it and other.name not in (*nouns.NOT_COVERING, head):
            garment -= thing_in(view, other.box, other.name)
    return with_own_color(garment, view.photo, 2 * view.encoded.cell_size)


def thing_in(view: View, box: Box, name: str) -> Region:
    view = view.closer(box)
    return view.region(without_specks(sigmoid(view.mask_in(box))), name)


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


def material_in(view: View, materials: tuple[str, ...], within: Region | None) -> Region:
    """All that is of some of the colorizer's materials."""
    view = view if within is None else view.closer(within.box)
    found = view.region(view.material(*materials))
    return found if within is None else found & within
