"""Whether one picture is gray, in colour, faded or a negative."""

from dataclasses import replace

import numpy as np

from photochrom.model.encoded import Encoded
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Condition
from photochrom.photo.resample import Box, fit, sample
from photochrom.photo.toning import is_monochrome, shows_colors_of
from photochrom.photo.treatment import Treatment
from photochrom.prints.dyes import PIXELS, fading_of
from photochrom.prints.probes import score

_SUSPECT = -0.25
"""The probe's score from which a picture gets a second look. One ordinary photo in 25 does."""
_LEAST_DROP = 0.35
"""Inverting lowers the score of 19 negatives in 20 by more than this; the median is 0.8."""


def is_gray(encoded: Encoded, box: Box) -> bool:
    """Whether a box of a photo is black-and-white or toned, and has no colours of its own."""
    photo = encoded.photo.part(box)
    if photo.pixels.ndim == 2:
        return True
    if not is_monochrome(photo):
        return False
    # The guess is remembered, so a photo that goes on to be colorized pays for it only once.
    (guess,) = encoded.colorize()
    return not shows_colors_of(photo, sample(guess, encoded.box, box, fit(*box.size, PIXELS)))


def is_negative(encoded: Encoded) -> bool:
    """A picture that the probe suspects must also look much less like a negative when inverted.

    A blank frame or a chart looks as odd one way as the other.
    """
    own = score("negative", encoded)
    if own < _SUSPECT:
        return False
    inverted = Photo(np.invert(encoded.photo.within(encoded.lightness.size).gray))
    return own - score("negative", encoded.model.encode(inverted)) > _LEAST_DROP


def condition_of(encoded: Encoded, box: Box, asked: Treatment) -> Condition:
    """Of a picture that has been inverted, if that was asked for. Only `box` shows its colours."""
    if not asked.negative and is_negative(encoded):
        return "negative"
    return color_condition(encoded, box, asked)


def color_condition(encoded: Encoded, box: Box, asked: Treatment) -> Condition:
    """Gray, in colour or faded, for a picture that is no negative."""
    if not is_gray(encoded, box):
        return "faded" if fading_of(encoded, box) else "color"
    # Mending also brings out the stains of a toned print, so it counts only if it was asked for.
    return "faded" if asked.restore and _has_colors_when_mended(encoded, box) else "gray"


def _has_colors_when_mended(encoded: Encoded, box: Box) -> bool:
    small = encoded.photo.part(box, fit(*box.size, PIXELS))
    correction = fading_of(encoded, box) if small.pixels.ndim == 3 else None
    return correction is not None and not is_monochrome(
        replace(small, pixels=correction.applied(small.pixels))
    )
