"""The person under a click, and what stands beside or before them."""

import numpy as np

from photochrom.outline.boxes import share_in
from photochrom.outline.common_objects import CERTAIN, LIKELY
from photochrom.outline.maps import sigmoid
from photochrom.outline.region import Region, Thing
from photochrom.outline.view import View
from photochrom.outline.vocabulary import SEATS
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box

_MOST_TRIED = 4


def person_at(view: View, xy: Floats) -> Box | None:
    """The box of the surest person whose outline holds the pixel. In a group, boxes overlap."""
    around = [
        thing.box
        for thing in view.objects
        # DETR is never sure of a tiny figure, but the click speaks for it.
        if thing.name == "person" and (thing.score > LIKELY or view.is_small(thing.box))
        if Region.filling(thing.box).covers(xy)[0]
    ]
    for box in around[:_MOST_TRIED]:
        close = view.closer(box)
        if close.read(close.mask_in(box), xy) > 0:
            return box
    return None


def without_others(whole: View, view: View, shares: Floats, person: Box, xy: Floats) -> Floats:
    """A map over `view`, less the neighbours of the clicked person and the things they hold."""
    used = Region.of_map(view.box, 2 * shares - 1)
    others = [
        thing
        for thing in whole.objects
        if thing.score > CERTAIN
        and thing.box != person
        and used.share_in(Region.filling(thing.box)) > 0.02
        and (thing.name == "person" or _is_held(thing, person))
    ]
    for other in others[:_MOST_TRIED]:
        logits = view.mask_in(other.box)
        if view.read(logits, xy) < 0:
            # Two people's outlines overlap where they touch, and the surer one has it.
            lead = logits - view.mask_in(person).clip(min=0) * (other.name == "person")
            rest = np.minimum(shares, sigmoid(-lead))
            # What takes up most of the outline is what was clicked, at its very edge.
            shares = rest if other.name == "person" or rest.sum() > shares.sum() / 2 else shares
    return shares


def _is_held(thing: Thing, person: Box) -> bool:
    return thing.name not in SEATS and share_in(thing.box, person) > 0.9
