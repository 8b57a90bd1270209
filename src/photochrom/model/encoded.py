"""`Encoded`: one photo as the networks see it, behind an interface of NumPy and pixels."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

import cv2
import numpy as np

from photochrom.model.config import BOLDNESS, FINE, MASK, TAPS, Arrays, style_of
from photochrom.model.materials import MATERIALS
from photochrom.model.sampling import Sampler, Sampling, Tokens, chroma_deviation, log_softmax
from photochrom.model.view import grid_for, views_of
from photochrom.photo.color import Floats, fit_gamut
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, fit, resize, values_at

if TYPE_CHECKING:
    from photochrom.model.engine import Model

_TAP_SHARES = (0.2, 0.3, 0.5)
"""How much textures, parts and objects count in a descriptor."""
_SAMPLING = Sampling()


class ColorPoints(Protocol):
    """Hint points: `xy` (K, 2) in the photo's pixels, `chroma` (K, 2), `weight` (K) in 0..1."""

    @property
    def xy(self) -> Floats: ...
    @property
    def chroma(self) -> Floats: ...
    @property
    def weight(self) -> Floats: ...


class Palette(NamedTuple):
    colors: Floats
    """(C, 2): every chroma that the model can name."""
    probabilities: Floats
    """(K, C), for each spot that was asked about."""


