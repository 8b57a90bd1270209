"""Clicks with the outline that each means, from labelled garments and objects."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.io import loadmat

from photochrom.model.engine import Model
from photochrom.outline.evidence import gather
from photochrom.outline.heads import ClickHead
from photochrom.outline.view import View
from photochrom.photo import color
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.photo import Photo
from photochrom.photo.reading import read_photo
from photochrom.photo.resample import Box, resize
from photochrom.training.outlines.fitting import Example

Flags = NDArray[np.bool_]
_CLICKS_A_SCENE = 8
_LEAST_PIXELS = 200
_PERSON = 0
"""COCO's class."""


@dataclass(frozen=True)
class Labelled:
    """A garment, an object or a person."""

    mask: Flags
    wearer: Flags | None = None
    """The person that it is on, or is."""


@dataclass(frozen=True)
class Scene:
    rgb: Pixels
    things: list[Labelled]


def groups(folder: Path, random: np.random.Generator) -> Iterator[Scene]:
    """One to four people of Clothing Co-Parsing, shoulder to shoulder, some from the waist up."""
    files = sorted(folder.glob("annotations/pixel-level/*.mat"))
    while files:
        count, shown, height = (random.integers(*span) for span in ((1, 5), (45, 110), (320, 700)))
        pictures, labels = [], []
        for turn, file in enumerate(files[:count], 1):
            label = loadmat(file)["groundtruth"].astype(np.uint16)
            photo = read_photo(folder / "photos" / f"{file.stem}.jpg")
            box = Box.around(label).grown(120 if count == 1 else 0, 30).cut_to(photo.box)
            box = box._replace(bottom=min(box.top + int(box.size[1] * shown) // 100, box.bottom))
            size = int(box.size[0] * height // box.size[1]), int(height)
            pictures.append(photo.part(box, size).rgb())
            label = np.where(label, label + 100 * turn, 0)[box.slices]
            labels.append(cv2.resize(label, size, interpolation=cv2.INTER_NEAREST_EXACT))
        del files[:count]
        row = np.hstack(labels)
        things = [Labelled(row == k, row // 100 == k // 100) for k in np.unique(row) if k]
        yield Scene(np.hstack(pictures), things)


def objects(folder: Path, random: np.random.Generator) -> Iterator[Scene]:
    """COCO in YOLO's layout, where a line is a class and then a polygon in 0..1."""
    for file in sorted(folder.glob("labels/*/*.txt")):
        picture = folder / "images" / file.parent.name / f"{file.stem}.jpg"
        if not picture.is_file():
            continue
        photo, things = read_photo(picture).within(int(random.integers(130_000, 300_000))), []
        for kind, *polygon in map(str.split, file.read_text().splitlines()):
            corners = np.array(polygon, np.float32).reshape(-1, 2) * photo.size - 0.5
            blank = np.zeros(photo.size[::-1], np.uint8)
            mask = cv2.fillPoly(blank, [np.rint(corners).astype(np.int32)], (1,)) > 0
            things.append(Labelled(mask, mask if int(kind) == _PERSON else None))
        yield Scene(photo.rgb(), things)


def examples(model: Model, scene: Scene, random: np.random.Generator) -> Iterator[Example]:
    things = [thing for thing in scene.things if thing.mask.sum() >= _LEAST_PIXELS]
    if not things:
        return
    view = View(model.encode(Photo(Photo(scene.rgb).gray)))
    lightness, chroma = color.split(color.to_unit(scene.rgb))
    # Scaled so that two spots under 1 apart look like one cloth.
    looks = np.asarray(cv2.blur(np.dstack([lightness / 0.25, chroma / 0.07]), (5, 5)))
    sizes = np.sqrt([thing.mask.sum() for thing in things])
    count = min(_CLICKS_A_SCENE, 2 * len(things))
    for index in random.choice(len(things), count, p=sizes / sizes.sum()):
        mask, wearer = things[index].mask, things[index].wearer
        chance = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        if wearer is None:
            # A click on a car's wheel does not mean the car, so click its main colour.
            chance = chance / (1 + np.square(looks - np.median(looks[mask], 0)).sum(-1) ** 2)
        spot = random.choice(mask.size, p=chance.ravel() / chance.sum(dtype=np.float64))
        y, x = divmod(int(spot), mask.shape[1])
        alike = np.linalg.norm(looks - looks[y, x], axis=-1) < 1
        target = mask & alike if wearer is mask else mask
        unsure = np.zeros_like(mask) if wearer is None else wearer & ~target
        if wearer is not mask:  # this person's garments are labelled
            unsure &= alike
        xy = np.array((x, y), np.float32)
        inputs = ClickHead.inputs(gather(view, xy, *view.masks_at(xy)))
        maps = [resize(plane.astype(np.float32), *view.grid) for plane in (target, ~unsure)]
        if wearer is not mask:
            maps = with_matching_cloth(*maps)
        yield cropped(Example(inputs, *(torch.from_numpy(plane)[None, None] for plane in maps)))


def with_matching_cloth(target: Floats, weight: Floats) -> list[Floats]:
    """A skirt that adjoins the clicked bodice, in the same colour, is meant too."""
    _, labels = cv2.connectedComponents((target + 1 - weight > 0.5).view(np.uint8))
    adjoining = np.isin(labels, labels[target > 0.5]) & (labels > 0)
    return [np.where(adjoining, target + 1 - weight, target), np.maximum(weight, adjoining)]


def cropped(example: Example) -> Example:
    """To the surroundings of the target and the segmenter's masks, which saves most of the work."""
    maps, facts = example.inputs
    used = torch.cat([maps[0, :3], example.target[0]]).amax(0)
    # The U-Net halves its input twice, so the crop keeps to whole blocks of four.
    blocks = torch.max_pool2d(used[None], 4)[0].numpy() > 0.3
    box = Box.around(blocks).grown(4, 4).cut_to(Box(0, 0, *blocks.shape[::-1]))
    part = (..., *Box(*(4 * side for side in box)).slices)
    return Example([maps[part].clone(), facts], example.target[part], example.weight[part])
