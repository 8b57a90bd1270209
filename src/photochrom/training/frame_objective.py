"""UniColor's losses: the Chroma-VQGAN and the Hybrid-Transformer learn together, on frames."""

import math
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import torch
from torch import Tensor
from torch.nn import functional as F

from photochrom.model.backbone import WIDTH
from photochrom.model.config import FINE, MASK
from photochrom.model.gray_encoder import GrayFeatures
from photochrom.model.hybrid_transformer import STRIDE, Prior
from photochrom.model.layers import rows_of
from photochrom.model.network import Network
from photochrom.training import losses
from photochrom.training.conditions import Conditions, reveal
from photochrom.training.examples import Examples, Seen
from photochrom.training.objective import Objective
from photochrom.training.style import (
    StyleLoss,
    concavity,
    fidelity_weight,
    random_styles,
    styled_distance,
)
from photochrom.training.tensors import examples_of, halved, joined, length, warped
from photochrom.training.things import Thing

T = TypeVar("T")


@dataclass(frozen=True)
class _Roles:
    """Which examples of a batch do what. Each role gets at least one."""

    styled: slice
    """These get a random style, and the rest get zeros."""
    conditioned: slice
    """These get hints or tokens."""
    paired: slice
    """These are colorized a second time, trimmed."""
    rebuilt: slice
    """These are also decoded from their true tokens, which trains the Chroma-VQGAN."""

    @classmethod
    def of(cls, size: int) -> "_Roles":
        def part(start: float, stop: float) -> slice:
            return slice(round(start * size), max(round(stop * size), round(start * size) + 1))

        return cls(
            part(0, 0.52), part(0.36, 0.86), part(0, 0.36), slice(-math.ceil(size / 25), None)
        )


