"""What a click means."""

import cv2
import numpy as np

from photochrom.outline.background import behind_people, completed
from photochrom.outline.faces import Faces
from photochrom.outline.garments import garment_at
from photochrom.outline.maps import Flags, labels_of, pieces_in, sigmoid, without_specks
from photochrom.outline.own_color import with_own_color
from photochrom.outline.region import Choices, Region
from photochrom.outline.view import View
from photochrom.outline.wearers import person_at, without_others
from photochrom.photo.color import Floats
from photochrom.photo.resample import Box

_BOUNDLESS = ("sky", "water", "grass", "sand", "snow", "road", "floor", "wall", "ceiling")
"""Materials that go on behind whatever stands before them, so that a click means all of one."""
_PERSONAL = "skin", "hair", "clothes"
_SPECK = 0.005
"""Of the photo. The materials miss a thing this small, such as a skier in the snow."""
_CONFIDENT = 0.6
"""The IoU that the segmenter must expect of a mask, for it to be taken over a smaller one."""
_WHOLE, _PART, _BETWEEN = range(3)
"""The order of the segmenter's masks."""
_SAME = 0.85
"""Two outlines that each lie this far in the other are one choice."""


def choices_at(whole: View, faces: Faces, x: float, y: float) -> Choices:
    xy = np.array((x, y), np.float32)
    person = person_at(whole, xy)
    view = whole if person is None else whole.closer(person)
    wearer = None if person is None else view.mask_in(person)
    name = _material_at(view, xy)
    if person is not None and name in _BOUNDLESS:
        name = "clothes"
    features = _features_at(view, faces, xy) if name == "skin" else []
    logits, scores = view.masks_at(xy)
    masks = [without_specks(mask) for mask in sigmoid(logits)]
    if name in _BOUNDLESS and scores.max() > 0.5 and masks[scores.argmax()].mean() < _SPECK:
        name = "thing"
    if name == "skin" and not features and (worn := _worn_on_skin(view, masks[_BETWEEN], xy)):
        name, shares = worn, masks[_BETWEEN]
    elif name == "clothes":
        shares = garment_at(view, xy, logits, scores, wearer)
    else:
        shares = _meant(view, name, masks, scores)
    if shares.max() <= 0.5:
        shares = _surest(masks, scores)
    if person is not None:
        shares = without_specks(without_others(whole, view, shares, person, xy))
        figure = without_specks(sigmoid(view.mask_in(person)))
        if name in _PERSONAL:
            masks[_WHOLE] = figure
        elif view is not whole:  # the materials take a small figure for a part of what is behind
            shares = np.minimum(shares, figure)

    meant = view.region(shares, name)
    if not features and name not in _BOUNDLESS and view is whole:
        meant = _looked_at_closely(view, shares, xy, name) or meant
    if name in ("clothes", "thing"):
        meant = with_own_color(meant, view.photo, 2 * view.encoded.cell_size)
    names = [name] * len(masks)
    if name in _PERSONAL:
        masks[_WHOLE] = _with_head(view, np.maximum(masks[_WHOLE], shares))
        names[_WHOLE] = "person"
    offered = filter(None, map(view.region, masks, names))
    return _distinct([*features, meant or _spot(view, xy).named(name), *offered])


def _meant(view: View, name: str, masks: list[Floats], scores: Floats) -> Floats:
    """What a click on a material means, for any but clothes."""
    if name in _BOUNDLESS:
        return behind_people(view, completed(view.material(name), masks))
    if name == "hair":  # the materials know where it is, and the segmenter knows its edge
        near = np.asarray(cv2.dilate(view.material("hair"), np.ones((11, 11), np.uint8)))
        return np.minimum(np.minimum(masks[_BETWEEN], near), 1 - view.material("skin"))
    if name == "skin":
        person = _WHOLE if scores[_WHOLE] > _CONFIDENT else int(scores.argmax())
        return np.minimum(masks[person], view.material("skin"))
    return _surest(masks, scores)


def _surest(masks: list[Floats], scores: Floats) -> Floats:
    return masks[int(scores.argmax()) if scores.max() > _CONFIDENT else _PART]


def _worn_on_skin(view: View, mask: Floats, xy: Floats) -> str | None:
    """The material of a small thing that a coarse view takes for skin, such as a bow tie."""
    box = _box_of(view, mask > 0.5, xy)
    name = _material_at(view.around(box), xy) if view.share_of(box) < 1 / 4 else "skin"
    return None if name == "skin" else name


def _looked_at_closely(view: View, shares: Floats, xy: Floats, name: str) -> Region | None:
    """From afar, a small figure merges with its neighbour. Keep what both views agree on."""
    close = view.closer(_box_of(view, shares > 0.5, xy))
    if close is view:
        return None
    logits, _ = close.masks_at(xy)
    near = Region.of_map(view.box, np.asarray(cv2.dilate(shares, np.ones((3, 3), np.uint8))))
    agreed = np.minimum(sigmoid(logits[[_PART, _BETWEEN]].max(0)), close.shares(near))
    return close.region(without_specks(agreed), name)


def _with_head(view: View, person: Floats) -> Floats:
    """From a click on the clothes, the segmenter often takes only half of the head."""
    return np.maximum(person, pieces_in(view.material("skin", "hair"), person > 0.5, least=0.5))


def _features_at(view: View, faces: Faces, xy: Floats) -> list[Region]:
    """The iris and its eye, or the lips, if a click on a face is on either."""
    labels = labels_of(view.material("skin") > 0.25)
    patch = _box_of(view, labels == view.read(labels, xy), xy)
    # The patch of skin may go on down the neck, and the face is its top.
    face = faces(patch._replace(bottom=min(patch.bottom, patch.top + patch.size[0] * 4 // 3)))
    for eye, iris in zip(face.eyes, face.irises, strict=True):
        if iris and (eye | Region.filling(iris.box)).covers(xy)[0] > 0.5:
            return [iris, eye]
    return [face.lips] if face.lips.covers(xy)[0] > 0.5 else []


def _box_of(view: View, flags: Flags, xy: Floats) -> Box:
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
