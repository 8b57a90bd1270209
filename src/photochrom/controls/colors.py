"""Colour words, and the shade that each means on cloth, hair, eyes or skin."""

import re
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from photochrom.controls import surfaces
from photochrom.controls.hint import RGB, chroma_of, parse_color
from photochrom.controls.surfaces import Surface
from photochrom.photo import color
from photochrom.photo.color import Floats

__all__ = ["MODIFIERS", "Shade", "Surface", "color_names", "hue_name", "shade_named"]

MODIFIERS = {
    **dict.fromkeys(("pale", "pastel", "faint", "faded", "washed"), (0.5, 0.2)),
    **dict.fromkeys(("dull", "muted", "dusty", "soft", "drab", "grayish", "greyish"), (0.55, 0.0)),
    **dict.fromkeys(("bright", "vivid", "brilliant", "intense", "vibrant", "neon"), (1.3, 0.0)),
    **dict.fromkeys(("very", "quite", "slightly", "warm", "cool", "medium"), (1.0, 0.0)),
    **dict.fromkeys(("light", "lighter"), (0.7, 0.15)),
    **dict.fromkeys(("dark", "darker"), (0.8, -0.2)),
    "deep": (1.1, -0.15),
    "rich": (1.15, -0.05),
}
"""Each multiplies the chroma, and shifts the lightness that the colour is expected to have."""

# The libraries name colours after these, but in a caption they mean the thing itself.
_THINGS = frozenset(
    """algae apple asparagus avocado banana berry blood blueberry booger brick bubblegum butter
    camel camo celery cement cherry cinnamon clay cocoa coffee dandelion dark desert dirt drab
    dusk dust earth eggplant evergreen fern forest grape grapefruit grass heather ice iris kiwi
    leaf leather lichen light linen lipstick macaroni mango marine melon midnight moss mud
    mushroom ocean pale pea pear pine pumpkin putty sand sea seashell seaweed sky snow spruce
    squash steel stone straw strawberry swamp tea thistle tomato topaz twilight velvet water
    watermelon wheat wine adobe carnation lemon orchid sandstone sunflower wisteria""".split()
)
# Names that the libraries lack, or give a shade that few would expect.
_OURS = {
    **dict.fromkeys(("blond", "blonde", "fair"), "#cda678"),
    "brunette": "#4f3222",
    "ginger": "#b5581f",
    "golden": "#d9a52a",
    "gold": "#d9a52a",
    "brass": "#b5923c",
    "orange": "#f97306",
    "yellow": "#e7c71f",
    "brown": "#7a4a26",
    "khaki": "#b0a071",
    "beige": "#dccaa4",
    "chocolate": "#54301a",
    "rusty": "#a8481a",
    **dict.fromkeys(("silver", "silvery"), "#c0c0c0"),
    "gray": "#808080",
}
# Only these can end a compound: "reddish brown" is a colour, but "red rose" is a flower.
_BROAD = frozenset(
    "red orange yellow green blue purple pink brown gray grey white black blond blonde".split()
)
_RAINBOW = "red", "orange", "yellow", "green", "blue", "purple"
# What a word means of hair: red hair is the colour of copper, not of a pillar box.
_OF_HAIR = {
    "red": "ginger",
    "orange": "ginger",
    "auburn": "chestnut",
    "yellow": "blond",
    "gold": "blond",
    "golden": "blond",
}
# Of skin, these name a complexion. The photo already says how light that is.
_COMPLEXIONS = frozenset("white black brown olive fair tan pink peach beige golden bronze".split())
_SUFFIX = re.compile(r" colou?r(ed)?$")


@cache
def color_names() -> dict[str, str]:
    """Hex codes by name, from Randall Munroe's xkcd colour survey and CSS, as Matplotlib has them.

    The survey comes first, as it records what people mean: CSS's navy is a vivid blue. Its light
    and dark grays are left out, because they have a tint.
    """
    from matplotlib.colors import CSS4_COLORS, XKCD_COLORS

    survey = {name[5:].replace("grey", "gray"): str(value) for name, value in XKCD_COLORS.items()}
    for modifier in ("very light", "light", "pale", "medium", "dark"):
        survey.pop(f"{modifier} gray", None)
    return {name: str(value) for name, value in CSS4_COLORS.items()} | survey | _OURS


