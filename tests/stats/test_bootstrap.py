import tracemalloc

import numpy as np
import pytest

from faithsum.stats.bootstrap import RESAMPLE_COUNT, compute_auc, estimate_means, estimate_statistic, mean_interval


def test_mean_interval_is_seeded_and_has_bounded_memory():
    values = np.random.default_rng(0).random(11_490)
    tracemalloc.start()
    estimate = mean_interval(values, seed=1)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 40e6
    assert estimate == mean_interval(values, seed=1) != mean_interval(values, seed=2)


@pytest.mark.parametrize("size", [7, 2500])
def test_shared_bootstrap_equals_separate_resampling(size):
    generator = np.random.default_rng(0)
    samples = [generator.random(size), np.ones(size), generator.random(size + 1), 100 * generator.poisson(0.3, size)]
    for sample, estimate in zip(samples, estimate_means(samples, seed=3), strict=True):
        draws = np.random.default_rng(3).integers(sample.size, size=(2000, sample.size))
        expected = np.percentile(sample[draws].mean(1), [2.5, 97.5])
        assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), rel=1e-12)


def test_estimate_statistic_resamples_whole_groups():
    generator = np.random.default_rng(0)
    group_ids = generator.permutation(np.repeat(np.arange(8), np.arange(1, 9))).tolist()
    values = generator.normal(group_ids)
    groups = [values[np.equal(group_ids, group_id)] for group_id in dict.fromkeys(group_ids)]
    draws = np.random.default_rng(3).integers(len(groups), size=(RESAMPLE_COUNT, len(groups)))
    means = np.array([group.sum() for group in groups])[draws].sum(1) / np.array(list(map(len, groups)))[draws].sum(1)
    estimate = estimate_statistic(lambda indices: values[indices].mean(), group_ids, seed=3)
    expected = (values.mean(), *np.percentile(means, [2.5, 97.5]))
    assert (estimate.mean, estimate.low, estimate.high) == pytest.approx(expected)


def test_duplicating_rows_within_groups_does_not_narrow_the_interval():
    values = np.random.default_rng(0).random(12)
    repeated_values = np.repeat(values, 5)
    actual = estimate_statistic(lambda indices: repeated_values[indices].mean(), np.repeat(np.arange(12), 5), seed=1)
    expected = mean_interval(values, seed=1)
    assert (actual.low, actual.high) == pytest.approx((expected.low, expected.high))


def test_estimate_statistic_ignores_undefined_resamples():
    estimate = estimate_statistic(lambda indices: 1.0 if 0 in indices else np.nan, "abc")
    assert (estimate.mean, estimate.low, estimate.high) == (1, 1, 1)


def test_single_group_gives_a_point_interval():
    estimate = estimate_statistic(np.mean, "aaa")
    assert (estimate.mean, estimate.low, estimate.high) == (1, 1, 1)


def test_estimate_statistic_is_none_if_empty_or_undefined():
    assert estimate_statistic(np.mean, []) is None
    assert estimate_statistic(lambda indices: np.nan, "abc") is None


def test_auc_counts_ties_as_half_and_requires_both_classes():
    assert compute_auc([False, False, True, True], [1, 2, 2, 3]) == 3.5 / 4
    assert np.isnan(compute_auc([True, True], [1, 2]))
