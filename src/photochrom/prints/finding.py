"""Finding the prints in a scan.

A probe on the backbone's features says whether the scan is a page at all, which a room with
pictures on its wall is not. A U-Net then marks the pictures, and shapes are fitted to its map.
"""

import cv2
import numpy as np

from photochrom.model.encoded import Encoded
from photochrom.photo.color import Floats, to_unit
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Print
from photochrom.photo.resample import resize
from photochrom.prints.probes import log_odds, shipped
from photochrom.prints.shapes import Shape, shape_of
from photochrom.prints.stereo import paired
from photochrom.prints.unet import STRIDE, picture_logits

_SIDES = 160, 224, 288
"""The U-Net's answers at these sizes are averaged. It learned at the first."""
_WORKING_PIXELS = 2_000_000
_SMALLEST = 0.006
"""A blob under this share of the scan is a stamp or a blot."""
_REACH = 0.012
"""How far the U-Net's edge may lie from the true one, as a share of the scan's side."""
_LEAST_FIT = 0.85
_LEAST_SIDE = 96


def find_prints(encoded: Encoded) -> tuple[Print, ...]:
    """In reading order; none if the scan is one picture."""
    photo = encoded.photo
    if min(photo.size) < _LEAST_SIDE:
        return ()
    prints = prints_on_page(photo) if log_odds("page", encoded) > 0 else []
    prints = paired(photo, prints or [Print.filling(photo.box)])
    return () if prints == [Print.filling(photo.box)] else tuple(prints)


def prints_on_page(photo: Photo) -> list[Print]:
    rgb = to_unit(photo.within(_WORKING_PIXELS).rgb())
    probability = _picture_probability(rgb)
    reach = _REACH * probability.size**0.5
    shapes = [shape_of(contour, probability, rgb, reach) for contour in _blobs(probability)]
    if not shapes or np.median([shape.fit for shape in shapes]) < _LEAST_FIT:
        return []
    scale = np.divide(photo.size, rgb.shape[1::-1])
    return _in_reading_order([_print(shape, scale, photo) for shape in shapes])


def _picture_probability(rgb: Floats) -> Floats:
    height, width = rgb.shape[:2]
    stretch = np.clip(width / height, 1 / 16, 16) ** (np.array((1, -1)) / 2)
    sizes = [(np.rint(side * stretch / STRIDE) * STRIDE).astype(int).tolist() for side in _SIDES]
    logits = np.zeros(sizes[-1][::-1], np.float32)
    for size in sizes:
        small = resize(rgb, *size)
        for step in (1, -1):
            answer = picture_logits(small[:, ::step], shipped("finder"))[:, ::step]
            logits += resize(answer.clip(-6, 6), *sizes[-1]) / (2 * len(sizes))
    return resize(1 / (1 + np.exp(-logits)), width, height)


def _blobs(probability: Floats) -> list[Floats]:
    """The contour of each picture. Thin bridges between neighbours are cut by an opening."""
    side = 2 * round(_REACH * probability.size**0.5) + 1
    inside = (probability > 0.5).view(np.uint8)
    inside = cv2.morphologyEx(inside, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    contours, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    large = (one for one in contours if cv2.contourArea(one) > _SMALLEST * probability.size)
    return [np.asarray(contour[:, 0], np.float32) for contour in large]


def _print(shape: Shape, scale: Floats, photo: Photo) -> Print:
    corners = (shape.corners + 0.5) * scale
    (left, top), (right, bottom) = np.sort(corners, 0).reshape(2, 2, 2).mean(1)
    level = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    if (np.abs(corners - level) < scale).all():  # so it can be cut out, and needs no resampling
        corners = np.rint(level).clip(0, photo.size)
    return Print.of(corners, None if shape.outline is None else (shape.outline + 0.5) * scale)


def _in_reading_order(prints: list[Print]) -> list[Print]:
    """A row is the highest print that is left, and those that begin above its middle."""
    ordered: list[Print] = []
    while left := [one for one in prints if one not in ordered]:
        highest = min((one.box for one in left), key=lambda box: box.top)
        row = [one for one in left if 2 * one.box.top <= highest.top + highest.bottom]
        ordered += sorted(row, key=lambda one: one.box.left)
    return ordered
