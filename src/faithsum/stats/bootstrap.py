"""Seeded 95% percentile-bootstrap intervals."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faithsum.errors import FaithsumError

RESAMPLE_COUNT = 2000
_MAX_BATCH_DRAWS = 1_000_000
_MAX_GATHERED_SAMPLE_SIZE = 2000


@dataclass(frozen=True, slots=True)
class Estimate:
    """A statistic with its interval.

    Attributes:
        mean: The statistic of the whole sample.
        low: The lower bound of the 95% percentile-bootstrap interval.
        high: The upper bound.
        std: The sample standard deviation of the scores, or NaN for a statistic other than their mean.
    """

    mean: float
    low: float
    high: float
    std: float


def validate_scores(scores: ArrayLike) -> NDArray[np.float64]:
    """Validate scores, and convert them to an array.

    Args:
        scores: One score for each article.

    Returns:
        A float64 array of the same shape.

    Raises:
        FaithsumError: If `scores` is empty, or has a value that is None or not finite.
    """
    array = np.asarray(scores, dtype=np.float64)
    if not array.size or not np.isfinite(array).all():
        raise FaithsumError(
            f"Statistics require at least one score and only finite scores, got {array.size} scores, "
            f"of which {np.count_nonzero(~np.isfinite(array))} are missing or infinite. Score every summary."
        )
    return array


def _compute_bounds(
    statistic: Callable[[NDArray[np.int64]], NDArray[np.float64]], size: int, seed: int
) -> list[list[float]]:
    """Return each output's bounds. `statistic` maps (resamples, size) indices to (outputs, resamples)."""
    from scipy.stats import DegenerateDataWarning, bootstrap

    with warnings.catch_warnings(action="ignore", category=DegenerateDataWarning):
        distribution = bootstrap(
            (np.arange(size),),
            lambda indices, axis: statistic(indices),
            n_resamples=RESAMPLE_COUNT,
            batch=max(1, _MAX_BATCH_DRAWS // size),
            method="percentile",
            rng=np.random.default_rng(seed),
        ).bootstrap_distribution
    # SciPy's own interval is NaN if the statistic of any resample is.
    return np.nanpercentile(distribution, [2.5, 97.5], axis=-1).T.tolist()


def _compute_means(samples: NDArray[np.float64], indices: NDArray[np.int64]) -> NDArray[np.float64]:
    size = samples.shape[1]
    if size <= _MAX_GATHERED_SAMPLE_SIZE:
        # The mean of a small sample often lies on a rounding boundary, where BLAS's summation order would show.
        return np.stack([sample[indices].mean(1) for sample in samples])
    draw_counts = np.array([np.bincount(row, minlength=size) for row in indices], dtype=np.float64)
    return samples @ draw_counts.T / size


def estimate_means(samples: Sequence[ArrayLike], seed: int) -> list[Estimate]:
    """Compute `mean_interval` of many samples. Samples of equal size share their resamples.

    Args:
        samples: One-dimensional arrays of scores. Their sizes may differ.
        seed: The seed of the bootstrap. A sample's resamples depend only on it and on the sample's size.

    Returns:
        One estimate for each sample.

    Raises:
        FaithsumError: If a sample is empty, or has a score that is not finite.
    """
    arrays = [validate_scores(sample) for sample in samples]
    estimates = [Estimate(float(array[0]), float(array[0]), float(array[0]), 0.0) for array in arrays]
    indices_by_size: dict[int, list[int]] = {}
    for index, array in enumerate(arrays):
        if array.min() < array.max():
            indices_by_size.setdefault(array.size, []).append(index)
    for size, indices in indices_by_size.items():
        statistic = partial(_compute_means, np.stack([arrays[index] for index in indices]))
        for index, (low, high) in zip(indices, _compute_bounds(statistic, size, seed), strict=True):
            estimates[index] = Estimate(float(arrays[index].mean()), low, high, float(arrays[index].std(ddof=1)))
    return estimates


def mean_interval(values: ArrayLike, seed: int) -> Estimate:
    """Estimate a mean. For a constant sample, both bounds equal the mean and the standard deviation is 0.

    Args:
        values: One score for each article.
        seed: The seed of the bootstrap.

    Returns:
        The mean with its interval.

    Raises:
        FaithsumError: If `values` is empty, or has a score that is not finite.
    """
    return estimate_means([values], seed)[0]


def estimate_statistic(
    statistic: Callable[[NDArray[np.int64]], float], group_ids: Sequence[Hashable], seed: int = 0
) -> Estimate | None:
    """Estimate any statistic by resampling whole groups of rows, such as the summaries of one article.

    Args:
        statistic: Maps row indices to a value, or to NaN where it is undefined.
        group_ids: The group of each row.
        seed: The seed of the bootstrap.

    Returns:
        The estimate, or None if there are no rows or the statistic of all rows is undefined.
    """
    rows_by_group: dict[Hashable, list[int]] = {}
    for row_index, group_id in enumerate(group_ids):
        rows_by_group.setdefault(group_id, []).append(row_index)
    groups = [np.array(rows) for rows in rows_by_group.values()]
    if not groups or np.isnan(value := statistic(np.arange(len(group_ids)))):
        return None

    def evaluate_resamples(resamples: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.array([[statistic(np.concatenate([groups[index] for index in row])) for row in resamples]])

    low, high = _compute_bounds(evaluate_resamples, len(groups), seed)[0] if len(groups) > 1 else (value, value)
    return Estimate(value, low, high, np.nan)


def compute_auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """Compute the area under the ROC curve.

    Args:
        labels: Booleans, of shape (samples,).
        scores: Of shape (samples,). A higher score predicts a true label.

    Returns:
        The area, from 0 to 1, or NaN unless `labels` has both classes.
    """
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(labels, scores)) if np.unique(labels).size == 2 else np.nan
