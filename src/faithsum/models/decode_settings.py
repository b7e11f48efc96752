"""Settings of beam search."""

from collections import Counter
from typing import Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from faithsum.runtime.hardware import InferenceChoice
from faithsum.settings import Settings


class DecodeSettings(Settings):
    """Beam search settings (Table 10). Lengths count tokens as `transformers` does, or words for FTSum.

    Attributes:
        max_length: Maximum summary length, or None to derive it from the training references.
        min_length: Minimum summary length, or None to derive it from the training references.
        beams: Beam count per document.
        length_penalty: The exponent of the length that divides a hypothesis's log-probability.
        no_repeat_ngram: Size of the n-grams that may occur only once, or 0 for no constraint.
    """

    max_length: int | None = Field(default=None, ge=4)
    min_length: NonNegativeInt | None = None
    beams: PositiveInt = 4
    length_penalty: float = 1.0
    no_repeat_ngram: NonNegativeInt = 3

    @model_validator(mode="after")
    def _validate_length_order(self) -> Self:
        if self.max_length is not None and (self.min_length or 0) >= self.max_length:
            raise ValueError(f"min_length must be less than max_length, got {self.min_length} and {self.max_length}")
        return self

    def fill_lengths(self, default_min_length: int, default_max_length: int) -> Self:
        """Replace the lengths that are None with defaults.

        Args:
            default_min_length: Used if `min_length` is None, and lowered to stay below `max_length`.
            default_max_length: Used if `max_length` is None, and raised to be at least 4 and above `min_length`.

        Returns:
            A copy with both lengths set.
        """
        max_length = self.max_length or max(default_max_length, (self.min_length or 0) + 1, 4)
        min_length = min(default_min_length, max_length - 1) if self.min_length is None else self.min_length
        return self.model_copy(update={"min_length": min_length, "max_length": max_length})

    def derive_lengths(self, lengths: Counter[int]) -> Self:
        """Derive the lengths that are None from the references, so that few summaries are truncated.

        Args:
            lengths: The number of references of each length.

        Returns:
            A copy whose default lengths are the 5th percentile and 1.25 times the 99th percentile.
        """
        sorted_lengths = sorted(lengths.elements())
        return self.fill_lengths(
            sorted_lengths[len(sorted_lengths) // 20], round(1.25 * sorted_lengths[len(sorted_lengths) * 99 // 100])
        )


class GenerateSettings(Settings):
    """Settings of the generation stages.

    Attributes:
        precision: The inference precision of a `transformers` model.
    """

    precision: InferenceChoice = "auto"
