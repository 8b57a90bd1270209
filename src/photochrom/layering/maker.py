"""`LayerMaker`: from one step to its layers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from photochrom.controls.captions import Phrase
from photochrom.controls.hint import parse_color, to_hex
from photochrom.controls.looks import Look
from photochrom.controls.notes import Note
from photochrom.controls.outlines import Outline
from photochrom.controls.points import HintPoints
from photochrom.controls.reference import Matcher
from photochrom.controls.steps import Brush, Step
from photochrom.controls.surfaces import Surface
from photochrom.controls.text import (
    caveats,
    instructions_in,
    layer_name,
    not_found,
    person_in,
    query_of,
    shade_of,
    wording_of,
)
from photochrom.errors import ControlError
from photochrom.layering import coloring
from photochrom.model.encoded import Encoded
from photochrom.model.sampling import Sampling
from photochrom.outline import Outliner, Region
from photochrom.outline.outliner import MOST_THINGS
from photochrom.photo import drawing
from photochrom.photo.color import Floats
from photochrom.photo.painting import Mask
from photochrom.photo.reading import Picture
from photochrom.photo.resample import values_at
from photochrom.photo.toning import is_monochrome, shows_colors_of
from photochrom.result import Result, Settings
from photochrom.stack import SAME_THING, Edit, Stack

_SURFACES: dict[str, Surface] = {"iris": "iris"}
_BODY = ("hair", "beard", "face", "skin", "lips", "iris")
_ALIKE = (
    {"coat", "jacket", "uniform", "suit", "clothes"},
    {"dress", "gown", "skirt", "clothes"},
    {"shirt", "blouse", "sweater"},
    {"hat", "cap"},
)
"""Garments that the detector may name differently from one photo to the next."""


class Made(NamedTuple):
    edits: list[Edit]
    notes: list[Note]


class LayerMaker:
    """For one photo. `allowed`, a mask of its size, confines a layer exactly."""

    def __init__(self, encoded: Encoded, sampling: Sampling) -> None:
        self.encoded, self.photo, self._sampling = encoded, encoded.photo, sampling
        self.outliner, self.matcher = Outliner(encoded), Matcher(encoded)
        self._outlines: dict[int, Region] = {}
        self.parts = lru_cache(MOST_THINGS)(self.outliner.parts)
        self.knows_things = False
        """Whether the detector has run, so that a click can be named "man's coat" at no cost."""

    def make(self, step: Step, stack: Stack, references: Sequence[Picture] = ()) -> Made:
        """The layers for any step, as it is recorded, on top of `stack`."""
        area = drawing.filled(step.area, self.photo.box) if step.area else None
        if area is not None and not area.any():
            raise ControlError("the selection lies outside the photo")
        match step.kind:
            case "original":
                edits = [Edit.original(self.photo.box)]
            case "automatic" | "hints":
                edits = [self.whole(step)[step.variant - 1]]
            case "reference":
                edits, notes = self.referenced(step, references, all_over=stack.turn > 0)
                return Made(edits[step.variant - 1 : step.variant], notes)
            case "words":
                return self.worded(step, stack, area, area)
            case "click":
                edits = self.clicked(step, stack, area)
            case "region" if area is not None:
                match, _ = self.matcher.match(references if step.references else ())
                points = HintPoints.of(step.hints) + (match.points if match else HintPoints())
                points = points[values_at(area, self.photo.box, points.xy) > 0]
                edits = self.region(step, stack, Region.of(area), points)
                edits = edits[step.variant - 1 : step.variant] or edits
            case _ if area is not None:
                edits = [Edit.exact(step, Outline(self.photo.box, Region.of(area)))]
            case _:
                raise ControlError(f"a step of the kind {step.kind} needs an area")
        return Made(edits, [])

    def whole(self, step: Step, more: HintPoints | None = None) -> list[Edit]:
        """Each variant of the automatic colours, or of those that hints give without outlines."""
        points = HintPoints.of(step.hints).thinned(self.encoded.cell_size / 8)
        name = "Hints" if step.hints else "Automatic colour"
        edit = Edit(name, step, Outline.whole(self.photo.box), None, hints=step.hints)
        return self._variants(edit, self._draw(points + (more or HintPoints()), step))

    def referenced(self, step: Step, references: Sequence[Picture], all_over: bool = False) -> Made:
        """Each variant of what the references say of the things that they match."""
        match, notes = self.matcher.match(references)
        if match is None:
            return Made([], notes)
        frame = self.photo.box
        edit = Edit(
            "Reference",
            replace(step, references=match.digests),
            Outline.whole(frame) if all_over else Outline(frame, match.region, (), False),
            None,
            hints=match.points.to_hints(self.encoded.lightness, frame, "reference"),
        )
        return Made(self._variants(edit, self._draw(match.points, step)), notes)

    def clicked(self, step: Step, stack: Stack, allowed: Mask | None = None) -> list[Edit]:
        """The layer for a click, a stroke or one of the things, unless `allowed` leaves nothing."""
        region = self.selected(step)
        step = replace(step, surface=_SURFACES.get(region.name, "matte"))
        name = self.outliner.name_of(region) if self.knows_things else region.name
        edit = Edit(name, step, Outline(self.photo.box, region), None)
        if (earlier := self.same_thing(edit, stack)) and step.level is None:
            # Two clicks on one coat seldom give one outline, and the first's rest would stay.
            joined = region | (earlier.outline.region or region)
            edit = replace(
                edit, outline=replace(earlier.outline, region=joined, follows_edges=True)
            )
        return [self.colored(one, stack) for one in self.confined([edit], allowed)]

    def selected(self, step: Step) -> Region:
        outliner = self.outliner
        if step.thing is not None:
            things = outliner.things()
            if not 0 <= step.thing < len(things):
                raise ControlError("there is no such thing in the photo")
            whole = self._outlines.get(step.thing) or outliner.outline(things[step.thing])
            self._outlines[step.thing] = whole
            if step.part is None:
                return whole
            for part in self.parts(whole):
                if part.name == step.part:
                    return part
            raise ControlError(f"found no {step.part} on that {things[step.thing].name}")
        if len(step.path) > 1:
            return _union(outliner.along(np.array(step.path, np.float32)))
        choices = outliner.at(*step.path[0])
        if step.level is None:
            return choices.meant
        return choices.regions[min(max(step.level, 0), len(choices.regions) - 1)]

    def same_thing(self, click: Edit, stack: Stack) -> Edit | None:
        """The earlier click whose thing this one colours again, or in the same colour extends."""
        for edit in reversed(stack.composition.shown):
            is_aimed = click.lands_on(edit) or not click.step.path
            if edit.step.kind != "click" or not (is_aimed or edit.step.color == click.step.color):
                continue
            if edit.outline.share_in(click.outline) >= SAME_THING and not edit.is_part_of(click):
                return edit
        return None

    def worded(
        self,
        step: Step,
        stack: Stack,
        region: Mask | None = None,
        allowed: Mask | None = None,
        kept: Sequence[Region] = (),
    ) -> Made:
        """A layer for each phrase, but those that name a `kept` thing.

        Things are sought in `region`, and a bare colour fills it.
        """
        within = None if region is None else Region.of(region)
        if step.part is not None:
            return self.dressed(step, Look("look", {step.part: step.color or "gray"}), stack)
        told = instructions_in(step.text or "", within is not None, step.objects)
        named = {index: phrase for index, phrase in told.phrases.items() if phrase.words}
        found = dict(zip(named, self._find(list(named.values()), within, stack), strict=True))
        edits, notes = [], told.notes
        for index, phrase in told.phrases.items():
            if step.phrase not in (None, index):
                continue
            color = step.color or (phrase.shade and phrase.shade.name) or None
            own = replace(step, phrase=index, wording=wording_of(phrase), color=color)
            if index not in found and within is not None:
                filled = self.region(replace(own, kind="region", variants=1), stack, within)
                edits += self.confined(filled, allowed)
            elif not found[index]:
                notes.append(not_found(phrase, within is not None))
            else:
                outline = Outline(self.photo.box, _union(found[index]))
                edit = Edit(layer_name(phrase), replace(own, surface=phrase.surface), outline, None)
                (x, y), tone = self._middle(outline.draft)
                edit = replace(edit, notes=tuple(caveats(phrase, tone, x, y, step.objects)))
                is_kept = sum(outline.draft.share_in(thing) for thing in kept) >= SAME_THING
                left = [] if is_kept else self.confined([edit], allowed)
                edits += [self.colored(one, stack) for one in left]
                if not left:
                    message = f'"{own.wording}" names a thing that is protected or kept'
                    notes.append(Note("conflict", message, phrase.text, x, y))
        return Made(edits, notes)

    def dressed(self, step: Step, look: Look, stack: Stack, allowed: Mask | None = None) -> Made:
        """A layer for each part of the people whom the step picks, by its `text` or `thing`."""
        people = self.people(step)
        if not people:
            message = f'found nobody to get the look "{look.name}": "{step.text}"'
            return Made([], [Note("not-found", message, step.text)])
        edits, used = [], set()
        for person in people:
            for part in sorted(self.parts(person), key=lambda part: -part.area):
                alike = [name for group in _ALIKE if part.name in group for name in sorted(group)]
                name = next((name for name in (part.name, *alike) if name in look.colors), None)
                if name is not None:
                    used.add(name)
                    color = f"#{bytes(parse_color(look.colors[name])).hex()}"
                    surface = _SURFACES.get(part.name, "matte")
                    own = replace(step, part=part.name, color=color, surface=surface)
                    outline = Outline(self.photo.box, part)
                    edits.append(Edit(f"{look.name}: {part.name}", own, outline, None))
        notes = [
            Note("not-found", f'the look "{look.name}": found no {name} on that person', step.text)
            for name in look.colors
            if name not in used
        ]
        return Made([self.colored(edit, stack) for edit in self.confined(edits, allowed)], notes)

    def people(self, step: Step) -> list[Region]:
        if step.text is None:
            return [self.selected(replace(step, part=None))]
        return self.outliner.named(person_in(step.text))

    def look_of(self, result: Result, name: str, step: Step, clothes_only: bool) -> Look:
        """The colours that a result gives the person whom the step picks."""
        people = self.people(step)
        parts = self.parts(people[0]) if people else []
        left_out = _BODY if clothes_only else ("face",)  # the skin holds the face
        parts = [part for part in parts if part.name not in left_out]
        if not parts:
            raise ControlError(f"found no {'clothes' if clothes_only else 'person'} to take from")
        colors = to_hex(*coloring.typical_color(result, parts))
        return Look(name, {part.name: color for part, color in zip(parts, colors, strict=True)})

    def region(
        self, step: Step, stack: Stack, region: Region, points: HintPoints | None = None
    ) -> list[Edit]:
        """A region in the step's colour, or else each variant of new colours for it."""
        outline = Outline(self.photo.box, coloring.feathered(self.encoded, region), (), False)
        edit = Edit("Region", step, outline, None)
        if step.color is not None:
            return [self.colored(edit, stack)]
        return self._variants(edit, self._redrawn(edit, stack, points or HintPoints()))

    def recolored(self, edit: Edit, color: str) -> Edit:
        """The same outline in another colour: a hex code, or colour words."""
        step = edit.step
        if step.kind == "exact":
            color = f"#{bytes(shade_of(color).rgb).hex()}"
        wording = step.wording and step.wording.replace(step.color or color, color, 1)
        step = replace(step, color=color, wording=wording)
        return self.colored(replace(edit, step=step, notes=()), None)

    def stepped(self, click: Edit, by: int) -> Edit:
        """With the next larger or smaller of the outlines at its point."""
        if click.step.kind != "click" or len(click.step.path) != 1:
            raise ControlError("only a click has other outlines")
        choices = self.outliner.at(*click.step.path[0])
        level = (choices.index if click.step.level is None else click.step.level) + by
        if not 0 <= level < len(choices.regions):
            raise ControlError(f"that is the {'largest' if by > 0 else 'smallest'} outline there")
        (fresh,) = self.clicked(replace(click.step, level=level), Stack(()))
        fresh = replace(fresh, outline=replace(fresh.outline, brushes=click.outline.brushes))
        fresh = self.colored(fresh, None) if click.outline.brushes else fresh
        return replace(fresh, id=click.id, on=click.on, strength=click.strength, turn=click.turn)

    def colored(self, edit: Edit, stack: Stack | None) -> Edit:
        """With chroma for its step and its outline, as they are now."""
        step, encoded = edit.step, self.encoded
        if step.kind in ("exact", "protect"):
            return replace(edit, chroma=Edit.exact(step, edit.outline).chroma)
        if step.color is not None:
            chroma, points = coloring.tinted(encoded, edit.outline.draft, step)
            hints = points.to_hints(encoded.lightness, encoded.box, "text")
            return replace(edit, chroma=chroma, hints=hints if step.text else edit.hints)
        if step.kind == "region" and step.text is None and stack is not None:
            chromas = self._redrawn(edit, stack.without([edit.id]), HintPoints())
            return replace(edit, chroma=chromas[step.variant - 1])
        return edit

    def corrected(self, edit: Edit, brush: Brush, stack: Stack) -> Edit:
        """With a stroke taken from its mask, or added to it with colours there too."""
        outline, chroma = edit.outline.with_brush(brush), edit.chroma
        if not brush.adds:
            return replace(edit, outline=outline)
        if chroma is not None:
            chroma = coloring.part_of(chroma, edit.outline.box, outline.box)
        return self.colored(replace(edit, outline=outline, chroma=chroma), stack)

    def confined(self, edits: Sequence[Edit], allowed: Mask | None) -> list[Edit]:
        """Cut to what is allowed. Those of which nothing is left are dropped."""
        if allowed is None:
            return list(edits)
        kept = []
        for edit in edits:
            outline, chroma = edit.outline.cut_to(allowed, self.photo), edit.chroma
            if outline.draft.area:
                if chroma is not None:
                    chroma = coloring.part_of(chroma, edit.outline.box, outline.box)
                kept.append(replace(edit, outline=outline, chroma=chroma))
        return kept

    def shown(self, stack: Stack) -> Result:
        """What a stack looks like, with the best guess where a gray photo has no colour yet."""
        first = stack.edits[0]
        if first.chroma is None and self.is_gray:
            stack = stack.put(replace(self.best_guess, id=first.id))
        return Result(self.photo, stack, Settings(self.encoded.model.fingerprint))

    @cached_property
    def is_gray(self) -> bool:
        """Whether the photo is black-and-white or toned, and has no colours of its own."""
        if not is_monochrome(self.photo):
            return False
        guess = self.best_guess.chroma
        return guess is not None and not shows_colors_of(self.photo, guess)

    @cached_property
    def best_guess(self) -> Edit:
        return self.whole(Step("automatic"))[0]

    def _draw(self, points: HintPoints, step: Step) -> list[Floats]:
        draw = step.variants, step.seed, step.boldness, self._sampling
        return self.encoded.colorize(points if len(points) else None, None, None, *draw)

    def _redrawn(self, edit: Edit, stack: Stack, points: HintPoints) -> list[Floats]:
        region, under = edit.outline.draft, self.shown(stack)
        return coloring.redrawn(self.encoded, region, points, under, edit.step, self._sampling)

    def _variants(self, edit: Edit, chromas: Sequence[Floats]) -> list[Edit]:
        return [
            replace(edit, step=replace(edit.step, variant=number), chroma=chroma)
            for number, chroma in enumerate(chromas, 1)
        ]

    def _find(
        self, phrases: list[Phrase], within: Region | None, stack: Stack
    ) -> list[list[Region]]:
        if not phrases:
            return []
        queries = [query_of(phrase) for phrase in phrases]
        if within is not None:  # whoever draws a box round one coat and says "blue coat" means it
            queries = [replace(query, definite=True) for query in queries]
        by_color = any(phrase.current for phrase in phrases)
        chroma = coloring.chroma_of(self.shown(stack), self.photo.box) if by_color else None
        return self.outliner.each_named(queries, within, chroma)

    def _middle(self, region: Region) -> tuple[list[float], float]:
        """A region's innermost pixel, and its median lightness."""
        xy = region.inner_points(25)
        tones = values_at(self.encoded.lightness, self.encoded.box, xy)
        return xy[0].tolist(), float(np.median(tones))


def _union(regions: Sequence[Region]) -> Region:
    if not regions:
        raise ControlError("nothing stands out there; try a region instead")
    union = regions[0]
    for region in regions[1:]:
        union |= region
    return union
