"""One thing in each example, outlined by its true colour, and repainting it."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from photochrom.model.layers import enlarged, rows_of
from photochrom.training.tensors import Chance, halved, length, weighted_draw

_GROWTH = 40
"""Steps of the flood fill, each of half a cell."""
_LARGEST_SHARE = 0.35
"""More of a photo than this is its background, or its light."""


def smoothed(maps: Tensor) -> Tensor:
    return F.avg_pool2d(maps, 3, 1, 1, count_include_pad=False)


def flatness(chroma: Tensor) -> Tensor:
    """(B, H * W) in 0..1: high where the colour is even, which is where people click."""
    smooth = smoothed(chroma)
    roughness = smoothed(length(chroma - smooth)) / (0.006 + 0.1 * length(smooth))
    return (1 / (1 + roughness**4)).flatten(1)


def _compare(chroma: Tensor, color: Tensor) -> tuple[Tensor, Tensor]:
    """For each pixel, how many times `color` (B, 2, 1, 1) it has, and whether in the same hue."""
    size = length(color)
    along = (chroma * color).sum(1, keepdim=True) / size
    across = (chroma * color.flip(1)).diff(dim=1).abs() / size
    return along / size, ((0.02 + 0.3 * along - across) / (0.01 + 0.1 * size)).sigmoid()


@dataclass(frozen=True)
class Thing:
    """Maps are (B, 1, 4R, 4C)."""

    seed: Tensor
    """(B, 1): the index of one of its pixels."""
    color: Tensor
    """(B, 2, 1, 1): the chroma there."""
    surroundings: Tensor
    """The pixels that are connected to the seed through that colour, and a rim around them."""
    mask: Tensor

    @classmethod
    def find(cls, truth: Tensor) -> "Thing":
        """A flood fill in the true chroma (B, 2, 8R, 8C), from a random colourful spot."""
        chroma = halved(truth)
        smooth = smoothed(chroma)
        seed = weighted_draw(flatness(chroma) * (length(smooth).flatten(1) + 0.02) ** 1.5, 1)
        color = smooth.flatten(2).take_along_dim(seed[:, None], 2)[..., None]
        amount, same_hue = _compare(smooth, color)
        alike = same_hue * ((amount - 0.42) / 0.07).sigmoid() * ((2.4 - amount) / 0.2).sigmoid()
        passable = halved(alike) > 0.4
        start = torch.zeros_like(alike).flatten(1).scatter(1, seed, 1.0).view_as(alike)
        filled = F.max_pool2d(F.max_pool2d(start, 2), 3, 1, 1)
        for _ in range(_GROWTH):
            filled = F.max_pool2d(filled * passable, 3, 1, 1)
        surroundings = enlarged(filled, 2)
        return cls(seed, color, surroundings, alike * surroundings)

    @property
    def is_object(self) -> Tensor:
        """(B, 1, 1, 1)."""
        return self.mask.mean((2, 3), keepdim=True) < _LARGEST_SHARE

    @property
    def colorful_mask(self) -> Tensor:
        """Nothing for a gray thing, whose outline a colour cannot tell."""
        return self.mask * (length(self.color) > 0.07)

    def repaint(self, truth: Tensor, lightness: Tensor, wanted: Tensor) -> Tensor:
        """`truth`, with the thing in a random colour in some of the `wanted` (B, 1, 1, 1) examples.

        That teaches that a hint need not be likely, and says nothing of the light. Dull warm
        colours are left alone, since they are often skin. `lightness` is at the size of `truth`.
        """
        chance = Chance(len(truth), truth.device)
        hue = torch.atan2(self.color[:, 1:], self.color[:, :1]).rad2deg()
        least = torch.where((hue > 22) & (hue < 95), 0.27, 0.09)
        wanted = wanted & (length(self.color) > least) & self.is_object
        tone = rows_of(halved(lightness))[..., 0].gather(1, self.seed)[..., None, None]
        room = torch.minimum(0.06 + 0.8 * tone, 0.08 + 1.2 * (1 - tone))
        angle = chance.between(0, 2 * math.pi)
        new = chance.between(0.03, 0.43).minimum(room) * torch.cat([angle.cos(), angle.sin()], 1)

        amount, same_hue = _compare(halved(truth), self.color)
        present = same_hue.sqrt() * ((amount - 0.12) / 0.2).clamp(0, 1) * self.surroundings
        share = enlarged(amount.clamp(0, 2.2) * present * wanted, 2)
        off_hue = truth - enlarged(amount, 2) * self.color
        return truth + share * (new - self.color) - 0.7 * share.clamp(max=1) * off_hue
