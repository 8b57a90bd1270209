"""The stack: every edit is a named layer with an outline, and `compose` settles them all.

The library, the command, project files, the editor and the PSD share it. It needs no model.
"""

import json
import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from photochrom.controls.given_masks import GivenMask
from photochrom.controls.hint import Hint, chroma_of, parse_color
from photochrom.controls.notes import Note
from photochrom.controls.outlines import Outline
from photochrom.controls.steps import Kind, Step
from photochrom.photo.color import Floats
from photochrom.photo.painting import Layer
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box

_RANKS: dict[Kind, int] = {
    "original": 0,
    "automatic": 0,
    "scene": 1,
    "reference": 2,
    "hints": 3,
    "words": 4,
    "page": 5,
    "click": 6,
    "region": 6,
    "exact": 7,
    "protect": 8,
}
_TUNED = ("strength", "saturation", "warmth", "turn")
_LISTS = ("path", "area", "brushes", "hints", "keep", "joins", "masks")
PART = 1 / 3
"""An outline that lies in another, and has less than this share of its area, is a part of it."""
SAME_THING = 0.6
"""An outline that holds this share of another is of the same thing. They seldom agree better."""


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass(frozen=True, eq=False)
class Edit:
    """A named layer: what was asked, where it shows, and the colours that it gave."""

    name: str
    step: Step
    outline: Outline
    chroma: Floats | None
    """(h, w, 2) over the outline's box, or None for the photo's own colours."""
    id: str = field(default_factory=new_id)
    on: bool = True
    strength: float = 1.0
    saturation: float = 1.0
    warmth: float = 0.0
    turn: int = 0
    """How many calls of `recolor` or `paint` came before it. A later turn lies above."""
    hints: tuple[Hint, ...] = ()
    notes: tuple[Note, ...] = ()
    pictures: tuple[bytes, ...] = ()
    """In a project, the references as JPEG files."""
    masks: tuple[GivenMask, ...] = ()
    """Those that its step names, for an output's metadata."""

    @classmethod
    def original(cls, box: Box) -> "Edit":
        return cls("Own colours", Step("original"), Outline.whole(box), None)

    @classmethod
    def exact(cls, step: Step, outline: Outline) -> "Edit":
        """Just the outline in the step's colour, or without one in the photo's own."""
        outline = replace(outline, follows_edges=False)
        if step.color is None:
            return cls("Protected", step, outline, None)
        return cls("Exact paint", step, outline, chroma_of([parse_color(step.color)])[None])

    @property
    def rank(self) -> tuple[int, int]:
        """Words for a region are as deliberate as a click."""
        kind = "click" if self.step.kind == "words" and self.step.area else self.step.kind
        return self.turn, _RANKS[kind]

    @property
    def is_thing(self) -> bool:
        """Whether its outline is that of an object, and not a drawn shape."""
        return self.step.kind in ("click", "words")

    def lands_on(self, other: "Edit") -> bool:
        """Whether it was clicked or stroked on the other's outline."""
        path = np.array(self.step.path, np.float32)
        return bool(len(path) and (other.outline.draft.covers(path) > 0.5).mean() > 0.25)

    def is_part_of(self, other: "Edit") -> bool:
        small = self.outline.draft.area < PART * other.outline.draft.area
        return small and self.outline.share_in(other.outline) > 0.5


class Composition(NamedTuple):
    edits: tuple[Edit, ...]
    """All of them, from the bottom up."""
    shown: tuple[Edit, ...]
    """Those that are switched on, and that no other replaces."""
    conflicts: dict[Edit, list[Note]]


@dataclass(frozen=True, eq=False)
class Stack:
    edits: tuple[Edit, ...]
    """In the order that they were made. The first covers the photo."""
    notes: tuple[Note, ...] = ()
    """On controls that gave no layer."""
    turn: int = 0

    @cached_property
    def composition(self) -> Composition:
        return compose(self.edits)

    def put(self, *edits: Edit) -> "Stack":
        """With these edits added. One with the id of an earlier edit takes its place."""
        return replace(self, edits=tuple({e.id: e for e in (*self.edits, *edits)}.values()))

    def without(self, ids: Iterable[str]) -> "Stack":
        gone = set(ids)
        return replace(self, edits=tuple(edit for edit in self.edits if edit.id not in gone))

    def next_turn(self) -> "Stack":
        return Stack(self.edits, (), self.turn + 1)

    def adjusted(self, saturation: float, warmth: float, own_colors: bool = False) -> "Stack":
        """What is protected never changes, and a colour photo's own colours only if asked."""
        edits = (
            replace(e, saturation=e.saturation * saturation, warmth=e.warmth * saturation + warmth)
            if e.chroma is not None or (own_colors and e.step.kind == "original")
            else e
            for e in self.edits
        )
        return replace(self, edits=tuple(edits))

    def layers(
        self, photo: Photo, draft: bool = False, within: Box | None = None, hidden: bool = False
    ) -> list[Layer]:
        """To paint, from the bottom up. A `draft` has coarser masks, which are ready at once.

        Only those `within` a box are listed; with `hidden`, also those that do not show.
        """
        edits, shown, _ = self.composition
        return [
            Layer(
                edit.outline.box,
                edit.chroma,
                edit.outline.mask(photo, draft),
                edit.name,
                edit.strength,
                edit.saturation,
                edit.warmth,
                edit in shown,
            )
            for edit in (edits if hidden else shown)
            if edit.outline.box.cut_to(within or photo.box).area
        ]

    def steps(self, longest: int) -> list[dict[str, Any]]:
        """What was asked for each layer that is on, as JSON of about `longest` characters at most.

        If they take more, the polygons of masks are left out first, then the masks, which the user
        can give again, and last the longest lists of points, which the step then says.
        """
        records, stored = [], set()
        for edit in (edit for edit in self.edits if edit.on):
            new = [mask for mask in edit.masks if mask.digest not in stored]
            stored |= {mask.digest for mask in new}
            masks = {mask.digest: mask.packed for mask in new if len(mask.packed) < longest}
            records.append(_record(edit) | ({"masks": masks} if masks else {}))
        excess = len(json.dumps(records)) - longest
        lists = [
            (0 if key == "area" and "mask" in r else 1 if key == "masks" else 2, r, key)
            for r in records
            for key in _LISTS
            if key in r
        ]
        for need, record, key in sorted(lists, key=lambda e: (e[0], -len(json.dumps(e[1][e[2]])))):
            if excess > 0:
                before = len(json.dumps(record))
                del record[key]
                record |= {"abridged": True} if need == 2 else {}
                excess -= before - len(json.dumps(record))
        return records

    def all_notes(self) -> tuple[Note, ...]:
        """Of the last turn."""
        edits, shown, conflicts = self.composition
        notes = list(self.notes)
        for edit in (edit for edit in edits if edit.turn == self.turn):
            notes += [*(edit.notes if edit in shown else ()), *conflicts.get(edit, ())]
        return tuple(dict.fromkeys(notes))

    def hints(self) -> tuple[Hint, ...]:
        """The hint points of the last turn, less those of a reference that other layers cover."""
        edits = [edit for edit in self.composition.shown if edit.turn == self.turn]
        hints: list[Hint] = []
        for edit in reversed(edits):
            covered = np.zeros(len(edit.hints), bool)
            if edit.step.kind == "reference":
                for other in (other for other in edits if other.is_thing):
                    covered |= _covered_hints(edit, other)
            hints = [h for h, gone in zip(edit.hints, covered, strict=True) if not gone] + hints
        return tuple(hints)


