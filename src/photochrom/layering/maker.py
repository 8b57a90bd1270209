"""`LayerMaker`: from one step to its layers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, reduce
from itertools import takewhile
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from photochrom.controls.captions import Phrase, read
from photochrom.controls.given_masks import GivenMask
from photochrom.controls.hint import parse_color, to_hex
from photochrom.controls.looks import Look
from photochrom.controls.notes import Note
from photochrom.controls.outlines import Outline
from photochrom.controls.points import HintPoints
from photochrom.controls.reference import Matcher
from photochrom.controls.steps import Step, Target
from photochrom.controls.surfaces import Surface
from photochrom.controls.text import (
    caveats,
    instructions_in,
    layer_name,
    not_found,
    person_in,
    query_of,
    wording_of,
)
from photochrom.errors import ControlError
from photochrom.instances.stage import Stage, Subject
from photochrom.layering import coloring
from photochrom.layering.limits import Limits
from photochrom.layering.page_outliner import PageOutliner
from photochrom.model.encoded import Encoded
from photochrom.model.sampling import Sampling
from photochrom.outline import Outliner, Region
from photochrom.outline.outliner import MOST_THINGS
from photochrom.photo import drawing
from photochrom.photo.color import Floats
from photochrom.photo.painting import Mask
from photochrom.photo.reading import Picture
from photochrom.photo.resample import Box, resize, values_at
from photochrom.prints.condition import is_gray
from photochrom.result import Result, Settings
from photochrom.stack import SAME_THING, Edit, Stack

_NO_MASKS: Mapping[str, GivenMask] = MappingProxyType({})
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
    """For one photo. `allowed` is that of `Limits`."""

    def __init__(
        self,
        encoded: Encoded,
        sampling: Sampling,
        scene: Callable[[], Encoded] | None = None,
        prints: Sequence[Box] = (),
    ) -> None:
        """`scene` gives MMC one look at the whole photo, if `encoded` is stitched from parts.

        `prints` are the boxes of those on a page.
        """
        self.encoded, self.photo, self._sampling = encoded, encoded.photo, sampling
        self.outliner = PageOutliner(encoded, prints) if prints else Outliner(encoded)
        self.matcher = Matcher(encoded)
        self._scene = scene
        self._outlines: dict[int, Region] = {}
        self.parts = lru_cache(MOST_THINGS)(self.outliner.parts)
        self.knows_things = False
        """Whether the detector has run, so that a click can be named "man's coat" at no cost."""

    @cached_property
    def stage(self) -> Stage:
        return Stage(self._scene() if self._scene else self.encoded)

    def make(
        self,
        step: Step,
        stack: Stack,
        references: Sequence[Picture] = (),
        masks: Mapping[str, GivenMask] = _NO_MASKS,
    ) -> Made:
        """The layers for any step, as it is recorded, on top of `stack`. `masks` are by digest."""
        limits = self.limits(step, masks)
        match step.kind:
            case "words":
                return self.worded(step, stack, limits)
            case "click":
                return Made(self.clicked(step, stack, limits.allowed), [])
            case "exact" | "protect" | "page" if limits.region is not None:
                return Made(
                    [Edit.exact(step, Outline(self.photo.box, Region.of(limits.region)))], []
                )
        match = self.matcher.match(references)[0] if step.references else None
        matched = match.points if match else HintPoints()
        notes: list[Note] = []
        match step.kind:
            case "original":
                variants = [Edit.original(self.photo.box)]
            case "scene":
                variants = [self.scene(step, stack.edits[0])]
            case "hints" if not step.hints:
                variants = [self.setting(step, stack)]
            case "automatic" | "hints":
                variants = self.whole(step, matched)
            case "reference":
                variants, notes = self.referenced(step, references, all_over=stack.turn > 0)
            case "region" if limits.region is not None:
                region = Region.of(limits.region)
                points = self._points(step) + matched[region.covers(matched.xy) > 0]
                variants = self.region(step, stack, region, points)
            case _:
                raise ControlError(f"a step of the kind {step.kind} needs an area")
        chosen = variants[step.variant - 1 : step.variant] or variants
        return Made(self.confined(chosen, limits.allowed), notes)

    def limits(self, step: Step, masks: Mapping[str, GivenMask] = _NO_MASKS) -> Limits:
        region, protect = (masks[key].pixels if key else None for key in (step.mask, step.protect))
        if region is None and step.area:
            region = drawing.filled(step.area, self.photo.box)
            if not region.any():
                raise ControlError("the selection lies outside the photo")
        kept = [self.selected(Target(path)) for path in step.keep]
        return Limits.of(self.photo, region, protect, kept)

    def whole(self, step: Step, more: HintPoints | None = None) -> list[Edit]:
        """Each variant of the automatic colours, or of those that hints give without outlines."""
        points = self._points(step) + (more or HintPoints())
        name = "Hints" if step.hints else "Automatic colour"
        edit = Edit(name, step, Outline.whole(self.photo.box), None, hints=step.hints)
        return self._variants(edit, self._draw(points, step))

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

    def scene(self, step: Step, base: Edit) -> Edit:
        """The colours of `base` as MMC's fusion changes them for words such as "sunset"."""
        before, setting = self._whole_chroma(base), step.text or ""
        (chroma,) = self.stage.refine([before], [], setting, setting, base.step.boldness)
        return Edit(setting, step, Outline.whole(self.photo.box), chroma)

    def setting(self, step: Step, stack: Stack) -> Edit:
        """A copy of all present colours, for MMC's stage to change when it runs on the turn."""
        chroma = coloring.chroma_of(self.shown(stack), self.photo.box)
        return Edit("Setting", step, Outline.whole(self.photo.box), chroma)

    def clicked(self, step: Step, stack: Stack, allowed: Mask | None = None) -> list[Edit]:
        """The layer for a click, a stroke or one of the things, unless `allowed` leaves nothing."""
        edit = self.outlined(step)
        if step.joins is None and step.level is None and (earlier := self.same_thing(edit, stack)):
            edit = joined(edit, earlier)
        return [self.colored(one, stack) for one in self.confined([edit], allowed)]

    def outlined(self, step: Step) -> Edit:
        """A click's layer, without colours yet."""
        *earlier, region = map(self.selected, (*(step.joins or ()), step.target))
        step = replace(step, surface=_SURFACES.get(region.name, "matte"))
        name = self.outliner.name_of(region) if self.knows_things else region.name
        region = reduce(lambda older, newer: newer | older, (*earlier, region))
        return Edit(name, step, Outline(self.photo.box, region), None)

    def selected(self, step: Step | Target) -> Region:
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

    def worded(self, step: Step, stack: Stack, limits: Limits) -> Made:
        """A layer for each phrase, but those that name a kept thing.

        A bare colour fills the region.
        """
        allowed = limits.allowed
        within = None if limits.region is None else Region.of(limits.region)
        if step.part is not None:
            return self.dressed(
                step, Look("look", {step.part: step.color or "gray"}), stack, allowed
            )
        uses_mmc = step.objects or step.described
        told = instructions_in(step.text or "", within is not None, uses_mmc)
        named = {index: phrase for index, phrase in told.phrases.items() if phrase.words}
        found = dict(zip(named, self._find(list(named.values()), within, stack), strict=True))
        edits, notes = [], told.notes
        for index, phrase in told.phrases.items():
            if step.phrase not in (None, index):
                continue
            is_plain = not (step.is_rolled or (step.described and phrase.ignored))
            color = step.color or (phrase.shade.name if phrase.shade and is_plain else None)
            wording = wording_of(phrase)
            if step.described and phrase.ignored:
                wording = wording.replace(phrase.text, phrase.wording, 1)
            own = replace(step, phrase=index, wording=wording, color=color)
            if index not in found and within is not None:
                filled = self.region(replace(own, kind="region", variants=1), stack, within)
                edits += self.confined(filled, allowed)
            elif not found[index]:
                notes.append(not_found(phrase, within is not None))
            else:
                outline = Outline(self.photo.box, _union(found[index]))
                edit = Edit(layer_name(phrase), replace(own, surface=phrase.surface), outline, None)
                (x, y), tone = self._middle(outline.draft)
                edit = replace(edit, notes=tuple(caveats(phrase, tone, x, y, uses_mmc)))
                is_kept = sum(outline.draft.share_in(thing) for thing in limits.kept) >= SAME_THING
                left = [] if is_kept else self.confined([edit], allowed)
                edits += [self.colored(one, stack) for one in left]
                if not left:
                    message = f'"{own.wording}" names a thing that is protected or kept'
                    notes.append(Note("conflict", message, phrase.text, x, y))
        if step.described and told.setting and step.phrase is None:
            if within is None:
                edits.append(self.scene(Step("scene", text=told.setting), stack.edits[0]))
            else:
                own = replace(step, kind="region", text=told.setting, phrase=0)
                edits += self.confined(self.region(own, stack, within), allowed)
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
                if name is not None and step.part in (None, part.name):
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
        """A region in the step's colour or words, or else each variant of new colours for it."""
        outline = Outline(self.photo.box, coloring.feathered(self.encoded, region), (), False)
        edit = Edit("Region", step, outline, None)
        if not step.is_rolled:
            return [self.colored(edit, stack)]
        return self._variants(edit, self._redrawn(edit, stack, points or HintPoints()))

    def colored(self, edit: Edit, stack: Stack) -> Edit:
        """With chroma for its step and its outline, as they are now."""
        step, encoded = replace(edit.step, colored_after=len(edit.outline.brushes)), self.encoded
        if step.kind in ("exact", "protect", "page"):
            return replace(edit, chroma=Edit.exact(step, edit.outline).chroma)
        edit = replace(edit, step=step)
        if step.color is not None:
            chroma, points = coloring.tinted(encoded, edit.outline.draft, step)
            hints = points.to_hints(encoded.lightness, encoded.box, "text")
            return replace(edit, chroma=chroma, hints=hints if step.text else edit.hints)
        if step.is_rolled:
            older = takewhile(lambda other: other.id != edit.id, stack.edits)
            chromas = self._redrawn(edit, replace(stack, edits=tuple(older)), self._points(step))
            return replace(edit, chroma=chromas[step.variant - 1])
        if step.described and step.text and step.phrase is not None:
            return replace(edit, chroma=self._described(edit.outline, step.text, step.phrase))
        return edit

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
        return is_gray(self.encoded, self.photo.box)

    @cached_property
    def best_guess(self) -> Edit:
        return self.whole(Step("automatic"))[0]

    def _points(self, step: Step) -> HintPoints:
        return HintPoints.of(step.hints).thinned(self.encoded.cell_size / 8)

    def _whole_chroma(self, base: Edit) -> Floats:
        """Of a layer that covers the photo, at the size that the networks work on."""
        chroma = base.chroma
        if chroma is None:
            own = self.shown(Stack((Edit.original(self.photo.box),)))
            chroma = coloring.chroma_of(own, self.photo.box)
        return resize(chroma, *self.encoded.size).copy()  # that of a project file is read-only

    def _described(self, outline: Outline, text: str, index: int) -> Floats:
        """Chroma over the outline's box, from MMC's close look at it with one phrase of a text.

        Words that name no object, such as "sunset", also go to the fusion, which knows them.
        """
        phrase = read(text).phrases[index]
        setting = "" if index in instructions_in(text, True, True).phrases else phrase.thing
        before, subject = self._whole_chroma(self.best_guess), Subject(outline.draft, 1.0, phrase)
        (chroma,) = self.stage.refine([before], [subject], phrase.wording, setting)
        return coloring.part_of(chroma, self.encoded.box, outline.box)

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


def joined(click: Edit, earlier: Edit) -> Edit:
    """Two clicks on one coat seldom give one outline, and the first one's rest would stay."""
    assert click.outline.region is not None
    region = click.outline.region | (earlier.outline.region or click.outline.region)
    return replace(click, outline=replace(earlier.outline, region=region, follows_edges=True))


def _union(regions: Sequence[Region]) -> Region:
    if not regions:
        raise ControlError("nothing stands out there; try a region instead")
    union = regions[0]
    for region in regions[1:]:
        union |= region
    return union
