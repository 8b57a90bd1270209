"""A small network that tells whether a colour print has faded, and which correction undoes that.

It is a PointNet: each sampled pixel passes through the same layers, and their mean and spread
give the answer. The first stage sees the channels stretched to their own ranges, and each later one
sees the last one's result. Every sample comes with the colour that the colorizer expects there,
which tells a cast from a green lawn. It is written for both NumPy and PyTorch, whichever `xp` is.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from photochrom.model.encoded import Encoded
from photochrom.photo.color import Floats, join, to_unit
from photochrom.photo.prints import Correction
from photochrom.photo.resample import Box, fit, sample
from photochrom.prints.probes import shipped

PIXELS = 164**2
"""The size of the copy that is sampled."""
NEIGHBOR = 2
"""Each sample is compared with the pixel this far down and to the right."""
STAGES = 3
LAYERS = {"pixel": (21, 48), "pixels": (48, 64), "print": (143, 128), "whole": (128, 96)}
ANSWERS = 19
_QUANTILES = 0.004, 0.05, 0.5, 0.95, 0.996
_SAMPLES = 4096
_UNSURE = 0.08
"""A standard deviation of chroma, at which a guess counts half."""


class Estimate(NamedTuple):
    """For B prints: the log odds (B) of fading, and the fields of `Correction`, (B, 1 or 3, 3)."""

    faded: Any
    black: Any
    white: Any
    gamma: Any
    mix: Any

    def applied(self, rgb: Any) -> Any:
        stretched = ((rgb - self.black) / (self.white - self.black)).clip(1e-4, 2)
        return stretched**self.gamma @ self.mix.mT


def expectations(encoded: Encoded, box: Box, size: tuple[int, int]) -> Floats:
    """(h, w, 4) over a box: the best guess's sRGB less its mean, and how sure that is, in 0..1."""
    (guess,) = encoded.colorize()
    lightness, chroma, deviations = (
        sample(plane, encoded.box, box, size)
        for plane in (encoded.lightness, guess, encoded.deviations)
    )
    rgb = join(lightness, chroma)
    return np.dstack([rgb - rgb.mean(-1, keepdims=True), 1 / (1 + (deviations / _UNSURE) ** 2)])


def estimates(
    rgb: Any, beside: Any, expected: Any, places: Any, weights: Mapping[str, Any], xp: Any
) -> list[Any]:
    """Each stage's `Estimate`, from samples (B, N, 3) and their neighbours.

    `expected` (B, N, 4) is from `expectations`, and `places` (B, N, 2) run from -1 to 1.
    """
    guess, sureness = expected[..., :3], expected[..., 3:]
    ranks = np.rint(np.multiply(_QUANTILES, rgb.shape[1] - 1)).astype(int)
    quantiles = xp.asarray(np.sort(np.asarray(rgb), 1)[:, ranks])
    low, span = quantiles[:, :1], (quantiles[:, -1:] - quantiles[:, :1]).clip(0.02, 1)
    answer, found = xp.zeros((len(rgb), ANSWERS), dtype=rgb.dtype), []

    def estimate() -> Estimate:
        black, stretch, gamma = (answer[:, None, n : n + 3] for n in (0, 3, 6))
        shift = answer[:, 9:18].reshape(-1, 3, 3)
        black = low + span * (black - 0.02)
        mix = xp.eye(3, dtype=rgb.dtype) + shift - shift.mean(-1)[..., None]  # gray stays gray
        white = black + 1.05 * span * xp.exp(stretch)
        return Estimate(4 * answer[:, 18], black, white, xp.exp(gamma), mix)

    for stage in range(STAGES):

        def layer(name: str, values: Any, stage: int = stage) -> Any:
            return values @ weights[f"{stage}.{name}.weight"] + weights[f"{stage}.{name}.bias"]

        now = estimate()
        own, other = now.applied(rgb), now.applied(beside)
        tone, step = own.mean(-1)[..., None], own - other
        step = step * xp.sign(step.mean(-1))[..., None]
        parts = [3 * tone - 1.5, 8 * (own - tone), 6 * step.mean(-1)[..., None]]
        parts += [16 * (step - step.mean(-1)[..., None]), places]
        parts += [4 * (xp.amax(rgb, -1) - xp.amin(rgb, -1))[..., None] - 1]
        miss = own - tone - guess
        parts += [8 * guess, 3 * sureness - 1, 8 * miss, 20 * miss * sureness]
        pixels = layer("pixels", layer("pixel", xp.concatenate(parts, -1)).clip(0)).clip(0)
        pooled = [3 * pixels.mean(1), ((pixels * pixels).mean(1) + 1e-4) ** 0.5]
        ranges = quantiles - quantiles.mean(-1)[..., None] * 0.75
        pooled += [8 * ranges.reshape(len(rgb), -1) - 1]
        whole = layer("whole", layer("print", xp.concatenate(pooled, -1)).clip(0)).clip(0)
        answer = answer + 0.2 * layer("answer", whole)
        found.append(estimate())
    return found


def fading_of(encoded: Encoded, box: Box) -> Correction | None:
    """What mends a colour photo, judged by a box of it, or None if it has not faded."""
    reduced = fit(*box.size, PIXELS)
    small = to_unit(encoded.photo.part(box, reduced).rgb(keep_profile=True))
    size = np.array(small.shape[:2])
    spots = np.random.default_rng(0).integers(np.maximum(size - NEIGHBOR, 1), size=(_SAMPLES, 2))
    rgb, beside = (small[*np.minimum(spots + step, size - 1).T][None] for step in (0, NEIGHBOR))
    places = np.asarray(2 * spots / size - 1, np.float32)[None]
    expected = expectations(encoded, box, reduced)[*spots.T][None]
    faded, *fields = estimates(rgb, beside, expected, places, shipped("dyes"), np)[-1]
    rows = np.concatenate(fields, 1)[0].astype(np.float64).round(4).tolist()
    black, white, gamma, red, green, blue = map(tuple, rows)
    return Correction(black, white, gamma, (red, green, blue)) if faded[0] > 0 else None
