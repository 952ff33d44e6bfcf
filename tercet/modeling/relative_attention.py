"""DeBERTa-v3's attention (He et al., arXiv 2006.03654), over the positions that a batch reaches.

transformers projects all 512 relative positions in every layer, and copies them for each text.
On sentences, that takes as long as the rest of the encoder. The states here are the same.
"""

from typing import Any

import torch
from torch import Tensor, nn


class RelativeAttention(nn.Module):
    """Takes over the weights of `original`, under the same names."""

    def __init__(self, original: Any, config: Any) -> None:
        super().__init__()
        self.query_proj, self.key_proj = original.query_proj, original.key_proj
        self.value_proj, self.heads = original.value_proj, config.num_attention_heads
        self.position_dropout = nn.Dropout(config.hidden_dropout_prob)
        self.attention_dropout = config.attention_probs_dropout_prob
        self.train(original.training)

    def forward(
        self,
        states: Tensor,
        attention_mask: Tensor,
        *_: Any,
        relative_pos: Tensor,
        rel_embeddings: Tensor,
        **__: Any,
    ) -> tuple[Tensor, None]:
        query, key, value = (
            self._by_head(layer(states))
            for layer in (self.query_proj, self.key_proj, self.value_proj)
        )
        # Slices stop at the table's ends by themselves, in an export too.
        before, after = rel_embeddings.chunk(2, dim=0)
        before, after = before[-states.shape[1] :], after[: states.shape[1]]
        positions, reach = self.position_dropout(torch.cat([before, after])), after.shape[0]
        rows = (relative_pos + reach).clamp(0, 2 * reach - 1)
        scale = (3 * query.shape[-1]) ** -0.5  # A score is the sum of three products.
        to_position = self._products(query, self.key_proj(positions) * scale, rows)
        from_position = self._products(key, self.query_proj(positions) * scale, rows.mT).mT
        bias = (to_position + from_position).masked_fill(attention_mask == 0, -1e4)
        attended = nn.functional.scaled_dot_product_attention(
            query, key, value, bias, self.attention_dropout * self.training, scale=scale
        )
        return attended.transpose(1, 2).flatten(2), None

    def _by_head(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.heads, -1)).transpose(-2, -3)

    def _products(self, tokens: Tensor, positions: Tensor, rows: Tensor) -> Tensor:
        """`(batch, heads, tokens, tokens)`: each token with its row of `positions` for another."""
        products = torch.einsum("bhtd,hpd->bhtp", tokens, self._by_head(positions))
        return products.gather(-1, rows.expand(*products.shape[:3], -1))


def use_relative_attention(encoder: Any) -> None:
    """In a DeBERTa-v3 `AutoModel`. Any other encoder is left as it is."""
    config = encoder.config
    if (
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and sorted(config.pos_att_type or ()) == ["c2p", "p2c"]
    ):
        for layer in encoder.encoder.layer:
            layer.attention.self = RelativeAttention(layer.attention.self, config)
