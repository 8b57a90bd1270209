"""What each command does to the work on a photo. The colours are the library's business."""

import io
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from threading import Lock
from weakref import WeakKeyDictionary

from PIL import Image

from photochrom.controls import strokes
from photochrom.controls.captions import read
from photochrom.controls.controls import Controls
from photochrom.controls.looks import Look
from photochrom.controls.outlines import Outline
from photochrom.controls.reference import REFERENCE_PIXELS
from photochrom.controls.steps import Brush, Step
from photochrom.editor import messages
from photochrom.editor.opening import LazySession
from photochrom.editor.variants import Variants
from photochrom.errors import ControlError
from photochrom.layering import revising
from photochrom.layering.maker import LayerMaker, Made
from photochrom.model.materials import MATERIALS
from photochrom.photo import drawing
from photochrom.photo.reading import decode
from photochrom.photo.treatment import Treatment
from photochrom.photo.writing import to_8_bits
from photochrom.project import Source, Work
from photochrom.project.project import name_of
from photochrom.session import Colorizer
from photochrom.stack import Edit, Stack, new_id

_GROUND = ("scene", "page")
"""The kinds of layer that the Eraser takes for a part of the automatic colour."""
_COLORED = ("click", "words", "region", "exact")
"""The kinds of layer that can be given a colour."""


