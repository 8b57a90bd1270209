"""Telling the user how a run goes."""

import sys
from collections import Counter
from collections.abc import Iterable

from tqdm import tqdm

from photochrom.batch.jobs import Outcome, Status
from photochrom.batch.report import Report

_LABELS: dict[Status, str] = {
    "done": "colorized",
    "up-to-date": "already done",
    "approved": "kept as approved",
    "skipped": "skipped on request",
    "negative": "skipped as negatives",
    "color": "skipped as colour photos",
    "film": "skipped as films",
    "edited": "kept as edited by hand",
    "changed": "kept though out of date",
    "failed": "failed",
}
_CURRENT = ("done", "up-to-date", "approved")


def follow(
    running: Iterable[list[Outcome]], total: int, single: bool, report: Report | None
) -> list[Outcome]:
    """Show a bar and each problem, and add each outcome to the report as soon as it is known."""
    outcomes = []
    pace = 0.1 if sys.stderr.isatty() else 30
    for pages in tqdm(
        running, total=total, unit="photo", disable=single, mininterval=pace, smoothing=0.05
    ):
        for outcome in pages:
            if outcome.message and (single or outcome.status != "skipped"):
                tqdm.write(f"photochrom: {outcome.message}", sys.stderr)
            for note in outcome.notes if outcome.status == "done" else ():
                tqdm.write(f"{outcome.source}: {note}", sys.stderr)
            outcomes.append(report.add(outcome) if report else outcome)
    return outcomes


def summarize(outcomes: list[Outcome], single: bool) -> int:
    """Returns the exit status: 1 unless every output that was asked for is current, or edited."""
    counts = Counter(outcome.status for outcome in outcomes)
    if single:
        for outcome in outcomes:
            for path in outcome.outputs if outcome.status in _CURRENT else ():
                print(path if outcome.status == "done" else f"{path} is up to date")
    else:
        print(
            ", ".join(
                f"{counts[status]} {label}" for status, label in _LABELS.items() if counts[status]
            )
        )
    return int(bool(counts["failed"] or counts["changed"]))
