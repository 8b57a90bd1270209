"""One batch to its losses. The Chroma-VQGAN and the Hybrid-Transformer learn together."""

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from photochrom.model.hybrid_transformer import MASK
from photochrom.model.network import Network
from photochrom.model.points import Points
from photochrom.training import losses
from photochrom.training.cache import SCALES
from photochrom.training.conditions import make_hints, make_known

_WEIGHTS = {
    "tokens": 1.0,
    "codebook": 10.0,
    "reconstruction": 12.0,
    "noise": 1.5,
    "coverage": 2.5,
    "edges": 2.5,
    "blotches": 5.0,
    "histogram": 20.0,
    "dullness": 30.0,
    "perceptual": 0.3,
    "adversarial": 0.03,
    "discriminator": 1.0,
}


def total(terms: dict[str, Tensor]) -> Tensor:
    return torch.stack([_WEIGHTS[name] * value for name, value in terms.items()]).sum()


class Objective(nn.Module):
    """Holds all that trains, so that one wrapper can keep several processes in step."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.discriminator = losses.PatchGAN()

    def forward(self, batch: dict[str, Tensor], dtype: torch.dtype) -> dict[str, Tensor]:
        """`batch` comes from `Cache.batch`, on the CPU. Returns each loss, unweighted."""
        network = self.network
        device = network.codebook.codes.device
        size, side = batch["features"].shape[:2]
        kind = torch.rand(size)
        hinted, revealing = kind < 0.62, (kind > 0.58) & (kind < 0.72)
        chroma, superpixels = (batch[name] / SCALES[name] for name in ("chroma", "superpixels"))
        hints, chroma, wanted = make_hints(chroma, superpixels, hinted)
        hints = Points(*(part.to(device) for part in (hints.position, hints.chroma, hints.weight)))
        chroma, known = chroma.to(device), make_known(size, side, revealing).to(device)
        lightness = (batch["lightness"].to(device) / SCALES["lightness"] + 1) / 2
        features = batch["features"].to(device, dtype) / SCALES["features"]
        # These examples decode their true tokens, which is the Chroma-VQGAN's own training.
        rebuilt = ((kind < 0.02) | (kind > 0.96)).to(device)
        boldness = torch.rand(size).to(device)

        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            gray = network.gray_encoder(features, lightness)
            latents = network.color_encoder(chroma, lightness)
            tokens, codebook = network.codebook(latents), network.codebook.codes
            codes, fixed = codebook[tokens], codebook.detach()
            prediction = network.transformer(gray, fixed, tokens.where(known, MASK), hints)
            guess = network.transformer.best_guess(prediction, fixed, gray.kinship(), boldness)
            straight_through = latents + (codes - latents).detach()
            chosen = torch.where(rebuilt[:, None, None], straight_through, guess)
            result = network.decoder(chosen, gray, hints).at(lightness)
            half = [F.avg_pool2d(image, 2) for image in (lightness, result, chroma)]
            judged = self._judge(*half)

        # The more colour an example reveals, the more it is scored on accuracy alone.
        clues = hints.weight.sum(1) + 0.3 * known.sum(1)
        freedom = ~rebuilt / (1 + clues)
        quarter = [F.avg_pool2d(image, 2) for image in half[1:]]
        mean_chroma = F.avg_pool2d(chroma, chroma.shape[-1] // side).flatten(2).mT
        surprise = F.cross_entropy(
            prediction.logits.flatten(0, 1), tokens.flatten(), reduction="none"
        )
        terms = {
            # Known cells count a little, so that their odds settle on their own token.
            "tokens": surprise * torch.where(known, 0.1, 1.0).flatten(),
            "codebook": (codes - latents.detach()).square() + (latents - mean_chroma).square(),
            "reconstruction": losses.reconstruction(result, chroma),
            "noise": losses.noise(result, chroma) * (1 - freedom),
            "coverage": losses.coverage(half[1], half[2], wanted.to(device)),
            "edges": losses.edges(result, chroma),
            "blotches": losses.blotches(*quarter) * freedom,
            "histogram": losses.histogram(*quarter) * freedom * boldness,
            "dullness": losses.dullness(quarter[0], quarter[1], F.avg_pool2d(lightness, 4))
            * freedom
            * boldness,
            **judged,
        }
        return {name: value.mean() for name, value in terms.items()}

    def _judge(self, lightness: Tensor, result: Tensor, truth: Tensor) -> dict[str, Tensor]:
        real, real_features = self.discriminator(lightness, truth)
        fake, _ = self.discriminator(lightness, result.detach())
        # Frozen for this pass, so that one backward pass can serve both opponents.
        frozen = {name: value.detach() for name, value in self.discriminator.named_parameters()}
        fooled, features = functional_call(self.discriminator, frozen, (lightness, result))
        return {
            "discriminator": F.softplus(-real) + F.softplus(fake),
            "adversarial": F.softplus(-fooled),
            "perceptual": losses.perceptual(features, real_features),
        }
