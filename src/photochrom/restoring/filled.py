"""`Filled`: the colours that survive in a mended print, and the network's where a dye is gone."""

from functools import cached_property

import cv2
import numpy as np

from photochrom.model.config import BOLDNESS
from photochrom.model.encoded import ColorPoints, Encoded
from photochrom.model.sampling import Sampling
from photochrom.photo import color
from photochrom.photo.color import Floats, to_unit
from photochrom.photo.photo import Photo
from photochrom.photo.resample import fit, resize

_SAMPLING = Sampling()
_FILL_PIXELS = 100_000
_GUESS_ERROR = 0.06
"""About how far the network's guess at one channel is off, given the others."""
_CLIPPED = 0.012
"""A value this near to 0 or 1 was cut off by the scanner, give or take its noise."""


class Filled(Encoded):
    """`mended` is of the corrected photo, and `faded` is the same photo as it was scanned.

    Hints and known colours are the user's wishes, and get the network's answer as it is.
    """

    def __init__(self, mended: Encoded, faded: Photo) -> None:
        vars(self).update(vars(mended))
        self._faded = faded
        self._small = fit(*self.size, _FILL_PIXELS)

    def colorize(
        self,
        points: ColorPoints | None = None,
        known: Floats | None = None,
        free: Floats | None = None,
        count: int = 1,
        seed: int = 0,
        boldness: float = BOLDNESS,
        sampling: Sampling = _SAMPLING,
    ) -> list[Floats]:
        guesses = super().colorize(points, known, free, count, seed, boldness, sampling)
        if points is not None or known is not None:
            return guesses
        return [self._own + resize(self._fill(guess), *self.size) for guess in guesses]

    @cached_property
    def _own(self) -> Floats:
        """Smoothed a little, since the correction has enlarged the grain of the weakest dye."""
        return np.asarray(cv2.GaussianBlur(self.photo.colors(self.size)[1], (0, 0), 0.8))

    def _fill(self, guess: Floats) -> Floats:
        """The change in chroma that gives each lost channel the value that the guess expects."""
        own = to_unit(self.photo.part(self.box, self._small).rgb())
        scanned = to_unit(self._faded.part(self.box, self._small).rgb(keep_profile=True))
        lightness, before = color.split(own)
        gap = color.join(lightness, resize(guess, *self._small)) - own
        high, low = (
            cv2.GaussianBlur((depth < _CLIPPED).astype(np.float32), (0, 0), 1)
            for depth in (1 - scanned, scanned)
        )
        drowned = _drowned(scanned, own)
        # The guess is lightened or darkened to agree with the channels that survive.
        trust = 1.001 - np.maximum(drowned, high + low).clip(0, 1)
        gap -= (gap * trust).sum(-1, keepdims=True) / trust.sum(-1, keepdims=True)
        # A clipped value is still a bound: the true one lay beyond it.
        change = drowned * gap + (1 - drowned) * (high * gap.clip(0) + low * gap.clip(None, 0))
        return color.split(np.asarray(own + change, np.float32).clip(0, 1))[1] - before


def _drowned(scanned: Floats, mended: Floats) -> Floats:
    """(3): the Wiener weight of the guess, for the noise that each channel has when stretched."""
    if min(scanned.shape[:2]) < 2:
        return np.zeros(3, np.float32)
    steps = np.abs(np.diff(np.diff(scanned, axis=0), axis=1))
    noise = np.maximum(np.median(steps, (0, 1)) / 1.35, 1 / 255)
    noise *= mended.std((0, 1)).max() / scanned.std((0, 1)).clip(1e-4)
    # A fourth power, since noise that is well under the guess's error averages out to the eye.
    return np.asarray(noise**4 / (noise**4 + _GUESS_ERROR**4), np.float32)
