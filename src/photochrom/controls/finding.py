"""Boxes for a named thing, from the detector's scores."""

from dataclasses import dataclass

import torch
from torch import Tensor

from photochrom.model.encoded import Encoded

_EVERYDAY = tuple(
    """person face hand arm hair hat car bus truck bicycle boat horse dog cat bird chair table bed
    sofa plate cup bottle food book bag door curtain lamp picture sign plant pillow laptop building
    wall floor sky grass water road trees""".split()
)
_SURE = 0.1
_LEAST = 0.033
"""Scores are low on gray photos. At this one, about one absent thing in seven is found."""


@dataclass(frozen=True)
class Found:
    """Boxes (K, 4) as left, top, right and bottom, in 0..1 across the scene."""

    boxes: Tensor
    """Of the thing, the surest first."""
    scores: Tensor
    others: Tensor
    """Of things with other names, which may stand in front of it."""

    def within(self, corners: Tensor) -> "Found":
        """The same boxes, in 0..1 across a part of the scene."""
        start, size = corners[:2].repeat(2), (corners[2:] - corners[:2]).repeat(2)
        return Found((self.boxes - start) / size, self.scores, (self.others - start) / size)


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=0).prod(-1)


def shared(first: Tensor, second: Tensor) -> Tensor:
    """The area (N, M) that each two boxes have in common."""
    low, high = first[:, None, :2].maximum(second[:, :2]), first[:, None, 2:].minimum(second[:, 2:])
    return area(torch.cat([low, high], -1))


def distinct(boxes: Tensor, scores: Tensor, nested: bool) -> Tensor:
    """Indices, best first, less boxes that repeat a better one or, unless `nested`, lie in it."""
    order = scores.argsort(descending=True)[: min(int((scores > 0).sum()), 60)]
    sizes = area(boxes[order])
    measure = sizes.maximum(sizes[:, None]) if nested else sizes.minimum(sizes[:, None])
    repeats = shared(boxes[order], boxes[order]) > 0.65 * measure
    kept: list[int] = []
    for index in range(len(order)):
        if not repeats[index, kept].any():
            kept.append(index)
    return order[kept]


def find(scene: Encoded, name: str, lenient: bool) -> Found:
    """A weak box counts only if no everyday word fits it better. `lenient` asks for less."""
    detector, proposals = scene.model.detector, scene.proposals
    logits = proposals.scores(detector.embed_names((name,)))[:, 0]
    usual = proposals.scores(detector.embed_names(_EVERYDAY)).amax(1)
    scores, margin = logits.sigmoid(), logits - usual
    plausible = (scores > _LEAST / (1 + lenient)) & (margin > -0.3 - lenient)
    chosen = distinct(proposals.boxes, scores * (plausible | (scores > _SURE)), nested=False)
    rivalry = usual.sigmoid() * (margin < -1.5)
    rivals = distinct(proposals.boxes, rivalry * (rivalry > _SURE), nested=True)
    return Found(proposals.boxes[chosen], scores[chosen], proposals.boxes[rivals])
