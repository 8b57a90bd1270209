"""Running jobs on a Ray cluster, whose machines must all see the photos at the same paths."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import ray

from photochrom.batch.films import PlannedFilm
from photochrom.batch.jobs import Job, Outcome
from photochrom.batch.worker import Worker
from photochrom.errors import PhotochromError

_RETRIES = 3
_QUEUED = 256
_GPU_SHARE = 0.25
"""Most of a task's time goes on reading, painting and writing, so four share a GPU."""


@cache
def _worker(weights: Path | None, device: str | None) -> Worker:
    """Ray gives each task one core, and says so to the model in OMP_NUM_THREADS."""
    return Worker(weights, device)


def _run(step: Callable[..., Any], model: tuple[Path | None, str | None], *arguments: Any) -> Any:
    """`step` is a method of `Worker`."""
    return step(_worker(*model), *arguments)


def _absolute(job: Job) -> Job:
    """The workers have another working directory."""
    source, output = job.source.absolute(), job.output.absolute()
    recipe, film = job.recipe.with_absolute_paths(), job.film and job.film.with_absolute_paths()
    return replace(job, source=source, output=output, recipe=recipe, film=film)


def run_on_cluster(
    jobs: Sequence[Job], address: str, weights: Path | None, device: str | None
) -> Iterator[list[Outcome]]:
    """The outcomes of each job, as they finish. A task whose worker dies is run again.

    A photo is one task. A film is one that finds its cuts, one for each shot, and one that joins.
    """
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise PhotochromError(f"cannot reach a Ray cluster at {address}: {error}") from error
    try:
        # Ray hides the GPUs from a task that asks for none. It also ends a GPU task's worker after
        # each call, unless `max_calls` is 0, and the model would be loaded for every photo.
        on_gpu = "GPU" in ray.cluster_resources() and (device or "cuda").startswith("cuda")
        task = ray.remote(max_retries=_RETRIES, max_calls=0, num_gpus=_GPU_SHARE * on_gpu)(_run)
        waiting, model = map(_absolute, jobs), (weights and weights.absolute(), device)
        running: dict[Any, Job] = {}
        while True:
            for job in islice(waiting, _QUEUED - len(running)):
                running[task.remote(Worker.begin, model, job)] = job
            if not running:
                return
            (finished,), _ = ray.wait(list(running))
            job = running.pop(finished)
            try:
                answer = ray.get(finished)
            except PhotochromError as error:
                raise getattr(error, "cause", error) from None
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                answer = [Outcome(job.source, "failed", message=f"{job.source}: {cause}")]
            if isinstance(answer, PlannedFilm):
                # Ray starts a task when the tasks among its arguments have finished.
                indices = range(len(answer.work.shots))
                shots = [task.remote(Worker.color_shot, model, finished, n) for n in indices]
                running[task.remote(Worker.finish, model, finished, *shots)] = job
            else:
                yield answer
    finally:
        ray.shutdown()
