"""What a click or a stroke means."""

import numpy as np

from photochrom.outline.evidence import gather
from photochrom.outline.region import Choices, Region
from photochrom.outline.view import View, sigmoid
from photochrom.photo.color import Floats

_SAME = 0.85
"""Two outlines that each lie this far in the other are one choice."""


def choices_at(view: View, xy: Floats) -> Choices:
    evidence = gather(view, xy)
    masks = sigmoid(evidence.logits)
    name = max(view.encoded.materials, key=lambda m: view.read(view.encoded.materials[m], xy))
    meant = view.region(np.minimum(masks[0], 1.3 * evidence.maps[6]), name)
    if not meant:
        meant = view.region(masks[2], name)
    regions = [meant]
    for mask in masks:
        region = view.region(mask, name)
        if region and not any(is_same(region, other) for other in regions):
            regions.append(region)
    regions.sort(key=lambda region: region.area)
    return Choices(tuple(regions), regions.index(meant))


def is_same(first: Region, second: Region) -> bool:
    return min(first.share_in(second), second.share_in(first)) > _SAME
