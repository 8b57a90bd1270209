"""Three small networks of our own, which read what the large pretrained networks computed."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.config import SHIPPED
from photochrom.outline.evidence import FACTS, MAPS, Evidence
from photochrom.outline.parsing import KINDS
from photochrom.outline.segmenter import Embedding
from photochrom.photo.color import Floats

_DESCRIPTOR = 1152
"""The length of each of `Encoded.descriptors`."""


class UNet(nn.Module):
    """It takes an input at each of three scales, the finest first."""

    def __init__(self, inputs: Sequence[int], widths: Sequence[int], outputs: int) -> None:
        super().__init__()
        steps = list(pairwise(widths))
        self.enter = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in zip(inputs, widths, strict=True))
        self.down = nn.ModuleList(nn.Conv2d(fine, coarse, 2, 2) for fine, coarse in steps)
        self.context = nn.ModuleList(
            nn.Conv2d(widths[-1], widths[-1], 3, padding=gap, dilation=gap) for gap in (1, 2, 4)
        )
        self.up = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.mix = nn.ModuleList(nn.Conv2d(fine, fine, 3, padding=1) for fine, _ in steps)
        self.leave = nn.Conv2d(widths[0], outputs, 1)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        levels = [enter(x) for enter, x in zip(self.enter, inputs, strict=True)]
        for level, down in enumerate(self.down):
            levels[level + 1] = levels[level + 1] + down(F.relu(levels[level]))
        x = levels.pop()
        for layer in self.context:
            x = x + layer(F.relu(x))
        for up, mix in zip(reversed(self.up), reversed(self.mix), strict=True):
            x = levels.pop() + F.interpolate(up(F.relu(x)), scale_factor=2, mode="bilinear")
            x = x + mix(F.relu(x))
        logits: Tensor = self.leave(F.relu(x))
        return logits


class ClickHead(nn.Module):
    """From the evidence about a click to the logits (1, 1, h, w) of what it means."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet([MAPS + FACTS] * 3, (16, 16, 24), 1)

    @staticmethod
    def inputs(evidence: Evidence) -> list[Tensor]:
        return [torch.from_numpy(part)[None] for part in (evidence.maps, evidence.facts)]

    def forward(self, maps: Tensor, facts: Tensor) -> Tensor:
        # Few clicks were learned from, and their facts would give each away.
        facts = facts + 0.1 * torch.randn_like(facts) if self.training else facts
        x = torch.cat([maps, facts[..., None, None].expand(-1, -1, *maps.shape[2:])], 1)
        x = (4 * x - 2).contiguous(memory_format=torch.channels_last)
        logits: Tensor = self.unet([x, F.avg_pool2d(x, 2), F.avg_pool2d(x, 4)])
        return logits


class FaceHead(nn.Module):
    """From a close view of a face to the logits (1, 2, h / 2, w / 2) of its open eyes and lips."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet((16 + 32, 64, 256), (24, 32, 48), 2 * 4)

    @staticmethod
    def inputs(gray: Floats, embedding: Embedding) -> list[Tensor]:
        pixels = F.pixel_unshuffle(torch.from_numpy(gray)[None, None], 4)
        quarter, eighth, sixteenth = (x.cpu() for x in (*embedding.fine, embedding.coarse))
        return [torch.cat([pixels, quarter], 1), eighth, sixteenth]

    def forward(self, *inputs: Tensor) -> Tensor:
        kept = [F.dropout2d(F.instance_norm(x), 0.25, self.training) for x in inputs]
        return F.pixel_shuffle(self.unet(kept), 2)


class ParsingHead(nn.Module):
    """A linear probe, from the colorizer's descriptors to the logits (1, KINDS, rows, columns)."""

    def __init__(self) -> None:
        super().__init__()
        self.probe = nn.Conv2d(_DESCRIPTOR, len(KINDS), 1)

    @staticmethod
    def inputs(descriptors: Floats) -> list[Tensor]:
        return [torch.from_numpy(descriptors).permute(2, 0, 1)[None]]

    def forward(self, descriptors: Tensor) -> Tensor:
        # The kinds exclude each other, but each is scored on its own, as the other heads' are.
        scores: Tensor = self.probe(descriptors * _DESCRIPTOR**0.5)
        return scores.softmax(1).logit(1e-6)


HEADS: dict[str, type[nn.Module]] = {"click": ClickHead, "face": FaceHead, "parsing": ParsingHead}


@cache
def _shipped(name: str) -> nn.Module:
    head = HEADS[name]()
    head.load_state_dict(load_file(SHIPPED.with_name(f"{name}.safetensors")))
    return head.eval()


@torch.inference_mode()
def predict(name: str, inputs: list[Tensor]) -> Floats:
    """The probabilities (C, h, w) that one of the `HEADS` gives."""
    probabilities: Floats = _shipped(name)(*inputs)[0].sigmoid().numpy()
    return probabilities
