"""The ways to read one scan: inverted, levelled, restored, and print by print or whole."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from photochrom.editor import messages
from photochrom.editor.commands import Commands
from photochrom.photo.treatment import Treatment
from photochrom.project import Source, Work
from photochrom.result import Settings
from photochrom.session import Colorizer, Session
from photochrom.stack import Edit, Stack

_MOST_OPEN = 2
"""The present treatment and the last, so that one undo needs no new pass of the networks."""


class Treatments:
    """Each treatment gives other pixels, and so has a session and `Commands` of its own."""

    def __init__(self, colorizer: Colorizer, source: Source, data_folder: Path) -> None:
        self._colorizer, self._source = colorizer, source
        self._commands = lru_cache(_MOST_OPEN)(partial(Commands, colorizer, source, data_folder))

    def commands_for(self, work: Work) -> Commands:
        return self._commands(work.settings.treatment)

    def first_work(self) -> Work:
        session = self._colorizer.open(self._source.photo)
        stack = Stack((Edit.original(session.photo.box),))
        work = self._moved_to(session, Work(stack, Settings(self._colorizer.model.fingerprint)))
        return self._on_usual_base(work)

    def apply(self, work: Work, command: messages.Editing | messages.Treat) -> Work:
        if not isinstance(command, messages.Treat):
            return self.commands_for(work).apply(work, command)
        before = _asked_for(work.settings.treatment)
        asked = before | command.model_dump(exclude={"do"}, exclude_none=True)
        if asked == before:
            return work
        new = self._moved_to(self._colorizer.open(self._source.photo, **asked), work)
        if (new.condition, asked["restore"]) != (work.condition, before["restore"]):
            return self._on_usual_base(new)
        return self.commands_for(new).variants.redrawn(new, new.settings.boldness)

    def _moved_to(self, session: Session, work: Work) -> Work:
        """With the session's treatment and page. The user's layers stay as they are."""
        old = next((edit for edit in work.stack.edits if edit.step.kind == "page"), None)
        stack, page = work.stack, session.page_layer
        if page and old:
            outline = replace(page.outline, brushes=old.outline.brushes)
            stack = stack.put(replace(old, step=page.step, outline=outline))
        elif page:
            stack = stack.put(page)
        elif old:
            stack = stack.without([old.id])
        # The page has a line of its own for a scan that is a negative all over.
        notes = () if session.condition == "negative" else session.notes
        settings = replace(work.settings, treatment=session.treatment)
        work = Work(replace(stack, notes=notes), settings, session.condition)
        self.commands_for(work).session.adopt(session)
        return work

    def _on_usual_base(self, work: Work) -> Work:
        """A photo in colour keeps its own colours, unless it is being restored."""
        is_colored = work.condition in ("gray", "negative") or work.settings.treatment.restore
        return self.commands_for(work).variants.numbered(work, int(is_colored))


def _asked_for(treatment: Treatment) -> dict[str, bool]:
    return {name: getattr(treatment, name) for name in messages.Switches.model_fields}
