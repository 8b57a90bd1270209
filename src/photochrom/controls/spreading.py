"""More hint points for a click, so that its colour does not fade across a large object.

The model hedges far from a lone hint, as it should for a detail. On cloth, a wall or the sky,
the person who clicks means all of it.
"""

import cv2
import numpy as np
import torch

from photochrom.controls.points import HintPoints, spots_of
from photochrom.model.engine import Scene
from photochrom.model.materials import SEAMLESS
from photochrom.model.untold import SURPRISING_CHROMA

_MOST_POINTS = 80
"""More than this many already cover their objects."""
_LEAST_DOUBT = 0.3
"""With less, the hints tell the colours of the whole photo, and are each meant for their spot."""
_SURE = 0.48
_WEIGHT = 0.25


def spread(scene: Scene, points: HintPoints, rivals: HintPoints) -> HintPoints:
    """`points`, and weaker ones on cells of their objects that no rival has a better claim to."""
    if not 0 < len(points) <= _MOST_POINTS:
        return points
    told = points.for_model(scene)
    if told is None or scene.untold.doubt(told) < _LEAST_DOUBT:
        return points
    kinds, shape = scene.materials, (scene.rows, scene.columns)
    plain = torch.stack([kinds[name] for name in ("clothes", *SEAMLESS)]).sum(0).numpy() > 0.7
    cells = (points + rivals).read(scene, np.arange(plain.size).reshape(shape))
    claim = kinds.same_object.numpy()[cells]
    # The nearest hint wins a cell that is equally like them all, as in a sky.
    place = np.stack(np.divmod(np.arange(plain.size), scene.columns), 1)
    # People in a row may be dressed alike, so cloth ends about two heads to the side.
    sideways = (place[cells, None, 1] - place[:, 1]) / (2 * _head_size(scene))
    claim = claim * np.exp(-(sideways**2) * kinds["clothes"].numpy()[cells, None])
    owner = (claim - 0.01 * np.linalg.norm(place[cells, None] - place, axis=-1)).argmax(0)
    sure = (claim.max(0) > _SURE) & plain
    # The model needs no help with a colour that it expected anyway.
    expected = points.read(scene, scene.odds) @ scene.engine.network.codebook.codes.cpu().numpy()
    surprise = np.linalg.norm(points.chroma - expected, axis=1)
    taken = np.zeros_like(sure)
    for index in np.flatnonzero(surprise > SURPRISING_CHROMA):
        mine = sure & (owner == index)
        labels = cv2.connectedComponents(mine.reshape(shape).view(np.uint8))[1].ravel()
        taken |= mine & (labels == labels[cells[index]])
    # Rims are left to the decoder, which knows where the edge is.
    inner = cv2.blur(taken.reshape(shape).astype(np.float32), (3, 3)).ravel() > 0.6
    chosen = np.flatnonzero(taken & inner & (place.sum(1) % 2 == 0))
    xy = spots_of(scene, place[chosen, 0], place[chosen, 1], shape)
    weight = np.full(len(chosen), _WEIGHT, np.float32)
    return points + HintPoints(xy, points.chroma[owner[chosen]], weight)


def _head_size(scene: Scene) -> float:
    """Of the largest head, in cells."""
    heads = scene.materials["skin"] + scene.materials["hair"] > 0.5
    _, labels = cv2.connectedComponents(
        heads.view(scene.rows, scene.columns).numpy().view(np.uint8)
    )
    return float(np.sqrt(np.bincount(labels.ravel())[1:].max(initial=3)))
