"""`Scan`: a scan after its treatment, with each of its prints encoded as if it stood alone."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from photochrom.controls.notes import Note
from photochrom.controls.outlines import Outline
from photochrom.controls.steps import Step
from photochrom.errors import ControlError
from photochrom.model.encoded import Encoded
from photochrom.model.engine import Model
from photochrom.outline.region import Region
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Condition, Print
from photochrom.photo.resample import fit
from photochrom.photo.stamp import read_stamp
from photochrom.photo.treatment import UNTREATED, Treatment
from photochrom.prints.condition import color_condition, condition_of, is_negative
from photochrom.prints.dyes import fading_of
from photochrom.prints.finding import find_prints
from photochrom.prints.stitched import MOST_PIXELS, Part, Stitched
from photochrom.prints.wide import encode_finely
from photochrom.restoring.filled import Filled
from photochrom.restoring.levels import levels_of
from photochrom.result import Settings
from photochrom.stack import Edit, Stack

_MASK_PIXELS = 12_000_000
_URGENCY: tuple[Condition, ...] = "gray", "faded", "color"


class Scan:
    """The treatment is taken as it is. `examined` finds the one that a new scan needs."""

    def __init__(self, model: Model, original: Photo, treatment: Treatment) -> None:
        self._model, self.original, self.treatment = model, original, treatment
        self.photo = treatment.apply(original)

    @classmethod
    def examined(cls, model: Model, original: Photo, asked: Treatment) -> "Scan":
        scan = cls(model, original, asked)
        if not asked.whole:
            scan.treatment = replace(asked, prints=find_prints(scan._whole))
        if not (scan.treatment.prints or asked.levels or asked.restore):
            return scan
        places = scan.treatment.prints or (Print.filling(original.box),)
        judged = _judged(places, scan._alone, asked, on_page=bool(scan.treatment.prints))
        if scan.treatment.prints:
            scan.treatment = replace(asked, prints=judged)
        else:
            scan.treatment = replace(asked, picture=judged[0])
        is_corrected = any(one.correction for one in judged)
        return cls(model, original, scan.treatment) if is_corrected else scan

    @cached_property
    def encoded(self) -> Encoded:
        """What colours the photo."""
        places = self.treatment.pictures
        if not places:
            return encode_finely(self._whole)
        faded = replace(self.treatment, prints=(), picture=None).apply(self.original)
        parts = [
            Part(
                place,
                Filled(alone, place.straightened(faded))
                if self._is_mended(place)
                else encode_finely(alone),
            )
            for place, alone in zip(places, self._alone, strict=True)
        ]
        return Stitched(self._whole, parts) if self.treatment.prints else parts[0].encoded

    @cached_property
    def scene(self) -> Encoded:
        """One look at all of the photo, whose chroma has the size of that of `encoded`."""
        if not isinstance(self.encoded, Stitched):
            return self.encoded
        return self._model.encode(self.photo, pixels=self.encoded.pixels)

    @cached_property
    def condition(self) -> Condition:
        """Negative if most prints are, and else that of the print that most needs work."""
        found = [one.condition for one in self.treatment.pictures]
        if not found:
            if self._is_whole_negative:
                return "negative"
            return color_condition(self._whole, self.photo.box, self.treatment)
        if 2 * found.count("negative") > len(found):
            return "negative"
        return next(condition for condition in _URGENCY if condition in found)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        # Not by `condition` where that can be helped, since it also looks at the colours.
        if self.treatment.pictures:
            is_all = self.condition == "negative"
        else:
            is_all = self._is_whole_negative
        if is_all:
            return (Note("negative", "this looks like a negative"),)
        return tuple(
            Note("negative", f"print {number} looks like a negative", None, *one.middle)
            for number, one in enumerate(self.treatment.prints, 1)
            if one.condition == "negative"
        )

    @cached_property
    def page_layer(self) -> Edit | None:
        """The photo's own colours, all over but on the prints that get new ones."""
        frame, places = self.photo.box, self.treatment.pictures
        colored = [one for one in places if not one.kept]
        if not places or (colored and not self.treatment.prints):
            return None
        size = fit(*frame.size, _MASK_PIXELS) if colored else (1, 1)
        mask = np.full(size[::-1], 255, np.uint8)
        for one in colored:
            mask &= ~one.mask(frame, size)
        step = Step("page", area=(Print.filling(frame).corners, *(one.polygon for one in colored)))
        return Edit("Page", step, Outline(frame, Region(frame, mask), follows_edges=False), None)

    def with_exact_page(self, stack: Stack) -> Stack:
        """A page layer that was made again from its polygons gets the very mask that it had."""
        if self.page_layer is None:
            return stack
        exact = self.page_layer.outline
        pages = (edit for edit in stack.edits if edit.step.kind == "page")
        return stack.put(
            *(replace(e, outline=replace(exact, brushes=e.outline.brushes)) for e in pages)
        )

    @cached_property
    def _is_whole_negative(self) -> bool:
        return not self.treatment.negative and is_negative(self._whole)

    @cached_property
    def _whole(self) -> Encoded:
        return self._encode(self.photo, self.treatment.picture)

    @cached_property
    def _alone(self) -> list[Encoded]:
        """Each print, straightened, or else the whole photo."""
        prints = self.treatment.prints
        return [self._encode(one.straightened(self.photo), one) for one in prints] or [self._whole]

    def _encode(self, photo: Photo, place: Print | None) -> Encoded:
        if place is not None and self._is_mended(place):  # its own colours have finer detail
            return self._model.encode(photo, pixels=MOST_PIXELS)
        return self._model.encode(photo)

    def _is_mended(self, place: Print) -> bool:
        return self.treatment.restore and place.condition == "faded"


def stored_treatment(output: Path) -> Treatment:
    """That in an output's stamp. Outputs from before there were treatments had none."""
    from pydantic import TypeAdapter  # slow to import

    try:
        with output.open("rb") as file:
            settings = TypeAdapter(Settings).validate_json(read_stamp(file)["Settings"])
    except (OSError, KeyError, ValueError):
        return UNTREATED  # following its steps will name the cause
    if settings.print is not None:
        raise ControlError(f"{output} is one print of a page; remake the page, and split that")
    return settings.treatment


def _judged(
    places: tuple[Print, ...], alone: list[Encoded], asked: Treatment, on_page: bool
) -> tuple[Print, ...]:
    """With the condition of each, its correction, and whether it keeps its colours."""
    boxes = [
        place.interior(encoded.box) if on_page else encoded.box
        for place, encoded in zip(places, alone, strict=True)
    ]
    conditions = [condition_of(*pair, asked) for pair in zip(alone, boxes, strict=True)]
    keeps: tuple[Condition, ...] = ()
    if asked.restore:
        keeps = ("color",)
    elif "gray" in conditions and not asked.include_color:
        keeps = "color", "faded"
    judged = []
    for place, encoded, box, condition in zip(places, alone, boxes, conditions, strict=True):
        if asked.restore and condition == "faded":
            correction = fading_of(encoded, box)
        else:
            correction = levels_of(encoded.photo.part(box)) if asked.levels else None
        kept = condition in keeps
        judged.append(replace(place, condition=condition, kept=kept, correction=correction))
    return tuple(judged)
