"""Parsing of numbers in any notation: 1.2 million, 1.2m, 1,200,000, twenty-one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from faithsum.text.lexicon import NUMBER_WORDS, SCALES, SHORT_SCALES
from faithsum.text.words import Word

_DIGITS = re.compile(r"(\d{1,18}(?:[.:]\d+)?)(?:st|nd|rd|th)?")
_LOWER_BOUND_QUALIFIER = re.compile(r"\b(?:more than|over|at least|above|upwards of)$")
_UPPER_BOUND_QUALIFIER = re.compile(r"\b(?:less than|fewer than|under|up to|nearly|almost|below)$")
_APPROXIMATION_QUALIFIER = re.compile(r"\b(?:about|around|some|roughly|approximately|estimated)$")
_RELATIVE_TOLERANCE = 0.25


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number in a sentence, with the range of values that are consistent with it.

    Attributes:
        start_index: The index of its first word.
        end_index: The index after its last word.
        value: The stated value.
        low: The minimum consistent value, given rounding and qualifiers such as "nearly".
        high: The maximum consistent value.
    """

    start_index: int
    end_index: int
    value: float
    low: float
    high: float

    def is_consistent_with(self, values: Iterable[float]) -> bool:
        """Test whether the quantity is consistent with any of some numbers.

        Args:
            values: The numbers to compare with, such as those of the article.

        Returns:
            Whether any value is between `low` and `high`, inclusive.
        """
        return any(self.low <= value <= self.high for value in values)


@lru_cache(maxsize=1 << 16)
def _parse_number(key: str) -> float | None:
    if digits := _DIGITS.fullmatch(key):
        return float(digits[1].replace(":", "."))
    return NUMBER_WORDS.get(key)


def _compute_bounds(value: float, resolution: float, preceding_text: str) -> tuple[float, float]:
    """`resolution` is the unit of the last written digit: 1.2 million covers every value that rounds to it."""
    if _LOWER_BOUND_QUALIFIER.search(preceding_text):
        return value, value * (1 + _RELATIVE_TOLERANCE)
    if _UPPER_BOUND_QUALIFIER.search(preceding_text):
        return value * (1 - _RELATIVE_TOLERANCE), value
    tolerance = value * _RELATIVE_TOLERANCE / 2 if _APPROXIMATION_QUALIFIER.search(preceding_text) else resolution / 2
    return value - tolerance, value + tolerance


def _parse_quantity(words: Sequence[Word], start_index: int, value: float) -> Quantity:
    following_keys = [word.key for word in words[start_index + 1 : start_index + 5]] + [""]
    consumed_count, resolution = 0, 0.0
    if words[start_index].key.endswith("ty") and 0 < NUMBER_WORDS.get(following_keys[0], 0) < 10:
        value, consumed_count = value + NUMBER_WORDS[following_keys[0]], 1
    while scale := SCALES.get(following_keys[consumed_count]) or SHORT_SCALES.get(following_keys[consumed_count]):
        resolution = scale / 10 ** len(words[start_index].key.partition(".")[2]) if scale >= 1e6 else 0.0
        value, consumed_count = round(value * scale, 6), consumed_count + 1
    preceding_text = " ".join(word.key for word in words[max(0, start_index - 2) : start_index])
    return Quantity(
        start_index, start_index + 1 + consumed_count, value, *_compute_bounds(value, resolution, preceding_text)
    )


def find_quantities(words: Sequence[Word]) -> Iterator[Quantity]:
    """Find the numbers in a sentence.

    Args:
        words: The words of the sentence.

    Yields:
        Non-overlapping quantities, in order.
    """
    position = 0
    while position < len(words):
        value = _parse_number(words[position].key)
        if value is None:
            position += 1
            continue
        quantity = _parse_quantity(words, position, value)
        yield quantity
        position = quantity.end_index
