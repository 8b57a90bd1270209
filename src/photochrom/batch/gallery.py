"""Static before-and-after pages, to look through a run or to send it to others."""

import html
import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from photochrom.batch.jobs import Job, Outcome, path_digest
from photochrom.batch.thumbnails import as_jpeg, read_reduced
from photochrom.errors import PhotoError
from photochrom.photo.atomic import replacing, sweep
from photochrom.photo.formats import LAYERED, extension
from photochrom.photo.overwriting import Permission, Target, examine, publish
from photochrom.photo.stamp import CONTENT, UNSEALED, seal

NAME = "gallery.html"
_THUMBNAILS = ".gallery"
_ENTRIES = f"{_THUMBNAILS}/entries.json"
_THUMBNAIL_PIXELS = 300_000
PAGE_ENTRIES = 100
_MARK = '<!doctype html><meta name="generator" content="Photochrom">'
_STAMP = f"<!-- <photochrom:{CONTENT}>{UNSEALED}</photochrom:{CONTENT}> -->"
_ADVICE = "move it away"
_HEAD = """
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="script-src 'none'">
<meta name="viewport" content="width=device-width">
<title>Photochrom: before and after</title>
<style>
body { margin: 2rem auto; max-width: 84rem; padding: 0 1rem; background: #232323; color: #ddd;
  font: 1rem/1.4 system-ui, sans-serif }
section { margin: 2.5rem 0 } h2 { font-size: 1rem; overflow-wrap: anywhere } p { color: #e8c07d }
div { display: grid; gap: .5rem; grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)) }
img { width: 100%; max-height: 34rem; object-fit: contain; object-position: left top }
nav { display: flex; flex-wrap: wrap; gap: .2rem .9rem } a { color: #e8c07d }
</style>
<h1>Before and after</h1>
"""


@dataclass(frozen=True)
class _Entry:
    """One page of one photo. It holds no path from outside the gallery's folder, only hashes."""

    key: str
    found_in: str
    title: str
    message: str
    notes: Sequence[str]
    before: str | None
    after: dict[str, str]
    """Each output's thumbnail, by the output's path. A film has none."""


class Gallery:
    """The pages in `folder`, or in the folder that holds all the outputs if that is None."""

    def __init__(self, folder: Path | None, jobs: Sequence[Job]) -> None:
        try:
            parents = {os.path.abspath(job.output.parent) for job in jobs}
            self._folder = folder or Path(os.path.commonpath(list(parents)))
        except ValueError as error:
            raise PhotoError("a gallery of photos on two drives needs -o FOLDER") from error
        self._jobs = {job.source.absolute(): job for job in jobs}
        for path in (self._folder / NAME, *self._later_pages()):
            target, permission = self._target(path)
            if permission < target.needs:  # said now, and not after hours of work
                raise PhotoError(target.refusal(_ADVICE))

    def _later_pages(self) -> list[Path]:
        return list((self._folder / _THUMBNAILS).glob("page-*.html"))

    def _target(self, path: Path) -> tuple[Target, Permission]:
        target = examine(path)
        if target.state == "foreign" and target.path.is_file():
            with target.path.open("rb") as file:
                if file.read(len(_MARK)) == _MARK.encode():  # from release 0.1.0
                    return target, Permission.ANY
        return target, Permission.OWN

    def write(self, outcomes: Sequence[Outcome]) -> Path:
        """With this run's outcomes, and what earlier runs put in the folder besides."""
        earlier = self._earlier()
        entries = [self._entry(outcome, earlier) for outcome in outcomes]
        keys, inputs = {e.key for e in entries}, {e.found_in for e in entries}
        # A photo that was moved has a new key, and is known by its outputs.
        own = [e for e, o in zip(entries, outcomes, strict=True) if o.status != "changed"]
        outputs = {name for entry in own for name in entry.after}
        for entry in self._earlier().values():  # read again: another run may have added some
            if entry.after:
                moved = not entry.message and not outputs.isdisjoint(entry.after)
                remains = not moved and all((self._folder / name).exists() for name in entry.after)
            else:  # a failure stands until its input is run again
                remains = entry.found_in not in inputs
            if remains and entry.key not in keys:
                entries.append(entry)
        entries.sort(key=lambda entry: Path(entry.title).parts)

        with replacing(self._folder / _ENTRIES) as draft:
            draft.write_text(json.dumps([asdict(entry) for entry in entries]))

        starts = range(0, max(len(entries), 1), PAGE_ENTRIES)
        pages = [self._folder / _page_name(number) for number in range(1, len(starts) + 1)]
        for number, (path, start) in enumerate(zip(pages, starts, strict=True), 1):
            target, permission = self._target(path)
            write = partial(_write_page, entries[start : start + PAGE_ENTRIES], number, len(pages))
            publish(target, write, permission, _ADVICE)
        for path in set(self._later_pages()) - set(pages):
            if examine(path).state == "untouched":
                path.unlink()
        # The folder is sent to others, who must not get a photo that has been skipped since.
        for name in _thumbnails_of(earlier.values()) - _thumbnails_of(entries):
            (self._folder / _THUMBNAILS / Path(name).name).unlink(missing_ok=True)
        sweep([*pages, self._folder / _ENTRIES])
        return pages[0]

    def _earlier(self) -> dict[str, _Entry]:
        try:
            stored = json.loads((self._folder / _ENTRIES).read_bytes())
            return {entry["key"]: _Entry(**entry) for entry in stored}
        except (OSError, ValueError, TypeError, KeyError):
            return {}

    def _entry(self, outcome: Outcome, earlier: dict[str, _Entry]) -> _Entry:
        job = self._jobs[outcome.source.absolute()]
        key = f"{path_digest(job.source, self._folder)}-{outcome.page}"
        flat = [p for p in outcome.outputs if extension(p) not in LAYERED] or outcome.outputs
        message, before, after = outcome.message, None, {}
        try:
            before = self._thumbnail(job.source, outcome.page) if flat and not job.film else None
            for path in flat:
                name = Path(os.path.relpath(path, self._folder)).as_posix()
                after[name] = "" if job.film else self._thumbnail(path, 0)
        except PhotoError as error:
            message = f"{message}; {error}" if message else str(error)
        notes: Sequence[str] = [_without_folders(note, job) for note in outcome.notes]
        if not notes and outcome.outputs and outcome.status != "done" and key in earlier:
            notes = earlier[key].notes
        found_in = path_digest(job.found_in, self._folder)
        message = _without_folders(message, job)
        return _Entry(key, found_in, job.name.as_posix(), message, notes, before, after)

    def _thumbnail(self, picture: Path, page: int) -> str:
        """A JPEG that any browser shows, made again only when its picture is newer."""
        name = f"{_THUMBNAILS}/{path_digest(picture, self._folder)}-{page}.jpg"
        target = self._folder / name
        both = target.exists() and picture.exists()
        if not both or target.stat().st_mtime < picture.stat().st_ctime:
            small = as_jpeg(read_reduced(picture, _THUMBNAIL_PIXELS, page))
            with replacing(target) as draft:
                draft.write_bytes(small)
        return name


