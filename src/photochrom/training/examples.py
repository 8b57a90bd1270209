"""From colour photos to a batch of training examples, as tensor operations on any device."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from photochrom.model.config import FINE, PATCH
from photochrom.model.layers import stretched
from photochrom.model.levels import Levels
from photochrom.model.network import Network
from photochrom.model.view import blur_for
from photochrom.training.ageing import aged, mounted
from photochrom.training.photos import SIDE
from photochrom.training.tensors import Chance, blurred, linear_of, split, warped

Grid = tuple[int, int]
"""Rows and columns of cells."""
_OLD_SHARE = 0.5
_MOST_ENLARGED = 1.75
_TAUGHT_SHARE = 1 / 8


@dataclass(frozen=True)
class Seen:
    """What the gray encoder is given."""

    coarse: Tensor
    """Lightness (B, 1, 14R, 14C), or the frozen backbone's features (B, R, C, FEATURES) of it."""
    fine: Tensor
    """Lightness (B, 1, 8R, 8C)."""

    @classmethod
    def of(cls, lightness: Tensor) -> "Seen":
        fine = stretched(lightness, [side // PATCH * FINE for side in lightness.shape[2:]])
        coarse = blurred(lightness, blur_for(1))
        return cls(*map(Levels.of(coarse), (coarse, fine)))

    def features(self, network: Network) -> Tensor:
        is_lightness = self.coarse.shape[1] == 1
        features: Tensor = network.backbone(self.coarse) if is_lightness else self.coarse
        return features


@dataclass(frozen=True)
class Examples:
    seen: Seen
    chroma: Tensor
    """The truth (B, 2, 8R, 8C)."""
    trimmed: Seen
    """The same prints, less a few pixels at their edges."""
    trim: Tensor
    """(B, 2, 3): the affine map from places in `trimmed` to places in `seen`."""
    materials: Tensor
    """(B, R, C, materials): the teacher's probabilities, or zeros where it was not asked."""
    meaning: Tensor
    """(T, R, C, FEATURES): the teacher's features of the first T examples. T may be 0."""


@torch.no_grad()
def make_examples(rgb: Tensor, sizes: Tensor, grid: Grid, teacher: Network) -> Examples:
    """One random crop of each photo, from `photos.load`.

    The `teacher` sees some of them before they are aged. It labels their materials, and its
    features keep a backbone that learns from forgetting what things are.
    """
    chance, size = Chance(len(rgb), rgb.device), [side * PATCH for side in grid]
    linear = linear_of(warped(rgb, random_crops(sizes, grid), size, "bicubic").clamp(0, 1))
    lightness, chroma = split(linear)
    old = chance.sometimes(_OLD_SHARE)
    tone, shown = mounted(aged(linear, old), old)
    seen, trim = Seen.of(tone), _trims(len(rgb), grid, rgb.device)

    taught = math.ceil(len(rgb) * _TAUGHT_SHARE)
    clean = Seen.of(tone.lerp(lightness, shown)[:taught])
    meaning = teacher.backbone(clean.coarse).float()
    materials = rgb.new_zeros(len(rgb), *grid, teacher.materials.out_features)
    materials[:taught] = teacher.materials(meaning).softmax(-1)
    trimmed = Seen.of(warped(tone, trim, size, "bicubic"))
    truth = stretched(chroma * shown, seen.fine.shape[2:])
    return Examples(seen, truth, trimmed, trim, materials, meaning)


def random_crops(sizes: Tensor, grid: Grid) -> Tensor:
    """Affine maps (B, 2, 3) to crops of the grid's shape: some mirrored, some slightly turned."""
    chance, (width, height) = Chance(len(sizes), sizes.device, axes=1), sizes.T
    aspect = grid[1] / grid[0] * chance.between(-0.1, 0.1).exp()
    tallest = torch.minimum(height, width / aspect)
    stored = tallest * (SIDE / height).clamp(max=1)  # sharper photos may be cropped closer
    least = (grid[0] * PATCH / (_MOST_ENLARGED * stored)).clamp(0.5, 0.9)
    down = tallest * (least + (1 - least) * chance.between() ** 0.8)
    x_scale, y_scale = down * aspect / width, down / height
    turn = chance.between(-0.07, 0.07) * chance.sometimes(0.4)
    mirrored = x_scale * (1 - 2 * chance.sometimes(0.5))
    x = mirrored, turn * down / width, (1 - x_scale) * chance.between(-1, 1)
    y = -turn * mirrored * width / height, y_scale, (1 - y_scale) * chance.between(-1, 0.85)
    return torch.stack([*x, *y], 1).view(-1, 2, 3)


def _trims(count: int, grid: Grid, device: torch.device) -> Tensor:
    """Affine maps (B, 2, 3) that cut up to half a cell from each edge."""
    cells = torch.tensor(grid[::-1]).to(device, non_blocking=True)
    before, after = torch.rand(2, count, 2, device=device) / cells
    scale, offset = 1 - (before + after) / 2, (before - after) / 2
    return torch.cat([torch.diag_embed(scale), offset[..., None]], -1)
