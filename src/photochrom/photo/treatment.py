"""`Treatment`: what is done to a scan before it gets colour. Applying one needs no model."""

from dataclasses import dataclass, replace

import numpy as np

from photochrom.photo.photo import Photo
from photochrom.photo.prints import Print


@dataclass(frozen=True)
class Treatment:
    """What was asked for, and the prints and corrections that were found for it."""

    negative: bool = False
    levels: bool = False
    restore: bool = False
    whole: bool = False
    include_color: bool = False
    prints: tuple[Print, ...] = ()
    """Those on a page, in reading order. A scan that is one picture has none."""
    picture: Print | None = None
    """The whole of such a scan, if it is to be levelled or restored."""

    def __post_init__(self) -> None:
        for index, one in enumerate(self.prints):
            if one.twin is not None and not 0 <= one.twin < index:
                raise ValueError("the left half of a stereo pair must come before the right")

    @property
    def pictures(self) -> tuple[Print, ...]:
        return (self.picture,) if self.picture else self.prints

    def apply(self, scan: Photo) -> Photo:
        """The scan inverted and corrected, at its own depth. The page around prints stays."""
        pixels = np.invert(scan.pixels) if self.negative else scan.pixels
        for one in self.pictures:
            box = one.box.cut_to(scan.box)
            if one.correction is not None and box.area:
                pixels = pixels.copy() if pixels is scan.pixels else pixels
                view, inside = pixels[box.slices], one.mask(box, box.size) > 0
                where = inside if view.ndim == 2 else inside[..., None]
                np.copyto(view, one.correction.applied(view), where=where)
        return scan if pixels is scan.pixels else replace(scan, pixels=pixels)


UNTREATED = Treatment()
