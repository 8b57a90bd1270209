"""One batch to its losses. The Chroma-VQGAN and the Hybrid-Transformer learn together."""

import math
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.hybrid_transformer import MASK, STRIDE, mean_code
from photochrom.model.layers import rows_of
from photochrom.model.network import Network
from photochrom.training import losses
from photochrom.training.cache import SCALES
from photochrom.training.conditions import make_hints, make_known

_TOLD_SHARE = 0.5
"""Of a batch. The rest train only the prior and the spreading of hints, which cost less."""
_JUDGED_SHARE = 0.1
"""Of a batch, once untold and once told. The perceptual loss is the costliest."""


class Objective(nn.Module):
    """Holds all that trains, so that one wrapper can keep several processes in step.

    It takes a batch on the CPU and a precision, and gives each loss, unweighted.
    """

    weights: ClassVar[dict[str, float]]
    shown: ClassVar[tuple[str, ...]]
    """The losses that the progress bar shows."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def total(self, terms: dict[str, Tensor]) -> Tensor:
        return torch.stack([self.weights[name] * value for name, value in terms.items()]).sum()

    @property
    def device(self) -> torch.device:
        return self.network.codebook.codes.device

    def inputs(self, features: Tensor, lightness: Tensor, dtype: torch.dtype) -> list[Tensor]:
        """From the cache's bytes to what the gray encoder takes."""
        return [
            features.to(self.device, dtype) / SCALES["features"],
            (lightness.to(self.device) / SCALES["lightness"] + 1) / 2,
        ]

    def running(self, dtype: torch.dtype) -> torch.autocast:
        return torch.autocast(self.device.type, dtype, enabled=dtype != torch.float32)


def surprise(logits: Tensor, tokens: Tensor) -> Tensor:
    """Cross-entropy (B, N)."""
    return F.cross_entropy(logits.flatten(0, 1), tokens.flatten(), reduction="none").view_as(tokens)


class FrameObjective(Objective):
    """UniColor's stage, on whole frames."""

    weights: ClassVar = {
        "prior": 1.0,
        "tokens": 0.3,
        "codebook": 10.0,
        "reconstruction": 8.0,
        "spread": 0.8,
        "noise": 1.0,
        "coverage": 2.0,
        "edges": 3.0,
        "blotches": 3.0,
        "perceptual": 1.5,
        "adversarial": 0.03,
        "discriminator": 1.0,
    }
    shown = "prior", "tokens", "spread", "noise", "edges", "perceptual"

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        network.train_only(objects=False)
        self.discriminator = losses.PatchGAN()

    def forward(self, batch: dict[str, Tensor], dtype: torch.dtype) -> dict[str, Tensor]:
        network, device = self.network, self.device
        size, side = batch["features"].shape[:2]
        told, judged = (math.ceil(size * share) for share in (_TOLD_SHARE, _JUDGED_SHARE))
        kind = torch.rand(size) * (torch.arange(size) < told)
        true, superpixels = (batch[name] / SCALES[name] for name in ("chroma", "superpixels"))
        hints, repainted, wanted = make_hints(true, superpixels, hinted=kind < 0.76)
        known = make_known(told, side, (kind[:told] > 0.71) & (kind[:told] < 0.94)).to(device)
        # These examples decode their true tokens, which is the Chroma-VQGAN's own training.
        rebuilt = ((kind < 0.02) | (kind >= 0.94))[:told, None, None].to(device)
        hints, true, repainted = hints.to(device), true.to(device), repainted.to(device)
        features, lightness = self.inputs(batch["features"], batch["lightness"], dtype)
        truth = torch.cat([true, repainted[:told]])
        both = torch.cat([lightness, lightness[:told]])

        with self.running(dtype):
            gray = network.gray_encoder(features, lightness)
            prior = network.prior(gray)
            evidence = network.transformer.weigh(gray, prior, hints)
            latents = network.color_encoder(truth, both)
            tokens, codebook = network.codebook(latents), network.codebook.codes
            codes, fixed, gray = codebook[tokens], codebook.detach(), gray.first(told)
            shown = tokens[size:].where(known, MASK)
            logits = network.transformer(
                gray, prior.first(told), evidence.first(told), fixed, shown
            )
            straight_through = (latents + (codes - latents).detach())[size:]
            chosen = torch.where(rebuilt, straight_through, mean_code(logits, fixed))
            steered = network.decoder(chosen, gray, hints.first(told)).at(gray.lightness)
            result = torch.cat([prior.field.at(lightness), steered])
            some = [x[size - judged : size + judged] for x in (result, truth, both)]
            contest = self.discriminator(*(F.avg_pool2d(x, 2) for x in some))

        half, true_half = F.avg_pool2d(result, 2), F.avg_pool2d(truth, 2)
        missed = (F.avg_pool2d(repainted, 2) - half[:size])[..., ::STRIDE, ::STRIDE]
        mean_chroma = rows_of(F.avg_pool2d(truth, truth.shape[-1] // side))
        terms = {
            "prior": surprise(prior.logits, tokens[:size]),
            # Known cells count a little, so that their odds settle on their own token.
            "tokens": surprise(logits, tokens[size:]) * torch.where(known, 0.1, 1.0),
            "codebook": (codes - latents.detach()).square() + (latents - mean_chroma).square(),
            "reconstruction": losses.reconstruction(half, true_half),
            "spread": losses.noise(evidence.change, missed),
            "noise": losses.noise(steered, truth[size:]),
            "coverage": losses.coverage(half[size:], true_half[size:], wanted[:told].to(device)),
            "edges": losses.edges(half, true_half),
            "blotches": losses.blotches(*(F.avg_pool2d(x[:size], 2) for x in (half, true_half))),
            "perceptual": losses.perceptual(some[0], some[1], some[2], dtype),
            **contest,
        }
        return {name: value.mean() for name, value in terms.items()}
