import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from faithsum.errors import FaithsumError
from faithsum.stats.significance import Comparison, compare, compare_pairs, holm

SCORES = st.lists(st.floats(-1, 100), min_size=1, max_size=20)


def test_p_value_and_interval_match_scipy():
    system, baseline = np.random.default_rng(0).normal([[30.5], [30]], 4, (2, 300))
    actual, expected = compare(system, baseline, seed=0), stats.ttest_rel(system, baseline)
    assert actual.p_value == pytest.approx(expected.pvalue, rel=1e-9)
    assert (actual.low, actual.high) == pytest.approx(tuple(expected.confidence_interval()), abs=0.06)


@given(SCORES)
def test_identical_scores_give_zero_difference(scores):
    assert compare(scores, scores, seed=0) == Comparison(0.0, 0.0, 0.0, 1.0)


@given(st.lists(st.tuples(st.floats(-1, 100), st.floats(-1, 100)), min_size=1, max_size=20))
def test_swapping_the_systems_changes_only_the_sign(pairs):
    first, second = zip(*pairs, strict=True)
    forward, backward = compare(first, second, seed=0), compare(second, first, seed=0)
    assert forward.difference == -backward.difference
    assert 0 <= forward.p_value == backward.p_value <= 1


@pytest.mark.parametrize(("size", "p_value"), [(1, 1.0), (2, 0.5), (6, 1 / 32)])
def test_constant_difference_uses_the_sign_test(size, p_value):
    baseline = np.arange(size) * 0.7
    result = compare(baseline + 0.1, baseline, seed=0)
    assert (result.difference, result.p_value) == (pytest.approx(0.1), p_value)


@given(st.lists(st.lists(st.tuples(st.floats(-1, 100), st.floats(-1, 100)), min_size=1, max_size=4), max_size=4))
def test_comparison_is_independent_of_the_other_pairs(score_lists):
    pairs = [tuple(zip(*scores, strict=True)) for scores in score_lists]
    assert compare_pairs(pairs, seed=0) == [compare(*pair, seed=0) for pair in pairs]


@pytest.mark.parametrize("baseline", [[], [1.0], [1.0, None]])
def test_compare_rejects_missing_scores(baseline):
    with pytest.raises(FaithsumError):
        compare([1.0, 2.0], baseline, seed=0)


def test_holm_matches_precomputed_values():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm([0.6, 0.7]) == [1.0, 1.0]
