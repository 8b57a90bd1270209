"""`Stitched`: the answers for several parts of a photo, behind the interface of one `Encoded`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from photochrom.model.config import BOLDNESS
from photochrom.model.encoded import ColorPoints, Encoded, Palette
from photochrom.model.sampling import Sampling
from photochrom.photo.color import Floats
from photochrom.photo.prints import Print
from photochrom.photo.resample import Box, fit
from photochrom.prints.stereo import Parallax

MOST_PIXELS = 2_400_000
_SAMPLING = Sampling()


class _Points(NamedTuple):
    xy: Floats
    chroma: Floats
    weight: Floats


@dataclass(frozen=True)
class Part:
    place: Print
    encoded: Encoded
    """Of the straightened part."""


class Stitched(Encoded):
    """Each part is colorized alone. Outside them there is no chroma.

    The maps that only say where things are, such as `descriptors`, are those of the `whole`.
    """

    def __init__(self, whole: Encoded, parts: Sequence[Part]) -> None:
        vars(self).update(vars(whole))
        self._parts = parts
        fineness = max(part.encoded.lightness.size / part.encoded.box.area for part in parts)
        self.pixels = min(round(fineness * self.box.area), MOST_PIXELS)
        self.lightness = self.photo.lightness(self.box, fit(*self.box.size, self.pixels))
        self._shares = [self._share(part.place) for part in parts]
        self._parallaxes = {
            index: Parallax(parts[twin].encoded.leveled, part.encoded.leveled)
            for index, part in enumerate(parts)
            if (twin := part.place.twin) is not None
        }

    @property
    def cell_size(self) -> float:
        return float(np.median([part.encoded.cell_size for part in self._parts]))

    @property
    def uncertainty(self) -> float:
        return max(part.encoded.uncertainty for part in self._parts)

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
        answers: list[list[Floats]] = []
        for index, part in enumerate(self._parts):
            place, encoded = part.place, part.encoded
            maps = [
                None if plane is None else place.lifted(plane, self.box, encoded.size)
                for plane in (known, free)
            ]
            hints = None if points is None else self._points_on(index, points)
            chromas = encoded.colorize(hints, maps[0], maps[1], count, seed, boldness, sampling)
            if place.twin is not None:
                pairs = zip(answers[place.twin], chromas, strict=True)
                chromas = [self._parallaxes[index].carried(*pair) for pair in pairs]
            answers.append(chromas)
        return [self._joined(variant) for variant in zip(*answers, strict=True)]

    def palette(self, xy: Floats) -> Palette:
        colors, probabilities = super().palette(xy)
        for part in self._parts:
            spots, inside = _spots(part, xy)
            if inside.any():
                probabilities[inside] = part.encoded.palette(spots[inside]).probabilities
        return Palette(colors, probabilities)

    def _points_on(self, index: int, points: ColorPoints) -> _Points | None:
        """Those on a part, and for the left half of a stereo pair also those on the right."""
        part = self._parts[index]
        xy, inside = _spots(part, points.xy)
        for right, parallax in self._parallaxes.items():
            if (other := self._parts[right]).place.twin == index:
                spots, there = _spots(other, points.xy)
                xy[there] = parallax.in_left(spots[there], other.encoded.box, part.encoded.box)
                inside |= there
        return (
            _Points(xy[inside], points.chroma[inside], points.weight[inside])
            if inside.any()
            else None
        )

    def _share(self, place: Print) -> tuple[Box, Floats]:
        """A box of the chroma, and the part's weight there, which grows away from its edge.

        It reaches a little past the edge, so that the page's colour does not bleed in.
        """
        mask = cv2.dilate(place.mask(self.box, self.size), np.ones((5, 5), np.uint8))
        box = Box.around(mask).grown(1, 1).cut_to(Box(0, 0, *self.size))
        depth = cv2.distanceTransform(mask[box.slices], cv2.DIST_L2, 3).clip(0, max(self.size))
        return box, np.square(depth, dtype=np.float32)[..., None]

    def _joined(self, chromas: Sequence[Floats]) -> Floats:
        total = np.zeros((*self.lightness.shape, 2), np.float32)
        weight = np.zeros((*self.lightness.shape, 1), np.float32)
        for part, chroma, (box, share) in zip(self._parts, chromas, self._shares, strict=True):
            total[box.slices] += share * part.place.laid(chroma, self.box, self.size, box)
            weight[box.slices] += share
        return total / np.maximum(weight, 1e-6)


def _spots(part: Part, xy: Floats) -> tuple[Floats, np.ndarray]:
    """Pixels of the photo (K, 2) as pixels of a part, and which of them lie on it."""
    spots = part.place.places(xy)
    return spots, ((spots >= -0.5) & (spots <= np.array(part.place.size) - 0.5)).all(1)
