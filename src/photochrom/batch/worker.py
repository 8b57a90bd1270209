"""One job, from file to file. This is the function that threads and Ray both run."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from photochrom.batch.jobs import Job, Outcome, Recipe, Status, output_names
from photochrom.batch.resuming import Record, Verdict
from photochrom.errors import ModelError, PhotochromError, lacks_memory
from photochrom.model.config import SHIPPED, fingerprint
from photochrom.photo.atomic import ConflictError
from photochrom.photo.formats import LAYERED, extension
from photochrom.photo.overwriting import check_not_original, examine, publish
from photochrom.photo.photo import Photo
from photochrom.photo.reading import count_pages, read_photo
from photochrom.photo.toning import is_monochrome
from photochrom.photo.writing import layers_extension
from photochrom.result import Result

if TYPE_CHECKING:
    from photochrom.session import Colorizer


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
                message = _explain(error)
                named = message if str(job.source) in message else f"{job.source}: {message}"
                outcomes.append(Outcome(job.source, "failed", page=page, message=named))
            page += 1
        return outcomes

    def _run_page(self, job: Job, page: int, pages: int) -> Outcome:
        names = output_names(job.output, page, pages, job.recipe.variants)
        record = Record(job, self._fingerprint, shipped=self._options[0] is None)
        layered = [_layers_beside(name) for name in names if job.layers]
        verdicts = {name: record.judge(examine(name)) for name in names + layered}
        statuses = {verdict.status for verdict in verdicts.values()}
        if None not in statuses or ("changed" in statuses and not job.overwrite):
            return _outcome(job, page, [verdict for verdict in verdicts.values() if verdict.status])

        photo = read_photo(job.source, page)
        if not (job.recipe.recolor or job.include_color or is_monochrome(photo)):
            message = f"{job.source} is already in colour; --include-color repaints it"
            return Outcome(job.source, "color", (), page, message)
        finished = []
        for name, result in zip(names, self._colorize(photo, job.recipe), strict=True):
            write = result.writer(job.recipe.strip_private, record.stamp)
            layers = [name.with_suffix(f".{layers_extension(photo)}")] if job.layers else []
            for path in dict.fromkeys([name, *layers]):
                verdict = verdicts.get(path) or record.judge(examine(path))
                if verdict.status is None:
                    notes = tuple(map(str, result.notes))
                    encode = partial(write, extension(path))
                    verdict = replace(_write(verdict, encode, job, record), notes=notes)
                finished.append(verdict)
        return _outcome(job, page, finished)

    def _colorize(self, photo: Photo, recipe: Recipe) -> list[Result]:
        photo.gray  # noqa: B018 - worked out now, while another photo has the model
        with self._model:
            session = self._colorizer.open(photo)
            start = session.original() if recipe.recolor else None
            results = session.follow(recipe, start, (), recipe.variants, recipe.seed)
        return [result.adjust(recipe.saturation, recipe.warmth) for result in results]


def _layers_beside(name: Path) -> Path:
    candidates = [name.with_suffix(f".{ending}") for ending in LAYERED]
    return next((path for path in candidates if path.exists()), candidates[0])


def _write(
    verdict: Verdict, encode: Callable[[BinaryIO], None], job: Job, record: Record
) -> Verdict:
    target = verdict.target
    check_not_original(target.path, (job.source, *job.recipe.files))
    try:
        backup = publish(target, encode, verdict.permission, verdict.advice)
    except ConflictError as error:
        # A second run of the same command may have been quicker.
        again = record.judge(examine(target.path))
        return again if again.status == "up-to-date" else Verdict(target, "changed", str(error))
    remarks = []
    if target.state == "damaged":
        remarks.append(f"{target.path} was truncated or damaged, and is made again")
    if backup:
        remarks.append(f"a copy of the earlier {target.path.name} is kept as {backup}")
    return Verdict(target, "done", "; ".join(remarks))


def _outcome(job: Job, page: int, verdicts: list[Verdict]) -> Outcome:
    """A page has the status of the file that most needs the user's attention."""
    order: tuple[Status, ...] = ("changed", "done", "edited", "up-to-date")
    status = next(s for s in order if any(verdict.status == s for verdict in verdicts))
    message = "; ".join(verdict.message for verdict in verdicts if verdict.message)
    outputs = tuple(verdict.target.path for verdict in verdicts)
    return Outcome(job.source, status, outputs, page, message, verdicts[0].notes)


def _explain(error: Exception) -> str:
    if isinstance(error, PhotochromError):
        return str(error)
    return "there is not enough memory for this photo" if lacks_memory(error) else repr(error)
