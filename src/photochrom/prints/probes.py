"""Linear probes on the backbone's features: is this a negative, and is it a page of prints?"""

from functools import cache, partial
from typing import Literal

import numpy as np
from safetensors.numpy import load_file

from photochrom.model.config import SHIPPED
from photochrom.model.encoded import Encoded
from photochrom.model.engine import Model
from photochrom.photo.color import Floats

Question = Literal["negative", "page"]
_RIM = 0.12


@cache
def shipped(name: Literal["probes", "finder", "sides", "dyes"]) -> dict[str, Floats]:
    """Weights that `python -m photochrom.training.scans` makes."""
    stored = load_file(SHIPPED.with_name(f"{name}.safetensors"))
    return {key: value.astype(np.float32) for key, value in stored.items()}


def summary(encoded: Encoded) -> Floats:
    """The mean descriptor of the cells in the middle, and that of the cells along the rim."""
    cells = encoded.descriptors
    rows, columns = (int(side * _RIM + 0.5) for side in cells.shape[:2])
    middle = cells[rows : len(cells) - rows, columns : cells.shape[1] - columns]
    inner, count = middle.sum((0, 1)), middle[..., 0].size
    rim = (cells.sum((0, 1)) - inner) / max(cells[..., 0].size - count, 1)
    return np.concatenate([inner / count, rim])


def score(question: Question, encoded: Encoded) -> float:
    """Above 0 for yes.

    Other weights have other features, so then the shipped backbone takes a look of its own.
    """
    if encoded.model.weights != SHIPPED:
        encoded = _shipped_model(encoded.model.device).encode(encoded.photo)
    weights = shipped("probes")
    return float(summary(encoded) @ weights[f"{question}.weight"] + weights[f"{question}.bias"][0])


_shipped_model = cache(partial(Model, SHIPPED))
