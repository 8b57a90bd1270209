"""A photo's colours before any are told, and how far some hints leave them a guess."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from photochrom.model.accents import with_accents
from photochrom.model.best_guess import best_guess
from photochrom.model.gray_encoder import Gray
from photochrom.model.hybrid_transformer import Prior, mean_code
from photochrom.model.materials import Materials
from photochrom.model.network import Network
from photochrom.model.points import Points

SURPRISING_CHROMA = 0.2
"""A hint this far from the expected colour is of one thing, and says nothing of the light."""


@dataclass(frozen=True)
class Untold:
    """What holds for a photo whatever colours it is told. The costly parts wait until needed."""

    network: Network
    gray: Gray
    prior: Prior
    materials: Materials

    @cached_property
    def mean(self) -> Tensor:
        return mean_code(self.prior.logits, self.network.codebook.codes)

    @cached_property
    def guess(self) -> Tensor:
        """Codes (1, N, 2)."""
        odds, codes = self.prior.logits[0].softmax(-1).cpu(), self.network.codebook.codes.cpu()
        with torch.autocast("cpu", enabled=False):
            guess = best_guess(odds, codes, self.gray, self.materials)
            return with_accents(guess, odds, codes, self.materials)[None].to(self.mean.device)

    def doubt(self, hints: Points) -> float:
        """How much of the photo's colour is still a guess after `hints`, from 1 to 0.

        Only a hint of a likely colour says much of the rest, and one beside it adds little.
        """
        cells = hints.indices(*self.gray.grid)[0]
        is_likely = (hints.chroma[0] - self.mean[0, cells]).norm(dim=-1) < SURPRISING_CHROMA
        company = (-self.gray.apartness[0, cells][:, cells] / 0.7).exp().sum(1)
        clues = float((is_likely * hints.weight[0].sqrt() / company).sum())
        return 1 / (1 + (clues / 2.2) ** 4)
