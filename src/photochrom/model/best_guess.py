"""The best guess: one likely colour an object, where the mean of the odds would be brown.

Each cell takes the code that is worth most to it and its kin: the least expected difference from
the truth, less a reward for standing out from the rest of the photo.
"""

import torch
from torch import Tensor

from photochrom.model.gray_encoder import Gray
from photochrom.model.materials import Materials

BOLDNESS = 135.5
"""The reward, in ΔE for a unit of squared chroma. More is more colourful, and more often wrong."""
_ENOUGH = 0.29
"""Chroma beyond this earns little more."""
_ACROSS = 1.6
"""Colour across the photo's main axis earns this much more: colours on one line look toned."""
_CAST = 0.8
"""The share of the photo's mean colour that earns nothing."""
_SOFTNESS = 0.6
"""In ΔE. Codes that are worth nearly as much as the best are blended in."""
_ON_SKIN = 0.62
"""Of the reward. Skin would turn orange."""


def differences(first: Tensor, second: Tensor) -> Tensor:
    """Between chromas (N, 2) and (M, 2). Like CIEDE2000, it forgives more in vivid colours."""
    ours, theirs = first.norm(dim=-1)[:, None], second.norm(dim=-1)
    middle, in_chroma = (ours + theirs) / 2, (ours - theirs).square()
    in_hue = (torch.cdist(first, second).square() - in_chroma).clamp(min=0)
    return 100 * torch.sqrt(in_chroma / (1 + 4.5 * middle) ** 2 + in_hue / (1 + 1.5 * middle) ** 2)


def principal(chroma: Tensor) -> tuple[Tensor, Tensor]:
    """The variances (2) of chromas (N, 2) along their axes (2, 2), the narrower first."""
    variances, axes = torch.linalg.eigh(chroma.T.cov())
    return variances.clamp(min=0), axes


def best_guess(odds: Tensor, codes: Tensor, gray: Gray, materials: Materials) -> Tensor:
    """From `odds` (N, codes) to weighted codes (N, 2), on the CPU."""
    pooled = (-1.6 * gray.apartness[0].cpu()).softmax(-1) @ odds
    mean = pooled @ codes
    across, along = ((codes - _CAST * mean.mean(0)) @ principal(mean)[1]).square().T
    reward = _ENOUGH**2 * torch.tanh((_ACROSS * across + along) / _ENOUGH**2)
    boldness = BOLDNESS * (1 - (1 - _ON_SKIN) * (2 * materials["skin"]).clamp(max=1))
    worth = boldness[:, None] * reward - pooled @ differences(codes, codes)
    return (worth / _SOFTNESS + (pooled + 1e-7).log()).softmax(-1) @ codes
