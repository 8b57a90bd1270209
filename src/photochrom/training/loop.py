"""The training loop: resumable, on one process or several."""

import copy
import math
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import torch
from accelerate import Accelerator
from torch import Tensor
from tqdm import tqdm

from photochrom.errors import ModelError
from photochrom.model.network import Network
from photochrom.model.weights import save_weights
from photochrom.training.objective import Objective
from photochrom.training.optimizer import Optimizer

WEIGHTS_NAME = "weights.safetensors"
_CHECKPOINTS = "checkpoints"
"""A folder of Accelerate's saved states, each named by its step."""
Source = Callable[[int, float], object]
"""Draws a batch of so many examples, when a run has come so far from 0 to 1."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    """Examples a step, over all processes together."""
    rate: float
    seed: int = 0
    save_seconds: float = 90


def fit(
    objective: Objective, source: Source, run: Path, schedule: Schedule, accelerator: Accelerator
) -> None:
    """Train, or go on from the checkpoint in `run`, and write the weights there.

    The weights are a moving average of those that train, which is steadier than any one step.
    """
    network = objective.to(accelerator.device).network
    average, optimizer = copy.deepcopy(network), Optimizer(objective, schedule.rate)
    model = accelerator.prepare_model(objective)
    accelerator.register_for_checkpointing(average, optimizer)
    start = _restore(run, accelerator)
    rank, count = accelerator.process_index, math.ceil(schedule.batch / accelerator.num_processes)
    progress = tqdm(desc="training", total=schedule.steps, initial=start, disable=rank > 0)
    running: dict[str, Tensor] = {}
    saved = monotonic()
    for step in range(start, schedule.steps):
        torch.manual_seed(hash((schedule.seed, step, rank)))  # as an unbroken run would draw
        terms = model(source(count, step / schedule.steps))
        accelerator.backward(objective.total(terms))
        if not torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0).isfinite():
            raise ModelError("training diverged; run it again with a lower --rate")
        optimizer.step(step, schedule.steps)
        _update_average(average, network, max(6 / (step + 6), 0.004))

        for name in objective.shown:
            value = terms[name].detach()
            running[name] = running.get(name, value).lerp(value, max(1 / (step - start + 1), 0.02))
        progress.set_postfix({name: f"{v:.3g}" for name, v in running.items()}, refresh=False)
        progress.update()
        is_due = monotonic() - saved > schedule.save_seconds or step + 1 == schedule.steps
        if rank == 0 and is_due:
            _save(run, accelerator, step + 1)
            save_weights(average, run / WEIGHTS_NAME)
            saved = monotonic()
    progress.close()
    if rank == 0 and start >= schedule.steps:  # a kill may have come between the two files
        save_weights(average, run / WEIGHTS_NAME)
    accelerator.wait_for_everyone()


@torch.no_grad()
def _update_average(average: Network, network: Network, share: float) -> None:
    slow, fast = (
        [v.data for v in one.parameters() if v.requires_grad] for one in (average, network)
    )
    torch._foreach_lerp_(slow, fast, share)


def last_checkpoint(run: Path) -> Path | None:
    return max((run / _CHECKPOINTS).glob("[0-9]*"), key=lambda path: int(path.name), default=None)


def _save(run: Path, accelerator: Accelerator, step: int) -> None:
    """A checkpoint gets its name only when it is whole, so a kill never leaves half of one."""
    partial, older = run / _CHECKPOINTS / "partial", last_checkpoint(run)
    accelerator.save_state(str(partial))
    partial.rename(partial.with_name(str(step)))
    if older:
        shutil.rmtree(older)


def _restore(run: Path, accelerator: Accelerator) -> int:
    """Returns the number of steps already done."""
    if (path := last_checkpoint(run)) is None:
        return 0
    try:
        accelerator.load_state(str(path))
    except (RuntimeError, IndexError, ValueError) as error:
        raise ModelError(
            f"{path} is of another size of network or kind of training; choose another folder"
        ) from error
    return int(path.name)
