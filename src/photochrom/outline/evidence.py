"""What the segmenter, the detector and the colorizer each say about the thing under a click."""

from dataclasses import dataclass

import cv2
import numpy as np

from photochrom.outline.maps import sigmoid
from photochrom.outline.parsing import ZONES, share_of
from photochrom.outline.view import View
from photochrom.photo.color import Floats

MAPS = 21
FACTS = 58
_NOWHERE = -12
"""A logit."""


@dataclass(frozen=True)
class Evidence:
    maps: Floats
    """(MAPS, h, w): the segmenter's masks, and how each spot resembles the clicked one."""
    facts: Floats
    """(FACTS): about each mask as a whole, and about the clicked spot."""


def gather(
    view: View, xy: Floats, logits: Floats, scores: Floats, wearer: Floats | None
) -> Evidence:
    """`logits` and `scores` are from `View.masks_at`. `wearer` is the clicked person's logits."""
    logits = np.stack([*logits, np.full_like(logits[0], _NOWHERE) if wearer is None else wearer])
    masks, likeness = sigmoid(logits), _likeness(view, xy)
    body = [view.material(name) for name in ("skin", "hair", "clothes")]
    skirts = share_of(view.garments, "dress", "skirt")
    maps = np.stack([*masks, *np.tanh(logits / 6), *likeness, *body, skirts])

    areas = masks.sum((1, 2)) + 1
    stability = (logits > 1).sum((1, 2)) / ((logits > -1).sum((1, 2)) + 1)
    means = likeness.reshape(len(likeness), -1) @ masks.reshape(len(masks), -1).T / areas
    clicked = [view.read(view.material("clothes"), xy), *view.read(view.garments, xy)]
    facts = np.concatenate([scores, np.log(areas) / 8, stability, means.ravel(), clicked])
    return Evidence(maps.astype(np.float32), facts.astype(np.float32))


def _likeness(view: View, xy: Floats) -> Floats:
    """(9, h, w), in about 0..1: each of the ways in which a spot can resemble the clicked one."""
    encoded = view.encoded

    def overlap(probabilities: Floats) -> Floats:  # Bhattacharyya's coefficient
        roots = np.sqrt(probabilities)
        return np.asarray(roots @ view.read(roots, xy))

    def squared_distance(vectors: Floats) -> Floats:
        offsets = vectors - view.read(vectors, xy)
        return np.asarray(np.einsum("hwc,hwc->hw", offsets, offsets))

    textures = encoded.descriptors[..., : encoded.descriptors.shape[-1] // 3]
    own_texture = view.read(textures, xy)
    shading = np.asarray(cv2.GaussianBlur(view.tone, (0, 0), 3))
    planes = (
        1 / (1 + squared_distance(encoded.affinity) / 4),
        1 / (1 + squared_distance(view.unhinted) / 0.05**2),
        encoded.descriptors @ view.read(encoded.descriptors, xy),
        textures @ own_texture / (own_texture @ own_texture),
        encoded.enlarge(overlap(np.dstack(list(encoded.materials.values())))),
        overlap(view.garments),
        overlap(view.garments @ ZONES),
        1 - np.abs(view.tone - view.read(np.asarray(cv2.blur(view.tone, (3, 3))), xy)),
        1 - 2 * np.abs(shading - view.read(shading, xy)),
    )
    return np.stack([view.fitted(plane) for plane in planes])
