"""OWL-ViT, a CLIP with a box head: finds things by name, in place of the paper's sliding window."""

from dataclasses import dataclass, replace

import torch
from tokenizers import Regex, Tokenizer, pre_tokenizers
from tokenizers.models import BPE
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.frozen import Block, Layout, gray_patches, linear, pair, plain_norm
from photochrom.model.hardware import fast_dtype
from photochrom.model.pretrained import OWL_VIT
from photochrom.photo.color import Floats

SIDE = 768
_PATCH = 32
_GRID = SIDE // _PATCH
_MOST_PARTS, _OVERLAP = 4, 0.2
_SQUASHABLE = 0.3
"""Taken off the aspect ratio before it is rounded to a count of parts, so that 16:9 is one."""
_LAYERS = 12
_LONGEST_QUERY = 16
_START, _END = 49406, 49407
_WORDINGS = "{}", "a photo of a {}"
_MOST_REMEMBERED = 1000
_MEAN = (0.48145466, 0.4578275, 0.40821073)
_DEVIATION = (0.26862954, 0.26130258, 0.27577711)
_LAYOUT = Layout(
    norms=("layer_norm1", "layer_norm2"),
    qkv=("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    mix="self_attn.out_proj",
    activation=lambda x: F.silu(1.702 * x, inplace=True).div_(1.702),
    epsilon=1e-5,
)


@dataclass(frozen=True)
class Proposals:
    """Candidate objects, one for each of 576 patches a view. Any name can be scored on them."""

    boxes: Tensor
    """(P, 4): left, top, right and bottom, in 0..1 across the photo."""
    embeddings: Tensor
    shift: Tensor
    scale: Tensor

    def scores(self, names: Tensor) -> Tensor:
        """Logits (P, Q) for the embeddings (Q, 512) of some names."""
        return (self.embeddings @ names.T + self.shift) * self.scale


def _squared(gray: Tensor) -> Tensor:
    square: Tensor = F.interpolate(gray[None, None], (SIDE, SIDE), mode="bilinear")
    return square[0, 0]


class Detector(nn.Module):
    def __init__(self, device: str | torch.device, dtype: torch.dtype | None = None) -> None:
        super().__init__()
        dtype = dtype or fast_dtype(torch.device(device))
        folder = OWL_VIT.folder()
        state = OWL_VIT.tensors()
        eyes, words = "owlvit.vision_model.", "owlvit.text_model."

        def blocks(tower: str) -> nn.ModuleList:
            names = (f"{tower}encoder.layers.{index}." for index in range(_LAYERS))
            return nn.ModuleList(Block(state, name, _LAYOUT).to(dtype) for name in names)

        patches = state[f"{eyes}embeddings.patch_embedding.weight"]
        self.embed = gray_patches(patches, torch.zeros(len(patches)), _MEAN, _DEVIATION)
        self.summary = nn.Parameter(state[f"{eyes}embeddings.class_embedding"][None, None])
        self.positions = nn.Parameter(state[f"{eyes}embeddings.position_embedding.weight"])
        self.before, self.after = (
            plain_norm(state, f"{eyes}{n}_layernorm") for n in ("pre", "post")
        )
        self.vision, self.merge = blocks(eyes), plain_norm(state, "layer_norm")
        self.box = nn.ModuleList(linear(*pair(state, f"box_head.dense{n}")) for n in range(3))
        heads = (f"class_head.{name}" for name in ("dense0", "logit_shift", "logit_scale"))
        self.classify = linear(*pair(state, *heads))

        self.tokens = nn.Parameter(state[f"{words}embeddings.token_embedding.weight"])
        self.order = nn.Parameter(state[f"{words}embeddings.position_embedding.weight"])
        self.text, self.last = blocks(words), plain_norm(state, f"{words}final_layer_norm")
        self.project = nn.Parameter(state["owlvit.text_projection.weight"])
        self.dtype = dtype
        self._embedded: dict[tuple[str, ...], Tensor] = {}
        self.to(device).requires_grad_(False)

        files = str(folder / "vocab.json"), str(folder / "merges.txt")
        self.tokenizer = Tokenizer(BPE.from_file(*files, end_of_word_suffix="</w>"))
        pieces = pre_tokenizers.Split(Regex(r"\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"), "removed", True)
        as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False)
        self.tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pieces, as_bytes])

    def detect(self, lightness: Floats) -> Proposals:
        """For `lightness` (H, W) of any shape.

        Things in a long picture are hard to recognize once it is squashed to a square, so it is
        also seen in overlapping parts. A box that a part's edge may have cut is left out.
        """
        gray = torch.from_numpy(lightness).to(self.positions.device)
        axis = int(gray.shape[1] > gray.shape[0])
        parts = min(round(gray.shape[axis] / gray.shape[1 - axis] - _SQUASHABLE), _MOST_PARTS)
        found = [self.propose(_squared(gray))]
        for index in range(parts if parts > 1 else 0):
            length = (1 + _OVERLAP) / parts
            start = (1 - length) * index / (parts - 1)
            pixels = (int(share * gray.shape[axis]) for share in (start, length))
            part = self.propose(_squared(gray.narrow(axis, *pixels)))
            boxes, sides = part.boxes.clone(), slice(1 - axis, None, 2)
            low, high = boxes[:, sides].T
            whole = ((low > 0.02) | (index == 0)) & ((high < 0.98) | (index == parts - 1))
            boxes[:, sides] = start + length * boxes[:, sides]
            found.append(Proposals(*(x[whole] for x in vars(replace(part, boxes=boxes)).values())))
        return Proposals(*map(torch.cat, zip(*(vars(one).values() for one in found), strict=True)))

    @torch.inference_mode()
    def propose(self, gray: Tensor) -> Proposals:
        """`gray` is (SIDE, SIDE) in 0..1."""
        x = self.embed(F.pixel_unshuffle(gray[None, None], _PATCH).flatten(2).mT)
        x = self.before(torch.cat([self.summary, x], 1) + self.positions).to(self.dtype)
        for block in self.vision:
            x = block(x)
        x = self.after(x[0].float())
        x = self.merge(x[1:] * x[:1])

        # Each patch's box starts out as the patch itself.
        steps = torch.arange(1, _GRID + 1, device=x.device) / _GRID
        corner = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1)
        start = torch.cat([corner, torch.full_like(corner, 1 / _GRID)], 1)
        bias = (start + 1e-4).log() - (1 - start + 1e-4).log()
        first, second, third = self.box
        centre, size = (third(F.gelu(second(F.gelu(first(x))))) + bias).sigmoid().split(2, 1)
        boxes = torch.cat([centre - size / 2, centre + size / 2], 1).clamp(0, 1)
        embeddings, shift, scale = self.classify(x).cpu().split((512, 1, 1), 1)
        return Proposals(boxes.cpu(), F.normalize(embeddings, dim=1), shift, F.elu(scale) + 1)

    def embed_names(self, names: tuple[str, ...]) -> Tensor:
        """Lower-case names to unit vectors (Q, 512), each the mean of two wordings."""
        if names not in self._embedded:
            if len(self._embedded) > _MOST_REMEMBERED:
                self._embedded.clear()
            both = [self.embed_texts([form.format(name) for name in names]) for form in _WORDINGS]
            self._embedded[names] = F.normalize(both[0] + both[1], dim=1)
        return self._embedded[names]

    @torch.inference_mode()
    def embed_texts(self, names: list[str]) -> Tensor:
        rows = [
            torch.tensor([_START, *self.tokenizer.encode(name).ids[: _LONGEST_QUERY - 2], _END])
            for name in names
        ]
        ids = nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.tokens.device)
        x = (self.tokens[ids] + self.order[: ids.shape[1]]).to(self.dtype)
        causal = x.new_full((ids.shape[1], ids.shape[1]), -torch.inf).triu(1)
        for block in self.text:
            x = block(x, causal)
        ends = self.last(x[torch.arange(len(ids)), ids.argmax(1)].float())
        return F.normalize(ends @ self.project.T, dim=1).cpu()
