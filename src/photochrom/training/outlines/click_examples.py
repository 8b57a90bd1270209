"""Clicks with the outline that each means, from labelled garments and people."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from photochrom.model.engine import Model
from photochrom.outline.evidence import gather
from photochrom.outline.heads import ClickHead
from photochrom.outline.maps import Flags
from photochrom.outline.view import View
from photochrom.outline.wearers import person_at
from photochrom.photo import color
from photochrom.photo.color import Floats
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, resize
from photochrom.training.outlines.fitting import Example
from photochrom.training.outlines.scenes import Labelled, Scene

_CLICKS_A_SCENE = 10
_LEAST_PIXELS = 300
_ONE_PIECE = {"shirt", "dress", "skirt"}
"""Where two of these are of one cloth, they make a dress."""


def clicks(model: Model, scene: Scene, random: np.random.Generator) -> Iterator[Example]:
    """Each comes twice: as it is, and mirrored."""
    things = [t for t in scene.things if t.mask.sum() >= _LEAST_PIXELS and t.kind != "body"]
    if not things:
        return
    whole = View(model.encode(Photo(Photo(scene.rgb).gray)))
    lightness, chroma = color.split(color.to_unit(scene.rgb))
    # Scaled so that two spots under 1 apart look like one cloth.
    looks = np.asarray(cv2.blur(np.dstack([lightness / 0.25, chroma / 0.07]), (5, 5)))
    sizes = np.sqrt([thing.mask.sum() for thing in things])
    count = min(_CLICKS_A_SCENE, 2 * len(things))
    for index in random.choice(len(things), count, p=sizes / sizes.sum()):
        thing = things[index]
        depth = cv2.distanceTransform(np.pad(thing.mask, 1).view(np.uint8), cv2.DIST_L2, 3)
        chance = depth[1:-1, 1:-1].ravel().astype(np.float64)
        y, x = divmod(int(random.choice(len(chance), p=chance / chance.sum())), depth.shape[1] - 2)
        if thing.mask is thing.wearer:
            # Only the person is labelled, and what has another colour may yet be that garment.
            target = thing.mask & (np.linalg.norm(looks - looks[y, x], axis=-1) < 1)
            known = target | ~thing.mask
        else:
            target = _with_matching_cloth(thing, scene, np.asarray(looks, np.float32))
            known = np.ones_like(target)
        xy = np.array((x, y), np.float32)
        person = person_at(whole, xy)
        view = whole if person is None else whole.closer(person)
        wearer = None if person is None else view.mask_in(person)
        inputs = ClickHead.inputs(gather(view, xy, *view.masks_at(xy), wearer))
        maps = (resize(m[view.box.slices].astype(np.float32), *view.grid) for m in (target, known))
        example = _cropped(Example(inputs, *(torch.from_numpy(m)[None, None] for m in maps)))
        yield from (example, _mirrored(example))


def _with_matching_cloth(garment: Labelled, scene: Scene, looks: Floats) -> Flags:
    """A skirt in the cloth of the clicked bodice is meant too. A suit's trousers are not."""
    mask, own = garment.mask, np.median(looks[garment.mask], 0)
    for other in scene.things:
        is_pair = {garment.kind, other.kind} <= _ONE_PIECE and garment.wearer[other.mask].all()
        if is_pair and np.linalg.norm(np.median(looks[other.mask], 0) - own) < 1:
            mask = mask | other.mask
    return mask


def _cropped(example: Example) -> Example:
    """To the surroundings of the target and the segmenter's masks, which saves most of the work."""
    maps, facts = example.inputs
    used = torch.cat([maps[0, :4], example.target[0]]).amax(0)
    # The U-Net halves its input twice, so the crop keeps to whole blocks of four.
    blocks = torch.max_pool2d(used[None], 4)[0].numpy() > 0.3
    box = Box.around(blocks).grown(4, 4).cut_to(Box(0, 0, *blocks.shape[::-1]))
    part = (..., *Box(*(4 * side for side in box)).slices)
    return Example([maps[part].clone(), facts], example.target[part], example.weight[part])


def _mirrored(example: Example) -> Example:
    maps, facts = example.inputs
    return Example([maps.flip(-1), facts], example.target.flip(-1), example.weight.flip(-1))
