"""The controls, applied to single frames of a shot: its anchors."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from photochrom.controls.controls import Controls
from photochrom.controls.strokes import check_inside
from photochrom.errors import ControlError
from photochrom.film.carrying import mixed
from photochrom.film.keys import AUTOMATIC, HINTS, REFERENCE, WORDS, Overlay
from photochrom.film.motion import Frame
from photochrom.film.recipe import FilmRecipe, Moment, seconds_of
from photochrom.film.survey import Shot, Survey
from photochrom.photo import color
from photochrom.photo.atomic import replacing
from photochrom.photo.color import Floats
from photochrom.photo.painting import WARM, Layer
from photochrom.photo.photo import Photo
from photochrom.photo.reading import read_photo
from photochrom.photo.resample import Box, resize, sample
from photochrom.result import Result

if TYPE_CHECKING:
    from photochrom.session import Colorizer

_RANKS = {"automatic": AUTOMATIC, "original": AUTOMATIC, "reference": REFERENCE, "words": WORDS}
_ABSENCES = ("not-found", "no-match")
_SAME_PICTURE = 0.8
"""The least correlation between a project's photo and the frame that it is said to be."""


def check_moments(survey: Survey, recipe: FilmRecipe) -> None:
    """Before any work, so that a slip about the last shot does not cost an hour."""
    for moment in recipe.moments:
        number = survey.number_at(seconds_of(moment.time))
        frame = Photo(survey.picture(number))
        for hint in moment.hints:
            check_inside(hint.x, hint.y, frame)
        if moment.strokes is not None and read_photo(moment.strokes).size != frame.size:
            raise ControlError("the strokes must have the frame's size, {}x{}".format(*frame.size))
        if moment.project and not _is_same_picture(_saved(moment).photo, frame):
            raise ControlError(f"{moment.project} is not of the frame at {moment.time:g} s")


def _saved(moment: Moment) -> Result:
    from photochrom.project import Project  # pydantic is slow to import

    assert moment.project is not None
    return Project.open(moment.project).result()


def _is_same_picture(photo: Photo, frame: Photo) -> bool:
    """A player's screenshot will do, whatever its size and levels."""
    ours, theirs = (resize(one.gray, 48, 36).astype(np.float32) for one in (photo, frame))
    return bool(cv2.matchTemplate(ours, theirs, cv2.TM_CCOEFF_NORMED)[0, 0] > _SAME_PICTURE)


