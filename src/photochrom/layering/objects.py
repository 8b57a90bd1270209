"""MMC's stage on a stack: `objects=True`."""

from collections.abc import Sequence
from dataclasses import replace

from photochrom.controls.captions import Phrase, read
from photochrom.controls.steps import Step
from photochrom.controls.text import instructions_in
from photochrom.instances.stage import Stage, Subject
from photochrom.layering import coloring
from photochrom.layering.maker import LayerMaker
from photochrom.outline import vocabulary
from photochrom.photo.resample import resize
from photochrom.stack import Edit, Stack

_GROUND = ("automatic", "reference", "hints", "region")


def refined(maker: LayerMaker, stage: Stage, stacks: Sequence[Stack], step: Step) -> list[Stack]:
    """The last turn of each stack, after a close look at its objects.

    What clicks and looks have coloured stays. `step` holds the text and the boldness.
    """
    encoded, first = maker.encoded, stacks[0]
    new = [edit for edit in first.composition.shown if edit.turn == first.turn]
    described = {e.id: phrase for e in new if (phrase := _description(e, encoded.cell_size))}
    ground = [e for e in new if e.step.kind in _GROUND and e.id not in described]
    subjects = [Subject(e.outline.draft, 1.0, described[e.id]) for e in new if e.id in described]
    if any(edit.step.kind != "region" or edit.step.color is None for edit in ground):
        subjects += [
            Subject(maker.outliner.outline(thing), thing.score)
            for thing in maker.outliner.things()
            if any(thing.box.cut_to(edit.outline.box).area for edit in ground)
        ]
    setting = instructions_in(step.text or "", True, True).setting
    if not subjects and not setting:
        return list(stacks)

    chromas = []
    for stack in stacks:
        kept = (e for e in stack.edits if e.turn < stack.turn or e.step.kind in _GROUND)
        under = replace(stack, edits=tuple(e for e in kept if e.id not in described))
        chroma = under.edits[0].chroma
        if len(under.edits) > 1 or chroma is None:
            chroma = resize(coloring.chroma_of(maker.shown(under), encoded.box), *encoded.size)
        chromas.append(chroma)

    changed = {*described, *(edit.id for edit in ground if edit.step.color is None)}
    results = []
    for stack, chroma in zip(
        stacks,
        stage.refine(chromas, subjects, step.text or "", setting, step.boldness),
        strict=True,
    ):
        edits = [
            replace(edit, chroma=coloring.part_of(chroma, encoded.box, edit.outline.box))
            for edit in stack.edits
            if edit.id in changed
        ]
        results.append(stack.put(*edits))
    return results


def _description(edit: Edit, cell_size: float) -> Phrase | None:
    """The words for a layer's close look. A background or a tiny thing is coloured by hints."""
    step = edit.step
    if step.text is None or step.phrase is None:
        return None
    phrase = read(step.text).phrases[step.phrase]
    is_background = bool(phrase.words) and phrase.words[-1] in vocabulary.MATERIAL_NOUNS
    is_tiny = edit.outline.draft.area <= cell_size**2
    return None if phrase.shade and (is_background or is_tiny) else phrase
