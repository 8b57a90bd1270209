"""A folder's outputs, grouped into the pictures that are decided on."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from photochrom.batch.decisions import Decision, Decisions, Files
from photochrom.batch.filing import aside
from photochrom.batch.jobs import text_digest
from photochrom.photo.formats import LAYERED
from photochrom.photo.overwriting import REVIEW
from photochrom.review.outputs import Output

Status = Literal["undecided", "approved", "fixed", "skipped"]
Outputs = dict[str, Output]
"""By their names in the output folder."""


@dataclass(frozen=True)
class Picture:
    """A photo, a page or a print, with all its variants and formats."""

    decisions: Decisions
    """Of its folder."""
    prefix: str
    """That folder's path from the one under review."""
    name: str
    origin: str
    made: Outputs
    """What the run wrote."""
    chosen: Outputs
    decision: Decision | None = None

    @property
    def key(self) -> str:
        """The same in every process, so that a page that outlives one means the same picture."""
        return text_digest(f"{self.prefix}{self.name}\0{self.origin}")

    @property
    def title(self) -> str:
        return printable(self.prefix + self.name)

    @property
    def folder(self) -> Path:
        return self.decisions.folder

    @property
    def status(self) -> Status:
        if self.decision is None:
            return "undecided"
        is_fixed = self.decision.choice == "approved" and self.decision.is_fix
        return "fixed" if is_fixed else self.decision.choice

    @property
    def in_place(self) -> Outputs:
        return {} if self.status == "skipped" else self.chosen

    @property
    def first(self) -> Output:
        """The run's own output speaks for the picture, since a fix records less."""
        return next(iter((self.made or self.chosen).values()), Output(0, 0))

    @property
    def variants(self) -> list[int]:
        """Those that the run wrote."""
        return sorted({output.variant for output in self.made.values()})

    def files(self, variant: int | None = None) -> Outputs:
        """Of a variant that the run wrote, or else the chosen ones: one for each format."""
        if variant is None and len({os.path.splitext(name)[0] for name in self.chosen}) == 1:
            return self.chosen
        variant = variant or min(self.variants, default=1)
        return {name: output for name, output in self.made.items() if output.variant == variant}

    def shown(self, variant: int | None = None) -> tuple[Path, Output] | None:
        """The file to look at. None if the user has deleted it."""
        files = self.files(variant)
        for name in sorted(files, key=lambda name: name.lower().endswith(LAYERED)):
            output = files[name]
            if name in self.in_place and self.in_place[name].identity == output.identity:
                return self.folder / name, output
            return aside(self.folder, name, output.identity), output
        return None


def printable(text: str) -> str:
    """A file's name need not be valid Unicode, as all that goes to the page must be."""
    return text.encode(errors="replace").decode()


def identities(outputs: Outputs) -> Files:
    return {name: output.identity for name, output in outputs.items()}


def pictures_in(decisions: Decisions, prefix: str, outputs: Outputs) -> list[Picture]:
    """`outputs` are as `find_outputs` gives them."""
    loose = {name: output for name, output in outputs.items() if not name.startswith(f"{REVIEW}/")}
    pictures = {}
    for decision in decisions.standing():
        here = {
            name: loose.pop(name)
            for name, identity in decision.in_place.items()
            if name in loose and loose[name].identity == identity
        }
        if here or decision.choice == "skipped":  # an approval ends with its files
            made, chosen = (
                _among(files, here, outputs) for files in (decision.made, decision.files)
            )
            key = decision.picture, decision.origin
            pictures[key] = Picture(decisions, prefix, *key, made, here or chosen, decision)
    for key, group in _grouped(loose).items():
        pictures.setdefault(key, Picture(decisions, prefix, *key, group, group))
    return list(pictures.values())


def _among(files: Files, here: Outputs, outputs: Outputs) -> Outputs:
    """Those of the `files` that are still there, in their place or aside."""
    found = {}
    for name, identity in files.items():
        if name in here and here[name].identity == identity:
            found[name] = here[name]
        elif moved := outputs.get(aside(Path(), name, identity).as_posix()):
            found[name] = moved
    return found


def _grouped(outputs: Outputs) -> dict[tuple[str, str], Outputs]:
    """By name and origin. `a-1` is a variant of `a` only if the same photo has other variants."""
    stems = {name: os.path.splitext(name)[0] for name in sorted(outputs)}
    variants = defaultdict(set)
    for name, stem in stems.items():
        output = outputs[name]
        variants[stem.removesuffix(f"-{output.variant}"), output.origin].add(output.variant)
    groups: dict[tuple[str, str], Outputs] = defaultdict(dict)
    for name, stem in stems.items():
        output = outputs[name]
        plain = stem.removesuffix(f"-{output.variant}")
        numbered = len(variants[plain, output.origin]) > 1
        groups[plain if numbered else stem, output.origin][name] = output
    return groups
