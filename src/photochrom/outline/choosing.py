"""Which of several things of one kind a query means, by their number, place and colour."""

from collections.abc import Callable

import numpy as np

from photochrom.outline.query import Query
from photochrom.outline.region import Region, Thing
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box, fit, resize

MOST_INSTANCES = 12
_NEARLY_AS_SURE = 0.4
_ONE_OF_SEVERAL = 0.25
"""A plural, a number or a place says that there are several, so less sure ones count too."""


def choose(things: list[Thing], query: Query, frame: Box) -> list[Thing]:
    """`things` come surest first."""
    if not things:
        return []
    several = query.plural or query.number or query.place
    least = things[0].score * (_ONE_OF_SEVERAL if several else _NEARLY_AS_SURE)
    things = [thing for thing in things if thing.score >= least]
    count = 1 if query.is_single else MOST_INSTANCES
    if query.is_single:  # "the coat" is the sitter's, and not a bystander's
        things.sort(key=lambda thing: -thing.score * thing.box.area**0.25)
    if query.place:
        rank = _ranks(frame)[query.place]
        things.sort(key=lambda thing: rank(thing.box))
        count = min(count, max((len(things) + 1) // 2, 2))
    return things[: min(query.number or count, MOST_INSTANCES)]


def _ranks(frame: Box) -> dict[str, Callable[[Box], float]]:
    return {
        "left": lambda box: box.left + box.right,
        "right": lambda box: -box.left - box.right,
        "middle": lambda box: abs(box.left + box.right - frame.left - frame.right),
        "top": lambda box: box.top + box.bottom,
        "bottom": lambda box: -box.top - box.bottom,
        "front": lambda box: -box.area,
        "back": lambda box: box.area,
    }


def of_color(
    things: list[Thing],
    color: tuple[float, float],
    outline: Callable[[Thing], Region],
    chroma: Floats,
    frame: Box,
) -> list[Thing]:
    """Those that are nearer to `color` than gray is, or else the nearest one.

    `chroma` (h, w, 2) stretches over `frame`.
    """
    size = fit(chroma.shape[1], chroma.shape[0], 20_000)
    chroma = resize(chroma, *size)
    things = things[:MOST_INSTANCES]
    distances = []
    for thing in things:
        weights = outline(thing).over(frame, size).ravel() + 1e-6
        distances.append(np.linalg.norm(np.average(chroma.reshape(-1, 2), 0, weights) - color))
    limit = max(min(distances, default=0), 0.8 * np.linalg.norm(color))
    return [thing for thing, distance in zip(things, distances, strict=True) if distance <= limit]
