"""Telling the user how a run goes."""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from photochrom.batch.jobs import Outcome, Status
from photochrom.errors import PhotoError

_LABELS: dict[Status, str] = {
    "done": "colorized",
    "up-to-date": "already done",
    "color": "skipped as colour photos",
    "changed": "kept though out of date",
    "failed": "failed",
}
_REPORT_START = b'{"source": '


def _open_report(path: Path) -> TextIO:
    try:
        if path.is_file():
            with path.open("rb") as file:
                if not _REPORT_START.startswith(file.read(len(_REPORT_START))):
                    raise PhotoError(f"{path} exists and is not a report; choose another name")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("w", buffering=1)
    except OSError as error:
        raise PhotoError(f"cannot write {path}: {error.strerror}") from error


def follow(
    running: Iterable[list[Outcome]], total: int, single: bool, report: Path | None
) -> list[Outcome]:
    """Show a bar and each problem, and add each outcome to the report as soon as it is known."""
    outcomes = []
    pace = 0.1 if sys.stderr.isatty() else 30
    with _open_report(report) if report else nullcontext() as lines:
        for pages in tqdm(
            running, total=total, unit="photo", disable=single, mininterval=pace, smoothing=0.05
        ):
            for outcome in pages:
                outcomes.append(outcome)
                if outcome.message:
                    tqdm.write(f"photochrom: {outcome.message}", sys.stderr)
                for note in outcome.notes:
                    tqdm.write(f"{outcome.source}: {note}", sys.stderr)
                if lines:
                    print(json.dumps(asdict(outcome), default=str), file=lines)
    return outcomes


def summarize(outcomes: list[Outcome], single: bool) -> int:
    """Returns the exit status: 1 unless every output that was asked for is now current."""
    counts = Counter(outcome.status for outcome in outcomes)
    if single:
        for outcome in outcomes:
            for path in outcome.outputs if not outcome.message else ():
                print(f"{path} is up to date" if outcome.status == "up-to-date" else path)
    else:
        print(
            ", ".join(
                f"{counts[status]} {label}" for status, label in _LABELS.items() if counts[status]
            )
        )
    return int(bool(counts["failed"] or counts["changed"]))
