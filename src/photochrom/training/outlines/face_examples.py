"""Close views of faces, with their open eyes and lips drawn from 49 landmarks."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.interpolate import make_interp_spline
from scipy.io import loadmat

from photochrom.outline.heads import FaceHead
from photochrom.outline.segmenter import Segmenter
from photochrom.outline.view import WINDOW
from photochrom.photo.color import Floats
from photochrom.photo.reading import read_photo
from photochrom.photo.resample import resize
from photochrom.training.outlines.fitting import Example

_LANDMARKS = 49
# Each shape is an upper and a lower arc, from corner to corner.
_EYES = ((19, 20, 21, 22), (22, 23, 24, 19)), ((25, 26, 27, 28), (28, 29, 30, 25))
_LIPS = (31, 32, 33, 34, 35, 36, 37), (37, 38, 39, 40, 41, 42, 31)
_MOUTH = (31, 43, 44, 45, 37), (37, 46, 47, 48, 31)


def portraits(folder: Path, segmenter: Segmenter, random: np.random.Generator) -> Iterator[Example]:
    """From EG1800. Each face is turned, moved, softened and given grain, as in an old print."""
    for file in sorted(folder.glob("images_data_crop/*.jpg")):
        marks = loadmat(folder / "images_tracker" / f"{file.stem}.mat")["tracker"] - 1
        if len(marks) != _LANDMARKS:
            continue
        scale = WINDOW / np.ptp(marks, axis=0).max() / random.uniform(1.3, 3.2)
        move = cv2.getRotationMatrix2D(marks.mean(0).tolist(), random.normal(0, 10), scale)
        move[:, 2] += WINDOW * random.normal(0.5, 0.09, 2) - marks.mean(0)
        photo = read_photo(file).gray.astype(np.float32) / 255
        photo = np.asarray(cv2.GaussianBlur(photo, (0, 0), random.uniform(0.3, 1.3) / scale))
        gray = cv2.warpAffine(photo, move, (WINDOW, WINDOW), borderMode=cv2.BORDER_REFLECT)
        grain = random.normal(0, random.uniform(0, 0.025), gray.shape)
        worn = (gray ** random.uniform(0.7, 1.5) + grain).clip(0, 1).astype(np.float32)
        marks = marks @ move[:, :2].T + move[:, 2]
        eyes = _drawn(marks, _EYES[0]) + _drawn(marks, _EYES[1])
        lips = _drawn(marks, _LIPS) * (1 - _drawn(marks, _MOUTH))
        target = torch.from_numpy(np.stack([eyes, lips]))[None]
        yield Example(FaceHead.inputs(worn, segmenter.embed(worn)), target, torch.ones(1))


def _drawn(marks: Floats, arcs: tuple[tuple[int, ...], ...]) -> Floats:
    """A shape at half the view's size, drawn at twice its size for a soft edge."""
    curves = (make_interp_spline(np.linspace(0, 1, len(a)), marks[list(a)], k=2) for a in arcs)
    outline = np.vstack([curve(np.linspace(0, 1, 16)) for curve in curves])
    canvas = np.zeros((2 * WINDOW, 2 * WINDOW), np.float32)
    cv2.fillPoly(canvas, [np.rint(2 * outline + 0.5).astype(np.int32)], (1,))
    return resize(canvas, WINDOW // 2, WINDOW // 2)
