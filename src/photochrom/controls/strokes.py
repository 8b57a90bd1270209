"""Hint points from clicks and from strokes."""

from collections.abc import Sequence

import numpy as np

from photochrom.controls.hint import Hint, chroma_of, parse_color
from photochrom.controls.points import MOST_POINTS, HintPoints
from photochrom.errors import ControlError
from photochrom.model.encoded import Encoded
from photochrom.photo.masks import read_matching
from photochrom.photo.photo import Photo
from photochrom.photo.reading import Picture
from photochrom.photo.resample import Box
from photochrom.photo.writing import to_8_bits

MOST_HINTS = 10_000
_MOST_PAINTED = 40_000


def _spacing(scene: Encoded) -> float:
    return scene.box.size[0] / scene.columns / 2


def from_clicks(hints: Sequence[Hint], scene: Encoded) -> HintPoints:
    width, height = scene.photo.size
    if len(hints) > MOST_HINTS:
        raise ControlError(f"{len(hints)} hints are past the limit of {MOST_HINTS}")
    spots, colors = [], []
    for hint in hints:
        if not isinstance(hint, Hint):
            raise ControlError(f"hints must be Hint objects, not {type(hint).__name__}")
        if not (0 <= hint.x < width and 0 <= hint.y < height):
            raise ControlError(
                f"the hint at {hint.x:g},{hint.y:g} is outside the photo, which is {width}x{height}"
            )
        disc = _disc(hint.radius or 0, _spacing(scene)) + np.array((hint.x, hint.y))
        disc = disc[((disc >= 0) & (disc < (width, height))).all(1)]
        spots.append(np.minimum(disc, (width - 1, height - 1)))
        colors += [parse_color(hint.color)] * len(disc)
    if not spots:
        return HintPoints()
    points = HintPoints.firm(np.concatenate(spots), chroma_of(colors))
    return points if len(points) <= MOST_POINTS else points.thinned(_spacing(scene))


def _disc(radius: float, spacing: float) -> np.ndarray:
    """Offsets that fill a disc, with its centre first."""
    count = int(min(1 + 3 * min(radius / spacing, 10) ** 2, 100))
    index = np.arange(count)
    angle = index * np.pi * (3 - 5**0.5)
    return np.transpose(radius * np.sqrt(index / count) * np.stack([np.cos(angle), np.sin(angle)]))


def from_overlay(picture: Picture, scene: Encoded) -> HintPoints:
    overlay = read_matching(picture, scene.photo, "the strokes overlay")
    if overlay.alpha is None:
        raise ControlError("the strokes overlay has no transparent background; save it as RGBA")
    box = Box.around(overlay.alpha)
    if not box.area:
        return HintPoints()
    overlay = overlay.part(box)
    assert overlay.alpha is not None
    # A soft brush's rim is left out: its colour is unreliable, and it may cross an edge.
    rows, columns = np.nonzero(overlay.alpha > overlay.alpha.max() // 4)
    keep = np.random.default_rng(0).choice(len(rows), min(len(rows), _MOST_PAINTED), replace=False)
    rows, columns = rows[keep], columns[keep]
    painted = Photo(overlay.pixels[rows, columns][None], profile=overlay.profile)
    xy = np.stack([columns + box.left, rows + box.top], 1)
    chroma = chroma_of(np.asarray(to_8_bits(painted.rgb()), np.uint8))
    return HintPoints.firm(xy, chroma).thinned(_spacing(scene))
