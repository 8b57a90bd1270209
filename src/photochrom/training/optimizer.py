"""Muon for the hidden matrices and AdamW for the rest."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from photochrom.model.config import TAPS
from photochrom.model.hardware import fast_dtype

_WARM_UP = 0.05
_DECAY = 0.7
"""Shares of a run: the rate rises in the first, and falls to nothing in the last."""
_BACKBONE_WARM_UP = 0.08
"""The backbone waits longer, until the layers above it give gradients that mean something."""
_BACKBONE_SHARE = 0.075
_LAYER_DECAY = 0.87
_DISCRIMINATOR_RATE = 3e-4
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315


class Optimizer:
    """Muon reaches a given loss in far fewer steps than AdamW alone, and steps are scarce.

    PyTorch's own Muon always works in bfloat16, which most processors emulate very slowly.
    """

    def __init__(self, model: nn.Module, rate: float) -> None:
        self._rate = rate
        self._values = [value for value in model.parameters() if value.requires_grad]
        self._matrices: dict[torch.Size, list[Tensor]] = defaultdict(list)
        groups = defaultdict(list)
        for name, value in model.named_parameters():
            if value.requires_grad and _is_hidden_matrix(name, value):
                self._matrices[value.shape].append(value)
            elif value.requires_grad:
                is_backbone = "backbone" in name
                decay = 0.05 * (is_backbone and value.ndim == 2 and "scales" not in name)
                groups[_adam_rate(name, rate), decay, is_backbone].append(value)
        self._momenta = [
            values[0].new_zeros(len(values), *shape) for shape, values in self._matrices.items()
        ]
        self._adam = torch.optim.AdamW(
            [
                {"params": values, "peak": peak, "weight_decay": decay, "backbone": is_backbone}
                for (peak, decay, is_backbone), values in groups.items()
            ],
            betas=(0.9, 0.99),
        )

    @torch.no_grad()
    def step(self, step: int, steps: int) -> None:
        progress = (step + 1) / steps
        share = min(progress / _WARM_UP, 1, (1 - step / steps) / _DECAY)
        for values, momentum in zip(self._matrices.values(), self._momenta, strict=True):
            _muon_step(values, momentum, self._rate * share)
        for group in self._adam.param_groups:
            wait = min(progress / _BACKBONE_WARM_UP, 1) if group["backbone"] else 1
            group["lr"] = group["peak"] * share * wait
        self._adam.step()
        for value in self._values:
            value.grad = None

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "muon": self._momenta}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        for momentum, saved in zip(self._momenta, state["muon"], strict=True):
            momentum.copy_(saved)


def _is_hidden_matrix(name: str, value: Tensor) -> bool:
    is_wide = value.ndim > 1 and min(len(value), value[0].numel()) >= 32
    others = "backbone", "discriminator", "odds", "classifier"
    return is_wide and not any(part in name for part in others)


def _adam_rate(name: str, rate: float) -> float:
    if "discriminator" in name:
        return _DISCRIMINATOR_RATE
    if "backbone" in name:
        depth = int(name.split("blocks.")[1].split(".")[0]) + 1 if "blocks." in name else 0
        return rate * _BACKBONE_SHARE * _LAYER_DECAY ** (TAPS[-1] - depth)
    shares = {"codebook": 0.03, ".log_": 2.5, "classifier": 2.5}
    return rate * next((share for part, share in shares.items() if part in name), 0.7)


def _muon_step(values: list[Tensor], momentum: Tensor, rate: float) -> None:
    """Nesterov momentum, orthogonalized by Newton-Schulz iteration, for weights of one shape."""
    gradient = torch.stack([torch.zeros_like(v) if v.grad is None else v.grad for v in values])
    x = gradient.lerp(momentum.lerp_(gradient, 0.05), 0.95).flatten(2)
    is_tall, longest = x.shape[1] > x.shape[2], max(x.shape[1:])
    x = x.mT if is_tall else x
    x = (x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(fast_dtype(x.device))
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    updates = (x.mT if is_tall else x).float().reshape(gradient.shape)
    # Scaled to the size of an AdamW update, and to half of that for a convolution.
    size = rate * longest**0.5 * (0.1 if values[0].ndim == 4 else 0.2)
    torch._foreach_mul_(values, 1 - 0.08 * rate)
    torch._foreach_add_(values, updates.unbind(), alpha=-size)
