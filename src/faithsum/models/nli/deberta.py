"""A faster forward pass of DeBERTa-v3's classifier, on the weights that `transformers` loaded.

Relative positions are projected once instead of once per batch, only the distances that occur are scored, and the last
layer computes only the first token, which is all that the classifier reads. The position scores are the additive mask
of a fused attention kernel, so content scores and probabilities are never stored.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from faithsum.runtime.transfer import copy_to_device


def is_deberta_v3(config: Any) -> bool:
    """Test whether `DebertaLogits` supports a model.

    Args:
        config: The model's `transformers` config.

    Returns:
        True for DeBERTa-v3's architecture.
    """
    return (
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
    )


class DebertaLogits:
    """The forward pass of a DeBERTa-v3 sequence classifier.

    Args:
        model: A model for which `is_deberta_v3` holds, on its device.
    """

    def __init__(self, model: Any) -> None:
        self._model, self._encoder = model, model.deberta.encoder
        self._head_count = model.config.num_attention_heads
        # A score sums three terms: content-content, content-position and position-content.
        self._scale = (3 * self._encoder.layer[0].attention.self.attention_head_size) ** -0.5
        self._buckets: dict[int, tuple[Tensor, Tensor]] = {}
        with torch.inference_mode():
            embeddings = self._encoder.get_rel_embedding()
            self._position_projections = [
                [
                    self._split_heads(self._scale * projection(embeddings)).transpose(0, 1).contiguous()
                    for projection in (layer.attention.self.query_proj, layer.attention.self.key_proj)
                ]
                for layer in self._encoder.layer
            ]

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, **token_types: Tensor) -> Tensor:
        """Compute the logits.

        Args:
            input_ids: Token ids of shape (batch, tokens), padded on the right.
            attention_mask: 1 for a token and 0 for padding, of the same shape.
            **token_types: `token_type_ids`, if the tokenizer returns them.

        Returns:
            A tensor of shape (batch, labels).
        """
        states = self._model.deberta.embeddings(input_ids=input_ids, mask=attention_mask, **token_types)
        query_buckets, key_buckets = self._get_buckets(input_ids.shape[1], states.device)
        padding = attention_mask.to(states.dtype).log()[:, None]
        for layer, (position_queries, position_keys) in zip(
            self._encoder.layer, self._position_projections, strict=True
        ):
            query_states = states[:, :1] if layer is self._encoder.layer[-1] else states
            attention = layer.attention.self
            query = self._split_heads(attention.query_proj(query_states))  # (batch, queries, heads, width)
            key, value = (self._split_heads(project(states)) for project in (attention.key_proj, attention.value_proj))
            bias = _score_offsets(query, position_keys.index_select(1, query_buckets)) + padding
            bias += _score_offsets(key, position_queries.index_select(1, key_buckets)).mT[:, :, : query.shape[1]]
            context = scaled_dot_product_attention(
                query.transpose(1, 2),
                key.transpose(1, 2),
                value.transpose(1, 2),
                attn_mask=bias.transpose(0, 1),  # (batch, heads, queries, keys)
                scale=self._scale,
            )
            attended = layer.attention.output(context.transpose(1, 2).flatten(2), query_states)
            states = layer.output(layer.intermediate(attended), attended)
        return self._model.classifier(self._model.pooler(states))

    def _split_heads(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self._head_count, -1))

    def _get_buckets(self, length: int, device: torch.device) -> tuple[Tensor, Tensor]:
        """Return the position bucket of each offset, as seen from a query and from a key: (2 * length,) each."""
        if length not in self._buckets:
            span = self._encoder.layer[0].attention.self.pos_ebd_size
            # On a GPU, this function would copy scalars synchronously.
            positions = self._encoder.get_rel_pos(torch.empty(1, length, 0))[0]  # (queries, keys)
            by_offset = (torch.cat([positions[1:, 0].flip(0), positions[0]]) + span).clamp(0, 2 * span - 1)
            # One unused offset makes the count even, which keeps the rows of the scores aligned in memory.
            query_buckets, key_buckets = (torch.cat([order, order[-1:]]) for order in (by_offset, by_offset.flip(0)))
            self._buckets[length] = copy_to_device((query_buckets, key_buckets), device)
        return self._buckets[length]


def _score_offsets(states: Tensor, offsets: Tensor) -> Tensor:
    """Score each token against its relative position to each of n other tokens."""
    # (batch, tokens, heads, width) and (heads, 2n, width) give (heads, batch, tokens, n).
    count = offsets.shape[1] // 2
    scores = (states.flatten(0, 1).transpose(0, 1) @ offsets.mT).unflatten(1, states.shape[:2])
    # Each row starts one column further left, so a strided view replaces a gather.
    return scores.as_strided((*scores.shape[:3], count), (*scores.stride()[:2], 2 * count - 1, 1), count - 1)
