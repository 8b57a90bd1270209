"""Boxes for named things, from the detector's scores."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from photochrom.model.classes import CLASSES
from photochrom.model.encoded import Encoded
from photochrom.outline import vocabulary
from photochrom.outline.region import Thing
from photochrom.outline.view import sigmoid
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box

SURE = 0.12
PLAUSIBLE = 0.05
"""Scores are low on gray photos. About one absent thing in twelve reaches this one."""
VOUCHED = 0.02
"""Enough where something else speaks for a thing: its owner, or a region drawn round it."""
_RIVALRY = 0.5
"""The share of its lead in logits that a better name for a box takes from another."""
_REPEAT = 0.65
_MOST_CANDIDATES = 100
_LISTED_AREA = 2e-4, 0.85
"""Less is noise, and what fills the frame has no closer look."""


class Detections:
    """The detector's 576 candidate boxes on a photo, or on a box of it."""

    def __init__(self, encoded: Encoded) -> None:
        self._detector, self._proposals = encoded.model.detector, encoded.proposals
        self._frame = encoded.box
        corners = self._proposals.boxes.numpy().reshape(-1, 2, 2) * encoded.box.size
        low = np.minimum(np.rint(corners[:, 0]), np.subtract(encoded.box.size, 1))
        corners = np.hstack([low, np.maximum(np.rint(corners[:, 1]), low + 1)]).astype(int)
        self._boxes = [Box(*row).moved(*encoded.box[:2]) for row in corners.tolist()]

    def find(self, noun: str, least: float = PLAUSIBLE) -> list[Thing]:
        """The surest first."""
        logits = self._logits((noun,))[:, 0]
        scores = sigmoid(logits - _RIVALRY * (self._rival - logits).clip(min=0))
        return self._things(noun, scores, self._distinct(scores, least))

    def people(self, noun: str = "person") -> list[Thing]:
        """Those who may be called by one of `vocabulary.PEOPLE`, the most fitting first."""
        chosen = self._people
        kinds = dict(zip(vocabulary.KINDS_OF_PEOPLE, self._kinds.T, strict=True))
        maleness = np.maximum(kinds["man"], kinds["boy"]) - np.maximum(
            kinds["woman"], kinds["girl"]
        )
        head = noun.rpartition(" ")[2]
        if head in vocabulary.MALE or head in vocabulary.FEMALE:
            fits = maleness if head in vocabulary.MALE else -maleness
            chosen = [index for index in chosen if fits[index] > 0]
        general = head in ("person", "persons", "people", "everyone")
        scores = sigmoid(self._kinds.max(1) if general else self._logits((noun,))[:, 0])
        return self._things(noun, scores, sorted(chosen, key=lambda index: -scores[index]))

    def listed(self, names: tuple[str, ...] = CLASSES) -> list[Thing]:
        """Every sure object, under the one of `names` that fits it best, the surest first."""
        logits = self._logits(names).copy()
        if "person" in names:  # the detector would rather say "man" or "girl"
            logits[:, names.index("person")] = self._kinds.max(1)
        scores, kinds = sigmoid(logits.max(1)), logits.argmax(1)
        things: list[Thing] = []
        for index in np.argsort(-scores)[:_MOST_CANDIDATES]:
            thing = Thing(names[kinds[index]], float(scores[index]), self._boxes[index])
            fits = _LISTED_AREA[0] < thing.box.area / self._frame.area < _LISTED_AREA[1]
            if thing.score > SURE and fits and not any(_repeats(thing, kept) for kept in things):
                things.append(thing)
        return things

    def name_of(self, box: Box, names: tuple[str, ...]) -> str | None:
        """The name that best fits the candidates that nearly are this box."""
        overlaps = np.array([iou(box, other) for other in self._boxes])
        scores = sigmoid(self._logits(names)) * (overlaps * (overlaps > 0.5))[:, None]
        return names[scores.max(0).argmax()] if scores.max() > VOUCHED else None

    @cached_property
    def _kinds(self) -> Floats:
        return self._logits(vocabulary.KINDS_OF_PEOPLE)

    @cached_property
    def _people(self) -> list[int]:
        logits = self._kinds.max(1)
        scores = sigmoid(logits - _RIVALRY * (self._rival - logits).clip(min=0))
        return self._distinct(scores, PLAUSIBLE)

    @cached_property
    def _rival(self) -> Floats:
        return np.asarray(self._logits(vocabulary.EVERYDAY).max(1))

    def _logits(self, names: tuple[str, ...]) -> Floats:
        """(576, names)."""
        return np.asarray(self._proposals.scores(self._detector.embed_names(names)).numpy())

    def _distinct(self, scores: Floats, least: float) -> list[int]:
        """Non-maximum suppression: indices, the best first, of boxes that repeat no better one."""
        kept: list[int] = []
        for index in np.argsort(-scores)[: min((scores > least).sum(), _MOST_CANDIDATES)].tolist():
            if not any(_same(scores, self._boxes, index, other) for other in kept):
                kept.append(index)
        return kept

    def _things(self, name: str, scores: Floats, indices: Sequence[int]) -> list[Thing]:
        return [Thing(name, float(scores[index]), self._boxes[index]) for index in indices]


def iou(first: Box, second: Box) -> float:
    common = first.cut_to(second).area
    return common / (first.area + second.area - common)


def share_in(inner: Box, outer: Box) -> float:
    return inner.cut_to(outer).area / inner.area


def _same(scores: Floats, boxes: list[Box], index: int, better: int) -> bool:
    """A box in another of its kind, or round one, is a repeat unless it is itself sure."""
    box, other = boxes[index], boxes[better]
    nested = max(share_in(box, other), share_in(other, box)) > _REPEAT
    return iou(box, other) > 0.5 or (nested and scores[index] < SURE)


def _repeats(thing: Thing, better: Thing) -> bool:
    """A box round a row of people, or round half of one, repeats a surer box of its kind."""
    nested = max(share_in(thing.box, better.box), share_in(better.box, thing.box)) > 0.9
    return iou(thing.box, better.box) > _REPEAT or (nested and thing.name == better.name)
