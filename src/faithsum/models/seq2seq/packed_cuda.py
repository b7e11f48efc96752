"""The packed forward pass's kernels for CUDA."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from faithsum.models.seq2seq.batch import Boundaries
from faithsum.models.tensors import get_compute_dtype

_VOCABULARY_MULTIPLE = 64
_MAX_HEAD_WIDTH = 128


def find_cuda_limitation(model: Any) -> str | None:
    """Find what prevents FlashAttention in the current autocast state.

    Args:
        model: A BART model on a CUDA device.

    Returns:
        The reason, or None if FlashAttention can run the model.
    """
    if get_compute_dtype(model.lm_head.weight) != torch.bfloat16:
        return "FlashAttention needs the precision bf16"
    if torch.cuda.get_device_capability(model.device) < (8, 0):
        return "FlashAttention needs a GPU of compute capability 8.0 or later"
    config = model.config
    for head_count in (config.encoder_attention_heads, config.decoder_attention_heads):
        if (head_width := config.d_model // head_count) % 8 or head_width > _MAX_HEAD_WIDTH:
            return f"FlashAttention does not support the head width {head_width}"
    return None


class CudaKernels:
    """`Kernels` that attend all sequences in one launch, and never read from the device."""

    sparse_embedding_gradient = False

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
        (query_offsets, max_queries), (key_offsets, max_keys) = boundaries
        # The public torch.nn.attention.varlen calls this operator too, but has no dropout.
        return torch.ops.aten._flash_attention_forward(
            query, key, value, query_offsets, key_offsets, max_queries, max_keys, dropout_rate, is_causal, False
        )[0]

    def apply_dropout(self, states: Tensor, rate: float) -> Tensor:
        """See `Kernels.apply_dropout`."""
        return functional.dropout(states, rate)

    def compute_logits(self, model: Any, states: Tensor) -> Tensor:
        """See `Kernels.compute_logits`. An odd vocabulary size would rule out the fastest matrix products."""
        weight, bias = model.lm_head.weight, model.final_logits_bias[0]
        padding = -len(weight) % _VOCABULARY_MULTIPLE
        weight, bias = functional.pad(weight, (0, 0, 0, padding)), functional.pad(bias, (0, padding), value=-torch.inf)
        return functional.linear(states, weight, bias)
