"""Which of several garments are of one cloth, as uniforms are."""

from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from photochrom.outline.region import Region
from photochrom.outline.view import View
from photochrom.photo.color import Floats

_PROBES = np.array(((-0.05, -0.4), (0.35, 0.15)), np.float32)
"""A blue and a red. The one further from a spot's own colour shows best where a hint spreads."""


@dataclass(frozen=True)
class _Hint:
    xy: Floats
    chroma: Floats
    weight: Floats


def dressed_alike(view: View, garments: list[Region]) -> list[Region]:
    """Those between which the colorizer spreads a hint."""
    garments = list(filter(None, garments))
    if len(garments) < 3:
        return garments
    shares = np.stack([view.shares(garment).ravel() + 1e-6 for garment in garments])
    spreads = np.stack([reach(view, one.inner_points(1)[0]).ravel() for one in garments])
    between = spreads @ shares.T / shares.sum(1) * (1 - np.eye(len(garments)))
    alike = np.maximum(between, between.T).max(1) > 0.5
    return list(compress(garments, alike)) or garments


def reach(view: View, xy: Floats) -> Floats:
    """The share, in 0..1, of a hint's change of colour that the colorizer spreads to each spot."""
    own = view.read(view.unhinted, xy)
    probe = _PROBES[np.linalg.norm(_PROBES - own, axis=1).argmax()]
    hint = _Hint(xy[None].astype(np.float32), probe[None], np.ones(1, np.float32))
    change = view.fitted(view.encoded.colorize(hint)[0]) - view.unhinted
    step = view.read(np.asarray(cv2.blur(change, (3, 3))), xy)
    return np.asarray(change @ step / (step @ step + 1e-3), np.float32).clip(0, 1)
