"""Finding the prints in a scan.

A probe on the backbone's features says whether the scan is a page at all, which a room with
pictures on its wall is not. A U-Net then marks the pictures, and shapes are fitted to its map.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.model.encoded import Encoded
from photochrom.photo.color import Floats, to_unit
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Print
from photochrom.photo.resample import Box, fit, resize
from photochrom.prints.probes import score, shipped
from photochrom.prints.shapes import Shape, shape_of
from photochrom.prints.stereo import paired
from photochrom.prints.unet import STRIDE, picture_logits

_SINGLE, _SEVERAL = (128, 160), (224, 320)
"""The sides of the U-Net's input, for one print and for a page of them."""
_MAP_PIXELS = 500_000
_WORKING_PIXELS = 2_000_000
_SMALLEST = 0.006
"""A blob under this share of the scan is a stamp or a blot."""
_REACH = 0.012
"""How far the U-Net's edge may lie from the true one, as a share of the scan's side."""
_SURE = 0.92
_LEAST_FIT = 0.75
_LEAST_SIDE = 96


def find_prints(encoded: Encoded) -> tuple[Print, ...]:
    """In reading order; none if the scan is one picture."""
    photo = encoded.photo
    if min(photo.size) < _LEAST_SIDE:
        return ()
    prints = prints_on_page(photo) if score("page", encoded) > 0 else []
    prints = paired(encoded.leveled, photo.box, prints or [Print.filling(photo.box)])
    return () if prints == [Print.filling(photo.box)] else tuple(prints)


def prints_on_page(photo: Photo) -> list[Print]:
    rgb = to_unit(photo.within(_WORKING_PIXELS).rgb())
    probability = picture_probability(rgb)
    reach = _REACH * probability.size**0.5
    shapes = [shape_of(contour, probability, rgb, reach) for contour in blobs(probability)]
    if not shapes or np.median([shape.fit for shape in shapes]) < _LEAST_FIT:
        return []
    shapes = [one for one in shapes if not any(_lies_in(one, other) for other in shapes)]
    scale = np.divide(photo.size, rgb.shape[1::-1])
    return _in_reading_order([_print(shape, scale, photo) for shape in shapes])


def picture_probability(rgb: Floats) -> Floats:
    """(H, W). The U-Net is at its best where a print spans about a hundred of its pixels.

    So a page of several gets a finer look, and then each print a look of its own.
    """
    frame = Box(0, 0, *rgb.shape[1::-1])
    rgb = resize(rgb, *fit(*frame.size, _MAP_PIXELS))
    logits = _logits(rgb, _SINGLE)
    areas = [cv2.contourArea(contour) / logits.size for contour in _contours(logits > 0)]
    if len(areas) != 1 or areas[0] < 0.2:
        # The coarse look runs prints together, but it is the better judge of a patterned ground.
        logits = _logits(rgb, _SEVERAL) + np.minimum(logits + 1, 0)
        for contour in blobs(_sigmoid(logits)):
            box = Box(*map(int, contour.min(0)), *map(int, contour.max(0)))
            margin, whole = min(box.size) // 16, Box(0, 0, *logits.shape[::-1])
            seen, near = (box.grown(n, n).cut_to(whole) for n in (3 * margin, margin))
            close = _logits(rgb[seen.slices], _SINGLE)[near.moved(-seen.left, -seen.top).slices]
            # A neighbour may reach into the box, and the close look must not join the two.
            logits[near.slices] = (logits[near.slices] + np.minimum(close, 3)) / 2
    return resize(_sigmoid(logits), *frame.size)


def blobs(probability: Floats) -> list[Floats]:
    """The contour of each picture.

    Close neighbours may run together. A blob is taken for several if, at a higher threshold, it
    falls into pieces that are at least as rectangular as it is.
    """
    found, sure = [], _contours(probability > _SURE)
    for blob in _contours(probability > 0.5):
        pieces = [one for one in sure if cv2.pointPolygonTest(blob, one[0].tolist(), False) >= 0]
        is_several = (
            len(pieces) > 1
            and sum(map(cv2.contourArea, pieces)) > 0.8 * cv2.contourArea(blob)
            and min(map(_rectangularity, pieces)) > _rectangularity(blob) - 0.03
        )
        found += pieces if is_several else [blob]
    return found


def _rectangularity(contour: Floats) -> float:
    return cv2.contourArea(contour) / float(np.prod(cv2.minAreaRect(contour)[1]))


def _contours(inside: NDArray[np.bool_]) -> list[Floats]:
    """Thin bridges between neighbours are cut by an opening."""
    side = 2 * round(_REACH * inside.size**0.5) + 1
    opened = cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), "u1"))
    contours, _ = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    large = (one for one in contours if cv2.contourArea(one) > _SMALLEST * inside.size)
    return [np.asarray(contour[:, 0], np.float32) for contour in large]


def _logits(rgb: Floats, sides: tuple[int, int]) -> Floats:
    """The mean of the U-Net's answers at two sizes, of which the second is mirrored."""
    height, width = rgb.shape[:2]
    stretch = np.clip(width / height, 1 / 9, 9) ** (np.array((1, -1)) / 2)
    logits = np.zeros((height, width), np.float32)
    for side, step in zip(sides, (1, -1), strict=True):
        small = resize(rgb, *(np.rint(side * stretch / STRIDE) * STRIDE).astype(int).tolist())
        answer = picture_logits(small[:, ::step], shipped("finder"))[:, ::step]
        logits += resize(answer.clip(-6, 6), width, height) / 2
    return logits


def _lies_in(piece: Shape, whole: Shape) -> bool:
    common = cv2.intersectConvexConvex(piece.corners, whole.corners)[0]
    return cv2.contourArea(piece.corners) < min(2 * common, cv2.contourArea(whole.corners))


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits)))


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
