"""The garment under a click, which is seldom one of the segmenter's own masks."""

import cv2
import numpy as np

from photochrom.outline.evidence import gather
from photochrom.outline.maps import Flags, labels_of, pieces_in, sigmoid, without_specks
from photochrom.outline.parsing import UPPER, share_of
from photochrom.outline.region import Region
from photochrom.outline.view import View
from photochrom.photo.color import Floats

_FOLD = np.ones((7, 7), np.uint8)
"""Highlights and folds leave gaps in the maps, and are narrower than this."""
_SHEEN = 0.1
"""Up to this share of a garment, a hole that the segmenter does not see is a patch of light."""
_SURE = 0.75
_SAME_TONE = 0.12


def garment_at(
    view: View, xy: Floats, logits: Floats, scores: Floats, wearer: Floats | None
) -> Floats:
    """A map of it. The arguments are those of `evidence.gather`.

    The click head says roughly what is meant, and the segmenter then makes that one piece.
    """
    from photochrom.outline.heads import ClickHead, predict  # imports PyTorch

    likely = predict("click", ClickHead.inputs(gather(view, xy, logits, scores, wearer)))[0]
    # A neighbour's dress may look the same, but is in none of the segmenter's masks.
    masked = logits.max(0) > 0 if wearer is None else np.maximum(logits.max(0), wearer) > 0
    rough = without_specks(pieces_in(likely, masked, least=0.25))
    if rough.max() <= 0.5:
        return sigmoid(logits[scores.argmax()])
    region = Region.of_map(view.box, 2 * rough - 1)
    piece = sigmoid(view.mask_in(region.box, [xy, *region.inner_points(3)]))
    shares: Floats = (rough + piece) / 2
    shares = np.maximum(shares, np.minimum(cv2.morphologyEx(shares, cv2.MORPH_CLOSE, _FOLD), piece))
    cloth = _cloth(view, xy)
    shares = np.minimum(shares, cloth)
    # A piece apart from the rest, such as a cap, needs more than the benefit of the doubt.
    shares = without_specks(pieces_in(shares, likely > _SURE * likely.max(), least=0.2))
    if wearer is not None and shares.max() > 0.5:
        shares = _with_skirt(view, shares, np.minimum(sigmoid(wearer), cloth))
    shares = np.maximum(shares, np.min([without_specks(shares, hole=_SHEEN), piece, cloth], 0))
    # Within the garment nothing is half covered, though its rim stays soft.
    core = cv2.erode((shares > 0.5).view(np.uint8), np.ones((3, 3), np.uint8))
    return np.asarray(np.maximum(shares, core))


def _cloth(view: View, xy: Floats) -> Floats:
    """Where a garment can be: not on skin or hair, nor on the head unless it is a hat."""
    cloth = 1 - view.material("skin", "hair")
    head, body = share_of(view.garments, "hat", "body"), share_of(view.garments, *UPPER, "trousers")
    of_the_body = (body + 0.02) / (head + body + 0.02)
    return np.asarray(np.minimum(cloth, of_the_body) if view.read(of_the_body, xy) > 0.5 else cloth)


def _with_skirt(view: View, garment: Floats, clothes: Floats) -> Floats:
    """The click head learned from people who stand, and ends a sitter's dress at her hands.

    So add what the wearer has on below it, if that is of its tone and is not trousers.
    """
    inside = garment > 0.5
    waist, hem = np.quantile(np.nonzero(inside)[0], (0.5, 0.85)).astype(int)
    rest = ((clothes > 0.5) & ~inside).view(np.uint8)
    rest[:waist] = 0
    labels = labels_of(cv2.morphologyEx(rest, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0)
    upper, legs = share_of(view.garments, *UPPER), share_of(view.garments, "trousers", "shoes")
    if upper[inside].mean() < legs[inside].mean():
        return garment
    for label in range(1, labels.max() + 1):
        part = labels == label
        is_below = part[hem:].sum() > part[:hem].sum()
        if is_below and upper[part].mean() > 3 * legs[part].mean() and _match(view, inside, part):
            garment = np.maximum(garment, clothes * _grown(part))
    return garment


def _match(view: View, first: Flags, second: Flags) -> bool:
    """Whether two pieces have one tone all over, or where they meet: a lap gets more light."""
    seam = _grown(first) & _grown(second)
    return any(
        abs(np.median(view.tone[one]) - np.median(view.tone[other])) < _SAME_TONE
        for one, other in ((first, second), (first & seam, second & seam))
        if one.any() and other.any()
    )


def _grown(flags: Flags) -> Flags:
    return np.asarray(cv2.dilate(flags.view(np.uint8), _FOLD) > 0)