class Commands:
    """For one photo under one treatment.

    Each method gives new work, or the same object if nothing changes.
    """

    def __init__(
        self, colorizer: Colorizer, source: Source, data_folder: Path, treatment: Treatment
    ) -> None:
        self._box, self._data_folder = source.photo.box, data_folder
        self.session = LazySession(colorizer, source.photo, treatment)
        self.variants = Variants(self.session.maker, self._box, colorizer.model.fingerprint)
        self._clicking = Lock()
        self._last_click: tuple[tuple[Stack, Step], Edit] | None = None
        self._taken_over: WeakKeyDictionary[Outline, Edit] = WeakKeyDictionary()
        """For the outline of a click that took over a row, that row as it was."""

    @property
    def maker(self) -> LayerMaker:
        return self.session.maker()

    def apply(self, work: Work, command: messages.Editing) -> Work:
        match command:
            case messages.Adjust():
                values = command.model_dump(exclude={"do"}, exclude_none=True)
                settings = replace(work.settings, **values)
                if settings.boldness != work.settings.boldness:
                    return self.variants.redrawn(
                        replace(work, settings=settings), settings.boldness
                    )
                return work if settings == work.settings else replace(work, settings=settings)
            case messages.ChooseVariant():
                is_new = command.number != self.variants.chosen(work)
                return self.variants.numbered(work, command.number) if is_new else work
        stack = self._edited(work.stack, command)
        return work if stack is work.stack else replace(work, stack=stack)

    def tried(self, work: Work, view: messages.View) -> Work:
        """With the values that a preview tries out."""
        if view.layer is not None:
            values = view.model_dump(include={"strength", "saturation", "color"})
            return self.apply(work, messages.SetLayer(do="layer", id=view.layer, **values))
        if view.variant is not None:
            work = self.apply(work, messages.ChooseVariant(do="variant", number=view.variant))
        if view.boldness is not None and view.boldness != work.settings.boldness:
            work = self.variants.interpolated(work, view.boldness)
        values = view.model_dump(include={"saturation", "warmth"})
        return self.apply(work, messages.Adjust(do="adjust", **values))

    def add_reference(self, work: Work, data: bytes) -> Work:
        small = to_8_bits(decode(io.BytesIO(data)).within(REFERENCE_PIXELS).rgb())
        file = io.BytesIO()
        Image.fromarray(small).save(file, "JPEG", quality=95, subsampling="4:4:4")
        pictures = tuple(dict.fromkeys((*references_of(work.stack), file.getvalue())))
        return replace(work, stack=self._referenced(work.stack, pictures))

    def expect(self, work: Work, click: messages.Click) -> None:
        """Makes the layer of a click that may come, so that it then shows at once."""
        self._click_layer(work.stack, self._step_of(click))

    def named(self, work: Work) -> Work:
        """With names such as "man's coat" for the clicks that came before the detector had run."""
        stack = work.stack
        for edit in stack.edits:
            region, plain = edit.outline.region, _plain_name(edit)
            if edit.step.kind == "click" and region and plain in (*MATERIALS, "iris", "lips"):
                name = self.maker.outliner.name_of(region.named(plain))
                if name != plain:
                    stack = stack.put(replace(edit, name=_free_name(stack, name)))
        return work if stack is work.stack else replace(work, stack=stack)

    def _edited(self, stack: Stack, command: messages.Editing) -> Stack:
        box = self._box
        match command:
            case messages.Click():
                step = self._step_of(command)
                return self._clicked(stack, step) if step.path else stack
            case messages.ColorThing():
                color = command.color.lower()
                step = Step("click", thing=command.thing, part=command.part, color=color)
                return self._clicked(stack, step)
            case messages.Wear():
                look = Look.load(command.name, self._data_folder)
                step = Step("click", thing=command.thing, joins=())
                made = self.maker.dressed(step, look, stack)
                parts = {(edit.step.thing, edit.step.part) for edit in made.edits}
                worn = (e.id for e in stack.edits if (e.step.thing, e.step.part) in parts)
                return _with(stack.without(worn), made)
            case messages.Words() if command.text.strip():
                step = Step("words", area=command.area, text=command.text.strip(), described=True)
                made = self.maker.make(step, stack)
                rest = _without_old_words(_without_old_scene(stack, made.edits), made.edits)
                return _with(rest, made)
            case messages.Fill():
                step = Step("region", area=command.area, color=command.color)
                # Trying again on the same selection replaces the last try, which undo still has.
                last = stack.edits[-1]
                if last.step.kind == "region" and last.step.area == step.area:
                    stack = stack.without([last.id])
                return _with(
                    stack, self.maker.make(step if step.color else revising.rolled(step), stack)
                )
            case messages.Paint():
                outline = Outline(box, None, (Brush(command.path, command.radius),))
                if not (outline.box.area and outline.draft.area):
                    return stack
                step = Step("exact" if command.color else "protect", color=command.color)
                return _with(stack, Made([Edit.exact(step, outline)], list(stack.notes)))
            case messages.Erase():
                brush = Brush(command.path, command.radius, adds=False)
                edits = [e for e in stack.edits[1:] if e.on and e.step.kind not in _GROUND]
                return _erased(stack, edits, brush)
            case messages.Correct():
                edit = layer_of(stack, command.id)
                brush = Brush(command.path, command.radius, command.adds)
                if not command.adds:
                    return _erased(stack, [edit], brush)
                if drawing.bounds(brush.path, brush.radius).cut_to(box).area:
                    return stack.put(self.maker.colored(revising.brushed(edit, brush), stack))
            case messages.SetLayer():
                return self._changed(stack, layer_of(stack, command.id), command)
            case messages.Delete():
                return stack.without([layer_of(stack, command.id).id])
            case messages.RemoveReference():
                kept = (p for p in references_of(stack) if name_of(p, "reference") != command.name)
                return self._referenced(stack, tuple(kept))
            case messages.DismissNotes() if stack.notes:
                return replace(stack, notes=())
        return stack

    def _placed(self, step: Step) -> Step:
        """With evenly spaced points along its path, and none if it misses the photo."""
        return strokes.along(step, self._box, self.maker.encoded.cell_size)

    def _step_of(self, click: messages.Click) -> Step:
        return self._placed(Step("click", click.path, click.level, color=click.color.lower()))

    def _click_layer(self, stack: Stack, step: Step) -> Edit:
        with self._clicking:
            if self._last_click is None or self._last_click[0] != (stack, step):
                self._last_click = (stack, step), revising.clicked_again(self.maker, step, stack)
            return self._last_click[1]

    def _clicked(self, stack: Stack, step: Step) -> Stack:
        """A new colour for a thing that has a row already changes that row."""
        edit = self._click_layer(stack, step)
        if earlier := next((other for other in stack.edits if other.id == edit.id), None):
            self._taken_over[edit.outline] = earlier
        return _with(stack.without([edit.id]), Made([edit], []))

    def _changed(self, stack: Stack, edit: Edit, command: messages.SetLayer) -> Stack:
        plain = command.model_dump(
            include={"name", "on", "strength", "saturation"}, exclude_none=True
        )
        new, kind = replace(edit, **plain) if plain else edit, edit.step.kind
        if command.text is not None:
            return self._reworded(stack, new, command.text.strip())
        if command.color is not None and kind in _COLORED:
            new = revising.recolored(self.maker, new, command.color.lower(), stack)
        if command.grow is not None:
            new = revising.stepped(self.maker, new, command.grow, stack)
        if command.path and (path := self._placed(Step("click", command.path)).path):
            new = revising.moved(self.maker, new, path, stack)
        if new.outline is not edit.outline and (earlier := self._taken_over.get(edit.outline)):
            if self.maker.same_thing(new, Stack((earlier,))):
                self._taken_over[new.outline] = earlier
            else:
                return self._given_back(stack, earlier, new)
        if command.reroll and kind in _COLORED and kind != "exact":
            rolled = replace(new, step=revising.rolled(new.step), hints=(), notes=())
            new = self.maker.colored(rolled, stack)
        if new.name != edit.name and command.name is None:
            new = replace(new, name=_free_name(stack.without([new.id]), new.name))
        return stack if new is edit else stack.put(new)

    def _given_back(self, stack: Stack, earlier: Edit, click: Edit) -> Stack:
        """The click was meant for another thing, so the row that it took over comes back."""
        own = tuple(one for one in click.outline.brushes if one not in earlier.outline.brushes)
        if own != click.outline.brushes:
            outline = replace(click.outline, brushes=own)
            click = self.maker.colored(replace(click, outline=outline), stack)
        return _with(stack.put(earlier), Made([replace(click, id=new_id())], []))

    def _reworded(self, stack: Stack, edit: Edit, text: str) -> Stack:
        """A colour alone keeps the outline, and so does one phrase for a click.

        Other words take the layer's place in the stack.
        """
        phrases, step = read(text).phrases, edit.step
        if len(phrases) == 1 and step.kind in _COLORED:
            (phrase,) = phrases
            keeps_outline = not phrase.words or step.kind in ("click", "exact")
            if keeps_outline and phrase.shade and (not phrase.ignored or step.kind == "exact"):
                return stack.put(revising.recolored(self.maker, edit, phrase.shade.name, stack))
            if step.kind == "click":
                return stack.put(revising.described(self.maker, edit, text, stack))
        if step.kind == "exact":
            raise ControlError("exact paint takes one colour, such as navy or #203080")
        area = edit.outline.polygons if step.kind == "click" else step.area
        edits, notes = self.maker.make(Step("words", area=area, text=text, described=True), stack)
        if not edits:
            return replace(stack, notes=tuple(notes))
        kept = {name: getattr(edit, name) for name in ("on", "strength", "saturation", "turn")}
        edits = [replace(new, **kept) for new in edits]
        edits[0] = replace(edits[0], id=edit.id)
        if edit.outline.brushes and revising.is_same_thing(edit, edits[0]):
            corrected = replace(edits[0].outline, brushes=edit.outline.brushes)
            edits[0] = self.maker.colored(replace(edits[0], outline=corrected), stack)
        if edits[0].name == _plain_name(edit):
            edits[0] = replace(edits[0], name=edit.name)
        return replace(_without_old_scene(stack, edits).put(*edits), notes=tuple(notes))

    def _referenced(self, stack: Stack, pictures: tuple[bytes, ...]) -> Stack:
        earlier = [edit for edit in stack.edits if edit.step.kind == "reference"]
        rest = stack.without(edit.id for edit in earlier)
        photos = Controls.of(reference=[decode(io.BytesIO(data)) for data in pictures]).references
        if not photos:
            return rest
        edits, notes = self.maker.make(Step("reference"), stack, photos)
        # One that gives nothing still gets its row, since its colours can be picked.
        nothing = Edit("Reference", Step("reference"), Outline.empty(self._box), None)
        edit = replace(edits[0] if edits else nothing, pictures=pictures, notes=tuple(notes))
        if earlier:
            edit = replace(edit, id=earlier[0].id, strength=earlier[0].strength)
        return _with(rest, Made([edit], []))


