"""The trained half of the gray encoder: continuous gray features for cells and for pixels."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.backbone import FEATURES
from photochrom.model.config import Config
from photochrom.model.points import centres, isotropic, squared_distances

SUBCELLS = 4
"""Pixels along the side of a cell in the maps below, and in the decoder's output."""
AFFINITY = 24


@dataclass(frozen=True)
class Gray:
    """All that the network knows of a gray photo of R x C cells. It is computed once."""

    cells: Tensor
    """(B, width, R, C), for the transformer."""
    pixels: Tensor
    """(B, channels, 4R, 4C), for the decoder."""
    affinity: Tensor
    """(B, AFFINITY, 4R, 4C): pixels that are close in this space share their colour."""
    lightness: Tensor
    """(B, 1, 8R, 8C) in 0..1."""

    @property
    def grid(self) -> tuple[int, int]:
        return self.cells.shape[2], self.cells.shape[3]

    def cell_affinity(self) -> Tensor:
        """(B, R * C, AFFINITY)."""
        return F.avg_pool2d(self.affinity, SUBCELLS).flatten(2).mT

    def apartness(self) -> Tensor:
        """(B, N, N): near 0 for two cells of one object, and 4 or more for strangers."""
        affinity = self.cell_affinity().detach()
        place = isotropic(centres(*self.grid, affinity.device), *self.grid)
        cells = torch.cat([affinity, 1.2 * place.expand(len(affinity), -1, -1)], -1)
        with torch.autocast(cells.device.type, enabled=False):
            return squared_distances(cells, cells)

    def kinship(self) -> Tensor:
        """(B, N, N): for each cell, shares of the cells on its own object."""
        return (-0.8 * self.apartness()).softmax(-1)

    def repeat(self, count: int) -> "Gray":
        """One photo's features for a batch of its variants."""
        return Gray(*(getattr(self, f.name).expand(count, -1, -1, -1) for f in fields(self)))


def conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = conv(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = x + self.conv(F.relu(x))
        return out


class GrayEncoder(nn.Module):
    """A small U-Net on the lightness, with the backbone's features at its narrowest point."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        fine, middle, coarse = (config.channels * factor for factor in (1, 2, 4))
        self.down_fine = nn.Sequential(nn.Conv2d(2, fine, 4, 2, 1), _Residual(fine))
        self.down_middle = nn.Sequential(nn.Conv2d(fine, middle, 2, 2), _Residual(middle))
        self.down_coarse = nn.Sequential(nn.ReLU(), nn.Conv2d(middle, coarse, 2, 2))
        self.to_cells = nn.Linear(FEATURES, config.width)
        self.texture_to_cells = nn.Linear(coarse + 2, config.width)
        self.to_meaning = nn.Linear(FEATURES, 2 * coarse)
        self.up_coarse = nn.Sequential(
            nn.Linear(3 * coarse, 4 * coarse), nn.GELU(), nn.Linear(4 * coarse, 4 * middle)
        )
        self.up_middle = nn.Sequential(_Residual(middle), _Residual(middle))
        self.narrow = nn.Conv2d(middle, fine, 1)
        self.up_fine = nn.Sequential(_Residual(fine), _Residual(fine))
        self.cell_affinity = nn.Linear(2 * coarse, AFFINITY)
        self.pixel_affinity = nn.Conv2d(fine, AFFINITY, 1)

    def forward(self, features: Tensor, lightness: Tensor) -> Gray:
        """`features` (B, R, C, FEATURES) and `lightness` (B, 1, 8R, 8C) in 0..1."""
        batch, rows, columns, _ = features.shape
        local = F.avg_pool2d(lightness, 5, 1, 2, count_include_pad=False)
        tones = torch.cat([4 * lightness - 2, 12 * (lightness - local)], 1)
        fine = self.down_fine(tones.contiguous(memory_format=torch.channels_last))
        middle = self.down_middle(fine)
        texture = self.down_coarse(middle).movedim(1, -1)

        place = centres(rows, columns, features.device).view(1, rows, columns, 2)
        placed = torch.cat([texture, place.expand(batch, -1, -1, -1).to(texture.dtype)], -1)
        cells = self.to_cells(features) + self.texture_to_cells(placed)

        meaning = self.to_meaning(features)
        quarters = self.up_coarse(torch.cat([meaning, texture], -1)).movedim(-1, 1)
        middle = self.up_middle(middle + F.pixel_shuffle(quarters, 2))
        pixels = self.up_fine(fine + _enlarge(self.narrow(middle), 2))
        affinity = _enlarge(self.cell_affinity(meaning).movedim(-1, 1), SUBCELLS)
        affinity = (affinity + self.pixel_affinity(pixels)).float() * 0.3
        return Gray(cells.movedim(-1, 1), pixels, affinity, lightness)


def _enlarge(image: Tensor, factor: int) -> Tensor:
    out: Tensor = F.interpolate(image, scale_factor=factor, mode="bilinear")
    return out
