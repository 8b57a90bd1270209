"""Scenes and close looks at their objects, as the frozen networks see them, kept on disk."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from photochrom.controls.points import HintPoints
from photochrom.instances.looks import MARGIN, cells_of
from photochrom.model.classes import CLASSES
from photochrom.model.config import BOLDNESS, FINE
from photochrom.model.encoded import Encoded
from photochrom.model.engine import Model
from photochrom.model.gray_encoder import GrayFeatures
from photochrom.model.mmc import Canvas
from photochrom.model.refining import canvas_of
from photochrom.outline import Outliner, Thing
from photochrom.photo.atomic import replacing
from photochrom.photo.color import Floats, lightness_to_gray
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, resize
from photochrom.training.ageing import aged
from photochrom.training.examples import random_crops
from photochrom.training.photos import SIDE, Stored, load
from photochrom.training.tensors import Chance, linear_of, split, warped

GROUP = 4
"""Photos in a file. The detector and the segmenter see them at once, as a mosaic."""
SCENE_GRID, CROP_GRID = 16, 12
_MOST = 4
"""Objects of one photo."""
_OLD_SHARE, _HINTED_SHARE = 0.2, 0.2
Row = dict[str, Tensor]


@torch.no_grad()
def write_objects(path: Path, photos: Sequence[Stored], model: Model) -> None:
    """Tensors named `scene.*` have a row for each photo, and `object.*` for each object."""
    torch.manual_seed(int(path.stem, 16))
    rgb, sizes = load(photos, torch.device("cpu"))
    crops = random_crops(sizes, (SCENE_GRID, SCENE_GRID))
    linear = linear_of(warped(rgb, crops, (SIDE, SIDE), "bicubic").clamp(0, 1))
    tones = aged(linear, Chance(len(rgb), rgb.device).sometimes(_OLD_SHARE))
    tiles = [Box(0, 0, SIDE, SIDE).moved(x * SIDE, y * SIDE) for y in (0, 1) for x in (0, 1)]
    gray, truth = np.zeros((2 * SIDE, 2 * SIDE), np.uint8), np.zeros((2 * SIDE, 2 * SIDE, 2), "f")
    for tile, tone, chroma in zip(tiles, tones, split(linear)[1], strict=False):
        gray[tile.slices] = np.rint(255 * lightness_to_gray(tone[0].numpy()))
        truth[tile.slices] = chroma.movedim(0, -1).numpy()

    mosaic = Photo(gray)
    outliner = Outliner(model.encode(mosaic))
    things = outliner.things(2 * GROUP * _MOST)
    rows: dict[str, list[Row]] = {"scene": [], "object": []}
    for number, tile in enumerate(tiles[: len(photos)]):
        scene = model.encode(mosaic, tile, SCENE_GRID**2)
        rows["scene"].append(_frozen(scene, truth) | _colored(scene, truth))
        inside = [thing for thing in things if thing.box.cut_to(tile).area > 0.9 * thing.box.area]
        for index in torch.randperm(len(inside))[:_MOST].tolist():
            row = _object(scene, outliner, inside[index], truth)
            rows["object"].append(row | {"row": torch.tensor(number)})
    tensors = {
        f"{kind}.{name}": torch.stack([row[name].cpu() for row in listed]).half()
        for kind, listed in rows.items()
        for name in (listed[0] if listed else ())
    }
    with replacing(path) as partial:
        save_file(tensors, partial)


def canvas_from(rows: Row, chroma: Tensor) -> Canvas:
    """The inverse of `_frozen`, for a batch."""
    gray = GrayFeatures(**{name: rows[name] for name in GrayFeatures.__annotations__})
    return Canvas(gray, rows["logits"], rows["guess"], rows["style"], gray.lightness, chroma)


def _fine(chroma: Floats, encoded: Encoded) -> Tensor:
    sized = resize(chroma, encoded.columns * FINE, encoded.rows * FINE)
    return torch.from_numpy(sized).movedim(-1, 0)


def _frozen(encoded: Encoded, truth: Floats) -> Row:
    with encoded.model.torch.running():
        canvas = canvas_of(encoded, BOLDNESS)
    gray = replace(canvas.gray, traits=canvas.gray.traits[:, :0])  # only hints need these
    batch = vars(gray) | {"logits": canvas.logits, "guess": canvas.guess, "style": canvas.style}
    return {name: value[0] for name, value in batch.items()} | {
        "truth": _fine(truth[encoded.box.slices], encoded)
    }


def _colored(scene: Encoded, truth: Floats) -> Row:
    """The colours that MMC is given. Some follow hints, so that it learns to keep a user's."""
    is_hinted = torch.rand(()) < _HINTED_SHARE
    xy = torch.randint(SIDE, (int(is_hinted * 40 ** torch.rand(())), 2)).numpy() + scene.box[:2]
    (given,) = scene.colorize(HintPoints.firm(xy, truth[xy[:, 1], xy[:, 0]]))
    materials = torch.from_numpy(np.dstack(list(scene.materials.values()))).flatten(0, 1)
    return {"given": _fine(given, scene), "hinted": is_hinted, "materials": materials}


def _object(scene: Encoded, outliner: Outliner, thing: Thing, truth: Floats) -> Row:
    """In a square crop. Its `box` is in the pixels of the scene's maps."""
    side = math.ceil(np.clip(max(thing.box.size) * (1 + MARGIN), SIDE / 8, SIDE))
    corner = np.add(thing.box[:2], thing.box[2:]) // 2 - side // 2 - scene.box[:2]
    crop = Box(0, 0, side, side).moved(*corner.clip(0, SIDE - side).tolist())
    close = scene.model.encode(scene.photo, crop.moved(*scene.box[:2]), CROP_GRID**2)
    return _frozen(close, truth) | {
        "mask": torch.from_numpy(cells_of(close, outliner.outline(thing))).flatten(),
        "box": (torch.tensor(crop) * (SCENE_GRID * FINE / SIDE)).round(),
        "kind": torch.tensor(CLASSES.index(thing.name)),
        "score": torch.tensor(thing.score),
    }
