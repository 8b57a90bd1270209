"""What a training example reveals of its colours: hint points and unmasked tokens."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from photochrom.model.gray_encoder import SUBCELLS
from photochrom.model.layers import rows_of
from photochrom.model.points import Points, centres
from photochrom.training.tensors import Chance, halved, length, weighted_draw
from photochrom.training.things import Thing, flatness, smoothed

_MOST_HINTS = 16, 16, 40, 40, 112
"""A batch takes one of these. Many hints cost more."""
_KINDS = 0.30, 0.62, 0.71
"""Where exact, clicked and doubtful hints end, on a scale to 1. The rest show only tokens."""


@dataclass(frozen=True)
class Conditions:
    hints: Points
    known: Tensor
    """(B, N): the cells that show their token."""
    truth: Tensor
    """The chroma (B, 2, 8R, 8C), in which a clicked thing may have been repainted."""
    clicked: Tensor
    """(B, 1, 4R, 4C): the thing that a click means."""


@torch.no_grad()
def reveal(truth: Tensor, lightness: Tensor, thing: Thing) -> Conditions:
    """Each example gets one kind of hint, as from a reference, a user or a poor match."""
    chance = Chance(len(truth), truth.device, axes=2)
    most = _MOST_HINTS[int(torch.randint(len(_MOST_HINTS), ()))]
    draw = chance.between()
    kind = torch.stack([draw >= end for end in _KINDS]).sum(0)
    clicked = kind == 1
    repainted = clicked & (chance.between() < 0.6)
    truth = thing.repaint(truth, lightness, repainted[..., None, None])

    chroma = halved(truth)
    kinds = _exact(chroma, most), _clicks(chroma, thing, most), _doubtful(chroma, most)
    position, color, weight = (torch.stack(parts, 1) for parts in zip(*kinds, strict=True))
    chosen = torch.arange(len(truth), device=truth.device), kind[:, 0].clamp(max=2)
    place = centres(chroma.shape[2], chroma.shape[3], truth.device)[position[chosen]]
    hints = Points(place, color[chosen], weight[chosen] * (kind < 3))

    around = _around(thing)
    shows_tokens = (kind == 3) | ((chance.between() < 0.1) & ~repainted)
    known = _known_cells(around, chance) & shows_tokens
    known = torch.where(clicked & (chance.between() < 0.2), ~around, known)
    return Conditions(hints, known, truth, thing.colorful_mask * clicked[..., None, None])


_Hints = tuple[Tensor, Tensor, Tensor]
"""Indices of pixels (B, K), chroma (B, K, 2) and weights (B, K)."""


def _at(chroma: Tensor, index: Tensor) -> Tensor:
    return rows_of(chroma).take_along_dim(index[..., None], 1)


def _exact(chroma: Tensor, most: int) -> _Hints:
    """True colours anywhere."""
    count = Chance(len(chroma), chroma.device, axes=2).log_uniform(1.5 * most)
    index = torch.randint(chroma[0, 0].numel(), (len(chroma), most), device=chroma.device)
    return index, _at(chroma, index), (torch.arange(most, device=chroma.device) < count).float()


def _colorful_spots(chroma: Tensor, count: int) -> Tensor:
    return weighted_draw(flatness(chroma) * (length(smoothed(chroma)).flatten(1) + 0.045), count)


def _clicks(chroma: Tensor, thing: Thing, most: int) -> _Hints:
    """One colour for a click, a stroke or all of the thing, and sometimes clicks elsewhere."""
    chance = Chance(len(chroma), chroma.device, axes=2)
    order, place = (
        torch.arange(most, device=chroma.device),
        centres(chroma.shape[2], chroma.shape[3], chroma.device),
    )
    reach = chance.between(0.05, 1.1)
    near = (-(place - place[thing.seed]).square().sum(-1) / reach**2).exp()
    weights = (thing.mask.flatten(1) ** 4 * near).scatter_add(1, thing.seed, 1e-2 + 0 * reach)
    on_thing = torch.where(order == 0, thing.seed, weighted_draw(weights, most))
    own = 1 + chance.sometimes(0.45) * chance.log_uniform(min(48, most - 6))
    others = chance.sometimes(0.45) * chance.log_uniform(12)
    index = torch.where(order < own, on_thing, _colorful_spots(chroma, most))
    color = _at(smoothed(chroma), torch.where(order < own, thing.seed, index))
    return index, color, (order < own + others).float()


def _doubtful(chroma: Tensor, most: int) -> _Hints:
    """A reference's hints: weak, tinted alike, noisy, and now and then from another photo."""
    chance, index = Chance(len(chroma), chroma.device, axes=2), _colorful_spots(chroma, most)
    jitter = torch.rand(index.shape, device=index.device) - 0.5
    trust = (chance.between(0.15, 0.7) + 0.2 * jitter).clamp(0.1, 0.8)
    doubt, color = (1 - trust)[..., None], _at(smoothed(chroma), index)
    color = torch.where(torch.rand_like(doubt) < 0.35 * doubt**2, color.roll(1, 0), color)
    noise = (0.015 + 0.2 * length(color, -1)) * torch.randn_like(color)
    color = color + doubt * (0.02 * torch.randn_like(color[:, :1]) + noise)
    used = torch.arange(most, device=index.device) < chance.between(0.3, 1.3) * most
    return index, color, trust * used


def _around(thing: Thing) -> Tensor:
    """(B, N): the cells of a region that a user might draw to recolour the thing."""
    height, width = thing.mask.shape[2:]
    device = thing.mask.device
    middle = centres(height, width, device)[thing.seed]
    middle = middle + 0.3 * (torch.rand_like(middle) - 0.5)
    offset = centres(height // SUBCELLS, width // SUBCELLS, device) - middle
    box = (offset.abs() < 0.15 + 0.6 * torch.rand_like(middle)).all(-1)
    touched = F.max_pool2d(F.max_pool2d(thing.surroundings, SUBCELLS), 3, 1, 1) > 0
    return box | (touched & thing.is_object).flatten(1)


def _known_cells(around: Tensor, chance: Chance) -> Tensor:
    """All but a region, as in recolouring; all up to a cell, as in raster order; or a few."""
    cells, shape = around.shape[1], chance.between()
    rank = torch.rand(around.shape, device=around.device).argsort(1)
    few = rank < torch.pow(cells, chance.between() ** 1.3).floor()
    before = torch.arange(cells, device=around.device) < chance.between(0, cells)
    return torch.where(shape < 0.17, ~around, torch.where(shape < 0.22, before, few))