def compose(edits: Iterable[Edit]) -> Composition:
    """The one rule of precedence.

    From the strongest down: protection, exact paint, clicks and regions, the page around prints,
    words for things, a reference, and words for the scene. Of equals the later wins. Between
    things, a part stays above its whole, as a tie above a suit, and so does a clicked thing above
    a click that spills over it. Any other thing that a stronger layer mostly covers does not show.
    """
    order: list[Edit] = []
    replaced: set[Edit] = set()
    conflicts: dict[Edit, list[Note]] = {}
    for edit in sorted(edits, key=lambda edit: edit.rank):
        lifted = []
        for lower in order if edit.on and edit.is_thing else ():
            if not lower.on or lower in replaced or lower.turn != edit.turn:
                continue
            if lower.step.kind in ("reference", "hints"):
                beaten = bool(_covered_hints(lower, edit).any())
            elif not lower.is_thing or not edit.outline.box.cut_to(lower.outline.box).area:
                continue
            elif _stays_above(lower, edit):
                lifted.append(lower)
                continue
            elif edit.strength == 1 and lower.outline.share_in(edit.outline) >= SAME_THING:
                replaced.add(lower)
                beaten = True
            else:
                beaten = edit.lands_on(lower) and not edit.is_part_of(lower)
            if beaten and (lower.step.color is None or lower.step.color != edit.step.color):
                conflicts.setdefault(lower, []).append(_conflict(edit, lower))
        order = [*(lower for lower in order if lower not in lifted), edit, *lifted]
    shown = (edit for edit in order if edit.on and edit not in replaced)
    return Composition(tuple(order), tuple(shown), conflicts)


def _stays_above(lower: Edit, edit: Edit) -> bool:
    """Whether `edit` covers a thing that it was not aimed at: a part, or one that was clicked."""
    if edit.lands_on(lower):
        return False
    both_clicked = bool(lower.step.path and edit.step.path)
    is_covered = lower.outline.share_in(edit.outline) >= SAME_THING
    return lower.is_part_of(edit) or (both_clicked and is_covered)


def _record(edit: Edit) -> dict[str, Any]:
    """The fields that are not at their defaults."""
    record: dict[str, Any] = {"name": edit.name, "kind": edit.step.kind}
    for source, names in ((edit.step, vars(edit.step)), (edit, _TUNED)):
        defaults = {one.name: one.default for one in fields(source)}
        record |= {n: getattr(source, n) for n in names if getattr(source, n) != defaults[n]}
    if edit.outline.brushes:
        record["brushes"] = [asdict(brush) for brush in edit.outline.brushes]
    if edit.step.joins:
        record["joins"] = [
            {name: value for name, value in asdict(target).items() if value not in (None, ())}
            for target in edit.step.joins
        ]
    if edit.step.hints:
        record["hints"] = [
            {"x": float(h.x), "y": float(h.y), "color": f"#{bytes(parse_color(h.color)).hex()}"}
            for h in edit.step.hints
        ]
    return record


def _covered_hints(edit: Edit, by: Edit) -> np.ndarray:
    xy = np.array([(hint.x, hint.y) for hint in edit.hints], np.float32).reshape(-1, 2)
    return by.outline.draft.covers(xy) > 0.5


def _conflict(winner: Edit, loser: Edit) -> Note:
    def called(edit: Edit, otherwise: str) -> str:
        return f'"{edit.step.wording}"' if edit.step.wording else otherwise

    action = "a stroke" if len(winner.step.path) > 1 else "a click"
    earlier = {"reference": "the reference there", "hints": "the hints there"}
    lost = called(loser, earlier.get(loser.step.kind, f"an earlier colour of the {loser.name}"))
    x, y = (winner.step.path or winner.outline.draft.inner_points(1).tolist())[0]
    return Note("conflict", f"{called(winner, action)} overrides {lost}", loser.step.wording, x, y)
