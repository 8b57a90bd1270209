"""MMC's two modules, and the merge between them.

Each module revises colours that it is given, so it builds on a variant, on strokes or on an
earlier edit as well as on the best guess. They share the gray encoder and the decoder.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from photochrom.model.chroma_vqgan import Decoder
from photochrom.model.classes import CLASSES
from photochrom.model.config import Config
from photochrom.model.gray_encoder import GrayFeatures
from photochrom.model.hybrid_transformer import Revision, mean_code
from photochrom.model.layers import maps_of, rows_of, stretched, zero_init
from photochrom.model.text_encoder import EMBEDDING
from photochrom.photo.resample import Box

_GIST = 32
_RIM = 0.12
"""The share of a crop's side over which its change fades out."""


@dataclass(frozen=True)
class Canvas:
    """A batch of photos or crops, with the colours that they have so far."""

    gray: GrayFeatures
    logits: Tensor
    """(B, N, codes): the prior's."""
    guess: Tensor
    """(B, N, 2): the codes of the best guess from this view alone."""
    style: Tensor
    lightness: Tensor
    """(B, 1, H, W), at any size."""
    chroma: Tensor
    """(B, 2, H, W)."""

    def by_cell(self, maps: Tensor) -> Tensor:
        """Any maps (B, D, H, W) to (B, N, D)."""
        return rows_of(stretched(maps, self.gray.grid))


@dataclass(frozen=True)
class Words:
    embedding: Tensor
    """(B, EMBEDDING); zeros without text."""
    shade: Tensor
    """(B, N, 4): the chroma that their colour word asks of each cell, how much lighter that colour
    is than the cell, and 1. Zeros without such a word."""


@dataclass(frozen=True)
class Painted:
    chroma: Tensor
    """(B, 2, H, W)."""
    logits: Tensor
    state: Tensor


class _Module(nn.Module):
    def __init__(self, config: Config, clues: int, offers: int) -> None:
        super().__init__()
        width = config.width
        self.read = nn.Sequential(
            nn.Linear(EMBEDDING, width),
            nn.GELU(),
            nn.Linear(width, width),
            nn.GELU(),
            nn.Linear(width, width + _GIST),
        )
        # PyTorch's default start lets so little through three layers that all words act alike.
        for weight in (value for value in self.read.parameters() if value.ndim == 2):
            nn.init.kaiming_normal_(weight)
        self.revision = Revision(config, 1, _GIST + 2 + clues, 3 + offers)
        self.gate = nn.Linear(width, 1)
        zero_init(self.gate)

    def paint(
        self,
        canvas: Canvas,
        text: Tensor,
        reach: Tensor,
        clues: list[Tensor],
        offers: list[Tensor],
        decoder: Decoder,
        codebook: Tensor,
    ) -> Painted:
        """The `text` (B, EMBEDDING) multiplies into the features, as far as `reach` (B, N, 1)."""
        gray = canvas.gray
        read = self.read(text * EMBEDDING**0.5) * text.any(-1, keepdim=True)
        gain, gist = (read[:, None] * reach).split((gray.cells.shape[-1], _GIST), -1)
        with torch.autocast(text.device.type, enabled=False):
            given, own = canvas.by_cell(canvas.chroma), canvas.guess
            offers = [given, own, gray.object_weights() @ given, *offers]
        clues = [gist, 10 * (given - own), *clues]
        cells = gray.cells * (1 + 0.4 * gain)
        logits, state = self.revision(cells, gray, canvas.logits, codebook, clues, offers)
        fresh = decoder(mean_code(logits, codebook), gray, style=canvas.style).at(canvas.lightness)
        gate = stretched(maps_of(self.gate(state), gray.grid).sigmoid(), fresh.shape[2:])
        return Painted(canvas.chroma.lerp(fresh, gate), logits, state)


class InstanceColorizer(_Module):
    """The instance object colorization module: a crop and its phrase to chroma and a class."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, clues=4, offers=1)
        self.classifier = nn.Linear(config.width, len(CLASSES))

    def forward(
        self,
        canvas: Canvas,
        words: Words,
        mask: Tensor,
        zoom: Tensor,
        decoder: Decoder,
        codebook: Tensor,
    ) -> tuple[Painted, Tensor]:
        """`mask` (B, N, 1) is the object. `zoom` (B) is how much finer the crop's cells are than
        the whole frame's. The second value is the logits (B, CLASSES)."""
        closeness = zoom.log()[:, None, None].expand_as(mask)
        clues = [3 * mask - 1, closeness, 3 * words.shade[..., 2:] * mask]
        painted = self.paint(
            canvas, words.embedding, mask, clues, [words.shade[..., :2] * mask], decoder, codebook
        )
        return painted, self.classifier((painted.state * mask).sum(1) / (mask.sum(1) + 0.1))


class Fusion(_Module):
    """The merged photo and the scene's text to the final chroma, without seams."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, clues=2, offers=0)

    def forward(
        self, canvas: Canvas, text: Tensor, cover: Tensor, decoder: Decoder, codebook: Tensor
    ) -> Painted:
        """`cover` (B, 2, H, W) is from `merge`."""
        cells = canvas.by_cell(cover)
        everywhere = torch.ones_like(cells[..., :1])
        return self.paint(canvas, text, everywhere, [3 * cells], [], decoder, codebook)


@dataclass(frozen=True)
class Patch:
    """What the instance module did to one crop."""

    box: Box
    """In the pixels of the map that it merges into."""
    change: Tensor
    """(2, h, w), at any size."""
    mask: Tensor
    """(1, h, w), at any size."""
    score: float
    described: bool


def merge(patches: Sequence[Patch], like: Tensor) -> tuple[Tensor, Tensor]:
    """The change to chroma `like` (2, H, W), and where the plain and the described objects lie.

    The more confident object wins an overlap, except that a described object beats the others, and
    a part beats the whole that holds it: a face is seen better in its own crop. Between objects,
    crops blend.
    """
    change, cover = torch.zeros_like(like), torch.zeros_like(like)
    weight = torch.zeros_like(like[:1])
    fitted = []
    for patch in sorted(patches, key=lambda p: (p.described, _depth(p, patches), p.score)):
        rows, columns = patch.box.slices
        rim = _fade(rows, like.shape[1])[:, None] * _fade(columns, like.shape[2])
        part, mask = (stretched(x[None], rim.shape)[0] for x in (patch.change, patch.mask))
        rim, at = rim.to(like.device), (slice(None), rows, columns)
        share = rim * (like[0].numel() / patch.box.area) ** 0.5
        change[at] += part * rim * share
        weight[at] += share
        fitted.append((at, part, mask * rim, patch.described))
    change /= weight.clamp(min=1e-6)
    for at, part, mask, described in fitted:
        change[at] = change[at].lerp(part, mask)
        kind = like.new_tensor((not described, described))[:, None, None]
        cover[at] = cover[at].lerp(kind.expand_as(part), mask)
    return change, cover


def _depth(patch: Patch, patches: Sequence[Patch]) -> int:
    """How many much larger crops hold this one."""
    box = patch.box
    wholes = (other.box for other in patches if other.box.area > 2 * box.area)
    return sum(box.cut_to(whole).area > 0.8 * box.area for whole in wholes)


def _fade(part: slice, whole: int) -> Tensor:
    """Rises from 0 to 1 at each end of `part`, unless that is the photo's own edge."""
    place = (torch.arange(part.stop - part.start) + 0.5) / (part.stop - part.start)
    inward = torch.minimum(place + (part.start == 0), 1 - place + (part.stop == whole))
    return (inward / _RIM).clamp(max=1)
