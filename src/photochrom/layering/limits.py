"""Where a recolouring may paint."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from photochrom.outline import Region
from photochrom.photo.painting import Mask
from photochrom.photo.photo import Photo


@dataclass(frozen=True, eq=False)
class Limits:
    """Masks have the photo's size, and None means all of it."""

    region: Mask | None = None
    """Where things are sought."""
    allowed: Mask | None = None
    """The region, less what is protected or kept. It confines a layer exactly."""
    kept: Sequence[Region] = ()

    @classmethod
    def of(
        cls, photo: Photo, region: Mask | None, protect: Mask | None, kept: Sequence[Region]
    ) -> "Limits":
        if protect is None and not kept:
            return cls(region, region)
        allowed = np.full(photo.size[::-1], 255, np.uint8) if region is None else region.copy()
        if protect is not None:
            np.minimum(allowed, 255 - protect, out=allowed)
        for thing in kept:
            view = allowed[thing.box.slices]
            np.minimum(view, 255 - thing.mask(photo), out=view)
        return cls(region, allowed, kept)
