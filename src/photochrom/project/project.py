"""`Project`, as a ZIP file or as a folder."""

import hashlib
import io
import os
import weakref
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from photochrom.controls.outlines import Outline
from photochrom.errors import ControlError, PhotoError
from photochrom.model.config import style_of
from photochrom.outline import Region
from photochrom.photo.atomic import Version, publishing, replacing, version_of
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Condition
from photochrom.photo.reading import decode
from photochrom.photo.treatment import Treatment
from photochrom.project import format1
from photochrom.project.schema import (
    FORMAT_VERSION,
    Array,
    Header,
    LayerEntry,
    Manifest,
    RegionEntry,
)
from photochrom.result import Result, Settings, check_adjustment
from photochrom.stack import Edit, Stack

MOST_UNPACKED_BYTES = 2_000_000_000
MANIFEST = "project.json"
_MOST_MANIFEST_BYTES = 50_000_000
_TYPES = {"chroma": "<f4", "mask": "u1"}
_PLAIN = "id name step on strength saturation warmth turn hints notes".split()
"""The fields that an edit and its entry in the manifest have in common."""


@dataclass(frozen=True, eq=False)
class Work:
    """All that undo restores."""

    stack: Stack
    settings: Settings
    """With the saturation and warmth that apply on top of all layers."""
    condition: Condition | None = None
    """What the photo was taken for, if that is known. The editor's offers follow from it."""


@dataclass(frozen=True, eq=False)
class Source:
    """The original file, byte for byte."""

    name: str
    data: bytes = field(repr=False)
    page: int = 0
    as_tiff: bool = False
    """Format 1 took a raw file for a TIFF, so its layers belong to that file's preview."""

    @cached_property
    def photo(self) -> Photo:
        return decode(io.BytesIO(self.data), self.page, self.as_tiff)

    @cached_property
    def treated(self) -> Callable[[Treatment], Photo]:
        """The photo under a treatment. The last two are remembered."""
        photo = self.photo
        return lru_cache(2)(lambda treatment: treatment.apply(photo))


@dataclass(frozen=True, eq=False)
class Project:
    source: Source
    work: Work
    variants: int = 1
    """How many the editor offers."""

    @classmethod
    def of(cls, source: Source, result: Result) -> "Project":
        """To edit a result further. Its saturation and warmth are in its layers already."""
        settings = replace(result.settings, saturation=1.0, warmth=0.0)
        return cls(source, Work(result.stack, settings), result.stack.edits[0].step.variants)

    @property
    def photo(self) -> Photo:
        """What the layers are painted on: the original after its treatment."""
        return self.source.treated(self.work.settings.treatment)

    def result(self) -> Result:
        stack, settings = self.work.stack, self.work.settings
        steps = [edit.step for edit in stack.composition.shown]
        clicks = [step for step in steps if step.kind == "click"]
        words = dict.fromkeys(step.words for step in steps if step.words)
        settings = replace(
            settings,
            hints=sum(len(step.path) <= 1 for step in clicks),
            strokes=any(len(s.path) > 1 for s in clicks) or any(s.kind == "exact" for s in steps),
            text=", ".join(words)[:1000] or None,
            references=sum(len(edit.pictures) for edit in stack.composition.shown),
            protect=any(step.kind == "protect" for step in steps),
            edits=len(steps) - 1,
        )
        adjusted = stack.adjusted(settings.saturation, settings.warmth, own_colors=True)
        return Result(self.photo, adjusted, settings)

    @cached_property
    def revision(self) -> str:
        """The same for the same work, in any process."""
        return hashlib.sha256(self._entries[MANIFEST]).hexdigest()[:16]

    def write(self, file: BinaryIO) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in self._entries.items():
                packed = name.endswith((".json", ".mask"))
                archive.writestr(name, data, zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED)

    def sync(self, folder: Path, over: Version | None) -> Version | None:
        """Keep an unpacked copy in `folder`, writing only what is new. A kill loses nothing.

        It replaces only the version `over` of the manifest, and returns the new version.
        """
        entries = self._entries
        present = set(os.listdir(folder)) if folder.is_dir() else set()
        for name in entries.keys() - present - {MANIFEST}:
            with replacing(folder / name) as partial:
                partial.write_bytes(entries[name])
        # The manifest comes last, so that it never names what is not there yet.
        with publishing(folder / MANIFEST, over) as partial:
            partial.write_bytes(entries[MANIFEST])
            version = version_of(partial)
        for name in present - entries.keys():
            if name.endswith((".chroma", ".mask", ".reference", ".partial")):
                with suppress(OSError):  # the change is saved, and the next one tidies again
                    (folder / name).unlink()
        return version

    @classmethod
    def open(
        cls, source: str | os.PathLike[str] | BinaryIO, known: Source | None = None
    ) -> "Project":
        """A project file, or a folder that `sync` wrote. Its photo may be `known` already."""
        try:
            if isinstance(source, str | os.PathLike) and (folder := Path(source)).is_dir():
                return _parse(lambda name: (folder / name).read_bytes(), known)
            with zipfile.ZipFile(source) as archive:
                _check_archive(archive)
                # Reading by the stated size stops an entry that lies about it.
                return _parse(lambda n: archive.open(n).read(archive.getinfo(n).file_size), known)
        except OSError as error:
            raise PhotoError(f"cannot open the project: {error.strerror or error}") from error
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or MANIFEST
            raise PhotoError(f"the project is damaged: {place}: {first['msg']}") from error
        except (ControlError, ValueError) as error:
            raise PhotoError(f"the project is damaged: {error}") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
            raise PhotoError("the project is damaged, or is not a Photochrom project") from error

    @cached_property
    def _entries(self) -> dict[str, bytes | memoryview]:
        blobs: dict[str, bytes | memoryview] = {"photo": self.source.data}

        def stored(array: NDArray[Any], kind: str) -> Array:
            data = np.ascontiguousarray(array, _TYPES[kind]).data.cast("B")
            if id(array) not in _names:  # each array is hashed once
                _names[id(array)] = name_of(data, kind)
                weakref.finalize(array, _names.pop, id(array))
            blobs[_names[id(array)]] = data
            return Array(file=_names[id(array)], shape=list(array.shape))

        def entry(edit: Edit) -> LayerEntry:
            pictures = {name_of(data, "reference"): data for data in edit.pictures}
            blobs.update(pictures)
            region = edit.outline.region
            return LayerEntry(
                **{name: getattr(edit, name) for name in _PLAIN},
                region=None
                if region is None
                else RegionEntry(box=region.box, coverage=stored(region.coverage, "mask")),
                brushes=edit.outline.brushes,
                follows_edges=edit.outline.follows_edges,
                chroma=None if edit.chroma is None else stored(edit.chroma, "chroma"),
                pictures=tuple(pictures),
            )

        manifest = Manifest(
            format=3,
            name=self.source.name,
            page=self.source.page,
            as_tiff=self.source.as_tiff,
            settings=self.work.settings,
            condition=self.work.condition,
            layers=[entry(edit) for edit in self.work.stack.edits],
            notes=self.work.stack.notes,
            variants=self.variants,
        )
        return blobs | {MANIFEST: manifest.model_dump_json().encode()}


