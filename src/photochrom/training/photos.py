"""The training photos, reduced once and kept in shards, so that a step reads them quickly."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
import torch
from safetensors import safe_open
from safetensors.numpy import save_file
from torch import Tensor

from photochrom.errors import PhotoError
from photochrom.photo.atomic import replacing
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.reading import read_photo
from photochrom.photo.toning import untoned
from photochrom.photo.writing import to_8_bits

SHARD = 256
"""Photos in a file. A killed run loses at most one."""
SIDE = 448
"""Every photo is stored as a square of this many pixels, so that a batch is one tensor."""
SMALLEST = 64
_LEAST_COLOR = 0.02


@dataclass(frozen=True)
class Stored:
    """One usable photo."""

    shard: Path
    key: str
    name: str
    size: tuple[int, int]
    """Its true width and height."""
    weight: float
    """How often to train on it, from 0 to about 1."""

    def pixels(self) -> Pixels:
        """sRGB (SIDE, SIDE, 3)."""
        with safe_open(self.shard, "np") as file:
            return np.asarray(simplejpeg.decode_jpeg(file.get_tensor(self.key)), np.uint8)


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def shard_path(folder: Path, photos: Sequence[Path]) -> Path:
    """Named after what it holds, so that a changed photo is never served from an old shard."""
    stamps = ((str(photo), photo.stat().st_size, photo.stat().st_mtime_ns) for photo in photos)
    return folder / f"{digest_of(*stamps)}.photos"


def write_shard(path: Path, photos: Sequence[Path]) -> None:
    """Unreadable, tiny and monochrome photos are left out."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        usable = [one for one in pool.map(_reduced, photos) if one]
    files = {str(key): np.frombuffer(jpeg, np.uint8) for key, (jpeg, _) in enumerate(usable)}
    with replacing(path) as partial:
        save_file(files, partial, {"photos": json.dumps([about for _, about in usable])})


def read_shard(path: Path) -> list[Stored]:
    with safe_open(path, "np") as file:
        listed = json.loads(file.metadata()["photos"])
    return [
        Stored(path, str(key), name, (width, height), weight)
        for key, (name, width, height, weight) in enumerate(listed)
    ]


def load(photos: Sequence[Stored], device: torch.device) -> tuple[Tensor, Tensor]:
    """sRGB (B, 3, SIDE, SIDE) in 0..1, and the true widths and heights (B, 2)."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        pixels = torch.from_numpy(np.stack(list(pool.map(Stored.pixels, photos))))
    sizes = torch.tensor([photo.size for photo in photos], dtype=torch.float32)
    return pixels.to(device).movedim(-1, 1) / 255, sizes.to(device)


def _reduced(path: Path) -> tuple[bytes, tuple[str, int, int, float]] | None:
    try:
        photo = read_photo(path).within(4 * SIDE**2)
    except PhotoError:
        return None
    if min(photo.size) < SMALLEST or not (weight := _weight(*photo.colors((48, 48)))):
        return None
    method = cv2.INTER_AREA if min(photo.size) >= SIDE else cv2.INTER_LANCZOS4
    square = cv2.resize(to_8_bits(photo.rgb()), (SIDE, SIDE), interpolation=method)
    return simplejpeg.encode_jpeg(square, 92), (path.name, *photo.size, weight)


def _weight(lightness: Floats, chroma: Floats) -> float:
    """0 for a gray or toned photo, since a model that learns from those answers in sepia.

    It is low for a dull photo, and for one whose every part has a colour cast.
    """
    strength = np.linalg.norm(chroma, axis=-1)
    color = float(np.sqrt(2 * np.square(untoned(lightness, chroma)).mean()))
    if color < _LEAST_COLOR + 0.04 * np.median(strength):
        return 0
    cast = np.percentile(strength[lightness >= np.median(lightness)], 5)
    return float(np.clip(color / 0.07, 0.3, 1.1) * np.clip(1.25 - cast / 0.14, 0.25, 1))
