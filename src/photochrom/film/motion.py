"""Following pixels from one key frame to the next, with dense optical flow."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.photo.color import Floats, Pixels
from photochrom.photo.resample import fit, resize

_TRACKED_PIXELS = 320 * 240
"""Motion and chroma are worked out at about this size."""
_TONE_TOLERANCE = 14.0
"""Two grays (0..255) that differ by more than this are unlikely to show the same spot."""
_MOST_UNSEEN = 0.3
"""A frame becomes a key early if the last key did not show this share of it."""
_SHORTEST_SPAN = 6


@dataclass(frozen=True, eq=False)
class Frame:
    number: int
    view: Pixels
    """What the model sees: 8-bit gray (H, W), upright, with square pixels and no black bars."""
    luma: Pixels | None = None
    """The film's own samples, if the frame is to be painted."""

    @cached_property
    def small(self) -> Pixels:
        """A median filter removes grain, dust and thin scratches, which would mislead the flow."""
        width, height = fit(self.view.shape[1], self.view.shape[0], _TRACKED_PIXELS)
        # OpenCV's optical flow needs room for a few of its patches.
        return np.asarray(
            cv2.medianBlur(resize(self.view, max(width, 64), max(height, 64)), 3), np.uint8
        )


@cache
def pixel_grid(height: int, width: int) -> Floats:
    """(h, w, 2): each pixel's own x and y."""
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


def read_at(picture: NDArray[Any], places: NDArray[Any]) -> Floats:
    """Bilinear samples of `picture` at `places` (h, w, 2). Its edges repeat."""
    return np.asarray(
        cv2.remap(picture, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    )


class Flow:
    """Dense Inverse Search (Kroeger and others, 2016). Use an instance in one thread only."""

    def __init__(self) -> None:
        self._search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._search.setFinestScale(1)
        self._search.setPatchStride(5)
        self._search.setGradientDescentIterations(6)

    def places(self, picture: Pixels, other: Pixels) -> Floats:
        """(h, w, 2): where each pixel of `picture` lies in `other`, whatever their exposures."""
        gain = (cv2.mean(picture)[0] + 1) / (cv2.mean(other)[0] + 1)
        exposed = cv2.convertScaleAbs(other, alpha=gain)
        flow = self._search.calc(picture, exposed, None)  # type: ignore[call-overload]
        return np.asarray(flow + pixel_grid(*picture.shape), np.float32)


@dataclass(frozen=True)
class Link:
    """How a frame relates to a key frame. All maps have the size of `Frame.small`."""

    places: Floats
    """(h, w, 2): where each pixel lies in the key frame, or beyond its edge."""
    gain: float
    """The key frame's exposure over the frame's."""
    match: Floats
    """0..1: whether the key frame shows the same gray there."""

    @property
    def trust(self) -> Floats:
        """`match`, lowered amid mismatches, where a gray that agrees is likely a coincidence."""
        around = cv2.blur(self.match, (11, 11))
        return np.asarray(self.match * around * around, np.float32)

    @classmethod
    def of(cls, frame: Frame, key: Frame, places: Floats) -> "Link":
        height, width = key.small.shape
        inside = cv2.inRange(places, (-1, -1), (width, height))
        theirs = read_at(key.small, places)
        some = slice(None, None, 6), slice(None, None, 6)
        ratios = ((theirs[some] + 4.0) / (frame.small[some] + 4.0))[inside[some] > 0]
        gain = float(np.median(ratios)) if ratios.size else 1.0
        gap = cv2.addWeighted(frame.small, gain, theirs, -1, 0, dtype=cv2.CV_32F)
        gap = cv2.blur(np.abs(gap), (3, 3))
        match = cv2.exp(cv2.multiply(gap, gap, scale=-1 / _TONE_TOLERANCE**2))
        return cls(places, gain, np.asarray(match * (inside > 0), np.float32))


@dataclass(frozen=True)
class Span:
    """The frames from one key to the next, both included. Time may run either way."""

    frames: list[Frame]
    to_first: list[Link]
    to_last: list[Link]


def spans(
    frames: Iterable[Frame], keys: Container[int], fixed: Container[int] = ()
) -> Iterator[Span]:
    """Splits at the numbers in `keys`, and outside the `fixed` frames also where much is new.

    The first frame is a key, and the last must be in `keys`.
    """
    flow, run = Flow(), list[Frame]()
    to_first: list[Link] = []
    for frame in frames:
        if run:
            to_first.append(_chained(flow, frame, run[-1], to_first[-1], run[0]))
            run.append(frame)
            nearby = range(frame.number - _SHORTEST_SPAN + 1, frame.number + _SHORTEST_SPAN)
            has_room = len(run) > _SHORTEST_SPAN and not any(number in keys for number in nearby)
            is_new = cv2.mean(to_first[-1].match)[0] < 1 - _MOST_UNSEEN
            if frame.number not in keys and not (is_new and has_room and frame.number not in fixed):
                continue
            to_last = [_identity(frame)]
            for later, earlier in zip(run[:0:-1], run[-2::-1], strict=True):
                to_last.append(_chained(flow, earlier, later, to_last[-1], frame))
            yield Span(run, to_first, to_last[::-1])
        run, to_first = [frame], [_identity(frame)]


def _identity(key: Frame) -> Link:
    return Link.of(key, key, pixel_grid(*key.small.shape))


def _chained(flow: Flow, frame: Frame, neighbour: Frame, link: Link, key: Frame) -> Link:
    """Adds one step to the neighbour's link. Places are chained, not colours, which would blur."""
    step = flow.places(frame.small, neighbour.small)
    return Link.of(frame, key, step + read_at(link.places - pixel_grid(*step.shape[:2]), step))
