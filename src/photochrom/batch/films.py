"""A job for a film: the steps before and after its shots, which may be coloured anywhere."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from photochrom.batch.jobs import Job, Outcome
from photochrom.batch.outputs import outcome_of, published
from photochrom.batch.resuming import Record, Verdict
from photochrom.film.names import existing_numbers, is_numbered, numbered
from photochrom.photo.overwriting import Permission, Target, examine

if TYPE_CHECKING:
    from photochrom.film.work import FilmWork

Progress = Callable[[int], object]
"""Takes the number of further frames that are done."""
Meter = Callable[[str, int | None], AbstractContextManager[Progress]]
"""Shows the progress in a film, given a label and the number of frames if that is known."""
_FRAMES = "Frames"
"""The property of the stamp that tells whether all of a film's numbered frames were written."""


@dataclass(frozen=True)
class PlannedFilm:
    job: Job
    record: Record
    verdict: Verdict
    work: "FilmWork"

    def finish(self) -> Outcome:
        """Joins the coloured shots, and publishes the film."""
        notes, verdict = self.work.notes(), self.verdict
        stamp = self.record.stamp | {_FRAMES: str(self.work.frames)}
        verdict = published(
            verdict,
            lambda: self.work.publish(verdict.permission, verdict.advice, stamp),
            self.record,
        )
        return outcome_of(self.job, 0, [replace(verdict, notes=notes)])


def plan_film(job: Job, record: Record, meter: Meter) -> PlannedFilm | Outcome:
    """Finds the film's cuts, unless it is done already or is not to be done."""
    assert job.film is not None
    verdict = (
        _judge_frames(job, record) if is_numbered(job.output) else record.judge(examine(job.output))
    )
    if verdict.status:
        return outcome_of(job, 0, [verdict])
    if find_spec("av") is None:
        message = f'{job.source} is a film, which needs an extra: pip install "photochrom[film]"'
        return Outcome(job.source, "film" if job.scope == "batch" else "failed", message=message)

    from photochrom.film.work import FilmWork, check_replaceable

    check_replaceable(job.source, job.output, job.film, verdict.permission, verdict.advice)
    with meter(f"Reading {job.source.name}", None) as progress:
        work = FilmWork.plan(job.source, job.output, job.film, record.weights, progress)
    if job.scope == "batch" and not (job.include_color or work.is_monochrome):
        message = f"{job.source} is already in colour; --include-color repaints it"
        return Outcome(job.source, "color", message=message)
    return PlannedFilm(job, record, verdict, work)


def _judge_frames(job: Job, record: Record) -> Verdict:
    """One verdict for all the numbered frames. A run that was killed may have written some."""
    paths = (numbered(job.output, number) for number in existing_numbers(job.output))
    verdicts = [record.judge(examine(path)) for path in paths]
    if kept := next((one for one in verdicts if one.status in ("changed", "edited")), None):
        return kept
    is_current = bool(verdicts) and all(one.status for one in verdicts)
    if is_current and verdicts[0].target.stamp.get(_FRAMES) == str(len(verdicts)):
        return replace(verdicts[0], target=replace(verdicts[0].target, path=job.output))
    permission = max((one.permission for one in verdicts), default=Permission.NOTHING)
    if any(one.status for one in verdicts):  # these are written again as they are
        permission = max(permission, Permission.OWN)
    return Verdict(Target(job.output), None, permission=permission, advice="move the frames away")
