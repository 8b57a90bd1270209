"""The object-by-object stage: whole-frame colours in, finer and described colours out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from photochrom.controls.captions import Phrase
from photochrom.instances.looks import CELLS, crop_around, look_at
from photochrom.model.config import BOLDNESS, PATCH
from photochrom.model.encoded import Encoded
from photochrom.outline.region import Region
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box

MOST_OBJECTS = 24


@dataclass(frozen=True)
class Subject:
    """An object that is to get a close look."""

    region: Region
    score: float = 1.0
    """The surer object wins an overlap."""
    phrase: Phrase | None = None


class Stage:
    """It remembers the close looks at one photo, which are the costly part."""

    def __init__(self, scene: Encoded) -> None:
        self._scene = scene
        # Not a bound method, whose cycle would keep each photo of a folder in memory.
        self._close = lru_cache(3 * MOST_OBJECTS)(partial(_encode_around, scene))

    def refine(
        self,
        chromas: Sequence[Floats],
        subjects: Sequence[Subject],
        description: str = "",
        setting: str = "",
        boldness: float = BOLDNESS,
    ) -> list[Floats]:
        """Each chroma (h, w, 2) covers the photo. Described subjects come first within the limit.

        A subject without words is left out if a described one is the same thing.
        """
        described = [one for one in subjects if one.phrase and one.region]
        plain = [
            one
            for one in subjects
            if one.region and not one.phrase and not any(_same(one, d) for d in described)
        ]
        looks = [
            look_at(self._close(one.region.box), one.region, one.score, one.phrase)
            for one in (described + plain)[:MOST_OBJECTS]
        ]
        if not looks and not setting:
            return list(chromas)
        from photochrom.model.refining import refine  # which needs PyTorch

        return refine(self._scene, chromas, looks, description, setting, boldness)


def _encode_around(scene: Encoded, box: Box) -> Encoded:
    return scene.model.encode(scene.photo, crop_around(box, scene.box), CELLS, CELLS * PATCH**2)


def _same(first: Subject, second: Subject) -> bool:
    ours, theirs = first.region.box, second.region.box
    return ours.cut_to(theirs).area > 0.65 * max(ours.area, theirs.area)
