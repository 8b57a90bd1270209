"""Whether one picture is gray, in colour, faded or a negative."""

from photochrom.model.encoded import Encoded
from photochrom.photo.prints import Condition
from photochrom.photo.toning import is_monochrome, shows_colors_of
from photochrom.prints.dyes import fading_of
from photochrom.prints.probes import score


def is_gray(encoded: Encoded) -> bool:
    """Whether a photo is black-and-white or toned, and has no colours of its own."""
    photo = encoded.photo
    if photo.pixels.ndim == 2:
        return True
    # The guess is remembered, so a photo that goes on to be colorized pays for it only once.
    return is_monochrome(photo) and not shows_colors_of(photo, encoded.colorize()[0])


def is_negative(encoded: Encoded) -> bool:
    return score("negative", encoded) > 0


def tones_of(encoded: Encoded) -> Condition:
    """The condition of a picture that is taken to be a positive."""
    if is_gray(encoded):
        return "gray"
    return "faded" if fading_of(encoded.photo) else "color"
