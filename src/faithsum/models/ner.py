"""Named entity recognition (NER) with a case-insensitive model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from faithsum.errors import FaithsumError
from faithsum.models.pretrained import load_pretrained
from faithsum.runtime.hardware import InferencePrecision, get_torch_dtype

if TYPE_CHECKING:
    from torch import Tensor

_CPU_BATCH_TOKENS = 2048
_MAX_TEXT_TOKENS = 512


@dataclass(frozen=True, slots=True)
class NameTag:
    """One token of a name.

    Attributes:
        start: The token's first character index.
        end: The character index after the token.
        label: A CoNLL label: B-PER, I-PER, and likewise for LOC, ORG and MISC.
    """

    start: int
    end: int
    label: str


class NameTagger:
    """A loaded NER model.

    Args:
        name: A hub name or a directory.
        precision: The inference precision.

    Raises:
        FaithsumError: If the model cannot be loaded, or has no B-PER label.
    """

    def __init__(self, name: str, precision: InferencePrecision) -> None:
        from transformers import AutoModelForTokenClassification, AutoTokenizer
        from transformers.utils import logging

        from faithsum.models.encoder_batches import EncoderBatcher
        from faithsum.models.inference import prepare_for_inference
        from faithsum.models.int8 import CALIBRATION_TEXT, quantize_model

        self._tokenizer = load_pretrained(AutoTokenizer, name)
        # Suppress the load report about BERT's unused pooler, which the default checkpoint includes.
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()
        try:
            model = load_pretrained(AutoModelForTokenClassification, name, dtype=get_torch_dtype(precision))
        finally:
            logging.set_verbosity(verbosity)
        if "B-PER" not in model.config.label2id:
            raise FaithsumError(
                f'The model "{name}" does not tag names: its labels are {", ".join(model.config.label2id)}. '
                "Set check.ner_model or --ner-model to a model with CoNLL labels, such as B-PER."
            )
        if precision == "int8":
            quantize_model(model, lambda: model(**self._tokenizer(CALIBRATION_TEXT, return_tensors="pt")))
        self._model = prepare_for_inference(model)
        pad_token_id = self._tokenizer.pad_token_id
        self._batcher = EncoderBatcher(model, pad_token_id, _MAX_TEXT_TOKENS, cpu_tokens=_CPU_BATCH_TOKENS)

    def __call__(self, texts: Sequence[str]) -> list[list[NameTag]]:
        """Return the tokens of each of `texts` that are part of a name."""
        from faithsum.models.encoder_batches import split_encodings

        if not texts:
            return []
        columns = self._tokenizer(
            list(texts),
            truncation=True,
            max_length=_MAX_TEXT_TOKENS,
            return_offsets_mapping=True,
            return_attention_mask=False,
        )
        offsets, label_names = columns.pop("offset_mapping"), self._model.config.id2label
        label_ids = self._batcher.map_encodings(self._predict_labels, split_encodings(columns))
        return [
            [
                NameTag(start, end, label_names[label_id])
                for (start, end), label_id in zip(spans, padded_ids, strict=False)
                if end > start and label_names[label_id] != "O"
            ]
            for spans, padded_ids in zip(offsets, label_ids, strict=True)
        ]

    def _predict_labels(self, attention_mask: "Tensor", **inputs: "Tensor") -> "Tensor":
        if self._model.config.model_type == "bert" and self._model.config._attn_implementation == "sdpa":
            # `transformers` would wait for the device to learn whether a two-dimensional mask has any padding.
            attention_mask = attention_mask.bool()[:, None, None]
        return self._model(attention_mask=attention_mask, **inputs).logits.argmax(-1)
