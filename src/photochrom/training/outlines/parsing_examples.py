"""The colorizer's descriptors of a scene, with the kind of garment in each cell."""

import numpy as np
import torch

from photochrom.model.engine import Model
from photochrom.outline.heads import ParsingHead
from photochrom.outline.parsing import KINDS
from photochrom.photo.photo import Photo
from photochrom.photo.resample import resize
from photochrom.training.outlines.fitting import Example
from photochrom.training.outlines.scenes import Scene


def parsed(model: Model, scene: Scene) -> Example:
    encoded = model.encode(Photo(Photo(scene.rgb).gray))
    shares = np.zeros((len(KINDS), encoded.rows, encoded.columns), np.float32)
    shares[KINDS.index("none")] = 1
    for thing in scene.things:
        share = resize(thing.mask.astype(np.float32), encoded.columns, encoded.rows)
        shares[KINDS.index("none")] -= share
        if thing.kind is not None:
            shares[KINDS.index(thing.kind)] += share
    target = torch.from_numpy(shares.clip(0, 1))[None]
    return Example(ParsingHead.inputs(encoded.descriptors), target, target.sum(1, keepdim=True))
