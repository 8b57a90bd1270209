"""One quick pass over a whole film, before any colour: its frames, times, shots and black bars."""

import zlib
from array import array
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice, pairwise

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.errors import ControlError, DamagedError, PhotoError
from photochrom.film.cuts import CutFinder
from photochrom.film.motion import Frame
from photochrom.film.reading import DEFAULT_FPS, Layout, Source, fraction_of
from photochrom.photo.color import Pixels
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, fit, resize
from photochrom.photo.toning import is_monochrome

Progress = Callable[[int], object]
"""Is told how many more frames are done."""
Numbers = NDArray[np.int64]

_THUMBNAIL = 128, 96
_VIEW_PIXELS = 400_000
_BAR = 20
"""A row or a column that never gets lighter than this gray in a shot is part of a black bar."""
_OPENING_SECONDS = 3
_CLEAR = 0.8
_COLOR_SAMPLES = 12
"""One frame in this many is checked for colour."""
_MOST_REORDERED = 16
"""How far a codec may move a frame from its place in time."""
_SEEK_MARGINS = 0, 30, 300


@dataclass(frozen=True)
class Shot:
    start: int
    stop: int
    box: Box
    """The part of the upright luma that is picture."""
    opening: int
    """The first clear frame. Colours are chosen there, and not in a fade or a blur before it."""

    def __len__(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True, eq=False)
class Survey:
    source: Source
    layout: Layout
    nominal_rate: Fraction
    """The frames a second that the file states."""
    time_base: Fraction
    times: Numbers
    """When each frame begins, and then when the last one ends, in `time_base`."""
    origin: Fraction
    """The second at which the first stream begins, which players show as 0."""
    identities: Numbers
    """(frames, 2): the decoder's timestamp and a checksum, which tell where a seek has led."""
    shots: list[Shot]
    is_monochrome: bool

    @classmethod
    def of(cls, source: Source, progress: Progress | None = None) -> "Survey":
        source.check()
        with source.opened() as (container, video), closing(source.decoded()) as frames:
            if (frame := next(frames, None)) is None:
                raise DamagedError(f"{source.path} is damaged: no frame of it can be decoded")
            layout, time_base = Layout.of(video, frame), fraction_of(video.time_base, 1)
            if layout.is_pq:
                raise PhotoError(f"{source.path} is in HDR10 or Dolby Vision; convert it to SDR")
            rate = fraction_of(video.guessed_rate, DEFAULT_FPS)
            usual = max(round(1 / (time_base * rate)), 1)
            origin = Fraction(max(container.start_time or 0, 0), av.time_base)
            finder, identities, edges, colored = CutFinder(), array("q"), array("B"), 0
            for number, frame in enumerate(chain([frame], frames)):  # noqa: B020
                luma = layout.luma(frame)
                thumbnail = layout.levels.gray(resize(luma, *_THUMBNAIL))
                finder.add(thumbnail)
                identities.extend(_identity(frame, luma))
                edges.extend(Box.around(cv2.medianBlur(thumbnail, 3) > _BAR))
                colored += number % _COLOR_SAMPLES == 0 and _has_color(frame)
                if progress:
                    progress(1)
        known = np.array(identities).reshape(-1, 2)
        times = _times(source, known[:, 0], frame.duration or usual, usual)
        reach = round(_OPENING_SECONDS * _rate(times, time_base))
        details, boxes = np.array(finder.details), np.array(edges).reshape(-1, 4)
        shots = []
        for start, stop in pairwise([0, *finder.cuts(), len(known)]):
            early = details[start:stop][: reach + 1]
            opening = start + int(np.argmax(early >= _CLEAR * early.max()))
            shots.append(Shot(start, stop, _picture_box(boxes[start:stop], layout.size), opening))
        # A coloured title or a stretch of tape noise does not make a colour film.
        is_gray = colored * _COLOR_SAMPLES < len(known) / 4
        return cls(source, layout, rate, time_base, times, origin, known, shots, is_gray)

    def __len__(self) -> int:
        return len(self.identities)

    @property
    def rate(self) -> Fraction:
        """Frames a second; the mean, if it varies."""
        return _rate(self.times, self.time_base)

    def time_of(self, number: int) -> float:
        return float(int(self.times[number]) * self.time_base - self.origin)

    def number_at(self, seconds: float) -> int:
        """The frame that shows then. A time that was rounded down to the millisecond counts."""
        if seconds > (length := self.time_of(len(self))):
            raise ControlError(f"{seconds:g} s is past the end of the film, at {length:.2f} s")
        ticks = (seconds + 1e-3 + self.origin) / self.time_base
        return int((np.searchsorted(self.times, ticks, "right") - 1).clip(0, len(self) - 1))

    def lumas(self, start: int, stop: int) -> Generator[Pixels]:
        """Of the frames from `start` up to `stop`.

        Seeking is inexact in many containers, and may give frames that lack their references. So
        each frame is checked against the survey, and a miss is answered by seeking further back.
        """
        number = start
        for margin in (*_SEEK_MARGINS, None):
            seek = None if margin is None or number <= margin else int(self.times[number - margin])
            with closing(self.source.decoded(seek)) as frames:
                for luma in self._matching(frames, number, stop, from_start=seek is None):
                    number += 1
                    yield luma
            if number == stop:
                return
        raise PhotoError(f"{self.source.path} changed while it was being colorized")

    def _matching(
        self, frames: Iterator[av.VideoFrame], number: int, stop: int, from_start: bool
    ) -> Iterator[Pixels]:
        has_begun = from_start
        for frame in islice(frames, number if from_start else 0, None):
            stamp, checksum = self.identities[number]
            if not has_begun and _stamp(frame) != stamp:
                if _stamp(frame) > self.times[min(number + _MOST_REORDERED, len(self))]:
                    return
                continue
            has_begun, luma = True, self.layout.luma(frame)
            if _identity(frame, luma)[1] != checksum:
                return
            yield luma
            if (number := number + 1) == stop:
                return

    def frames(self, shot: Shot, start: int, stop: int, luma: bool = False) -> Iterator[Frame]:
        width, height = shot.box.size
        size = fit(max(round(width * self.layout.pixel_aspect), 1), height, _VIEW_PIXELS)
        for number, own in enumerate(self.lumas(start, stop), start):
            view = resize(self.progressive(own)[shot.box.slices], *size)
            yield Frame(number, self.layout.levels.gray(view), own if luma else None)

    def progressive(self, luma: Pixels) -> Pixels:
        """Two fields blended, since their combing would look like a texture."""
        if self.layout.field_order is None:
            return luma
        return np.asarray(cv2.GaussianBlur(luma, (3, 1) if self.layout.transposed else (1, 3), 0))

    def picture(self, number: int) -> Pixels:
        """A frame as a player shows it: 8-bit gray (H, W), upright and in square pixels."""
        (luma,) = self.lumas(number, number + 1)
        return self.layout.levels.gray(resize(self.progressive(luma), *self.layout.shown_size))


