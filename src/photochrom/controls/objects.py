"""The extent of an object, from points on it or from a box around it.

A `Share` is a map (h, w) in 0..1 at the size of the scene's lightness. Boxes are left, top,
right and bottom, in 0..1 across the scene.
"""

import math

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from photochrom.controls.finding import Found, area, shared
from photochrom.controls.points import HintPoints
from photochrom.model.encoded import Encoded
from photochrom.model.points import centres, squared_distances
from photochrom.photo.color import Floats
from photochrom.photo.masks import follow_edges
from photochrom.photo.resample import Box, resize

Share = Floats
_PROBE = np.array((0.25, -0.2), np.float32)
_GENEROSITY = 1.5
"""A spot belongs to an object if it follows a third of a change in its colour."""
_VOTERS = 700
_SMALL_CELLS = 14
_CLOSE_CELLS = 196


def _sharpened(share: Floats, scene: Encoded) -> Share:
    """A coarse, soft map to one that is all or nothing, but for a rim on the photo's edges."""
    snapped = follow_edges(share, scene.lightness, max(scene.size[0] // scene.columns // 4, 2))
    return ((snapped - 0.33) / 0.3).clip(0, 1)


def object_at(scene: Encoded, points: HintPoints, rivals: HintPoints | None = None) -> Share:
    """What a colour put on `points` would spread to, while `rivals` hold their own."""
    everyone = HintPoints.firm(points.xy, np.zeros(2, np.float32)) + (rivals or HintPoints())
    change = np.zeros_like(everyone.chroma)
    change[: len(points)] = _PROBE
    first, second = (
        scene.colorize(HintPoints.firm(everyone.xy, sign * change))[0] for sign in (1, -1)
    )
    share = ((first - second) @ _PROBE / (2 * _PROBE @ _PROBE) * _GENEROSITY).clip(0, 1)
    # The model also colours an object's likes elsewhere, which nobody pointed at.
    _, labels = cv2.connectedComponents((share > 0.45).view(np.uint8))
    touched = np.isin(labels, np.setdiff1d(points.read(scene, labels), 0)).view(np.uint8)
    return _sharpened(share * cv2.dilate(touched, np.ones((5, 5))), scene)


def object_in(scene: Encoded, box: Tensor, found: Found) -> Share:
    """The thing in one of the boxes that were found."""
    if area(box) * scene.rows * scene.columns < _SMALL_CELLS:
        return _closely(scene, box, found)
    return from_cells(scene, belief_in(scene, box, found), box)


def belief_in(scene: Encoded, box: Tensor, found: Found) -> Tensor:
    """(N) in 0..1: whether each cell shows the thing in `box`.

    Each cell starts out believed if it lies in the box, and then asks its likes. The ground
    behind a thing has likes outside the box, and so loses that belief.
    """
    place = (centres(scene.rows, scene.columns, box.device) + 1) / 2
    half = 0.5 / torch.tensor((scene.columns, scene.rows))
    cells = torch.cat([place - half, place + half], 1)

    def covered(boxes: Tensor) -> Tensor:
        return shared(boxes, cells).sum(0) * len(cells)

    inside = covered(box[None]).clamp(max=1)
    off_centre = ((2 * place - box[:2] - box[2:]) / (box[2:] - box[:2] + 1e-4)).square().sum(1)
    in_front = covered(found.others[area(found.others) < 0.7 * area(box)]).clamp(max=1)
    belief = inside * (1 - 0.9 * in_front) * (-0.7 * off_centre).exp()
    allowed = inside.sqrt() * (1 - _foreign(scene, belief))

    # Its twins elsewhere say nothing against it.
    voice = (1 - covered(found.boxes) + inside).clamp(0.02, 1)
    likeness = (scene.meaning @ scene.meaning.T).cpu().fill_diagonal_(0)
    apart = torch.cdist(place, place) / area(box).sqrt().clamp(min=1e-3)
    ask = (likeness / 0.1 - apart / 2 + voice.log()).softmax(1)
    for _ in range(5):
        belief = (ask @ belief) * allowed.pow(0.4)
        typical = belief[inside >= inside.max() / 2].quantile(0.7)
        belief = (belief / typical.clamp(min=1e-6)).clamp(max=1)
    return belief * allowed.pow(0.6)


def _foreign(scene: Encoded, prior: Tensor) -> Tensor:
    """(N): how surely each cell is of a material that the middle of the box is not."""
    shares = {
        name: float(odds @ prior**2 / (prior @ prior + 1e-6)) for name, odds in scene.probe.items()
    }
    main = max(shares, key=lambda name: shares[name])
    foreign = (
        odds
        for name, odds in scene.probe.items()
        if name not in ("thing", main) and shares[name] < 0.35
    )
    return sum(foreign, torch.zeros_like(prior)).clamp(max=1)


def from_cells(scene: Encoded, cells: Tensor, box: Tensor | None = None) -> Share:
    """A belief (N) for each cell, to the pixels within `box`.

    Cells beside a thing resemble it too, so each pixel asks those that share its colour instead.
    """
    box = torch.tensor((0, 0, 1, 1.0)) if box is None else box
    belief = scene.enlarge(cells.view(scene.rows, scene.columns).numpy())
    size = belief.shape[1], belief.shape[0]
    bounds = pixels_of(box, size)
    around = bounds.grown(*(side // 4 + 6 for side in bounds.size)).cut_to(Box(0, 0, *size))
    tone = F.avg_pool2d(scene.gray.lightness, 2).cpu()
    place = centres(size[1], size[0], box.device).T.reshape(1, 2, *belief.shape)
    parts = (
        scene.gray.affinity.cpu() * 10,
        tone * 6,
        place * 4 / area(box).sqrt().clamp(min=1e-2),
    )
    looks = torch.cat(parts, 1)[0].movedim(0, -1)
    step = math.isqrt(around.area // _VOTERS) + 1
    voters = tuple(slice(part.start, part.stop, step) for part in around.slices)
    distances = squared_distances(looks[bounds.slices].flatten(0, 1), looks[voters].flatten(0, 1))
    ask = distances.sqrt_().neg_().softmax(1)

    refined = np.zeros_like(belief)
    refined[bounds.slices] = belief[bounds.slices]
    for _ in range(2):
        votes = (ask @ torch.from_numpy(refined[voters].ravel())).numpy().reshape(bounds.size[::-1])
        peak = max(np.quantile(votes, 0.8), 0.3) if area(box) < 1 else 1
        refined[bounds.slices] = 0.6 * (votes / peak).clip(0, 1) + 0.4 * belief[bounds.slices]
    return _sharpened(refined, scene)


def iris_in(scene: Encoded, box: Tensor) -> Share:
    """The colour of an eye is that of the dark disc in the middle of its box."""
    eye = pixels_of(box, scene.size)
    width, height = eye.size
    radius = max(min(0.19 * width, 0.45 * height), 0.8)
    y, x = np.indices((height, width), np.float32)
    off_centre = ((x + 0.5) / width - 0.5) ** 2 + ((y + 0.5) / height - 0.5) ** 2
    darkness = cv2.GaussianBlur(scene.lightness[eye.slices], (0, 0), radius / 2) + off_centre
    row, column = np.unravel_index(darkness.argmin(), darkness.shape)
    share = np.zeros_like(scene.lightness)
    share[eye.slices] = (radius + 0.5 - np.hypot(x - column, 1.15 * (y - row))).clip(0, 1)
    return share


def pixels_of(box: Tensor, size: tuple[int, int]) -> Box:
    """The pixels that a box touches, and at least one."""
    left, top, right, bottom = (box.clamp(0, 1) * torch.tensor(size * 2)).tolist()
    left, top = min(int(left + 1e-3), size[0] - 1), min(int(top + 1e-3), size[1] - 1)
    return Box(
        left, top, max(math.ceil(right - 1e-3), left + 1), max(math.ceil(bottom - 1e-3), top + 1)
    )


def _closely(scene: Encoded, box: Tensor, found: Found) -> Share:
    """A thing of a few cells is outlined in a closer look at the full-size photo."""
    size = torch.tensor(scene.size)
    margin = ((box[2:] - box[:2]) * size).max() * 0.7 / size
    around = pixels_of(torch.cat([box[:2] - margin, box[2:] + margin]), scene.size)
    corners = torch.tensor(around) / size.repeat(2)
    close = scene.model.encode(scene.photo, pixels_of(corners, scene.photo.size), _CLOSE_CELLS)
    own = Found(box[None], found.scores, found.others).within(corners).boxes[0]
    part = from_cells(close, belief_in(close, own, found.within(corners)), own)
    share = np.zeros_like(scene.lightness)
    share[around.slices] = resize(part, *around.size)
    return share
