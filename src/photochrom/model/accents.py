"""A few vivid things in the best guess.

Any one shirt is most likely dull, but a photo in which every shirt is dull looks false. So the
things that are likeliest to be vivid take their likeliest vivid colour, each as a whole.
"""

import torch
from torch import Tensor

from photochrom.model.best_guess import differences, principal
from photochrom.model.materials import Materials

MOST = 3
_VIVID = 0.16
_LEAST_ODDS = 0.045
_HUES = torch.arange(0, 360, 15.0)
_WANTED = (_HUES < 40) | ((_HUES > 115) & (_HUES < 170)) | (_HUES > 230)
"""Not tan, since skin, wood and fur would only turn orange; nor cyan, which dyes rarely were."""
_FOR_COLOR, _FOR_VARIETY = 3.0, 14.0
"""The ΔE over the whole photo that a unit of chroma's spread is worth: in all, and across."""
_LEAST_WORTH = 0.005


def with_accents(guess: Tensor, odds: Tensor, codes: Tensor, materials: Materials) -> Tensor:
    """`guess` is codes (N, 2), and `odds` is (N, codes)."""
    members, clarity = _things(materials)
    shares = members / members.sum(1, keepdim=True)
    pooled = shares @ odds
    which, colors = _vivid_modes(pooled, codes)
    members, clarity, shares, pooled = (x[which] for x in (members, clarity, shares, pooled))
    area, now = members.mean(1), shares @ guess
    cost = area * (pooled * (differences(colors, codes) - differences(now, codes))).sum(1)
    for _ in range(min(MOST, len(which))):
        variances, axes = principal(guess)
        after, before = (((x - guess.mean(0)) @ axes).square() for x in (colors, now))
        grown = (variances + area[:, None] * (after - before)).clamp(min=0)
        gain = _FOR_COLOR * (grown.sum(1).sqrt() - variances.sum().sqrt())
        gain += _FOR_VARIETY * (grown[:, 0].minimum(variances[1]).sqrt() - variances[0].sqrt())
        worth, index = (gain * clarity - cost).max(0)
        if worth < _LEAST_WORTH:
            break
        guess = guess.lerp(colors[index], members[index, :, None])
        cost = cost.where(shares @ members[index] < 0.05, torch.inf)
    return guess


def _things(materials: Materials) -> tuple[Tensor, Tensor]:
    """The cells (T, N) of each candidate thing, and how clearly (T) it ends, about 1 for most."""
    free = (2 * (materials["clothes"] + materials["thing"]) - 0.6).clamp(0, 1)
    free = free * (1 - 3 * materials["skin"]).clamp(min=0)
    same = materials.same_object * materials.same_object.sqrt()

    def firm(soft: Tensor) -> Tensor:
        return ((soft - 0.3) / 0.25).clamp(0, 1)

    # Asking again from all of a seed's cells reaches the far end of a coat.
    soft = firm(same[(free > 0.7).nonzero()[::2, 0]]) @ same
    soft = soft / soft.amax(1, keepdim=True)
    return firm(soft) * free, (soft.square().sum(1) / soft.sum(1) / 0.45) ** 2


def _vivid_modes(pooled: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
    """The peaks among the vivid hues of some odds (T, codes): their rows (P) and colours (P, 2)."""
    length = codes.norm(dim=1, keepdim=True)
    off = torch.atan2(codes[:, 1:], codes[:, :1]) - _HUES.deg2rad()
    sector = (14 * (off.cos() - 1)).exp() * ((length - _VIVID) / 0.03).sigmoid()  # (codes, hues)
    weights = sector * length**1.3
    strength = pooled @ weights
    is_peak = (strength >= strength.roll(1, 1)) & (strength >= strength.roll(-1, 1))
    is_peak &= (strength >= 0.6 * strength.amax(1, keepdim=True)) & (pooled @ sector > _LEAST_ODDS)
    row, hue = (is_peak & _WANTED).nonzero().T
    return row, (pooled[row] * weights.T[hue]) @ codes / strength[row, hue, None]
