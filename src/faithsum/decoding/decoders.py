"""`transformers` models as decoders for beam search."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.utils._pytree import tree_map_only

from faithsum.decoding.beam import Decoder
from faithsum.decoding.source_cache import (
    PackedSourceCache,
    PaddedSourceCache,
    SourceCache,
    SplitSourceCache,
    compute_padded_attention,
)
from faithsum.models.seq2seq.batch import Boundaries, unpack_rows
from faithsum.models.seq2seq.forward import find_packing_limitation
from faithsum.models.tensors import get_compute_dtype
from faithsum.runtime.buckets import round_up

_STEPS_PER_COMPACTION = 12
# Fused attention copies a bias whose rows are not aligned.
_ENTRY_MULTIPLE = 16
# The cross-attention modules' names in `transformers`.
_CROSS_ATTENTION_NAMES = ("encoder_attn", "EncDecAttention", "cross_attn", "crossattention.self")


class BartDecoder:
    """A `Decoder` on BART's weights that copies no keys or values between beams.

    A document's beams share one copy of the cross-attention keys and values. Their self-attention keys and values are
    appended to one table, and a mask selects each beam's ancestors. Beams have most of their prefix in common, so the
    table stays short.

    Args:
        model: A BART model.
        encoded: The packed encoder states, of shape (tokens, width).
        boundaries: The documents in `encoded`.
        beam_count: Beams per document.
    """

    def __init__(self, model: Any, encoded: Tensor, boundaries: Boundaries, beam_count: int) -> None:
        self._model, self._decoder = model, model.get_decoder()
        self._head_count = model.config.decoder_attention_heads
        attentions = [layer.encoder_attn for layer in self._decoder.layers]
        self._source_cache: SourceCache
        if encoded.is_cpu:
            self._source_cache = SplitSourceCache(attentions, encoded, boundaries)
        elif not find_packing_limitation(model):
            self._source_cache = PackedSourceCache(attentions, encoded, boundaries, beam_count)
        else:
            self._source_cache = PaddedSourceCache(attentions, encoded, boundaries)
        document_count = len(boundaries.offsets) - 1
        table_shape = (document_count, self._head_count, 0, encoded.shape[1] // self._head_count)
        empty_table = encoded.new_zeros(table_shape, dtype=get_compute_dtype(encoded))
        self._tables = [[empty_table, empty_table] for _ in attentions]
        self._ancestor_bias = empty_table.new_zeros(document_count, beam_count, 0)
        # The bias is 0 in nearly every checkpoint, and adding it is a pass over all logits.
        self._logit_bias = model.final_logits_bias if model.final_logits_bias.any() else None
        self._length = self._entry_count = 0
        # Each document's entries start at this index, after the padding of the last compaction.
        self._first_entries = torch.zeros(document_count, dtype=torch.long, device=encoded.device)

    def _project_heads(self, projection: nn.Module, states: Tensor) -> Tensor:
        """Map (documents, beams, width) to (documents, beams, heads, head width)."""
        return projection(states).unflatten(-1, (self._head_count, -1))

    def _compute_self_attention(self, queries: Tensor, keys: Tensor, values: Tensor, entry_count: int) -> Tensor:
        """Attend to the first `entry_count` entries: on a CPU without padding, for the reason in `SplitSourceCache`."""

        def attend_entries(rows: slice, entries: slice) -> Tensor:
            bias = self._ancestor_bias[rows, None, :, entries]
            return compute_padded_attention(queries[rows], keys[rows, :, entries], values[rows, :, entries], bias)

        if not queries.is_cpu:
            return attend_entries(slice(None), slice(round_up(entry_count, _ENTRY_MULTIPLE)))
        first_entries = enumerate(self._first_entries.tolist())
        return torch.cat(
            [attend_entries(slice(row, row + 1), slice(start, entry_count)) for row, start in first_entries]
        )

    def decode_next_token(self, tokens: Tensor) -> Tensor:
        """See `Decoder.decode_next_token`."""
        beam_count, positions = tokens.shape[1], self._decoder.embed_positions
        if self._length % _STEPS_PER_COMPACTION == 0:
            self._compact_tables(_STEPS_PER_COMPACTION * beam_count)
        new_entries = slice(self._entry_count, self._entry_count + beam_count)
        self._ancestor_bias[..., new_entries].diagonal(dim1=1, dim2=2).zero_()
        states = self._decoder.embed_tokens(tokens) + positions.weight[positions.offset + self._length]
        states = self._decoder.layernorm_embedding(states)  # (documents, beams, width)
        for index, (layer, (keys, values)) in enumerate(zip(self._decoder.layers, self._tables, strict=True)):
            attention = layer.self_attn
            keys[:, :, new_entries] = self._project_heads(attention.k_proj, states).transpose(1, 2)
            values[:, :, new_entries] = self._project_heads(attention.v_proj, states).transpose(1, 2)
            queries = self._project_heads(attention.q_proj, states)
            contexts = self._compute_self_attention(queries, keys, values, new_entries.stop)
            states = layer.self_attn_layer_norm(states + attention.out_proj(contexts.flatten(2)))
            contexts = self._source_cache.compute_attention(
                index, self._project_heads(layer.encoder_attn.q_proj, states)
            )
            states = layer.encoder_attn_layer_norm(states + layer.encoder_attn.out_proj(contexts.flatten(2)))
            states = layer.final_layer_norm(states + layer.fc2(layer.activation_fn(layer.fc1(states))))
        self._length, self._entry_count = self._length + 1, new_entries.stop
        logits = self._model.lm_head(states)
        if self._logit_bias is not None:
            logits = logits.float().add_(self._logit_bias)
        return logits.log_softmax(-1, dtype=torch.float32)

    def reorder_cache(self, parent_indices: Tensor) -> None:
        """See `Decoder.reorder_cache`."""
        self._ancestor_bias = self._ancestor_bias.take_along_dim(parent_indices[..., None], 1)

    def select_documents(self, document_indices: Tensor) -> None:
        """See `Decoder.select_documents`."""
        self._ancestor_bias = self._ancestor_bias.index_select(0, document_indices)
        self._first_entries = self._first_entries[document_indices]
        self._source_cache.select_documents(document_indices)
        for tables in self._tables:
            tables[:] = [table.index_select(0, document_indices) for table in tables]

    def _compact_tables(self, new_entry_count: int) -> None:
        """Drop the entries that are no beam's ancestor, and leave at least `new_entry_count` free entries."""
        is_live = self._ancestor_bias.amax(1) == 0  # (documents, entries)
        live_counts = is_live.sum(1)
        self._entry_count = int(live_counts.max())
        self._first_entries = self._entry_count - live_counts
        order = is_live.argsort(dim=1, stable=True)[:, is_live.shape[1] - self._entry_count :]
        free_count = round_up(self._entry_count + new_entry_count, _ENTRY_MULTIPLE) - self._entry_count
        self._ancestor_bias = pad(
            self._ancestor_bias.take_along_dim(order[:, None], 2), (0, free_count), value=-torch.inf
        )
        document_indices, head_indices = (
            torch.arange(size, device=order.device) for size in (len(order), self._head_count)
        )
        rows = (document_indices[:, None, None], head_indices[:, None], order[:, None])
        for tables in self._tables:
            tables[:] = [pad(table[rows], (0, 0, 0, free_count)) for table in tables]


