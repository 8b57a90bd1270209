"""What is asked for a film. Needs no PyAV."""

import hashlib
import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import Any

from photochrom.controls.controls import Controls
from photochrom.controls.hint import Hint
from photochrom.errors import ControlError, PhotoError
from photochrom.film.names import CODECS, Codec
from photochrom.photo.digest import sha256
from photochrom.photo.reading import Picture, read_photo
from photochrom.result import check_adjustment

_MOST_FPS = 1000


def seconds_of(time: float | str) -> float:
    """Of a number, or of a time as players show it: 83.5, 1:23.5 or 0:01:23.5."""
    try:
        parts = [float(part) for part in (time.split(":") if isinstance(time, str) else [time])]
    except (ValueError, TypeError):
        parts = []
    if not 1 <= len(parts) <= 3 or not all(0 <= part < math.inf for part in parts):
        raise ControlError(f"{time!r} is not a time; give seconds, or minutes as in 1:23.5")
    return float(sum(part * 60**place for place, part in enumerate(reversed(parts))))


def check_fps(fps: float | Fraction | None) -> None:
    if fps is not None and not (isinstance(fps, Real) and 0.01 <= fps <= _MOST_FPS):
        raise ControlError(f"the frame rate must be from 0.01 to {_MOST_FPS}, not {fps}")


@dataclass(frozen=True)
class Moment:
    """Colours for the frame that shows at `time`. They hold through its shot, both ways.

    `hints` and `strokes` are in the pixels of `Film.frame(time)`. `project` is a file that the
    editor saved for that picture.
    """

    time: float | str
    hints: Sequence[Hint] = ()
    strokes: Picture | None = None
    project: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "time", seconds_of(self.time))
        object.__setattr__(self, "hints", Controls.of(self.hints).hints)
        if not (self.hints or self.strokes is not None or self.project):
            raise ControlError(f"the time {self.time:g} s needs hints, strokes or a project")


@dataclass(frozen=True)
class FilmRecipe:
    """Everything that decides an output, but for the film and the weights."""

    controls: Controls = field(default_factory=Controls)
    """Those for the whole film: text, references, looks, objects and boldness."""
    moments: tuple[Moment, ...] = ()
    saturation: float = 1.0
    warmth: float = 0.0
    codec: Codec | None = None
    fps: float | Fraction | None = None
    """Of numbered frames."""
    strip_private: bool = False

    def __post_init__(self) -> None:
        check_adjustment(self.saturation, self.warmth)
        check_fps(self.fps)
        if self.codec not in (None, *CODECS):
            raise ControlError(f"the codec must be one of {', '.join(CODECS)}, not {self.codec!r}")
        if not all(isinstance(moment, Moment) for moment in self.moments):
            raise ControlError("moments must be Moment objects")

    @property
    def steers_throughout(self) -> bool:
        return self.controls.name_colors or self.controls.objects

    @property
    def files(self) -> list[Path]:
        timed = (one for moment in self.moments for one in (moment.strokes, moment.project))
        given = (*self.controls.references, *timed)
        return [Path(one) for one in given if isinstance(one, str | os.PathLike)]

    def with_absolute_paths(self) -> "FilmRecipe":
        """For a process that has another working folder."""

        def absolute(given: Any) -> Any:
            return Path(given).absolute() if isinstance(given, str | os.PathLike) else given

        references = tuple(map(absolute, self.controls.references))
        moments = (
            replace(m, strokes=absolute(m.strokes), project=absolute(m.project))
            for m in self.moments
        )
        controls = replace(self.controls, references=references)
        return replace(self, controls=controls, moments=tuple(moments))

    def digest(self) -> str:
        """Files count by their content. Outputs store this, so what it hashes must not change."""
        text = json.dumps(self.with_absolute_paths(), default=_hashable, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def _hashable(value: Any) -> object:
    """Fields at their defaults are left out, so that adding a setting changes no digest."""
    if is_dataclass(value):
        pairs = ((one, getattr(value, one.name)) for one in fields(value))
        return {f.name: v for f, v in pairs if type(v) is not type(f.default) or v != f.default}
    if isinstance(value, Real):
        return float(value)
    if isinstance(value, Path):
        try:
            return sha256(value)
        except OSError as error:
            raise PhotoError(f"{value}: {error.strerror}") from error
    photo = read_photo(value)
    return [
        hashlib.sha256(a.tobytes()).hexdigest()
        for a in (photo.pixels, photo.alpha)
        if a is not None
    ]
