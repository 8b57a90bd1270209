"""Muon for the hidden matrices and AdamW for the rest, with state that is plain tensors."""

import torch
from torch import Tensor, nn

_WARM_UP = 60
_DECAY_SHARE = 0.6


class Optimizer:
    """Muon reaches a given loss in far fewer steps than AdamW alone, and steps are scarce."""

    def __init__(self, model: nn.Module, rate: float) -> None:
        self._named = {n: value for n, value in model.named_parameters() if value.requires_grad}
        self._rate = rate
        hidden = {
            name: value
            for name, value in self._named.items()
            if value.ndim > 1 and min(len(value), value[0].numel()) >= 32
            if not any(part in name for part in ("discriminator", "odds", "classifier"))
        }
        # Muon takes only matrices, so it steps flat views of the convolutions' kernels.
        self._flat = [(value, _as_matrix(value.data)) for value in hidden.values()]
        rest = [value for name, value in self._named.items() if name not in hidden]
        slow = [v for n, v in self._named.items() if "codebook" in n or "discriminator" in n]
        fast = [v for n, v in self._named.items() if ".log_" in n or "classifier" in n]
        special = {id(value) for value in slow + fast}
        groups = [
            {"params": [value for value in rest if id(value) not in special], "scale": 0.8},
            {"params": slow, "scale": 0.1},
            {"params": fast, "scale": 3.0},
        ]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.Muon(
                [{"params": [flat for _, flat in self._flat], "scale": 1.0}],
                weight_decay=0.05,
                ns_steps=4,
                adjust_lr_fn="match_rms_adamw",
            ),
            torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True),
        ]

    def step(self, step: int, steps: int) -> None:
        """Warm up, hold the rate, then let it fall to nothing at `steps`."""
        share = min((step + 1) / _WARM_UP, 1, (steps - step) / (steps * _DECAY_SHARE))
        for value, flat in self._flat:
            flat.grad = None if value.grad is None else _as_matrix(value.grad)
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = self._rate * share * group["scale"]
            part.step()
        for value in self._named.values():
            value.grad = None

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": value
            for number, part in enumerate(self._parts)
            for index, values in part.state_dict()["state"].items()
            for name, value in values.items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        saved = [part.state_dict() for part in self._parts]
        for key, value in state.items():
            number, index, name = key.split(".")
            saved[int(number)]["state"].setdefault(int(index), {})[name] = value
        for part, values in zip(self._parts, saved, strict=True):
            part.load_state_dict(values)
        # Fused AdamW pairs a moment with its kernel by memory order.
        for value, moments in self._parts[1].state.items():
            for name in ("exp_avg", "exp_avg_sq"):
                moments[name] = torch.empty_like(value).copy_(moments[name])


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view, given that kernels are stored with their channels last."""
    return kernel.movedim(1, -1).flatten(1)
