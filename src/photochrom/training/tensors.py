"""Colour and filters on batches of maps (B, C, H, W), on any device and with gradients.

The colour space is that of `photo.color`, which has it in NumPy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import functional as F

from photochrom.photo import color
from photochrom.photo.color import Floats

T = TypeVar("T")


def mixed(maps: Tensor, matrix: Floats) -> Tensor:
    """Each pixel's channels, times a `matrix` (outputs, C)."""
    weights = torch.tensor(matrix, dtype=maps.dtype).to(maps.device, non_blocking=True)
    return torch.unflatten(weights @ maps.flatten(2), 2, maps.shape[2:])


def linear_of(srgb: Tensor) -> Tensor:
    return torch.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)


def lightness_of(luminance: Tensor) -> Tensor:
    return torch.where(luminance > 0.008856, 1.16 * luminance ** (1 / 3) - 0.16, 9.033 * luminance)


def split(linear: Tensor) -> tuple[Tensor, Tensor]:
    """Linear RGB to lightness (B, 1, H, W) and chroma (B, 2, H, W)."""
    lightness = lightness_of(mixed(linear, color.LUMINANCE[None]))
    # The offset is a little flare, without which the noise in a shadow has a vivid hue.
    oklab = mixed((mixed(linear, color.RGB_TO_CONES) + 1e-3) ** (1 / 3), color.CONES_TO_OKLAB)
    return lightness, oklab[:, 1:] * (color.CHROMA_SCALE * lightness / oklab[:, :1])


def length(chroma: Tensor, axis: int = 1) -> Tensor:
    """Keeps the axis, and has a gradient at gray. A sum over two channels would be slower."""
    a, b = chroma.split(1, axis)
    return torch.sqrt(a * a + b * b + 2e-5)


def blurred(maps: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur."""
    down, across = (
        (-0.5 * ((index[:, None] - index) / sigma) ** 2).softmax(1)
        for index in (torch.arange(side, device=maps.device) for side in maps.shape[2:])
    )
    return down @ maps @ across.T


def halved(maps: Tensor) -> Tensor:
    return F.avg_pool2d(maps, 2)


def warped(maps: Tensor, affine: Tensor, size: Sequence[int], mode: str = "bilinear") -> Tensor:
    """`affine` (B, 2, 3) takes the places of the result, in -1..1, to those of `maps`."""
    places = F.affine_grid(affine, [len(maps), 1, *size], align_corners=False)
    return F.grid_sample(maps, places, mode, "reflection", align_corners=False)


def weighted_draw(weights: Tensor, count: int) -> Tensor:
    """Indices (B, count) into `weights` (B, N). Unlike `multinomial`, it never stalls a GPU."""
    sums = weights.cumsum(1)
    wanted = torch.rand(len(sums), count, device=sums.device) * sums[:, -1:]
    return torch.searchsorted(sums, wanted).clamp(max=sums.shape[1] - 1)


def examples_of(batch: T, which: slice) -> T:
    """Some examples of a dataclass whose fields are tensors, or more such dataclasses."""
    parts = vars(batch).values()
    return type(batch)(
        *(x[which] if isinstance(x, Tensor) else examples_of(x, which) for x in parts)
    )


def joined(*batches: T) -> T:
    """Such dataclasses, as one batch."""
    first: Any = batches[0]
    columns = ([getattr(batch, field.name) for batch in batches] for field in fields(first))
    whole: T = type(first)(
        *(torch.cat(c) if torch.is_tensor(c[0]) else joined(*c) for c in columns)
    )
    return whole


@dataclass(frozen=True)
class Chance:
    """Random values for each of `count` examples, with `axes` axes so that they broadcast."""

    count: int
    device: torch.device
    axes: int = 4

    def between(self, low: float = 0, high: float = 1) -> Tensor:
        shape = self.count, *[1] * (self.axes - 1)
        return low + (high - low) * torch.rand(shape, device=self.device)

    def sometimes(self, share: float) -> Tensor:
        """1 for that share of the examples, and 0 for the rest."""
        return (self.between() < share).float()

    def log_uniform(self, most: float) -> Tensor:
        """Whole numbers from 1 to `most`, of which small ones are common."""
        return torch.pow(most, self.between()).floor()

    def noise(self, coarse: Sequence[int], size: Sequence[int], mode: str = "bilinear") -> Tensor:
        """Gaussian noise (count, 1, *size), as smooth as if it had the size `coarse`."""
        values = torch.randn(self.count, 1, *coarse, device=self.device)
        smooth: Tensor = F.interpolate(values, tuple(size), mode=mode)
        return smooth
