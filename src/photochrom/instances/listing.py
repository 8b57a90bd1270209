"""Which objects a photo holds."""

from dataclasses import dataclass

import torch

from photochrom.controls.finding import Found, area, distinct, shared
from photochrom.model.classes import CLASSES
from photochrom.model.detector import Detector, Proposals

MOST_OBJECTS = 24
_LEAST_SCORE = 0.12
_LEAST_FOR_PEOPLE = 0.06
"""The detector scores people low, and they gain most from a close look."""
_PEOPLE = torch.tensor([CLASSES.index(name) for name in ("person", "face", "hand")])
_LEAST_AREA = 2e-4
_MOST_AREA = 0.85


@dataclass(frozen=True)
class Listed:
    kind: int
    """An index into CLASSES."""
    found: Found
    """Its own box and score come first, and then those of its kind."""


def list_objects(
    detector: Detector, proposals: Proposals, most: int = MOST_OBJECTS
) -> list[Listed]:
    """The surest first. What fills the frame is left out, since it has no closer look."""
    logits, kinds = proposals.scores(detector.embed_names(CLASSES)).max(1)
    scores, sizes = logits.sigmoid(), area(proposals.boxes)
    least = torch.where(torch.isin(kinds, _PEOPLE), _LEAST_FOR_PEOPLE, _LEAST_SCORE)
    usable = (scores > least) & (sizes > _LEAST_AREA) & (sizes < _MOST_AREA)
    chosen = distinct(proposals.boxes, scores * usable, nested=True)
    boxes, scores, kinds = proposals.boxes[chosen], scores[chosen], kinds[chosen]
    # A box around a row of people, or around half of one, repeats a surer box of its own kind.
    repeats = shared(boxes, boxes) > 0.8 * area(boxes).minimum(area(boxes)[:, None])
    kept = ~(repeats & (kinds == kinds[:, None])).tril(-1).any(1)
    boxes, scores, kinds = boxes[kept], scores[kept], kinds[kept]
    listed = []
    for index, kind in enumerate(kinds[:most].tolist()):
        twins = (kinds == kind).nonzero()[:, 0]
        order = torch.cat([torch.tensor([index]), twins[twins != index]])
        listed.append(Listed(kind, Found(boxes[order], scores[order], boxes[kinds != kind])))
    return listed
