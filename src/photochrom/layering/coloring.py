"""The network's answer inside an outline."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from photochrom.controls.colors import Shade, hue_name
from photochrom.controls.points import HintPoints
from photochrom.controls.steps import Step
from photochrom.controls.text import shade_of
from photochrom.model.encoded import Encoded
from photochrom.model.sampling import Sampling
from photochrom.outline.region import Region
from photochrom.photo import color
from photochrom.photo.color import Floats
from photochrom.photo.masks import extended, follow_edges, to_mask
from photochrom.photo.resample import Box, fit, resize, sample, values_at
from photochrom.result import Result

_MOST_POINTS = 60
_SMALL = 0.02
"""A region under this share of the photo gets a close look of its own."""
_LEAST_CONTEXT = 96
_FEATHER = 0.3
"""Of a cell."""
_SAME_HUE = np.cos(np.radians(33))


def tinted(encoded: Encoded, region: Region, step: Step) -> tuple[Floats, HintPoints]:
    """Chroma over the region's box in the step's colour, and the hint points that asked for it.

    The network shades a thing as real cloth or skin is shaded, but it places colour no finer than
    a cell. So within a cell of the outline, and all over an iris, the plain shade takes over.
    """
    assert step.color is not None
    box, shade = region.box, shade_of(step.color)
    size = _size_for(encoded, box)
    lightness, share = encoded.photo.lightness(box, size), region.over(box, size)
    inside = share > share.max() / 2
    if not inside.any():
        inside[...] = True
    cells = region.area / encoded.cell_size**2
    xy = region.inner_points(int(np.clip(cells, 1, _MOST_POINTS)))

    tones = np.sort(lightness[inside][:: inside.sum() // 2000 + 1])
    ramp = shade.chroma_at(tones, step.surface)
    if shade.is_exact:  # a surface keeps its saturation in shadow, and so loses chroma there
        ramp = ramp * np.minimum(tones / max(float(np.median(tones)), 1e-3), 1)[:, None]
    if shade.is_broad and step.surface == "matte" and len(xy):
        ramp = _natural(encoded, xy, ramp, shade)
    plain = np.dstack([np.interp(lightness, tones, axis) for axis in ramp.T]).astype(np.float32)
    points = HintPoints.firm(xy, values_at(plain, box, xy))

    depth = cv2.distanceTransform(np.pad(inside, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    resolved = (depth * (box.size[0] / size[0] / encoded.cell_size) - 0.5).clip(0, 1)
    if not resolved.any():
        return plain, points
    (answer,) = encoded.colorize(points, boldness=step.boldness)
    answer = sample(answer, encoded.box, box, size)
    if step.surface == "cloth" and not shade.is_exact:
        # The network would give white lace or dots as much chroma as the cloth round them.
        asked, given = (np.hypot(chroma[..., 0], chroma[..., 1]) for chroma in (plain, answer))
        answer *= np.minimum(asked / (given + 1e-6), 1)[..., None]
    return np.asarray(plain + (answer - plain) * resolved[..., None], np.float32), points


def redrawn(
    encoded: Encoded, region: Region, points: HintPoints, under: Result, step: Step, how: Sampling
) -> list[Floats]:
    """Chroma over the region's box for each variant, which continues the colours `under` it."""
    scene = _close_look(encoded, region.box)
    free = region.over(scene.box, scene.size)
    free = (free > min(free.max() / 2, 0.1)).astype(np.float32)
    before = resize(chroma_of(under, scene.box), *scene.size)
    chromas = scene.colorize(points, before, free, step.variants, step.seed, step.boldness, how)
    # What an answer would change just outside the region would show as a seam. As in Poisson
    # blending, that difference is continued smoothly inwards, and taken off.
    margin = round(scene.cell_size * scene.size[0] / scene.box.size[0] / 3)
    outside = 1 - cv2.dilate(free, np.ones((2 * margin + 1,) * 2, np.uint8)).astype(np.float32)
    return [part_of(c + extended(before - c, outside), scene.box, region.box) for c in chromas]


def feathered(encoded: Encoded, region: Region) -> Region:
    """Faded inwards where its border crosses smooth ground, and crisp along an edge."""
    share = region.over(encoded.box, encoded.size)
    inside = share > min(share.max() / 2, 0.1)
    thickest = float(cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L1, 3).max())
    if thickest < 4:
        return region
    cell = encoded.cell_size * encoded.size[0] / encoded.box.size[0]
    radius = round(min(cell * _FEATHER, thickest / 2))
    smooth = follow_edges(inside.astype(np.float32), encoded.lightness, radius)
    fade = sample(
        to_mask(((smooth - 0.5) / 0.35).clip(0, 1)), encoded.box, region.box, region.box.size
    )
    return replace(region, coverage=np.minimum(resize(region.coverage, *region.box.size), fade))


def part_of(chroma: Floats, covers: Box, box: Box) -> Floats:
    """Of chroma that `covers` one box, the part in another, about as finely."""
    if box == covers:
        return chroma
    pixels = round(box.area * chroma[..., 0].size / covers.area)
    return sample(chroma, covers, box, fit(*box.size, max(pixels, 16)))


def chroma_of(result: Result, box: Box) -> Floats:
    return color.split(color.to_unit(result.preview(200_000, box)))[1]


def typical_color(result: Result, regions: Sequence[Region]) -> tuple[Floats, Floats]:
    """The median lightness (K) and chroma (K, 2) that a result has in each region."""
    medians = []
    for region in regions:
        rgb = result.preview(40_000, region.box)
        share = region.over(region.box, rgb.shape[1::-1])
        lightness, chroma = color.split(color.to_unit(rgb[share >= share.max() / 2]))
        medians.append((np.median(lightness), *np.median(chroma, 0)))
    table = np.array(medians, np.float32).reshape(-1, 3)
    return table[:, 0], table[:, 1:]


def _size_for(encoded: Encoded, box: Box) -> tuple[int, int]:
    """As fine as the network's chroma, and finer for a small box."""
    scale = encoded.size[0] / encoded.box.size[0]
    return fit(*box.size, max(round(box.area * scale**2), 4096))


def _close_look(encoded: Encoded, box: Box) -> Encoded:
    margin = max(*box.size, _LEAST_CONTEXT)
    around = box.grown(margin, margin).cut_to(encoded.box)
    if box.area > _SMALL * encoded.box.area or around.area > encoded.box.area / 3:
        return encoded
    return encoded.model.encode(encoded.photo, around)


def _natural(encoded: Encoded, xy: Floats, chroma: Floats, shade: Shade) -> Floats:
    """Green grass is grass's own green: a broad word leans to the shade that the model expects."""
    colors, probabilities = encoded.palette(xy)
    asked, length = chroma.mean(0), np.linalg.norm(colors, axis=1)
    fits = (length > 0.09) & (colors @ asked > _SAME_HUE * length * np.linalg.norm(asked))
    fits &= hue_name(colors) == hue_name(asked)  # yellow grass is not the model's green
    likely = probabilities.mean(0) * fits
    usual = (likely * length) @ colors / max(likely @ length, 1e-6) * shade.strength
    trust = 0.8 * np.clip((likely.sum() - 0.3) / 0.25, 0, 1)
    return np.asarray(chroma + (usual - asked) * trust, np.float32)
