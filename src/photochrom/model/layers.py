"""Building blocks that the trained parts share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.attention import SelfAttention
from photochrom.model.config import Config
from photochrom.model.points import grid_distances

COLOR_FEATURES = 5


def color_features(chroma: Tensor) -> Tensor:
    """Chroma (..., 2) with its length and its hue: (..., COLOR_FEATURES)."""
    length = (chroma.square().sum(-1, keepdim=True) + 1e-5).sqrt()
    return torch.cat([4 * chroma, 4 * length - 0.5, chroma / (length + 0.04)], -1)


def norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


def zero_init(*layers: nn.Module) -> None:
    """Start these layers at zero, so that they add nothing until they have learned."""
    for layer in layers:
        for part in layer.parameters():
            nn.init.zeros_(part)


def enlarged(image: Tensor, factor: int) -> Tensor:
    out: Tensor = F.interpolate(image, scale_factor=factor, mode="bilinear")
    return out


def stretched(maps: Tensor, size: Sequence[int]) -> Tensor:
    """Maps (B, D, H, W) at another height and width."""
    shrinks = size[0] < maps.shape[2] or size[1] < maps.shape[3]
    out: Tensor = F.interpolate(maps.float(), tuple(size), mode="bilinear", antialias=shrinks)
    return out


def rows_of(image: Tensor) -> Tensor:
    """Maps (B, C, H, W) as one row a pixel: (B, H * W, C)."""
    return image.movedim(1, -1).flatten(1, 2)


def maps_of(rows: Tensor, size: tuple[int, int]) -> Tensor:
    """The inverse of `rows_of`, for `size` (H, W)."""
    return torch.unflatten(rows, 1, size).movedim(-1, 1)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = conv(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = x + self.conv(F.relu(x))
        return out


def attention_bias(heads: int, rows: int, columns: int, like: Tensor) -> Tensor:
    """Attention biases (heads, N, N). They need no table of positions, so any grid works."""
    falloff = 8 * torch.linspace(1, 0, heads, device=like.device) ** 2.5
    distances = grid_distances(rows, columns, like.device).sqrt()
    return -falloff[:, None, None].to(like.dtype) * distances.to(like.dtype)


class _Layer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention, self.activation = SelfAttention(heads), nn.GELU()
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.expand = nn.Linear(width, 4 * width)
        self.reduce = nn.Linear(4 * width, width)
        # Equal queries and keys make a cell attend to its likes from the first step.
        self.qkv.weight.data[width : 2 * width] = self.qkv.weight.data[:width]
        zero_init(self.mix, self.reduce)

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        x = x + self.mix(self.attention(self.qkv(norm(x)), bias))
        out: Tensor = x + self.reduce(self.activation(self.expand(norm(x))))
        return out


class Layers(nn.ModuleList):
    """Transformer layers on cells (B, N, width). Their output is normalized."""

    def __init__(self, count: int, config: Config) -> None:
        super().__init__(_Layer(config.width, config.heads) for _ in range(count))

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        for layer in self:
            x = layer(x, bias)
        return norm(x)