class Steering:
    """For one shot. What it works out is kept in `folder`, since each anchor is visited twice.

    Words and references are applied at `regular` frames, so that they reach what enters late.
    """

    def __init__(
        self,
        survey: Survey,
        shot: Shot,
        recipe: FilmRecipe,
        regular: Iterable[int],
        colorizer: "Colorizer",
        folder: Path,
    ) -> None:
        self._survey, self._shot, self._controls = survey, shot, recipe.controls
        self._colorizer, self._folder = colorizer, folder
        self._regular = set(regular) if recipe.steers_throughout else set()
        timed = ((survey.number_at(seconds_of(one.time)), one) for one in recipe.moments)
        self._moments = [(n, moment) for n, moment in timed if shot.start <= n < shot.stop]
        self.anchors = sorted({*self._regular, *(number for number, _ in self._moments)})

    def overlay(self, frame: Frame) -> Overlay | None:
        if frame.number not in self.anchors:
            return None
        path = self._folder / f"overlay-{frame.number}.npz"
        if not path.exists():
            overlay = self._make(frame)
            with replacing(path) as partial, partial.open("wb") as file:
                np.savez(file, **vars(overlay))
        with np.load(path) as stored:
            return Overlay(**stored)

    def _make(self, frame: Frame) -> Overlay:
        from photochrom.session import Session

        size, shown = frame.small.shape[::-1], self._survey.layout.shown_size
        empty = np.zeros(size[::-1], np.float32)
        overlay = Overlay(np.dstack([empty, empty]), empty, empty.astype(np.uint8))
        notes: dict[str, list[tuple[str, str]]] = {}
        if frame.number in self._regular:
            (result,) = Session(self._colorizer, Photo(frame.view)).follow(self._controls)
            # A close look at objects changes the automatic colours too.
            base = REFERENCE if self._controls.objects else None
            overlay = _stacked(overlay, result, result.photo.box, base)
            notes["throughout"] = [(note.kind, note.message) for note in result.notes]
        for moment in (moment for number, moment in self._moments if number == frame.number):
            if moment.project:
                result = _saved(moment)
                overlay = _stacked(overlay, result, self._box_in(result.size), AUTOMATIC, HINTS)
            if moment.hints or moment.strokes is not None:
                session = Session(self._colorizer, Photo(self._survey.picture(frame.number)))
                controls = Controls.of(
                    moment.hints, moment.strokes, boldness=self._controls.boldness
                )
                (result,) = session.follow(controls)
                overlay = _stacked(overlay, result, self._box_in(shown), None)
                told = (("", f"at {moment.time:g} s: {note}") for note in result.notes)
                notes.setdefault("timed", []).extend(told)
        with replacing(self._folder.parent / f"notes-{frame.number:09}.json") as partial:
            partial.write_text(json.dumps(notes))
        return overlay

    def _box_in(self, size: tuple[int, int]) -> Box:
        """The shot's picture, in a copy of the whole frame at another size."""
        scales = np.tile(np.divide(size, self._survey.layout.size), 2)
        return Box(*np.rint(scales * self._shot.box).astype(int).tolist())


def _stacked(
    under: Overlay, result: Result, box: Box, base: int | None, edits: int | None = None
) -> Overlay:
    """With a `box` of a result on top. Its first layer has the rank `base`, or is left out.

    The other layers have the rank `edits`, or else that of their control. The layers are mixed
    here and not painted, since painting takes the chroma out of shadows, which will move.
    """
    chroma, share, ranks = under.chroma, under.share, under.ranks
    shown = zip(result.stack.composition.shown, result.stack.layers(result.photo), strict=True)
    for index, (edit, layer) in enumerate(shown):
        rank = base if index == 0 else edits or _RANKS.get(edit.step.kind, HINTS)
        if rank is not None:
            cover = _coverage(layer, result, box, share.shape[::-1]) * (rank >= under.ranks)
            ranks = np.where((cover > 0.5) | (cover > share), np.uint8(rank), ranks)
            share = cover + share * (1 - cover)
            own = _chroma(layer, box, share.shape[::-1])
            chroma = mixed(chroma, own, cover / np.maximum(share, 1e-6))
    return Overlay(chroma, share, ranks)


def _coverage(layer: Layer, result: Result, box: Box, size: tuple[int, ...]) -> Floats:
    whole = np.zeros(result.size[::-1], np.uint8)
    whole[layer.box.slices] = 255 if layer.mask is None else resize(layer.mask, *layer.box.size)
    return color.to_unit(resize(whole[box.slices], *size)) * np.float32(layer.opacity)


def _chroma(layer: Layer, box: Box, size: tuple[int, ...]) -> Floats:
    own = np.zeros((1, 1, 2), np.float32) if layer.chroma is None else layer.chroma
    adjusted = own * np.float32(layer.saturation) + WARM * np.float32(layer.warmth)
    return sample(adjusted, layer.box, box, (size[0], size[1]))


def notes_in(folder: Path) -> tuple[str, ...]:
    """From all anchors. A thing counts as missing only if no frame of the film showed it."""
    found = [json.loads(path.read_text()) for path in sorted(folder.glob("notes-*.json"))]
    regular = [notes["throughout"] for notes in found if "throughout" in notes]
    messages = (
        message
        for notes in found
        for kind, message in (*notes.get("throughout", ()), *notes.get("timed", ()))
        if kind not in _ABSENCES or all([kind, message] in others for others in regular)
    )
    return tuple(dict.fromkeys(messages))
