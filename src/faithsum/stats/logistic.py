"""Logistic regression with non-negative coefficients, which scikit-learn does not offer."""

import numpy as np
from numpy.typing import NDArray


def fit_logistic_regression(
    features: NDArray[np.float64],
    labels: NDArray[np.float64],
    penalties: NDArray[np.float64],
    bounded_count: int,
    sample_weights: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]:
    """Minimize the weighted sum of log losses plus a ridge penalty.

    Args:
        features: Of shape (samples, coefficients). An intercept needs a column of ones.
        labels: 0 or 1, of shape (samples,).
        penalties: Each coefficient `c` adds `penalty * c**2 / 2` to the loss. Of shape (coefficients,).
        bounded_count: How many leading coefficients must not be negative.
        sample_weights: Of shape (samples,), or None for weights of 1.

    Returns:
        The coefficients.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    weights = np.ones(len(labels)) if sample_weights is None else sample_weights

    def compute_loss_and_gradient(coefficients: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_odds = features @ coefficients
        loss = weights @ (np.logaddexp(0, log_odds) - labels * log_odds) + penalties @ coefficients**2 / 2
        return float(loss), features.T @ (weights * (expit(log_odds) - labels)) + penalties * coefficients

    bounds = [(0.0 if index < bounded_count else None, None) for index in range(len(penalties))]
    return minimize(compute_loss_and_gradient, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", bounds=bounds).x
