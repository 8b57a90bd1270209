"""From the user's inputs to one job for each photo."""

import glob
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from photochrom.batch.jobs import Job, Recipe
from photochrom.batch.naming import SUFFIX, keep_apart
from photochrom.batch.table import Table
from photochrom.errors import ControlError, PhotoError
from photochrom.film.names import FILM_ENDINGS, MUXERS, Codec, check_output, default_output, is_film
from photochrom.photo.finding import find_photos
from photochrom.photo.formats import LAYERED, WRITTEN, check_ending, extension, identify
from photochrom.photo.overwriting import BACKUPS, REVIEW, examine
from photochrom.photo.stamp import read_stamp

if TYPE_CHECKING:
    from photochrom.film.recipe import FilmRecipe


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
    film_ending: str | None = None
    codec: Codec | None = None

    @classmethod
    def of(
        cls,
        inputs: Sequence[Path],
        output: str | None,
        ending: str | None,
        codec: Codec | None = None,
    ) -> "Destination":
        """`ending` is that of the photos, or that of a film if the film is the only input."""
        single = len(inputs) == 1 and not inputs[0].is_dir()
        for_film = single and is_film(inputs[0])
        check = partial(check_output, codec=codec) if for_film else check_ending
        ending = ending and ending.lower().removeprefix(".")
        if ending:
            check(Path(f"NAME.{ending}"))
        beside = (
            cls(film_ending=ending, codec=codec) if for_film else cls(ending=ending, codec=codec)
        )
        if output is None:
            return beside
        path = Path(output)
        if path.is_dir() or output.endswith(("/", os.sep)):
            return replace(beside, path=path)
        if single and path.suffix:
            check(path)
            formats = [
                WRITTEN.get(one, one) for one in (ending or extension(path), extension(path))
            ]
            if formats[0] != formats[1]:
                raise PhotoError(f"{path} does not end in the format .{ending}; leave one out")
            return replace(beside, path=path, is_file=True)
        if path.exists() or extension(path) in (*WRITTEN, *LAYERED, *MUXERS):
            raise PhotoError(f"{path} names a file, but the output needs a folder")
        return replace(beside, path=path)


def plan(
    inputs: Sequence[Path],
    destination: Destination,
    template: Job,
    table: Table | None = None,
    film_recipe: Callable[[Recipe], "FilmRecipe"] | None = None,
) -> list[Job]:
    """One job a photo or film, like `template`. A folder's tree is mirrored in the destination.

    Without `film_recipe`, the films in folders are passed over.
    """
    jobs = []
    films = FILM_ENDINGS if film_recipe else ()
    for job in _without_outputs(list(_sources(inputs, destination, template, films))):
        job = replace(job, output=_output(job.source, job.name, destination))
        job = table.applied_to(job) if table else job
        jobs.append(_for_film(job, template, film_recipe) if is_film(job.source) else job)
    if table:
        table.check_all_used()
    if not jobs:
        raise PhotoError(f"no photos in {', '.join(map(str, inputs))}")
    return keep_apart(jobs)


def _for_film(job: Job, template: Job, film_recipe: Callable[[Recipe], "FilmRecipe"] | None) -> Job:
    """A film is one file, whatever variants, layers and prints the photos around it get."""
    job = replace(job, recipe=replace(job.recipe, variants=1), layers=False, split=False)
    try:
        if film_recipe is None:
            raise ControlError("only `photochrom colorize` takes films")
        if job.recipe.hints != template.recipe.hints or job.recipe.variant > 1:
            raise ControlError("the CSV's hints and variant are for photos, not for films")
        return replace(job, film=film_recipe(job.recipe))
    except ControlError as error:
        return replace(job, problem=f"{job.source}: {error}")


def _sources(
    inputs: Sequence[Path], destination: Destination, template: Job, films: Collection[str]
) -> Iterator[Job]:
    seen = set()
    for given in inputs:
        if given.is_dir():
            prefix = given.resolve().name if len(inputs) > 1 else ""
            found = [
                (path, prefix / path.relative_to(given), problem)
                for path, problem in find_photos(given, destination.path, films)
            ]
        elif len(inputs) > 1 and given.parent.name in (BACKUPS, REVIEW):  # a pattern caught it
            continue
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
        stem, suffix, _ = job.source.stem.rpartition(SUFFIX)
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
    if is_film(source):
        beside = default_output(source, destination.codec)
        beside = beside.with_suffix(f".{destination.film_ending or beside.suffix[1:]}")
        stem = beside.stem.removesuffix(SUFFIX)
        mirrored = relative.with_name(stem + beside.suffix)
        return destination.path / mirrored if destination.path else beside
    ending = destination.ending or _ending(source)
    if destination.path is None:
        return source.with_name(f"{source.stem}{SUFFIX}.{ending}")
    return destination.path / relative.with_name(f"{relative.stem}.{ending}")
