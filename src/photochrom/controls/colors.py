"""Colour words, and the shade of one that suits an object's own lightness."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from photochrom.controls.hint import RGB, chroma_of, parse_color
from photochrom.photo import color
from photochrom.photo.color import Floats

MODIFIERS = {
    **dict.fromkeys(("pale", "pastel", "faint", "faded", "washed"), (0.5, 0.2)),
    **dict.fromkeys(("dull", "muted", "dusty", "soft", "drab", "grayish", "greyish"), (0.55, 0.0)),
    **dict.fromkeys(("bright", "vivid", "brilliant", "intense", "vibrant", "neon"), (1.3, 0.0)),
    **dict.fromkeys(("very", "quite", "slightly", "all", "warm", "cool", "medium"), (1.0, 0.0)),
    "light": (0.7, 0.15),
    "dark": (0.8, -0.2),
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
    "brown": "#7a4a26",
    "khaki": "#b0a071",
    "beige": "#dccaa4",
    "chocolate": "#54301a",
    "rusty": "#a8481a",
    "silvery": "#c0c0c0",
}
# Only these can end a compound: "reddish brown" is a colour, but "red rose" is a flower.
_BROAD = frozenset(
    "red orange yellow green blue purple pink brown gray grey white black blond blonde".split()
)
_SUFFIX = re.compile(r" colou?r(ed)?$")
_STRONGEST = 0.48


@cache
def _names() -> dict[str, str]:
    """CSS's names, and those of Randall Munroe's xkcd colour survey, as Matplotlib holds them."""
    from matplotlib.colors import CSS4_COLORS, XKCD_COLORS

    survey = {name[5:].replace("grey", "gray"): str(value) for name, value in XKCD_COLORS.items()}
    return survey | {name: str(value) for name, value in CSS4_COLORS.items()} | _OURS


@dataclass(frozen=True)
class Shade:
    name: str
    rgb: RGB
    strength: float = 1.0
    shift: float = 0.0

    @property
    def lightness(self) -> float:
        own = color.split(np.array([self.rgb], np.float32) / 255)[0]
        return float(np.clip(own[0] + self.shift, 0, 1))

    @property
    def is_broad(self) -> bool:
        """Whether the name covers many shades, as "dark green" does and "olive" does not."""
        return all(word in _BROAD or word in MODIFIERS for word in self.name.split())

    def chroma_at(self, lightness: Floats) -> Floats:
        """(K, 2): duller in shadow, as a real surface is, and never at the gamut's very edge."""
        chroma = chroma_of([self.rgb])
        if not self.name.startswith("#"):  # a name such as "blue" does not ask for the purest
            chroma *= min(_STRONGEST / max(float(np.linalg.norm(chroma)), 1e-6), 1)
        shadow = (lightness / max(min(self.lightness, 0.6), 0.1)).clip(0.5, 1)
        return color.fit_gamut(lightness, chroma * self.strength * shadow[:, None] / 0.9) * 0.9

    def is_reachable(self, lightness: float) -> bool:
        """Whether a surface of that lightness, given this chroma, would go by this name."""
        if np.linalg.norm(chroma_of([self.rgb])) < 0.05:
            return abs(lightness - self.lightness) < 0.4
        return 0.1 < lightness < 0.93 and abs(lightness - self.lightness) < 0.52


def shade_named(words: list[str]) -> Shade | None:
    """The colour that all of `words` name together, such as ["very", "pale", "sky", "blue"]."""
    name = " ".join(words)
    if re.fullmatch(r"#([0-9a-f]{3}|[0-9a-f]{6})|(rgb|hsl|oklch)\(.*\)", name):
        rgb = parse_color(name)
        return Shade(f"#{bytes(rgb).hex()}", rgb)
    bare = _SUFFIX.sub("", name).replace("grey", "gray")
    is_thing = bare in _THINGS and not _SUFFIX.search(name)
    if bare in _names() and not is_thing and words[0] not in MODIFIERS:
        return Shade(name, parse_color(_names()[bare]))
    if len(words) > 1 and words[0] in MODIFIERS and (rest := shade_named(words[1:])):
        strength, shift = MODIFIERS[words[0]]
        return Shade(name, rest.rgb, rest.strength * strength, rest.shift + shift)
    if len(words) == 2 and (tinge := shade_named(words[:1])) and (main := shade_named(words[1:])):
        red, green, blue = (
            round((a + 2 * b) / 3) for a, b in zip(tinge.rgb, main.rgb, strict=True)
        )
        return Shade(name, (red, green, blue)) if words[1] in _BROAD else None
    return None
