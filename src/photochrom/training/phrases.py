"""Words for training, made by rule from true colours and from what the models found."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import cast

import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab

from photochrom.controls.captions import Phrase
from photochrom.controls.colors import Shade, shade_named
from photochrom.photo.color import Floats, join

BASIC = tuple("red orange yellow green blue purple pink brown gray black white".split())
VIVID = (*BASIC[:7], "navy", "teal", "turquoise", "maroon", "gold", "light blue", "dark green")
_RICH = (
    *VIVID,
    *"brown beige olive khaki cream burgundy lavender lime rusty tan crimson violet".split(),
    *"bright red,dark red,pale yellow,pale pink,dark brown,pale green,dark blue".split(","),
)
_PATTERNS = "{}", "{}", "striped {}", "stripes"
_PEOPLE = "person", "person", "man", "woman", "child", "clothes"
# Settings, each in several wordings.
SUNSET = "sunset", "sunset", "dusk", "sunrise", "evening sky", "sunset sky", "golden hour", "dawn"
AUTUMN = (
    "autumn",
    "autumn",
    "autumn trees",
    "fall",
    "fall foliage",
    "autumn leaves",
    "autumn forest",
)
SUNNY = "sunny day", "clear sky", "sunshine", "noon"
OVERCAST = "overcast", "cloudy day", "fog", "rain"
SUMMER = "summer", "spring", "lush trees", "fresh grass"
WINTER = "winter", "cold day", "frost"
NIGHT = "night", "twilight", "moonlight"
WARM = "lamplight", "candlelight", "warm light"


def pick(words: Sequence[str], random: np.random.Generator) -> str:
    return words[int(random.integers(len(words)))]


def shade_called(name: str) -> Shade:
    return cast(Shade, shade_named(name.split()))


@cache
def _palette(names: tuple[str, ...]) -> Floats:
    return np.asarray(rgb2lab(np.array([shade_called(name).rgb for name in names]) / 255))


def nearest_word(rgb: Floats, names: tuple[str, ...] = BASIC) -> str:
    """For sRGB (3) in 0..1, by CIEDE2000."""
    palette = _palette(names)
    lab = np.broadcast_to(rgb2lab(rgb[None]), palette.shape)
    return names[int(deltaE_ciede2000(lab, palette).argmin())]


def object_phrase(
    name: str, lightness: Floats, chroma: Floats, mask: Floats, random: np.random.Generator
) -> Phrase:
    """From cells: `lightness` (N), `chroma` (N, 2) and `mask` (N).

    People name an object's mean colour, or its most striking one, or two of them.
    """
    rgb, style = join(lightness, chroma), random.random()
    noun = pick(_PEOPLE, random) if name == "person" else name

    def word(weights: Floats, names: tuple[str, ...]) -> str:
        return nearest_word(np.average(rgb, 0, weights + 1e-6), names)

    vividness = np.linalg.norm(chroma, axis=1)
    peak = chroma[(vividness * mask**2).argmax()]
    striking = mask * (vividness > 0.14) * (chroma @ peak > 0.85 * vividness * np.hypot(*peak))
    share = striking.sum() / (mask.sum() + 1e-6)
    if style < 0.4 or share < 0.2:
        return Phrase([noun], shade_called(word(mask, BASIC)))
    first = word(striking * vividness**2, _RICH if style < 0.7 else BASIC[:8])
    second = word(mask - striking, BASIC)
    if share < 0.55 and first != second and random.random() < 0.5:
        words = pick(_PATTERNS, random).format(noun).split()
        return Phrase(words, shade_called(first), ignored=[shade_called(second)])
    return Phrase([noun], shade_called(first))


def settings(
    materials: Mapping[str, Floats], lightness: Floats, chroma: Floats
) -> list[tuple[str, ...]]:
    """What a photo's colours say of its season, weather and light, each in several wordings.

    `materials` (N each), `lightness` (N) and `chroma` (N, 2) are those of its cells.
    """
    kinds = {name: probability > 0.5 for name, probability in materials.items()}
    hue = np.degrees(np.arctan2(chroma[:, 1], chroma[:, 0]))
    vividness = np.linalg.norm(chroma, axis=1)

    def looks(name: str, least: int, start: int, stop: int, strength: float, share: float) -> bool:
        fits = ((hue - start) % 360 < stop - start) & (vividness > strength)
        return bool(kinds[name].sum() >= least and fits[kinds[name]].mean() > share)

    has_sky, is_dark = kinds["sky"].sum() > 25, lightness.mean() < 0.3
    rules = {
        SUNSET: looks("sky", 25, -25, 85, 0.13, 0.3),
        AUTUMN: looks("trees", 30, 10, 90, 0.2, 0.3),
        SUNNY: looks("sky", 25, 220, 275, 0.2, 0.7),
        OVERCAST: has_sky and not looks("sky", 25, 0, 360, 0.05, 0.2),
        SUMMER: looks("trees", 30, 120, 165, 0.16, 0.5) or looks("grass", 40, 122, 160, 0.24, 0.6),
        WINTER: looks("snow", 40, 225, 285, 0.04, 0.6),
        NIGHT: is_dark and looks("sky", 25, 235, 295, 0.14, 0.5),
        WARM: looks("wall", 50, 50, 95, 0.2, 0.8),
        ("dry grass", "drought", "savanna"): looks("grass", 40, 55, 105, 0.12, 0.7),
        ("tropical sea", "lagoon", "pool"): looks("water", 40, 165, 225, 0.16, 0.5),
    }
    return [wordings for wordings, holds in rules.items() if holds]
