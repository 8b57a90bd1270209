"""Boxes for named things, from the scores of OWL-ViT, which knows any name."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from photochrom.model.classes import CLASSES
from photochrom.model.encoded import Encoded
from photochrom.outline import vocabulary
from photochrom.outline.boxes import boxes_in, iou, share_in
from photochrom.outline.maps import sigmoid
from photochrom.outline.models import load_detector
from photochrom.outline.region import Thing
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box

SURE = 0.12
PLAUSIBLE = 0.045
"""Scores are low on gray photos. About one absent thing in thirteen reaches this one."""
DOUBTED = 0.06
"""What a common object needs where DETR, which knows its kind, has not seen one."""
VOUCHED = 0.02
"""Enough where something else speaks for a thing: its owner, or a region drawn round it."""
_RIVALRY = 0.5
"""The share of its lead in logits that a better name for a box takes from another."""
_CLEAR_LEAD = 1.0
_SAME_BOX = 0.55
_NESTED = 0.75
_PART_SCORE = 0.7
"""A child on a lap is nearly as sure as the adult. Half of a person is less sure than the whole."""
_MOST_CANDIDATES = 100
_LISTED_AREA = 2e-4, 0.85
"""Less is noise, and what fills the frame has no closer look."""


class Detections:
    """The detector's candidate boxes on a photo, or on a box of it."""

    def __init__(self, encoded: Encoded) -> None:
        self._detector = load_detector(encoded.model.device)
        self._proposals = self._detector.detect(encoded.leveled)
        self._frame = encoded.box
        self._boxes = boxes_in(encoded.box, self._proposals.boxes.numpy())

    def find(self, noun: str, least: float = PLAUSIBLE) -> list[Thing]:
        """Things of a singular noun, the surest first."""
        logits = self._logits((noun,))[:, 0]
        scores = self._scores(logits)
        # Where there is one, there are often more, which need less to be believed.
        enough = scores > (min(least, VOUCHED) if scores.max() > least else least)
        if noun.rpartition(" ")[2] in vocabulary.ON_THE_BODY:
            # These score low, and their names overlap: what fits "coat" best may be the suit.
            enough |= sigmoid(logits) > VOUCHED
        return _distinct(self._things(noun, scores, np.flatnonzero(enough)))

    def people(self, noun: str = "person", placed: bool = False) -> list[Thing]:
        """Those who may be called by a noun for people, the most fitting first.

        If the words have `placed` someone, the detector's guess at sex rules out only those
        who fit clearly worse than another.
        """
        head = noun.rpartition(" ")[2]
        sign = (head in vocabulary.MALE) - (head in vocabulary.FEMALE)
        leads = {index: sign * self._maleness[index] for index in self._people}
        fitting = [index for index, lead in leads.items() if lead >= 0]
        if placed or not fitting:
            best = min(max(leads.values(), default=0), 0) if placed else 0
            fitting = [index for index, lead in leads.items() if lead > best - _CLEAR_LEAD]
        scores = sigmoid(self._kinds.max(1) if noun == "person" else self._logits((noun,))[:, 0])
        return sorted(self._things(noun, scores, fitting), key=lambda person: -person.score)

    def kind_of(self, person: Thing) -> str:
        """For one of `people`: man, woman, boy or girl, or else person if that is unclear."""
        index = self._boxes.index(person.box)
        if abs(self._maleness[index]) < _CLEAR_LEAD:
            return "person"
        return vocabulary.KINDS_OF_PEOPLE[int(self._kinds[index].argmax())]

    def listed(self, names: tuple[str, ...] = CLASSES) -> list[Thing]:
        """Every sure object, under the one of `names` that fits it best, the surest first."""
        logits = self._logits(names)
        if "person" in names:  # the detector would rather say "man" or "girl"
            logits[:, names.index("person")] = self._kinds.max(1)
        least, most = (share * self._frame.area for share in _LISTED_AREA)
        rows = zip(logits.argmax(1), sigmoid(logits.max(1)).tolist(), self._boxes, strict=True)
        return _distinct(
            Thing(names[kind], score, box)
            for kind, score, box in rows
            if score > SURE and least < box.area < most
        )

    def name_of(self, box: Box, names: tuple[str, ...], least: float) -> str | None:
        """The name that best fits the candidates that nearly are this box."""
        overlaps = np.array([iou(box, other) for other in self._boxes])
        scores = sigmoid(self._logits(names)) * (overlaps > _SAME_BOX)[:, None]
        return names[scores.max(0).argmax()] if scores.max() > least else None

    @cached_property
    def _kinds(self) -> Floats:
        return self._logits(vocabulary.KINDS_OF_PEOPLE)

    @cached_property
    def _maleness(self) -> Floats:
        """By how many logits "man" or "boy" leads "woman" and "girl"."""
        _, man, woman, boy, girl = self._kinds.T
        return np.asarray(np.maximum(man, boy) - np.maximum(woman, girl))

    @cached_property
    def _people(self) -> list[int]:
        scores = self._scores(self._kinds.max(1))
        people = _distinct(self._things("person", scores, np.flatnonzero(scores > PLAUSIBLE)))
        return [self._boxes.index(person.box) for person in people]

    @cached_property
    def _rival(self) -> Floats:
        return np.asarray(self._logits(vocabulary.EVERYDAY).max(1))

    def _logits(self, names: tuple[str, ...]) -> Floats:
        """(boxes, names)."""
        return np.asarray(self._proposals.scores(self._detector.embed_names(names)).numpy())

    def _scores(self, logits: Floats) -> Floats:
        return sigmoid(logits - _RIVALRY * (self._rival - logits).clip(min=0))

    def _things(self, name: str, scores: Floats, indices: Iterable[int]) -> list[Thing]:
        return [Thing(name, float(scores[index]), self._boxes[index]) for index in indices]


def _repeats(thing: Thing, surer: list[Thing]) -> bool:
    """Whether a box is that of a surer thing, a part of one, or a row of several."""
    kind = [other for other in surer if other.name == thing.name]
    far_surer = [other.box for other in kind if thing.score < _PART_SCORE * other.score]
    return (
        any(iou(thing.box, other.box) > _SAME_BOX for other in surer)
        or any(max(share_in(thing.box, b), share_in(b, thing.box)) > _NESTED for b in far_surer)
        or sum(share_in(other.box, thing.box) > _NESTED for other in kind) > 1
    )


def _distinct(things: Iterable[Thing]) -> list[Thing]:
    """Non-maximum suppression. The surest comes first."""
    kept: list[Thing] = []
    for thing in sorted(things, key=lambda thing: -thing.score)[:_MOST_CANDIDATES]:
        if not _repeats(thing, kept):
            kept.append(thing)
    return kept
