"""Telling the user how a run goes."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from photochrom.batch.jobs import Outcome, Status
from photochrom.batch.report import Report

_LABELS: dict[Status, str] = {
    "done": "colorized",
    "up-to-date": "already done",
    "approved": "kept as approved",
    "skipped": "skipped on request",
    "gray": "skipped as black-and-white",
    "negative": "skipped as negatives",
    "color": "skipped as colour photos",
    "film": "skipped as films",
    "edited": "kept as edited by hand",
    "changed": "kept though out of date",
    "failed": "failed",
}
_RESTORING: dict[Status, str] = {"done": "restored", "color": "skipped as not faded"}
_CURRENT = ("done", "up-to-date", "approved")


def follow(
    running: Iterable[list[Outcome]], total: int, single: bool, report: Report | None
) -> list[Outcome]:
    """Show a bar and each problem, and add each outcome to the report as soon as it is known."""
    outcomes = []
    say: Callable[[str], None] = partial(print, file=sys.stderr)
    if not single:
        from tqdm import tqdm  # one photo need not wait for its import

        pace = 0.1 if sys.stderr.isatty() else 30
        running = tqdm(running, total=total, unit="photo", mininterval=pace, smoothing=0.05)
        say = partial(tqdm.write, file=sys.stderr)
    for pages in running:
        for outcome in pages:
            if outcome.message and (single or outcome.status != "skipped"):
                say(f"photochrom: {outcome.message}")
            for note in outcome.notes if outcome.status == "done" else ():
                say(f"{outcome.source}: {note}")
            outcomes.append(report.add(outcome) if report else outcome)
    return outcomes


def summarize(outcomes: list[Outcome], single: bool, restoring: bool) -> int:
    """Returns the exit status: 1 unless every output that was asked for is current, or edited."""
    counts = Counter(outcome.status for outcome in outcomes)
    if single:
        for outcome in outcomes:
            for path in outcome.outputs if outcome.status in _CURRENT else ():
                print(path if outcome.status == "done" else f"{path} is up to date")
    else:
        labels = _LABELS | _RESTORING if restoring else _LABELS
        print(", ".join(f"{counts[one]} {label}" for one, label in labels.items() if counts[one]))
    return int(bool(counts["failed"] or counts["changed"]))
