"""Losses on chroma (B, 2, H, W). Each gives one value an example."""

import itertools
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from photochrom.model.pretrained import RESNET_18
from photochrom.model.resnet import ResNet
from photochrom.photo.color import join, lightness_to_gray

_BINS = 32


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


def _tint(chroma: Tensor) -> Tensor:
    return torch.unflatten(_TO_RGB.to(chroma.device) @ chroma.flatten(2), 2, chroma.shape[2:])


def _rgb(lightness: Tensor, chroma: Tensor) -> Tensor:
    """Nearly sRGB (B, 3, H, W), and differentiable."""
    return (lightness + _tint(chroma)).clamp(0, 1)


def noise(result: Tensor, truth: Tensor) -> Tensor:
    """The log of the squared error in sRGB, which minds a small object that is badly wrong."""
    return (_tint(result - truth).square().mean((1, 2, 3)) + 1e-4).log()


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


def histogram(result: Tensor, truth: Tensor, lightness: Tensor) -> Tensor:
    """MMC's colourfulness loss: KL divergence between histograms of red, of green and of blue.

    Each pixel is shared between its two nearest bins, which makes the counts differentiable.
    """

    def shares(chroma: Tensor) -> Tensor:
        level = _rgb(lightness, chroma).flatten(2) * (_BINS - 1)
        below = level.detach().floor().clamp(max=_BINS - 2)
        counts = level.new_ones(*level.shape[:2], _BINS)
        counts = counts.scatter_add(2, below.long(), 1 + below - level)
        counts = counts.scatter_add(2, below.long() + 1, level - below)
        return counts / counts.sum(2, keepdim=True)

    return F.kl_div(shares(result).log(), shares(truth), reduction="none").sum((1, 2))


def perceptual(result: Tensor, truth: Tensor, lightness: Tensor, dtype: torch.dtype) -> Tensor:
    """Distance between ResNet-18's features, relative to their size."""
    network = _perceiver(result.device, dtype)
    ours, true = (network(_rgb(lightness, chroma))[1:] for chroma in (result, truth))
    gaps = [
        (first - second).float().square().mean((1, 2, 3)) / second.float().square().mean()
        for first, second in zip(ours, true, strict=True)
    ]
    return torch.stack(gaps).sum(0)


@cache
def _perceiver(device: torch.device, dtype: torch.dtype) -> ResNet:
    return ResNet(RESNET_18, stages=3).to(device, dtype)


class PatchGAN(nn.Module):
    """Judges patches of lightness and chroma."""

    def __init__(self) -> None:
        super().__init__()
        sizes = ((3, 24), (24, 48), (48, 64))
        stages = ((nn.Conv2d(*size, 4, 2, 1), nn.LeakyReLU(0.2)) for size in sizes)
        self.layers = nn.Sequential(*itertools.chain(*stages), nn.Conv2d(64, 1, 3))

    def forward(self, result: Tensor, truth: Tensor, lightness: Tensor) -> dict[str, Tensor]:
        """Its own loss, and its opponent's."""

        def picture(chroma: Tensor) -> Tensor:
            both = torch.cat([2 * lightness - 1, 5 * chroma], 1)
            return both.contiguous(memory_format=torch.channels_last)

        real, fake = (self.layers(picture(x)).float() for x in (truth, result.detach()))
        # Frozen for this pass, so that one backward pass can serve both opponents.
        frozen = {name: value.detach() for name, value in self.layers.named_parameters()}
        fooled = functional_call(self.layers, frozen, picture(result)).float()
        return {
            "discriminator": (F.softplus(-real) + F.softplus(fake)).mean((1, 2, 3)),
            "adversarial": F.softplus(-fooled).mean((1, 2, 3)),
        }