class Encoded:
    """The costly work on a box of a photo, done once. Every map stretches over that box."""

    def __init__(self, model: "Model", photo: Photo, box: Box, cells: int, pixels: int) -> None:
        self.model, self.photo, self.box = model, photo, box
        self.lightness = photo.lightness(box, fit(*box.size, pixels))
        """(h, w), at the size of the chroma that `colorize` gives."""
        self.columns, self.rows = grid_for(*box.size, cells)
        self._seen = model.run("backbone", views_of(self.lightness, self.columns, self.rows))
        self.leveled: Floats = self._seen["leveled"][0, 0]
        """`lightness` with its contrast restored, as the model sees it."""
        self._best_guess: dict[float, Floats] = {}

    @cached_property
    def arrays(self) -> Arrays:
        """For `model/` alone: all that the passes know of the gray photo."""
        return self._seen | self.model.run("gray_encoder", self._seen)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of `lightness`."""
        return self.lightness.shape[1], self.lightness.shape[0]

    @property
    def cell_size(self) -> float:
        """The side, in the photo's pixels, of a cell that gets one colour token."""
        return self.box.size[0] / self.columns

    def colorize(
        self,
        points: ColorPoints | None = None,
        known: Floats | None = None,
        free: Floats | None = None,
        count: int = 1,
        seed: int = 0,
        boldness: float = BOLDNESS,
        sampling: Sampling = _SAMPLING,
    ) -> list[Floats]:
        """Chroma (h, w, 2) for the best guess, and then for `count - 1` sampled variants.

        `known` is chroma (H, W, 2) that the result must agree with, except in and beside `free`,
        a map in 0..1. Both may have any size.
        """
        hints = {} if points is None else self._hints(points)
        is_automatic = not hints and known is None and count == 1
        if is_automatic and (remembered := self._best_guess.get(boldness)) is not None:
            return [remembered.copy()]
        given = self.arrays | hints | _style(boldness)
        if hints:
            given |= self.model.run("spread_hints", given)

        def predict(tokens: Tokens) -> tuple[Floats, Floats]:
            answer = self.model.run("transformer", given | {"tokens": tokens[None]})
            return answer["logits"][0], answer["codes"][0]

        tokens = self._known_tokens(known, free)
        logits, best = predict(tokens)
        codes = [best]
        if count > 1:
            dissimilarity = given["dissimilarity"][0]
            sampler = Sampler(predict, self.model.codebook, dissimilarity, sampling, int(seed))
            codes += sampler.variants(tokens, logits, best, int(count) - 1)
        chromas = [self._decode(variant, given) for variant in codes]
        if is_automatic:
            self._best_guess = {boldness: chromas[0].copy()}
        return chromas

    def reconstruct(self, chroma: Floats) -> Floats:
        """Chroma (H, W, 2) through the Chroma-VQGAN's tokens and back."""
        return self._decode(self.model.codebook[self._tokens(chroma)], self.arrays | _style(0))

    def palette(self, xy: Floats) -> Palette:
        """How likely each colour is at some of the photo's pixels (K, 2), without hints."""
        logits = self.arrays["prior_logits"].reshape(self.rows, self.columns, -1)
        return Palette(self.model.codebook, np.exp(log_softmax(values_at(logits, self.box, xy))))

    @cached_property
    def deviations(self) -> Floats:
        """(rows, columns): the standard deviation of the predicted chroma."""
        cells = chroma_deviation(self.arrays["prior_logits"][0], self.model.codebook)
        return cells.reshape(self.rows, self.columns)

    @property
    def uncertainty(self) -> float:
        return float(self.deviations.mean())

    @cached_property
    def descriptors(self) -> Floats:
        """(rows, columns, D): unit vectors, whose products tell how alike cells are in kind."""
        taps = self._seen["features"].reshape(self.rows, self.columns, len(TAPS), -1)
        scales = np.sqrt(np.array(_TAP_SHARES, np.float32) / np.einsum("...i,...i", taps, taps))
        return np.asarray(taps * scales[..., None]).reshape(self.rows, self.columns, -1)

    @cached_property
    def materials(self) -> dict[str, Floats]:
        """For sky, skin, clothes and the other `MATERIALS`, the probability (rows, columns)."""
        maps = self.arrays["materials"][0].T.reshape(-1, self.rows, self.columns)
        return dict(zip(MATERIALS, np.ascontiguousarray(maps), strict=True))

    @cached_property
    def affinity(self) -> Floats:
        """(4 rows, 4 columns, D): pixels that are close in this space share their colour."""
        return np.ascontiguousarray(np.moveaxis(self.arrays["affinity"][0], 0, -1))

    def enlarge(self, cells: Floats) -> Floats:
        """A map (rows, columns) to (4 rows, 4 columns), along the edges of objects."""
        cell_map = np.ascontiguousarray(cells, np.float32)[None, None]
        answer = self.model.run("enlarge", self.arrays | {"cell_map": cell_map})
        return np.asarray(answer["pixel_map"][0, 0])

    def _hints(self, points: ColorPoints) -> Arrays:
        """Those inside the box, with no more chroma than their spots can show, as in training."""
        position = (points.xy + 0.5 - self.box[:2]) / self.box.size * 2 - 1
        inside = np.abs(position).max(1, initial=0) <= 1
        if not inside.any():
            return {}
        lightness = values_at(self.lightness, self.box, points.xy).clip(0.3, 0.85)
        chroma = fit_gamut(lightness, points.chroma)
        parts = {"hint_position": position, "hint_chroma": chroma, "hint_weight": points.weight}
        return {name: part[inside][None].astype(np.float32) for name, part in parts.items()}

    def _tokens(self, chroma: Floats) -> Tokens:
        fine = np.moveaxis(resize(chroma, self.columns * FINE, self.rows * FINE), -1, 0)
        given = self._seen | {"fine_chroma": np.ascontiguousarray(fine[None], np.float32)}
        return np.asarray(self.model.run("tokenize", given)["tokens"][0])

    def _known_tokens(self, known: Floats | None, free: Floats | None) -> Tokens:
        """With MASK for every cell whose colour is open."""
        if known is None:
            return np.full(self.rows * self.columns, MASK, np.int64)
        if free is None:
            return self._tokens(known)
        touched = (resize(free, self.columns, self.rows) > 0.02).astype(np.uint8)
        near = cv2.dilate(touched, np.ones((3, 3), np.uint8))
        return np.where(near.ravel(), MASK, self._tokens(known))

    def _decode(self, codes: Floats, given: Arrays) -> Floats:
        """Codes (N, 2) to chroma (h, w, 2)."""
        given = given | self.model.run("decoder", given | {"codes": codes[None]})
        if "hint_position" in given:
            given |= self.model.run("meet_hints", given)
        return np.asarray(cv2.merge(list(self.model.run("upsample", given)["chroma"][0])), "f")


def _style(boldness: float) -> Arrays:
    return {"style": np.array([style_of(boldness)], np.float32)}
