"""The report: a line of JSON for each page, which lasts over any number of runs."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, BinaryIO, Self

from photochrom.batch.jobs import Outcome
from photochrom.errors import PhotoError
from photochrom.photo.atomic import locked, replacing, sweep

_START = b'{"source": "'
_FIELDS = [field.name for field in fields(Outcome)]
_Key = tuple[str, int]


class Report:
    """Lines are appended as pages finish, so that a kill loses none of the earlier ones.

    Leaving the context drops those that later lines have superseded.
    """

    def __init__(self, path: Path) -> None:
        self._name, self._path = path, Path(os.path.realpath(path))
        self._pages: dict[str, set[int]] = {}
        self._stream: BinaryIO | None = None
        self._earlier: dict[_Key, dict[str, Any]] = {}

    def __enter__(self) -> Self:
        with self._explained():
            if self._name.exists() and not self._name.is_file():  # a pipe, or a terminal
                self._stream = self._name.open("wb", buffering=0)
            else:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._earlier = self._tidy()
                self._append(b"")
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._stream:
            self._stream.close()
        elif failure is not PhotoError:  # the disk may be full; the next run tidies up
            with self._explained():
                self._tidy()
            sweep([self._path])

    def add(self, outcome: Outcome) -> Outcome:
        """Returns the outcome, with its earlier notes if its output could not hold them."""
        source = os.path.abspath(outcome.source)
        if outcome.outputs and outcome.status != "done" and not outcome.notes:
            earlier = self._earlier.get((source, outcome.page), {})
            outcome = replace(outcome, notes=tuple(earlier.get("notes", ())))
        self._pages.setdefault(source, set()).add(outcome.page)
        with self._explained():
            self._append(_line(asdict(outcome)))
        return outcome

    def _append(self, line: bytes) -> None:
        if self._stream:
            self._stream.write(line)
            return
        # Opened anew each time, since another run may have tidied the same report.
        with locked(self._path.parent), self._path.open("ab") as file:
            file.write(line)

    def _tidy(self) -> dict[_Key, dict[str, Any]]:
        """Keeps the last line on each page, unless both the photo and its outputs are gone."""
        with locked(self._path.parent):
            lines = self._read()
            rows = {}
            for row in filter(None, lines):
                source, page = os.path.abspath(row["source"]), row["page"]
                if source in self._pages:
                    stands = page in self._pages[source]
                else:
                    stands = any(map(os.path.lexists, (source, *row["outputs"])))
                if stands or not self._pages:
                    rows[source, page] = row
            if len(rows) < len(lines):
                with replacing(self._path) as partial:
                    partial.write_bytes(b"".join(map(_line, rows.values())))
            return rows

    def _read(self) -> list[dict[str, Any] | None]:
        """None stands for a last line that a kill or a full disk cut short."""
        if not self._path.exists():
            return []
        rows: list[dict[str, Any] | None] = []
        with self._path.open("rb") as file:
            # The start is checked first, lest a large file of another kind be read whole.
            while start := file.read(len(_START)):
                line = start + file.readline() if _START.startswith(start) else b"\n"
                try:
                    row = json.loads(line)
                except ValueError:
                    row = None
                torn = row is None and not line.endswith(b"\n")
                if not torn and not _is_outcome(row):
                    problem = "exists and is not a report of Photochrom's, or was edited"
                    raise PhotoError(f"{self._name} {problem}; choose another name")
                rows += [row] if torn or line.endswith(b"\n") else [row, None]
        return rows

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise PhotoError(f"cannot write {self._name}: {error.strerror}") from error


def _is_outcome(row: Any) -> bool:
    kinds = [str, str, list, int, str, list]
    return isinstance(row, dict) and list(row) == _FIELDS and list(map(type, row.values())) == kinds


def _line(row: dict[str, Any]) -> bytes:
    return json.dumps(row, default=str).encode() + b"\n"
