"""Pretrained transformers, rebuilt from their weights for inference alone.

They are written out here because importing `transformers` takes longer than colorizing ten
photos. The tests compare them with that library's.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.attention import attend

State = dict[str, Tensor]
_HEAD = 64


def linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter(weight, False), nn.Parameter(bias, False)
    return layer


def pair(state: State, *names: str) -> tuple[Tensor, Tensor]:
    """The weights and the biases of some layers, stacked."""
    weight, bias = (torch.cat([state[f"{n}.{kind}"] for n in names]) for kind in ("weight", "bias"))
    return weight, bias


def plain_norm(state: State, name: str, epsilon: float = 1e-5) -> nn.LayerNorm:
    weight, bias = pair(state, name)
    norm = nn.LayerNorm(len(weight), epsilon)
    norm.load_state_dict({"weight": weight, "bias": bias})
    return norm


def gray_patches(
    weight: Tensor, bias: Tensor, mean: tuple[float, ...], deviation: tuple[float, ...]
) -> nn.Linear:
    """A patch embedding for normalized RGB, as one for gray in 0..1."""
    weight = weight / torch.tensor(deviation)[:, None, None]
    shift = (weight * torch.tensor(mean)[:, None, None]).sum((1, 2, 3))
    return linear(weight.sum(1).flatten(1), bias - shift)


@dataclass(frozen=True)
class Layout:
    """What a family of models calls the parts of a block."""

    norms: tuple[str, str]
    qkv: tuple[str, str, str]
    mix: str
    activation: Callable[[Tensor], Tensor]
    epsilon: float
    scales: tuple[str, str] | None = None


class Block(nn.Module):
    """A pre-norm block, with the gains of its norms and layer scales folded into its products."""

    def __init__(self, state: State, prefix: str, layout: Layout) -> None:
        super().__init__()
        self.layout = layout

        def after_norm(half: int, *names: str) -> nn.Linear:
            gain, shift = pair(state, prefix + layout.norms[half])
            weight, bias = pair(state, *(prefix + name for name in names))
            bias = bias + weight @ shift
            return linear(weight.mul_(gain), bias)

        def before_scale(half: int, name: str) -> nn.Linear:
            weight, bias = state[f"{prefix}{name}.weight"], state[f"{prefix}{name}.bias"]
            if layout.scales is None:
                return linear(weight, bias)
            gain = state[prefix + layout.scales[half]]
            return linear(weight * gain[:, None], bias * gain)

        self.qkv = after_norm(0, *layout.qkv)
        for part in self.qkv.parameters():
            part[: self.qkv.in_features] *= _HEAD**-0.5
        self.mix = before_scale(0, layout.mix)
        self.expand = after_norm(1, "mlp.fc1")
        self.reduce = before_scale(1, "mlp.fc2")

    def forward(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        qkv = self.qkv(F.layer_norm(x, x.shape[-1:], eps=self.layout.epsilon))
        q, k, v = qkv.unflatten(-1, (3, -1, _HEAD)).permute(2, 0, 3, 1, 4)
        x = x + self.mix(attend(q, k, v, bias))
        hidden = self.expand(F.layer_norm(x, x.shape[-1:], eps=self.layout.epsilon))
        out: Tensor = x + self.reduce(self.layout.activation(hidden))
        return out
