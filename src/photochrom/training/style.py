"""The four losses that a style weighs, which make colours bolder than the safest guess.

Their values are on unrelated scales, so each is normalized by its gradient: at a style of 1 it
pulls on the result a fixed multiple as hard as the plain distance does.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.config import FINE, STYLES
from photochrom.model.hardware import fast_dtype, mixed_precision
from photochrom.model.layers import rows_of
from photochrom.training import losses
from photochrom.training.judges import PatchGAN, perceptual
from photochrom.training.tensors import halved

_STRENGTHS = 1.2, 2.0, 1.2, 1.6
"""Those multiples, for the plausibility, palette, perceptual and adversarial losses."""
_DIRECTIONS = (0.6, 0.65, 0.6, 0.55), (0.3, 0.25, 0.8, 0.95), (0.75, 0.8, 0.6, 0)
_PERCEIVED_ON_CPU = 1 / 4
"""VGG16 costs more than all the rest, so on a CPU it judges this share, and pulls harder."""
_DISCRIMINATOR_WARM_UP = 100
_DISCRIMINATOR_WON = 0.45
"""It stops learning while its loss is below this. Guessing gives 0.69."""


def random_styles(count: int, device: torch.device) -> Tensor:
    """(count, STYLES): multiples of a few directions, with some noise."""
    directions = torch.tensor(_DIRECTIONS)[torch.randint(len(_DIRECTIONS), (count,))]
    strength = (0.25 + 0.95 * torch.rand(count, 1) ** 0.6) * (0.7 + 0.6 * torch.rand(count, STYLES))
    return (directions * strength).clamp(max=1.2).to(device, non_blocking=True)


def fidelity_weight(style: Tensor) -> Tensor:
    """(B): scales an example's losses, so that its gradient is about as long in any style."""
    return (1 + (1.2 * style).square().sum(1)).rsqrt()


def concavity(style: Tensor) -> Tensor:
    """(B): how far the distance is replaced by its concave form."""
    return (2 * style.amax(1)).clamp(max=1)


def styled_distance(result: Tensor, truth: Tensor, style: Tensor) -> Tensor:
    errors = losses.distance(result, truth)
    errors = errors.lerp(losses.concave(errors), concavity(style)[:, None, None, None])
    return losses.mean(errors) * fidelity_weight(style)


class StyleLoss(nn.Module):
    def __init__(self, features: int) -> None:
        """`features` is the width of what tells the discriminator about each cell."""
        super().__init__()
        self.discriminator = PatchGAN(features)
        self.gradient_sizes = nn.Buffer(torch.zeros(STYLES + 1))
        self.steps = nn.Buffer(torch.zeros(()))

    def forward(
        self,
        result: Tensor,
        truth: Tensor,
        lightness: Tensor,
        cells: Tensor,
        logits: Tensor,
        codebook: Tensor,
        style: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """A loss (B) to add to `styled_distance`, and the discriminator's own loss.

        Maps have FINE pixels a cell. Only the first loss's gradient means anything, not its value.
        """
        ours, device = result.detach().requires_grad_(), result.device
        perceived = math.ceil(len(ours) * (_PERCEIVED_ON_CPU if ours.is_cpu else 1))
        pictures = halved(torch.cat([ours, truth]))
        about = (torch.cat([x, x]) for x in (halved(lightness), cells.detach(), style))
        with mixed_precision(device, fast_dtype(device)):
            fake, real = self.discriminator(pictures, *about).chunk(2)
            looks = perceptual(ours[:perceived], truth[:perceived], lightness[:perceived])
        terms = (
            losses.implausibility(rows_of(F.avg_pool2d(ours, FINE)), logits.detach(), codebook),
            losses.palette(*halved(pictures).chunk(2)),
            looks,
            F.softplus(real.detach() - fake).mean(1),
            losses.mean(losses.distance(ours, truth)),
        )
        gradients = torch.stack(
            [torch.autograd.grad(term.sum(), ours, retain_graph=True)[0] for term in terms]
        ).nan_to_num(0, 0, 0)
        pull = (gradients[:STYLES] * self._scales(gradients, style)[..., None, None, None]).sum(0)

        # Relativistic: a true photo must score above the result for the same gray photo.
        relativistic = F.softplus(fake - real).mean()
        decay = 2e-3 * (fake.square() + real.square()).mean()
        discriminator = (
            torch.where(relativistic > _DISCRIMINATOR_WON, relativistic, relativistic.detach())
            + decay
        )
        return (result * pull).sum((1, 2, 3)), discriminator

    @torch.no_grad()
    def _scales(self, gradients: Tensor, style: Tensor) -> Tensor:
        """(STYLES, B), from gradients (STYLES + 1, B, 2, H, W). The distance's is the last."""
        # Pooled first, since the network cannot follow a gradient's finest ripples.
        pooled = F.avg_pool2d(gradients.flatten(0, 1), 4).norm(dim=1)
        sizes = pooled.view(STYLES + 1, -1).mean(1)
        self.steps.add_(1)
        self.gradient_sizes.lerp_(sizes / sizes[-1], (1 / self.steps).clamp(min=0.1))
        strengths = torch.tensor(_STRENGTHS).to(style.device, non_blocking=True)
        strengths[-1] *= (self.steps / _DISCRIMINATOR_WARM_UP).clamp(max=1)
        scales = strengths / self.gradient_sizes[:STYLES].clamp(min=1e-9)
        return (style * scales * fidelity_weight(style)[:, None]).T
