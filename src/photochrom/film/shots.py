"""Colorizing one shot, in steps that each leave their result on disk."""

import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from photochrom.film.carrying import between
from photochrom.film.denoising import NEIGHBOURS
from photochrom.film.encoding import Encoding
from photochrom.film.keys import Colorist, Key
from photochrom.film.motion import Frame, spans
from photochrom.film.recipe import FilmRecipe
from photochrom.film.steering import Steering
from photochrom.film.survey import Progress, Shot, Survey
from photochrom.photo.color import Floats

if TYPE_CHECKING:
    from photochrom.session import Colorizer

_Item = TypeVar("_Item")
_KEY_SECONDS = 1
_KEY_FRAMES = 4, 32
"""The fewest and the most frames from one regular key to the next."""
_KEYS_IN_A_SWEEP = 3
"""A sweep's frames are held in memory, since a film cannot be decoded backwards."""
_KEPT_FOR_THE_WAY_BACK = 8
_KEYS_IN_A_PART = 10
_OPENING_KEYS = 4
"""Without controls, this many keys vote before the first frame gets its colours."""


def _regular_keys(survey: Survey, shot: Shot) -> range:
    """The shot's last frame is a key too, so none comes just before it."""
    interval = min(max(round(_KEY_SECONDS * survey.rate), _KEY_FRAMES[0]), _KEY_FRAMES[1])
    return range(shot.start, max(shot.stop - interval // 2, shot.start + 1), interval)


def parts_of(survey: Survey, shot: Shot) -> list[tuple[int, int]]:
    """The first and the last key of each part. Only a shot's first part holds its first key."""
    return list(pairwise([*_regular_keys(survey, shot)[::_KEYS_IN_A_PART], shot.stop - 1]))


def part_path(folder: Path, last: int) -> Path:
    return folder / f"part-{last:09}"


class ShotWork:
    """Colours are chosen at the anchors: the frames with controls, or else the first clear keys.

    1. Keys are colorized from the first anchor to the last, the turn, which gathers their colours.
    2. They are colorized from the turn back to the start of the shot, and saved.
    3. Frames are painted from the start, with the saved keys and after the turn with new ones.
    """

    def __init__(
        self, survey: Survey, shot: Shot, recipe: FilmRecipe, colorizer: "Colorizer", folder: Path
    ) -> None:
        self._survey, self._shot, self._parts = survey, shot, folder
        self._folder = folder / f"shot-{shot.start}"
        self._colorist = partial(Colorist, colorizer.model, recipe.controls.boldness)
        regular = _regular_keys(survey, shot)
        clear = sorted(number for number in {*regular, shot.stop - 1} if number >= shot.opening)
        steered = {*clear[::_KEYS_IN_A_SWEEP], clear[-1]}
        self._steering = Steering(survey, shot, recipe, steered, colorizer, self._folder)
        anchors = self._steering.anchors or clear[:_OPENING_KEYS]
        self._first, self._turn = anchors[0], anchors[-1]
        self._keys = {*regular, *anchors, shot.stop - 1}
        stops = {*regular[::_KEYS_IN_A_SWEEP], self._first, self._turn}
        back = sorted((stop for stop in stops if stop <= self._turn), reverse=True)
        onward = [stop for stop in back[::-1] if stop >= self._first]
        self._sweeps = [*pairwise(onward), *pairwise(back)]

    def run(self, encoding: Encoding, progress: Progress) -> None:
        shot = self._shot
        meter = _Meter(progress, len(shot), len(shot) + sum(abs(b - a) for a, b in self._sweeps))
        if not part_path(self._parts, shot.stop - 1).exists():
            self._sweep(meter)
            for start, last in parts_of(self._survey, shot):
                if part_path(self._parts, last).exists():
                    meter.advance(last - start)
                else:
                    self._paint(start, last, encoding, meter)
        meter.finish()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _sweep(self, meter: "_Meter") -> None:
        """Steps 1 and 2. The key after each sweep is kept until the next is done."""
        colorist = self._colorist(kept=_KEPT_FOR_THE_WAY_BACK)
        if not self._numbers("sweep"):
            stop = min(self._first + 1 + NEIGHBOURS, self._shot.stop)
            frame, *neighbours = self._survey.frames(self._shot, self._first, stop)
            key = colorist.first(frame, neighbours, self._steering.overlay(frame))
            key.save(self._path("key", frame.number))
            key.save(self._path("sweep", 0))
        done = max(self._numbers("sweep"))
        key = Key.load(self._path("sweep", done))
        for index, (start, end) in enumerate(self._sweeps):
            if index >= done:
                key = self._swept(colorist, key, start, end)
                key.save(self._path("sweep", index + 1))
                self._path("sweep", index).unlink(missing_ok=True)
            meter.advance(abs(end - start))

    def _swept(self, colorist: Colorist, key: Key, start: int, end: int) -> Key:
        """The way back keeps to the keys of the way there, and replaces their colours."""
        frames = self._survey.frames(self._shot, min(start, end), max(start, end) + 1)
        visited = range(self._first, self._turn + 1) if end < start else range(0)
        keys = self._keys | {number for number in self._numbers("key") if number in visited}
        for span in _ahead(spans(frames if start < end else list(frames)[::-1], keys, visited)):
            last = span.frames[-1]
            overlay = self._steering.overlay(last)
            key = colorist.next(key, span, overlay, votes=last.number not in visited)
            (key if last.number == self._turn else Key(key.chroma)).save(
                self._path("key", last.number)
            )
        return key

    def _paint(self, start: int, last: int, encoding: Encoding, meter: "_Meter") -> None:
        with encoding.part(part_path(self._parts, last)) as write:
            for frames, chromas in _ahead(self._colors(start, last)):
                for frame, chroma in zip(frames, chromas, strict=True):
                    assert frame.luma is not None
                    write(frame.luma, self._shot.box, chroma)
                    meter.advance(1)
        for number in self._numbers("key") & {*range(start, last)}:
            self._path("key", number).unlink(missing_ok=True)

    def _colors(self, start: int, last: int) -> Iterator[tuple[list[Frame], Iterable[Floats]]]:
        """Step 3, for one part, span by span."""
        key = Key.load(self._path("key", start))
        frames = self._survey.frames(self._shot, start, last + 1, luma=True)
        first = next(frames)
        if start == self._shot.start:
            yield [first], [key.chroma]
        keys, swept = self._keys | self._numbers("key"), range(self._turn + 1)
        for span in _ahead(spans(chain([first], frames), keys, swept)):
            before, number = key, span.frames[-1].number
            if number <= self._turn:
                key = Key.load(self._path("key", number))
            else:
                key = self._colorist().next(before, span)
                if number == last:
                    key.save(self._path("key", number))
            yield span.frames[1:], between(span, before.chroma, key.chroma)

    def _path(self, kind: str, number: int) -> Path:
        return self._folder / f"{kind}-{number}.npz"

    def _numbers(self, kind: str) -> set[int]:
        return {int(path.stem.split("-")[1]) for path in self._folder.glob(f"{kind}-*.npz")}


def _ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """Works out each item in a thread while the caller uses the one before it.

    So optical flow, the model and painting run side by side.
    """
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


class _Meter:
    """Reports `steps` of work as that share of the shot's frames, since some are visited thrice."""

    def __init__(self, progress: Progress, frames: int, steps: int) -> None:
        self._progress, self._frames, self._steps, self._done = progress, frames, steps, 0

    def advance(self, steps: int) -> None:
        before, self._done = self._done, self._done + steps
        self._progress(
            self._done * self._frames // self._steps - before * self._frames // self._steps
        )

    def finish(self) -> None:
        self.advance(self._steps - self._done)
