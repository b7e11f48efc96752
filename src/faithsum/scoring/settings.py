"""Scoring settings. Every setting that changes a score is part of the signature."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from faithsum.errors import FaithsumError
from faithsum.models.nli.records import DEFAULT_NLI_MODEL
from faithsum.runtime.hardware import PrecisionChoice
from faithsum.settings import Settings

Metric = Literal["rouge", "summac"]
SentenceSplitter = Literal["builtin", "nltk"]


class ScoreSettings(Settings):
    """Scoring settings. The defaults score every sentence, in any script, and download only the NLI model.

    Attributes:
        metrics: The metrics to compute. None selects ROUGE if there are references, and SummaC if there are documents.
        rouge_tokenizer: "ascii" is rouge-score's tokenizer, which drops non-ASCII letters. Both agree on ASCII text.
        sentence_splitter: The splitter for ROUGE-Lsum and SummaC. "nltk" is NLTK's trained English Punkt model, which
            the summac package uses.
        nli_model: The Hub name or directory of a classifier with entailment, contradiction and neutral labels.
        precision: The NLI model's inference precision.
        conv_weights: SummaC-Conv's layer: "published", a file, or None for the layer bundled for `nli_model`.
        discount_contradiction: Whether SummaC-ZS multiplies a sentence's contradiction by 1 minus its entailment, so
            that an unrelated document sentence cannot cancel a supporting one. The summac package does not. None is
            True with the "builtin" splitter, and False with the package's.
        min_sentence_chars: SummaC drops shorter sentences. The summac package uses 11.
        max_document_sentences: SummaC drops a document's later sentences. The package uses 100.
        max_conv_sentences: SummaC-Conv drops a summary's later sentences. The package uses 10.
        max_pair_tokens: A longer sentence pair is truncated. The package uses 500. With None, a pair that exceeds the
            model's limit is split into windows.
        backend: "summac" runs the package itself, whose splitter, limits and fp32 precision override those above.
        summac_python: The interpreter of an environment that has the package, or None to create one in the user's
            cache.
    """

    metrics: Annotated[tuple[Metric, ...], Field(min_length=1)] | None = None
    rouge_tokenizer: Literal["unicode", "ascii"] = "unicode"
    sentence_splitter: SentenceSplitter = "builtin"

    nli_model: str = DEFAULT_NLI_MODEL
    precision: PrecisionChoice = "auto"
    conv_weights: str | None = None
    discount_contradiction: bool | None = None

    min_sentence_chars: NonNegativeInt = 0
    max_document_sentences: PositiveInt | None = None
    max_conv_sentences: PositiveInt | None = None
    max_pair_tokens: Annotated[int, Field(ge=16)] | None = None

    backend: Literal["faithsum", "summac"] = "faithsum"
    summac_python: Path | None = None

    @property
    def is_contradiction_discounted(self) -> bool:
        """`discount_contradiction`, with None resolved."""
        if self.discount_contradiction is None:
            return self.sentence_splitter == "builtin"
        return self.discount_contradiction

    def resolve_backend_settings(self) -> "ScoreSettings":
        """Return these settings with the overrides that `backend` requires."""
        if self.backend == "faithsum":
            return self
        package_overrides = {
            "sentence_splitter": "nltk",
            "precision": "fp32",
            "discount_contradiction": False,
            "min_sentence_chars": 11,
            "max_document_sentences": 100,
            "max_conv_sentences": 10,
            "max_pair_tokens": 500,
        }
        return self.model_copy(update=package_overrides)


def parse_settings(assignments: Iterable[str]) -> ScoreSettings:
    """Parse settings from a command line.

    Args:
        assignments: Strings of the form `name=value`. Metrics are separated by commas, and `null` is None.

    Returns:
        The settings, with defaults for the other fields.

    Raises:
        FaithsumError: If a name is unknown or a value is invalid.
    """
    values: dict[str, object] = {}
    for name, _, value in (assignment.partition("=") for assignment in assignments):
        if name not in ScoreSettings.model_fields:
            raise FaithsumError(f'There is no setting "{name}". Choose from {", ".join(ScoreSettings.model_fields)}.')
        parsed_value = [metric.strip().lower() for metric in value.split(",")] if name == "metrics" else value
        values[name] = None if value == "null" else parsed_value
    return ScoreSettings.from_options(values)
