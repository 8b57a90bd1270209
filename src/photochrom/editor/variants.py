"""The colour under all layers: the photo's own, or a numbered variant at some boldness."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from photochrom.controls.steps import Step
from photochrom.layering.maker import LayerMaker
from photochrom.model.config import BOLDNESS
from photochrom.photo.resample import Box
from photochrom.project import Work
from photochrom.stack import Edit

DRAWN_TOGETHER = 3
"""Variants 2 to 4 come from seed 0, the next three from seed 1, and so on."""
_STOPS = (0.0, 0.15, 0.3, BOLDNESS, 1.0)
"""Previews of a dragged boldness are interpolated between these. Colour grows fastest near 0."""
_MOST_REMEMBERED = 12


class Variants:
    """A variant follows from its number and the boldness, so only the chosen one is stored."""

    def __init__(self, maker: Callable[[], LayerMaker], box: Box, weights: str) -> None:
        self._own, self._weights = Edit.original(box), weights
        self._draws = lru_cache(_MOST_REMEMBERED)(lambda step: maker().whole(step))
        self._scenes = lru_cache(_MOST_REMEMBERED)(lambda step, base: maker().scene(step, base))

    def chosen(self, work: Work) -> int | None:
        """0 for the photo's own colours, and None for a draw that has no number here."""
        base = work.stack.edits[0]
        if base.chroma is None:
            return 0
        if work.settings.weights != self._weights or base.step.variant > DRAWN_TOGETHER + 1:
            return None
        return 1 if base.step.variant == 1 else base.step.seed * DRAWN_TOGETHER + base.step.variant

    def numbered(self, work: Work, number: int) -> Work:
        if number == 0:
            return self._on(work, self._own)
        step = Step("automatic", boldness=work.settings.boldness)
        if number > 1:
            seed, index = divmod(number - 2, DRAWN_TOGETHER)
            step = replace(step, seed=seed, variant=index + 2, variants=DRAWN_TOGETHER + 1)
        work = replace(work, settings=replace(work.settings, seed=step.seed, variant=number))
        return self._on(work, self._drawn(step))

    def redrawn(self, work: Work, boldness: float) -> Work:
        """The same variant, at a boldness."""
        work = replace(work, settings=replace(work.settings, boldness=boldness))
        if (base := work.stack.edits[0]).chroma is None:
            return self.numbered(work, 0)
        old = base.step
        step = Step("automatic", seed=old.seed, variant=old.variant, variants=old.variants)
        return self._on(work, self._drawn(replace(step, boldness=boldness)))

    def prepare_stops(self, work: Work) -> None:
        for stop in _STOPS:
            self.redrawn(work, stop)

    def interpolated(self, work: Work, boldness: float) -> Work:
        """Nearly what `redrawn` gives, with no pass of the network once the stops are drawn."""
        index = min(bisect(_STOPS, boldness), len(_STOPS) - 1)
        low, high = _STOPS[index - 1], _STOPS[index]
        share = (boldness - low) / (high - low)
        ends = (self.redrawn(work, stop).stack.edits for stop in (low, high))
        mixed = [
            replace(one, chroma=one.chroma + (other.chroma - one.chroma) * share)
            for one, other in zip(*ends, strict=True)
            if one.chroma is not other.chroma and one.chroma is not None
            if other.chroma is not None
        ]
        return replace(work, stack=work.stack.put(*mixed))

    def _drawn(self, step: Step) -> Edit:
        drawn: list[Edit] = self._draws(replace(step, variant=1))
        return drawn[step.variant - 1]

    def _on(self, work: Work, base: Edit) -> Work:
        """Words for the whole scene change the colours under them, so they follow a new base."""
        scenes = [
            replace(edit, chroma=self._scenes(edit.step, base).chroma)
            for edit in work.stack.edits
            if edit.step.kind == "scene"
        ]
        stack = work.stack.put(replace(base, id=work.stack.edits[0].id), *scenes)
        return replace(work, stack=stack, settings=replace(work.settings, weights=self._weights))
