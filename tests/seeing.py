"""Ways to tell what colour a part of a picture has, and the parts of scikit-image's astronaut."""

import colorsys

import numpy as np
from PIL import Image
from skimage.color import rgb2lab

from photochrom import Result, Settings
from photochrom.controls.outlines import Outline
from photochrom.controls.steps import Step
from photochrom.stack import Edit, Stack

SUIT = (150, 330)
SUIT_ELSEWHERE = (70, 300)
FACE = (225, 125)
HAIR = (225, 40)
WALL = (330, 60)
ABOVE_THE_SUIT = slice(149)
"""Rows. The top of its neck ring is in row 149."""
HUES = {"red": 0, "orange": 25, "blond": 35, "yellow": 60, "olive": 75, "green": 120, "teal": 165}
HUES |= {"blue": 235, "purple": 295}


def color_at(picture, spot, radius=4):
    x, y = spot
    return np.asarray(picture)[y - radius : y + radius + 1, x - radius : x + radius + 1, :3].mean(
        (0, 1)
    )


def looks(picture, spot, name, radius=4):
    hue, saturation, _ = colorsys.rgb_to_hsv(*color_at(picture, spot, radius) / 255)
    return abs((hue * 360 - HUES[name] + 180) % 360 - 180) < 30 and saturation > 0.15


def is_skin(picture, spot, radius=4):
    """Skin is redder than a sepia tone, whose CIELAB hue lies at 60 degrees or more."""
    _, a, b = rgb2lab(color_at(picture, spot, radius)[None] / 255)[0]
    return 8 < np.hypot(a, b) < 40 and 20 < np.degrees(np.arctan2(b, a)) < 58


def lightness(picture):
    picture = np.asarray(picture)
    return rgb2lab(picture if picture.ndim == 3 else np.dstack([picture] * 3))[..., 0]


def gap(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


def box_mask(left, top, right, bottom, size=(512, 512)):
    mask = Image.new("L", size)
    mask.paste(255, (left, top, right, bottom))
    return np.array(mask)


def tinted(photo, chroma=(0.05, 0.1), **settings):
    """A result that gives all of `photo` one chroma, made without the model."""
    edit = Edit("Colour", Step("automatic"), Outline.whole(photo.box), np.float32([[chroma]]))
    return Result(photo, Stack((edit,)), Settings("test", **settings))
