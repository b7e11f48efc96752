"""Means and paired tests, rounded for the metrics file."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, SupportsFloat, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from faithsum.reporting.settings import ReportSettings
from faithsum.stats.bootstrap import estimate_means
from faithsum.stats.significance import Comparison, compare_pairs, holm

Metrics = dict[str, Any]
Key = TypeVar("Key")
# By system: its values, and the baseline's values of the same articles.
Pairs = Mapping[str, tuple[ArrayLike, ArrayLike]]

LOWER, HIGHER, NOT_SIGNIFICANT, NO_DIFFERENCE = "lower", "higher", "not significant", "no difference"


def round_metric(value: SupportsFloat, decimals: int = 4) -> float:
    """Round a value for the metrics file.

    Args:
        value: A Python or NumPy scalar.
        decimals: The number of decimal digits.

    Returns:
        A Python float that is never -0.0.
    """
    return round(float(value), decimals) + 0.0  # Adding zero turns -0.0 into 0.0.


def estimate_intervals(samples: Mapping[Key, ArrayLike], seed: int) -> dict[Key, Metrics]:
    """Estimate the means of many samples with one bootstrap.

    Args:
        samples: One value for each article, under any keys.
        seed: The seed of the bootstrap.

    Returns:
        For each key, the rounded `mean`, `low` and `high`.
    """
    return {
        key: {
            "mean": round_metric(estimate.mean),
            "low": round_metric(estimate.low),
            "high": round_metric(estimate.high),
        }
        for key, estimate in zip(samples, estimate_means(list(samples.values()), seed), strict=True)
    }


def _describe_test(comparison: Comparison, p_holm: float, alpha: float) -> Metrics:
    if max(abs(comparison.low), abs(comparison.high)) < 1e-9:
        result = NO_DIFFERENCE
    elif p_holm < alpha:
        result = LOWER if comparison.difference < 0 else HIGHER
    else:
        result = NOT_SIGNIFICANT
    return {
        "difference": round_metric(comparison.difference),
        "low": round_metric(comparison.low),
        "high": round_metric(comparison.high),
        "p": float(f"{comparison.p_value:.3g}"),
        "p_holm": float(f"{p_holm:.3g}"),
        "result": result,
    }


def run_paired_tests(pairs_by_measure: Mapping[str, Pairs], settings: ReportSettings) -> Metrics:
    """Test systems against the baseline. The systems of one measure are one family for Holm's correction.

    Args:
        pairs_by_measure: The values to compare, by measure and then by system.
        settings: The seed of the bootstrap and the significance level.

    Returns:
        The rounded tests, by system and then by measure.
    """
    all_pairs = [pair for pairs in pairs_by_measure.values() for pair in pairs.values()]
    comparisons = iter(compare_pairs(all_pairs, settings.seed))
    tests: Metrics = {}
    for measure, pairs in pairs_by_measure.items():
        family = list(islice(comparisons, len(pairs)))
        corrected_p_values = holm([comparison.p_value for comparison in family])
        for system, comparison, p_holm in zip(pairs, family, corrected_p_values, strict=True):
            test = _describe_test(comparison, p_holm, settings.alpha)
            tests.setdefault(system, {})[measure] = {"articles": np.size(pairs[system][0]), **test}
    return tests
