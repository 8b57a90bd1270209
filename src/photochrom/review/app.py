"""The review's routes, which join the editor's app. Pictures are named by keys, never by paths."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel, Field

from photochrom.batch.decisions import Choice
from photochrom.editor.app import STATIC as EDITOR_STATIC
from photochrom.editor.document import UnknownDocumentError
from photochrom.result import MOST_VARIANTS
from photochrom.review import previews
from photochrom.review.catalog import Catalog, Filter, Order
from photochrom.review.fixing import Fixer
from photochrom.review.originals import Originals
from photochrom.review.outputs import Output
from photochrom.review.pictures import Picture, Status, printable

_STATIC = Path(__file__).parent / "static"
_MOST_CARDS = 200
Variant = Annotated[int | None, Field(ge=1, le=MOST_VARIANTS)]


class Listing(BaseModel):
    folder: str
    counts: dict[Filter, int]
    keys: list[str]


class Card(BaseModel):
    """What the page knows of a picture."""

    key: str
    title: str
    status: Status
    notes: list[str]
    uncertainty: float | None
    variants: list[int]
    """Those that the run wrote."""
    variant: int | None
    """Which of them shows; None for a fix."""
    version: str | None
    """Changes with the file that shows; None if that is gone."""


class Deciding(BaseModel):
    keys: list[str] = Field(min_length=1)
    choice: Choice
    variant: Variant = None


class Opening(BaseModel):
    variant: Variant = None


class Fix(Opening):
    document: str


def routes(catalog: Catalog, originals: Originals, fixer: Fixer) -> list[APIRouter]:
    return [_api(catalog, originals, fixer), _pages()]


def _api(catalog: Catalog, originals: Originals, fixer: Fixer) -> APIRouter:
    api = APIRouter(prefix="/api/review")

    def listing(keys: list[str]) -> Listing:
        folder = printable(catalog.root.resolve().name)
        return Listing(folder=folder, counts=catalog.counts(), keys=keys)

    def shown(key: str, variant: int | None) -> tuple[Path, Output]:
        if (found := catalog[key].shown(variant)) is None:
            raise UnknownDocumentError("that picture has no such file")
        return found

    @api.get("")
    def list_pictures(show: Filter = "all", search: str = "", order: Order = "doubt") -> Listing:
        return listing(catalog.listed(show, search, order))

    @api.post("/rescan", status_code=204)
    def rescan() -> None:
        """Look for what has changed in the folder."""
        catalog.rescan()

    @api.get("/pictures")
    def read_cards(key: Annotated[list[str], Query(max_length=_MOST_CARDS)]) -> list[Card]:
        return [_card(catalog[one]) for one in key]

    @api.get("/pictures/{key}/thumbnail")
    def thumbnail(key: str, variant: int | None = None) -> Response:
        return _jpeg(previews.thumbnail(catalog.root, *shown(key, variant)))

    @api.get("/pictures/{key}/after")
    def after(key: str, variant: int | None = None) -> Response:
        return _jpeg(previews.large(shown(key, variant)[0]))

    @api.get("/pictures/{key}/before")
    def before(key: str) -> Response:
        """The original, or where that is not found the output in gray."""
        if original := originals.of(catalog[key]):
            return _jpeg(previews.large(*original))
        return _jpeg(previews.large(shown(key, None)[0], gray=True))

    @api.post("/decisions")
    def decide(deciding: Deciding) -> Listing:
        """It is on disk, and the files have been moved, before the answer comes."""
        catalog.decide(deciding.keys, deciding.choice, deciding.variant)
        return listing(deciding.keys)

    @api.post("/undo")
    def undo() -> Listing:
        return listing(catalog.undo())

    @api.post("/pictures/{key}/document")
    def open_in_editor(key: str, opening: Opening) -> str:
        """The picture's id among the editor's photos."""
        return fixer.open(key, opening.variant)

    @api.post("/pictures/{key}/fix")
    def keep_fix(key: str, fix: Fix) -> Listing:
        """Write the editor's photo in place of the picture, and approve it."""
        fixer.keep(key, fix.variant, fix.document)
        return listing([key])

    return api


def _pages() -> APIRouter:
    """The grid takes the place of the editor's page, which moves to `/editor`."""
    pages = APIRouter(include_in_schema=False)
    files = {path.name: path for path in _STATIC.iterdir()}

    @pages.get("/")
    def grid() -> Response:
        return FileResponse(files["review.html"])

    @pages.get("/editor")
    def editor() -> Response:
        page = (EDITOR_STATIC / "index.html").read_text("utf-8")
        script = '<script type="module" src="review-editor.js"></script>\n'
        return HTMLResponse(page.replace("</head>", f"{script}</head>"))

    @pages.get("/review{rest}")
    def file(rest: str) -> Response:
        if (name := f"review{rest}") not in files:
            raise UnknownDocumentError("there is no such file")
        return FileResponse(files[name])

    return pages


def _card(picture: Picture) -> Card:
    shown, first = picture.shown(), picture.first
    output = shown and shown[1]
    is_made = output and any(one.identity == output.identity for one in picture.made.values())
    return Card(
        key=picture.key,
        title=picture.title,
        status=picture.status,
        notes=[printable(note) for note in first.notes],
        uncertainty=first.uncertainty,
        variants=picture.variants,
        variant=output.variant if output and is_made else None,
        version=f"{output.identity}-{output.modified:x}" if output else None,
    )


def _jpeg(data: bytes) -> Response:
    return Response(data, media_type="image/jpeg")