def _thumbnails_of(entries: Iterable[_Entry]) -> set[str]:
    return {name for entry in entries for name in (entry.before, *entry.after.values()) if name}


def _without_folders(text: str, job: Job) -> str:
    """A gallery is sent to others, and a path tells the user's name and how their disk is filed."""
    files = (job.source, job.output, *job.recipe.files)
    folders = {str(folder) for f in files for folder in (f.parent, f.parent.absolute())} - {"."}
    longest_first = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    return re.sub(rf"(?<![^\s'\"(])(?:{longest_first})[/\\]", "", text) if text else ""


def _page_name(number: int) -> str:
    """Only the first lies among the outputs, which hundreds of pages would crowd."""
    return NAME if number == 1 else f"{_THUMBNAILS}/page-{number}.html"


def _write_page(entries: Sequence[_Entry], number: int, count: int, file: BinaryIO) -> None:
    def link(other: int, label: object) -> str:
        is_link = other != number and 1 <= other <= count
        return f'<a href="{_page_name(other)}">{label}</a>' if is_link else f"<b>{label}</b>"

    numbers = [link(other, other) for other in range(1, count + 1)]
    steps = [link(number - 1, "Previous"), link(number + 1, "Next")]
    above, below = (f"<nav>{''.join(links)}</nav>\n" * (count > 1) for links in (steps, numbers))
    base = '<base href="../">' * (number > 1)
    sections = "".join(map(_section, entries))
    file.write(
        (_MARK + _STAMP + base + _HEAD + above + sections + above + below).encode(errors="replace")
    )
    seal(file)


def _section(entry: _Entry) -> str:
    def image(thumbnail: str, label: str) -> str:
        return f'<img src="{html.escape(thumbnail)}" alt="{label}" loading="lazy">'

    figures = [image(entry.before, "Before")] if entry.before else []
    for name, thumbnail in entry.after.items():
        label = image(thumbnail, "After") if thumbnail else "Play the film"
        figures.append(f'<a href="./{quote(os.fsencode(name))}">{label}</a>')
    said = "".join(f"<p>{html.escape(text)}</p>" for text in (entry.message, *entry.notes) if text)
    title = html.escape(entry.title)
    return f"<section><h2>{title}</h2>{said}<div>{''.join(figures)}</div></section>\n"
