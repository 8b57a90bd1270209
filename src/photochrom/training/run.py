"""From folders of photos to a weights file."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from tqdm import tqdm

from photochrom.errors import ControlError, PhotoError
from photochrom.model.backbone import Backbone
from photochrom.model.config import SHIPPED, Config
from photochrom.model.engine import Model
from photochrom.model.hardware import fast_dtype
from photochrom.model.network import Network
from photochrom.photo.finding import find_photos
from photochrom.training.cache import SHARD, Cache, shard_path, write_shard
from photochrom.training.described import Described, rare_rows
from photochrom.training.loop import CHECKPOINT_NAME, WEIGHTS_NAME, Schedule, fit
from photochrom.training.object_cache import objects_path, write_objects
from photochrom.training.object_objective import ObjectObjective
from photochrom.training.objective import FrameObjective

_ENOUGH_CROPS = 2000
_MOST_VIEWS = 8


@dataclass(frozen=True)
class ObjectTraining:
    """Asks for MMC's two modules to be trained, in place of the rest."""

    detect: int
    """Objects are sought in about this many of the crops."""
    captions: Mapping[str, list[str]] = field(default_factory=dict)
    """By file name."""


def train(
    folders: Sequence[Path],
    run: Path,
    start: Config | Path | None,
    schedule: Schedule,
    cache_folder: Path | None = None,
    views: int | None = None,
    objects: ObjectTraining | None = None,
) -> None:
    """`start` is a size to train from nothing, or weights to go on from; None is the shipped."""
    # Apple's GPU lacks gradients that training needs.
    accelerator = Accelerator(cpu=not torch.cuda.is_available())
    if schedule.batch < accelerator.num_processes or schedule.rate <= 0 or schedule.seed < 0:
        raise ControlError(
            "the batch needs a photo a process, and the rate and seed must be positive"
        )
    if objects and isinstance(start, Config):
        raise ControlError("--objects builds on trained weights, so it cannot start from --scratch")
    if (run / WEIGHTS_NAME).exists() and not (run / CHECKPOINT_NAME).exists():
        raise PhotoError(f"{run / WEIGHTS_NAME} exists and would be lost; choose another folder")
    torch.manual_seed(schedule.seed)
    network = Network(start) if isinstance(start, Config) else Network.load(start or SHIPPED)

    photos = []
    for path, problem in (found for folder in folders for found in find_photos(folder, run)):
        if problem:
            raise PhotoError(problem)
        photos.append(path.resolve())
    views = views or min(max(_ENOUGH_CROPS // max(len(photos), 1), 1), _MOST_VIEWS)
    shards = _cached(photos, views, cache_folder or run / "cache", accelerator)
    cache = Cache(shards)
    if not len(cache):
        raise PhotoError(f"no colour photos of 64 pixels or more in {', '.join(map(str, folders))}")
    accelerator.print(
        f"Training on {accelerator.num_processes} process(es) with {len(cache)} crops of "
        f"{len(photos)} photos. Gray, toned and unreadable ones are left out."
    )
    if objects is None:
        fit(FrameObjective(network), cache, run, schedule, accelerator)
    else:
        assert not isinstance(start, Config)
        cache = _described(shards, objects, start or SHIPPED, accelerator)
        fit(ObjectObjective(network), cache, run, schedule, accelerator)
    accelerator.print(run / WEIGHTS_NAME)
    accelerator.end_training()


def _cached(photos: list[Path], views: int, folder: Path, accelerator: Accelerator) -> list[Path]:
    groups = [photos[start : start + SHARD] for start in range(0, len(photos), SHARD)]
    shards = [(shard_path(folder, group, view), group) for view in range(views) for group in groups]
    ours = shards[accelerator.process_index :: accelerator.num_processes]
    if missing := [(path, group) for path, group in ours if not path.exists()]:
        backbone = Backbone().to(accelerator.device, fast_dtype(accelerator.device))
        quiet = not accelerator.is_main_process
        for path, group in tqdm(missing, "caching features", unit="shard", disable=quiet):
            write_shard(path, group, backbone)
    accelerator.wait_for_everyone()
    return [path for path, _ in shards]


def _described(
    shards: list[Path], objects: ObjectTraining, weights: Path, accelerator: Accelerator
) -> Described:
    order = np.random.default_rng(0).permutation(len(shards))
    detected = [shards[index] for index in order[: math.ceil(objects.detect / SHARD)]]
    ours = slice(accelerator.process_index, None, accelerator.num_processes)
    engine, quiet = Model(weights, accelerator.device), not accelerator.is_main_process
    missing = [shard for shard in detected[ours] if not objects_path(shard).exists()]
    for shard in tqdm(missing, "finding objects", unit="shard", disable=quiet):
        write_objects(shard, engine)
    for shard in tqdm(shards[ours], "finding settings", unit="shard", disable=quiet):
        rare_rows(shard)
    accelerator.wait_for_everyone()
    described = Described(shards, detected, objects.captions)
    if not described.objects:
        raise PhotoError("no objects were found in the photos")
    return described
