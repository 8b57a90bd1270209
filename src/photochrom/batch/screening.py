"""Which scans a batch passes over, and what it advises for them. A photo named alone is done."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from photochrom.batch.jobs import Job, Status
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Condition
from photochrom.result import Result

if TYPE_CHECKING:
    from photochrom.session import Session

_RESTORE = "`photochrom restore` mends it"
_INVERT = "--negative inverts it"


class Skip(NamedTuple):
    status: Status
    message: str


def skip_unseen(job: Job, photo: Photo) -> Skip | None:
    """Without the model. A toned print is not passed over, since a dye may fade to that."""
    if job.scope == "batch" and job.recipe.restore:
        pixels = photo.pixels
        if pixels.ndim == 2 or np.array_equal(pixels[..., 1:], pixels[..., :2]):
            return Skip("gray", f"{job.source} is black-and-white; `photochrom colorize` is for it")
    return None


def skip_seen(job: Job, session: "Session") -> Skip | None:
    if job.scope != "batch":
        return None
    match session.condition:
        case "negative":
            advice = f"{_INVERT}, and on its own it is taken as it is"
            return Skip("negative", f"{job.source} looks like a negative; {advice}")
        case "color" if job.recipe.restore:
            return Skip("color", f"{job.source} does not look faded")
        case "color" if not job.include_color:
            return Skip("color", f"{job.source} is already in colour; --include-color repaints it")
        case "faded" if not (job.include_color or job.recipe.restore):
            advice = f"{_RESTORE}, and --include-color repaints it"
            return Skip("color", f"{job.source} is a faded colour print; {advice}")
    return None


def condition_of(session: "Session") -> Condition:
    """A page counts as faded if any print on it is, since there is then something to restore."""
    return "faded" if any(one.condition == "faded" for one in session.prints) else session.condition


def remark(job: Job, condition: Condition) -> str:
    """On a photo that is done, though the other command may have been meant."""
    if job.recipe.restore and condition == "color":
        return f"{job.source} does not look faded, so its colours stay"
    if not (job.recipe.restore or job.include_color) and condition == "faded":
        return f"{job.source} holds a faded colour print; {_RESTORE}"
    return ""


def with_advice(result: Result) -> Result:
    """The library's notes name no option."""
    notes = tuple(
        replace(note, message=f"{note.message}; {_INVERT}") if note.kind == "negative" else note
        for note in result.stack.notes
    )
    return replace(result, stack=replace(result.stack, notes=notes))
