"""The editor's HTTP API. It names photos by ids of its own, and never by a client's path."""

import io
import mimetypes
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, BinaryIO, Literal

from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.background import BackgroundTask

from photochrom import __version__
from photochrom.editor import finding, messages
from photochrom.editor.commands import references_of
from photochrom.editor.dependencies import Body, Documents, Open
from photochrom.editor.document import StaleError, UnknownDocumentError
from photochrom.editor.guard import Guard, refusal
from photochrom.editor.messages import Change, Recent, State, View
from photochrom.editor.pictures import encoded
from photochrom.editor.state import state_of, stem_of
from photochrom.editor.store import Store
from photochrom.errors import ControlError, PhotochromError, PhotoError
from photochrom.model.pretrained import downloads
from photochrom.photo.atomic import ConflictError
from photochrom.photo.resample import Box
from photochrom.photo.writing import layers_extension
from photochrom.project.project import name_of
from photochrom.result import Result

Ending = Literal["jpg", "png", "tif", "webp", "avif", "heic", "jp2", "psd", "photochrom"]
STATIC = Path(__file__).parent / "static"
_STATUSES = {UnknownDocumentError: 404, StaleError: 409, ConflictError: 409}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

api = APIRouter(prefix="/api")


def create_app(
    store: Store, token: str | None = None, routers: Sequence[APIRouter] = ()
) -> FastAPI:
    """Further `routers` come before the editor's own files, and behind the same guard."""
    # Windows' registry may call a script text/plain, which a browser then refuses to run.
    for ending, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, ending)
    # FastAPI's own pages of docs would load scripts from the network.
    app = FastAPI(
        title="Photochrom editor",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        openapi_url="/api/openapi.json",
    )
    app.state.store = store
    for router in (api, finding.api, *routers):
        app.include_router(router)
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    app.add_middleware(Guard, token=token)

    @app.exception_handler(PhotochromError)
    def explain(request: Request, error: PhotochromError) -> Response:
        return refusal(_STATUSES.get(type(error), 400), str(error))

    @app.exception_handler(RequestValidationError)
    def explain_invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return refusal(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    return app


@api.get("/downloads")
async def list_downloads() -> dict[str, float]:
    """The pretrained models that are downloading now, each with the share that has arrived."""
    return downloads()


@api.get("/photos")
def list_photos(store: Documents) -> list[Recent]:
    """All kept work, the latest first."""
    return store.recent()


@api.post("/photos")
def open_photo(
    store: Documents,
    data: Body,
    name: Annotated[str, Query(max_length=255)] = "photo",
    page: int = 0,
) -> State:
    """The body is a photo or a project file. `name` is only shown, and names exports."""
    key = store.open(name, data, page)
    return state_of(key, store.get(key))


@api.get("/photos/{key}")
def read_state(key: str, document: Open) -> State:
    return state_of(key, document)


@api.delete("/photos/{key}", status_code=204)
def forget(store: Documents, key: str) -> None:
    """Delete the editor's copy of a photo and the work on it."""
    store.delete(key)


@api.post("/photos/{key}/pages/{page}")
def open_page(store: Documents, document: Open, page: int) -> State:
    """Another page of a TIFF or a PDF, as a photo of its own."""
    other = store.open(document.source.name, document.source.data, page)
    return state_of(other, store.get(other))


@api.post("/photos/{key}/changes")
def make_change(key: str, document: Open, change: Change) -> State:
    """Apply one command. It is on disk before the answer comes."""
    if isinstance(command := change.command, messages.Travel):
        document.travel(1 if command.do == "redo" else -1, change.revision)
    else:
        document.change(lambda work: document.treatments.apply(work, command), change.revision)
    return state_of(key, document)


@api.post("/photos/{key}/references")
def add_reference(key: str, document: Open, data: Body, name: str = "the reference") -> State:
    """The body is a colour photo."""
    try:
        document.change(lambda work: document.commands.add_reference(work, data))
    except PhotoError as error:
        raise PhotoError(f"{name}: {error}") from error
    return state_of(key, document)


@api.get("/photos/{key}/references/{name}")
def read_reference(document: Open, name: str) -> Response:
    for picture in references_of(document.snapshot().project.work.stack):
        if name_of(picture, "reference") == name:
            return Response(picture, media_type="image/jpeg")
    return refusal(404, "there is no such reference")


@api.post("/photos/{key}/variants")
def more_variants(key: str, document: Open) -> State:
    """Offer a few more. The history does not change until one is chosen."""
    document.more_variants()
    return state_of(key, document)


@api.get("/photos/{key}/picture")
def picture(document: Open, view: Annotated[View, Query()]) -> Response:
    """A preview of the result, a variant or the original."""
    project = document.snapshot().project
    work = document.treatments.commands_for(project.work).tried(project.work, view)
    result = replace(project, work=work).result()
    if view.original:
        result = Result.original(project.source.photo, result.settings)
    box = Box(*map(int, view.box.split(","))).cut_to(result.photo.box) if view.box else None
    if box is not None and not box.area:
        raise ControlError("the box lies outside the photo")
    data, media_type = encoded(result, view.pixels, box)
    return Response(data, media_type=media_type)


@api.get("/photos/{key}/thumbnail")
def thumbnail(store: Documents, key: str) -> Response:
    return Response(store.thumbnail(key), media_type="image/jpeg")


@api.get("/photos/{key}/export/{ending}")
def export(
    document: Open, ending: Ending, strip_private: bool = False, split: bool = False
) -> Response:
    """The picture at full size, `psd` with layers, or `photochrom` for the project.

    With `split` it is a ZIP archive of a page's prints, each straightened.
    """
    project, stem = document.snapshot().project, stem_of(document.source)
    result, kind = project.result(), str(ending)
    if split and (ending == "photochrom" or not result.settings.treatment.prints):
        raise ControlError("only the picture of a page with prints on it can be split")
    if ending == "psd":
        kind = layers_extension(result.photo, result.stack.layers(result.photo, True, hidden=True))
    try:
        with ExitStack() as cleanup:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="photochrom-"))
            with (path := Path(folder) / "export").open("w+b") as file:
                if kind == "photochrom":
                    project.write(file)
                elif split:
                    _write_prints(file, result, f"{stem}-color", kind, strip_private)
                else:
                    result.write(file, kind, strip_private)
            later = BackgroundTask(cleanup.pop_all().close)
    except OSError as error:
        raise PhotoError(f"cannot prepare the export: {error.strerror}") from error
    name = f"{stem}.{kind}" if kind == "photochrom" else f"{stem}-color.{'zip' if split else kind}"
    return FileResponse(path, filename=name, background=later)


def _write_prints(file: BinaryIO, page: Result, stem: str, ending: str, private: bool) -> None:
    stem = PureWindowsPath(stem).name  # a client's name may hold folders, with either slash
    with zipfile.ZipFile(file, "w") as archive:
        for number, one in enumerate(page.split(), 1):
            one.write(picture := io.BytesIO(), ending, private)
            archive.writestr(f"{stem}-{number}.{ending}", picture.getvalue())
