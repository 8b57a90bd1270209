"""The training loop: resumable, on one process or several."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import numpy as np
import torch
from accelerate import Accelerator
from safetensors.torch import load_file, save_file
from tqdm import tqdm

from photochrom.errors import ModelError
from photochrom.model.hardware import fast_dtype
from photochrom.photo.atomic import replacing
from photochrom.training.cache import Cache
from photochrom.training.objective import Objective
from photochrom.training.optimizer import Optimizer

WEIGHTS_NAME = "weights.safetensors"
CHECKPOINT_NAME = "checkpoint.safetensors"
_RUN = 8
"""Neighbours on disk that are read together. One by one, reading ahead wastes most of the disk."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    """Examples a step, over all processes together."""
    rate: float
    seed: int = 0
    save_seconds: float = 45


def fit(
    objective: Objective, cache: Cache, run: Path, schedule: Schedule, accelerator: Accelerator
) -> None:
    """Train, or go on from the checkpoint in `run`, and write the weights there."""
    network = objective.to(accelerator.device).network
    optimizer = Optimizer(objective, schedule.rate)
    start = _restore(run / CHECKPOINT_NAME, objective, optimizer)
    model = accelerator.prepare_model(objective)
    dtype = fast_dtype(accelerator.device)
    rank, processes = accelerator.process_index, accelerator.num_processes
    progress = tqdm(
        desc="training", total=schedule.steps, initial=start, disable=rank > 0, smoothing=0.02
    )
    running: dict[str, float] = {}
    saved = monotonic()
    ours = (indices[rank::processes] for indices in _batches(len(cache), schedule, start))
    for step, batch in enumerate(cache.batches(ours), start):
        # A resumed run draws what an unbroken one would, and all processes get equal work.
        torch.manual_seed(hash((schedule.seed, step)))
        terms = model(batch, dtype)
        accelerator.backward(objective.total(terms))
        if not torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0).isfinite():
            raise ModelError("training diverged; run it again with a lower --rate")
        optimizer.step(step, schedule.steps)

        for name in objective.shown:
            value = terms[name].item()
            running[name] = 0.99 * running.get(name, value) + 0.01 * value
        progress.set_postfix({name: f"{v:.4g}" for name, v in running.items()}, refresh=False)
        progress.update()
        if rank == 0 and (
            monotonic() - saved > schedule.save_seconds or step + 1 == schedule.steps
        ):
            _save(run / CHECKPOINT_NAME, objective, optimizer, step + 1)
            network.save(run / WEIGHTS_NAME)
            saved = monotonic()
    progress.close()
    if rank == 0 and start >= schedule.steps:  # a kill may have come between the two files
        network.save(run / WEIGHTS_NAME)
    accelerator.wait_for_everyone()


def _batches(examples: int, schedule: Schedule, start: int) -> Iterator[list[int]]:
    """Every example once an epoch, in an order that depends only on the seed."""
    orders: dict[int, list[int]] = {}
    for step in range(start, schedule.steps):
        indices = []
        for count in range(step * schedule.batch, (step + 1) * schedule.batch):
            epoch, place = divmod(count, examples)
            if epoch not in orders:
                random = np.random.default_rng((schedule.seed, epoch))
                turn = random.permutation(examples // _RUN + 1)[np.arange(examples) // _RUN]
                orders = {epoch: np.lexsort((random.random(examples), turn)).tolist()}
            indices.append(orders[epoch][place])
        yield indices


def _save(path: Path, objective: Objective, optimizer: Optimizer, step: int) -> None:
    tensors = {f"model/{name}": value for name, value in objective.state_dict().items()}
    tensors |= {f"optimizer/{name}": value for name, value in optimizer.state().items()}
    tensors["step"] = torch.tensor(step)
    with replacing(path) as partial:
        save_file({name: value.cpu().contiguous() for name, value in tensors.items()}, partial)


def _restore(path: Path, objective: Objective, optimizer: Optimizer) -> int:
    """Returns the number of steps already done."""
    if not path.exists():
        return 0
    tensors = load_file(path)
    model, state = (
        {name.removeprefix(part): v for name, v in tensors.items() if name.startswith(part)}
        for part in ("model/", "optimizer/")
    )
    try:
        objective.load_state_dict(model)
    except RuntimeError as error:
        raise ModelError(
            f"{path} is of another size of network or kind of training; choose another folder"
        ) from error
    optimizer.restore(state)
    return int(tensors["step"])
