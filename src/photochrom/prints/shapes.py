"""From a blob of the U-Net's map to a print's corners and outline, fitted to the scan's edges.

Points are (K, 2) in the pixels of one working copy, where pixel n is centred on n.
"""

from typing import NamedTuple

import cv2
import numpy as np

from photochrom.photo.color import Floats
from photochrom.prints.probes import shipped
from photochrom.prints.sides import candidates, normals, scores, values

_SPOTS = 64
"""How many places along a side, or around a curve, are looked at."""
_STEPS = 12
"""How many offsets are tried to either side of a line."""
_ROUND = 0.93
"""The least overlap of an oval blob with its ellipse."""


class Shape(NamedTuple):
    corners: Floats
    outline: Floats | None
    fit: float
    """The intersection over union of the shape and its blob."""


def shape_of(contour: Floats, probability: Floats, rgb: Floats, reach: float) -> Shape:
    """`reach` is how far the blob's edge may lie from a curved one."""
    rectangle = rectangle_around(contour)
    ends, features = candidates(rectangle, rgb, probability)
    corners = _crossings(ends[np.arange(4), scores(features, shipped("sides")).argmax(1)])
    ellipse, around = _ellipse(contour)
    fit, round_fit = _overlap(contour, corners), _overlap(contour, ellipse)
    if round_fit > max(_overlap(contour, rectangle), _ROUND):
        ellipse, around = _ellipse(_snapped_curve(ellipse, rgb, reach))
        return Shape(around, ellipse, round_fit)
    hull = np.asarray(cv2.convexHull(contour)[:, 0], np.float32)
    if _is_arched(hull, rectangle, probability):
        outline = _snapped_curve(_evenly(hull), rgb, reach)
        return Shape(rectangle_around(outline), outline, _overlap(contour, outline))
    if _overlap(rectangle, corners) < 0.5:  # the edges that were chosen enclose something else
        return Shape(rectangle, None, _overlap(contour, rectangle))
    return Shape(_sharpened(corners, rgb), None, fit)


def rectangle_around(points: Floats) -> Floats:
    return _clockwise(cv2.boxPoints(cv2.minAreaRect(points)))


def _sharpened(corners: Floats, rgb: Floats) -> Floats:
    """Each end of each side moves, by fractions of a pixel, to where the edge is strongest."""
    reach = 1.5 + np.linalg.norm(corners[2] - corners[0]) / 500
    along = np.linspace(0.05, 0.95, _SPOTS)
    offsets = np.arange(-_STEPS, _STEPS + 1)
    moves = np.stack(np.meshgrid(offsets, offsets), -1).reshape(-1, 2)
    paths = np.rint(moves @ [1 - along, along]).astype(int) + _STEPS
    sides = np.stack([corners, np.roll(corners, -1, 0)], 1)
    for side in sides:
        normal = normals(side[1] - side[0])
        edges = _edges(rgb, side[0] + np.outer(along, side[1] - side[0]), normal, float(reach))
        strength = edges[np.arange(_SPOTS), paths].mean(1)
        best = moves[strength >= 0.98 * strength.max()].mean(0)
        side += np.outer(best * reach / _STEPS, normal)
    return _crossings(sides)


def _crossings(sides: Floats) -> Floats:
    """The corners where four lines meet, each given by two points."""
    points = np.insert(sides.astype(np.float64), 2, 1, axis=2)
    lines = np.cross(points[:, 0], points[:, 1])
    crossings = np.cross(np.roll(lines, 1, 0), lines)
    return np.asarray(crossings[:, :2] / crossings[:, 2:], np.float32)


def _snapped_curve(curve: Floats, picture: Floats, reach: float) -> Floats:
    """Each point moves along its normal, to the edge that it and its neighbours agree on."""
    outward = normals(np.roll(curve, -1, 0) - np.roll(curve, 1, 0))
    edges = _edges(picture, curve, outward[:, None], reach)
    shared = sum(np.roll(edges, shift, 0) * (3 - abs(shift)) for shift in range(-2, 3))
    offsets = np.linspace(-1, 1, 2 * _STEPS + 1)
    best = offsets[((shared + 1e-3) * np.exp(-np.square(offsets))).argmax(1)]
    return np.asarray(curve + outward * best[:, None] * reach, np.float32)


def _edges(picture: Floats, spots: Floats, normal: Floats, reach: float) -> Floats:
    """(K, offsets): how much the picture changes along the normal at each offset from each spot.

    The square root lets a faint edge that runs the whole way beat a strong, short one.
    """
    offsets = np.linspace(-reach, reach, 2 * _STEPS + 1)[:, None]
    half = max(reach / _STEPS / 2, 0.5)
    before, after = (
        values(picture, spots[:, None] + (offsets + s) * normal) for s in (-half, half)
    )
    return np.asarray(np.sqrt(np.abs(after - before).mean(-1)))


def _ellipse(points: Floats) -> tuple[Floats, Floats]:
    """Points around the ellipse that fits best, and the corners of its rectangle."""
    middle, (width, height), degrees = cv2.fitEllipseDirect(points)
    if abs(width - height) < 0.1 * width:  # a circle does not tell which way it is turned
        turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
        upright = middle, tuple(np.linalg.norm(turn.T * (width, height), axis=1).tolist()), 0
    else:
        upright = middle, (width, height), degrees  # type: ignore[assignment]
    angles = np.linspace(0, 2 * np.pi, _SPOTS, endpoint=False)
    around = np.stack([np.cos(angles) * width, np.sin(angles) * height], 1) / 2
    around = around @ cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] + middle
    return np.asarray(around, np.float32), _clockwise(cv2.boxPoints(upright))


def _evenly(polygon: Floats) -> Floats:
    closed = np.vstack([polygon, polygon[:1]])
    lengths = np.insert(np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum(), 0, 0)
    places = np.linspace(0, lengths[-1], _SPOTS, endpoint=False)
    return np.stack([np.interp(places, lengths, axis) for axis in closed.T], 1).astype(np.float32)


def _clockwise(corners: cv2.typing.MatLike) -> Floats:
    """A rectangle's corners from the top left, with the side that is nearest to level on top."""
    x, y = (corners - corners.mean(0)).T
    ordered = np.asarray(corners, np.float32)[np.argsort(np.arctan2(y, x))]
    sides = np.roll(ordered, -1, 0) - ordered
    return np.roll(ordered, -np.abs(np.arctan2(sides[:, 1], sides[:, 0])).argmin(), 0)


def _is_arched(hull: Floats, rectangle: Floats, probability: Floats) -> bool:
    """Whether both top corners are surely missing, and alike. A pale sky is seldom so even."""
    inset = rectangle[:2] + 0.07 * (rectangle.mean(0) - rectangle[:2])
    across = normals(rectangle[3] - rectangle[0])
    mirrored = hull - 2 * np.outer((hull - rectangle.mean(0)) @ across, across)
    return bool(values(probability, inset[None]).max() < 0.15) and _overlap(hull, mirrored) > 0.975


def _overlap(first: Floats, second: Floats) -> float:
    """Intersection over union, of two polygons."""
    low, span = first.min(0), np.ptp(first, axis=0).clip(1)
    masks = np.zeros((2, 240, 240), np.uint8)
    for mask, polygon in zip(masks, (first, second), strict=True):
        placed = np.nan_to_num((polygon - low) / span * 200 + 20).clip(-1000, 1000)
        cv2.fillPoly(mask, [np.rint(placed).astype(np.int32)], 1)
    return float(masks.all(0).sum() / masks.any(0).sum())
