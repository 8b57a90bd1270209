"""The trained half of the gray encoder: continuous gray features for cells and for pixels."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.backbone import FEATURES
from photochrom.model.config import Config
from photochrom.model.layers import (
    Layers,
    Residual,
    attention_bias,
    enlarged,
    maps_of,
    mlp,
    rows_of,
    zero_init,
)
from photochrom.model.points import centres, grid_distances, squared_distances

SUBCELLS = 4
"""Pixels along the side of a cell in the maps below, and in the decoder's output."""
AFFINITY = 24


@dataclass(frozen=True)
class GrayFeatures:
    """All that the network knows of a gray photo of N = R x C cells. It is computed once."""

    cells: Tensor
    """(B, N, width), for the transformer."""
    pixels: Tensor
    """(B, channels, 4R, 4C), for the decoder."""
    traits: Tensor
    """(B, 2 channels, 4R, 4C), for spreading hints."""
    affinity: Tensor
    """(B, AFFINITY, 4R, 4C): pixels that are close in this space share their colour."""
    lightness: Tensor
    """(B, 1, 8R, 8C) in 0..1."""
    dissimilarity: Tensor
    """(B, N, N): a squared distance, near 0 for two cells of one object and 4 or more otherwise."""
    attention_bias: Tensor
    """(B, heads, N, N): the bias of attention."""

    @property
    def grid(self) -> tuple[int, int]:
        return self.pixels.shape[2] // SUBCELLS, self.pixels.shape[3] // SUBCELLS

    def object_weights(self) -> Tensor:
        """(B, N, N): for each cell, weights that average over the cells of its object."""
        return (-0.8 * self.dissimilarity).softmax(-1)


class GrayEncoder(nn.Module):
    """A small U-Net on the lightness, with a transformer on the backbone's features inside."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        fine, middle, coarse = (config.channels * factor for factor in (1, 2, 4))
        self.heads = config.heads
        self.down_fine = nn.Sequential(nn.Conv2d(2, fine, 4, 2, 1), Residual(fine))
        self.down_middle = nn.Sequential(nn.Conv2d(fine, middle, 2, 2), Residual(middle))
        self.down_coarse = nn.Sequential(nn.ReLU(), nn.Conv2d(middle, coarse, 2, 2))
        self.to_cells = nn.Linear(FEATURES, config.width)
        self.texture_to_cells = nn.Linear(coarse + 2, config.width)
        self.context = Layers(config.gray_layers, config)
        self.to_meaning = nn.Linear(FEATURES, 2 * coarse)
        self.cells_to_meaning = mlp(config.width, 2 * coarse, 2 * coarse)
        self.up_coarse = mlp(3 * coarse, 4 * coarse, 4 * middle)
        self.up_middle = nn.Sequential(Residual(middle), Residual(middle))
        self.narrow = nn.Conv2d(middle, fine, 1)
        self.up_fine = nn.Sequential(Residual(fine), Residual(fine))
        self.cell_affinity = nn.Linear(2 * coarse, AFFINITY)
        self.pixel_affinity = nn.Conv2d(fine, AFFINITY, 1)
        self.cell_traits = nn.Linear(2 * coarse, middle)
        self.pixel_traits = nn.Conv2d(fine, middle, 1)
        zero_init(self.cells_to_meaning[-1])

    def forward(self, features: Tensor, lightness: Tensor) -> GrayFeatures:
        """`features` (B, R, C, FEATURES) and `lightness` (B, 1, 8R, 8C) in 0..1."""
        batch, rows, columns, _ = features.shape
        features, grid = features.flatten(1, 2), (rows, columns)
        local = F.avg_pool2d(lightness, 5, 1, 2, count_include_pad=False)
        tones = torch.cat([4 * lightness - 2, 12 * (lightness - local)], 1)
        fine = self.down_fine(tones.contiguous(memory_format=torch.channels_last))
        middle = self.down_middle(fine)
        texture = rows_of(self.down_coarse(middle))

        place = centres(*grid, features.device).expand(batch, -1, -1).to(texture.dtype)
        cells = self.to_cells(features) + self.texture_to_cells(torch.cat([texture, place], -1))
        bias = attention_bias(self.heads, *grid, cells).expand(batch, -1, -1, -1)
        cells = self.context(cells, bias)

        meaning = self.to_meaning(features) + self.cells_to_meaning(cells)
        quarters = maps_of(self.up_coarse(torch.cat([meaning, texture], -1)), grid)
        middle = self.up_middle(middle + F.pixel_shuffle(quarters, 2))
        pixels = self.up_fine(fine + enlarged(self.narrow(middle), 2))
        affinity, traits = (
            enlarged(maps_of(of_cell(meaning), grid), SUBCELLS) + of_pixel(pixels)
            for of_cell, of_pixel in (
                (self.cell_affinity, self.pixel_affinity),
                (self.cell_traits, self.pixel_traits),
            )
        )
        affinity = affinity.float() * 0.3
        with torch.autocast(cells.device.type, enabled=False):
            pooled = rows_of(F.avg_pool2d(affinity.detach(), SUBCELLS))
            apart = squared_distances(pooled, pooled) + 1.44 * grid_distances(*grid, cells.device)
        return GrayFeatures(cells, pixels, traits, affinity, lightness, apart, bias)
