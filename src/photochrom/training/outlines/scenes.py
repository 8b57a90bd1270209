"""Colour photos with labelled garments or people, from two public sets."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat

from photochrom.outline.maps import Flags
from photochrom.photo.color import Pixels
from photochrom.photo.reading import read_photo
from photochrom.photo.resample import Box

_KINDS = {
    "none": "bag purse wallet",
    "body": "skin hair glasses sunglasses",
    "hat": "hat",
    "coat": "blazer cape cardigan coat jacket suit hoodie",
    "shirt": "blouse shirt sweater sweatshirt t-shirt top vest jumper",
    "dress": "dress romper bodysuit",
    "skirt": "skirt",
    "scarf": "scarf tie",
    "trousers": "jeans pants shorts leggings",
    "shoes": """boots clogs flats heels loafers pumps sandals shoes sneakers socks stockings tights
        wedges""",
}
_KIND_OF = {label: kind for kind, labels in _KINDS.items() for label in labels.split()}
"""For Clothing Co-Parsing's labels. Jewellery and belts have none."""
_PERSON = "0"
"""COCO's class."""
_SHORT_SIDE = 320


@dataclass(frozen=True)
class Labelled:
    """A garment, or a whole person."""

    mask: Flags
    wearer: Flags
    """The person that it is on, or is."""
    kind: str | None = None
    """One of `outline.parsing.KINDS`."""


@dataclass(frozen=True)
class Scene:
    rgb: Pixels
    things: list[Labelled]


def dressed(folder: Path, random: np.random.Generator, backwards: bool = False) -> Iterator[Scene]:
    """One to four people of Clothing Co-Parsing, shoulder to shoulder, some from the waist up."""
    files = sorted(folder.glob("annotations/pixel-level/*.mat"), reverse=backwards)
    while files:
        count, shown, height = (random.integers(*span) for span in ((1, 5), (45, 120), (320, 700)))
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
        row, names = np.hstack(labels), loadmat(folder / "label_list.mat")["label_list"][0]
        things = [
            Labelled(row == k, row // 100 == k // 100, _KIND_OF.get(names[k % 100].item()))
            for k in np.unique(row[row > 0])
        ]
        yield Scene(np.hstack(pictures), things)


def people(folder: Path) -> Iterator[Scene]:
    """COCO in YOLO's layout, where a line is a class and then a polygon in 0..1."""
    for file in sorted(folder.glob("labels/*/*.txt")):
        picture = folder / "images" / file.parent.name / f"{file.stem}.jpg"
        rows = [row for row in map(str.split, file.read_text().splitlines()) if row[0] == _PERSON]
        if not (rows and picture.is_file()):
            continue
        photo, things = read_photo(picture), []
        photo = photo.within(round(_SHORT_SIDE**2 * max(photo.size) / min(photo.size)))
        for _, *polygon in rows:
            corners = np.array(polygon, np.float32).reshape(-1, 2) * photo.size - 0.5
            blank = np.zeros(photo.size[::-1], np.uint8)
            mask = cv2.fillPoly(blank, [np.rint(corners).astype(np.int32)], (1,)) > 0
            things.append(Labelled(mask, mask))
        yield Scene(photo.rgb(), things)
