"""Close looks at the objects in cached examples, kept in a file beside each shard."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from photochrom.instances.crops import MARGIN, cells_of
from photochrom.instances.listing import Listed, list_objects
from photochrom.model.backbone import GRID, PATCH
from photochrom.model.detector import SIDE, Proposals
from photochrom.model.engine import Model
from photochrom.model.view import FINE
from photochrom.photo import color
from photochrom.photo.atomic import replacing
from photochrom.photo.color import Floats
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, resize
from photochrom.training.ageing import age
from photochrom.training.cache import as_bytes, origins_of, read_source

CROP_GRID = 12
_MOST = 4
"""Objects of one example."""
_AGED_SHARE = 0.2


def objects_path(shard: Path) -> Path:
    return shard.with_suffix(".objects")


def write_objects(shard: Path, engine: Model) -> None:
    random = np.random.default_rng(int(shard.stem, 16))
    origins, rows = origins_of(shard), []
    for start in range(0, len(origins), 4):
        group = [_square(*origin) for origin in origins[start : start + 4]]
        for row, (rgb, proposals) in enumerate(zip(group, _proposed(group, engine), strict=True)):
            listed = list_objects(engine.detector, proposals, 2 * _MOST)
            chosen = [listed[index] for index in random.permutation(len(listed))[:_MOST]]
            worn = random.random() < _AGED_SHARE
            lightness = age(rgb, random) if worn else color.split(rgb)[0]
            photo = Photo(np.rint(255 * color.lightness_to_gray(lightness)).astype(np.uint8))
            rows += [
                {"row": torch.tensor(start + row)} | _look(engine, photo, rgb, one)
                for one in chosen
            ]
    tensors = {name: torch.stack([row[name] for row in rows]) for name in (rows[0] if rows else ())}
    with replacing(objects_path(shard)) as partial:
        save_file(tensors, partial, {"rows": json.dumps([int(row["row"]) for row in rows])})


def _square(path: str, box: list[int], step: int) -> Floats:
    """An example's own crop, with all the pixels that it has."""
    rgb = read_source(Path(path))[Box(*box).slices][:, ::step]
    return resize(np.ascontiguousarray(rgb), max(rgb.shape[:2]), max(rgb.shape[:2]))


def _proposed(group: list[Floats], engine: Model) -> list[Proposals]:
    """The detector sees four photos at once. It was trained on such mosaics."""
    half, mosaic = SIDE // 2, np.zeros((SIDE, SIDE), np.float32)
    corners = [(0, 0), (1, 0), (0, 1), (1, 1)][: len(group)]
    for rgb, (x, y) in zip(group, corners, strict=True):
        tile = Box(0, 0, half, half).moved(x * half, y * half)
        mosaic[tile.slices] = resize(rgb @ color.LUMINANCE, half, half)
    every = engine.detector.propose(engine.tensor(mosaic))
    parts = []
    for corner in corners:
        boxes = 2 * every.boxes - torch.tensor(corner * 2)
        inside = ((boxes > -0.1) & (boxes < 1.1)).all(1)
        part = Proposals(*(values[inside] for values in vars(every).values()))
        # At half their size things score lower.
        shift = part.shift + 0.5 / part.scale
        parts.append(replace(part, boxes=boxes[inside].clamp(0, 1), shift=shift))
    return parts


def _look(engine: Model, photo: Photo, rgb: Floats, listed: Listed) -> dict[str, Tensor]:
    whole, box = photo.size[0], listed.found.boxes[0] * photo.size[0]
    side = math.ceil(((box[2:] - box[:2]).max() * (1 + MARGIN)).clamp(whole / 8, whole))
    left, top = ((box[:2] + box[2:] - side) / 2).clamp(0, whole - side).int().tolist()
    crop = Box(left, top, left + side, top + side)
    close = engine.encode(photo, crop, CROP_GRID**2, (CROP_GRID * PATCH) ** 2)
    chroma = color.split(resize(rgb[crop.slices], CROP_GRID * FINE, CROP_GRID * FINE))[1]
    return {
        "features": as_bytes("features", close.features[0].cpu()),
        "lightness": as_bytes("lightness", close.gray.lightness[0].cpu() * 2 - 1),
        "chroma": as_bytes("chroma", torch.from_numpy(chroma).movedim(-1, 0)),
        "mask": cells_of(close, listed.found).half(),
        "box": (torch.tensor(crop) * (GRID * FINE / whole)).round().int(),
        "kind": torch.tensor(listed.kind),
        "score": listed.found.scores[0],
    }
