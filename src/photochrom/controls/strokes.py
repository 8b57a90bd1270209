"""Hints and an overlay of strokes, as steps: one for each click and each stroke."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from photochrom.controls.hint import RGB, Hint, chroma_of, parse_color
from photochrom.controls.points import HintPoints
from photochrom.controls.steps import Polyline, Step
from photochrom.errors import ControlError
from photochrom.photo.color import Floats
from photochrom.photo.masks import read_matching
from photochrom.photo.photo import Photo
from photochrom.photo.reading import Picture
from photochrom.photo.resample import Box, fit, resize, values_at
from photochrom.photo.writing import to_8_bits

MOST_OUTLINED = 48
"""More clicks or strokes than this, in different colours, are a painting: they get no outlines."""
_MOST_PAINTED = 40_000
_SAME_CHROMA = 0.05
_POINTS_A_STROKE = 60


def check_inside(x: float, y: float, photo: Photo) -> None:
    width, height = photo.size
    if not (0 <= x < width and 0 <= y < height):
        raise ControlError(
            f"the hint at {x:g},{y:g} is outside the photo, which is {width}x{height}"
        )


def from_hints(hints: Sequence[Hint], photo: Photo, spacing: float) -> list[Step]:
    """A click for each hint. Very many are taken as one stroke for each colour."""
    clicks = []
    for hint in hints:
        check_inside(hint.x, hint.y, photo)
        disc = _disc(hint.radius or 0, spacing) + np.array((hint.x, hint.y))
        disc = disc[((disc >= 0) & (disc < photo.size)).all(1)]
        clicks.append(_stroke(disc, parse_color(hint.color)))
    if len(clicks) <= MOST_OUTLINED:
        return clicks
    paths: dict[str | None, list[tuple[float, float]]] = {}
    for click in clicks:
        paths.setdefault(click.color, []).extend(click.path)
    return [Step("click", _few(tuple(path)), color=color) for color, path in paths.items()]


def from_overlay(picture: Picture, photo: Photo, spacing: float) -> list[Step]:
    """A stroke for each colour in each connected patch of paint."""
    overlay = read_matching(picture, photo, "the strokes overlay")
    if overlay.alpha is None:
        raise ControlError("the strokes overlay has no transparent background; save it as RGBA")
    # A soft brush's rim is left out: its colour is unreliable, and it may cross an edge.
    painted = overlay.alpha > overlay.alpha.max() // 4
    rows, columns = np.nonzero(painted)
    if not len(rows):
        return []
    keep = np.random.default_rng(0).choice(len(rows), min(len(rows), _MOST_PAINTED), replace=False)
    rows, columns = rows[keep], columns[keep]
    paint = Photo(overlay.pixels[rows, columns][None], profile=overlay.profile)
    rgb = np.asarray(to_8_bits(paint.rgb()), np.uint8)[0]
    xy, chroma = np.stack([columns, rows], 1).astype(np.float32), chroma_of(rgb)
    small = resize(painted.view(np.uint8) * np.uint8(255), *fit(*photo.size, 1_000_000))
    patches = values_at(np.asarray(cv2.connectedComponents(small)[1]), photo.box, xy)

    strokes, left = [], np.ones(len(xy), bool)
    while left.any():
        first = left.argmax()
        alike = np.linalg.norm(chroma - chroma[first], axis=1) < _SAME_CHROMA
        mine = left & alike & (patches == patches[first])
        left &= ~mine
        # Where two strokes meet, a thin rim has a mix of their colours.
        if mine.sum() >= 0.02 * (patches == patches[first]).sum() or mine.sum() > 200:
            points = HintPoints.firm(xy[mine], chroma[first]).thinned(spacing)
            red, green, blue = np.median(rgb[mine], 0).astype(int).tolist()
            strokes.append(_stroke(points.xy, (red, green, blue)))
    if len(strokes) <= MOST_OUTLINED and strokes:
        return strokes
    few = HintPoints.firm(xy, chroma).thinned(spacing)
    hints = few.to_hints(np.full((1, 1), 0.6, np.float32), photo.box, "stroke")
    return [Step("hints", hints=hints)]


def hints_of(step: Step) -> tuple[Hint, ...]:
    return step.hints or tuple(Hint(x, y, step.color or "gray") for x, y in step.path)


def along(step: Step, box: Box, spacing: float) -> Step:
    """With evenly spaced points along its path, less those that lie outside `box`."""
    points = np.array(step.path)
    distance = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    count = min(1 + int(distance[-1] / spacing), _POINTS_A_STROKE)
    stops = (np.arange(count) + 0.5) / count * distance[-1]
    xy = np.stack([np.interp(stops, distance, axis) for axis in points.T], 1)
    return replace(step, path=_polyline(xy[((xy >= box[:2]) & (xy < box[2:])).all(1)]))


def _stroke(xy: Floats, rgb: RGB) -> Step:
    return Step("click", _few(_polyline(xy)), color=f"#{bytes(rgb).hex()}")


def _polyline(xy: Floats) -> Polyline:
    return tuple((x, y) for x, y in (np.floor(xy.astype(float) * 10) / 10).tolist())


def _few(path: Polyline) -> Polyline:
    return path[:: (len(path) - 1) // _POINTS_A_STROKE + 1]


def _disc(radius: float, spacing: float) -> Floats:
    """Offsets that fill a disc, with its centre first."""
    count = int(min(1 + 3 * min(radius / spacing, 10) ** 2, _POINTS_A_STROKE))
    index = np.arange(count)
    angle = index * np.pi * (3 - 5**0.5)
    return np.transpose(radius * np.sqrt(index / count) * np.stack([np.cos(angle), np.sin(angle)]))
