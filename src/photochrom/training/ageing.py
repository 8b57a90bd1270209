"""Making modern colour photos look like old black-and-white prints."""

import torch
from torch import Tensor

from photochrom.photo.color import LUMINANCE
from photochrom.training.tensors import Chance, blurred, lightness_of, mixed


def aged(linear: Tensor, old: Tensor) -> Tensor:
    """Linear RGB (B, 3, H, W) to the lightness (B, 1, H, W) of a gray copy.

    Where `old` (B, 1, 1, 1) is 1 that is a worn print; where it is 0, a clean modern one.
    """
    chance = Chance(len(linear), linear.device)
    tone = _defocused(_exposed(linear, old, chance), old, chance)
    return _scratched(_stained(tone, old, chance), old, chance).clamp(0, 1)


def mounted(tone: Tensor, old: Tensor) -> tuple[Tensor, Tensor]:
    """Some old prints get a square or oval mount, and all fade. The second map is 0 on a mount."""
    chance = Chance(len(tone), tone.device)
    y, x = _places(tone)
    power = 30 - 28 * chance.sometimes(0.2)  # a superellipse: 2 is an oval
    across = (x + chance.between(-0.04, 0.04)) / chance.between(0.78, 0.98)
    down = (y + chance.between(-0.02, 0.08)) / chance.between(0.78, 0.98)
    radius = (across.abs() ** power + down.abs() ** power) ** (1 / power)
    shown = 1 - old * chance.sometimes(0.14) * (120 * (radius - 1)).clamp(0, 1)
    card = chance.between(0, 0.7).lerp(chance.between(0.7, 1), chance.sometimes(0.65))
    card = card + 0.008 * torch.randn_like(tone) + 0.01 * chance.noise((6, 6), tone.shape[2:])
    black, white = old * chance.between(0, 0.2), 1 - old * chance.between(0, 0.2)
    return black + card.lerp(tone, shown).clamp(0, 1) * (white - black), shown


def _places(maps: Tensor) -> tuple[Tensor, Tensor]:
    """y (H, 1) and x (W), from -1 to 1."""
    y, x = (torch.linspace(-1, 1, side, device=maps.device) for side in maps.shape[2:])
    return y[:, None], x


def _exposed(linear: Tensor, old: Tensor, chance: Chance) -> Tensor:
    """Early plates saw mostly blue, which blanks a sky and darkens skin. Later film saw all."""
    early = chance.sometimes(0.3)
    red = chance.between(0.1, 0.6) * (1 - 0.85 * early)
    green = chance.between(0.3, 0.8) * (1 - 0.4 * early)
    blue = chance.between(0.03, 0.3) + early * chance.between(0.1, 0.7)
    film = torch.cat([red, green, blue], 1) / (red + green + blue)
    on_film = torch.maximum(old * chance.sometimes(0.75), chance.sometimes(0.3) * (1 - early))
    luminance = mixed(linear, LUMINANCE[None]).lerp((linear * film).sum(1, keepdim=True), on_film)
    overexposure = 1 + old * chance.between(0, 0.12) * (1 + 1.5 * early)
    gamma = (chance.between(-0.35, 0.35) * (0.25 + 0.75 * old)).exp()
    tone = (lightness_of(luminance) * overexposure).clamp(1e-4, 1) ** gamma
    return tone.lerp(tone * tone * (3 - 2 * tone), old * chance.between(-0.4, 0.8))


def _defocused(tone: Tensor, old: Tensor, chance: Chance) -> Tensor:
    """A negative share of the blur sharpens, as scanners do."""
    soft = blurred(tone, 0.9)
    sharpening = chance.between(-0.9, 0.1) * chance.sometimes(0.6)
    tone = tone.lerp(soft, sharpening.lerp(chance.between(), old * chance.sometimes(0.5)))
    return tone.lerp(blurred(soft, 1.5), old * chance.sometimes(0.12) * chance.between(0.3, 1))


def _stained(tone: Tensor, old: Tensor, chance: Chance) -> Tensor:
    """A dark or light vignette, stains and grain."""
    size = tone.shape[2:]
    y, x = _places(tone)
    corners = ((x * x + y * y) / 2) ** 1.5 * chance.between(0, 0.7)
    tone = tone.lerp(chance.sometimes(0.5), old * chance.sometimes(0.3) * corners)
    tone = tone + old * chance.between(0, 0.035) * chance.noise((5, 5), size, "bicubic")
    clumps = 1.3 * chance.noise([side * 3 // 5 for side in size], size)
    grain = torch.randn_like(tone).lerp(clumps, chance.sometimes(0.5))
    return tone + grain * (old * chance.between(0, 0.2) ** 2 + chance.between(0, 0.008))


def _scratched(tone: Tensor, old: Tensor, chance: Chance) -> Tensor:
    """Cracks run where smooth noise crosses zero, and dust lies on the peaks of fine noise."""
    size = tone.shape[2:]
    ridge = chance.noise((4, 4), size, "bicubic") + 0.04 * chance.noise((24, 24), size)
    cracks = (1.3 - ridge.abs() / chance.between(0.005, 0.02)).clamp(0, 1)
    cracks = cracks * (chance.noise((8, 8), size) + chance.between(-0.3, 1)).clamp(0, 1)
    specks = chance.noise([side // 3 for side in size], size)
    dust = (4 * (specks - chance.between(1.9, 2.8))).clamp(0, 1)
    damage = torch.maximum(cracks * chance.sometimes(0.3), dust * chance.sometimes(0.35))
    return tone.lerp(chance.sometimes(0.75), old * damage * chance.between(0.4, 1))
