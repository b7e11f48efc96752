"""The packed forward pass's kernels for a CPU."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from faithsum.models.dropout import Dropout
from faithsum.models.seq2seq.batch import Boundaries


def _split_sequences(rows: Tensor, boundaries: Boundaries) -> list[Tensor]:
    """Split (tokens, heads, head width) into one (heads, tokens, head width) view per sequence."""
    return [sequence.transpose(0, 1) for sequence in rows.split(boundaries.offsets.diff().tolist())]


class CpuKernels:
    """`Kernels` that attend one sequence at a time, which keeps the attention weights in the processor's cache."""

    # A dense gradient would be a new copy of the whole table.
    sparse_embedding_gradient = True

    def __init__(self) -> None:
        self._dropout = Dropout()

    def compute_attention(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        boundaries: tuple[Boundaries, Boundaries],
        *,
        dropout_rate: float,
        is_causal: bool,
    ) -> Tensor:
        """See `Kernels.compute_attention`."""
        queries = _split_sequences(query * query.shape[-1] ** -0.5, boundaries[0])
        keys, values = _split_sequences(key, boundaries[1]), _split_sequences(value, boundaries[1])
        contexts = [
            self._attend_sequence(*inputs, dropout_rate, is_causal).transpose(0, 1)
            for inputs in zip(queries, keys, values, strict=True)
        ]
        return torch.cat(contexts)

    def _attend_sequence(self, query: Tensor, key: Tensor, value: Tensor, rate: float, is_causal: bool) -> Tensor:
        if not rate:  # The fused operator is much faster, but has no dropout on a CPU.
            inputs = (query[None], key[None], value[None])
            return functional.scaled_dot_product_attention(*inputs, is_causal=is_causal, scale=1)[0]
        scores = query @ key.mT  # (heads, queries, keys)
        if is_causal:
            scores = scores + torch.full_like(scores[0], -torch.inf).triu(1)
        return self._dropout(scores.softmax(-1), rate) @ value

    def apply_dropout(self, states: Tensor, rate: float) -> Tensor:
        """See `Kernels.apply_dropout`."""
        return self._dropout(states, rate)

    def compute_logits(self, model: Any, states: Tensor) -> Tensor:
        """See `Kernels.compute_logits`."""
        logits = model.lm_head(states)
        # The bias is 0 in nearly every checkpoint, and adding it copies the logits.
        return logits + model.final_logits_bias if model.final_logits_bias.any() else logits
