"""Agreement between reviewers."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence


def _count_unequal_pairs(values: Iterable[Hashable]) -> int:
    counts = Counter(values)
    return counts.total() ** 2 - sum(count**2 for count in counts.values())


def compute_observed_agreement(units: Sequence[Sequence[Hashable]]) -> float:
    """Compute the pairwise agreement, weighting each unit by its label count as Krippendorff's alpha does.

    Args:
        units: For each summary, the labels of two or more reviewers.

    Returns:
        The fraction of label pairs that agree, from 0 to 1.
    """
    disagreement = sum(_count_unequal_pairs(unit) / (len(unit) - 1) for unit in units)
    return 1 - disagreement / sum(map(len, units))


def compute_krippendorff_alpha(units: Sequence[Sequence[Hashable]]) -> float | None:
    """Compute Krippendorff's alpha for nominal labels.

    Args:
        units: For each summary, the labels of two or more reviewers.

    Returns:
        1 for complete agreement and 0 for chance agreement, or None if all labels are equal.
    """
    values = [value for unit in units for value in unit]
    expected_disagreement = _count_unequal_pairs(values) / (len(values) * (len(values) - 1))
    return 1 - (1 - compute_observed_agreement(units)) / expected_disagreement if expected_disagreement else None