_names: dict[int, str] = {}


def name_of(data: bytes | memoryview, kind: str) -> str:
    return f"{hashlib.sha256(data).hexdigest()[:24]}.{kind}"


def _check_archive(archive: zipfile.ZipFile) -> None:
    if MANIFEST not in archive.namelist():
        raise PhotoError("this ZIP archive is not a project; unpack it, and open its photos")
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > MOST_UNPACKED_BYTES or archive.getinfo(MANIFEST).file_size > _MOST_MANIFEST_BYTES:
        raise PhotoError(f"the project unpacks to more than {MOST_UNPACKED_BYTES // 10**9} GB")


def _parse(read_entry: Callable[[str], bytes], source: Source | None) -> Project:
    read = cache(lambda name: format1.BLOBS.get(name) or read_entry(name))  # layers may share one
    text = read(MANIFEST)
    header = Header.model_validate_json(text)
    if header.format > FORMAT_VERSION:
        raise PhotoError("a newer Photochrom saved this project; upgrade to open it")
    if header.format == 1:
        manifest = format1.Manifest1.model_validate_json(text).migrated(read("photo"))
    else:
        manifest = Manifest.model_validate_json(text)
    check_adjustment(manifest.settings.saturation, manifest.settings.warmth)
    style_of(manifest.settings.boldness)
    source = source or Source(manifest.name, read("photo"), manifest.page, manifest.as_tiff)
    frame = source.photo.box

    def array(entry: Array, kind: str, depth: list[int]) -> NDArray[Any]:
        values = np.frombuffer(read(entry.file), _TYPES[kind]).reshape(entry.shape)
        if values.ndim < 2 or entry.shape[2:] != depth or not np.isfinite(values).all():
            raise ValueError(f"{entry.file} is not a {kind}")
        return values

    def edit(entry: LayerEntry) -> Edit:
        region = None
        if entry.region is not None:
            region = Region(entry.region.box, array(entry.region.coverage, "mask", []))
            if not region.box.area or region.box.cut_to(frame) != region.box:
                raise ValueError(f"the layer {entry.id} reaches outside the photo")
        outline = Outline(frame, region, entry.brushes, entry.follows_edges)
        if not ((region is not None or any(b.adds for b in entry.brushes)) and outline.box.area):
            raise ValueError(f"the layer {entry.id} has no outline")
        return Edit(
            **{name: getattr(entry, name) for name in _PLAIN},
            outline=outline,
            chroma=array(entry.chroma, "chroma", [2]) if entry.chroma else None,
            pictures=tuple(map(read, entry.pictures)),
        )

    edits = tuple(map(edit, manifest.layers))
    stack = Stack(edits, manifest.notes, max(edit.turn for edit in edits))
    base = edits[0]
    is_whole = base.outline.box == frame and base.outline.mask(source.photo, draft=True) is None
    if not (is_whole and base.on and base.strength == 1 and stack.composition.edits[0] is base):
        raise ValueError("the first layer must cover the photo")
    if len({edit.id for edit in edits}) < len(edits):
        raise ValueError("two layers have one id")
    return Project(source, Work(stack, manifest.settings, manifest.condition), manifest.variants)
