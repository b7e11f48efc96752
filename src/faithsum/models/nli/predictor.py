"""Cached NLI predictions."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from more_itertools import chunked

from faithsum.models.nli.cache import NLICache
from faithsum.models.nli.checkpoint import NLICheckpoint, find_checkpoint
from faithsum.models.nli.records import DEFAULT_NLI_MODEL, NLIPair, NLIPrediction
from faithsum.runtime.hardware import InferenceChoice, InferencePrecision, resolve_precision

if TYPE_CHECKING:
    from faithsum.models.nli.classifier import NLIClassifier

# Increment this when a code change alters the prediction for the same model and pair.
_CACHE_VERSION = 1
_PAIR_BATCH_SIZE = 16384


class NLIPredictor:
    """An NLI model behind a cache. No pair is computed twice, and the model loads on the first cache miss.

    Args:
        model: A hub name, a directory or a resolved checkpoint.
        precision: The inference precision.
        max_pair_tokens: The length to which pairs are truncated, or None to split overlong pairs into windows.
        cache: An SQLite file, or None to keep no predictions between calls.

    Raises:
        FaithsumError: If the model cannot be found, or is not a three-way NLI model.
    """

    def __init__(
        self,
        model: str | NLICheckpoint = DEFAULT_NLI_MODEL,
        precision: InferenceChoice = "auto",
        *,
        max_pair_tokens: int | None = None,
        cache: Path | None = None,
    ) -> None:
        self.checkpoint = find_checkpoint(model) if isinstance(model, str) else model
        self.precision: InferencePrecision = resolve_precision(precision) if precision == "auto" else precision
        self._max_pair_tokens = max_pair_tokens
        scope = f"{_CACHE_VERSION}|{self.checkpoint.revision}|{self.precision}|{max_pair_tokens}"
        self._cache = NLICache(cache, scope) if cache else None

    @cached_property
    def _classifier(self) -> "NLIClassifier":
        from faithsum.models.nli.classifier import NLIClassifier

        return NLIClassifier(self.checkpoint, self.precision, self._max_pair_tokens)

    def classify_pairs(self, pairs: Sequence[NLIPair]) -> list[NLIPrediction]:
        """Predict whether premises entail hypotheses.

        Args:
            pairs: Premises with their hypotheses. Large calls are faster, since pairs are batched by length.

        Returns:
            One prediction per pair.

        Raises:
            FaithsumError: If the model cannot be loaded, or the cache cannot be used.
        """
        distinct_pairs = dict.fromkeys(pairs)
        predictions = self._cache.read_predictions(distinct_pairs) if self._cache else {}
        for batch in chunked([pair for pair in distinct_pairs if pair not in predictions], _PAIR_BATCH_SIZE):
            batch_predictions = dict(zip(batch, self._classifier.classify_pairs(batch), strict=True))
            if self._cache:
                self._cache.write_predictions(batch_predictions)
            predictions.update(batch_predictions)
        return [predictions[pair] for pair in pairs]
