"""Examples and their frozen features on disk, so that the backbone sees each photo once."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from photochrom.errors import PhotoError
from photochrom.model.backbone import Backbone
from photochrom.photo.atomic import replacing
from photochrom.photo.color import Floats, to_unit
from photochrom.photo.reading import read_photo
from photochrom.training.examples import make_example, random_crop

SHARD = 128
"""Photos in a file. A killed run loses at most one."""
# A value is stored as a byte: itself times this, rounded.
SCALES = {"features": 14.0, "lightness": 127.5, "chroma": 127.0, "superpixels": 127.0}

Row = tuple[Path, int]


def read_source(photo: Path) -> Floats:
    return to_unit(read_photo(photo).within(500_000).rgb())


def as_bytes(name: str, values: Tensor) -> Tensor:
    return (values.float() * SCALES[name]).round().clamp(-127, 127).to(torch.int8).contiguous()


def origins_of(shard: Path) -> list[tuple[str, list[int], int]]:
    """For each example its photo, its box in that, and -1 if it is mirrored."""
    with safe_open(shard, "pt") as file:
        return list(json.loads(file.metadata()["origins"]))


def shard_path(folder: Path, photos: Sequence[Path], view: int) -> Path:
    """Named after what it holds, so that a changed photo is never served from an old shard."""
    stamps = [(str(photo), photo.stat().st_size, photo.stat().st_mtime_ns) for photo in photos]
    digest = hashlib.sha256(json.dumps([stamps, view]).encode()).hexdigest()
    return folder / f"{digest[:16]}.safetensors"


@torch.inference_mode()
def write_shard(path: Path, photos: Sequence[Path], backbone: Backbone) -> None:
    """Cache a random crop of each photo. Unreadable and monochrome photos are left out."""
    random = np.random.default_rng(int(path.stem, 16))
    columns: dict[str, list[Tensor]] = {name: [] for name in SCALES}
    coarse, origins = [], []
    for photo in photos:
        try:
            rgb = read_source(photo)
        except PhotoError:
            continue
        if min(rgb.shape[:2]) < 64:
            continue
        left, top, right, bottom = box = random_crop(rgb.shape[1], rgb.shape[0], random)
        step = int(random.choice((1, -1)))
        example = make_example(rgb[top:bottom, left:right][:, ::step], random)
        if example is not None:
            view, chroma, superpixels = example
            coarse.append(torch.from_numpy(view.coarse)[None])
            columns["lightness"].append(torch.from_numpy(view.fine * 2 - 1)[None, None])
            columns["chroma"].append(torch.from_numpy(chroma)[None].movedim(-1, 1))
            columns["superpixels"].append(torch.from_numpy(superpixels)[None].movedim(-1, 1))
            origins.append((str(photo), box, step))
    for start in range(0, len(coarse), 4):
        batch = torch.stack(coarse[start : start + 4]).to(backbone.summary.device)
        columns["features"].append(backbone(batch).cpu())
    tensors = {
        name: torch.cat([as_bytes(name, row) for row in rows]).contiguous()
        for name, rows in columns.items()
        if rows
    }
    with replacing(path) as partial:
        save_file(tensors, partial, {"origins": json.dumps(origins)})


class Cache:
    """The examples in a list of shards, read on demand."""

    def __init__(self, shards: Sequence[Path]) -> None:
        self._rows = [(shard, row) for shard in shards for row in range(len(origins_of(shard)))]

    def __len__(self) -> int:
        return len(self._rows)

    def batches(self, wanted: Iterable[Sequence[int]]) -> Iterator[dict[str, Tensor]]:
        """Reads one batch ahead."""
        with ThreadPoolExecutor(1) as reader:
            reading = (reader.submit(self.batch, indices) for indices in wanted)
            for ready, _ in pairwise(chain(reading, [None])):
                assert ready is not None
                yield ready.result()

    def batch(self, indices: Sequence[int]) -> dict[str, Tensor]:
        """Bytes, stacked: features (B, 16, 16, F), lightness (B, 1, 128, 128) in -1..1,
        chroma (B, 2, 128, 128) and superpixels (B, 2, 64, 64). Divide by SCALES."""
        return self.read([self._rows[index] for index in indices], SCALES)

    @staticmethod
    def read(rows: Iterable[Row], names: Iterable[str]) -> dict[str, Tensor]:
        columns: dict[str, list[Tensor]] = {name: [] for name in names}
        for path, row in rows:
            with safe_open(path, "pt") as file:
                for name, column in columns.items():
                    column.append(file.get_slice(name)[row])
        return {name: torch.stack(column) for name, column in columns.items()}
