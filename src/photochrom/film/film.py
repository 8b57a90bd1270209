"""`Film`: the library's way to colorize a film."""

import os
from collections.abc import Callable, Sequence
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from photochrom.controls.controls import Controls, Looks
from photochrom.errors import PhotoError
from photochrom.film.names import Codec
from photochrom.film.recipe import FilmRecipe, Moment, check_fps, seconds_of
from photochrom.model.config import BOLDNESS
from photochrom.photo.color import Pixels
from photochrom.photo.overwriting import Permission
from photochrom.photo.reading import Picture

if TYPE_CHECKING:
    from photochrom.session import Colorizer


class Film:
    """A video file, or numbered frames such as `scans/%04d.png` at `fps` frames a second.

    Opening reads it once, to check it and to find its cuts. Times are seconds from its start, or
    text such as "1:23.5".
    """

    def __init__(self, path: str | os.PathLike[str], fps: float | Fraction | None = None) -> None:
        # Imported late, so that `from photochrom import *` works without the extra.
        if find_spec("av") is None:
            raise PhotoError('films need an extra: pip install "photochrom[film]"')
        from photochrom.film.survey import Survey
        from photochrom.film.work import source_of

        check_fps(fps)
        self._survey = Survey.of(source_of(Path(path), fps))

    def __len__(self) -> int:
        """The number of frames."""
        return len(self._survey)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as a player shows it: upright, and in square pixels."""
        return self._survey.layout.shown_size

    @property
    def duration(self) -> float:
        return self._survey.time_of(len(self))

    @property
    def cuts(self) -> list[float]:
        """The times at which a new shot begins."""
        return [self._survey.time_of(shot.start) for shot in self._survey.shots[1:]]

    def frame(self, time: float | str) -> Pixels:
        """The picture that shows then, as 8-bit gray (H, W) of that `size`."""
        return self._survey.picture(self._survey.number_at(seconds_of(time)))

    def colorize(
        self,
        output: str | os.PathLike[str],
        colorizer: "Colorizer | None" = None,
        *,
        text: str | None = None,
        reference: Picture | Sequence[Picture] | None = None,
        look: Looks | None = None,
        moments: Sequence[Moment] = (),
        objects: bool = False,
        boldness: float = BOLDNESS,
        saturation: float = 1.0,
        warmth: float = 0.0,
        codec: Codec | None = None,
        overwrite: bool = False,
        strip_private: bool = False,
        progress: Callable[[int], object] | None = None,
    ) -> tuple[str, ...]:
        """Write the film in colour. Returns notes on what could not be done as it was asked.

        `text`, `reference` and `look` apply to the whole film, and each of the `moments` to its
        shot. `progress` is called with the number of further frames that are done. After a kill,
        the same call goes on from the last finished part. Files are replaced as by `Result.save`.
        """
        from photochrom.film.work import FilmWork, check_replaceable
        from photochrom.session import Colorizer

        controls = Controls.of(None, None, text, reference, look, None, None, objects, boldness)
        timed = (moments,) if isinstance(moments, Moment) else tuple(moments)
        source = self._survey.source
        recipe = FilmRecipe(controls, timed, saturation, warmth, codec, source.fps, strip_private)
        rule = Permission.ANY if overwrite else Permission.OWN, "pass overwrite=True"
        check_replaceable(source.path, Path(output), recipe, *rule)
        colorizer = colorizer or Colorizer()
        work = FilmWork.of(self._survey, Path(output), recipe, colorizer.model.fingerprint)
        for index in range(len(work.shots)):
            work.color_shot(index, colorizer, progress)
        notes = work.notes()
        work.publish(*rule)
        return notes
