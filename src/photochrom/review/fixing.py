"""Opening a picture in the editor, and taking the fix back into the batch."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

import numpy as np

from photochrom.editor.document import UnknownDocumentError
from photochrom.editor.store import Store
from photochrom.errors import ControlError, PhotochromError, PhotoError
from photochrom.layering.scan import stored_treatment
from photochrom.photo.overwriting import REVIEW, examine
from photochrom.photo.resample import resize
from photochrom.photo.writing import to_8_bits
from photochrom.project import Project, Source, Work
from photochrom.result import Result, Settings
from photochrom.review.catalog import Catalog
from photochrom.review.originals import Originals
from photochrom.review.pictures import Picture
from photochrom.session import Colorizer, Session

_MOST_UNCHANGED = 3
"""Of the documents that were only looked at, older ones are taken out of the editor again."""
_DRAWN = 4
"""The grid offers so many variants, so the editor must show them too."""
_COMPARED_SIDE = 48
_SAME_COLORS = 6
"""In 8-bit levels, at that size. Lossy formats stay below it, and other colours do not."""


@dataclass(frozen=True)
class _Opened:
    document: str
    revision: str
    """As it was opened."""


class Fixer:
    def __init__(self, catalog: Catalog, store: Store, originals: Originals) -> None:
        self._catalog, self._store, self._originals = catalog, store, originals
        self._opened: dict[tuple[Path, int], _Opened] = {}
        """By the file that shows, and its time of change."""
        self._lock = Lock()

    def open(self, key: str, variant: int | None) -> str:
        """The id of a document in the editor. Work that was left unsaved there is resumed."""
        picture = self._catalog[key]
        shown = _shown(picture, variant)
        with self._lock:
            unchanged = [name for name, one in self._opened.items() if self._is_unchanged(one)]
            if shown in self._opened and self._project(self._opened[shown].document):
                return self._opened[shown].document
            for name in unchanged[: 1 - _MOST_UNCHANGED]:
                self._close(self._opened.pop(name).document)
            project = self._project_of(picture, shown[0])
            source = replace(project.source, name=picture.title)  # the folder may have moved
            project = replace(project, source=source, variants=max(project.variants, _DRAWN))
            self._opened[shown] = _Opened(self._store.adopt(project), project.revision)
            return self._opened[shown].document

    def keep(self, key: str, variant: int | None, document: str) -> None:
        """Approves the picture as the document has it."""
        picture, project = self._catalog[key], self._store.get(document).snapshot().project
        if project.source.name != picture.title:
            raise ControlError(f"the photo in the editor is not {picture.title}")
        with self._lock:
            shown = _shown(picture, variant)
            if self._opened.get(shown) == _Opened(document, project.revision):
                self._catalog.decide([key], "approved", variant)
            else:
                self._catalog.fix(key, project, variant)
            self._opened.pop(shown, None)
            # The batch does not store a private picture's layers, so the editor goes on doing it.
            if not picture.first.private or self._catalog[key].status != "fixed":
                self._close(document)

    def close(self) -> None:
        """Leaves only unsaved work in the editor."""
        with self._lock:
            for opened in filter(self._is_unchanged, self._opened.values()):
                self._close(opened.document)

    def _project(self, document: str) -> Project | None:
        with suppress(PhotochromError):
            return self._store.get(document).snapshot().project
        return None

    def _is_unchanged(self, opened: _Opened) -> bool:
        project = self._project(opened.document)
        return project is None or project.revision == opened.revision

    def _close(self, document: str) -> None:
        with suppress(UnknownDocumentError):
            self._store.delete(document)

    def _project_of(self, picture: Picture, path: Path) -> Project:
        """With the original and the layers, if those give the file's colours again.

        They do not after retouching, or if the weights have changed or a reference is missing.
        Then the file itself is the photo to work on, so the fix starts from what the user sees.
        """
        output = _source(picture, path, 0)
        if examine(path).state == "untouched":
            with suppress(PhotochromError):
                project = self._layered(picture, path)
                if project and _looks_like(project.result(), output):
                    return project
        settings = Settings(self._store.colorizer.model.fingerprint)
        return Project.of(output, Result.original(output.photo, settings))

    def _layered(self, picture: Picture, path: Path) -> Project | None:
        stored = picture.decision and picture.decision.project
        if stored and path == _shown(picture, None)[0]:
            return Project.open(picture.folder / REVIEW / stored)
        original = None if picture.first.private else self._originals.of(picture)
        return original and _remade(self._store.colorizer, _source(picture, *original), path)


def _shown(picture: Picture, variant: int | None) -> tuple[Path, int]:
    if (shown := picture.shown(variant)) is None:
        raise PhotoError(f"the file of {picture.title} is gone")
    return shown[0], shown[1].modified


def _source(picture: Picture, path: Path, page: int) -> Source:
    try:
        return Source(picture.title, path.read_bytes(), page)
    except OSError as error:
        raise PhotoError(f"{path}: {error.strerror}") from error


def _remade(colorizer: Colorizer, original: Source, output: Path) -> Project:
    session = Session(colorizer, original.photo, stored_treatment(output))
    result = session.remake(output)
    # The editor applies these two above all layers, where they also reach another variant.
    undone = 1 / (result.settings.saturation or 1)
    stack = result.stack.adjusted(undone, -result.settings.warmth * undone)
    return replace(
        Project.of(original, result), work=Work(stack, result.settings, session.condition)
    )


def _looks_like(result: Result, output: Source) -> bool:
    if result.size != output.photo.size:
        return False
    pixels = 100 * _COMPARED_SIDE**2
    pictures = result.preview(pixels), to_8_bits(output.photo.within(pixels).rgb())
    ours, theirs = (resize(one, _COMPARED_SIDE, _COMPARED_SIDE).astype(int) for one in pictures)
    return bool(np.percentile(np.abs(ours - theirs), 99.5) <= _SAME_COLORS)
