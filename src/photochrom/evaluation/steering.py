"""Whether a click's colour stays on the person who was clicked."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.controls.hint import Hint
from photochrom.evaluation.cases import Case, Trial, square
from photochrom.evaluation.measures import lab
from photochrom.photo.color import Floats
from photochrom.photo.photo import Photo

_COLORS = "#c03030", "#2f8f45", "#2e5ac0", "#8a3fa8"
_MOVED = 8
"""In CIELAB's ab."""
_MARGIN = 5
"""Pixels by which a true outline may be off."""
_LEAKY = 0.1


def leak(case: Case) -> Iterator[Trial]:
    """Click the innermost pixel of each outlined person of a group, at the photo's own size."""
    things = case.annotation.things if case.annotation else []
    people = [case.drawn(t.polygons) > 0 for t in things if t.name == "person" and t.polygons]
    people = [person for person in people if person.any()]
    if len(people) < 2:
        return
    session = case.colorizer.open(Photo(case.original).gray)
    before = lab(session.colorize()[0].to_array())
    for turn, person in enumerate(people, case.number):
        depth = _distances(np.pad(person, 1))[1:-1, 1:-1]
        y, x = divmod(int(depth.argmax()), depth.shape[1])
        picture = session.colorize(hints=[Hint(x, y, _COLORS[turn % len(_COLORS)])])[0].to_array()
        moved = np.linalg.norm((lab(picture) - before)[..., 1:], axis=-1) > _MOVED
        yield Trial("click in a group", leak_measures(moved, person), square(picture))


def leak_measures(moved: NDArray[np.bool_], person: NDArray[np.bool_]) -> dict[str, float]:
    """`leak` is what moved outside the person, and `changed` what moved inside, over their area."""
    outside = float((moved & (_distances(~person) > _MARGIN)).sum() / person.sum())
    return {"leaky": float(outside > _LEAKY), "leak": outside, "changed": moved[person].mean()}


def _distances(mask: NDArray[np.bool_]) -> Floats:
    """From each pixel to the nearest that is false."""
    return np.asarray(
        cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    )