class TransformersDecoder:
    """A `Decoder` that uses the `forward` method and the cache of a `transformers` model.

    Cross-attention treats its queries independently, so hooks pass a document's beams to it as positions of one
    sequence. Its cache then stores each document's keys and values once.

    Args:
        model: Any encoder-decoder model.
        encoded: The packed encoder states, of shape (tokens, width).
        boundaries: The documents in `encoded`.
        beam_count: Beams per document.
    """

    def __init__(self, model: Any, encoded: Tensor, boundaries: Boundaries, beam_count: int) -> None:
        self._model, self._beam_count = model, beam_count
        self._encoded, self._source_mask = (
            tensor.repeat_interleave(beam_count, 0) for tensor in unpack_rows(encoded, boundaries)
        )
        self._attentions = [module for name, module in model.named_modules() if name.endswith(_CROSS_ATTENTION_NAMES)]
        self.cache: Any = None

    def _fold_beams(self, _: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
        """Give the queries one row per document, and keep one beam's row of the source's states and mask."""
        queries = args[0] if args else kwargs["hidden_states"]
        folded = queries.reshape(-1, self._beam_count * queries.shape[1], queries.shape[2])

        def fold_tensor(tensor: Tensor) -> Tensor:
            if tensor is queries:
                return folded
            if tensor.dim() < 3 or len(tensor) != len(queries):
                return tensor
            tensor = tensor[:: self._beam_count]
            return tensor[:, :, :1].expand(-1, -1, folded.shape[1], -1) if tensor.dim() == 4 else tensor

        return tree_map_only(Tensor, fold_tensor, (args, kwargs))

    def _unfold_beams(self, _: nn.Module, args: tuple[Any, ...], outputs: tuple[Any, ...]) -> tuple[Any, ...]:
        return outputs[0].reshape(len(self._encoded), -1, outputs[0].shape[-1]), *outputs[1:]

    @contextmanager
    def _share_cross_attention(self) -> Iterator[None]:
        with ExitStack() as hooks:
            for attention in self._attentions:
                hooks.enter_context(attention.register_forward_pre_hook(self._fold_beams, with_kwargs=True))
                hooks.enter_context(attention.register_forward_hook(self._unfold_beams))
            yield

    def decode_next_token(self, tokens: Tensor) -> Tensor:
        """See `Decoder.decode_next_token`."""
        with self._share_cross_attention():
            output = self._model(
                encoder_outputs=(self._encoded,),
                attention_mask=self._source_mask,
                decoder_input_ids=tokens.reshape(-1, 1),
                cache=self.cache,
                use_cache=True,
            )
        self.cache = output.cache
        return output.logits.float().log_softmax(-1).view(*tokens.shape, -1)

    def reorder_cache(self, parent_indices: Tensor) -> None:
        """See `Decoder.reorder_cache`."""
        first_rows = torch.arange(len(parent_indices), device=parent_indices.device)[:, None] * self._beam_count
        self.cache.self_attention_cache.reorder_cache((first_rows + parent_indices).flatten())

    def select_documents(self, document_indices: Tensor) -> None:
        """See `Decoder.select_documents`."""
        rows = (
            document_indices[:, None] * self._beam_count
            + torch.arange(self._beam_count, device=document_indices.device)
        ).flatten()
        self._encoded, self._source_mask = self._encoded[rows], self._source_mask[rows]
        self.cache.self_attention_cache.reorder_cache(rows)
        self.cache.cross_attention_cache.reorder_cache(document_indices if self._attentions else rows)


def open_decoder(model: Any, encoded: Tensor, boundaries: Boundaries, beam_count: int) -> Decoder:
    """Create the `Decoder` for a model's family.

    Args:
        model: An encoder-decoder model.
        encoded: The packed encoder states, of shape (tokens, width).
        boundaries: The documents in `encoded`.
        beam_count: Beams per document.

    Returns:
        The decoder, before its first step.
    """
    decoder_type = BartDecoder if model.config.model_type == "bart" else TransformersDecoder
    return decoder_type(model, encoded, boundaries, beam_count)
