"""From folders of photos to a weights file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import Accelerator
from tqdm import tqdm

from photochrom.errors import ControlError, PhotoError
from photochrom.model.config import SHIPPED, Config
from photochrom.model.engine import Model
from photochrom.model.network import Network
from photochrom.model.weights import load_weights, untrained
from photochrom.photo.finding import find_photos
from photochrom.training import photos as stored
from photochrom.training.described import Described
from photochrom.training.frame_objective import FrameObjective
from photochrom.training.loop import WEIGHTS_NAME, Schedule, Source, fit, last_checkpoint
from photochrom.training.object_cache import GROUP, write_objects
from photochrom.training.object_objective import ObjectObjective
from photochrom.training.objective import Objective
from photochrom.training.photos import SHARD, SMALLEST, Stored, digest_of
from photochrom.training.sources import CachedExamples, LiveExamples, cache_files, write_examples

_ENOUGH_CROPS = 2000
_MOST_VIEWS = 8
T = TypeVar("T")


@dataclass(frozen=True)
class ObjectTraining:
    """Asks for MMC's two modules to be trained, in place of the rest."""

    detect: int
    """Objects are sought in at most this many crops."""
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
    if (run / WEIGHTS_NAME).exists() and last_checkpoint(run) is None:
        raise PhotoError(f"{run / WEIGHTS_NAME} exists and would be lost; choose another folder")
    torch.manual_seed(schedule.seed)
    network = untrained(start) if isinstance(start, Config) else load_weights(start or SHIPPED)

    cache = cache_folder or run / "cache"
    photos = _usable_photos(folders, run, cache, accelerator)
    views = views or min(max(_ENOUGH_CROPS // len(photos), 1), _MOST_VIEWS)
    if objects is None:
        objective, source = _whole_frames(network, photos, views, cache, accelerator)
    else:
        assert not isinstance(start, Config)
        crops = (photos * views)[: objects.detect]
        source = _objects(start or SHIPPED, crops, objects.captions, cache, accelerator)
        objective = ObjectObjective(network)
    fit(objective, source, run, schedule, accelerator)
    accelerator.print(run / WEIGHTS_NAME)
    accelerator.end_training()


def _write_missing(
    files: Mapping[Path, T], write: Callable[[Path, T], None], title: str, accelerator: Accelerator
) -> None:
    """The processes share the files of the cache that are not there yet."""
    ours = list(files)[accelerator.process_index :: accelerator.num_processes]
    if missing := [path for path in ours if not path.exists()]:
        for path in tqdm(missing, title, unit="file", disable=not accelerator.is_main_process):
            write(path, files[path])
    accelerator.wait_for_everyone()


def _usable_photos(
    folders: Sequence[Path], run: Path, cache: Path, accelerator: Accelerator
) -> list[Stored]:
    paths = []
    for path, problem in (found for folder in folders for found in find_photos(folder, run)):
        if problem:
            raise PhotoError(problem)
        paths.append(path.resolve())
    groups = (paths[start : start + SHARD] for start in range(0, len(paths), SHARD))
    shards = {stored.shard_path(cache, group): group for group in groups}
    _write_missing(shards, stored.write_shard, "reading photos", accelerator)
    photos = [photo for shard in shards for photo in stored.read_shard(shard)]
    if not photos:
        where = ", ".join(map(str, folders))
        raise PhotoError(f"no colour photos of {SMALLEST} pixels or more in {where}")
    accelerator.print(
        f"Training on {accelerator.num_processes} process(es) with {len(photos)} of "
        f"{len(paths)} photos. Gray, toned and unreadable ones are left out."
    )
    return photos


def _whole_frames(
    network: Network, photos: list[Stored], views: int, cache: Path, accelerator: Accelerator
) -> tuple[Objective, Source]:
    teacher = load_weights(SHIPPED).to(accelerator.device)
    if accelerator.device.type == "cuda":
        source = LiveExamples(photos, teacher, accelerator.device)
        return FrameObjective(network, backbone_learns=True), source
    files = cache_files(photos, views, network, cache)
    _write_missing(
        files,
        lambda path, group: write_examples(path, *group, network, teacher),
        "caching features",
        accelerator,
    )
    return FrameObjective(network, backbone_learns=False), CachedExamples(files)


def _objects(
    weights: Path,
    photos: list[Stored],
    captions: Mapping[str, list[str]],
    cache: Path,
    accelerator: Accelerator,
) -> Source:
    model, files = Model(weights, str(accelerator.device)), {}
    for start in range(0, len(photos), GROUP):
        group = photos[start : start + GROUP]
        name = digest_of(model.fingerprint, start, [(one.shard.name, one.key) for one in group])
        files[cache / f"{name}.objects"] = group
    _write_missing(files, partial(write_objects, model=model), "finding objects", accelerator)
    return Described(files, captions)
