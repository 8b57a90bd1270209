"""One open photo: its history, which never gets ahead of what is on disk."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from photochrom.editor.commands import Commands
from photochrom.editor.treatments import Treatments
from photochrom.editor.variants import DRAWN_TOGETHER
from photochrom.errors import ControlError, PhotochromError
from photochrom.photo.atomic import ConflictError, Version, locked, version_of
from photochrom.project import Project, Source, Work
from photochrom.project.project import MANIFEST
from photochrom.result import MOST_VARIANTS
from photochrom.session import Colorizer

MOST_UNDOS = 200
MOST_LAYERS = 500


class UnknownDocumentError(PhotochromError):
    """The client names a photo that the editor does not have."""


class StaleError(PhotochromError):
    """The client's revision is not the latest."""


class Snapshot(NamedTuple):
    project: Project
    can_undo: bool
    can_redo: bool
    read_at: float


class Document:
    """Any thread may use it, and another process may change its folder meanwhile.

    Each change is made to what is on disk at that moment, so nobody's work is erased. A change
    from elsewhere ends the undo history, since undoing past it would erase it.
    """

    def __init__(self, colorizer: Colorizer, folder: Path, new: Source | Project | None) -> None:
        """`new` is written to the folder; without it, the folder is read."""
        self._folder, self._lock = folder, RLock()
        self._version: Version | None = None
        self._history: list[Work] = []
        self._now = 0
        if new is None:
            self._read(None)
        source = new if isinstance(new, Source) else (new or self._project).source
        self.treatments = Treatments(colorizer, source, folder.parent)
        if isinstance(new, Source):
            work = self.treatments.first_work()
            is_colorized = work.stack.edits[0].chroma is not None
            new = Project(source, work, 1 + DRAWN_TOGETHER * is_colorized)
        if new is not None:
            self._save(new, [new.work], 0)

    @property
    def source(self) -> Source:
        return self._project.source

    @property
    def commands(self) -> Commands:
        """Those for the present treatment."""
        return self.treatments.commands_for(self.snapshot().project.work)

    def snapshot(self) -> Snapshot:
        with self._lock:
            if version_of(self._folder / MANIFEST) != self._version:
                self._read(self.source)
            back, forward = self._now > 0, self._now + 1 < len(self._history)
            return Snapshot(self._project, back, forward, time.time())

    def change(
        self, edit: Callable[[Work], Work], revision: str | None = None, undoable: bool = True
    ) -> None:
        """`edit` may be slow, so it runs unlocked, and again if the work has changed meanwhile."""
        while True:
            before = self._latest(revision)
            work = edit(before.work)
            if work is before.work:
                return None
            if len(work.stack.edits) > max(MOST_LAYERS + 1, len(before.work.stack.edits)):
                raise ControlError(f"a photo holds at most {MOST_LAYERS} layers; delete some")
            with self._lock, suppress(ConflictError):
                if (now := self.snapshot().project).work is before.work:
                    past = self._history[: self._now + undoable][-MOST_UNDOS:]
                    future = [] if undoable else self._history[self._now + 1 :]
                    return self._save(replace(now, work=work), [*past, work, *future], len(past))

    def travel(self, steps: int, revision: str | None = None) -> None:
        with self._lock:
            project, now = self._latest(revision), self._now + steps
            if 0 <= now < len(self._history):
                self._save(replace(project, work=self._history[now]), self._history, now)

    def more_variants(self) -> None:
        with self._lock:
            project = self.snapshot().project
            if project.variants == MOST_VARIANTS:
                raise ControlError(f"that is the limit of {MOST_VARIANTS} variants; try a click")
            count = min(project.variants + DRAWN_TOGETHER, MOST_VARIANTS)
            self._save(replace(project, variants=count), self._history, self._now)

    def _latest(self, revision: str | None) -> Project:
        project = self.snapshot().project
        if revision not in (None, project.revision):
            raise StaleError("this photo was changed elsewhere; it now shows the latest work")
        return project

    def _read(self, known: Source | None) -> None:
        with locked(self._folder.parent):
            if (version := version_of(self._folder / MANIFEST)) is None:
                raise UnknownDocumentError("that photo is no longer in the editor")
            self._project = Project.open(self._folder, known)
        self._version, self._history, self._now = version, [self._project.work], 0

    def _save(self, project: Project, history: list[Work], now: int) -> None:
        # The lock keeps another editor from tidying away files that this manifest is about to name.
        with locked(self._folder.parent):
            self._version = project.sync(self._folder, self._version)
        self._project, self._history, self._now = project, history, now
