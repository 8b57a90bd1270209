"""The garment under a click, which is seldom one of the segmenter's own masks."""

import cv2
import numpy as np

from photochrom.outline.evidence import gather
from photochrom.outline.heads import ClickHead, predict
from photochrom.outline.maps import pieces_in, sigmoid, without_specks
from photochrom.outline.region import Region
from photochrom.outline.view import View
from photochrom.photo.color import Floats

_POSSIBLE = 0.15


def garment_at(view: View, xy: Floats, logits: Floats, scores: Floats) -> Floats:
    """A map of it. `logits` and `scores` are what `View.masks_at` gave for the click.

    The click head says roughly what is meant, and the segmenter then makes that one piece.
    """
    likely = predict("click", ClickHead.inputs(gather(view, xy, logits, scores)))[0]
    # A neighbour's dress may look the same, but is in none of the segmenter's masks.
    sure = without_specks(pieces_in(likely, (logits > 0).any(0), least=0.25)) > 0.5
    if not sure.any():
        return sigmoid(logits[scores.argmax()])
    extent = Region.of_map(view.box, np.maximum(np.ceil(pieces_in(likely, sure, least=0.1)), sure))
    inner = Region.of_map(view.box, sure.astype(np.float32)).inner_points(3)
    piece = sigmoid(view.mask_in(extent.box, np.vstack([xy, inner])))
    shares = without_specks(np.where(likely > _POSSIBLE, piece, (likely + piece) / 2))
    # Within the garment nothing is half covered, though its rim stays soft.
    core = cv2.erode((shares > 0.5).view(np.uint8), np.ones((3, 3), np.uint8))
    return np.asarray(np.minimum(np.maximum(shares, core), 1 - view.material("skin", "hair")))
