"""From the user's inputs to jobs whose outputs collide with no original and with no other."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from photochrom.batch.jobs import Job, output_names
from photochrom.batch.table import Table
from photochrom.errors import PhotoError
from photochrom.photo.finding import find_photos
from photochrom.photo.formats import LAYERED, STAND_INS, WRITTEN, check_ending, extension, identify
from photochrom.photo.metadata import read_stamp
from photochrom.photo.reading import count_pages

_SUFFIX = "-color"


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
    for source, relative, problem in _sources(inputs, destination):
        output = _output(source, relative, destination)
        recipe = table.recipe_for(source, template.recipe) if table else template.recipe
        jobs.append(replace(template, source=source, output=output, recipe=recipe, problem=problem))
    if table:
        table.check_all_used()
    if not jobs:
        raise PhotoError(f"no photos in {', '.join(map(str, inputs))}")
    return _kept_apart(jobs, may_rename=not destination.is_file)


def _sources(
    inputs: Sequence[Path], destination: Destination
) -> Iterator[tuple[Path, Path, str | None]]:
    seen = set()
    for given in inputs:
        if given.is_dir():
            prefix = given.resolve().name if len(inputs) > 1 else ""
            found = [
                (path, prefix / path.relative_to(given), problem)
                for path, problem in find_photos(given, destination.path)
                if _SUFFIX not in path.stem or not read_stamp(path, "ColorAddedBy")
            ]
        else:
            found = [(given, Path(given.name), None)]
        for entry in found:
            if (name := os.path.abspath(entry[0])) not in seen:
                seen.add(name)
                yield entry


def _ending(source: Path) -> str:
    """The photo's own, unless its name is wrong or its format is not written."""
    try:
        with source.open("rb") as file:
            kind = identify(file)
    except OSError:  # reading the photo will report it
        kind = None
    if kind is None or (kind.longest_side and extension(source) in kind.extensions):
        return source.suffix.removeprefix(".") or "png"
    return STAND_INS.get(kind.extensions[0], kind.extensions[0])


def _output(source: Path, relative: Path, destination: Destination) -> Path:
    if destination.path and destination.is_file:
        return destination.path
    ending = destination.ending or _ending(source)
    if destination.path is None:
        return source.with_name(f"{source.stem}{_SUFFIX}.{ending}")
    return destination.path / relative.with_name(f"{relative.stem}.{ending}")


def _key(path: Path) -> str:
    """Equal for names that macOS or Windows would take for one file."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()


def _claims(job: Job) -> set[str]:
    """Every file that the job may write."""
    try:
        pages = count_pages(job.source)
    except PhotoError:  # reading the photo will report it
        pages = 1
    names = [
        n for p in range(pages) for n in output_names(job.output, p, pages, job.recipe.variants)
    ]
    layered = [name.with_suffix(f".{ending}") for name in names for ending in LAYERED if job.layers]
    return {_key(name) for name in names + layered}


def _kept_apart(jobs: list[Job], may_rename: bool) -> list[Job]:
    originals = {_key(path) for job in jobs for path in (job.source, *job.recipe.files)}
    claims = [_claims(job) for job in jobs]
    wanted = Counter(name for names in claims for name in names)
    taken, result = originals | set(wanted), []
    for job, names in zip(jobs, claims, strict=True):
        if _key(job.source) in names or (names & originals and not may_rename):
            problem = f"{job.output} is an original, which is never overwritten; choose another -o"
            job = replace(job, problem=problem)
        elif names & originals or any(wanted[name] > 1 for name in names):
            # Tell it from its rivals by its own ending, and then by a number.
            stem, number = f"{job.output.stem}-{extension(job.source)}", 0
            while names & taken:
                number += 1
                name = stem + (f"-{number}" if number > 1 else "") + job.output.suffix
                job = replace(job, output=job.output.with_name(name))
                names = _claims(job)
            taken |= names
        result.append(job)
    return result
