"""What the segmenter and the colorizer each say about the thing under a click."""

from dataclasses import dataclass

import cv2
import numpy as np

from photochrom.outline.maps import sigmoid
from photochrom.outline.view import View
from photochrom.photo.color import Floats

MAPS = 14
FACTS = 29
_PROBES = np.array(((-0.05, -0.4), (0.35, 0.15)), np.float32)
"""A blue and a red. The one further from a spot's own colour shows best where a hint spreads."""


@dataclass(frozen=True)
class _Hint:
    xy: Floats
    chroma: Floats
    weight: Floats


@dataclass(frozen=True)
class Evidence:
    maps: Floats
    """(MAPS, h, w): the segmenter's three masks, and how each spot resembles the clicked one."""
    facts: Floats
    """(FACTS): about each mask as a whole, and about the clicked spot."""
    reach: Floats
    """(h, w): the one of `maps` that tells where the colorizer would spread a hint."""


def gather(view: View, xy: Floats, logits: Floats, scores: Floats) -> Evidence:
    """`logits` and `scores` are what `View.masks_at` gave for the click."""
    encoded, masks = view.encoded, sigmoid(logits)
    materials = np.sqrt(np.dstack(list(encoded.materials.values())))
    affinity = np.linalg.norm(encoded.affinity - view.read(encoded.affinity, xy), axis=-1)
    likeness = np.stack(
        [
            view.fitted(reach(view, xy)),
            view.fitted(1 / (1 + affinity**2 / 4)),
            view.fitted(encoded.descriptors @ view.read(encoded.descriptors, xy)),
            view.fitted(encoded.enlarge(materials @ view.read(materials, xy))),
        ]
    )
    tone = view.fitted(encoded.leveled)
    tone_apart = np.abs(tone - view.read(np.asarray(cv2.blur(tone, (3, 3))), xy))
    body = np.stack([view.material(name) for name in ("skin", "hair", "clothes")])
    maps = np.concatenate([masks, np.tanh(logits / 6), likeness, tone_apart[None], body])

    areas = masks.sum((1, 2)) + 1
    stability = (logits > 1).sum((1, 2)) / ((logits > -1).sum((1, 2)) + 1)
    means = np.einsum("mhw,lhw->lm", masks, np.vstack([likeness, tone_apart[None]])) / areas
    kinds = [*body, view.material("thing")]
    clicked = [*(view.read(kind, xy) for kind in kinds), view.read(tone, xy)]
    facts = np.concatenate([scores, np.log(areas) / 8, stability, means.ravel(), clicked])
    return Evidence(maps.astype(np.float32), facts.astype(np.float32), likeness[0])


def reach(view: View, xy: Floats) -> Floats:
    """The share, in 0..1, of a hint's change of colour that the colorizer spreads to each spot."""
    own = view.read(view.unhinted, xy)
    probe = _PROBES[np.linalg.norm(_PROBES - own, axis=1).argmax()]
    hint = _Hint(xy[None].astype(np.float32), probe[None], np.ones(1, np.float32))
    change = view.fitted(view.encoded.colorize(hint)[0]) - view.unhinted
    step = view.read(np.asarray(cv2.blur(change, (3, 3))), xy)
    return np.asarray(change @ step / (step @ step + 1e-3), np.float32).clip(0, 1)