class FrameObjective(Objective):
    weights: ClassVar = {
        "prior": 0.6,
        "expected": 4.0,
        "expected edges": 0.5,
        "tokens": 0.6,
        "spread": 0.2,
        "distance": 14.0,
        "style": 14.0,
        "edges": 1.2,
        "blotches": 7.0,
        "squares": 0.25,
        "coverage": 2.5,
        "at hints": 1.0,
        "one color": 3.0,
        "steadiness": 100.0,
        "rebuilt": 0.6,
        "codebook": 10.0,
        "materials": 0.1,
        "meaning": 0.4,
        "discriminator": 1.0,
    }
    shown = "prior", "distance", "edges", "one color", "steadiness", "discriminator"

    def __init__(self, network: Network, backbone_learns: bool) -> None:
        super().__init__(
            network, ("instance", "fusion", *(() if backbone_learns else ["backbone"]))
        )
        self.style_loss = StyleLoss(WIDTH)

    def forward(self, examples: Examples) -> dict[str, Tensor]:
        network, fine, natural = self.network, examples.seen.fine, examples.chroma
        size = len(fine)
        roles, codebook = _Roles.of(size), network.codebook.codes.detach()
        conditioned, styled = roles.conditioned, roles.styled
        thing = Thing.find(natural)
        given = reveal(natural[conditioned], fine[conditioned], examples_of(thing, conditioned))
        truth = torch.cat([natural[: conditioned.start], given.truth, natural[conditioned.stop :]])
        known = F.pad(given.known, (0, 0, conditioned.start, size - conditioned.stop))
        style = F.pad(random_styles(styled.stop, self.device), (0, 0, 0, size - styled.stop))

        with self.running():
            features, gray, prior = self._look(examples.seen)
            latents = network.color_encoder(truth, fine)
            tokens, asked = network.codebook(latents), examples_of(gray, conditioned)
            unhinted = network.transformer.weigh(gray, prior, None)
            evidence = network.transformer.weigh(
                asked, examples_of(prior, conditioned), given.hints
            )
            logits, codes = network.transformer(
                gray,
                prior,
                _put(unhinted, conditioned, evidence),
                codebook,
                tokens.where(known, MASK),
                style,
            )
            field = network.decoder(codes, gray, style=style)
            hinted = network.decoder.through_hints(
                examples_of(field, conditioned), asked, given.hints
            )
            result, expected = _put(field, conditioned, hinted).at(fine), prior.field.at(fine)

        style_loss, discriminator = self.style_loss(
            *(maps[styled] for maps in (result, truth, fine)),
            features[styled, ..., -WIDTH:].flatten(1, 2).float(),
            logits[styled],
            codebook,
            style[styled],
        )
        # Known cells count a little, so that their probabilities settle on their own token.
        token_errors = losses.cross_entropy(logits, latents, codebook) * (1 - 0.9 * known)
        missed = halved(truth - expected)[conditioned, :, ::STRIDE, ::STRIDE]
        terms = {
            "tokens": token_errors,
            "spread": losses.log_mse(evidence.change, missed),
            "style": style_loss.sum() / size,
            "discriminator": discriminator,
            "squares": losses.log_mse(result, truth)[min(styled.stop, size - 1) :],
            "steadiness": self._unsteadiness(examples, result, style, roles.paired),
            **_prior_losses(prior, expected, natural, codebook),
            **_picture_losses(result, truth, style, thing),
            **_hint_losses(result[conditioned], given),
            **self._autoencoder_losses(latents, tokens, gray, truth, roles.rebuilt),
            **self._teacher_losses(features, examples),
        }
        return {name: value.mean() for name, value in terms.items()}

    def _look(self, seen: Seen) -> tuple[Tensor, GrayFeatures, Prior]:
        features = seen.features(self.network)
        gray = self.network.gray_encoder(features, seen.fine)
        return features, gray, self.network.prior(gray)

    def _unsteadiness(
        self, examples: Examples, result: Tensor, style: Tensor, which: slice
    ) -> Tensor:
        """The squared change of colour when a print loses a few pixels at its edges."""
        trimmed = examples_of(examples.trimmed, which)
        with self.running():
            _, gray, prior = self._look(trimmed)
            codes = self.network.best_guess(gray, prior, style[which])
            again = self.network.decoder(codes, gray, style=style[which]).at(trimmed.fine)
        aligned = warped(result[which], examples.trim[which], again.shape[2:])
        return F.avg_pool2d(again - aligned, 4).square().sum(1)

    def _autoencoder_losses(
        self, latents: Tensor, tokens: Tensor, gray: GrayFeatures, truth: Tensor, which: slice
    ) -> dict[str, Tensor]:
        codes = F.embedding(tokens, self.network.codebook.codes)
        straight_through, gray = latents + (codes - latents).detach(), examples_of(gray, which)
        with self.running():
            rebuilt = self.network.decoder(straight_through[which], gray).at(gray.lightness)
        cells = rows_of(F.avg_pool2d(truth, FINE))
        return {
            "rebuilt": losses.distance(rebuilt, truth[which]),
            "codebook": (codes - latents.detach()).square() + (latents - cells).square(),
        }

    def _teacher_losses(self, features: Tensor, examples: Examples) -> dict[str, Tensor]:
        labels, taught = examples.materials, len(examples.meaning)
        logits = self.network.materials(features.float()).log_softmax(-1)
        terms = {"materials": -(labels * logits).sum() / labels.sum().clamp(min=1)}
        if taught:
            ours, theirs = features[:taught, ..., -WIDTH:].float(), examples.meaning[..., -WIDTH:]
            terms["meaning"] = 1 - F.cosine_similarity(ours, theirs, -1)
        return terms


def _put(batch: T, which: slice, part: T) -> T:
    before, after = slice(which.start), slice(which.stop, None)
    return joined(examples_of(batch, before), part, examples_of(batch, after))


def _prior_losses(
    prior: Prior, expected: Tensor, truth: Tensor, codebook: Tensor
) -> dict[str, Tensor]:
    return {
        "prior": losses.cross_entropy(prior.logits, rows_of(F.avg_pool2d(truth, FINE)), codebook),
        "expected": losses.distance(expected, truth),
        "expected edges": losses.edges(halved(expected), halved(truth)),
    }


def _picture_losses(
    result: Tensor, truth: Tensor, style: Tensor, thing: Thing
) -> dict[str, Tensor]:
    """A bolder style invites blotches, so it pays more for them."""
    ours, true, weight = halved(result), halved(truth), fidelity_weight(style)
    return {
        "distance": styled_distance(result, truth, style),
        "edges": losses.edges(ours, true) * weight * (1 - 0.5 * concavity(style)),
        "blotches": losses.blotches(ours, true) * weight * (0.25 + 0.45 * style[:, 1:].sum(1)),
        "one color": losses.one_color(ours, true, thing.colorful_mask) * concavity(style),
    }


def _hint_losses(result: Tensor, given: Conditions) -> dict[str, Tensor]:
    """A firm hint's spot has its colour, and a click's colour reaches all of its thing."""
    hints, firm = given.hints, given.hints.weight == 1
    off = length(hints.read(halved(result)) - hints.chroma, -1)[..., 0]
    return {
        "at hints": (off * firm).sum(1) / (firm.sum(1) + 1),
        "coverage": losses.within(halved(losses.distance(result, given.truth)), given.clicked),
    }
