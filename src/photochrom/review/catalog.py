"""All the pictures under review: listing them, deciding on them, and undoing that."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from threading import RLock
from typing import Literal

from photochrom.batch.decisions import Choice, Decision, Decisions
from photochrom.batch.filing import arrange, aside, with_fix
from photochrom.editor.document import StaleError, UnknownDocumentError
from photochrom.errors import ControlError, PhotoError
from photochrom.project import Project
from photochrom.review.outputs import find_outputs, read_output
from photochrom.review.pictures import Outputs, Picture, Status, identities, pictures_in

Filter = Literal[Status, "notes", "all"]
Order = Literal["doubt", "name"]
MOST_UNDOS = 200


class Catalog:
    """Any thread may use it. A decision is on disk, and carried out, when its method returns."""

    def __init__(self, root: Path, progress: Callable[[int], object] = lambda count: None) -> None:
        if not root.is_dir():
            raise PhotoError(f"{root} is not a folder; give the one that a run wrote to")
        self.root, self._lock = root.absolute(), RLock()
        self._history: deque[list[Picture]] = deque(maxlen=MOST_UNDOS)
        self.rescan(progress)
        if not self._pictures:
            raise PhotoError(f"no outputs of Photochrom in {root}; give the folder that -o named")

    def rescan(self, progress: Callable[[int], object] = lambda count: None) -> None:
        """Catches up with runs, other reviews and the user's own changes to the files."""
        with self._lock:
            pictures = []
            for prefix, outputs in find_outputs(self.root, progress):
                pictures += pictures_in(Decisions(self.root / prefix), prefix, outputs)
            pictures.sort(key=lambda picture: _natural(picture.title))
            self._pictures = {picture.key: picture for picture in pictures}
            by_doubt = sorted(self._pictures, key=lambda key: _doubt(self._pictures[key]))
            self._orders: dict[Order, list[str]] = {"name": [*self._pictures], "doubt": by_doubt}
            self._counts = Counter(name for one in pictures for name in _filters(one))

    def __getitem__(self, key: str) -> Picture:
        if key not in self._pictures:
            raise UnknownDocumentError("that picture is no longer in the folder; reload the page")
        return self._pictures[key]

    def counts(self) -> dict[Filter, int]:
        return dict(self._counts)

    def listed(self, show: Filter, search: str, order: Order) -> list[str]:
        """The keys of those that pass the filter, with each word in their names or notes."""
        words = search.casefold().split()
        with self._lock:
            keys = [key for key in self._orders[order] if show in _filters(self._pictures[key])]
            return [key for key in keys if _has_all(self._pictures[key], words)] if words else keys

    def decide(self, keys: Sequence[str], choice: Choice, variant: int | None = None) -> None:
        """An approval keeps one variant: the given one, or the one that shows."""

        def decision(picture: Picture) -> Decision:
            if choice == "undecided":
                return _anew(picture)
            if choice == "skipped":
                return replace(picture.decision or _anew(picture), choice="skipped")
            if not picture.files(variant):
                raise ControlError(f"{picture.title} has no such file to approve")
            return _approval(picture, variant)

        with self._lock:
            pictures = self._checked(keys)
            changes = [(picture, decision(picture)) for picture in pictures]
            self._history.append(pictures)
            self._carry_out(changes)

    def fix(self, key: str, project: Project, variant: int | None = None) -> None:
        """Approves the project's picture, in place of the variant that it was opened from."""
        with self._lock:
            (picture,) = self._checked([key])
            draft = _approval(picture, variant)
            decision = with_fix(picture.folder, draft, project, picture.first.private)
            self._history.append([picture])
            self._carry_out([(picture, decision)])

    def undo(self) -> list[str]:
        """Takes back the last call of `decide` or `fix`, and returns the keys that it was about."""
        with self._lock:
            before = self._history.pop() if self._history else []
            now = self._checked([picture.key for picture in before])
            earlier = [picture.decision or _anew(picture) for picture in before]
            self._carry_out(zip(now, earlier, strict=True))
            return [picture.key for picture in before]

    def _checked(self, keys: Sequence[str]) -> list[Picture]:
        """Nobody must approve colours that they have not seen, or undo another's decision."""
        pictures = [self[key] for key in dict.fromkeys(keys)]
        if stale := next((picture for picture in pictures if not _is_current(picture)), None):
            self.rescan()
            raise StaleError(f"{stale.title} has changed meanwhile; look at it again")
        return pictures

    def _carry_out(self, changes: Iterable[tuple[Picture, Decision]]) -> None:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        by_folder = defaultdict(list)
        for picture, decision in changes:
            by_folder[picture.decisions].append((picture, replace(decision, time=time)))
        for decisions, pairs in by_folder.items():
            done = []
            try:
                for picture, decision in pairs:
                    arrange(picture.folder, identities(picture.in_place), decision.in_place)
                    done.append((picture, decision))
                decisions.add([decision for _, decision in pairs])
            except PhotoError:
                for picture, decision in done:
                    arrange(picture.folder, decision.in_place, identities(picture.in_place))
                raise
            for picture, decision in pairs:
                self._pictures[picture.key] = after = _decided(picture, decision)
                self._counts.update(_filters(after))
                self._counts.subtract(_filters(picture))


def _anew(picture: Picture) -> Decision:
    """As the run left it."""
    made = identities(picture.made or picture.chosen)
    source = picture.decision.source if picture.decision else picture.first.source
    return Decision(picture.name, picture.origin, source, "undecided", made, made)


def _approval(picture: Picture, variant: int | None) -> Decision:
    files = identities(picture.files(variant))
    same = picture.decision and files.items() <= picture.decision.files.items()
    earlier = picture.decision if picture.decision and same else _anew(picture)
    return replace(earlier, choice="approved", files=files)


def _decided(picture: Picture, decision: Decision) -> Picture:
    chosen: Outputs = {}
    for name, identity in decision.files.items():
        known = picture.chosen.get(name)
        if known and known.identity == identity:
            chosen[name] = known
            continue
        moved = name not in decision.in_place
        path = aside(picture.folder, name, identity) if moved else picture.folder / name
        if output := read_output(path):
            chosen[name] = output
    if decision.choice == "undecided":
        return replace(picture, made=chosen, chosen=chosen, decision=None)
    return replace(picture, chosen=chosen, decision=decision)


def _is_current(picture: Picture) -> bool:
    standing = picture.decisions.of(picture.name, picture.origin)
    if picture.decision and standing != picture.decision:
        return False
    # An approval whose files were deleted and made again is still in the log, but has ended.
    decided = standing.files if standing and not picture.decision else {}
    if decided.items() & identities(picture.chosen).items():
        return False
    return all(output.is_at(picture.folder / name) for name, output in picture.in_place.items())


def _filters(picture: Picture) -> tuple[Filter, ...]:
    return ("all", picture.status, "notes") if picture.first.notes else ("all", picture.status)


def _has_all(picture: Picture, words: list[str]) -> bool:
    text = " ".join([picture.prefix, *picture.made, *picture.first.notes]).casefold()
    return all(word in text for word in words)


def _doubt(picture: Picture) -> tuple[bool, float]:
    """Notes come first, and then the colours that the model was least sure of."""
    return not picture.first.notes, -(picture.first.uncertainty or 0)


def _natural(title: str) -> str:
    """Sorts `scan 2` before `scan 10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), title.casefold())
