"""The editor's HTTP API. It names photos by ids of its own, and never by a client's path."""

import asyncio
import io
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from PIL import Image
from starlette.background import BackgroundTask

from photochrom import __version__
from photochrom.editor import drawing
from photochrom.editor.document import Document
from photochrom.editor.guard import Guard, refusal
from photochrom.editor.messages import Change, MarkState, Recent, State
from photochrom.editor.store import Store, UnknownDocumentError
from photochrom.errors import ControlError, PhotochromError
from photochrom.instances.crops import Instance
from photochrom.model.pretrained import downloads
from photochrom.photo.reading import pages_in
from photochrom.photo.resample import Box
from photochrom.photo.writing import encode, layers_extension
from photochrom.project import Project, name_of
from photochrom.result import Result

T = TypeVar("T")
Ending = Literal["jpg", "png", "tif", "webp", "avif", "heic", "jp2", "psd", "photochrom"]
_LOSSLESS_PIXELS = 500_000
"""A closer view than this is sent as PNG, so that single pixels are those of the export."""

api = APIRouter(prefix="/api")
# One thread does all work on documents, so none is ever seen half changed.
_worker = ThreadPoolExecutor(1, "editor")


class _StaleError(PhotochromError):
    """The client's revision is not the latest."""


def create_app(store: Store, token: str | None = None) -> FastAPI:
    # FastAPI's own pages of docs would load scripts from the network.
    app = FastAPI(
        title="Photochrom editor",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        openapi_url="/api/openapi.json",
    )
    app.state.store = store
    app.include_router(api)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    app.add_middleware(Guard, token=token)

    @app.exception_handler(PhotochromError)
    def explain(request: Request, error: PhotochromError) -> Response:
        return refusal(
            {UnknownDocumentError: 404, _StaleError: 409}.get(type(error), 400), str(error)
        )

    @app.exception_handler(RequestValidationError)
    def explain_invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return refusal(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    return app


async def _run(request: Request, work: Callable[[Store], T]) -> T:
    return await asyncio.wrap_future(_worker.submit(work, request.app.state.store))


async def _change(request: Request, key: str, change: Callable[[Document], None]) -> State:
    def work(store: Store) -> State:
        document = store.get(key)
        change(document)
        store.save(key)
        return _state(key, document)

    return await _run(request, work)


def _state(key: str, document: Document) -> State:
    work, source = document.work, document.source
    marks = (step for step in work.steps if step.kind in ("hint", "exact", "protect"))
    return State(
        id=key,
        revision=document.revision,
        name=source.name,
        width=source.photo.size[0],
        height=source.photo.size[1],
        deep=source.photo.pixels.itemsize > 1,
        transparent=source.photo.alpha is not None,
        pages=pages_in(io.BytesIO(source.data)),
        page=source.page,
        own_colors=work.base[0].chroma is None,
        marks=[MarkState.model_validate(step, from_attributes=True) for step in marks],
        text=next((step.text or "" for step in work.steps if step.kind == "text"), ""),
        references=[name_of(picture, "reference") for picture in document.references],
        off=sorted(work.off),
        saturation=work.settings.saturation,
        warmth=work.settings.warmth,
        hints=list(work.hints),
        notes=list(work.notes),
        variants=len(document.variants),
        chosen=next((n for n, one in enumerate(document.variants) if one == document.ground), None),
        can_undo=document.can_travel[0],
        can_redo=document.can_travel[1],
    )


@api.get("/downloads")
async def list_downloads() -> dict[str, float]:
    """The pretrained models that are downloading now, each with the share that has arrived."""
    return downloads()


@api.get("/photos")
async def list_photos(request: Request) -> list[Recent]:
    """All kept work, the latest first."""
    return await _run(request, Store.recent)


@api.post("/photos")
async def open_photo(
    request: Request, name: Annotated[str, Query(max_length=255)] = "photo", page: int = 0
) -> State:
    """The body is a photo or a project file. `name` is only shown, and names exports."""
    data = await request.body()

    def work(store: Store) -> State:
        key = store.create(name, data, page)
        return _state(key, store.get(key))

    return await _run(request, work)


@api.get("/photos/{key}")
async def read_state(request: Request, key: str) -> State:
    return await _run(request, lambda store: _state(key, store.get(key)))


@api.delete("/photos/{key}", status_code=204)
async def forget(request: Request, key: str) -> None:
    """Delete the editor's copy of a photo and the work on it."""
    await _run(request, lambda store: store.delete(key))


@api.post("/photos/{key}/pages/{page}")
async def open_page(request: Request, key: str, page: int) -> State:
    """Open another page of a TIFF, as a photo of its own."""

    def work(store: Store) -> State:
        source = store.get(key).source
        other = store.create(source.name, source.data, page)
        return _state(other, store.get(other))

    return await _run(request, work)


@api.post("/photos/{key}/changes")
async def make_change(request: Request, key: str, change: Change) -> State:
    """Apply one command. It is on disk before the answer comes."""

    def apply(document: Document) -> None:
        if change.revision not in (None, document.revision):
            raise _StaleError("this photo was changed elsewhere; it now shows the latest work")
        document.apply(change.command)

    return await _change(request, key, apply)


@api.post("/photos/{key}/references")
async def add_reference(request: Request, key: str) -> State:
    """The body is a colour photo."""
    data = await request.body()
    return await _change(request, key, lambda document: document.add_reference(data))


@api.get("/photos/{key}/references/{name}")
async def read_reference(request: Request, key: str, name: str) -> Response:
    for picture in await _run(request, lambda store: store.get(key).references):
        if name_of(picture, "reference") == name:
            return Response(picture, media_type="image/jpeg")
    return refusal(404, "there is no such reference")


@api.post("/photos/{key}/variants")
async def more_variants(request: Request, key: str) -> State:
    """Sample a few more. The history does not change until one is chosen."""
    return await _change(request, key, Document.more_variants)


@api.get("/photos/{key}/picture")
async def picture(
    request: Request,
    key: str,
    pixels: Annotated[int, Query(ge=1, le=9_000_000)] = 1_500_000,
    box: Annotated[str | None, Query(pattern=r"^(\d{1,7},){3}\d{1,7}$")] = None,
    variant: Annotated[int | None, Query(ge=0)] = None,
    original: bool = False,
) -> Response:
    """The result, a `variant` or the `original`: all of it, or a `box` (left,top,right,bottom)."""

    def work(store: Store) -> Response:
        document = store.get(key)
        shown = document.work if variant is None else document.with_variant(variant)
        result = Project(document.source, shown).result()
        part = Box(*map(int, box.split(","))).cut_to(result.photo.box) if box else result.photo.box
        if not part.area:
            raise ControlError("the box lies outside the photo")
        result = Result.original(result.photo, result.settings) if original else result
        image, file = Image.fromarray(result.preview(pixels, part)), io.BytesIO()
        kind = "png" if box and part.area < _LOSSLESS_PIXELS else "jpeg"
        image.save(file, kind, quality=93, subsampling="4:4:4", compress_level=1)
        return Response(file.getvalue(), media_type=f"image/{kind}")

    return await _run(request, work)


@api.get("/photos/{key}/thumbnail")
async def thumbnail(request: Request, key: str) -> Response:
    path = request.app.state.store.folder(key) / "thumbnail.jpg"
    return FileResponse(path) if path.exists() else refusal(404, "there is no thumbnail")


@api.get("/photos/{key}/suggestions")
async def suggestions(request: Request, key: str, x: float, y: float) -> list[str]:
    """Colours that the model finds likely at a pixel."""
    return await _run(request, lambda store: store.get(key).session.suggest(x, y))


@api.get("/photos/{key}/object")
async def object_outline(
    request: Request, key: str, x: float, y: float
) -> list[list[tuple[float, float]]]:
    """The outline of the object at a pixel, as polygons."""
    return await _run(request, lambda store: drawing.outline(store.get(key).session.select(x, y)))


@api.get("/photos/{key}/instances")
async def instances(request: Request, key: str) -> list[Instance]:
    """The objects that the detector finds, the surest first."""
    return await _run(request, lambda store: store.get(key).session.instances())


@api.get("/photos/{key}/instances/{index}")
async def instance_outline(
    request: Request, key: str, index: int
) -> list[list[tuple[float, float]]]:
    """The outline of one of them, as polygons."""
    return await _run(request, lambda store: drawing.outline(store.get(key).instance_mask(index)))


@api.get("/photos/{key}/export/{ending}")
async def export(request: Request, key: str, ending: Ending) -> Response:
    """The picture at full size, `psd` with layers, or `photochrom` for the project."""
    project = await _run(request, lambda store: store.get(key).project)
    photo, stem = project.source.photo, PurePosixPath(project.source.name).stem
    kind = layers_extension(photo) if ending == "psd" else ending
    folder = tempfile.TemporaryDirectory(prefix="photochrom-")

    def write() -> Path:
        with (path := Path(folder.name) / "export").open("wb") as file:
            if kind == "photochrom":
                project.write(file)
            else:
                encode(file, kind, project.result().to_photo(), photo)
        return path

    name = f"{stem}.{kind}" if kind == "photochrom" else f"{stem}-color.{kind}"
    path = await asyncio.to_thread(write)
    return FileResponse(path, filename=name, background=BackgroundTask(folder.cleanup))
