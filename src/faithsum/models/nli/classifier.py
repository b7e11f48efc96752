"""A loaded NLI model, run on batches of similar length."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from faithsum.errors import FaithsumError
from faithsum.models.encoder_batches import EncoderBatcher, Encoding, split_encodings
from faithsum.models.inference import prepare_for_inference
from faithsum.models.int8 import CALIBRATION_TEXT, quantize_model
from faithsum.models.nli.checkpoint import NLICheckpoint
from faithsum.models.nli.deberta import DebertaLogits, is_deberta_v3
from faithsum.models.nli.records import NLIPair, NLIPrediction
from faithsum.models.pretrained import load_pretrained
from faithsum.runtime.hardware import InferencePrecision, get_torch_dtype, select_device

# On a CPU, small batches have the same throughput and less padding.
_CPU_BATCH_TOKENS = 1024
_MAX_PAIR_TOKENS = 512
# For special tokens, and for a substring that has more tokens in isolation than in context.
_RESERVED_TOKENS = 16


def load_classifier(checkpoint: NLICheckpoint, precision: InferencePrecision) -> tuple[Any, Any]:
    """Load an NLI model, downloading it if necessary.

    Args:
        checkpoint: The model and its revision.
        precision: Selects the weights' dtype. For int8, the caller quantizes the model.

    Returns:
        The tokenizer, and the model in evaluation mode.

    Raises:
        FaithsumError: If the model cannot be loaded, or the checkpoint lacks some of its weights.
    """
    name = checkpoint.name if checkpoint.on_hub else str(checkpoint.directory)
    revision = checkpoint.revision if checkpoint.on_hub else None
    # A literal "</s>" in an article is ordinary text, not a special token.
    tokenizer = load_pretrained(AutoTokenizer, name, revision=revision, split_special_tokens=True)
    model, loading_info = load_pretrained(
        AutoModelForSequenceClassification,
        name,
        revision=revision,
        dtype=get_torch_dtype(precision),
        output_loading_info=True,
    )
    if missing_keys := sorted(loading_info["missing_keys"]):
        raise FaithsumError(f'"{name}" lacks the weights {missing_keys[:3]}. Choose a model trained for NLI.')
    return tokenizer, model.eval()


class NLIClassifier:
    """An NLI model on the selected device.

    Args:
        checkpoint: The model and its revision.
        precision: The inference precision.
        max_pair_tokens: The length to which pairs are truncated, or None to split overlong pairs into windows.
    """

    def __init__(self, checkpoint: NLICheckpoint, precision: InferencePrecision, max_pair_tokens: int | None) -> None:
        self._tokenizer, model = load_classifier(checkpoint, precision)
        model.to(select_device())
        self._compute_logits: Callable[..., Tensor] = (
            DebertaLogits(model) if is_deberta_v3(model.config) else lambda **batch: model(**batch).logits
        )
        if precision == "int8":
            quantize_model(
                model,
                lambda: self._compute_logits(
                    **self._tokenizer(CALIBRATION_TEXT, CALIBRATION_TEXT, return_tensors="pt")
                ),
            )
        prepare_for_inference(model, large_batches=True)
        self._label_order = list(checkpoint.label_order)
        self._truncates = max_pair_tokens is not None
        # RoBERTa reserves two of its positions.
        max_positions = getattr(model.config, "max_position_embeddings", _MAX_PAIR_TOKENS) - 2
        self._max_tokens = min(max_pair_tokens or _MAX_PAIR_TOKENS, max_positions)
        self._batcher = EncoderBatcher(
            model, self._tokenizer.pad_token_id, self._max_tokens, cpu_tokens=_CPU_BATCH_TOKENS
        )

    def classify_pairs(self, pairs: Sequence[NLIPair]) -> list[NLIPrediction]:
        """Classify pairs, splitting or truncating those that exceed the token limit.

        Each part of a split hypothesis takes the premise window with the lowest neutral probability, and the parts'
        probabilities are averaged.

        Args:
            pairs: Premises with their hypotheses.

        Returns:
            One prediction per pair.
        """
        encodings = self._encode_pairs(pairs)
        overlong_pairs = [pair for pair, encoding in encodings.items() if len(encoding["input_ids"]) > self._max_tokens]
        windows_by_pair = {
            pair: [[pair]] if self._truncates else self._build_window_pairs(pair) for pair in overlong_pairs
        }
        encodings = {pair: encoding for pair, encoding in encodings.items() if pair not in windows_by_pair}
        windows = [window for part_windows in windows_by_pair.values() for part in part_windows for window in part]
        encodings |= self._encode_pairs(windows, truncation="longest_first", max_length=self._max_tokens)
        probabilities = dict(zip(encodings, self._compute_probabilities(encodings), strict=True))
        predictions = []
        for pair in pairs:
            parts = [
                min((probabilities[window] for window in part), key=itemgetter(2))
                for part in windows_by_pair.get(pair, [[pair]])
            ]
            entailment, contradiction, neutral = (sum(column) / len(parts) for column in zip(*parts, strict=True))
            predictions.append(NLIPrediction(entailment, contradiction, neutral, pair in windows_by_pair))
        return predictions

    def _encode_pairs(self, pairs: Sequence[NLIPair], **options: Any) -> dict[NLIPair, Encoding]:
        if not pairs:
            return {}
        premises, hypotheses = map(list, zip(*pairs, strict=True))
        columns = self._tokenizer(premises, hypotheses, return_attention_mask=False, verbose=False, **options)
        return dict(zip(pairs, split_encodings(columns), strict=True))

    def _build_window_pairs(self, pair: NLIPair) -> list[list[NLIPair]]:
        """Pair each part of the hypothesis with overlapping windows of the premise."""
        hypothesis_tokens = len(self._tokenizer(pair[1], add_special_tokens=False, verbose=False)["input_ids"])
        available_tokens = self._max_tokens - _RESERVED_TOKENS
        part_tokens = max(1, min(hypothesis_tokens, available_tokens // 2))
        windows = self._split_text(pair[0], available_tokens - part_tokens, overlap=available_tokens // 8)
        return [[(window, part) for window in windows] for part in self._split_text(pair[1], part_tokens, 0)]

    def _split_text(self, text: str, max_tokens: int, overlap: int) -> list[str]:
        encoded = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        offsets = encoded["offset_mapping"]
        if len(offsets) <= max_tokens:
            return [text]
        start_indices = range(0, len(offsets) - overlap, max_tokens - overlap)
        return [text[offsets[start][0] : offsets[start : start + max_tokens][-1][1]] for start in start_indices]

    def _compute_probabilities(self, encodings: Mapping[NLIPair, Encoding]) -> list[list[float]]:
        """Return the probabilities of entailment, contradiction and neutral for each pair."""
        rows = self._batcher.map_encodings(
            lambda **batch: self._compute_logits(**batch).float().softmax(-1), list(encodings.values())
        )
        return [[row[label] for label in self._label_order] for row in rows]
