"""The part of the API that asks about a photo; and saved looks."""

from contextlib import suppress
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, BackgroundTasks, Query

from photochrom.controls.looks import Look
from photochrom.controls.outlines import Outline
from photochrom.controls.steps import Brush, Polyline, Step
from photochrom.controls.strokes import check_inside
from photochrom.controls.text import instructions_in
from photochrom.editor.commands import layer_of
from photochrom.editor.dependencies import Documents, Open
from photochrom.editor.messages import Anatomy, Choice, Click, Color, Found, NewLook, Shape, Trim
from photochrom.errors import PhotoError
from photochrom.outline import Region
from photochrom.photo import drawing
from photochrom.photo.resample import Box
from photochrom.result import Result

api = APIRouter(prefix="/api")


@api.post("/photos/{key}/prepare/boldness", status_code=204)
def prepare_boldness(document: Open) -> None:
    """Answers when previews of any boldness have become quick."""
    document.commands.variants.prepare_stops(document.snapshot().project.work)


@api.post("/photos/{key}/prepare/{model}", status_code=204)
def prepare(document: Open, model: Literal["segmenter", "detector"]) -> None:
    """Answers when that model has been downloaded and has seen the photo."""
    maker = document.commands.maker
    maker.outliner.prepare()
    if model == "detector":
        maker.outliner.things()
        maker.knows_things = True
        with suppress(PhotoError):  # on a full disk, the clicks keep their plain names
            document.change(document.commands.named, undoable=False)


@api.get("/needs-detector")
def needs_detector(text: str) -> bool:
    """Whether words name things to find. "At sunset" need not wait for that large model."""
    return any(phrase.words for phrase in instructions_in(text, True, True).phrases.values())


@api.get("/photos/{key}/suggestions")
def suggestions(document: Open, x: float, y: float) -> list[str]:
    """Colours that the model finds likely at a pixel."""
    return document.commands.session.get().suggest(x, y)


@api.get("/photos/{key}/color")
def color_at(document: Open, x: float, y: float) -> str:
    """The colour of a pixel before saturation and warmth, so that painting it gives the same."""
    project = document.snapshot().project
    check_inside(x, y, project.photo)
    plain = Result(project.photo, project.work.stack, project.work.settings)
    pixel = plain.preview(1, Box(int(x), int(y), int(x) + 1, int(y) + 1))
    return f"#{pixel.tobytes().hex()}"


@api.get("/photos/{key}/layer")
def layer_at(document: Open, x: float, y: float) -> str | None:
    """The id of the top layer at a pixel."""
    project = document.snapshot().project
    check_inside(x, y, project.source.photo)
    xy, shown = np.array([(x, y)], np.float32), project.work.stack.composition.shown
    return next((edit.id for edit in shown[:0:-1] if edit.outline.draft.covers(xy)[0] > 0.3), None)


@api.get("/photos/{key}/layers/{layer}")
def layer_outline(document: Open, layer: str) -> Shape:
    edit = layer_of(document.snapshot().project.work.stack, layer)
    return Shape(name=edit.name, polygons=edit.outline.polygons)


@api.get("/photos/{key}/object")
def object_at(
    document: Open,
    later: BackgroundTasks,
    x: float,
    y: float,
    step: Annotated[int, Query(ge=-9, le=9)] = 0,
    color: Color | None = None,
) -> Choice:
    """What a click would take, or the outline that is `step` sizes larger.

    With a `color`, a click there in that colour is got ready.
    """
    check_inside(x, y, document.source.photo)
    choices = document.commands.maker.outliner.at(x, y)
    level = min(max(choices.index + step, 0), len(choices.regions) - 1)
    if color is not None:
        chosen = None if level == choices.index else level
        click = Click(do="click", path=((x, y),), color=color, level=chosen)
        later.add_task(document.commands.expect, document.snapshot().project.work, click)
    shape = _shape(choices.regions[level])
    return Choice(**dict(shape), level=level, meant=choices.index)


@api.post("/photos/{key}/selection")
def trim_selection(document: Open, trim: Trim) -> tuple[Polyline, ...]:
    """Polygons with a brush's stroke added or taken away."""
    box = document.source.photo.box
    region = Region.of(drawing.filled(trim.area, box))
    return Outline(box, region, (Brush(trim.path, trim.radius, trim.adds),)).polygons


@api.get("/photos/{key}/things")
def list_things(document: Open) -> list[Found]:
    """The things that the detector finds, the surest first."""
    things = document.commands.maker.outliner.things()
    return [Found(name=t.name, box=t.box, is_person=t.name == "person") for t in things]


@api.get("/photos/{key}/things/{index}")
def thing_outline(document: Open, index: int) -> Anatomy:
    """The outline of one of them, and of a person's parts."""
    maker = document.commands.maker
    whole = maker.selected(Step("click", thing=index))
    is_person = maker.outliner.things()[index].name == "person"
    parts = maker.parts(whole) if is_person else []
    polygons = _shape(whole).polygons
    return Anatomy(
        name=maker.outliner.name_of(whole), polygons=polygons, parts=list(map(_shape, parts))
    )


@api.get("/looks")
def list_looks(store: Documents) -> list[Look]:
    return Look.saved(store.root)


@api.post("/photos/{key}/looks")
def save_look(store: Documents, document: Open, new: NewLook) -> Look:
    """Keep the colours that one of the people has now."""
    project = document.snapshot().project
    plain = Result(project.photo, project.work.stack, project.work.settings)
    step = Step("click", thing=new.thing)
    look = document.commands.maker.look_of(plain, new.name, step, new.clothes_only)
    look.save(new.overwrite, store.root)
    return look


@api.delete("/looks", status_code=204)
def delete_look(store: Documents, name: str) -> None:
    Look.load(name, store.root).delete(store.root)


def _shape(region: Region) -> Shape:
    return Shape(name=region.name, polygons=drawing.traced(region.coverage, region.box))
