"""The editor's documents: a few in memory, and all on disk after every change."""

import io
import json
import os
import re
import secrets
import shutil
from collections import OrderedDict
from pathlib import Path

from PIL import Image
from platformdirs import user_data_path

from photochrom.editor.document import Document
from photochrom.editor.messages import Recent
from photochrom.errors import ControlError, PhotochromError
from photochrom.photo.atomic import replacing
from photochrom.project import Project, Source
from photochrom.session import Colorizer

MOST_OPEN = 6
"""In memory. Opening another closes the one longest unused, which loses only its undo history."""
MOST_KEPT = 500
_MOST_OPEN_PIXELS = 400_000_000


class UnknownDocumentError(PhotochromError):
    """The client names a photo that the editor does not have."""


class Store:
    def __init__(self, colorizer: Colorizer, root: Path | None = None) -> None:
        self._colorizer = colorizer
        self.root = root or Path(os.environ.get("PHOTOCHROM_DATA") or user_data_path("photochrom"))
        self._open: OrderedDict[str, Document] = OrderedDict()

    def create(self, name: str, data: bytes, page: int = 0) -> str:
        """From a photo or a project file. Returns the new document's id."""
        if len(self._manifests()) >= MOST_KEPT:
            raise ControlError(f"the editor keeps {MOST_KEPT} photos; remove some from Recent")
        if data.startswith(b"PK"):
            project = Project.open(io.BytesIO(data))
            document = Document(self._colorizer, project.source, project.work)
        else:
            document = Document(self._colorizer, Source(name, data, page))
        key = secrets.token_hex(8)
        (self.root / key).mkdir(0o700, parents=True)
        self._hold(key, document)
        self.save(key)
        with replacing(self.root / key / "thumbnail.jpg") as partial:
            Image.fromarray(document.project.result().preview(60_000)).save(partial, "JPEG")
        return key

    def get(self, key: str) -> Document:
        if key not in self._open:
            project = Project.open(self.folder(key))
            self._hold(key, Document(self._colorizer, project.source, project.work))
        self._open.move_to_end(key)
        return self._open[key]

    def save(self, key: str) -> None:
        self._open[key].project.sync(self.root / key)

    def delete(self, key: str) -> None:
        shutil.rmtree(self.folder(key))
        self._open.pop(key, None)

    def folder(self, key: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{16}", key) or not (self.root / key).is_dir():
            raise UnknownDocumentError("that photo is no longer in the editor")
        return self.root / key

    def recent(self) -> list[Recent]:
        entries = [
            Recent(
                id=path.parent.name,
                name=json.loads(path.read_bytes())["name"],
                changed=path.stat().st_mtime,
            )
            for path in self._manifests()
        ]
        return sorted(entries, key=lambda entry: -entry.changed)

    def _manifests(self) -> list[Path]:
        return list(self.root.glob("*/project.json"))

    def _hold(self, key: str, document: Document) -> None:
        self._open[key] = document
        while len(self._open) > 1 and (
            len(self._open) > MOST_OPEN
            or sum(held.source.photo.box.area for held in self._open.values()) > _MOST_OPEN_PIXELS
        ):
            self._open.popitem(last=False)
