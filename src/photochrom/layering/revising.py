"""Changing one layer, so that its step still says all that is needed to make it again."""

import secrets
from dataclasses import replace

from photochrom.controls.captions import read
from photochrom.controls.steps import Brush, Polyline, Step
from photochrom.controls.text import shade_of
from photochrom.errors import ControlError
from photochrom.layering import coloring
from photochrom.layering.maker import LayerMaker, joined
from photochrom.stack import SAME_THING, Edit, Stack


def clicked_again(maker: LayerMaker, step: Step, stack: Stack) -> Edit:
    """The layer for a click. If its thing has a layer already, it has that one's id and name."""
    edit = maker.outlined(replace(step, joins=()))
    if earlier := maker.same_thing(edit, stack):
        if step.level is None:
            joins = (*(earlier.step.joins or ()), earlier.step.target)
            edit = replace(joined(edit, earlier), step=replace(edit.step, joins=joins))
        edit = replace(edit, id=earlier.id, name=earlier.name)
    return maker.colored(edit, stack)


def recolored(maker: LayerMaker, edit: Edit, color: str, stack: Stack) -> Edit:
    """The same outline in another colour: a hex code, or colour words."""
    step = edit.step
    if step.kind == "exact":
        color = f"#{bytes(shade_of(color).rgb).hex()}"
    # Words that gave no plain colour no longer say what the layer shows.
    wording = step.wording.replace(step.color, color, 1) if step.wording and step.color else None
    step = replace(_undrawn(step), color=color, wording=wording)
    return maker.colored(replace(edit, step=step, notes=()), stack)


def described(maker: LayerMaker, click: Edit, text: str, stack: Stack) -> Edit:
    """The same outline, as MMC colours it for a text of one phrase."""
    (phrase,) = read(text).phrases
    step = replace(_undrawn(click.step), color=None, described=True)
    step = replace(step, text=text, phrase=0, wording=phrase.wording)
    return maker.colored(replace(click, step=step, hints=(), notes=()), stack)


def rolled(step: Step) -> Step:
    """In place of its colour, it asks for a random draw of the model's."""
    step = replace(step, color=None, wording=None, hints=(), references=())
    return replace(step, seed=secrets.randbelow(2**31), variant=2, variants=2)


def stepped(maker: LayerMaker, click: Edit, by: int, stack: Stack) -> Edit:
    """With the next larger or smaller of the outlines at its point."""
    if click.step.kind != "click" or len(click.step.path) != 1:
        raise ControlError("only a click has other outlines")
    choices = maker.outliner.at(*click.step.path[0])
    level = (choices.index if click.step.level is None else click.step.level) + by
    if not 0 <= level < len(choices.regions):
        raise ControlError(f"that is the {'largest' if by > 0 else 'smallest'} outline there")
    fresh = maker.outlined(replace(click.step, level=level, joins=()))
    outline = replace(fresh.outline, brushes=click.outline.brushes)
    return maker.colored(replace(click, name=fresh.name, step=fresh.step, outline=outline), stack)


def moved(maker: LayerMaker, click: Edit, path: Polyline, stack: Stack) -> Edit:
    """As if it had been clicked elsewhere. On the same thing it keeps its name and corrections."""
    if click.step.kind != "click" or not click.step.path:
        raise ControlError("only a click or a stroke of the Colour tool can be moved")
    fresh = maker.outlined(replace(click.step, path=path, level=None, joins=()))
    name, outline = fresh.name, fresh.outline
    if is_same_thing(click, fresh):
        name, outline = click.name, replace(outline, brushes=click.outline.brushes)
    return maker.colored(replace(click, name=name, step=fresh.step, outline=outline), stack)


def is_same_thing(first: Edit, second: Edit) -> bool:
    """Whether their outlines, before any correction, mostly cover each other."""
    one, other = first.outline.region, second.outline.region
    return bool(one and other and min(one.share_in(other), other.share_in(one)) >= SAME_THING)


def brushed(edit: Edit, brush: Brush) -> Edit:
    """With a stroke added to its mask or taken from it. Its colours are only continued outwards."""
    outline, chroma = edit.outline.with_brush(brush), edit.chroma
    if chroma is not None:
        chroma = coloring.part_of(chroma, edit.outline.box, outline.box)
    return replace(edit, outline=outline, chroma=chroma)


def _undrawn(step: Step) -> Step:
    return replace(step, seed=0, variant=1, variants=1)
