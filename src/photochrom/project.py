"""The saved work on one photo: the photo, the controls, and the accepted colours themselves.

docs/project-format.md describes the file. It opens without a model, so it looks the same
whatever the weights.
"""

import hashlib
import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, BinaryIO, Literal, get_args
from weakref import WeakKeyDictionary

import numpy as np

from photochrom.controls.hint import Hint, parse_color
from photochrom.controls.notes import Note
from photochrom.errors import PhotochromError, PhotoError
from photochrom.photo.atomic import replacing
from photochrom.photo.painting import Layer
from photochrom.photo.photo import Photo
from photochrom.photo.reading import decode
from photochrom.photo.resample import Box
from photochrom.result import Result, Settings, check_adjustment

FORMAT_VERSION = 1
MOST_UNPACKED_BYTES = 2_000_000_000
MOST_STEPS = 500
_MOST_MANIFEST_BYTES = 50_000_000
_MANIFEST = "project.json"

Kind = Literal["reference", "text", "hint", "region", "exact", "protect"]
Switch = Literal["strokes", "text", "reference"]
Polyline = tuple[tuple[float, float], ...]
_SWITCHES: dict[Kind, Switch] = {
    "hint": "strokes",
    "exact": "strokes",
    "text": "text",
    "reference": "reference",
}
# Steps stack in the order that they were made, but for these.
_HEIGHTS: dict[Kind, int] = {"reference": -1, "exact": 1, "protect": 2}


@dataclass(frozen=True, eq=False)
class Step:
    """One control or edit, with the colours that it gave."""

    id: str
    kind: Kind
    paths: tuple[Polyline, ...] = ()
    radius: float = 0.0
    color: str | None = None
    text: str | None = None
    pictures: tuple[bytes, ...] = ()
    """The references, as JPEG files."""
    layers: tuple[Layer, ...] = ()


@dataclass(frozen=True, eq=False)
class Work:
    """All that undo restores."""

    base: tuple[Layer, ...]
    settings: Settings
    """With the saturation and warmth that apply on top of all layers."""
    steps: tuple[Step, ...] = ()
    off: frozenset[Switch] = frozenset()
    hints: tuple[Hint, ...] = ()
    notes: tuple[Note, ...] = ()

    def active(self, *kinds: Kind) -> list[Step]:
        return [s for s in self.steps if s.kind in kinds and _SWITCHES.get(s.kind) not in self.off]

    @property
    def layers(self) -> tuple[Layer, ...]:
        steps = sorted(self.active(*get_args(Kind)), key=lambda step: _HEIGHTS.get(step.kind, 0))
        return (*self.base, *(layer for step in steps for layer in step.layers))


@dataclass(frozen=True, eq=False)
class Source:
    """The original file, byte for byte."""

    name: str
    data: bytes = field(repr=False)
    page: int = 0

    @cached_property
    def photo(self) -> Photo:
        return decode(io.BytesIO(self.data), self.page)


@dataclass(frozen=True, eq=False)
class Project:
    source: Source
    work: Work

    def result(self) -> Result:
        work = self.work
        settings = replace(work.settings, saturation=1.0, warmth=0.0)
        plain = Result(self.source.photo, work.layers, settings, work.hints, work.notes)
        return plain.adjust(work.settings.saturation, work.settings.warmth)

    def write(self, file: BinaryIO) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in self._entries():
                packed = name.endswith((".json", ".mask"))
                archive.writestr(name, data, zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED)

    def sync(self, folder: Path) -> None:
        """Keep an unpacked copy in `folder`, writing only what is new. A kill loses nothing."""
        names = set()
        for name, data in self._entries():
            names.add(name)
            if name == _MANIFEST or not (folder / name).exists():
                with replacing(folder / name) as partial:
                    partial.write_bytes(data)
        for path in folder.iterdir():
            if (
                path.suffix in (".chroma", ".mask", ".reference", ".partial")
                and path.name not in names
            ):
                path.unlink()

    @classmethod
    def open(cls, source: str | os.PathLike[str] | BinaryIO) -> "Project":
        """A project file, or a folder that `sync` wrote."""
        try:
            if isinstance(source, str | os.PathLike) and (folder := Path(source)).is_dir():
                return _Parser(lambda name: (folder / Path(name).name).read_bytes()).project()
            with zipfile.ZipFile(source) as archive:
                unpacked = sum(entry.file_size for entry in archive.infolist())
                if (
                    unpacked > MOST_UNPACKED_BYTES
                    or archive.getinfo(_MANIFEST).file_size > _MOST_MANIFEST_BYTES
                ):
                    raise PhotoError(
                        f"the project unpacks to more than {MOST_UNPACKED_BYTES // 10**9} GB"
                    )
                # Reading by the stated size stops an entry that lies about it.
                return _Parser(
                    lambda name: archive.open(name).read(archive.getinfo(name).file_size)
                ).project()
        except PhotochromError:
            raise
        except OSError as error:
            raise PhotoError(f"cannot open the project: {error.strerror or error}") from error
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            LookupError,
            TypeError,
            ValueError,
            RuntimeError,
        ) as error:
            raise PhotoError("the project is damaged, or is not a Photochrom project") from error

    def _entries(self) -> Iterator[tuple[str, bytes | memoryview]]:
        """The manifest comes last, so that it never names what is not there yet."""
        blobs: dict[str, bytes | memoryview] = {"photo": self.source.data}

        def layers(stack: tuple[Layer, ...]) -> list[dict[str, object]]:
            for layer in stack:
                blobs.update(_stored(layer)[1])
            return [_stored(layer)[0] for layer in stack]

        def step(one: Step) -> dict[str, object]:
            pictures = {name_of(data, "reference"): data for data in one.pictures}
            blobs.update(pictures)
            return vars(one) | {"pictures": list(pictures), "layers": layers(one.layers)}

        work = self.work
        manifest = {
            "format": FORMAT_VERSION,
            "name": self.source.name,
            "page": self.source.page,
            "settings": asdict(work.settings),
            "base": layers(work.base),
            "steps": [step(one) for one in work.steps],
            "off": sorted(work.off),
            "hints": [vars(hint) for hint in work.hints],
            "notes": [vars(note) for note in work.notes],
        }
        yield from blobs.items()
        yield _MANIFEST, json.dumps(manifest).encode()