@dataclass(frozen=True)
class Shade:
    """A colour as it was named. `rgb` is how a screen shows that name, before any modifier."""

    name: str
    rgb: RGB
    strength: float = 1.0
    """What modifiers such as "bright" multiply the chroma by."""
    shift: float = 0.0
    """What they add to the lightness."""

    @property
    def is_exact(self) -> bool:
        """Whether it was given as a code."""
        return self.name.startswith("#")

    @property
    def is_broad(self) -> bool:
        """Whether the name covers many shades, as "dark green" does and "olive" does not."""
        return all(word in _BROAD or word in MODIFIERS for word in self.name.split())

    @property
    def lightness(self) -> float:
        """That of a thing of this colour, in 0..1."""
        own = color.split(np.array([self.rgb], np.float32) / 255)[0]
        return float(np.clip(own[0] + self.shift, 0, 1))

    def chroma_at(self, lightness: Floats, surface: Surface = "matte") -> Floats:
        """The chroma (K, 2) of one thing in this colour, from the lightness (K) of its pixels.

        Pass an even sample of the whole thing: its shadows and highlights are told from its own
        tones. A code keeps its chroma throughout, except on an iris.
        """
        if self.is_exact and surface != "iris":
            return color.fit_gamut(lightness, chroma_of([self.rgb]).repeat(len(lightness), 0))
        if surface == "skin" and self._is_complexion:
            return surfaces.complexion(lightness)
        shade = self._of_hair() if surface == "hair" else self
        own_lightness, chroma = surfaces.body_color(shade.rgb, surface)
        # A darker shade is the same dye with less light, which `lit` already allows for.
        own_lightness += max(shade.shift, 0)
        if surface == "cloth":
            chroma = chroma * surfaces.dye_strength(own_lightness, lightness)
        return surfaces.lit(own_lightness, chroma * shade.strength, lightness)

    def is_reachable(self, lightness: float, surface: Surface = "matte") -> bool:
        """Whether a surface of that lightness, given this chroma, would go by this name."""
        if surface == "iris" or (surface == "skin" and self._is_complexion):
            return True  # both keep their names in any light
        if np.linalg.norm(chroma_of([self.rgb])) < 0.05:
            return abs(lightness - self.lightness) < 0.4
        is_dark_enough = lightness < 0.93 and lightness - self.lightness < 0.52
        return is_dark_enough and lightness > max(
            self.lightness - 0.52, min(self.lightness / 3, 0.1)
        )

    @property
    def _is_complexion(self) -> bool:
        return self.name.split()[-1] in _COMPLEXIONS

    def _of_hair(self) -> "Shade":
        *modifiers, last = self.name.split()
        return (last in _OF_HAIR and shade_named([*modifiers, _OF_HAIR[last]])) or self


def shade_named(words: list[str]) -> Shade | None:
    """The colour that all of `words` name together, such as ["very", "pale", "sky", "blue"]."""
    name = " ".join(words)
    if re.fullmatch(r"#([0-9a-f]{3}|[0-9a-f]{6})|(rgb|hsl|oklch)\([^()]*\)", name):
        rgb = parse_color(name)
        return Shade(f"#{bytes(rgb).hex()}", rgb)
    bare = _SUFFIX.sub("", name).replace("grey", "gray")
    first, _, noun = bare.partition(" ")
    is_thing = (noun if first in _BROAD and noun else bare) in _THINGS and not _SUFFIX.search(name)
    if bare in color_names() and not is_thing and not _intensifies(words[0]):
        return Shade(re.sub(r" colou?r$", "", name), parse_color(color_names()[bare]))
    if len(words) > 1 and words[0] in MODIFIERS and (rest := shade_named(words[1:])):
        strength, shift = MODIFIERS[words[0]]
        name = f"{words[0]} {rest.name}"
        return replace(rest, name=name, strength=rest.strength * strength, shift=rest.shift + shift)
    if len(words) == 2 and (tinge := shade_named(words[:1])) and (main := shade_named(words[1:])):
        red, green, blue = (
            round((a + 2 * b) / 3) for a, b in zip(tinge.rgb, main.rgb, strict=True)
        )
        return Shade(name, (red, green, blue)) if words[1] in _BROAD else None
    return None


def hue_name(chroma: Floats) -> NDArray[np.str_]:
    """For each of some colours (..., 2), the colour of the rainbow that is nearest in hue."""
    hues = chroma_of([parse_color(color_names()[name]) for name in _RAINBOW])
    return np.asarray(np.take(_RAINBOW, (chroma @ hues.T / np.hypot(*hues.T)).argmax(-1)))


def _intensifies(word: str) -> bool:
    """Whether it asks for more chroma than ordinary paint has, which a name alone never gets."""
    return word in MODIFIERS and MODIFIERS[word][0] > 1
