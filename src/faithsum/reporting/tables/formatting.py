"""Formatting of numbers for tables and pages."""

from collections.abc import Mapping
from typing import Any


def format_number(value: float | None, decimals: int = 0, sign: str = "-") -> str | None:
    """Format a number with thousands separators and a typographic minus sign.

    Args:
        value: The number, or None if it is missing.
        decimals: The number of decimal digits.
        sign: The sign option of a format specification: "+" also signs positive numbers.

    Returns:
        The text, or None if `value` is None.
    """
    return None if value is None else f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def format_count(value: float | None) -> str | None:
    """Format a count, with one decimal digit unless that is 0.

    Args:
        value: The count, which is fractional if seeds or reviewers were averaged, or None.

    Returns:
        The text, or None if `value` is None.
    """
    text = format_number(value, 1)
    return text and text.removesuffix(".0")


def format_p_value(value: float) -> str:
    """Format a p-value.

    Args:
        value: A probability.

    Returns:
        The value with three decimal digits, or "< 0.001".
    """
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def format_interval(estimate: Mapping[str, Any] | None, measure: str, decimals: int = 2) -> str | None:
    """Format a mean or a signed difference with its confidence interval.

    Args:
        estimate: The keys `low`, `high`, and either `mean` or `difference`; or None.
        measure: The measure's name. SummaC and `entity_risk` are converted to percent.
        decimals: The number of decimal digits.

    Returns:
        Text such as "+1.20 (−0.30 to +2.70)", or None if `estimate` is None.
    """
    if estimate is None:
        return None
    scale = 100 if measure.startswith("summac") or measure == "entity_risk" else 1
    value_key, sign = ("mean", "-") if "mean" in estimate else ("difference", "+")
    value, low, high = (format_number(scale * estimate[key], decimals, sign) for key in (value_key, "low", "high"))
    return f"{value} ({low} to {high})"
