"""Which things in a photo a phrase means, by their name, owner, number and place."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from photochrom.hints.backgrounds import background, is_background
from photochrom.hints.captions import Phrase
from photochrom.hints.finding import Found, area, find, shared
from photochrom.hints.objects import Share, iris_in, object_in
from photochrom.model.engine import Scene

MOST_INSTANCES = 8
_MOST_REMEMBERED = 48
_EYES = ("eye", "eyes", "iris", "irises")
# The detector scores these low, because "person" fits the same box better.
_GARMENTS = """clothes suit coat jacket uniform dress gown robe shirt blouse sweater skirt trousers
    pants suits coats jackets uniforms dresses shirts""".split()
T = TypeVar("T")


class Things:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._memory: dict[Hashable, Any] = {}

    def named(self, phrase: Phrase, within: Share | None) -> list[Share]:
        """Cut to the region `within`, which is itself the thing of a phrase without a noun."""
        shares = (
            self._wholes(phrase, within) if phrase.words else [np.ones_like(self.scene.lightness)]
        )
        cut = (share if within is None else share * within for share in shares)
        return [share for share in cut if share.max() > (0.5 if phrase.words else 0)]

    def _wholes(self, phrase: Phrase, within: Share | None) -> list[Share]:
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
