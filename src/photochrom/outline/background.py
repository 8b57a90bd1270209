"""The edge of a wall, a sky or the ground, which the materials know only coarsely."""

import cv2
import numpy as np

from photochrom.outline.maps import sigmoid
from photochrom.outline.view import View
from photochrom.photo.color import Floats

MOST_PEOPLE = 8
_PERHAPS = 0.25
_SAME_TONE = 0.1


def completed(shares: Floats, masks: list[Floats]) -> Floats:
    """A map of a material, with the segmenter's mask that agrees with it, if one does.

    The materials may be only half sure that a studio's backdrop is a wall.
    """
    perhaps = shares > _PERHAPS
    ious = [((m > 0.5) & perhaps).sum() / max(((m > 0.5) | perhaps).sum(), 1) for m in masks]
    return np.maximum(shares, masks[int(np.argmax(ious))]) if max(ious) > 0.6 else shares


def behind_people(view: View, shares: Floats) -> Floats:
    """A map of a material, made to meet their outlines, so that it leaves no halo round a head."""
    if view.material("skin", "hair", "clothes").max() <= 0.5 or not view.people:
        return shares
    people = sigmoid(np.max([view.mask_in(box) for box in view.people[:MOST_PEOPLE]], 0))
    side = 2 * round(view.grid[0] / view.encoded.columns) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    between = np.minimum(cv2.dilate(shares, disc), cv2.dilate(people, disc))
    # What lies between the two may be a chair's back, which has another tone.
    seen = (shares > 0.5) * (1 - people)
    tone = cv2.blur(view.tone * seen, (side, side)) / (cv2.blur(seen, (side, side)) + 1e-6)
    alike = np.abs(view.tone - tone) < _SAME_TONE
    rim = cv2.dilate(people, np.ones((3, 3), np.uint8)) > 0.5  # where the two tones mix
    between *= alike | (rim & (cv2.dilate(alike.view(np.uint8), np.ones((3, 3), np.uint8)) > 0))
    return np.asarray(np.minimum(np.maximum(shares, between), 1 - people))
