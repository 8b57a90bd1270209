"""Losses on chroma (B, 2, H, W). Each gives one value an example, unless it says otherwise."""

import itertools
import math

import numpy as np
import torch
from torch import Tensor

from photochrom.photo.color import join, lightness_to_gray
from photochrom.training.tensors import blurred, length, mixed

_BINS = 32
_AXES = 6
# How far sRGB moves, at mid gray, for a small step along each axis of chroma: (3, 2).
_TO_RGB = 100 * np.transpose(
    join(np.full(2, 0.5, np.float32), np.eye(2, dtype=np.float32) / 100)
    - lightness_to_gray(np.full(1, 0.5, np.float32))
)


def mean(maps: Tensor) -> Tensor:
    return maps.mean((1, 2, 3))


def nearly_rgb(lightness: Tensor, chroma: Tensor) -> Tensor:
    """A linear estimate of sRGB (B, 3, H, W), which has gradients."""
    return (lightness + mixed(chroma, _TO_RGB)).clamp(0, 1)


def distance(result: Tensor, truth: Tensor) -> Tensor:
    """For each pixel (B, 1, H, W). Like CIEDE2000, it forgives more in vivid colours."""
    ours, true = (chroma * (1 + 2.5 * length(chroma)).rsqrt() for chroma in (result, truth))
    return length(ours - true)


def concave(distances: Tensor) -> Tensor:
    """With this, one likely colour costs less than a compromise: red or blue, and not purple."""
    return 0.11 * (distances / 0.05).log1p()


def log_mse(result: Tensor, truth: Tensor) -> Tensor:
    """As PSNR does, it minds a small object that is badly wrong."""
    return (mean((result - truth).square()) + 2e-4).log()


def within(errors: Tensor, mask: Tensor) -> Tensor:
    """The mean of `errors` (B, 1, H, W) under a mask. A tiny mask counts for less."""
    return mean(errors * mask) / (mean(mask) + 0.04)


def edges(result: Tensor, truth: Tensor) -> Tensor:
    """One minus the cosine between band-passed chroma: colour must change where it truly does."""
    ours, true = ((chroma - blurred(chroma, 3)).flatten(1) for chroma in (result, truth))
    energy = (ours.square().sum(1) + 0.02) * (true.square().sum(1) + 0.02)
    return 1 - (ours * true).sum(1) * energy.rsqrt()


def blotches(result: Tensor, truth: Tensor) -> Tensor:
    """Change of colour between near pixels whose true colours agree."""
    total = result.new_zeros(len(result))
    for axis, gap in itertools.product((2, 3), (1, 3, 8)):
        count = result.shape[axis] - gap
        change, true_change = (
            length(chroma.narrow(axis, gap, count) - chroma.narrow(axis, 0, count))
            for chroma in (result, truth)
        )
        total = total + mean((change - true_change).relu()) / gap**0.5
    return total


def one_color(result: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    """How far a thing of one true colour is from having one colour, right or wrong.

    Its chroma may vary with the light, in proportion to the truth's.
    """
    shading = length(truth)
    total = (mask * shading.square()).sum((2, 3), keepdim=True) + 1e-6
    color = (mask * shading * result).sum((2, 3), keepdim=True) / total
    return within(length(result - shading * color), mask)


def palette(result: Tensor, truth: Tensor) -> Tensor:
    """The sliced Wasserstein distance between two photos' colours, each less its mean."""
    turns = torch.arange(_AXES, device=result.device) + torch.rand(1, device=result.device)
    angle = turns * math.pi / _AXES
    axes = torch.stack([angle.cos(), angle.sin()], 1)
    ours, true = (
        (axes @ (chroma - chroma.mean((2, 3), keepdim=True)).flatten(2)).sort(-1).values
        for chroma in (result, truth)
    )
    return ((ours - true).square().mean(-1) + 1e-4).sqrt().mean(1)


def implausibility(cells: Tensor, logits: Tensor, codebook: Tensor) -> Tensor:
    """How unlikely each cell's hue is, among the expected colours of about its chroma.

    `cells` is chroma (B, N, 2). The mean of a red coat and a blue one is purple, which this
    forbids. It leaves the strength of the colour alone.
    """
    size, sizes = length(cells, -1), length(codebook, -1).T
    with torch.no_grad():
        as_strong = -2 * ((sizes + 0.03) / (size + 0.03)).log().square()
        probabilities = (logits.float() + as_strong).softmax(-1)
    same_hue = (10 * ((cells / size) @ (codebook.T / sizes) - 1)).exp()
    negative_log_likelihood = -((probabilities * same_hue).sum(-1) + 1e-3).log()
    return (negative_log_likelihood * size[..., 0].detach().clamp(max=0.25)).mean(1)


def cross_entropy(logits: Tensor, latents: Tensor, codebook: Tensor) -> Tensor:
    """For each cell (B, N), against soft labels around its true latent (B, N, 2)."""
    with torch.no_grad():
        width = 0.004 + 0.05 * length(latents, -1)
        labels = (-0.5 * (torch.cdist(latents, codebook) / width).square()).softmax(-1)
    return -(labels * logits.float().log_softmax(-1)).sum(-1)


def histogram(result: Tensor, truth: Tensor, lightness: Tensor) -> Tensor:
    """MMC's colourfulness loss: KL divergence between histograms of red, of green and of blue.

    Each pixel is shared between its two nearest bins, which makes the counts differentiable.
    """

    def shares(chroma: Tensor) -> Tensor:
        level = nearly_rgb(lightness, chroma).flatten(2) * (_BINS - 1)
        below = level.detach().floor().clamp(max=_BINS - 2)
        counts = level.new_ones(*level.shape[:2], _BINS)
        counts = counts.scatter_add(2, below.long(), 1 + below - level)
        counts = counts.scatter_add(2, below.long() + 1, level - below)
        return counts / counts.sum(2, keepdim=True)

    true = shares(truth)
    return (true * (true / shares(result)).log()).sum((1, 2))
