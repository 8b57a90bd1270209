"""The people and the common objects of a photo, as DETR finds them."""

import math

from photochrom.model.classes import COCO_CLASSES
from photochrom.model.encoded import Encoded
from photochrom.outline.boxes import boxes_in, iou
from photochrom.outline.models import load_detr
from photochrom.outline.region import Thing
from photochrom.photo.color import lightness_to_gray
from photochrom.photo.resample import resize

CERTAIN = 0.9
"""Below this, a box may be a second one for a part of a thing that has one already."""
LIKELY = 0.5
"""More likely there than not."""
_POSSIBLE = 0.1
_STRIDE, _CELLS = 32, 256
"""DETR sees a picture as about this many cells, of this many pixels a side."""
_MOST_CELLS_ACROSS = 48
_DUPLICATE = 0.7


def common_objects(encoded: Encoded) -> list[Thing]:
    """The surest first, down to those that are only possible."""
    width, height = encoded.size
    sides = (math.sqrt(_CELLS * ratio) for ratio in (width / height, height / width))
    columns, rows = (min(math.ceil(side), _MOST_CELLS_ACROSS) for side in sides)
    gray = lightness_to_gray(resize(encoded.leveled, columns * _STRIDE, rows * _STRIDE))
    corners, probabilities = load_detr(encoded.model.device).predict(gray)
    boxes = boxes_in(encoded.box, corners)
    things: list[Thing] = []
    for index in (-probabilities.max(1)).argsort():
        row = probabilities[index]
        thing = Thing(COCO_CLASSES[row.argmax()], float(row.max()), boxes[index])
        if thing.score > _POSSIBLE and not any(
            other.name == thing.name and iou(other.box, thing.box) > _DUPLICATE for other in things
        ):
            things.append(thing)
    return things
