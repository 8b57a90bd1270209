"""Recolouring: where an edit applies, what the model may see around it, and its seam."""

from dataclasses import dataclass

import cv2
import numpy as np

from photochrom.controls.controls import Guidance
from photochrom.controls.objects import Share, object_at
from photochrom.controls.points import HintPoints
from photochrom.model.encoded import Encoded
from photochrom.model.sampling import Sampling
from photochrom.photo import color
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.masks import follow_edges, to_mask
from photochrom.photo.painting import Layer, Mask
from photochrom.photo.resample import Box, resize, sample

_SMALL = 0.02
"""A region under this share of the photo gets a close look of its own."""
_LEAST_CONTEXT = 96
_FEATHER = 0.15
"""Of a cell."""


def context_of(rgb: Pixels) -> Floats:
    return color.split(color.to_unit(rgb))[1]


@dataclass(frozen=True)
class Edit:
    scene: Encoded
    """The whole photo, or a closer look around a small region."""
    guidance: Guidance
    """Its claims are maps of the whole photo."""
    box: Box
    mask: Mask
    """Over `box`."""
    free: Share
    """Over the scene: where the earlier colours must not sway the new ones."""

    @classmethod
    def plan(
        cls, scene: Encoded, guidance: Guidance, region: Mask | None, shield: Mask | None
    ) -> "Edit | None":
        """None if nothing is to change, as when the text's object is not in the photo."""
        points = guidance.points
        if region is None:
            if guidance.is_silent:
                return None
            free = _named(scene, guidance)
            box, mask = _cropped(to_mask(free), scene)
        else:
            if guidance.notes and guidance.is_silent:
                return None
            box = Box.around(region)
            scene = _close_look(scene, box)
            free = resize(region[scene.box.slices], *scene.size) / np.float32(255)
            points = points[_inside(points, scene.box)]
            mask = _seamed(region[box.slices], box, free, scene)
            if len(guidance.strokes) or guidance.claims:
                # The rest of a hinted object, just outside a tight region, would pull it back.
                free = np.maximum(free, object_at(scene, points) if len(points) else 0)
        if shield is not None and box.area:
            mask = np.minimum(resize(mask, *box.size), 255 - shield[box.slices])
        return cls(scene, guidance, box, mask, free) if mask.any() else None

    def run(self, before: Floats, count: int, seed: int, how: Sampling) -> list[Layer]:
        """`before` is the earlier chroma over the scene, at any size."""
        scene = self.scene
        points = self.guidance.points
        chromas = scene.colorize(points, before, self.free, count, seed, sampling=how)
        if scene.box == scene.photo.box:
            chromas = [self.guidance.pinned(chroma, scene) for chroma in chromas]
        return [self.layer(chroma, scene) for chroma in chromas]

    def layer(self, chroma: Floats, scene: Encoded) -> Layer:
        """The edit's own part of a chroma that covers `scene`."""
        scale = scene.size[0] / scene.box.size[0]
        width, height = (max(round(side * scale), 1) for side in self.box.size)
        return Layer(self.box, sample(chroma, scene.box, self.box, (width, height)), self.mask)


def _inside(points: HintPoints, box: Box) -> np.ndarray:
    return np.asarray(((points.xy >= box[:2]) & (points.xy <= np.subtract(box[2:], 1))).all(1))


def _named(scene: Encoded, guidance: Guidance) -> Share:
    """The objects that the controls name. A reference or a setting speaks of the whole photo."""
    if len(guidance.reference) or guidance.setting:
        return np.ones_like(scene.lightness)
    shares = [claim.share for claim in guidance.claims]
    if len(guidance.strokes):
        rivals = sum((claim.points for claim in guidance.claims), guidance.kept)
        shares.append(object_at(scene, guidance.strokes, rivals))
    return np.asarray(np.max(shares, 0), np.float32)


def _cropped(mask: Mask, scene: Encoded) -> tuple[Box, Mask]:
    """The box of the photo that a mask of the scene's size touches, and that part of it."""
    small = Box.around(mask)
    if not small.area:
        return small, mask
    small = small.grown(1, 1).cut_to(Box(0, 0, *scene.size))
    scale = np.divide(scene.box.size, scene.size).tolist() * 2
    box = Box(*(round(v * s) for v, s in zip(small, scale, strict=True)))
    return box, mask[small.slices].copy()


def _close_look(scene: Encoded, box: Box) -> Encoded:
    margin = max(*box.size, _LEAST_CONTEXT)
    around = box.grown(margin, margin).cut_to(scene.box)
    if box.area > _SMALL * scene.box.area or around.area > scene.box.area / 3:
        return scene
    return scene.model.encode(scene.photo, around)


def _seamed(region: Mask, box: Box, share: Share, scene: Encoded) -> Mask:
    """The region, faded inwards where its border crosses smooth ground, and crisp along an edge."""
    cell, inside = scene.size[0] / scene.columns, share > min(share.max() / 2, 0.1)
    thickest = float(cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L1, 3).max())
    if thickest < 4:
        return region.copy()
    radius = round(min(cell * _FEATHER * 2, thickest / 2))
    smooth = follow_edges(inside.astype(np.float32), scene.lightness, radius)
    fade = to_mask(((smooth - 0.5) / 0.35).clip(0, 1))
    return np.minimum(region, sample(fade, scene.box, box, box.size))
