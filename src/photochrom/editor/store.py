"""The editor's documents: a few in memory, and all on disk after every change."""

import io
import re
import secrets
import shutil
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from threading import RLock

from pydantic import ValidationError

from photochrom.controls.looks import data_folder
from photochrom.editor.document import Document, UnknownDocumentError
from photochrom.editor.messages import Recent
from photochrom.editor.pictures import encoded
from photochrom.errors import ControlError, PhotochromError, PhotoError
from photochrom.photo.atomic import locked, replacing, version_of
from photochrom.project import Project, Source
from photochrom.project.project import MANIFEST
from photochrom.project.schema import Header
from photochrom.session import Colorizer

MOST_OPEN = 6
"""In memory. Opening another closes the one longest unused, which loses only its undo history."""
MOST_KEPT = 500
_MOST_OPEN_PIXELS = 400_000_000
_KEY = "[0-9a-f]{16}"


class Store:
    def __init__(self, colorizer: Colorizer, root: Path | None = None) -> None:
        self.colorizer, self.root = colorizer, root or data_folder()
        self._open: OrderedDict[str, Document] = OrderedDict()
        self._lock = RLock()

    def open(self, name: str, data: bytes, page: int = 0) -> str:
        """The id of a photo or a project file. One that was opened before keeps its id and work."""
        try:
            new = Project.open(io.BytesIO(data)) if data[:2] == b"PK" else Source(name, data, page)
            return self.adopt(new)
        except PhotoError as error:
            raise PhotoError(f"{name}: {error}") from error

    def adopt(self, new: Source | Project) -> str:
        """As `open`, for what has been read already."""
        return self._twin(new) or self._create(new)

    def get(self, key: str) -> Document:
        with self._lock:
            if key not in self._open:
                self._hold(key, Document(self.colorizer, self.folder(key), None))
            self._open.move_to_end(key)
            return self._open[key]

    def delete(self, key: str) -> None:
        folder = self.folder(key)
        with self._lock, locked(self.root):
            try:
                shutil.rmtree(folder)
            except OSError as error:
                raise PhotoError(f"cannot delete {folder}: {error.strerror}") from error
            self._open.pop(key, None)

    def folder(self, key: str) -> Path:
        if not re.fullmatch(_KEY, key) or not (self.root / key).is_dir():
            raise UnknownDocumentError("that photo is no longer in the editor")
        return self.root / key

    def thumbnail(self, key: str) -> bytes:
        """Drawn when it is first asked for after a change."""
        folder = self.folder(key)
        path = folder / f"thumbnail-{abs(hash(version_of(folder / MANIFEST))):x}.jpg"
        with suppress(OSError):
            return path.read_bytes()
        held = self._open.get(key)
        project = held.snapshot().project if held else Project.open(folder)
        picture = encoded(project.result(), 60_000, None)[0]
        with suppress(OSError, PhotoError):  # a full disk only makes it slower
            for old in folder.glob("thumbnail*.jpg"):
                old.unlink()
            with replacing(path) as partial:
                partial.write_bytes(picture)
        return picture

    def recent(self) -> list[Recent]:
        """The latest first. One that cannot be read is listed with its problem."""
        entries = []
        for path in self.root.glob(f"*/{MANIFEST}"):
            key, version = path.parent.name, version_of(path)
            if not re.fullmatch(_KEY, key) or version is None:
                continue
            entry = Recent(id=key, name=key, page=0, changed=version[2] / 1e9)
            try:
                header = Header.model_validate_json(path.read_bytes())
                entry.name, entry.page = header.name, header.page
            except (OSError, ValidationError):
                entry.problem = f"{path} is damaged or unreadable"
            entries.append(entry)
        return sorted(entries, key=lambda entry: -entry.changed)

    def _twin(self, new: Source | Project) -> str | None:
        source = new if isinstance(new, Source) else new.source
        for entry in self.recent():
            with suppress(OSError, PhotochromError):
                if (
                    (entry.name, entry.page) == (source.name, source.page)
                    and (self.root / entry.id / "photo").read_bytes() == source.data
                    and (kept := self.get(entry.id).snapshot().project)
                    and (isinstance(new, Source) or new.revision == kept.revision)
                ):
                    return entry.id
        return None

    def _create(self, new: Source | Project) -> str:
        if len(self.recent()) >= MOST_KEPT:
            raise ControlError(f"the editor keeps {MOST_KEPT} photos; remove some from Recent")
        folder = self.root / secrets.token_hex(8)
        try:
            folder.mkdir(0o700, parents=True)
        except OSError as error:
            raise PhotoError(f"cannot write in {self.root}: {error.strerror}") from error
        try:
            self._hold(folder.name, Document(self.colorizer, folder, new))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return folder.name

    def _hold(self, key: str, document: Document) -> None:
        with self._lock:
            self._open[key] = document
            while len(self._open) > 1 and (
                len(self._open) > MOST_OPEN
                or sum(one.source.photo.box.area for one in self._open.values()) > _MOST_OPEN_PIXELS
            ):
                self._open.popitem(last=False)
