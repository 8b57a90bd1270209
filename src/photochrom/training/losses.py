"""Losses on chroma (B, 2, H, W). Each gives one value an example."""

import itertools
import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.photo.color import join, lightness_to_gray


def _length(chroma: Tensor) -> Tensor:
    # Spelled out: a reduction over two channels is several times slower.
    a, b = chroma.split(1, 1)
    return torch.sqrt(a * a + b * b + 2e-5)


def _compress(chroma: Tensor) -> Tensor:
    """The eye forgives more in a vivid colour than near gray, as CIEDE2000 does."""
    return chroma * (1 + 3.5 * _length(chroma)).rsqrt()


def reconstruction(result: Tensor, truth: Tensor) -> Tensor:
    return _length(_compress(result) - _compress(truth)).mean((1, 2, 3))


def coverage(result: Tensor, truth: Tensor, wanted: Tensor) -> Tensor:
    """The error on a hinted object alone, so that its colour reaches all of it."""
    error = _length(result - truth) * wanted
    return error.mean((1, 2, 3)) / (wanted.mean((1, 2, 3)) + 0.05)


# How far sRGB moves, at mid gray, for a small step along each axis of chroma: (3, 2).
_TO_RGB = torch.from_numpy(
    (
        join(np.full(2, 0.5, np.float32), np.eye(2, dtype=np.float32) / 100)
        - lightness_to_gray(np.full(1, 0.5, np.float32))
    ).T
    * 100
)


def noise(result: Tensor, truth: Tensor) -> Tensor:
    """The log of the squared error in sRGB, which minds a small object that is badly wrong."""
    error = _TO_RGB.to(result.device) @ (result - truth).flatten(2)
    return (error.square().mean((1, 2)) + 1e-4).log()


def _blur_matrix(size: int, sigma: float, like: Tensor) -> Tensor:
    index = torch.arange(size, device=like.device)
    return (-0.5 * ((index[:, None] - index) / sigma) ** 2).softmax(1)


def edges(result: Tensor, truth: Tensor) -> Tensor:
    """One minus the cosine between band-passed chroma: colour must change where it truly does."""
    size = truth.shape[-1]
    narrow, wide = (_blur_matrix(size, size * sigma / 224, truth) for sigma in (1, 6))
    first, second = (
        (narrow @ image @ narrow.T - wide @ image @ wide.T).flatten(1) for image in (result, truth)
    )
    return 1 - F.cosine_similarity(first, second, eps=1e-3)


def blotches(result: Tensor, truth: Tensor) -> Tensor:
    """Change of colour between near pixels whose true colours agree."""
    total = result.new_zeros(len(result))
    for axis, gap in itertools.product((2, 3), (2, 7)):
        count = result.shape[axis] - gap
        change, true_change = (
            _length(image.narrow(axis, gap, count) - image.narrow(axis, 0, count))
            for image in (result, truth)
        )
        total = total + F.relu(change - true_change).mean((1, 2, 3)) * (2 / gap) ** 0.5
    return total


def histogram(result: Tensor, truth: Tensor) -> Tensor:
    """Sliced Wasserstein distance between the two sets of colours, wherever they lie.

    Each set is centred, so that a tint earns nothing, and the result's narrowest direction
    counts most, since a photo whose colours lie on one line looks toned.
    """
    first, second = (x.flatten(2) - x.mean((2, 3))[..., None] for x in (result, truth))
    (aa, ab), (_, bb) = (first @ first.mT).detach().permute(1, 2, 0)
    turns = torch.arange(4, device=truth.device) * (math.pi / 4)
    angle = 0.5 * torch.atan2(2 * ab, aa - bb)[:, None] + turns
    axes = torch.stack([angle.cos(), angle.sin()], -1)
    gaps = (axes @ first).sort().values - (axes @ second).sort().values
    distance: Tensor = (gaps.square().mean(-1) + 1e-6).sqrt() @ truth.new_tensor((2, 1, 3, 1.0)) / 7
    return distance


def dullness(result: Tensor, truth: Tensor, lightness: Tensor) -> Tensor:
    """How far the spread of colours falls short of the truth's, along both principal axes.

    Doubt drags a two-sided loss towards gray, so an excess is left to the other losses. Chroma
    hidden in black or white, where it cannot show, earns nothing.
    """
    room = 0.03 + 2 * torch.minimum(lightness, 1.5 * (1 - lightness))

    def spreads(chroma: Tensor) -> Tensor:
        shown = (chroma * (room / _length(chroma)).clamp(max=1)).flatten(2)
        a, b = (shown - shown.mean(2, keepdim=True)).unbind(1)
        total, gap = (a * a + b * b).mean(1), (a * a - b * b).mean(1)
        skew = (gap**2 + (2 * a * b).mean(1) ** 2 + 1e-12).sqrt()
        return (torch.stack([total + skew, total - skew], 1).clamp(min=0) / 2 + 1e-5).sqrt()

    return F.relu(spreads(truth) - spreads(result)).sum(1)


class PatchGAN(nn.Module):
    """Judges patches of lightness and chroma. Its features also give the perceptual loss."""

    def __init__(self) -> None:
        super().__init__()
        sizes = ((3, 24), (24, 48), (48, 64))
        self.stages = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 4, 2, 1) for inputs, outputs in sizes
        )
        self.verdict = nn.Conv2d(64, 1, 3)

    def forward(self, lightness: Tensor, chroma: Tensor) -> tuple[Tensor, list[Tensor]]:
        x = torch.cat([2 * lightness - 1, 5 * chroma], 1)
        x, features = x.contiguous(memory_format=torch.channels_last), []
        for stage in self.stages:
            x = F.leaky_relu(stage(x), 0.2)
            features.append(x)
        return self.verdict(x).float(), features


def perceptual(result: list[Tensor], truth: list[Tensor]) -> Tensor:
    """Distance between the discriminator's features, relative to their size."""
    gaps = [
        (first - second.detach()).abs().mean((1, 2, 3)).float() / second.detach().abs().mean()
        for first, second in zip(result, truth, strict=True)
    ]
    return torch.stack(gaps).mean(0)
