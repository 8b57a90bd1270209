"""A colour photo as a test case: its truth, its gray input and its annotations."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from photochrom.errors import PhotoError
from photochrom.evaluation.measures import lab
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.photo import Photo
from photochrom.photo.reading import read_photo
from photochrom.photo.writing import to_8_bits
from photochrom.session import Colorizer, Session

SIDE = 224


@dataclass(frozen=True)
class Thing:
    name: str
    box: list[float]
    """Left, top, right and bottom."""
    polygons: list[list[float]]


@dataclass(frozen=True)
class Annotation:
    captions: list[str] = field(default_factory=list)
    outlines: dict[str, list[list[float]]] = field(default_factory=dict)
    """For each class in the photo, its polygons as x, y, x, y...; there may be none."""
    things: list[Thing] = field(default_factory=list)


@dataclass(frozen=True)
class Trial:
    """What a protocol found in one case, for one row of the report."""

    row: str
    values: dict[str, float]
    picture: Pixels | None = None
    realism: bool = False
    """Whether the picture counts towards its row's Fréchet distance."""


def read_annotations(path: Path) -> dict[str, Annotation]:
    """JSON Lines of {"file", "captions", "objects": [{"name", "box", "polygons"}]}."""
    annotations = {}
    try:
        for line in filter(str.strip, path.read_text("utf-8-sig").split("\n")):
            entry = json.loads(line)
            annotation = annotations[entry["file"]] = Annotation(entry.get("captions", []))
            for thing in entry.get("objects", []):
                name, polygons = thing["name"], thing.get("polygons") or []
                annotation.outlines.setdefault(name, []).extend(polygons)
                if "box" in thing:
                    annotation.things.append(Thing(name, thing["box"], polygons))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise PhotoError(f"cannot read the annotations in {path}: {error!r}") from error
    return annotations


def square(rgb: Pixels, side: int = SIDE) -> Pixels:
    return np.asarray(Image.fromarray(rgb).resize((side, side), Image.Resampling.BILINEAR))


@dataclass
class Case:
    colorizer: Colorizer
    path: Path
    number: int
    unrelated: Path
    """Another photo of the set."""
    annotation: Annotation | None = None
    absent: list[str] = field(default_factory=list)
    """Classes of the set that neither this photo's objects nor its captions name."""

    @cached_property
    def original(self) -> Pixels:
        return to_8_bits(read_photo(self.path).rgb())

    @cached_property
    def truth(self) -> Pixels:
        return square(self.original)

    @cached_property
    def true_lab(self) -> Floats:
        return lab(self.truth)

    @cached_property
    def gray(self) -> Photo:
        return Photo(Photo(self.truth).gray)

    @cached_property
    def session(self) -> Session:
        return self.colorizer.open(self.gray)

    @cached_property
    def best(self) -> Pixels:
        return self.session.colorize()[0].to_array()

    @cached_property
    def other(self) -> Pixels:
        return to_8_bits(read_photo(self.unrelated).rgb())

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.number)

    def boxed(self, thing: Thing) -> NDArray[np.bool_]:
        left, top, right, bottom = thing.box
        return self.outline([[left, top, right, top, right, bottom, left, bottom]])

    def outline(self, polygons: list[list[float]]) -> NDArray[np.bool_]:
        return square(self.drawn(polygons)) > 127

    def drawn(self, polygons: list[list[float]]) -> Pixels:
        """White on black, at the photo's own size."""
        mask = Image.new("L", self.original.shape[1::-1])
        for polygon in polygons:
            ImageDraw.Draw(mask).polygon(polygon, 255)
        return np.asarray(mask)
