"""Logistic regression with non-negative coefficients, cross-validated by article."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

from faithsum.checking.fitting.labels import TARGET_DATASET
from faithsum.checking.fitting.observations import Observation
from faithsum.checking.risk import RiskModel
from faithsum.stats.logistic import fit_logistic_regression

Array = NDArray[np.float64]

FOLD_COUNT = 10
_RIDGE_PENALTY = 0.02


def _compute_sample_weights(observations: Sequence[Observation]) -> Array:
    """Weight the target dataset as much as all others together, since only its labels identify entity errors."""
    row_counts = Counter(observation.row.dataset == TARGET_DATASET for observation in observations)
    return np.array(
        [1 / row_counts[observation.row.dataset == TARGET_DATASET] / len(row_counts) for observation in observations]
    )


def _fit_coefficients(inputs: Array, groups: Array, labels: Array, weights: Array) -> Array:
    """Return penalized, non-negative coefficients of `inputs`. Each column of `groups` has a free intercept."""
    design, feature_count = np.hstack([inputs, groups]), inputs.shape[1]
    penalty = np.array([_RIDGE_PENALTY] * feature_count + [1e-6] * groups.shape[1])
    return fit_logistic_regression(design, labels, penalty, feature_count, weights)[:feature_count]


def _fit_intercept(log_odds: Array, labels: Array, weights: Array) -> float:
    """Return the intercept at which the mean risk equals the fraction of summaries with an error."""
    return brentq(
        lambda shift: weights @ (labels - expit(log_odds + shift)), -log_odds.max() - 50, -log_odds.min() + 50
    )


def fit_risk_model(observations: Sequence[Observation], feature_names: Sequence[str] | None = None) -> RiskModel:
    """Fit the risk model. An uninformative feature gets no weight, which performs the feature selection.

    During fitting, each combination of dataset and corpus has its own intercept, so that a feature gains nothing by
    identifying the corpus.

    Args:
        observations: The training data. Rows without a label are ignored.
        feature_names: The features to use, or None for all.

    Returns:
        The model, with parameters rounded to four decimals.
    """
    observations = [observation for observation in observations if observation.row.has_error is not None]
    feature_names = feature_names or list(observations[0].features)
    inputs = np.array([[observation.features[name] for name in feature_names] for observation in observations])
    labels = np.array([float(bool(observation.row.has_error)) for observation in observations])
    weights = _compute_sample_weights(observations)
    _, group_indices = np.unique(
        [f"{observation.row.dataset} {observation.row.corpus}" for observation in observations], return_inverse=True
    )
    standard_deviations = np.maximum(inputs.std(axis=0), 1e-6)
    standardized_inputs = (inputs - inputs.mean(axis=0)) / standard_deviations
    group_indicators = np.eye(group_indices.max() + 1)[group_indices]
    slopes = _fit_coefficients(standardized_inputs, group_indicators, labels, weights) / standard_deviations
    positive_slopes = {
        name: round(float(slope), 4) for name, slope in zip(feature_names, slopes, strict=True) if slope > 0
    }
    return RiskModel(round(_fit_intercept(inputs @ slopes, labels, weights), 4), positive_slopes)


def fit_held_out_models(
    observations: Sequence[Observation], feature_names: Sequence[str] | None = None
) -> list[RiskModel]:
    """Fit one model per cross-validation fold. An article is in the same fold in every dataset.

    Args:
        observations: The training data.
        feature_names: The features to use, or None for all.

    Returns:
        For each observation, a model fitted without its article.
    """
    folds = [int(observation.row.article_key[-8:], 16) % FOLD_COUNT for observation in observations]
    models = {
        held_out_fold: fit_risk_model(
            list(compress(observations, (fold != held_out_fold for fold in folds))), feature_names
        )
        for held_out_fold in set(folds)
    }
    return [models[fold] for fold in folds]
