"""`FilmWork`: one film from file to file, in steps that a batch or a cluster can run."""

import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import av
import numpy as np
from threadpoolctl import threadpool_limits

from photochrom import __version__
from photochrom.errors import ControlError, PhotoError
from photochrom.film import joining
from photochrom.film.encoding import Encoding
from photochrom.film.names import (
    MUXERS,
    check_output,
    existing_numbers,
    files_of,
    is_numbered,
    numbered,
    numbers_of,
)
from photochrom.film.reading import Source
from photochrom.film.recipe import FilmRecipe
from photochrom.film.shots import ShotWork, part_path, parts_of
from photochrom.film.steering import check_moments, notes_in
from photochrom.film.survey import Progress, Shot, Survey
from photochrom.photo.atomic import ConflictError, sweep
from photochrom.photo.formats import extension
from photochrom.photo.metadata import Metadata
from photochrom.photo.overwriting import Permission, check_not_original, examine, publish
from photochrom.photo.photo import Photo
from photochrom.photo.stamp import CONTENT, UNSEALED, seal
from photochrom.photo.writing import encode
from photochrom.result import Settings

if TYPE_CHECKING:
    from photochrom.session import Colorizer


def check_replaceable(
    source: Path, output: Path, recipe: FilmRecipe, permission: Permission, advice: str
) -> None:
    """The rule on replacing files, applied before the work and not only after it."""
    check_output(output, recipe.codec)
    paths = [output]
    if is_numbered(output):
        paths = [numbered(output, number) for number in existing_numbers(output)]
    originals = {_inode(path): path for path in (*files_of(source), *recipe.files)}
    for path in paths:
        check_not_original(path, [originals[_inode(path)]] if _inode(path) in originals else [])
        if path.is_dir():
            raise PhotoError(f"cannot write {path}: it is a folder")
        target = examine(path)
        if permission < target.needs and target.state != "damaged":
            raise ConflictError(target.refusal(advice))


def _inode(path: Path) -> int | None:
    """So that 100,000 outputs are not each compared with 100,000 originals."""
    return path.stat().st_ino if path.exists() else None