def name_of(data: bytes | memoryview, kind: str) -> str:
    return f"{hashlib.sha256(data).hexdigest()[:24]}.{kind}"


_Stored = tuple[dict[str, object], dict[str, memoryview]]
_STORED: WeakKeyDictionary[Layer, _Stored] = WeakKeyDictionary()
_TYPES = {"chroma": "<f4", "mask": "u1"}


def _stored(layer: Layer) -> _Stored:
    """A layer's entry in the manifest, and its blobs. They are hashed once."""
    if layer not in _STORED:
        entry: dict[str, object] = {"box": list(layer.box)}
        blobs = {}
        for kind, array in (("chroma", layer.chroma), ("mask", layer.mask)):
            entry[kind] = None
            if array is not None:
                data = np.ascontiguousarray(array, _TYPES[kind]).data.cast("B")
                blobs[name := name_of(data, kind)] = data
                entry[kind] = {"file": name, "shape": list(array.shape)}
        _STORED[layer] = entry, blobs
    return _STORED[layer]


class _Parser:
    def __init__(self, read: Callable[[str], bytes]) -> None:
        self._read = cache(read)  # many layers may name one blob
        self._manifest = json.loads(read(_MANIFEST))
        if self._manifest["format"] > FORMAT_VERSION:
            raise PhotoError("a newer Photochrom saved this project; upgrade to open it")
        self._source = Source(
            str(self._manifest["name"]), read("photo"), int(self._manifest["page"])
        )

    def project(self) -> Project:
        manifest = self._manifest
        work = Work(
            base=tuple(map(self._layer, manifest["base"])),
            settings=Settings(**manifest["settings"]),
            steps=tuple(map(self._step, manifest["steps"])),
            off=frozenset(manifest["off"]) & frozenset(get_args(Switch)),
            hints=tuple(Hint(**hint) for hint in manifest["hints"]),
            notes=tuple(Note(**note) for note in manifest["notes"]),
        )
        check_adjustment(work.settings.saturation, work.settings.warmth)
        covered = work.base[0].mask is None and work.base[0].box == self._source.photo.box
        if not covered or len(work.steps) > MOST_STEPS or len(work.layers) > 2 * MOST_STEPS:
            raise ValueError("the base must cover the photo, within the limit on steps")
        return Project(self._source, work)

    def _step(self, entry: dict[str, Any]) -> Step:
        paths = tuple(tuple((float(x), float(y)) for x, y in path) for path in entry["paths"])
        numbers = [entry["radius"], *(value for path in paths for point in path for value in point)]
        if entry["kind"] not in get_args(Kind) or not all(map(math.isfinite, numbers)):
            raise ValueError("not a step")
        return Step(
            id=str(entry["id"]),
            kind=entry["kind"],
            paths=paths,
            radius=float(entry["radius"]),
            color=entry["color"] and f"#{bytes(parse_color(entry['color'])).hex()}",
            text=entry["text"] and str(entry["text"]),
            pictures=tuple(map(self._read, entry["pictures"])),
            layers=tuple(map(self._layer, entry["layers"])),
        )

    def _layer(self, entry: dict[str, Any]) -> Layer:
        box = Box(*map(int, entry["box"]))
        chroma, mask = (
            entry[kind]
            and np.frombuffer(self._read(entry[kind]["file"]), _TYPES[kind]).reshape(
                entry[kind]["shape"]
            )
            for kind in ("chroma", "mask")
        )
        bad_chroma = chroma is not None and not (
            chroma.size and chroma.shape[2:] == (2,) and np.isfinite(chroma).all()
        )
        bad_mask = mask is not None and not (mask.size and mask.ndim == 2)
        if bad_chroma or bad_mask or not box.area or box.cut_to(self._source.photo.box) != box:
            raise ValueError("not a layer")
        return Layer(box, chroma, mask)
