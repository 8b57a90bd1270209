"""Making a modern colour photo look like an old black-and-white print."""

import cv2
import numpy as np

from photochrom.photo.color import Floats, decode_srgb, encode_srgb, gray_to_lightness
from photochrom.photo.resample import resize


def age(rgb: Floats, random: np.random.Generator) -> Floats:
    """The lightness (H, W) of a worn print of an sRGB photo (H, W, 3) in 0..1."""
    height, width = rgb.shape[:2]
    pixel = min(height, width) / 224  # damage is sized for a short side of 224

    # Early plates saw mostly blue, which blanks a sky and darkens skin; later film saw all.
    early = random.random() < 0.35
    film = random.dirichlet((1, 4, 6) if early else (4, 6, 2)).astype(np.float32)
    tone = gray_to_lightness(encode_srgb(decode_srgb(rgb) @ film))
    tone = (tone * random.uniform(1, 1.25 if early else 1.1)).clip(0, 1)
    tone = tone ** float(np.exp(random.uniform(-0.35, 0.35)))

    if random.random() < 0.5:
        tone = np.asarray(cv2.GaussianBlur(tone, (0, 0), random.uniform(0.3, 1.1) * pixel))
    stain = resize(random.standard_normal((4, 4), np.float32), width, height)
    grain_size = pixel * random.uniform(1, 1.8)
    shape = max(round(height / grain_size), 1), max(round(width / grain_size), 1)
    grain = resize(random.standard_normal(shape, np.float32), width, height)
    tone = tone + stain * random.uniform(0, 0.04) + grain * random.uniform(0, 0.035)

    if random.random() < 0.35:
        marks = np.zeros((height, width), np.uint8)
        for _ in range(random.integers(2, 14)):
            start = random.random(2) * (width, height)
            end = start + random.normal(0, random.choice((1, 40)) * pixel, 2)
            first, last = (point.astype(int).tolist() for point in (start, end))
            strength = int(random.integers(80, 256))
            cv2.line(marks, first, last, strength, max(round(pixel), 1), cv2.LINE_AA)
        tone = tone + (float(random.random() < 0.75) - tone) * (marks / np.float32(255))

    black, white = random.uniform(0, 0.25), random.uniform(0.75, 1)
    return np.asarray(black + tone.clip(0, 1) * (white - black), np.float32)
