"""The networks that judge a result in training: VGG16, and a PatchGAN."""

from collections.abc import Iterator
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from photochrom.model.backbone import IMAGENET_DEVIATION, IMAGENET_MEAN
from photochrom.model.config import STYLES
from photochrom.model.layers import maps_of
from photochrom.model.pretrained import VGG_16
from photochrom.training.losses import mean, nearly_rgb
from photochrom.training.tensors import length

_VGG_BLOCKS = (0, 2), (5, 7), (10, 12, 14), (17, 19, 21)
"""The indices of its convolutions, up to relu4_3."""
_VGG_WEIGHTS = 0, 0.4, 1, 1
_NOISE = 0.025
"""Added to what the PatchGAN sees, so that it cannot tell a true photo by its JPEG artefacts."""


@cache
def _vgg(device: torch.device) -> dict[str, Tensor]:
    kept = {f"features.{index}" for block in _VGG_BLOCKS for index in block}
    state = VGG_16.tensors()
    return {name: v.to(device) for name, v in state.items() if name.rpartition(".")[0] in kept}


def _vgg_features(rgb: Tensor) -> Iterator[Tensor]:
    state = _vgg(rgb.device)
    planes = zip(rgb.split(1, 1), IMAGENET_MEAN, IMAGENET_DEVIATION, strict=True)
    x = torch.cat([(plane - middle) / deviation for plane, middle, deviation in planes], 1)
    x = x.contiguous(memory_format=torch.channels_last)
    for block in _VGG_BLOCKS:
        for index in block:
            weight, bias = (state[f"features.{index}.{kind}"] for kind in ("weight", "bias"))
            x = F.conv2d(x, weight, bias, padding=1).relu_()
        yield x
        x = F.avg_pool2d(x, 2)


def perceptual(result: Tensor, truth: Tensor, lightness: Tensor) -> Tensor:
    """(B): the L1 distance between VGG16's features, relative to their size."""
    ours, true = (_vgg_features(nearly_rgb(lightness, chroma)) for chroma in (result, truth))
    gaps = [
        weight * mean((first - second).abs()).float() / second.mean().float()
        for weight, first, second in zip(_VGG_WEIGHTS, ours, true, strict=True)
        if weight
    ]
    return torch.stack(gaps).sum(0)


def _convolutions(*shapes: tuple[int, int, int]) -> nn.Sequential:
    """Each shape is inputs, outputs and stride."""
    layers: list[nn.Module] = []
    for inputs, outputs, stride in shapes:
        convolution = nn.Conv2d(inputs, outputs, 2 + stride, stride, 1)
        layers += [spectral_norm(convolution), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers)


class PatchGAN(nn.Module):
    """Scores chroma cell by cell and over wider patches, knowing what each cell shows."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.near = _convolutions((4, 32, 1), (32, 64, 2), (64, 128, 2))
        self.context = nn.Linear(features + STYLES, 2 * 128)
        self.middle = _convolutions((128, 128, 1))
        self.far = _convolutions((128, 128, 2), (128, 128, 2))
        self.near_score, self.far_score = nn.Conv2d(128, 1, 1), nn.Conv2d(128, 1, 1)

    def forward(self, chroma: Tensor, lightness: Tensor, cells: Tensor, style: Tensor) -> Tensor:
        """Maps of 4 x 4 pixels a cell, and `cells` (B, N, features), to scores (B, patches)."""
        chroma = chroma + _NOISE * torch.randn_like(chroma)
        picture = torch.cat([12 * chroma, 12 * length(chroma), 4 * lightness - 2], 1)
        near = 3 * self.near(picture.contiguous(memory_format=torch.channels_last))
        about = torch.cat([cells, 3 * style[:, None].expand(-1, cells.shape[1], -1)], -1)
        context, expected = maps_of(self.context(about), near.shape[2:]).chunk(2, 1)
        middle = 2 * self.middle(near + 0.3 * context)
        # A projection discriminator: the product says whether the colour suits the content.
        local = self.near_score(middle) + ((near + middle) * expected).sum(1, keepdim=True) / 12
        wide = F.interpolate(self.far_score(3 * self.far(middle)), local.shape[2:])
        return torch.cat([local.flatten(1), wide.flatten(1)], 1).float()
