"""From a blob of the U-Net's map to a print's corners and outline, fitted to the scan's edges.

Points are (K, 2) in the pixels of one working copy, where pixel n is centred on n.
"""

from typing import NamedTuple

import cv2
import numpy as np

from photochrom.photo.color import Floats

_PERSPECTIVE = 0.12
"""How far a side may lie from that of the enclosing rectangle, as a share of the short side."""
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
    """`reach` is how far the blob's edge may lie from the true one."""
    rectangle = _clockwise(cv2.boxPoints(cv2.minAreaRect(contour)))
    short = float(np.linalg.norm(rectangle[[1, 3]] - rectangle[0], axis=1).min())
    corners = _snapped(rectangle, probability, _PERSPECTIVE * short, trust=0)
    corners = _snapped(corners, probability, reach, trust=0)
    ellipse, around = _ellipse(contour)
    fit, round_fit = _overlap(contour, corners), _overlap(contour, ellipse)
    if round_fit > max(fit, _ROUND):
        ellipse, around = _ellipse(_snapped_curve(ellipse, rgb, reach))
        return Shape(around, ellipse, round_fit)
    hull = np.asarray(cv2.convexHull(contour)[:, 0], np.float32)
    if fit < 0.975 and _overlap(contour, hull) > 0.97 and _is_symmetric(hull, rectangle):
        outline = _snapped_curve(_evenly(hull), rgb, reach)  # an arch, or cut corners
        return Shape(_clockwise(cv2.boxPoints(cv2.minAreaRect(outline))), outline, 1.0)
    corners = _snapped(corners, rgb, reach, trust=1)
    return Shape(_snapped(corners, rgb, 1.5, trust=0.3), None, fit)


def _snapped(corners: Floats, picture: Floats, reach: float, trust: float) -> Floats:
    """Each side moves to the strongest straight edge within `reach`: a local Radon transform.

    With `trust`, a nearer edge is preferred to a stronger one.
    """
    along = np.linspace(0.05, 0.95, _SPOTS)
    offsets = np.arange(-_STEPS, _STEPS + 1)
    ends = np.stack(np.meshgrid(offsets, offsets), -1).reshape(-1, 2)
    paths = np.rint(ends @ [1 - along, along]).astype(int) + _STEPS
    lines = []
    for start, end in zip(corners, np.roll(corners, -1, 0), strict=True):
        normal = _normals(end - start)
        edges = _edges(picture, start + np.outer(along, end - start), normal, reach)
        nearness = np.exp(-trust * np.square(ends / _STEPS).mean(1))
        scores = (edges[np.arange(_SPOTS), paths].mean(1) + 1e-3) * nearness
        best = ends[scores >= scores.max() * 0.99].mean(0)
        moved = np.array([start, end]) + np.outer(best * reach / _STEPS, normal)
        lines.append(np.cross(*np.insert(moved, 2, 1, axis=1).astype(np.float64)))
    crossings = np.cross(np.roll(lines, 1, 0), lines)
    return np.asarray(crossings[:, :2] / crossings[:, 2:], np.float32)


def _snapped_curve(curve: Floats, picture: Floats, reach: float) -> Floats:
    """Each point moves along its normal, to the edge that it and its neighbours agree on."""
    normals = _normals(np.roll(curve, -1, 0) - np.roll(curve, 1, 0))
    edges = _edges(picture, curve, normals[:, None], reach)
    shared = sum(np.roll(edges, shift, 0) * (3 - abs(shift)) for shift in range(-2, 3))
    offsets = np.linspace(-1, 1, 2 * _STEPS + 1)
    best = offsets[((shared + 1e-3) * np.exp(-np.square(offsets))).argmax(1)]
    return np.asarray(curve + normals * best[:, None] * reach, np.float32)


def _edges(picture: Floats, spots: Floats, normal: Floats, reach: float) -> Floats:
    """(K, offsets): how much the picture changes along the normal at each offset from each spot.

    The square root lets a faint edge that runs the whole way beat a strong, short one.
    """
    offsets = np.linspace(-reach, reach, 2 * _STEPS + 1)[:, None]
    half = max(reach / _STEPS / 2, 0.5)
    before, after = (
        cv2.remap(picture, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_CONSTANT)  # type: ignore[call-overload]
        for side in (-half, half)
        for places in [np.asarray(spots[:, None] + (offsets + side) * normal, np.float32)]
    )
    return np.asarray(np.sqrt(np.abs(np.atleast_3d(after - before)).mean(-1)))


def _normals(directions: Floats) -> Floats:
    length = np.linalg.norm(directions, axis=-1, keepdims=True).clip(1e-6)
    return np.asarray(directions[..., ::-1] * (1, -1) / length)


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
    places = np.linspace(0, lengths[-1], 2 * _SPOTS, endpoint=False)
    return np.stack([np.interp(places, lengths, axis) for axis in closed.T], 1).astype(np.float32)


def _clockwise(corners: cv2.typing.MatLike) -> Floats:
    """A rectangle's corners from the top left, with the side that is nearest to level on top."""
    x, y = (corners - corners.mean(0)).T
    ordered = np.asarray(corners, np.float32)[np.argsort(np.arctan2(y, x))]
    sides = np.roll(ordered, -1, 0) - ordered
    return np.roll(ordered, -np.abs(np.arctan2(sides[:, 1], sides[:, 0])).argmin(), 0)


def _is_symmetric(hull: Floats, rectangle: Floats) -> bool:
    across = _normals(rectangle[3] - rectangle[0])
    mirrored = hull - 2 * np.outer((hull - rectangle.mean(0)) @ across, across)
    return _overlap(hull, mirrored) > 0.975


def _overlap(first: Floats, second: Floats) -> float:
    """Intersection over union, of two polygons."""
    low, span = first.min(0), np.ptp(first, axis=0).clip(1)
    masks = np.zeros((2, 240, 240), np.uint8)
    for mask, polygon in zip(masks, (first, second), strict=True):
        placed = np.nan_to_num((polygon - low) / span * 200 + 20).clip(-1000, 1000)
        cv2.fillPoly(mask, [np.rint(placed).astype(np.int32)], 1)
    return float(masks.all(0).sum() / masks.any(0).sum())
