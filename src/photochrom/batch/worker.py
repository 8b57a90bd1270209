"""One job, from file to file. This is the function that threads and Ray both run."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from photochrom.batch import screening
from photochrom.batch.decisions import Decisions
from photochrom.batch.films import Meter, PlannedFilm, Progress, plan_film
from photochrom.batch.jobs import Job, Outcome, page_name, print_name
from photochrom.batch.outputs import Outputs, outcome_of
from photochrom.batch.resuming import CONDITION, Record
from photochrom.batch.screening import Skip
from photochrom.errors import ModelError, PhotochromError, lacks_memory
from photochrom.model.config import SHIPPED, fingerprint
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Condition
from photochrom.photo.reading import count_pages, read_photo
from photochrom.result import Result

if TYPE_CHECKING:
    from photochrom.session import Colorizer


_Result = TypeVar("_Result")


class Colorized(NamedTuple):
    results: list[Result]
    """One for each variant."""
    uncertainty: float
    condition: Condition = "gray"


def _no_meter(label: str, total: int | None) -> AbstractContextManager[Progress]:
    return nullcontext(lambda frames: None)


class Worker:
    def __init__(self, weights: Path | None, device: str | None, meter: Meter = _no_meter) -> None:
        self._options, self._meter = (weights, device), meter
        self._fingerprint = fingerprint(weights or SHIPPED)
        # The model uses every core, so it takes one photo at a time while others read and write.
        self._model = threading.Lock()
        self._decisions_in = lru_cache(maxsize=8)(Decisions)

    @cached_property
    def _colorizer(self) -> "Colorizer":
        """Loaded on first need, so that a bad file or a finished run does not wait for it."""
        from photochrom.session import Colorizer

        return Colorizer(*self._options)

    def run(self, job: Job) -> list[Outcome]:
        """An outcome for each page. Only a model that cannot be had is raised."""
        begun = self.begin(job)
        if not isinstance(begun, PlannedFilm):
            return begun
        with self._meter(f"Colorizing {job.source.name}", begun.work.frames) as progress:
            for index in range(len(begun.work.shots)):
                if failure := self.color_shot(begun, index, progress):
                    return [failure]
        return self.finish(begun)

    def begin(self, job: Job) -> list[Outcome] | PlannedFilm:
        """All of a photo's job. A film's goes on with `color_shot` for each shot, and `finish`."""
        if job.skip:
            return [Outcome(job.source, "skipped", message=f"{job.source} is skipped by the CSV")]
        if job.problem:
            return [Outcome(job.source, "failed", message=job.problem)]
        if job.film:
            planned = _attempt(job, 0, lambda: plan_film(job, self._record(job), self._meter))
            return [planned] if isinstance(planned, Outcome) else planned
        pages = _attempt(job, 0, lambda: count_pages(job.source))
        if isinstance(pages, Outcome):
            return [pages]
        return [_attempt(job, n, partial(self._run_page, job, n, pages)) for n in range(pages)]

    def color_shot(
        self, film: PlannedFilm, index: int, progress: Progress | None = None
    ) -> Outcome | None:
        """Returns the film's outcome if the shot fails."""
        with self._model:
            return _attempt(
                film.job, 0, lambda: film.work.color_shot(index, self._colorizer, progress)
            )

    def finish(self, film: PlannedFilm, *shots: Outcome | None) -> list[Outcome]:
        """`shots` are what `color_shot` returned."""
        return [next(filter(None, shots), None) or _attempt(film.job, 0, film.finish)]

    def _record(self, job: Job) -> Record:
        return Record(job, self._fingerprint, shipped=self._options[0] is None)

    def _run_page(self, job: Job, page: int, pages: int) -> Outcome:
        name = page_name(job.output, page, pages)
        decisions = self._decisions_in(name.parent.absolute())
        outputs_for = cache(partial(Outputs, job, self._record(job), decisions))
        whole = outputs_for(name)
        count = whole.prints if job.split else 0
        if whole.is_settled and count is not None:
            known = [whole, *(outputs_for(print_name(name, n)) for n in range(1, count + 1))]
            if all(outputs.is_settled for outputs in known):
                return outcome_of(job, page, [one for outputs in known for one in outputs.found])

        photo = read_photo(job.source, page)
        made = screening.skip_unseen(job, photo) or self._colorize(photo, job)
        if isinstance(made, Skip):
            return Outcome(job.source, made.status, (), page, made.message)
        stamp = {"Uncertainty": f"{made.uncertainty:.4f}", CONDITION: made.condition}
        verdicts = whole.write(made.results, stamp)
        prints = zip(*(result.split() for result in made.results), strict=True) if job.split else ()
        for number, variants in enumerate(prints, 1):
            verdicts += outputs_for(print_name(name, number)).write(variants, stamp)
        return outcome_of(job, page, verdicts, screening.remark(job, made.condition))

    def _colorize(self, photo: Photo, job: Job) -> Colorized | Skip:
        recipe = job.recipe
        photo.gray  # noqa: B018 - worked out now, while another photo has the model
        with self._model:
            session = self._colorizer.open(
                photo,
                whole=recipe.whole or recipe.recolor,
                negative=recipe.negative,
                levels=recipe.levels,
                restore=recipe.restore,
                include_color=job.include_color,
            )
            if skip := screening.skip_seen(job, session):
                return skip
            start = session.original() if recipe.recolor else None
            first = recipe.variant - 1
            drawn = session.follow(recipe, start, (), first + recipe.variants, recipe.seed)[first:]
            condition = "color" if recipe.recolor else screening.condition_of(session)
            uncertainty = session.uncertainty
        adjusted = (result.adjust(recipe.saturation, recipe.warmth) for result in drawn)
        return Colorized([screening.with_advice(one) for one in adjusted], uncertainty, condition)


def _attempt(job: Job, page: int, work: Callable[[], _Result]) -> _Result | Outcome:
    """Whatever one file does, the other 49,999 go on."""
    try:
        return work()
    except ModelError:
        raise
    except Exception as error:
        message = str(error) if isinstance(error, PhotochromError) else repr(error)
        if lacks_memory(error) and not isinstance(error, PhotochromError):
            message = "there is not enough memory for this photo"
        named = message if str(job.source) in message else f"{job.source}: {message}"
        return Outcome(job.source, "failed", page=page, message=named)
