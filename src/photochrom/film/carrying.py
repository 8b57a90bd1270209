"""Chroma for the frames between two key frames."""

from collections.abc import Iterator

import cv2
import numpy as np

from photochrom.film.motion import Frame, Link, Span, pixel_grid, read_at
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.resample import resize

_GRID_STEP = 12
_GRID_LEVELS = 12
_FALLBACK = 0.05
"""The weight of the bilateral grid beside a perfect match along the flow."""


class KeyColors:
    """A key frame's chroma (h, w, 2), to be read from other frames.

    Where the flow leads to another gray, it has lost a thin or fast thing, or crossed an edge.
    Colour read there would trail. Such a pixel takes the colour that its gray has in that part of
    the key frame, from a bilateral grid (Chen, Paris and Durand, 2007).
    """

    def __init__(self, gray: Pixels, chroma: Floats) -> None:
        self._chroma = chroma
        height, width = gray.shape
        self._rows, columns = height // _GRID_STEP + 2, width // _GRID_STEP + 2
        x, y = np.rint(pixel_grid(height, width) / _GRID_STEP).astype(np.intp).reshape(-1, 2).T
        level = np.rint(gray.ravel() * ((_GRID_LEVELS - 1) / 255)).astype(np.intp)
        cell, shape = (level * self._rows + y) * columns + x, (_GRID_LEVELS, self._rows, columns)
        values = (*chroma.reshape(-1, 2).T, None)
        sums = np.stack([np.bincount(cell, v, np.prod(shape)).reshape(shape) for v in values], -1)
        # Heavy tails let a gray that does not occur nearby take its colour from further away.
        for axis, reach in enumerate((0.6, 1.2, 1.2)):
            steps = np.arange(shape[axis])
            kernel = (1 + np.square((steps - steps[:, None]) / reach)) ** -3
            sums = np.moveaxis(np.tensordot(kernel, sums, (1, axis)), 0, axis)
        self._grid = (sums[..., :2] / sums[..., 2:]).astype(np.float32).reshape(-1, columns, 2)

    def along_flow(self, link: Link) -> Floats:
        return read_at(self._chroma, link.places)

    def by_tone(self, frame: Frame, link: Link) -> Floats:
        """At half the size."""
        tones, places = _halved(frame.small), _halved(link.places)
        level = tones * np.float32(link.gain * (_GRID_LEVELS - 1) / 255)
        level = level.clip(0, _GRID_LEVELS - 1.001)
        below = np.floor(level)
        x, y = cv2.split(places / _GRID_STEP)
        y = y.clip(0, self._rows - 1) + below * self._rows
        darker, lighter = (read_at(self._grid, cv2.merge([x, y + up])) for up in (0, self._rows))
        return mixed(darker, lighter, level - below)


def _halved(plane: Floats | Pixels) -> Floats:
    return np.asarray(cv2.resize(plane, None, fx=0.5, fy=0.5), np.float32)


def mixed(under: Floats, over: Floats, share: Floats) -> Floats:
    """Two chroma maps (h, w, 2), with a `share` (h, w) of the second."""
    return np.asarray(under + (over - under) * cv2.merge([share, share]), np.float32)


def between(span: Span, first: Floats, last: Floats) -> Iterator[Floats]:
    """Chroma for each frame of the span after its first, given that of its two keys.

    The nearer key counts for more, and what only one of them shows takes that one's colour.
    """
    before, after = KeyColors(span.frames[0].small, first), KeyColors(span.frames[-1].small, last)
    steps = len(span.frames) - 1
    for step, frame in enumerate(span.frames[1:-1], 1):
        back, ahead, time = span.to_first[step], span.to_last[step], step / steps
        early, late = back.trust * (1 - time), ahead.trust * time
        seen = early + late + 1e-6
        followed = mixed(before.along_flow(back), after.along_flow(ahead), late / seen)
        # The grid of a key that does not show this part of the scene knows nothing of it.
        near, far = (cv2.blur(_halved(one), (15, 15)) + 1e-4 for one in (early, late))
        guessed = mixed(
            before.by_tone(frame, back), after.by_tone(frame, ahead), far / (near + far)
        )
        doubt = _FALLBACK * (1 - np.maximum(back.match, ahead.match))
        yield mixed(followed, resize(guessed, *seen.shape[::-1]), doubt / (doubt + seen))
    yield last
