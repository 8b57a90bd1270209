"""From the user's inputs to one job for each photo."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from photochrom.batch.jobs import Job
from photochrom.batch.naming import keep_apart
from photochrom.batch.table import Table
from photochrom.errors import PhotoError
from photochrom.photo.finding import find_photos
from photochrom.photo.formats import LAYERED, WRITTEN, check_ending, extension, identify
from photochrom.photo.overwriting import examine
from photochrom.photo.stamp import read_stamp

_SUFFIX = "-color"


def expand(inputs: Sequence[Path]) -> list[Path]:
    """With `*` and `?` expanded, as Windows' shells leave them. A file of that very name wins."""
    paths = []
    for given in inputs:
        pattern = str(given).replace("[", "[[]")  # brackets are common in folders' names
        matches = [] if os.path.lexists(given) else sorted(glob.glob(pattern, recursive=True))
        paths += [Path(match) for match in matches] or [given]
    return paths


@dataclass(frozen=True)
class Destination:
    """Beside each photo if `path` is None, else in that file or folder."""

    path: Path | None = None
    is_file: bool = False
    ending: str | None = None

    @classmethod
    def of(cls, inputs: Sequence[Path], output: str | None, ending: str | None) -> "Destination":
        ending = ending and ending.lower().removeprefix(".")
        if ending:
            check_ending(Path(f"NAME.{ending}"))
        if output is None:
            return cls(ending=ending)
        path = Path(output)
        single = len(inputs) == 1 and not inputs[0].is_dir()
        if path.is_dir() or output.endswith(("/", os.sep)):
            return cls(path, ending=ending)
        if single and path.suffix:
            check_ending(path)
            if ending and WRITTEN.get(ending, ending) != WRITTEN.get(
                extension(path), extension(path)
            ):
                raise PhotoError(f"{path} does not end in the format .{ending}; leave one out")
            return cls(path, is_file=True)
        if path.exists() or extension(path) in (*WRITTEN, *LAYERED):
            raise PhotoError(f"{path} names a file, but the output needs a folder")
        return cls(path, ending=ending)


def plan(
    inputs: Sequence[Path], destination: Destination, template: Job, table: Table | None = None
) -> list[Job]:
    """One job a photo, like `template`. A folder's tree is mirrored in the destination."""
    jobs = []
    for job in _without_outputs(list(_sources(inputs, destination, template))):
        job = replace(job, output=_output(job.source, job.name, destination))
        if table:
            recipe = table.recipe_for(job.source, job.recipe)
            job = replace(job, recipe=recipe, table="given" if recipe == job.recipe else "steers")
        jobs.append(job)
    if table:
        table.check_all_used()
    if not jobs:
        raise PhotoError(f"no photos in {', '.join(map(str, inputs))}")
    return keep_apart(jobs)


def _sources(inputs: Sequence[Path], destination: Destination, template: Job) -> Iterator[Job]:
    seen = set()
    for given in inputs:
        if given.is_dir():
            prefix = given.resolve().name if len(inputs) > 1 else ""
            found = [
                (path, prefix / path.relative_to(given), problem)
                for path, problem in find_photos(given, destination.path)
            ]
        else:
            found = [(given, Path(given.name), None)]
        for source, name, problem in found:
            if (absolute := os.path.abspath(source)) not in seen:
                seen.add(absolute)
                yield replace(template, source=source, found_in=given, name=name, problem=problem)


def _without_outputs(jobs: list[Job]) -> Iterator[Job]:
    """Leaves out the `NAME-color` files that earlier runs wrote beside the photos."""
    stems = {os.path.abspath(job.source.parent / job.source.stem) for job in jobs}
    for job in jobs:
        stem, suffix, _ = job.source.stem.rpartition(_SUFFIX)
        if suffix and os.path.abspath(job.source.parent / stem) in stems:
            # Beside its photo, an output counts even if it was retouched or truncated.
            found = examine(job.source)
            if found.stamp or (found.state == "damaged" and job.source.stem == stem + suffix):
                continue
        elif suffix and job.source != job.found_in and _is_stamped(job.source):
            continue
        yield job


def _is_stamped(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(read_stamp(file))
    except OSError:  # reading the photo will report it
        return False


def _ending(source: Path) -> str:
    """The photo's own, unless its name is wrong or its format is not written."""
    try:
        with source.open("rb") as file:
            kind = identify(file)
    except OSError:  # reading the photo will report it
        kind = None
    if kind is None or (kind.writable and extension(source) in kind.extensions):
        return source.suffix.removeprefix(".") or "png"
    return kind.default_ending


def _output(source: Path, relative: Path, destination: Destination) -> Path:
    if destination.path and destination.is_file:
        return destination.path
    ending = destination.ending or _ending(source)
    if destination.path is None:
        return source.with_name(f"{source.stem}{_SUFFIX}.{ending}")
    return destination.path / relative.with_name(f"{relative.stem}.{ending}")
