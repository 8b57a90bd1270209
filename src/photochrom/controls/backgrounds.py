"""Words for what has no outline of its own, such as sky, grass and skin."""

import torch

from photochrom.controls.objects import Share, from_cells
from photochrom.model.encoded import Encoded

_GROUND = ("road", "floor", "sand", "grass", "snow")
_OUTDOORS = ("sky", "water", "trees", "rock", "building")
# The materials that each word means; and those that it may mean, if none of the first is there.
_TABLE: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "sky skies": (("sky",), ()),
    "water sea ocean lake river pond waves stream": (("water",), ()),
    "grass lawn meadow pasture field fields": (("grass",), ()),
    "trees foliage forest woods bushes hedge": (("trees",), ()),
    "mountain mountains hill hills rocks cliff cliffs": (("rock",), ()),
    "sand beach": (("sand",), ()),
    "snow": (("snow",), ()),
    "road street pavement sidewalk path": (("road",), ("floor", "sand")),
    "floor": (("floor",), ("road",)),
    "ground": (_GROUND, ()),
    "wall walls wallpaper": (("wall",), ("building",)),
    "ceiling": (("ceiling",), ()),
    "buildings": (("building",), ()),
    "background backdrop": (("wall", "ceiling", *_GROUND, *_OUTDOORS), ()),
    "skin complexion": (("skin",), ()),
}
_WORDS = {word: meanings for words, meanings in _TABLE.items() for word in words.split()}
_LEAST_CELLS = 4


def is_background(thing: str) -> bool:
    return thing.rpartition(" ")[2] in _WORDS


def background(scene: Encoded, thing: str) -> Share | None:
    for names in filter(None, _WORDS[thing.rpartition(" ")[2]]):
        belief = torch.stack([scene.probe[name] for name in names]).sum(0)
        if (belief > 0.75).sum() >= _LEAST_CELLS:
            return from_cells(scene, (belief * 1.25).clamp(max=1))
    return None
