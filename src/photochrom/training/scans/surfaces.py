"""Drawing what prints lie on and what is written there. Pictures are RGB floats in 0..1."""

import cv2
import numpy as np
from numpy.random import Generator

from photochrom.photo.color import Floats
from photochrom.photo.resample import resize

_WOOD = np.array((0.62, 0.38, 0.2), np.float32)
_AGE = np.array((0, 0.35, 1), np.float32)
"""What yellowing takes from red, green and blue."""


def noise(size: tuple[int, int], across: int, down: int, chance: Generator) -> Floats:
    """(H, W, 1): smooth noise with this many waves each way."""
    coarse = chance.standard_normal((max(down, 1), max(across, 1)), np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)[
        ..., None
    ]


def white(chance: Generator) -> Floats:
    return np.asarray(chance.uniform(0.8, 1) - chance.uniform(0, 0.45) ** 2 * _AGE, np.float32)


def card(chance: Generator) -> Floats:
    """The colour of a page, a mount or a scanner's lid."""
    match chance.integers(5):
        case 0 | 1:
            return white(chance)
        case 2:
            return np.asarray(chance.uniform(0, 0.22) + chance.uniform(0, 0.02, 3), np.float32)
        case 3:
            return np.asarray(white(chance) * chance.uniform(0.3, 0.9), np.float32)
    return np.asarray(chance.uniform(0.15, 0.7) + chance.uniform(-0.15, 0.25, 3), np.float32)


def surface(size: tuple[int, int], photo: Floats, chance: Generator) -> Floats:
    """Paper, wood, cloth, or a pattern tiled from a scrap of a photo."""
    width, height = size
    picture = np.full((height, width, 3), card(chance))
    match chance.integers(10):
        case 0 | 1:
            across, down = [chance.integers(2, 9), chance.integers(15, 120)][
                :: chance.choice((1, -1))
            ]
            grain = noise(size, int(across), int(down), chance)
            wood = _WOOD ** chance.uniform(0.4, 1.5) * chance.uniform(0.5, 1.2)
            picture[...] = wood * (1 + chance.uniform(0.04, 0.2) * grain)
        case 2:
            side = int(chance.integers(4, min(photo.shape[:2]) // 4))
            top, left = (chance.integers(length - side) for length in photo.shape[:2])
            tile = max(round(width * chance.uniform(0.02, 0.15)), 2)
            scrap = resize(photo[top : top + side, left : left + side], tile, tile)
            tiled = np.tile(scrap, (height // tile + 1, width // tile + 1, 1))[:height, :width]
            picture += chance.uniform(0.3, 1) * (tiled - picture)
        case 3:
            threads = chance.uniform(0.01, 0.05) * np.sin(
                np.arange(max(size)) * chance.uniform(60, 400) / width
            )
            picture += threads[:height, None, None] + chance.integers(2) * threads[:width, None]
        case 4 | 5 | 6 | 7:
            for waves in (6, int(chance.integers(20, 160))):
                picture += chance.uniform(0, 0.19) ** 2 * noise(size, waves, waves, chance)
    return picture


def write(picture: Floats, x: float, y: float, length: float, chance: Generator) -> None:
    """A line of handwriting or type, in an ink that shows there."""
    height, width = picture.shape[:2]
    letter = max(width, height) * chance.uniform(0.008, 0.03)
    strokes = np.zeros((height, width), np.uint8)
    thickness = max(round(letter / 8), 1)
    if chance.random() < 0.6:
        time = np.linspace(0, length / letter * 6, 200)
        loops = np.stack([np.cos(time), np.sin(time) * chance.uniform(0.3, 1.4, 20).repeat(10)], 1)
        path = np.outer(time / 6, (letter, 0)) + loops * letter / 2 + (x, y)
        words = np.array_split(np.rint(path * 8).astype(np.int32), chance.integers(1, 4))
        cv2.polylines(strokes, [word[:-8] for word in words], False, 255, thickness, cv2.LINE_AA, 3)
    else:
        text = "".join(chance.choice(list("AEHMRSabdeghilnorstuy 1948"), int(length / letter) + 1))
        place, font = (round(x), round(y)), cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(strokes, text, place, font, letter / 18, 255, thickness, cv2.LINE_AA)
    paper = picture[int(np.clip(y, 0, height - 1)), int(np.clip(x, 0, width - 1))].mean()
    ink = white(chance) if paper < 0.4 else chance.uniform(0, (0.3, 0.2, 0.6))
    written = strokes > 0
    share = strokes[written, None] / 255 * chance.uniform(0.5, 1)
    picture[written] += share * (ink - picture[written])


def toned(rgb: Floats, chance: Generator) -> Floats:
    """As a gray or sepia print, which may be dark, washed out or foggy."""
    tone = (rgb @ chance.dirichlet((3, 5, 2)).astype(np.float32)).clip(0, 1)
    tone = (tone ** np.exp(chance.uniform(-0.5, 0.5)) * (1 + chance.uniform(0, 0.65) ** 2)).clip(
        0, 1
    )
    black, top = chance.uniform(0, 0.55) ** 2, 1 - chance.uniform(0, 0.5) ** 2
    tone = (black + tone * (top - black)).astype(np.float32)[..., None]
    sepia = chance.uniform(0, 0.3) * (chance.random() < 0.5) * _AGE
    return np.asarray(tone - sepia * tone * (1.6 - 1.2 * tone), np.float32)
