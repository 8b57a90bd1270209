"""MMC's frozen BERT: MiniLM, which gives one vector for a phrase."""

from functools import lru_cache

from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.attention import attend
from photochrom.model.frozen import State, linear, pair, plain_norm
from photochrom.model.pretrained import MINILM

EMBEDDING = 384
_LAYERS, _HEADS = 6, 12
_LONGEST = 128


class _Block(nn.Module):
    """BERT normalizes after each half of a block, where `frozen.Block` does so before."""

    def __init__(self, state: State, prefix: str) -> None:
        super().__init__()
        qkv = (f"{prefix}attention.self.{name}" for name in ("query", "key", "value"))
        self.qkv = linear(*pair(state, *qkv))
        self.mix, self.expand, self.reduce = (
            linear(*pair(state, f"{prefix}{name}.dense"))
            for name in ("attention.output", "intermediate", "output")
        )
        self.first, self.second = (
            plain_norm(state, f"{prefix}{name}.LayerNorm", 1e-12)
            for name in ("attention.output", "output")
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = self.first(x + self.mix(attend(q * q.shape[-1] ** -0.5, k, v)))
        out: Tensor = self.second(x + self.reduce(F.gelu(self.expand(x))))
        return out


class TextEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        state = MINILM.tensors()
        words, order, kinds = (
            state[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        self.words, self.order = nn.Parameter(words), nn.Parameter(order + kinds[0])
        blocks = (_Block(state, f"encoder.layer.{index}.") for index in range(_LAYERS))
        self.layers = nn.Sequential(plain_norm(state, "embeddings.LayerNorm", 1e-12), *blocks)
        self.requires_grad_(False)
        self.tokenizer = Tokenizer.from_file(str(MINILM.folder() / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(_LONGEST)
        self.embed = lru_cache(20_000)(self.forward)

    def forward(self, text: str) -> Tensor:
        """A unit vector (EMBEDDING), or zeros for no text."""
        if not text:
            return self.words.new_zeros(EMBEDDING)
        ids = self.tokenizer.encode(text).ids
        states = self.layers((self.words[ids] + self.order[: len(ids)])[None])
        return F.normalize(states[0].float().mean(0), dim=0)

    def embed_scene(self, description: str, setting: str) -> Tensor:
        """For the fusion module: the whole description, and its words on season and light.

        Those count for half by themselves, since one word hardly moves a long sentence's vector.
        """
        return (self.embed(description) + self.embed(setting)) / 2
