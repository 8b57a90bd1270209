"""Giving outputs names that collide with no original and with no other output."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from photochrom.batch.jobs import Job, page_name, print_name, variant_names
from photochrom.batch.resuming import file_digest, origin_of
from photochrom.errors import PhotoError
from photochrom.photo.formats import LAYERED, extension
from photochrom.photo.overwriting import examine
from photochrom.photo.reading import count_pages

SUFFIX = "-color"
"""Marks an output that lies beside its photo."""
_PRINT = re.compile(r"-print(\d+)", re.IGNORECASE)


def keep_apart(jobs: list[Job]) -> list[Job]:
    """Rivals for a name are told apart by their own endings, and then by a number.

    An output that an earlier run wrote keeps its name, whichever photos have come or gone since.
    """
    originals = {_key(path) for job in jobs for path in (job.source, *job.recipe.files)}
    # How many prints a page has is not known yet, but only the numbers in photos' names can clash.
    prints = {int(number) for job in jobs for number in _PRINT.findall(job.source.stem)}
    claims = [_Claim(job, prints if job.split else ()) for job in jobs]
    wanted = Counter(name for claim in claims for name in claim.names)
    families: dict[tuple[str, str], list[_Claim]] = defaultdict(list)
    for claim in claims:
        job = claim.job
        if _key(job.source) in claim.names or (claim.names & originals and job.scope == "file"):
            problem = f"{job.output} is an original, which is never overwritten; choose another -o"
            claim.job = replace(job, problem=problem)
        elif job.scope != "file" and not job.problem:
            claim.contested = any(name in originals or wanted[name] > 1 for name in claim.names)
            families[_key(job.output), extension(job.source)].append(claim)

    taken = set(originals)
    for family in families.values():
        _resume(family, taken)
    for claim in chain(*families.values()):
        claim.contested |= not claim.settled and bool(claim.names & taken)
    taken |= wanted.keys()
    for family in families.values():
        numbers = count(1)
        for claim in family:
            while claim.contested:
                claim.take(next(numbers), taken)
    return [claim.job for claim in claims]


def possible_names(source: Path) -> str:
    """A regular expression for the names, without an ending, that a run may give its output."""
    return rf"{re.escape(source.stem)}({SUFFIX})?(-{re.escape(extension(source))}(-\d+)?)?"


class _Claim:
    """A job's wish for names. Number 0 is the plain name, 1 has the photo's ending, and so on."""

    def __init__(self, job: Job, prints: Collection[int]) -> None:
        self.job, self._plain, self._prints = job, job.output, prints
        try:
            self._pages = count_pages(job.source)
        except PhotoError:  # reading the photo will report it
            self._pages = 1
        self.names = self._keys(0)
        self.contested = self.settled = False

    def first_file(self, number: int) -> Path:
        return next(self._files(number))

    def take(self, number: int, taken: set[str]) -> bool:
        names = self._keys(number)
        if names & taken:
            return False
        taken |= names
        self.job = replace(self.job, output=self._output(number))
        self.contested, self.settled = False, True
        return True

    def _output(self, number: int) -> Path:
        tail = f"-{extension(self.job.source)}" * (number > 0) + f"-{number}" * (number > 1)
        return self._plain.with_name(self._plain.stem + tail + self._plain.suffix)

    def _files(self, number: int) -> Iterator[Path]:
        variants = self.job.recipe.variants
        for page in range(self._pages):
            whole = page_name(self._output(number), page, self._pages)
            pictures = whole, *(print_name(whole, one) for one in self._prints)
            for name in chain(*(variant_names(picture, variants) for picture in pictures)):
                yield name
                if self.job.layers:
                    yield from (name.with_suffix(f".{ending}") for ending in LAYERED)

    def _keys(self, number: int) -> set[str]:
        return {_key(name) for name in self._files(number)}


def _resume(family: list[_Claim], taken: set[str]) -> None:
    """Hands earlier outputs back to their photos, which all want one name and have one ending."""
    first = family[0]
    if not first.contested and not os.path.lexists(first.first_file(1)):
        return
    by_origin: dict[str, int] = {}
    by_content: dict[str, int] = {}
    for number in count():
        found = examine(first.first_file(number))
        if found.state is None and number > len(family):
            break
        if "Origin" in found.stamp:
            by_origin.setdefault(found.stamp["Origin"], number)
        by_content.setdefault(found.stamp.get("Recipe", "").partition(" ")[0], number)

    def regains(claim: _Claim, number: int | None) -> bool:
        return number is not None and claim.take(number, taken)

    # The content finds the outputs of photos that were moved, and those of release 0.1.0.
    for claim in [c for c in family if not regains(c, by_origin.get(origin_of(c.job)))]:
        if any(by_content) and os.path.isfile(source := claim.job.source):
            with suppress(PhotoError):
                regains(claim, by_content.get(file_digest(source)))


def _key(path: Path) -> str:
    """Equal for names that macOS or Windows would take for one file."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
