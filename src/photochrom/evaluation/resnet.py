"""A frozen ResNet, for judging realism."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from photochrom.model.backbone import IMAGENET_DEVIATION, IMAGENET_MEAN
from photochrom.model.pretrained import Pretrained


class ResNet(nn.Module):
    def __init__(self, pretrained: Pretrained) -> None:
        from transformers import ResNetModel, logging  # slow to import

        super().__init__()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.network = ResNetModel.from_pretrained(pretrained.folder())
        layers: list[Any] = list(self.network.modules())
        for layer in layers:
            if hasattr(layer, "normalization"):
                layer.convolution = fuse_conv_bn_eval(layer.convolution, layer.normalization)
                layer.normalization = nn.Identity()
        self.mean = nn.Buffer(torch.tensor(IMAGENET_MEAN)[:, None, None])
        self.deviation = nn.Buffer(torch.tensor(IMAGENET_DEVIATION)[:, None, None])
        self.requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, rgb: Tensor) -> list[Tensor]:
        """sRGB (B, 3, H, W) in 0..1 to the outputs of its stages."""
        x = ((rgb - self.mean) / self.deviation).to(self.mean.dtype)
        x = x.contiguous(memory_format=torch.channels_last)
        return list(self.network(x, output_hidden_states=True).hidden_states[1:])
