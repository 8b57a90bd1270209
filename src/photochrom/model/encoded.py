"""`Encoded`: one photo as the networks see it, behind an interface of NumPy and pixels."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from photochrom.model.backbone import TAPS
from photochrom.model.config import BOLDNESS, style_of
from photochrom.model.detector import Proposals
from photochrom.model.gray_encoder import Gray
from photochrom.model.hybrid_transformer import MASK, Prior
from photochrom.model.materials import MATERIALS, pooled_materials
from photochrom.model.points import Points
from photochrom.model.sampling import Sampler, Sampling
from photochrom.model.view import FINE, View, grid_for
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
        self._automatic: dict[float, Floats] = {}
        self.columns, self.rows = grid_for(*box.size, cells)
        self.view = view = View.of(self.lightness, self.columns, self.rows, model.device)
        self.leveled = _array(view.whole[0, 0])
        """`lightness` with its contrast restored, as the model sees it."""
        with torch.inference_mode():
            self.features: Tensor = model.network.backbone(view.coarse)
            """(1, rows, columns, FEATURES)."""
        with model.running():
            self.gray: Gray = model.network.gray_encoder(self.features, view.fine)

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
        hints = None if points is None else self._hints(points)
        is_automatic = hints is None and known is None and count == 1
        if is_automatic and boldness in self._automatic:
            return [self._automatic[boldness].copy()]
        style = self.style(boldness)
        with self.model.running():
            sampler = Sampler(self.model.network, self.gray, self.prior, hints, style)
            codes = sampler.codes(self._known_tokens(known, free), int(count), int(seed), sampling)
        chromas = [self._decode(variant[None], hints, style) for variant in codes]
        if is_automatic:
            self._automatic = {boldness: chromas[0].copy()}
        return chromas

    @cached_property
    def uncertainty(self) -> float:
        """The standard deviation of the predicted chroma, averaged over the cells."""
        probabilities = _array(self.prior.logits[0].softmax(-1))
        codes = _array(self.model.network.codebook.codes)
        variance = probabilities @ codes**2 - (probabilities @ codes) ** 2
        return float(np.sqrt(variance.sum(1).clip(0)).mean())

    def reconstruct(self, chroma: Floats) -> Floats:
        """Chroma (H, W, 2) through the Chroma-VQGAN's tokens and back."""
        codes = self.model.network.codebook.codes[self._tokens(chroma)]
        return self._decode(codes, None, self.style(0))

    def palette(self, xy: Floats) -> Palette:
        """How likely each colour is at some of the photo's pixels (K, 2), without hints."""
        cells = np.arange(self.rows * self.columns).reshape(self.rows, -1)
        logits = self.prior.logits[0, self.model.tensor(values_at(cells, self.box, xy))]
        return Palette(_array(self.model.network.codebook.codes), _array(logits.softmax(-1)))

    @cached_property
    def descriptors(self) -> Floats:
        """(rows, columns, D): unit vectors, whose products tell how alike cells are in kind."""
        taps: Tensor = self.features[0].float().unflatten(-1, (len(TAPS), -1))
        shares = taps.new_tensor(_TAP_SHARES).sqrt()[:, None]
        return _array((F.normalize(taps, dim=-1) * shares).flatten(2))

    @cached_property
    def materials(self) -> dict[str, Floats]:
        """For sky, skin, clothes and the other `MATERIALS`, the probability (rows, columns)."""
        with torch.inference_mode():
            logits = self.model.network.materials(self.features.flatten(0, 2).float())
            maps = pooled_materials(logits, self.gray).T.reshape(-1, self.rows, self.columns)
        return dict(zip(MATERIALS, _array(maps), strict=True))

    @cached_property
    def affinity(self) -> Floats:
        """(4 rows, 4 columns, D): pixels that are close in this space share their colour."""
        return _array(self.gray.affinity[0].movedim(0, -1))

    def enlarge(self, cells: Floats) -> Floats:
        """A map (rows, columns) to (4 rows, 4 columns), along the edges of objects."""
        with self.model.running():
            maps = self.model.tensor(cells)[None, None]
            return _array(self.model.network.decoder.enlarge(maps, self.gray)[0, 0])

    @cached_property
    def proposals(self) -> Proposals:
        return self.model.detector.survey(self.view.whole[0, 0])

    @cached_property
    def prior(self) -> Prior:
        with self.model.running():
            return self.model.network.prior(self.gray)

    def style(self, boldness: float) -> Tensor:
        """(1, STYLES), on the model's device."""
        return torch.tensor([style_of(boldness)], device=self.model.device)

    def _hints(self, points: ColorPoints) -> Points | None:
        """Those inside the box, with no more chroma than their spots can show, as in training."""
        position = ((points.xy + 0.5 - self.box[:2]) / self.box.size * 2 - 1).astype(np.float32)
        inside = np.abs(position).max(1, initial=0) <= 1
        if not inside.any():
            return None
        lightness = values_at(self.lightness, self.box, points.xy).clip(0.3, 0.85)
        parts = position, fit_gamut(lightness, points.chroma), points.weight
        return Points(*(self.model.tensor(part[inside])[None].float() for part in parts))

    def _tokens(self, chroma: Floats) -> Tensor:
        fine = self.model.tensor(resize(chroma, self.columns * FINE, self.rows * FINE))
        with self.model.running():
            network = self.model.network
            latents = network.color_encoder(fine.movedim(-1, 0)[None], self.gray.lightness)
            tokens: Tensor = network.codebook(latents)
        return tokens

    def _known_tokens(self, known: Floats | None, free: Floats | None) -> Tensor:
        """(1, N), with MASK for every cell whose colour is open."""
        if known is None:
            return torch.full((1, self.rows * self.columns), MASK, device=self.model.device)
        if free is None:
            return self._tokens(known)
        touched = self.model.tensor(resize(free, self.columns, self.rows) > 0.02)
        near = F.max_pool2d(touched[None].float(), 3, 1, 1).flatten(1)
        return self._tokens(known).where(near == 0, MASK)

    def _decode(self, codes: Tensor, hints: Points | None, style: Tensor) -> Floats:
        """Codes (1, N, 2) to chroma (h, w, 2)."""
        with self.model.running():
            field = self.model.network.decoder(codes, self.gray, hints, style)
            chroma = field.at(self.view.whole)
        return np.dstack(list(_array(chroma[0])))


def _array(tensor: Tensor) -> Floats:
    return np.asarray(tensor.float().cpu().numpy(), np.float32)
