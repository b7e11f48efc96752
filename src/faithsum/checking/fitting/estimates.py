"""Metrics with 95% intervals. Articles are resampled, because the summaries of one article are not independent."""

from collections.abc import Sequence

import numpy as np

from faithsum.checking.fitting.labels import Range
from faithsum.stats.bootstrap import Estimate, compute_auc, estimate_statistic


def estimate_auc(article_keys: Sequence[str], has_error: Sequence[bool], risks: Sequence[float]) -> Estimate | None:
    """Estimate the area under the ROC curve.

    Args:
        article_keys: The article of each summary.
        has_error: The label of each summary.
        risks: The score of each summary.

    Returns:
        The estimate, or None unless both labels occur.
    """
    labels, scores = np.array(has_error, dtype=bool), np.array(risks)
    return estimate_statistic(lambda rows: compute_auc(labels[rows], scores[rows]), article_keys)


def estimate_fraction(outcomes: Sequence[tuple[str, bool]]) -> Estimate | None:
    """Estimate the fraction of true outcomes.

    Args:
        outcomes: (article key, outcome) pairs.

    Returns:
        The estimate, or None if there are no outcomes.
    """
    values = np.array([outcome for _, outcome in outcomes])
    return estimate_statistic(lambda rows: float(values[rows].mean()), [article for article, _ in outcomes])


def overlaps_any_range(span: Range, ranges: Sequence[Range]) -> bool:
    """Test half-open character ranges for overlap.

    Args:
        span: One range.
        ranges: The ranges to compare it with.

    Returns:
        Whether `span` shares a character with any of `ranges`.
    """
    return any(span[0] < end and start < span[1] for start, end in ranges)
