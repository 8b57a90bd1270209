"""What a training example reveals of its colours: hint points and unmasked tokens."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from photochrom.model.points import Points, centres

_MOST_HINTS = 200


def _chance(count: int, share: float) -> Tensor:
    return torch.rand(count) < share


def _log_uniform(count: int, most: float) -> Tensor:
    return (torch.rand(count) * math.log(most + 1)).exp().floor()


def make_hints(
    chroma: Tensor, superpixels: Tensor, hinted: Tensor
) -> tuple[Points, Tensor, Tensor]:
    """Hints for the `hinted` (B) examples, and their chroma, in which an object may be repainted.

    Some examples get exact colours anywhere, as from a reference. The others get the
    dominant colour of a superpixel, and favour colourful spots or one object, as people do.
    The last value (B, 1, H, W) marks what shares the colour of such an example's first hint.
    """
    batch, _, side, _ = superpixels.shape
    most = 4 * int(_log_uniform(1, _MOST_HINTS / 4))
    colors, place = superpixels.flatten(2).mT, centres(side, side, chroma.device)
    vivid = colors.norm(dim=-1) ** 2 + 2e-3
    seed = torch.multinomial(vivid, 1)
    seed_color = colors.take_along_dim(seed[..., None], 1)
    alike = (-(colors - seed_color).square().sum(-1) / (2e-3 + 0.1 * vivid.gather(1, seed))).exp()
    near = (-(place - place[seed]).square().sum(-1) / (0.01 + 0.5 * torch.rand(batch, 1))).exp()

    exact, one_object = _chance(batch, 0.7), _chance(batch, 0.6)
    odds = torch.where(one_object[:, None], (alike * near) ** 2 + 1e-9, vivid)
    index = torch.multinomial(torch.where(exact[:, None], 1.0, odds), most, replacement=True)
    index[:, :1] = torch.where(exact[:, None], index[:, :1], seed)

    wanted = hinted & ~exact & _chance(batch, 0.4)
    chroma, superpixels = _repaint(chroma, superpixels, seed_color[:, 0], wanted)
    position = place[index] + (torch.rand(batch, most, 2) - 0.5) * (2 / side)
    count = (most * (0.5 + 0.5 * torch.rand(batch))).ceil()
    count = torch.where(~exact & _chance(batch, 0.5), 1, count) * hinted
    weight = (torch.arange(most) < count[:, None]).float()
    dominant = superpixels.flatten(2).mT.take_along_dim(index[..., None], 1)
    true = Points(position, dominant, weight).read(chroma)
    hints = Points(position, torch.where(exact[:, None, None], true, dominant), weight)
    colorful = hinted & ~exact & (seed_color[:, 0].norm(dim=1) > 0.08)
    return hints, chroma, (alike * colorful[:, None]).view(batch, 1, side, side)


def _repaint(
    chroma: Tensor, superpixels: Tensor, color: Tensor, wanted: Tensor
) -> tuple[Tensor, Tensor]:
    """Turns one hue to a random other, so that a hint need not be likely, nor tint the scene."""
    hue = F.normalize(color, dim=1)[..., None, None]
    angle = torch.rand(len(color), 1, 1, 1) * 2 * math.pi
    gain = 1 + 0.6 * torch.rand_like(angle)

    def share(image: Tensor) -> Tensor:
        along = (image * hue).sum(1, keepdim=True)
        across = (image * hue.flip(1)).diff(dim=1).abs()
        return ((along - 2 * across - 0.02) / 0.06).clamp(0, 1)

    wanted = wanted & (share(superpixels).mean((1, 2, 3)) < 0.3) & (color.norm(dim=1) > 0.15)

    def turn(image: Tensor) -> Tensor:
        a, b = image.split(1, 1)
        turned = torch.cat(
            [a * angle.cos() - b * angle.sin(), a * angle.sin() + b * angle.cos()], 1
        )
        return image.lerp((gain * turned).clamp(-0.8, 0.8), share(image) * wanted.view(-1, 1, 1, 1))

    return turn(chroma), turn(superpixels)


def make_known(batch: int, side: int, revealing: Tensor) -> Tensor:
    """Which cells (B, side * side) show their token, in the `revealing` (B) examples.

    Mostly a few scattered cells, as while sampling. One batch in four also has what recolouring
    and raster order need: all but a box, or all up to some cell. Those cost more to attend to.
    """
    cells = side * side
    dense = bool(_chance(1, 0.25))
    rank = torch.rand(batch, cells).argsort(1)
    known = rank < _log_uniform(batch, cells / 2 if dense else 24)[:, None]
    if dense:
        offset = centres(side, side, rank.device) - (1.6 * torch.rand(batch, 1, 2) - 0.8)
        outside_box = (offset.abs() > 0.2 + 0.7 * torch.rand(batch, 1, 2)).any(-1)
        before = torch.arange(cells) < torch.randint(cells, (batch, 1))
        kind = torch.rand(batch, 1)
        known = torch.where(kind < 0.6, outside_box, torch.where(kind < 0.7, before, known))
    return known & revealing[:, None]
