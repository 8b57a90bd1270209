"""Following all the controls of one call: a stack for each variant."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from photochrom.controls import strokes
from photochrom.controls.controls import Controls
from photochrom.controls.given_masks import GivenMask
from photochrom.controls.hint import Hint
from photochrom.controls.notes import Note
from photochrom.controls.outlines import Outline
from photochrom.controls.points import HintPoints
from photochrom.controls.steps import Step
from photochrom.controls.survey import is_survey
from photochrom.controls.text import instructions_in
from photochrom.errors import ControlError
from photochrom.layering.limits import Limits
from photochrom.layering.maker import LayerMaker, Made
from photochrom.outline import Region
from photochrom.photo.masks import read_mask
from photochrom.photo.painting import Mask
from photochrom.photo.reading import Picture
from photochrom.photo.resample import Box
from photochrom.stack import Edit, Stack

Click = tuple[Step, tuple[Hint, ...]]
"""A click or a stroke, with the hints that a result lists for it."""


class Follower:
    """Adds the layers of some controls to a stack, the weakest control first."""

    def __init__(self, maker: LayerMaker, controls: Controls, variants: int, seed: int) -> None:
        self._maker, self._controls, self._photo = maker, controls, maker.photo
        self._plain = Step("automatic", boldness=controls.boldness, objects=controls.objects)
        self._drawn = replace(self._plain, seed=int(seed), variants=int(variants))
        self._stacks: list[Stack] = []
        self._region = self._mask(controls.region, "the region mask")
        self._protect = self._mask(controls.protect, "the protect mask")
        self._masks = [mask for mask in (self._region, self._protect) if mask]
        self._limits = Limits()
        if self._region is not None:
            self._confine(area=self._region.polygons, mask=self._region.digest)

    def colorize(self) -> list[Stack]:
        maker, controls = self._maker, self._controls
        clicks, loose = self._clicks(may_survey=True)
        base = replace(self._drawn, text=controls.text if controls.objects else None)
        self._stacks = [Stack((edit,)) for edit in maker.whole(base)]
        self._add_variants(
            *maker.referenced(replace(self._drawn, kind="reference"), controls.references)
        )
        if loose.hints:
            match, _ = maker.matcher.match(controls.references)
            loose = replace(loose, references=match.digests if match else ())
            self._add_variants(maker.whole(loose, match.points if match else None), [])
        self._add_things(clicks)
        if self._protect is not None:
            self._add(Made([exact(self._protect.pixels, None)], []))
        return self._stacks

    def recolor(self, start: Stack, keep: Sequence[Hint]) -> list[Stack]:
        maker, controls = self._maker, self._controls
        if self._region is None and not controls.name_colors:
            raise ControlError("recolouring needs a region, or hints, strokes, text or a reference")
        self._stacks = [start.next_turn()] * self._drawn.variants
        steps = strokes.from_hints(
            Controls.of(keep).hints, self._photo, maker.encoded.cell_size / 2
        )
        protect = self._protect and self._protect.digest
        self._confine(protect=protect, keep=tuple(step.path for step in steps))
        self._limits = maker.limits(self._plain, {mask.digest: mask for mask in self._masks})
        clicks, loose = self._clicks(may_survey=False)
        if self._region is not None:
            clicks = self._redraw_region(Region.of(self._region.pixels), clicks, loose)
        else:
            step = replace(self._drawn, kind="reference")
            self._add_variants(*maker.referenced(step, controls.references, all_over=True))
            if loose.hints:
                self._add_variants(maker.whole(loose), [])
        if controls.objects and instructions_in(controls.text or "", True, True).setting:
            # Words such as "at sunset" speak of everything, so they need a layer for everything.
            step = replace(self._plain, kind="hints", text=controls.text)
            self._add(
                Made(
                    maker.confined([maker.setting(step, self._stacks[0])], self._limits.allowed), []
                )
            )
        self._add_things(clicks)
        return self._stacks

    def _clicks(self, may_survey: bool) -> tuple[list[Click], Step]:
        """The steps that get outlines, with their hints, and one with the hints that get none."""
        controls, encoded = self._controls, self._maker.encoded
        spacing, hints = encoded.cell_size / 2, controls.hints
        steps = strokes.from_hints(hints, self._photo, spacing)
        loose: tuple[Hint, ...] = ()
        if len(steps) > strokes.MOST_OUTLINED or (
            may_survey and is_survey(HintPoints.of(hints).xy, encoded.box, encoded.materials)
        ):
            loose, steps = hints, []
        given = [(hint,) for hint in hints] if len(steps) == len(hints) else []
        if controls.strokes is not None:
            steps += strokes.from_overlay(controls.strokes, self._photo, spacing)
        clicks = []
        for index, step in enumerate(steps):
            points = given[index] if index < len(given) else strokes.hints_of(step)
            if step.kind == "hints":
                loose += points
            else:
                clicks.append(
                    (replace(self._plain, kind="click", path=step.path, color=step.color), points)
                )
        return clicks, replace(self._drawn, kind="hints", hints=loose)

    def _redraw_region(self, region: Region, clicks: list[Click], loose: Step) -> list[Click]:
        """Unless only words steer it, since they change just what they name.

        Returns the clicks that lie in the region.
        """
        controls, maker = self._controls, self._maker
        inside = [
            (step, hints) for step, hints in clicks if region.covers(HintPoints.of(hints).xy).any()
        ]
        notes = [
            Note("conflict", "a hint outside the region is ignored", None, *step.path[0])
            for step, hints in clicks
            if (step, hints) not in inside
        ]
        hints = (*loose.hints, *(hint for _, hints in inside for hint in hints))
        points = HintPoints.of(hints).thinned(maker.encoded.cell_size / 8)
        if (clicks or loose.hints) and not region.covers(points.xy).any():
            raise ControlError("the hints and strokes all lie outside the region")
        match, reference_notes = maker.matcher.match(controls.references)
        notes += reference_notes
        matched = HintPoints() if match is None else match.points
        matched = matched[region.covers(matched.xy) > 0]
        if match is not None and not len(matched):
            notes.append(Note("no-match", "nothing in the reference resembles the region"))
        edits = []
        if len(points + matched) or not controls.name_colors:
            digests = match.digests if match and len(matched) else ()
            step = replace(self._drawn, kind="region", hints=hints, references=digests)
            shown = (
                *loose.hints,
                *matched.to_hints(maker.encoded.lightness, self._photo.box, "reference"),
            )
            drawn = maker.region(step, self._stacks[0], region, points + matched)
            edits = [replace(edit, hints=shown) for edit in drawn]
        self._add_variants(edits, notes)
        return inside

    def _add_things(self, clicks: list[Click]) -> None:
        maker, controls, allowed = self._maker, self._controls, self._limits.allowed
        words = replace(self._plain, kind="words")
        for who, look in controls.looks:
            self._add(maker.dressed(replace(words, text=who), look, self._stacks[0], allowed))
        if controls.text is not None:
            step = replace(words, text=controls.text)
            self._add(maker.worded(step, self._stacks[0], self._limits))
        for step, hints in clicks:
            edits = [replace(e, hints=hints) for e in maker.clicked(step, self._stacks[0], allowed)]
            lost = Note(
                "conflict", "a hint lies on a thing that is protected or kept", None, *step.path[0]
            )
            self._add(Made(edits, [] if edits else [lost]))

    def _add(self, made: Made) -> None:
        self._stacks = [self._with(stack, made.edits, made.notes) for stack in self._stacks]

    def _add_variants(self, edits: list[Edit], notes: list[Note]) -> None:
        """One of the edits for each stack, if there are any."""
        edits = self._maker.confined(edits, self._limits.allowed)
        self._stacks = [
            self._with(stack, edits[index : index + 1], notes)
            for index, stack in enumerate(self._stacks)
        ]

    def _with(self, stack: Stack, edits: Sequence[Edit], notes: Sequence[Note]) -> Stack:
        for edit in edits:
            masks = tuple(mask for mask in self._masks if mask.digest in edit.step.masks)
            stack = stack.put(replace(edit, turn=stack.turn, masks=masks))
        return replace(stack, notes=(*stack.notes, *notes))

    def _confine(self, **fields: Any) -> None:
        """Records limits in all the steps to come."""
        self._plain, self._drawn = (replace(s, **fields) for s in (self._plain, self._drawn))

    def _mask(self, picture: Picture | None, what: str) -> GivenMask | None:
        return None if picture is None else GivenMask(read_mask(picture, self._photo, what))


def exact(mask: Mask, color: str | None) -> Edit:
    """Exactly the pixels of a mask in a colour, or with None in the photo's own."""
    given = GivenMask(mask)
    step = Step(
        "exact" if color else "protect", area=given.polygons, color=color, mask=given.digest
    )
    outline = Outline(Box(0, 0, *mask.shape[::-1]), Region.of(mask))
    return replace(Edit.exact(step, outline), masks=(given,))
