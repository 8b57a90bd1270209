"""Human parsing: which kind of garment, if any, each spot of a photo shows."""

import numpy as np

from photochrom.model.encoded import Encoded
from photochrom.photo.color import Floats

KINDS = tuple("none body hat coat shirt dress skirt scarf trousers shoes".split())
UPPER = "coat", "shirt", "dress", "skirt", "scarf"
"""One garment may be taken for several of these: a dress's bodice looks like a shirt."""
_ZONES = ("none",), ("body",), ("hat",), UPPER, ("trousers",), ("shoes",)
ZONES = np.array([[kind in zone for zone in _ZONES] for kind in KINDS], np.float32)
"""(KINDS, 6): the groups of kinds that one garment stays within."""


def parse(encoded: Encoded) -> Floats:
    """(KINDS, rows, columns): probabilities, for each of the colorizer's cells."""
    from photochrom.outline.heads import ParsingHead, predict  # imports PyTorch

    return predict("parsing", ParsingHead.inputs(encoded.descriptors))


def share_of(garments: Floats, *kinds: str) -> Floats:
    """From probabilities (h, w, KINDS), that (h, w) of any of some kinds."""
    return np.asarray(garments @ np.isin(KINDS, kinds).astype(np.float32))
