"""The reference forward pass: the `transformers` model's `forward`, on padded batches."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from faithsum.models.seq2seq.batch import PackedSequences, Seq2SeqBatch, repack_rows, unpack_rows

_IGNORED_LABEL = -100
# The model types that are tested with 4D attention biases. LED, LongT5 and PEGASUS-X accept only 2D masks.
_ATTENTION_BIAS_MODEL_TYPES = ("bart", "marian", "mbart", "pegasus", "t5")


class PaddedForward:
    """A `Seq2SeqForward` on padded batches.

    Args:
        model: Any encoder-decoder model.
    """

    def __init__(self, model: Any) -> None:
        self._model = model
        self._accepts_bias = model.config.model_type in _ATTENTION_BIAS_MODEL_TYPES

    def _build_attention_bias(self, mask: Tensor) -> Tensor:
        """Convert a (sequences, queries, keys) mask. Given a 2D mask, `transformers` would read it from the device."""
        return mask[:, None].to(self._model.dtype).log()

    def _convert_source_mask(self, mask: Tensor) -> Tensor:
        return self._build_attention_bias(mask[:, None]) if self._accepts_bias else mask.long()

    def encode_source(self, source: PackedSequences) -> Tensor:
        """See `Seq2SeqForward.encode_source`."""
        token_ids, mask = unpack_rows(source.token_ids, source.boundaries, self._model.config.pad_token_id)
        output = self._model.get_encoder()(input_ids=token_ids, attention_mask=self._convert_source_mask(mask))
        return repack_rows(output.last_hidden_state, source)

    def compute_token_losses(self, encoded: Tensor, batch: Seq2SeqBatch) -> Tensor:
        """See `Seq2SeqForward.compute_token_losses`."""
        encoded, source_mask = unpack_rows(encoded, batch.source.boundaries)
        labels, _ = unpack_rows(batch.target.token_ids, batch.target.boundaries, _IGNORED_LABEL)
        if len(labels) > len(encoded):
            target_starts = batch.target.boundaries.offsets[:-1]
            document_indices = torch.searchsorted(batch.target_groups.offsets, target_starts, right=True) - 1
            encoded, source_mask = encoded.index_select(0, document_indices), source_mask[document_indices]
        causal_mask = source_mask.new_ones(1, labels.shape[1], labels.shape[1]).tril().expand(len(labels), -1, -1)
        logits = self._model(
            encoder_outputs=(encoded,),
            attention_mask=self._convert_source_mask(source_mask),
            decoder_input_ids=self._model.prepare_decoder_input_ids_from_labels(labels=labels),
            decoder_attention_mask=self._build_attention_bias(causal_mask) if self._accepts_bias else None,
            use_cache=False,
        ).logits
        losses = functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="none")
        return repack_rows(losses.view_as(labels), batch.target)
