"""Spreading hints over a photo, by Gaussian-process regression with a learned kernel.

The kernel is a sum of four: over an object, over a neighbourhood, over its likes anywhere, and
over the whole photo, as the colour of the light is. Each pixel has its own 2 x 2 scale in each,
so foliage can vary from green to yellow while snow stays white. Hints that agree do not count
twice, and two hints in one cell both count.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.config import Config
from photochrom.model.gray_encoder import GrayFeatures
from photochrom.model.layers import rows_of
from photochrom.model.points import Points, centres, isotropic

_KERNELS = ((1.2, 0.0), (2.1, -0.9), (-0.7, -0.3), (-2.2, -0.4))
"""Where each starts: the logs of how fast it falls with distance, and of its amplitude."""
KERNELS = len(_KERNELS)
_LEARNED = 14


@dataclass(frozen=True)
class Spreading:
    change: Tensor
    """(B, 2, H, W), to add to the chroma."""
    likeness: list[Tensor]
    """For each kernel, (B, H * W, K) in 0..1, between each pixel and each hint."""


class Spread(nn.Module):
    """With fewer `kernels` it has only the first, which reach least far."""

    def __init__(self, config: Config, kernels: int = KERNELS) -> None:
        super().__init__()
        traits = 2 * config.channels
        self.see_color = nn.Linear(3, traits)
        self.embed = nn.ModuleList(nn.Linear(traits, _LEARNED) for _ in range(kernels - 1))
        self.scale = nn.Linear(traits, 4 * kernels)
        self.scale.bias.data = torch.tensor((8.0, 0, 0, 8)).repeat(kernels)
        reach, amplitude = torch.tensor(_KERNELS[:kernels]).T
        self.log_reach, self.log_amplitude = (
            nn.Parameter(reach.clone()),
            nn.Parameter(amplitude.clone()),
        )
        self.log_noise = nn.Parameter(torch.tensor(-3.0))

    def forward(
        self, gray: GrayFeatures, chroma: Tensor, hints: Points, missed: Tensor, stride: int = 1
    ) -> Spreading:
        """Spreads what `chroma` (B, 2, 4R, 4C) `missed` (B, K, 2) to every `stride`-th pixel."""
        (batch, _, height, width), count = chroma.shape, hints.weight.shape[1]
        tones = torch.cat([6 * chroma, 4 * F.avg_pool2d(gray.lightness, 2) - 2], 1).detach()
        place = isotropic(centres(height, width, chroma.device), height, width)
        maps = rows_of(gray.traits), rows_of(tones), rows_of(gray.affinity), place[None]
        pixels = torch.arange(height * width, device=chroma.device).view(height, width)
        wanted = pixels[::stride, ::stride].flatten().expand(batch, -1)
        index = torch.cat([hints.indices(height, width), wanted], 1)
        sites, scales = self._sites(*(_pick(part, index) for part in maps))

        with torch.autocast(chroma.device.type, enabled=False):
            kernels = [_kernel(site, site[:, :count]) for site in sites]
            own = scales[..., :count].movedim(-1, 2) * (hints.weight > 0)[:, None, :, None, None]
            pairs = (own.flatten(2, 3) @ own.flatten(2, 3).mT).view(batch, -1, count, 2, count, 2)
            among = torch.stack([kernel[:, :count] for kernel in kernels], 1)
            gram = (pairs * among[:, :, :, None, :, None]).sum(1).view(batch, 2 * count, -1)
            noise = (self.log_noise.exp() + 2e-3) / hints.weight.clamp(min=1e-3) ** 2
            gram = gram + torch.diag_embed(noise.repeat_interleave(2, 1))
            # The regression's weights: (K + noise)^-1 times the residuals at the hints.
            pull = torch.linalg.solve_ex(gram, missed.flatten(1)).result.view(batch, 1, count, 2, 1)
            pulls = (own * pull).sum(-2).mT.unbind(1)
            sums = torch.stack([p @ kernel.mT for p, kernel in zip(pulls, kernels, strict=True)], 1)
            change = (scales * sums[:, :, None]).sum((1, 3))[..., count:]
        likeness = [kernel.detach()[:, count:] for kernel in kernels]
        return Spreading(change.unflatten(2, (height // stride, -1)), likeness)

    def _sites(
        self, traits: Tensor, tones: Tensor, affinity: Tensor, place: Tensor
    ) -> tuple[list[Tensor], Tensor]:
        """Rows (B, P, .) to each kernel's positions (B, P, D), and scales (B, kernels, 2, 2, P)."""
        hidden = F.relu(traits + self.see_color(tones))
        looks = [0.5 * affinity, *((0.2 * embed(hidden)).float() for embed in self.embed)]
        reaches = self.log_reach.exp()
        sites = [torch.cat([look, place * r], -1) for look, r in zip(looks, reaches, strict=True)]
        scales = self.scale(hidden).mT.contiguous().unflatten(1, (-1, 2, 2))
        return sites, scales * (0.1 * self.log_amplitude.exp())[:, None, None, None]


def _pick(rows: Tensor, index: Tensor) -> Tensor:
    """Of `rows` (B or 1, P, D), those at `index` (B, K). Far faster to train than a gather."""
    first = torch.arange(len(rows), device=index.device)[:, None] * rows.shape[1]
    return rows.flatten(0, 1).index_select(0, (index + first).flatten()).view(*index.shape, -1)


def _kernel(first: Tensor, second: Tensor) -> Tensor:
    """1 / (1 + squared distance), between the rows of each."""
    lengths = [torch.linalg.vecdot(rows, rows)[..., None] for rows in (first, second)]
    return torch.baddbmm(lengths[0] + (1 + lengths[1].mT), first, second.mT, alpha=-2).reciprocal_()
