"""DETR with a ResNet-50 (Carion and others, 2020): finds each person and each common object."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from photochrom.model.attention import attend
from photochrom.model.frozen import State, linear, pair, plain_norm
from photochrom.model.pretrained import DETR
from photochrom.photo.color import Floats

_STAGES = 3, 4, 6, 3
_LAYERS, _HEADS, _WIDTH = 6, 8, 256
_UNUSED_IDS = 0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83
"""COCO numbers its 80 classes up to 90, and DETR has an output for each number."""
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def _convolution(state: State, name: str, norm: str, stride: int = 1) -> nn.Conv2d:
    """With the batch normalization that follows it folded in."""
    statistics = state[f"{norm}.running_mean"], state[f"{norm}.running_var"]
    weight, bias = nn.utils.fuse_conv_bn_weights(
        state[f"{name}.weight"], None, *statistics, 1e-5, *pair(state, norm)
    )
    outputs, inputs, side, _ = weight.shape
    layer = nn.Conv2d(inputs, outputs, side, stride, side // 2, device="meta")
    layer.weight, layer.bias = weight, bias
    return layer


class _Bottleneck(nn.Module):
    def __init__(self, state: State, prefix: str, stride: int) -> None:
        super().__init__()
        self.reduce, self.mix, self.expand = (
            _convolution(state, f"{prefix}conv{n}", f"{prefix}bn{n}", stride if n == 2 else 1)
            for n in (1, 2, 3)
        )
        self.shortcut: nn.Module = nn.Identity()
        if f"{prefix}downsample.0.weight" in state:
            names = f"{prefix}downsample.0", f"{prefix}downsample.1"
            self.shortcut = _convolution(state, *names, stride)

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.expand(self.mix(self.reduce(x).relu_()).relu_())
        return change.add_(self.shortcut(x)).relu_()


def _resnet(state: State, prefix: str) -> nn.Sequential:
    stem = _convolution(state, f"{prefix}conv1", f"{prefix}bn1", 2)
    blocks = (
        _Bottleneck(state, f"{prefix}layer{stage}.{index}.", 2 if stage > 1 and not index else 1)
        for stage, count in enumerate(_STAGES, 1)
        for index in range(count)
    )
    return nn.Sequential(stem, nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1), *blocks)


class _Attention(nn.Module):
    """Positions are added to the queries and the keys, and not to the values."""

    def __init__(self, state: State, name: str) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix = (
            linear(*pair(state, f"{name}.{part}_proj")) for part in ("q", "k", "v", "out")
        )
        self.norm = plain_norm(state, f"{name}_layer_norm")

    def forward(self, x: Tensor, places: Tensor, source: Tensor, source_places: Tensor) -> Tensor:
        parts = self.query(x + places), self.key(source + source_places), self.value(source)
        q, k, v = (part.unflatten(-1, (_HEADS, -1)).transpose(1, 2) for part in parts)
        out: Tensor = self.norm(x + self.mix(attend(q * q.shape[-1] ** -0.5, k, v)))
        return out


class _Layer(nn.Module):
    """Of the encoder; or of the decoder, which also attends to the encoded picture."""

    def __init__(self, state: State, prefix: str) -> None:
        super().__init__()
        self.own = _Attention(state, f"{prefix}self_attn")
        if f"{prefix}encoder_attn.q_proj.weight" in state:
            self.across = _Attention(state, f"{prefix}encoder_attn")
        self.expand, self.reduce = (linear(*pair(state, f"{prefix}fc{n}")) for n in (1, 2))
        self.norm = plain_norm(state, f"{prefix}final_layer_norm")

    def forward(self, x: Tensor, places: Tensor, picture: Sequence[Tensor] = ()) -> Tensor:
        x = self.own(x, places, x, places)
        if picture:
            x = self.across(x, places, *picture)
        out: Tensor = self.norm(x + self.reduce(self.expand(x).relu_()))
        return out


def _sine_positions(rows: int, columns: int) -> Tensor:
    """(rows * columns, _WIDTH): sines and cosines of each cell's y, and then of its x."""
    y, x = (torch.arange(1, count + 1) / count * math.tau for count in (rows, columns))
    frequencies = 10_000 ** -(torch.arange(_WIDTH // 4) / (_WIDTH // 4))
    angles = torch.cartesian_prod(y, x)[..., None] * frequencies
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


class Detr(nn.Module):
    def __init__(self, device: str) -> None:
        super().__init__()
        state = DETR.tensors()
        self.backbone = _resnet(state, "model.backbone.conv_encoder.model.")
        weight, bias = pair(state, "model.input_projection")
        self.project = linear(weight.flatten(1), bias)
        self.encoder, self.decoder = (
            nn.ModuleList(_Layer(state, f"model.{half}.layers.{n}.") for n in range(_LAYERS))
            for half in ("encoder", "decoder")
        )
        self.queries = nn.Parameter(state["model.query_position_embeddings.weight"][None])
        self.norm = plain_norm(state, "model.decoder.layernorm")
        weight, bias = pair(state, "class_labels_classifier")
        used = [index for index in range(len(bias)) if index not in _UNUSED_IDS]
        self.classify = linear(weight[used], bias[used])
        first, second, third = (
            linear(*pair(state, f"bbox_predictor.layers.{n}")) for n in range(3)
        )
        self.box = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), third, nn.Sigmoid())
        self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.requires_grad_(False)

    @torch.inference_mode()
    def predict(self, gray: Floats) -> tuple[Floats, Floats]:
        """Boxes (100, 4) and the probabilities (100, 80) of `COCO_CLASSES`, for (h, w) in 0..1.

        A box is left, top, right and bottom, in 0..1. What a row lacks of 1 is that of no object.
        """
        rgb = (torch.from_numpy(gray)[..., None] - torch.tensor(_MEAN)) / torch.tensor(_DEVIATION)
        features = self.backbone(rgb[None].to(self.queries.device).permute(0, 3, 1, 2))
        places = _sine_positions(*features.shape[2:]).to(features.device)
        picture = self.project(features.flatten(2).mT)  # (1, cells, _WIDTH)
        for layer in self.encoder:
            picture = layer(picture, places)
        x = torch.zeros_like(self.queries)
        for layer in self.decoder:
            x = layer(x, self.queries, (picture, places))
        x = self.norm(x[0])
        centre, size = self.box(x).split(2, 1)
        boxes = torch.cat([centre - size / 2, centre + size / 2], 1).clamp(0, 1)
        return boxes.cpu().numpy(), self.classify(x).softmax(1)[:, :-1].cpu().numpy()