def layer_of(stack: Stack, key: str) -> Edit:
    for edit in stack.edits[1:]:
        if edit.id == key:
            return edit
    raise ControlError("that layer is no longer there")


def references_of(stack: Stack) -> tuple[bytes, ...]:
    return tuple(dict.fromkeys(picture for edit in stack.edits for picture in edit.pictures))


def _with(stack: Stack, made: Made) -> Stack:
    for edit in made.edits:
        stack = stack.put(replace(edit, name=_free_name(stack, edit.name), turn=stack.turn))
    return replace(stack, notes=tuple(made.notes))


def _free_name(stack: Stack, name: str) -> str:
    """With a number, if another layer has that name."""
    taken = {edit.name for edit in stack.edits}
    numbered = (f"{name} {number}" for number in count(2))
    return next(one for one in chain([name], numbered) if one not in taken)


def _plain_name(edit: Edit) -> str:
    return edit.name.rstrip("0123456789").rstrip()


def _without_old_words(stack: Stack, new: list[Edit]) -> Stack:
    """New words for a thing take the row of the old ones, unless its mask was corrected."""
    after = stack.put(*(replace(edit, turn=stack.turn) for edit in new))
    replaced = set(stack.composition.shown) - set(after.composition.shown)
    return stack.without(e.id for e in replaced if e.step.kind == "words" and not e.outline.brushes)


def _without_old_scene(stack: Stack, new: list[Edit]) -> Stack:
    """Words for the whole scene cover those before them."""
    if not any(edit.step.kind == "scene" for edit in new):
        return stack
    return stack.without(edit.id for edit in stack.edits if edit.step.kind == "scene")


def _erased(stack: Stack, edits: list[Edit], brush: Brush) -> Stack:
    """A layer of which nothing is left goes."""
    touched = [
        replace(edit, outline=edit.outline.with_brush(brush))
        for edit in edits
        if edit.outline.is_touched_by(brush)
    ]
    if not touched:
        return stack
    return stack.put(*touched).without(e.id for e in touched if not e.outline.draft.area)
