"""Fitting the edge of a coarse mask to the photo's own edges."""

from dataclasses import dataclass

import cv2
import numpy as np

from photochrom.photo.color import Floats
from photochrom.photo.resample import Box, sample

_GRAIN = 1e-3
"""A variance of lightness below this is grain, and not an edge."""


@dataclass(frozen=True)
class GuidedFilter:
    """He, Sun and Tang's: around each pixel, the mask as a linear function of the lightness.

    Fitted at one size, the functions apply at any larger one, where single hairs show.
    """

    slope: Floats
    offset: Floats

    @classmethod
    def fitted(cls, shares: Floats, lightness: Floats, radius: int) -> "GuidedFilter":
        def mean(plane: Floats) -> Floats:
            return np.asarray(cv2.blur(plane, (2 * radius + 1, 2 * radius + 1)), np.float32)

        level, share = mean(lightness), mean(shares)
        variance = mean(lightness * lightness) - level * level
        slope = (mean(lightness * shares) - level * share) / (variance + _GRAIN)
        return cls(mean(slope), mean(share - slope * level))

    def applied(self, lightness: Floats, fitted_on: Box, box: Box) -> Floats:
        """The mask, in 0..1, for the `lightness` of a box of the photo."""
        size = lightness.shape[1], lightness.shape[0]
        slope, offset = (sample(part, fitted_on, box, size) for part in (self.slope, self.offset))
        return (slope * lightness + offset).clip(0, 1)
