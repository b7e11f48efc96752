"""Paired significance tests on per-summary scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faithsum.errors import FaithsumError
from faithsum.stats.bootstrap import Estimate, estimate_means, validate_scores


@dataclass(frozen=True, slots=True)
class Comparison:
    """The paired comparison of a system with a baseline.

    Attributes:
        difference: The mean of the system's scores minus the baseline's.
        low: The lower bound of the 95% percentile-bootstrap interval of `difference`.
        high: The upper bound.
        p_value: Of a two-sided paired t-test. See `compare` for constant differences.
    """

    difference: float
    low: float
    high: float
    p_value: float


def _compute_p_value(difference: Estimate, system: NDArray[np.float64], baseline: NDArray[np.float64]) -> float:
    from scipy.stats import ttest_rel

    tolerance = 1e-12 * max(np.abs(system).max(), np.abs(baseline).max())
    if difference.std > tolerance:
        return float(ttest_rel(system, baseline).pvalue)
    return 2.0 ** (1 - system.size) if abs(difference.mean) > tolerance else 1.0


def compare_pairs(pairs: Sequence[tuple[ArrayLike, ArrayLike]], seed: int) -> list[Comparison]:
    """Compute `compare` of many pairs at little more than the cost of one.

    Args:
        pairs: For each comparison, a system's scores and the baseline's scores of the same articles.
        seed: The seed of the bootstrap.

    Returns:
        One comparison for each pair. The p-values are not corrected.

    Raises:
        FaithsumError: If the two sides of a pair differ in length, are empty, or have a score that is not finite.
    """
    arrays = [(validate_scores(system), validate_scores(baseline)) for system, baseline in pairs]
    for system, baseline in arrays:
        if system.size != baseline.size:
            raise FaithsumError(
                f"`system` and `baseline` must have equal lengths, got {system.size} and {baseline.size}."
            )
    differences = estimate_means([system - baseline for system, baseline in arrays], seed)
    return [
        Comparison(difference.mean, difference.low, difference.high, _compute_p_value(difference, *pair))
        for difference, pair in zip(differences, arrays, strict=True)
    ]


def compare(system: ArrayLike, baseline: ArrayLike, seed: int) -> Comparison:
    """Compare two systems by a paired test.

    The t statistic is undefined where the differences do not vary. No difference then gives p = 1, and a
    constant one gives the sign test's p, 2 ** (1 - n), so that a single article is never significant.

    Args:
        system: One score for each article.
        baseline: The baseline's scores of the same articles, in the same order.
        seed: The seed of the bootstrap.

    Returns:
        The mean difference, its interval and its p-value.

    Raises:
        FaithsumError: If the lengths differ or are 0, or a score is not finite.
    """
    return compare_pairs([(system, baseline)], seed)[0]


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for multiple comparisons by Holm's method.

    Args:
        p_values: The p-value of each test.

    Returns:
        The adjusted p-values, in the same order.
    """
    adjusted_p_values, running_max = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running_max = max(running_max, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted_p_values[index] = running_max
    return adjusted_p_values
