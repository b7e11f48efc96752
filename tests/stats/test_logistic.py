import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from faithsum.stats.logistic import fit_logistic_regression

PENALTY = 2.0
# The last coefficient is the intercept, which scikit-learn does not penalize.
PENALTIES = np.array([PENALTY, PENALTY, 0.0])


def create_samples(true_coefficients):
    generator = np.random.default_rng(0)
    features = np.column_stack([generator.normal(size=(300, 2)), np.ones(300)])
    return features, (generator.random(300) < expit(features @ true_coefficients)).astype(float)


def fit_reference(features, labels, sample_weights=None):
    model = LogisticRegression(C=1 / PENALTY, tol=1e-10).fit(features, labels, sample_weights)
    return [*model.coef_[0], *model.intercept_]


@pytest.mark.parametrize("sample_weights", [None, np.linspace(0.1, 3, 300)], ids=["unweighted", "weighted"])
@pytest.mark.parametrize(("true_coefficients", "bounded_count"), [([1, 2, -1], 2), ([1, -2, -1], 1), ([-1, -2, 1], 0)])
def test_coefficients_match_scikit_learn_without_active_bounds(true_coefficients, bounded_count, sample_weights):
    features, labels = create_samples(true_coefficients)
    actual = fit_logistic_regression(features, labels, PENALTIES, bounded_count, sample_weights)
    np.testing.assert_allclose(actual, fit_reference(features[:, :2], labels, sample_weights), atol=1e-3)


def test_active_bound_equals_removing_the_feature():
    features, labels = create_samples([-2, 1, -1])
    actual = fit_logistic_regression(features, labels, PENALTIES, bounded_count=2)
    assert actual[0] == 0
    np.testing.assert_allclose(actual[1:], fit_reference(features[:, 1:2], labels), atol=1e-3)
