"""The Fréchet distance between sets of pictures, on pooled ResNet-50 features.

It is not FID, which uses Inception. Training never sees this network.
"""

import torch
from torch import Tensor

from photochrom.evaluation.resnet import ResNet
from photochrom.model.pretrained import RESNET_50
from photochrom.photo.color import Pixels, to_unit


class Judge:
    def __init__(self) -> None:
        self._network = ResNet(RESNET_50)

    @torch.inference_mode()
    def features(self, picture: Pixels) -> Tensor:
        stages = self._network(torch.from_numpy(to_unit(picture))[None].movedim(-1, 1))
        pooled: Tensor = stages[-1].mean((0, 2, 3))
        return pooled


def frechet_distance(first: Tensor, second: Tensor) -> float:
    """Between two sets of features (N, D), without forming their D x D covariances."""
    a, b = (
        (rows - rows.mean(0)).double() / max(len(rows) - 1, 1) ** 0.5 for rows in (first, second)
    )
    spreads = a.square().sum() + b.square().sum() - 2 * torch.linalg.svdvals(a @ b.T).sum()
    return float((first.mean(0) - second.mean(0)).square().sum() + spreads)
