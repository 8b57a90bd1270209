"""Making an output again from the steps in its metadata."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from photochrom.controls.given_masks import GivenMask
from photochrom.controls.outlines import Outline
from photochrom.controls.steps import Brush, Step
from photochrom.errors import ControlError, PhotoError
from photochrom.layering.maker import LayerMaker
from photochrom.layering.objects import refined
from photochrom.layering.revising import brushed
from photochrom.photo.masks import read_mask
from photochrom.photo.reading import Picture
from photochrom.photo.stamp import read_stamp
from photochrom.result import Result, Settings
from photochrom.stack import Edit, Stack


class _Layer(BaseModel, allow_inf_nan=False):
    """What a record holds besides its step."""

    name: str
    brushes: tuple[Brush, ...] = ()
    strength: float = 1.0
    saturation: float = 1.0
    warmth: float = 0.0
    turn: int = 0
    masks: dict[str, str] = {}
    abridged: bool = False


def remade(
    maker: LayerMaker, output: Path, references: Sequence[Picture], masks: Sequence[Picture]
) -> Result:
    given = [GivenMask(read_mask(mask, maker.photo, "a mask")) for mask in masks]
    try:
        with output.open("rb") as file:
            stamp = read_stamp(file)
    except OSError as error:
        raise PhotoError(f"{output}: {error.strerror}") from error
    try:
        records = json.loads(stamp["Steps"])
        layers = TypeAdapter(list[_Layer]).validate_python(records)
        steps = TypeAdapter(list[Step]).validate_python(records)
        settings = TypeAdapter(Settings).validate_json(stamp["Settings"])
        packed = [text for layer in layers for text in layer.masks.values()]
        given += [GivenMask.unpacked(text, maker.photo.size) for text in packed]
    except (KeyError, ValueError, OSError) as error:
        raise ControlError(f"{output} holds no steps to follow") from error
    known = {mask.digest: mask for mask in given}
    if any(layer.abridged for layer in layers):
        raise ControlError(f"{output} had too many points for its metadata; use its project file")
    if any(step.references for step in steps) and not references:
        raise ControlError(f"{output} was made with a reference; give it again")
    if any(digest not in known for step in steps for digest in step.masks):
        raise ControlError(f"{output} was made with a mask that it does not hold; give it again")

    # MMC's stage runs once a turn, after the last of the layers that asked for it.
    last_looked_at = {one.turn: n for n, one in enumerate(layers) if steps[n].objects}
    stack = Stack(())
    for index, (step, layer) in enumerate(zip(steps, layers, strict=True)):
        # This layer was made before its own saturation and warmth, which the others share.
        undone = 1 / (layer.saturation or 1)
        under = replace(stack, turn=layer.turn).adjusted(undone, -layer.warmth * undone)
        edits = _edits(maker, step, layer.brushes, under, references, known)
        values = layer.model_dump(exclude={"brushes", "masks", "abridged"})
        values["masks"] = tuple(known[digest] for digest in step.masks)
        stack = replace(stack, turn=layer.turn).put(*(replace(edit, **values) for edit in edits))
        if index == last_looked_at.get(layer.turn):
            worded = (e.step for e in stack.edits if e.turn == layer.turn and e.step.text)
            (stack,) = refined(maker, maker.stage, [stack], next(worded, step))
    return Result(maker.photo, stack, replace(settings, weights=maker.encoded.model.fingerprint))


def _edits(
    maker: LayerMaker,
    step: Step,
    brushes: tuple[Brush, ...],
    stack: Stack,
    references: Sequence[Picture],
    masks: Mapping[str, GivenMask],
) -> list[Edit]:
    if step.mask is not None:
        step = replace(step, area=masks[step.mask].polygons)
    if step.kind in ("exact", "protect") and brushes and not step.area:
        return [Edit.exact(step, Outline(maker.photo.box, None, brushes))]
    edits = maker.make(step, stack, references, masks).edits
    for count, brush in enumerate(brushes, 1):
        edits = [brushed(edit, brush) for edit in edits]
        if count == step.colored_after:
            edits = [maker.colored(edit, stack) for edit in edits]
    return edits
