"""Which things in a photo a phrase means, by their name, owner, number and place."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from photochrom.controls.backgrounds import background, is_background
from photochrom.controls.captions import PEOPLE, Phrase
from photochrom.controls.finding import Found, area, find, shared
from photochrom.controls.objects import Share, iris_in, object_in
from photochrom.model.classes import CLASSES
from photochrom.model.encoded import Encoded

MOST_INSTANCES = 8
_MOST_REMEMBERED = 48
_EYES = ("eye", "eyes", "iris", "irises")
# The detector scores these low, because "person" fits the same box better.
_GARMENTS = """clothes suit coat jacket uniform dress gown robe shirt blouse sweater skirt trousers
    pants suits coats jackets uniforms dresses shirts""".split()
_PATTERNS = "stripes dots spots checks squares pattern".split()
_OBJECTS = {*PEOPLE, *_GARMENTS, *(name.split()[-1] for name in CLASSES)}
T = TypeVar("T")


def is_object(phrase: Phrase) -> bool:
    """Whether colourless words name an object, as "an old truck" does and "dusk" does not."""
    last = phrase.thing.rpartition(" ")[2]
    return not _OBJECTS.isdisjoint((last, last.removesuffix("s"), last.removesuffix("es")))


class Things:
    def __init__(self, scene: Encoded) -> None:
        self.scene = scene
        self._memory: dict[Hashable, Any] = {}

    def named(self, phrase: Phrase, within: Share | None) -> list[Share]:
        """Cut to the region `within`, which is itself the thing of a phrase without a noun."""
        shares = (
            self._wholes(phrase, within) if phrase.words else [np.ones_like(self.scene.lightness)]
        )
        cut = (share if within is None else share * within for share in shares)
        return [share for share in cut if share.max() > (0.5 if phrase.words else 0)]

    def each_named(self, phrases: Sequence[Phrase], within: Share | None) -> list[list[Share]]:
        """As `named`, but "a red car and a blue car" are two cars, the larger one first."""
        shares = [self.named(phrase, within) for phrase in phrases]
        groups: dict[str, list[int]] = {}
        for index, phrase in enumerate(phrases):
            if phrase.words and not (phrase.place or phrase.owner or phrase.is_plural):
                groups.setdefault(phrase.thing, []).append(index)
        for indices in (group for group in groups.values() if len(group) > 1):
            several = self.named(replace(phrases[indices[0]], number=len(indices)), within)
            if len(several) > 1:
                several.sort(key=lambda share: -float(share.sum()))
                for turn, index in enumerate(indices):
                    shares[index] = several[turn : turn + 1]
        return shares

    def _wholes(self, phrase: Phrase, within: Share | None) -> list[Share]:
        if phrase.owner and phrase.words[-1] in _PATTERNS:
            return self._wholes(phrase.owner, within)
        scene, name = self.scene, phrase.thing
        if is_background(name):
            share = self._once(name, background, scene, name)
            if share is not None:
                return [share]
        # An owner or a region vouches for a thing, so a weaker box will do.
        lenient = within is not None or phrase.owner is not None or phrase.words[-1] in _GARMENTS
        found = self._once((name, lenient), find, scene, name, lenient)
        fitting = torch.tensor([within is None or _touches(b, within) for b in found.boxes]).bool()
        if phrase.owner:
            phrase, fitting = self._owned(phrase, phrase.owner, found, fitting)
        chosen = _choose(found, phrase, fitting)
        if phrase.words[-1] in _EYES:
            return [iris_in(scene, found.boxes[index]) for index in chosen]
        return [
            self._once((name, lenient, i), object_in, scene, found.boxes[i], found) for i in chosen
        ]

    def _owned(
        self, phrase: Phrase, owner: Phrase, found: Found, fitting: Tensor
    ) -> tuple[Phrase, Tensor]:
        owners = self._once((owner.thing, True), find, self.scene, owner.thing, True)
        if not len(owners.boxes):
            return replace(phrase, place=phrase.place or owner.place), fitting
        chosen = _choose(owners, owner, torch.tensor(True))
        theirs = fitting & (
            shared(found.boxes, owners.boxes[chosen]).amax(1) > area(found.boxes) / 2
        )
        phrase = replace(phrase, definite=not owner.is_plural)
        return phrase, theirs if theirs.any() or owner.place else fitting

    def _once(self, key: Hashable, work: Callable[..., T], *arguments: object) -> T:
        if key not in self._memory:
            if len(self._memory) >= _MOST_REMEMBERED:
                del self._memory[next(iter(self._memory))]
            self._memory[key] = work(*arguments)
        return cast(T, self._memory[key])


def _touches(box: Tensor, within: Share) -> bool:
    """Whether a box holds much of a region, or lies largely in it."""
    left, top, right, bottom = (box * torch.tensor(within.shape[::-1] * 2)).int().tolist()
    common = within[top : bottom + 1, left : right + 1]
    return bool(common.sum() > 0.3 * min(within.sum(), common.size))


def _choose(found: Found, phrase: Phrase, fitting: Tensor) -> list[int]:
    """The boxes that a phrase means, among those nearly as sure as the best."""
    scores = found.scores * fitting
    if not scores.any():
        return []
    enough = 0.2 if phrase.number or phrase.place else 0.4
    indices = (scores >= enough * scores.max()).nonzero()[:, 0]
    count = MOST_INSTANCES if phrase.is_plural or not phrase.definite else 1
    if phrase.place:
        boxes = found.boxes[indices]
        x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).T
        ranks = {"left": x, "right": -x, "middle": (x - 0.5).abs(), "top": y, "bottom": -y}
        ranks |= {"front": -area(boxes), "back": area(boxes)}
        indices = indices[ranks[phrase.place].argsort()]
        count = max((len(indices) + 1) // 2, 2) if phrase.is_plural else 1
    chosen: list[int] = indices[: min(phrase.number or count, MOST_INSTANCES)].tolist()
    return chosen
