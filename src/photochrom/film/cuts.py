"""Finding the cuts in a film."""

from array import array
from collections import deque

import cv2
import numpy as np

from photochrom.film.motion import Flow, read_at
from photochrom.photo.color import Floats, Pixels

_LEAST_JUMP = 0.3
"""By how much more a frame must differ from the last than the frames around it do."""
_NEIGHBOURS = 3
_LONGEST_FLASH = 3
"""If the picture returns within this many frames, it was a flash, a splice or a blotch."""
_GRAIN = 1.5
"""Detail of less than this many gray levels counts as none."""


class CutFinder:
    """Takes a thumbnail of each frame in turn.

    Frames are compared by the correlation of their detail once optical flow has aligned them.
    That ignores exposure and the camera's motion, and it finds a cut between two scenes with
    the same histogram.
    """

    def __init__(self) -> None:
        self._flow = Flow()
        self._recent: deque[Pixels] = deque(maxlen=_LONGEST_FLASH + 1)
        self.changes = array("f")
        """For each frame, how unlike it is to the one before: from 0 to about 1."""
        self.details = array("f")
        """For each frame, the contrast of its detail."""

    def add(self, thumbnail: Pixels) -> None:
        picture = np.asarray(cv2.medianBlur(thumbnail, 3), np.uint8)
        detail = _detail(picture)
        self.details.append(float(detail.std()))
        self.changes.append(self._change(picture, detail, self._recent[-1]) if self._recent else 0)
        for back in range(2, len(self._recent) + 1):
            jump = self.changes[-back]
            if min(jump, self.changes[-1]) > _LEAST_JUMP:
                across = self._change(picture, detail, self._recent[-back])
                for index in range(-back, 0):
                    self.changes[index] = min(self.changes[index], across)
        self._recent.append(picture)

    def cuts(self) -> list[int]:
        """The numbers of the frames that begin a new shot."""
        changes = np.array(self.changes)
        cuts = []
        for number in np.flatnonzero(changes > _LEAST_JUMP).tolist():
            before = changes[max(number - _NEIGHBOURS, 1) : number]
            after = changes[number + 1 : number + 1 + _NEIGHBOURS]
            usual = np.median(np.concatenate([before, after])) if len(changes) > 2 else 0
            if changes[number] > usual + _LEAST_JUMP:
                cuts.append(number)
        return cuts

    def _change(self, picture: Pixels, detail: Floats, earlier: Pixels) -> float:
        other = read_at(_detail(earlier), self._flow.places(picture, earlier))
        shared, ours, theirs = (
            float(np.mean(a * b)) + _GRAIN**2
            for a, b in ((detail, other), (detail, detail), (other, other))
        )
        return float(1 - shared / np.sqrt(ours * theirs))


def _detail(picture: Pixels) -> Floats:
    """A band-pass filter, compressed so that one bright edge cannot outweigh the rest."""
    gray = picture.astype(np.float32)
    band = cv2.GaussianBlur(gray, (0, 0), 0.7) - cv2.blur(gray, (7, 7))
    return np.asarray(band / (1 + np.abs(band) / 12), np.float32)
