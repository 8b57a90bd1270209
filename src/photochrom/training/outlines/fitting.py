"""Fitting a small head to masks."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_BATCH = 4


@dataclass(frozen=True)
class Example:
    inputs: list[Tensor]
    target: Tensor
    """(1, C, h, w) in 0..1."""
    weight: Tensor
    """0 where the labels cannot tell, and 1 elsewhere."""


def fit(head: nn.Module, examples: Sequence[Example], epochs: int) -> None:
    """AdamW on cross-entropy and Dice loss. Examples differ in size, so each passes alone."""
    order = [one for _ in range(epochs) for one in random.sample(examples, len(examples))]
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    steps = len(order) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, steps, pct_start=0.1)
    head.train()
    for step in range(steps):
        for example in order[step * _BATCH : (step + 1) * _BATCH]:
            _loss(head(*example.inputs), example).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 2 * _BATCH)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    head.eval()


@torch.inference_mode()
def mean_iou(head: nn.Module, examples: Sequence[Example]) -> list[float]:
    """For each of the head's outputs, over the examples that show it or in which it is found."""
    scores = []
    for example in examples:
        ours, true = head(*example.inputs) > 0, example.target > 0.5
        common, either = ((m * example.weight).sum((0, 2, 3)) for m in (ours & true, ours | true))
        scores.append(common / either)
    return torch.stack(scores).nanmean(0).tolist()


def _loss(logits: Tensor, example: Example) -> Tensor:
    ours, true = logits.sigmoid() * example.weight, example.target * example.weight
    dice = 1 - (2 * (ours * true).sum((2, 3)) + 1) / ((ours + true).sum((2, 3)) + 1)
    return (
        2 * F.binary_cross_entropy_with_logits(logits, example.target, example.weight) + dice.mean()
    )
