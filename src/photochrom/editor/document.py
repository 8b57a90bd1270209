"""One open photo: its history, and what each command does to its work.

Every step keeps the colours that it gave, so a new one never changes another object's.
"""

import io
import secrets
from dataclasses import replace
from functools import cached_property

import numpy as np
from PIL import Image

from photochrom.controls.hint import Hint
from photochrom.editor import drawing, messages
from photochrom.errors import ControlError
from photochrom.photo.painting import Layer, Mask
from photochrom.photo.photo import Photo
from photochrom.photo.reading import decode
from photochrom.photo.toning import is_monochrome
from photochrom.photo.writing import to_8_bits
from photochrom.project import MOST_STEPS, Kind, Project, Source, Step, Work, name_of
from photochrom.result import MOST_VARIANTS, Result, check_adjustment
from photochrom.session import Colorizer, Session

MOST_UNDOS = 200
_MORE = 3


class Document:
    def __init__(self, colorizer: Colorizer, source: Source, work: Work | None = None) -> None:
        self._colorizer, self.source = colorizer, source
        if work is None:
            session = self.session
            first = session.colorize()[0] if is_monochrome(source.photo) else session.original()
            work = Work(first.layers, first.settings)
        self._history, self._now = [work], 0
        self._variants: dict[tuple[bytes, ...], list[tuple[Layer, ...]]] = {}
        self.revision = secrets.token_hex(4)

    @cached_property
    def session(self) -> Session:
        return self._colorizer.open(self.source.photo)

    @property
    def work(self) -> Work:
        return self._history[self._now]

    @property
    def project(self) -> Project:
        return Project(self.source, self.work)

    @property
    def can_travel(self) -> tuple[bool, bool]:
        """Back and forward."""
        return self._now > 0, self._now + 1 < len(self._history)

    def apply(self, command: messages.Command) -> None:
        work = self.work
        match command:
            case messages.Travel():
                step = 1 if command.do == "redo" else -1
                self._now = min(max(self._now + step, 0), len(self._history) - 1)
                self.revision = secrets.token_hex(4)
                return
            case messages.SetMarks():
                gone = {*command.delete, *(mark.id for mark in command.put)}
                work = replace(work, steps=tuple(s for s in work.steps if s.id not in gone))
                for mark in command.put:
                    work = self._with_mark(work, mark)
                work = self._settled(work)
            case messages.SetText():
                work = replace(_without(work, "text"), off=work.off - {"text"})
                if text := command.text.strip():
                    work = _with(work, Step("text", "text", text=text))
                work = self._settled(work, retype=True)
            case messages.RemoveReference():
                kept = (p for p in self.references if name_of(p, "reference") != command.name)
                work = self._with_references(tuple(kept))
            case messages.SetSwitch():
                off = work.off - {command.control} if command.on else work.off | {command.control}
                work = self._settled(replace(work, off=off))
            case messages.Adjust():
                check_adjustment(command.saturation, command.warmth)
                settings = replace(
                    work.settings, saturation=command.saturation, warmth=command.warmth
                )
                work = replace(work, settings=settings)
            case messages.ChooseVariant():
                work = self.with_variant(command.index)
            case messages.Recolor():
                work = self._recolored(command)
        self._commit(work)

    def add_reference(self, data: bytes) -> None:
        small = to_8_bits(decode(io.BytesIO(data)).within(400_000).rgb())
        file = io.BytesIO()
        Image.fromarray(small).save(file, "JPEG", quality=95, subsampling="4:4:4")
        self._commit(
            self._with_references(tuple(dict.fromkeys((*self.references, file.getvalue()))))
        )

    @property
    def references(self) -> tuple[bytes, ...]:
        return tuple(picture for step in self.work.steps for picture in step.pictures)

    @property
    def ground(self) -> tuple[Layer, ...]:
        """The colours under all edits, of which the variants are alternatives."""
        return next((s.layers for s in self.work.active("reference") if s.layers), self.work.base)

    @property
    def variants(self) -> list[tuple[Layer, ...]]:
        return self._variants.setdefault(_guiding(self.work), [self.ground])

    def more_variants(self) -> None:
        variants = self.variants
        if len(variants) + _MORE > MOST_VARIANTS:
            raise ControlError(f"that is the limit of {MOST_VARIANTS} variants; try a hint instead")
        references = _photos(_guiding(self.work))
        results = self.session.colorize(
            reference=references, variants=_MORE + 1, seed=len(variants)
        )
        known = [stack[0].chroma for stack in variants if stack[0].chroma is not None]
        best = results[0].layers[0].chroma
        assert best is not None
        variants += [r.layers for r in results[any(np.array_equal(best, c) for c in known) :]]

    def with_variant(self, index: int) -> Work:
        if index >= len(self.variants):
            raise ControlError("there is no such variant")
        work, layers = self.work, self.variants[index]
        if not _guiding(work):
            return replace(work, base=layers)
        steps = (replace(s, layers=layers) if s.kind == "reference" else s for s in work.steps)
        return replace(work, steps=tuple(steps))

    def instance_mask(self, index: int) -> Mask:
        instances = self.session.instances()
        if not 0 <= index < len(instances):
            raise ControlError("there is no such object")
        return self.session.mask_of(instances[index])

    def _commit(self, work: Work) -> None:
        if len(work.steps) > MOST_STEPS:
            raise ControlError(f"a photo holds at most {MOST_STEPS} marks and edits; erase some")
        text = next((step.text for step in work.active("text")), None)
        settings = replace(
            work.settings, text=text, references=len(_guiding(work)), edits=len(work.steps)
        )
        self._history = [
            *self._history[: self._now + 1][-MOST_UNDOS:],
            replace(work, settings=settings),
        ]
        self._now = len(self._history) - 1
        self.revision = secrets.token_hex(4)

    def _under(self, work: Work) -> Result:
        """What a new step is made on: without the adjustments, which apply above it."""
        return Result(self.source.photo, work.layers, work.settings)

    def _clicked(self, work: Work, but: str | None = None) -> list[Hint]:
        steps = (step for step in work.active("hint") if step.color != but)
        hints = [hint for step in steps for hint in drawing.hints_along(step, self.session.size)]
        return [replace(hint, radius=None) for hint in hints[:: len(hints) // 5000 + 1]]

    def _with_mark(self, work: Work, mark: messages.Mark) -> Work:
        paths = tuple(tuple(path) for path in mark.paths)
        step = Step(mark.id, mark.kind, paths, mark.radius, mark.color.lower())
        if mark.kind != "protect":
            work = replace(work, off=work.off - {"strokes"})
        session, under = self.session, self._under(work)
        if mark.kind == "hint":
            if not (hints := drawing.hints_along(step, session.size)):
                return work
            after = session.recolor(under, hints=hints, keep=self._clicked(work, step.color))[0]
        else:
            if not (mask := drawing.brushed(step, session.size)).any():
                return work
            after = session.paint(under, mask, step.color if mark.kind == "exact" else None)
        return _with(work, replace(step, layers=after.layers[len(under.layers) :]))

    def _with_references(self, pictures: tuple[bytes, ...]) -> Work:
        work = replace(_without(self.work, "reference"), off=self.work.off - {"reference"})
        if pictures:
            result = self.session.colorize(reference=_photos(pictures))[0]
            layers = result.layers if result.hints else ()
            work = _with(work, Step("reference", "reference", pictures=pictures, layers=layers))
        return self._settled(work)

    def _recolored(self, command: messages.Recolor) -> Work:
        work, session, region = self.work, self.session, tuple(command.region)
        if command.instance is not None:
            mask = self.instance_mask(command.instance)
        elif len(region) == 1:
            mask = session.select(*region[0])
        else:
            mask = drawing.filled(region, session.size)
        if not mask.any():
            raise ControlError("nothing is selected; try a box or the lasso")
        under, text = self._under(work), command.text.strip() or None
        seed = secrets.randbelow(2**31)
        # A picked colour is meant exactly, so only words go through the instance module.
        described = command.instance is not None and text is not None and not text.startswith("#")
        after = session.recolor(
            under, mask, text=text, objects=described, variants=1 if text else 2, seed=seed
        )[-1]
        if not (layers := after.layers[len(under.layers) :]):
            raise ControlError("; ".join(map(str, after.notes)) or "the selection did not change")
        # Trying again on the same region replaces the last try, which undo still reaches.
        if work.steps and work.steps[-1].kind == "region" and work.steps[-1].paths == (region,):
            work = replace(work, steps=work.steps[:-1])
        return _with(
            work, Step(secrets.token_hex(4), "region", (region,), text=text, layers=layers)
        )

    def _settled(self, work: Work, retype: bool = False) -> Work:
        """With fresh hint points and notes, and new colours if the words won or lost a thing."""
        words = next(iter(work.active("text")), None)
        clicks, references = self._clicked(work), _photos(_guiding(work, even_idle=True))
        if words is None and not references:
            return replace(work, hints=(), notes=())
        hints, notes = self.session.explain(
            hints=clicks, text=words.text if words else None, reference=references
        )
        hints = tuple(hint for hint in hints if hint.source != "stroke")
        before, now = ([h for h in points if h.source == "text"] for points in (work.hints, hints))
        if words and (retype or before != now):
            under = self._under(_without(work, "text"))
            after = self.session.recolor(under, text=words.text, keep=clicks)[0]
            fresh = replace(words, layers=after.layers[len(under.layers) :])
            work = replace(work, steps=tuple(fresh if s is words else s for s in work.steps))
        return replace(work, hints=hints, notes=notes)


def _with(work: Work, step: Step) -> Work:
    return replace(work, steps=(*work.steps, step))


def _without(work: Work, kind: Kind) -> Work:
    return replace(work, steps=tuple(step for step in work.steps if step.kind != kind))


def _guiding(work: Work, even_idle: bool = False) -> tuple[bytes, ...]:
    """The references that are switched on; those that matched nothing only if `even_idle`."""
    steps = (step for step in work.active("reference") if step.layers or even_idle)
    return tuple(picture for step in steps for picture in step.pictures)


def _photos(pictures: tuple[bytes, ...]) -> list[Photo]:
    return [decode(io.BytesIO(picture)) for picture in pictures]
