"""One job, from file to file. This is the function that threads and Ray both run."""

import hashlib
import json
import threading
from dataclasses import asdict
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from photochrom.batch.jobs import Job, Outcome, Recipe, output_names
from photochrom.errors import ModelError, PhotochromError, PhotoError
from photochrom.model.config import SHIPPED, fingerprint
from photochrom.photo.digest import sha256
from photochrom.photo.formats import LAYERED
from photochrom.photo.metadata import read_stamp
from photochrom.photo.photo import Photo
from photochrom.photo.reading import count_pages, read_photo
from photochrom.photo.toning import is_monochrome
from photochrom.photo.writing import layers_extension, write_photo
from photochrom.result import Result

if TYPE_CHECKING:
    from photochrom.session import Colorizer

_STAMP = "Recipe"
_PARTS = ("source", "settings", "weights")


class Worker:
    def __init__(self, weights: Path | None, device: str | None) -> None:
        self._options = weights, device
        self._fingerprint = fingerprint(weights or SHIPPED)
        # The model uses every core, so it takes one photo at a time while others read and write.
        self._model = threading.Lock()

    @cached_property
    def _colorizer(self) -> "Colorizer":
        """Loaded on first need, so that a bad file or a finished run does not wait for PyTorch."""
        from photochrom.session import Colorizer

        return Colorizer(*self._options)

    def run(self, job: Job) -> list[Outcome]:
        """An outcome for each page. Only a model that cannot be had is raised."""
        if job.problem:
            return [Outcome(job.source, "failed", message=job.problem)]
        outcomes, page, pages = [], 0, 1
        while page < pages:
            try:
                pages = count_pages(job.source)
                outcomes.append(self._run_page(job, page, pages))
            except ModelError:
                raise
            except Exception as error:  # whatever one file does, the other 49,999 go on
                message = str(error) if isinstance(error, PhotochromError) else repr(error)
                named = message if str(job.source) in message else f"{job.source}: {message}"
                outcomes.append(Outcome(job.source, "failed", page=page, message=named))
            page += 1
        return outcomes

    def _run_page(self, job: Job, page: int, pages: int) -> Outcome:
        names = output_names(job.output, page, pages, job.recipe.variants)
        # Each output records what it was made from, so no other state can go stale.
        stamp = f"{_digest(job.source)} {_recipe_digest(job.recipe)} {self._fingerprint}"
        layered = [_layers_beside(name) for name in names if job.layers]
        differences = {n: _difference(n, stamp) for n in names + layered if n.exists()}
        blocked = {name: why for name, why in differences.items() if why}
        if blocked and not job.overwrite:
            name, why = next(iter(blocked.items()))
            message = f"{name} is kept, though {why}; --overwrite replaces it"
            return Outcome(job.source, "changed", tuple(blocked), page, message)
        fresh = differences.keys() - blocked.keys()
        if fresh >= {*names, *layered}:
            return Outcome(job.source, "up-to-date", (*names, *layered), page)

        photo = read_photo(job.source, page)
        if not (job.recipe.recolor or job.include_color or is_monochrome(photo)):
            message = f"{job.source} is already in colour; --include-color repaints it"
            return Outcome(job.source, "color", (), page, message)
        results = self._colorize(photo, job.recipe)
        written = []
        for name, result in zip(names, results, strict=True):
            finished = result.to_photo(**{_STAMP: stamp})
            layers = [name.with_suffix(f".{layers_extension(photo)}")] if job.layers else []
            for target in dict.fromkeys([name, *layers]):
                if target.exists() and any(map(target.samefile, (job.source, *job.recipe.files))):
                    raise PhotoError(f"{target} is an original, which is never overwritten")
                if target not in fresh:
                    write_photo(target, finished, photo)
                written.append(target)
        notes = tuple(map(str, results[0].notes))
        return Outcome(job.source, "done", tuple(written), page, notes=notes)

    def _colorize(self, photo: Photo, recipe: Recipe) -> list[Result]:
        photo.gray  # noqa: B018 - worked out now, while another photo has the model
        with self._model:
            session = self._colorizer.open(photo)
            method = (
                partial(session.recolor, None, recipe.region)
                if recipe.recolor
                else session.colorize
            )
            results = method(
                hints=recipe.hints,
                strokes=recipe.strokes,
                text=recipe.text,
                reference=recipe.references,
                protect=recipe.protect,
                objects=recipe.objects,
                variants=recipe.variants,
                seed=recipe.seed,
            )
        return [result.adjust(recipe.saturation, recipe.warmth) for result in results]


def _layers_beside(name: Path) -> Path:
    candidates = [name.with_suffix(f".{ending}") for ending in LAYERED]
    return next((path for path in candidates if path.exists()), candidates[0])


def _difference(output: Path, stamp: str) -> str | None:
    found = (read_stamp(output, _STAMP) or "").split()
    if len(found) != len(_PARTS):
        return "this command did not make it"
    changed = [part for part, a, b in zip(_PARTS, found, stamp.split(), strict=True) if a != b]
    return f"its {' and '.join(changed)} changed" if changed else None


def _digest(path: Path) -> str:
    try:
        status = path.stat()
        return _content_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError as error:
        raise PhotoError(f"{path}: {error.strerror}") from error


@lru_cache(maxsize=64)
def _content_digest(path: Path, *version: int) -> str:
    return sha256(path)[:16]


def _recipe_digest(recipe: Recipe) -> str:
    """Files count by their content, so that moving an archive changes nothing."""
    return hashlib.sha256(json.dumps(asdict(recipe), default=_digest).encode()).hexdigest()[:16]
