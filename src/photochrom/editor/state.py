"""A document, described for the page."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from photochrom.controls.notes import Note
from photochrom.controls.text import shade_of
from photochrom.editor.document import Document
from photochrom.editor.messages import Row, Scan, State, Switches
from photochrom.errors import ControlError
from photochrom.model.pretrained import OWL_VIT
from photochrom.photo.formats import ENDINGS
from photochrom.photo.reading import pages_in
from photochrom.project import Source, Work
from photochrom.project.project import name_of
from photochrom.stack import Composition, Edit, Stack, compose


def state_of(key: str, document: Document) -> State:
    project, can_undo, can_redo, read_at = document.snapshot()
    source, work = project.source, project.work
    composition = work.stack.composition
    return State(
        id=key,
        revision=project.revision,
        read_at=read_at,
        name=source.name,
        stem=stem_of(source),
        width=source.photo.size[0],
        height=source.photo.size[1],
        deep=source.photo.pixels.itemsize > 1,
        transparent=source.photo.alpha is not None,
        pages=pages_in(io.BytesIO(source.data)),
        page=source.page,
        scan=_scan(work),
        layers=[_row(edit, composition) for edit in _top_down(work.stack)],
        notes=[_plain(note) for note in work.stack.notes],
        saturation=work.settings.saturation,
        warmth=work.settings.warmth,
        boldness=work.settings.boldness,
        variants=project.variants,
        chosen=document.treatments.commands_for(work).variants.chosen(work),
        has_detector=OWL_VIT.home.is_dir(),
        can_undo=can_undo,
        can_redo=can_redo,
    )


def stem_of(source: Source) -> str:
    """What exports are named after. The dot in "Mr. Smith" starts no ending."""
    path = PurePosixPath(source.name)
    stem = path.stem if path.suffix[1:].lower() in ENDINGS else path.name
    return f"{stem}-page{source.page + 1}" if pages_in(io.BytesIO(source.data)) > 1 else stem


def _scan(work: Work) -> Scan:
    treatment = work.settings.treatment
    conditions = {work.condition, *(one.condition for one in treatment.prints)}
    return Scan(
        **{name: getattr(treatment, name) for name in Switches.model_fields},
        condition=work.condition,
        has_color=bool(conditions & {"color", "faded", None}),
        prints=len(treatment.prints),
        kept_prints=sum(one.kept for one in treatment.prints),
    )


def _top_down(stack: Stack) -> list[Edit]:
    """All but the base, ordered as if all were on, so that a switch moves no row."""
    edits = {edit.id: edit for edit in stack.edits}
    order = compose(replace(edit, on=True) for edit in stack.edits).edits
    return [edits[edit.id] for edit in order[:0:-1]]


def _row(edit: Edit, composition: Composition) -> Row:
    step, swatch = edit.step, None
    with suppress(ControlError):  # another release may have known other colour words
        swatch = step.color and f"#{bytes(shade_of(step.color).rgb).hex()}"
    return Row(
        id=edit.id,
        name=edit.name,
        kind=step.kind,
        swatch=swatch,
        words=step.words or step.color or "",
        on=edit.on,
        shown=edit in composition.shown,
        strength=edit.strength,
        saturation=edit.saturation,
        can_step=step.kind == "click" and len(step.path) == 1,
        can_move=step.kind == "click" and bool(step.path),
        marks=list(step.path) or [(hint.x, hint.y) for hint in edit.hints],
        references=[name_of(picture, "reference") for picture in edit.pictures],
        notes=[*edit.notes, *composition.conflicts.get(edit, ())],
    )


def _plain(note: Note) -> Note:
    """Without advice on the command's options."""
    return replace(note, message=note.message.partition("; --")[0])
