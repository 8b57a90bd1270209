"""A CSV of text and references for each photo, as a spreadsheet saves it."""

import csv
import io
import os
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from photochrom.batch.jobs import Recipe
from photochrom.errors import ControlError

_COLUMNS = {
    "file": ("file", "filename", "photo", "image", "path"),
    "text": ("text", "caption", "description", "prompt"),
    "reference": ("reference", "references"),
}


@dataclass(frozen=True)
class _Row:
    line: int
    file: str
    text: str
    references: tuple[Path, ...]


def _parts(name: str) -> tuple[str, ...]:
    plain = unicodedata.normalize("NFC", name).casefold()
    return tuple(part for part in re.split(r"[/\\]", plain) if part not in ("", "."))


class Table:
    """A row's `file` is the end of a photo's path: its name, with as many folders as it takes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._rows: dict[tuple[str, ...], _Row] = {}
        self._matched: dict[_Row, Path] = {}
        for row in self._read():
            twin = self._rows.setdefault(_parts(row.file), row)
            if (twin.text, twin.references) != (row.text, row.references):
                raise self._error(row.line, f"{row.file} is already on line {twin.line}")

    def recipe_for(self, source: Path, recipe: Recipe) -> Recipe:
        """A row's text and references take the place of the command's."""
        parts = _parts(os.path.abspath(source))
        row = next(
            (self._rows[parts[n:]] for n in range(len(parts)) if parts[n:] in self._rows), None
        )
        if row is None:
            return recipe
        if (other := self._matched.setdefault(row, source)) != source:
            raise self._error(
                row.line, f"{row.file} fits both {other} and {source}; add its folder"
            )
        return replace(
            recipe, text=row.text or recipe.text, references=row.references or recipe.references
        )

    def check_all_used(self) -> None:
        for row in self._rows.values():
            if row not in self._matched and (row.text or row.references):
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
        try:
            for separator in ",;\t|":
                reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
                for cells in reader:
                    if columns := _header(cells):
                        rows = (
                            self._row(reader.line_num, row, columns, len(cells)) for row in reader
                        )
                        return [row for row in rows if row]
        except csv.Error as error:
            raise ControlError(f"{self._path} is not a valid CSV: {error}") from error
        raise ControlError(f"{self._path} needs a header with `file`, and `text` or `reference`")

    def _row(self, line: int, cells: list[str], columns: dict[str, int], width: int) -> _Row | None:
        if any(cell.strip() for cell in cells[width:]):
            raise self._error(line, "it has more cells than the header; put its text in quotes")
        if _header(cells):
            return None
        file, text, reference = (
            cells[columns[name]].strip() if columns.get(name, len(cells)) < len(cells) else ""
            for name in _COLUMNS
        )
        if not file and (text or reference):
            raise self._error(line, "it names no file")
        names = (name.strip().replace("\\", "/") for name in reference.split("|"))
        references = tuple(self._path.parent / name for name in names if name)
        return _Row(line, file, text, references) if file else None


def _header(cells: list[str]) -> dict[str, int] | None:
    labels = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
    columns = {
        name: labels.index(alias)
        for name, aliases in _COLUMNS.items()
        for alias in reversed(aliases)
        if alias in labels
    }
    return columns if "file" in columns and len(columns) > 1 else None
