"""BART's cross-attention keys and values, stored once for each document and shared by its beams."""

from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from faithsum.models.seq2seq.batch import Boundaries, unpack_rows
from faithsum.models.seq2seq.packed_cuda import CudaKernels


class SourceCache(Protocol):
    """The encoded documents of one batch, as each decoder layer reads them."""

    def compute_attention(self, layer_index: int, queries: Tensor) -> Tensor:
        """Compute one layer's cross-attention.

        Args:
            layer_index: The decoder layer.
            queries: Of shape (documents, beams, heads, head width).

        Returns:
            Contexts of the same shape as `queries`.
        """

    def select_documents(self, document_indices: Tensor) -> None:
        """Drop finished documents from the batch.

        Args:
            document_indices: Ascending indices of the documents to keep, within the current batch.
        """


def compute_padded_attention(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """Compute scaled dot-product attention for a few queries per document.

    Args:
        queries: Of shape (documents, beams, heads, head width).
        keys: Of shape (documents, heads, entries, head width).
        values: Of the same shape as `keys`.
        bias: 0 or -inf, broadcastable to (documents, heads, beams, entries).

    Returns:
        Contexts of the same shape as `queries`.
    """
    queries = queries.transpose(1, 2)
    if queries.is_cpu:  # Faster than the fused kernel on so few rows.
        contexts = torch.add(bias, queries @ keys.mT, alpha=queries.shape[-1] ** -0.5).softmax(-1) @ values
    else:
        contexts = functional.scaled_dot_product_attention(queries, keys, values, bias)
    return contexts.transpose(1, 2)


def _project_source(attention: Any, encoded: Tensor) -> list[Tensor]:
    """Return keys and values, each of shape (tokens, heads, head width)."""
    return [layer(encoded).unflatten(1, (attention.num_heads, -1)) for layer in (attention.k_proj, attention.v_proj)]


class PaddedSourceCache:
    """A `SourceCache` for a GPU without FlashAttention.

    Args:
        attentions: Each decoder layer's cross-attention module.
        encoded: The packed encoder states, of shape (tokens, width).
        boundaries: The documents in `encoded`.
    """

    def __init__(self, attentions: list[Any], encoded: Tensor, boundaries: Boundaries) -> None:
        self._layers = []
        for attention in attentions:
            (keys, mask), (values, _) = (unpack_rows(rows, boundaries) for rows in _project_source(attention, encoded))
            self._layers.append((keys.transpose(1, 2).contiguous(), values.transpose(1, 2).contiguous()))
        self._bias = mask[:, None, None].to(keys.dtype).log()

    def compute_attention(self, layer_index: int, queries: Tensor) -> Tensor:
        """See `SourceCache.compute_attention`."""
        return compute_padded_attention(queries, *self._layers[layer_index], self._bias)

    def select_documents(self, document_indices: Tensor) -> None:
        """See `SourceCache.select_documents`."""
        self._bias = self._bias[document_indices]
        for index, (keys, values) in enumerate(self._layers):
            self._layers[index] = (keys[document_indices], values[document_indices])


class SplitSourceCache:
    """A `SourceCache` for a CPU, which attends to one document at a time.

    Padding would change the order of the sums, and int8 or bf16 layers amplify that rounding error into other tokens.

    Args:
        attentions: Each decoder layer's cross-attention module.
        encoded: The packed encoder states, of shape (tokens, width).
        boundaries: The documents in `encoded`.
    """

    def __init__(self, attentions: list[Any], encoded: Tensor, boundaries: Boundaries) -> None:
        lengths = boundaries.offsets.diff().tolist()
        # A CPU reads the keys fastest when positions are contiguous in memory.
        self._layers = [
            [
                (keys.permute(1, 2, 0).contiguous(), values.transpose(0, 1).contiguous())
                for keys, values in zip(
                    *(rows.split(lengths) for rows in _project_source(attention, encoded)), strict=True
                )
            ]
            for attention in attentions
        ]

    def compute_attention(self, layer_index: int, queries: Tensor) -> Tensor:
        """See `SourceCache.compute_attention`."""
        documents = zip(queries.transpose(1, 2) * queries.shape[-1] ** -0.5, self._layers[layer_index], strict=True)
        contexts = [query.bmm(keys).softmax(-1).bmm(values) for query, (keys, values) in documents]
        return torch.stack(contexts).transpose(1, 2)

    def select_documents(self, document_indices: Tensor) -> None:
        """See `SourceCache.select_documents`."""
        self._layers = [[layer[index] for index in document_indices.tolist()] for layer in self._layers]


class PackedSourceCache:
    """A `SourceCache` for FlashAttention. A finished document gets no queries, so dropping it copies nothing.

    Args:
        attentions: Each decoder layer's cross-attention module.
        encoded: The packed encoder states, of shape (tokens, width).
        boundaries: The documents in `encoded`.
        beam_count: Beams per document.
    """

    def __init__(self, attentions: list[Any], encoded: Tensor, boundaries: Boundaries, beam_count: int) -> None:
        self._layers = [_project_source(attention, encoded) for attention in attentions]
        self._kernels, self._source_boundaries, self._beam_count = CudaKernels(), boundaries, beam_count
        self._all_indices = self._active_indices = torch.arange(len(boundaries.offsets), device=encoded.device)
        self.select_documents(self._all_indices[:-1])

    def compute_attention(self, layer_index: int, queries: Tensor) -> Tensor:
        """See `SourceCache.compute_attention`."""
        keys, values = self._layers[layer_index]
        boundaries = (self._query_boundaries, self._source_boundaries)
        contexts = self._kernels.compute_attention(
            queries.flatten(0, 1), keys, values, boundaries, dropout_rate=0, is_causal=False
        )
        return contexts.view_as(queries)

    def select_documents(self, document_indices: Tensor) -> None:
        """See `SourceCache.select_documents`."""
        self._active_indices = self._active_indices[document_indices]
        earlier_counts = torch.searchsorted(self._active_indices, self._all_indices, out_int32=True)
        self._query_boundaries = Boundaries(earlier_counts * self._beam_count, self._beam_count)
