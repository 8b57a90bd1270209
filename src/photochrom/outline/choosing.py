"""Which of several things of one kind a query means, by their number and place."""

from collections.abc import Callable

from photochrom.outline.query import Query
from photochrom.outline.region import Thing
from photochrom.photo.resample import Box

MOST_INSTANCES = 12
_NEARLY_AS_SURE = 0.4
_COUNTED = 0.25
"""A number or a place says that there are several, so less sure ones count too."""


def choose(things: list[Thing], query: Query, frame: Box) -> list[Thing]:
    """`things` come surest first."""
    if not things:
        return []
    least = things[0].score * (_COUNTED if query.number or query.place else _NEARLY_AS_SURE)
    things = [thing for thing in things if thing.score >= least]
    count = 1 if query.is_single else MOST_INSTANCES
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
