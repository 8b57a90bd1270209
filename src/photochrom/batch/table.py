"""A CSV of controls and settings for each photo, as a spreadsheet saves it."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from photochrom.batch.cells import is_yes, settings_in
from photochrom.batch.jobs import Job
from photochrom.errors import ControlError
from photochrom.photo.formats import ENDINGS, extension

_COLUMNS = {
    "file": ("file", "filename", "photo", "image", "path"),
    "text": ("text", "caption", "description", "prompt"),
    "reference": ("reference", "references"),
    "look": ("look", "looks"),
    "hints": ("hints", "hint"),
    "saturation": ("saturation",),
    "variant": ("variant",),
    "skip": ("skip",),
}
# A column named after one of these options is surely meant to steer, and must not be ignored.
_OPTIONS = "strokes protect variants seed warmth boldness".split()


@dataclass(frozen=True, eq=False)
class _Row:
    line: int
    file: str
    settings: dict[str, Any]
    """The fields of the recipe that its cells fill in."""
    skip: bool


def _parts(name: str) -> tuple[str, ...]:
    plain = unicodedata.normalize("NFC", name).casefold()
    return tuple(part for part in re.split(r"[/\\]", plain) if part not in ("", "."))


class Table:
    """A row's `file` is the end of a photo's path: its name, with as many folders as it takes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._rows: dict[tuple[str, ...], _Row] = {}
        self._matched: dict[_Row, Path] = {}
        self.unread: dict[str, None] = {}
        """The names of the other columns that hold anything, in order."""
        for row in self._read():
            twin = self._rows.setdefault(_parts(row.file), row)
            if (twin.settings, twin.skip) != (row.settings, row.skip):
                raise self._error(row.line, f"{row.file} is already on line {twin.line}")

    def applied_to(self, job: Job) -> Job:
        """A row's filled cells take the place of the command's options."""
        source = job.source
        parts = _parts(os.path.abspath(source))
        row = next(
            (self._rows[parts[n:]] for n in range(len(parts)) if parts[n:] in self._rows), None
        )
        if row is None:
            return replace(job, table="given")
        if (other := self._matched.setdefault(row, source)) != source:
            raise self._error(
                row.line, f"{row.file} fits both {other} and {source}; add its folder"
            )
        try:
            recipe = replace(job.recipe, **row.settings)
        except ControlError as error:
            raise self._error(row.line, str(error)) from error
        steers = recipe != job.recipe
        return replace(job, recipe=recipe, skip=row.skip, table="steers" if steers else "given")

    def check_all_used(self) -> None:
        for row in self._rows.values():
            if row not in self._matched and (row.settings or row.skip):
                raise self._error(row.line, f"no input photo is named {row.file}")

    def _error(self, line: int, problem: str) -> ControlError:
        return ControlError(f"{self._path}, line {line}: {problem}")

    def _read(self) -> list[_Row]:
        try:
            text = self._path.read_text("utf-8-sig")
        except OSError as error:
            raise ControlError(f"{self._path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise ControlError(f'{self._path} is not UTF-8; save it as "CSV UTF-8"') from error
        # The header shows the separator, which depends on the spreadsheet's language.
        lines = io.StringIO(text).readlines()
        try:
            for separator in ",;\t|":
                records = _records(lines, separator)
                for _, header in records:
                    if columns := _header(header):
                        rows = []
                        for span, cells in records:
                            own = lines[span.start : span.stop]
                            self._check_quotes(span.start + 1, own, separator)
                            rows.append(self._row(span.start + 1, cells, columns, header))
                        return [row for row in rows if row]
        except csv.Error as error:
            raise ControlError(f"{self._path} is not a valid CSV: {error}") from error
        others = ", ".join(list(_COLUMNS)[1:])
        raise ControlError(f"{self._path} needs a header with `file`, and one of {others}")

    def _check_quotes(self, line: int, lines: list[str], separator: str) -> None:
        """A cell may span lines, but a quote that was left open swallows the rows after it."""
        if len(lines) == 1:
            return
        try:
            list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            swallowed = True
        else:  # a second stray quote may have closed it
            starts = (text.split(separator)[0] for text in lines[1:] if separator in text)
            swallowed = any(extension(Path(start.strip())) in ENDINGS for start in starts)
        if swallowed:
            raise self._error(line, "a quote opens here and is not closed; close it or remove it")

    def _row(
        self, line: int, cells: list[str], columns: dict[str, int], header: list[str]
    ) -> _Row | None:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise self._error(
                line, "it has more cells than the header; put cells with commas in quotes"
            )
        if _header(cells):
            return None
        for index, (label, cell) in enumerate(zip(header, cells, strict=False)):
            if cell.strip() and index not in columns.values():
                if _plain(label) in _OPTIONS:
                    known = ", ".join(_COLUMNS)
                    problem = f"the column `{label}` cannot steer a photo, only {known} can"
                    raise self._error(line, f"{problem}; rename it, or run that photo alone")
                self.unread[label.strip() or f"column {index + 1}"] = None
        texts = {name: cells[at].strip() for name, at in columns.items() if at < len(cells)}
        filled = {name: text for name, text in texts.items() if text}
        file = filled.pop("file", "")
        try:
            skip = is_yes(filled.pop("skip", ""))
            settings = settings_in(filled, self._path.parent)
        except ControlError as error:
            raise self._error(line, str(error)) from error
        if not file and (settings or skip):
            raise self._error(line, "it names no file")
        return _Row(line, file, settings, skip) if file else None


def _records(lines: list[str], separator: str) -> Iterator[tuple[range, list[str]]]:
    """Each row's lines, counted from 0, and its cells."""
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        yield range(start, reader.line_num), cells
        start = reader.line_num


def _plain(label: str) -> str:
    return re.sub(r"[\W_]", "", label).lower()


def _header(cells: list[str]) -> dict[str, int] | None:
    labels = [_plain(cell) for cell in cells]
    columns = {
        name: labels.index(alias)
        for name, aliases in _COLUMNS.items()
        for alias in reversed(aliases)
        if alias in labels
    }
    return columns if "file" in columns and len(columns) > 1 else None
