"""Taking the grain out of a key frame, for the model's eyes only."""

from collections.abc import Sequence

import cv2
import numpy as np

from photochrom.film.motion import Flow, Frame, Link, pixel_grid
from photochrom.photo.color import Pixels
from photochrom.photo.resample import resize

NEIGHBOURS = 4


def denoised(key: Frame, neighbours: Sequence[Frame]) -> Pixels:
    """The mean of a view and its neighbours, aligned by optical flow, wherever they match.

    Grain and scratches differ from frame to frame, and the model guesses better without them.
    """
    size, small = key.view.shape[::-1], key.small.shape
    scale, flow = np.divide(size, small[::-1], dtype=np.float32), Flow()
    total, weight = key.view.astype(np.float32), np.ones(key.view.shape, np.float32)
    for frame in neighbours:
        link = Link.of(key, frame, flow.places(key.small, frame.small))
        moves = resize((link.places - pixel_grid(*small)) * scale, *size)
        places = moves + pixel_grid(*key.view.shape)
        aligned = cv2.remap(frame.view, places, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
        match = resize(link.match**2, *size)
        total += aligned * (match / np.float32(link.gain))
        weight += match
    return np.asarray(cv2.convertScaleAbs(total / weight), np.uint8)
