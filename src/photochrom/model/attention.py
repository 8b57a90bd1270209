"""Attention, by the fastest route on each device."""

from torch import Tensor, nn
from torch.nn import functional as F


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None) -> Tensor:
    """Heads (B, H, N, D) to their joined outputs (B, N, H * D). The query is already scaled."""
    if query.is_cpu:
        # At these lengths PyTorch's fused CPU kernel takes 2.5 times as long as two products.
        scores = query @ key.mT
        mixed = (scores if bias is None else scores.add_(bias)).softmax(-1) @ value
    else:
        mask = None if bias is None else bias.to(query.dtype)
        mixed = F.scaled_dot_product_attention(query, key, value, mask, scale=1.0)
    return mixed.transpose(1, 2).flatten(2)


class SelfAttention(nn.Module):
    """Queries, keys and values side by side (B, N, 3 width) to the heads' outputs (B, N, width)."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, qkv: Tensor, bias: Tensor | None = None) -> Tensor:
        query, key, value = qkv.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return attend(query * query.shape[-1] ** -0.5, key, value, bias)