_NO_STAMP = -(2**62)


def _stamp(frame: av.VideoFrame) -> int:
    return next((stamp for stamp in (frame.pts, frame.dts) if stamp is not None), _NO_STAMP)


def _identity(frame: av.VideoFrame, luma: Pixels) -> tuple[int, int]:
    return _stamp(frame), zlib.crc32(luma[::3].tobytes())


def _times(source: Source, stamps: Numbers, last: int, usual: int) -> Numbers:
    """AVI, and files made from it, give B-frames their timestamps in the order of decoding."""
    times = stamps.copy()
    for number in np.flatnonzero(times == _NO_STAMP):
        times[number] = times[number - 1] + usual if number else 0
    order = np.argsort(times, kind="stable")
    if np.abs(order - np.arange(len(order))).max() > _MOST_REORDERED:
        raise PhotoError(
            f"{source.path}: its timestamps jump back; remux it, as with ffmpeg -c copy"
        )
    steps = np.arange(len(times))
    rising = np.maximum.accumulate(times[order] - steps) + steps  # no two frames at one time
    return np.append(rising, rising[-1] + last)


def _rate(times: Numbers, time_base: Fraction) -> Fraction:
    return (len(times) - 1) / (int(times[-1] - times[0]) * time_base)


def _has_color(frame: av.VideoFrame) -> bool:
    rgb = frame.to_ndarray(width=160, height=120, format="rgb24", interpolation="AREA", threads=1)
    return not is_monochrome(Photo(np.asarray(rgb, np.uint8)))


def _picture_box(boxes: NDArray[np.uint8], size: tuple[int, int]) -> Box:
    """The union of the thumbnails' boxes (N, 4). A light in the dark is not a small picture."""
    boxes = boxes[boxes[:, 2] > 0]
    edges = [[0, size[0]], [0, size[1]]]
    for axis in (0, 1) if len(boxes) else ():
        low, high = int(boxes[:, axis].min()), int(boxes[:, axis + 2].max())
        if high - low > _THUMBNAIL[axis] / 4:
            scale = size[axis] / _THUMBNAIL[axis]
            edges[axis] = [int(low * scale), min(int(np.ceil(high * scale)), size[axis])]
    return Box(edges[0][0], edges[1][0], edges[0][1], edges[1][1])
