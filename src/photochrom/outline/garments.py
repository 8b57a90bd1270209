"""The garment under a click, which is seldom one of the segmenter's own masks."""

import cv2
import numpy as np

from photochrom.outline.evidence import gather
from photochrom.outline.maps import pieces_in, sigmoid, without_specks
from photochrom.outline.region import Region
from photochrom.outline.view import View
from photochrom.photo.color import Floats

_FOLD = np.ones((7, 7), np.uint8)
"""Highlights and folds leave gaps in the maps, and are narrower than this."""
_POSSIBLE, _SURE = 0.15, 0.75


def garment_at(view: View, xy: Floats, logits: Floats, scores: Floats) -> Floats:
    """A map of it. `logits` and `scores` are what `View.masks_at` gave for the click.

    The click head says roughly what is meant, and the segmenter then makes that one piece.
    """
    from photochrom.outline.heads import ClickHead, predict  # imports PyTorch

    evidence = gather(view, xy, logits, scores)
    likely = predict("click", ClickHead.inputs(evidence))[0]
    # A neighbour's dress may look the same, but is in none of the segmenter's masks.
    rough = without_specks(pieces_in(likely, logits.max(0) > 0, least=0.25))
    if rough.max() <= 0.5:
        return sigmoid(logits[scores.argmax()])
    # Where the head doubts, but a hint would spread, as to a dress's skirt, the segmenter decides.
    spread = cv2.morphologyEx(evidence.reach, cv2.MORPH_CLOSE, _FOLD)
    same_cloth = (likely > _POSSIBLE) & (spread > 0.5)
    widest = pieces_in(((rough > 0.5) | same_cloth).astype(np.float32), rough > 0.5, least=0.1)
    inner = Region.of_map(view.box, rough).inner_points(3)
    piece = sigmoid(view.mask_in(Region.of_map(view.box, widest).box, np.vstack([xy, inner])))
    shares = np.maximum((rough + piece) / 2, piece * same_cloth)
    shares = np.maximum(shares, np.minimum(cv2.morphologyEx(shares, cv2.MORPH_CLOSE, _FOLD), piece))
    shares = np.minimum(shares, 1 - view.material("skin", "hair"))
    # A piece apart from the rest, such as a cap, needs more than the benefit of the doubt.
    shares = without_specks(pieces_in(shares, likely > _SURE * likely.max(), least=0.2))
    # Within the garment nothing is half covered, though its rim stays soft.
    core = cv2.erode((shares > 0.5).view(np.uint8), np.ones((3, 3), np.uint8))
    return np.asarray(np.maximum(shares, core))
