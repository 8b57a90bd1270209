"""What a click means."""

import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.outline.evidence import gather
from photochrom.outline.faces import Faces
from photochrom.outline.heads import ClickHead, predict
from photochrom.outline.region import Choices, Region
from photochrom.outline.view import View, sigmoid, without_specks
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box

_BOUNDLESS = ("sky", "water", "grass", "sand", "snow", "road", "floor", "wall", "ceiling")
"""Materials that go on behind whatever stands before them, so that a click means all of one."""
_NOT_PART_OF = {"clothes": ("skin", "hair"), "hair": ("skin",)}
_SAME = 0.85
"""Two outlines that each lie this far in the other are one choice."""


def choices_at(view: View, faces: Faces, x: float, y: float) -> Choices:
    xy = np.array((x, y), np.float32)
    on_skin = _material_at(view, xy) == "skin"
    features = _features_at(view, faces, xy) if on_skin else []
    logits, scores = view.masks_at(xy)
    flags = (logits > 0).any(0)
    close = view.closer(_box_of(view, flags, xy))
    # The materials are too coarse to tell a neck from the bow tie on it.
    if on_skin and not features and view.share_of(box := _box_of(view, logits[2] > 0, xy)) < 1 / 4:
        close, flags = view.around(box), logits[2] > 0
    bound = None
    if close is not view:
        # A close view finds the edge. What goes on to its border is something larger.
        bound = Region(view.box, 255 * cv2.dilate(flags.view(np.uint8), np.ones((5, 5), np.uint8)))
        view, (logits, scores) = close, close.masks_at(xy)
    name = _material_at(view, xy)
    if name in _BOUNDLESS and bound is None:
        shares = view.material(name)
    elif features:
        shares = np.minimum(sigmoid(logits[0]), view.material("skin"))
    else:
        shares = _meant(view, xy, logits, scores)
    for other in _NOT_PART_OF.get(name, ()):
        shares = np.minimum(shares, 1 - view.material(other))
    if bound is not None:
        shares = np.minimum(shares, view.shares(bound))
    masks, names = list(sigmoid(logits)), [name] * 3
    if name in ("skin", "hair", "clothes"):
        masks[0], names[0] = _with_head(view, np.maximum(masks[0], shares)), "person"
    offered = map(view.region, map(without_specks, masks), names)
    regions = [*filter(None, (*features, view.region(shares, name), *offered))]
    return _distinct(regions or [_spot(view, xy).named(name)])


def clicked_at(view: View, xy: Floats, name: str) -> Region:
    """The garment under one of the photo's pixels."""
    shares = _meant(view, xy, *view.masks_at(xy))
    return view.region(np.minimum(shares, 1 - view.material("skin", "hair")), name)


def _meant(view: View, xy: Floats, logits: Floats, scores: Floats) -> Floats:
    """The click head says roughly what is meant, and the segmenter then makes it one piece."""
    shares = predict("click", ClickHead.inputs(gather(view, xy, logits, scores)))[0]
    # A neighbour's hands look like the clicked ones, but are in none of the segmenter's masks.
    shares = without_specks(_pieces_in(shares, (logits > 0).any(0)))
    rough = Region.of_map(view.box, (shares > 0.5).astype(np.float32))
    if not rough:
        return sigmoid(logits[scores.argmax()])
    piece = sigmoid(view.mask_in(rough.box, np.vstack([xy, rough.inner_points(3)])))
    return without_specks((shares + piece) / 2)


def _with_head(view: View, person: Floats) -> Floats:
    """From a click on the clothes, the segmenter often takes only half of the head."""
    return np.maximum(person, _pieces_in(view.material("skin", "hair"), person > 0.5, least=0.5))


def _pieces_in(shares: Floats, flags: NDArray[np.bool_], least: float = 0.25) -> Floats:
    """The connected pieces of a map of which at least some share is flagged."""
    labels = cv2.connectedComponents((shares > 0.3).view(np.uint8))[1].ravel()
    kept = np.bincount(labels, flags.ravel()) > least * np.bincount(labels)
    return np.asarray(shares * (kept[labels] & (labels > 0)).reshape(shares.shape), np.float32)


def _features_at(view: View, faces: Faces, xy: Floats) -> list[Region]:
    """The iris and its eye, or the lips, if a click on a face is on either."""
    _, labels = cv2.connectedComponents((view.material("skin") > 0.25).view(np.uint8))
    patch = _box_of(view, labels == view.read(labels, xy), xy)
    # The patch of skin may go on down the neck, and the face is its top.
    face = faces(patch._replace(bottom=min(patch.bottom, patch.top + patch.size[0] * 4 // 3)))
    for eye, iris in zip(face.eyes, face.irises, strict=True):
        if iris and (eye | Region.filling(iris.box)).covers(xy)[0] > 0.5:
            return [iris, eye]
    return [face.lips] if face.lips.covers(xy)[0] > 0.5 else []


def _box_of(view: View, flags: NDArray[np.bool_], xy: Floats) -> Box:
    """The box round the click and what is flagged on the view's grid."""
    flagged = flags.astype(np.uint8)
    column, row = (view.across(xy) * view.grid).astype(int).clip(0, np.subtract(view.grid, 1))
    flagged[row, column] = 1
    return Region(view.box, flagged).trimmed().box


def _material_at(view: View, xy: Floats) -> str:
    """Of the likeliest in the click's cell, the one whose edges take in the very spot."""
    cells = view.encoded.materials
    likeliest = sorted(cells, key=lambda name: -float(view.read(cells[name], xy)))[:2]
    name = max(
        (*likeliest, "thing", "skin", "hair", "clothes"),
        key=lambda name: float(view.read(view.material(name), xy)),
    )
    return "thing" if name in _BOUNDLESS and view.read(view.material(name), xy) < 0.5 else name


def _spot(view: View, xy: Floats) -> Region:
    """A disc of one of the colorizer's cells, for a click on which no outline is found."""
    x, y, radius = round(float(xy[0])), round(float(xy[1])), round(view.encoded.cell_size / 2) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    region = Region.of_map(Box(x, y, x + 1, y + 1).grown(radius, radius), disc.astype(np.float32))
    return region & Region.filling(view.box)


def _distinct(regions: list[Region]) -> Choices:
    """The first of `regions` is the one that is meant."""
    kept: list[Region] = []
    for region in regions:
        if not any(min(region.share_in(other), other.share_in(region)) > _SAME for other in kept):
            kept.append(region)
    ordered = tuple(sorted(kept, key=lambda region: region.area))
    return Choices(ordered, ordered.index(regions[0]))