@dataclass(frozen=True)
class FilmWork:
    survey: Survey
    output: Path
    recipe: FilmRecipe
    weights: str
    """Their fingerprint."""
    folder: Path
    """Holds the finished parts. Its name changes with all that would change them."""
    track_notes: tuple[str, ...]

    @classmethod
    def plan(
        cls,
        source: Path,
        output: Path,
        recipe: FilmRecipe,
        weights: str,
        progress: Progress | None = None,
    ) -> "FilmWork":
        """Reads the whole film once, and writes nothing."""
        check_output(output, recipe.codec)
        return cls.of(Survey.of(source_of(source, recipe.fps), progress), output, recipe, weights)

    @classmethod
    def of(cls, survey: Survey, output: Path, recipe: FilmRecipe, weights: str) -> "FilmWork":
        check_moments(survey, recipe)
        if is_numbered(output):
            with survey.source.opened() as (source, _):
                notes = ["numbered frames hold no sound"] if source.streams.audio else []
        else:
            notes = joining.rehearse(
                survey, _encoding_for(survey, output, recipe), MUXERS[extension(output)]
            )
        digest = hashlib.sha256(survey.identities.tobytes() + survey.times.tobytes())
        settings = survey.layout, survey.time_base, recipe.digest(), weights, __version__
        digest.update(repr((settings, av.library_versions)).encode())
        folder = output.absolute().with_name(f"{_prefix(output)}{digest.hexdigest()[:16]}")
        recipe = recipe.with_absolute_paths()
        return cls(survey, output.absolute(), recipe, weights, folder, tuple(notes))

    @property
    def is_monochrome(self) -> bool:
        return self.survey.is_monochrome

    @property
    def frames(self) -> int:
        return len(self.survey)

    @property
    def shots(self) -> list[Shot]:
        return self.survey.shots

    def color_shot(
        self, index: int, colorizer: "Colorizer", progress: Progress | None = None
    ) -> None:
        """Shots may be done in any order and process. Parts that are finished are skipped."""
        work = ShotWork(self.survey, self.shots[index], self.recipe, colorizer, self.folder)
        # OpenBLAS's threads spin after each of our small products, on the cores that we need.
        with threadpool_limits(1, "blas"):
            work.run(self._encoding, progress or (lambda frames: None))

    def notes(self) -> tuple[str, ...]:
        """On controls and tracks, once all shots are done."""
        return (*notes_in(self.folder), *self.track_notes)

    def write(self, file: BinaryIO, record: dict[str, str] | None = None) -> None:
        """Joins the parts into an empty file on disk. `record` adds properties to the stamp."""
        muxer, private = MUXERS[extension(self.output)], self.recipe.strip_private
        stamp = self._stamp(record)
        joining.join(file, muxer, self.survey, self._encoding, self._parts, stamp, private)

    def publish(
        self, permission: Permission, advice: str, record: dict[str, str] | None = None
    ) -> Path | None:
        """Writes the film or its frames, if the rule allows. Returns the last copy set aside."""
        source = self.survey.source.path
        check_replaceable(source, self.output, self.recipe, permission, advice)
        backup, paths = None, []
        if is_numbered(self.output):
            metadata = Metadata().stamped(self._stamp(record))
            first = numbers_of(source).start if is_numbered(source) else 1
            for number, photo in enumerate(self._photos(metadata), first):
                paths.append(numbered(self.output, number))
                write = partial(_write_frame, photo, extension(self.output))
                backup = publish(examine(paths[-1]), write, permission, advice) or backup
        else:
            write = partial(self.write, record=record)
            backup = publish(examine(self.output), write, permission, advice)
        sweep(paths or [self.output])
        self.clean()
        return backup

    def clean(self) -> None:
        """Removes the parts, and any that a run with other settings left for this output."""
        for folder in self.output.parent.glob(f"{_prefix(self.output)}*"):
            shutil.rmtree(folder, ignore_errors=True)

    @property
    def _encoding(self) -> Encoding:
        return _encoding_for(self.survey, self.output, self.recipe)

    @property
    def _parts(self) -> list[Path]:
        ends = (last for shot in self.shots for _, last in parts_of(self.survey, shot))
        return [part_path(self.folder, last) for last in ends]

    def _photos(self, metadata: Metadata) -> Iterator[Photo]:
        kind = self._encoding.levels.rgb_format
        for part in self._parts:
            for frame in Source(part).decoded():
                yield Photo(np.ascontiguousarray(frame.to_ndarray(format=kind)), metadata=metadata)

    def _stamp(self, record: dict[str, str] | None) -> dict[str, str]:
        recipe, controls = self.recipe, self.recipe.controls
        settings = Settings(
            self.weights,
            hints=sum(len(moment.hints) for moment in recipe.moments),
            strokes=any(moment.strokes is not None for moment in recipe.moments),
            text=None if recipe.strip_private else controls.text,
            references=len(controls.references),
            objects=controls.objects,
            saturation=float(recipe.saturation),
            warmth=float(recipe.warmth),
            boldness=float(controls.boldness),
        )
        stamp = {
            CONTENT: UNSEALED,
            "ColorAddedBy": f"Photochrom {__version__}: software added the colour",
            **(record or {}),
            "Settings": json.dumps(asdict(settings)),
        }
        notes = () if recipe.strip_private else self.notes()
        return stamp | {"Notes": json.dumps(notes)} if notes else stamp


def source_of(path: Path, fps: float | Fraction | None) -> Source:
    if fps is not None and not is_numbered(path):
        raise ControlError(f"{path} has its own timing; a frame rate is for numbered frames")
    return Source(path.absolute(), fps)


def _encoding_for(survey: Survey, output: Path, recipe: FilmRecipe) -> Encoding:
    codec = None if is_numbered(output) else recipe.codec or "h264"
    return Encoding(survey.layout, codec, survey.nominal_rate, recipe.saturation, recipe.warmth)


def _prefix(output: Path) -> str:
    return f".photochrom-parts-{zlib.crc32(os.fsencode(output.name)):08x}-"


def _write_frame(photo: Photo, ending: str, file: BinaryIO) -> None:
    encode(file, ending, photo, photo)
    seal(file)
