"""BART's forward pass on packed tokens, which computes nothing for padding. The device supplies the kernels."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from faithsum.models.seq2seq.batch import Boundaries, PackedSequences, Seq2SeqBatch
from faithsum.models.tensors import get_compute_dtype
from faithsum.runtime.compilation import compile_function


class Kernels(Protocol):
    """The operations that differ between devices.

    Attributes:
        sparse_embedding_gradient: Whether the token embedding's gradient is a sparse tensor.
    """

    sparse_embedding_gradient: bool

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
        """Compute scaled dot-product attention within each pair of sequences.

        Args:
            query: Of shape (query tokens, heads, head width).
            key: Of shape (key tokens, heads, head width).
            value: Of the same shape as `key`.
            boundaries: The sequences of `query`, and those of `key`.
            dropout_rate: The fraction of attention weights to drop.
            is_causal: Whether a token attends only to itself and earlier tokens.

        Returns:
            A tensor of the same shape as `query`.
        """

    def apply_dropout(self, states: Tensor, rate: float) -> Tensor:
        """Apply dropout.

        Args:
            states: Of any shape.
            rate: The fraction of elements to zero. The rest are divided by `1 - rate`.

        Returns:
            A tensor of the same shape.
        """

    def compute_logits(self, model: Any, states: Tensor) -> Tensor:
        """Project decoder states onto the vocabulary.

        Args:
            model: A BART model.
            states: Of shape (tokens, width).

        Returns:
            Logits of shape (tokens, vocabulary), possibly followed by padding columns of -inf.
        """


class _Memory(NamedTuple):
    """The states that attention reads, with the boundaries of the queries and of those states."""

    states: Tensor
    boundaries: tuple[Boundaries, Boundaries]


def _cast_to_autocast_dtype(states: Tensor) -> Tensor:
    """Cast once. Autocast would convert, and keep, one copy for each layer that reads `states`."""
    return states.to(get_compute_dtype(states))


def _apply_dropout(kernels: Kernels, module: Any, states: Tensor, rate: float) -> Tensor:
    return kernels.apply_dropout(states, rate) if module.training and rate else states


def _apply_attention(kernels: Kernels, attention: Any, states: Tensor, memory: _Memory) -> Tensor:
    query, key, value = (
        projected.unflatten(1, (attention.num_heads, -1))
        for projected in (attention.q_proj(states), attention.k_proj(memory.states), attention.v_proj(memory.states))
    )
    rate = attention.dropout if attention.training else 0.0
    context = kernels.compute_attention(
        query, key, value, memory.boundaries, dropout_rate=rate, is_causal=attention.is_causal
    )
    return attention.out_proj(context.flatten(1))


def _apply_self_attention(kernels: Kernels, layer: Any, states: Tensor, boundaries: Boundaries) -> Tensor:
    inputs = _cast_to_autocast_dtype(states)
    context = _apply_attention(kernels, layer.self_attn, inputs, _Memory(inputs, (boundaries, boundaries)))
    return layer.self_attn_layer_norm(states + _apply_dropout(kernels, layer, context, layer.dropout))


def _apply_feed_forward(kernels: Kernels, layer: Any, states: Tensor) -> Tensor:
    hidden = _apply_dropout(kernels, layer, layer.activation_fn(layer.fc1(states)), layer.activation_dropout)
    return layer.final_layer_norm(states + _apply_dropout(kernels, layer, layer.fc2(hidden), layer.dropout))


def _run_encoder_layer(kernels: Kernels, layer: Any, states: Tensor, boundaries: Boundaries) -> Tensor:
    return _apply_feed_forward(kernels, layer, _apply_self_attention(kernels, layer, states, boundaries))


def _run_decoder_layer(kernels: Kernels, layer: Any, states: Tensor, boundaries: Boundaries, memory: _Memory) -> Tensor:
    states = _apply_self_attention(kernels, layer, states, boundaries)
    context = _apply_attention(kernels, layer.encoder_attn, states, memory)
    states = layer.encoder_attn_layer_norm(states + _apply_dropout(kernels, layer, context, layer.dropout))
    return _apply_feed_forward(kernels, layer, states)


def _compute_cross_entropy(kernels: Kernels, model: Any, states: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(kernels.compute_logits(model, states).float(), labels, reduction="none")


class _Blocks(NamedTuple):
    run_encoder_layer: Callable[..., Tensor]
    run_decoder_layer: Callable[..., Tensor]
    compute_cross_entropy: Callable[..., Tensor]


_BLOCKS = _Blocks(_run_encoder_layer, _run_decoder_layer, _compute_cross_entropy)


class PackedForward:
    """A `Seq2SeqForward` on packed tokens.

    Args:
        model: The BART model whose weights are used.
        kernels: The operations for the model's device.
    """

    def __init__(self, model: Any, kernels: Kernels) -> None:
        self._model, self._kernels = model, kernels
        self._training_blocks = _BLOCKS

    def compile_layers(self) -> None:
        """Use `torch.compile` in training mode. All layers of a stack share one compilation."""
        self._training_blocks = _Blocks._make(map(compile_function, _BLOCKS))

    @property
    def _blocks(self) -> _Blocks:
        return self._training_blocks if self._model.training else _BLOCKS

    def encode_source(self, source: PackedSequences) -> Tensor:
        """See `Seq2SeqForward.encode_source`."""
        encoder = self._model.get_encoder()
        states = self._embed_tokens(encoder, source.token_ids, source.positions)
        for layer in encoder.layers:
            states = self._blocks.run_encoder_layer(self._kernels, layer, states, source.boundaries)
        return states

    def compute_token_losses(self, encoded: Tensor, batch: Seq2SeqBatch) -> Tensor:
        """See `Seq2SeqForward.compute_token_losses`."""
        decoder, (labels, positions, boundaries) = self._model.get_decoder(), batch.target
        memory = _Memory(_cast_to_autocast_dtype(encoded), (batch.target_groups, batch.source.boundaries))
        previous_ids = labels.roll(1).masked_fill_(positions == 0, self._model.config.decoder_start_token_id)
        states = self._embed_tokens(decoder, previous_ids, positions)
        for layer in decoder.layers:
            states = self._blocks.run_decoder_layer(self._kernels, layer, states, boundaries, memory)
        return self._blocks.compute_cross_entropy(self._kernels, self._model, states, labels)

    def _embed_tokens(self, stack: Any, token_ids: Tensor, positions: Tensor) -> Tensor:
        token_table, position_table = stack.embed_tokens, stack.embed_positions
        states = functional.embedding(token_ids, token_table.weight, sparse=self._kernels.sparse_embedding_gradient)
        position_states = position_table.weight.index_select(0, positions + position_table.offset)
        states = stack.layernorm_embedding(torch.add(position_states, states, alpha=token_table.embed_scale))
        return _apply_dropout(self._kernels, stack, states, stack.dropout)
