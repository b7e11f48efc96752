"""A logistic model from a summary's features to its risk."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from scipy.special import expit

from faithsum.checking.settings import CheckSettings
from faithsum.storage.artifacts import read_json

_WEIGHTS_DIRECTORY = Path(__file__).with_name("weights")


@dataclass(frozen=True, slots=True)
class RiskModel:
    """The parameters of a logistic regression.

    Attributes:
        intercept: In log-odds.
        weights: The coefficient of each feature. A feature without one is ignored.
    """

    intercept: float
    weights: dict[str, float]

    def compute_risk(self, features: Mapping[str, float]) -> float:
        """Apply the model.

        Args:
            features: The result of `compute_features`.

        Returns:
            The risk, from 0 to 1.
        """
        log_odds = self.intercept + sum(weight * features[name] for name, weight in self.weights.items())
        return float(expit(log_odds))


def get_weights_path(nli_model: str) -> Path:
    """Locate the risk weights for an NLI model.

    Args:
        nli_model: The model's name.

    Returns:
        The JSON file fitted with that model, or else the default model's.
    """
    model_path, default_path = (
        _WEIGHTS_DIRECTORY / f"{name.replace('/', '--')}.json" for name in (nli_model, CheckSettings().nli_model)
    )
    return model_path if model_path in _WEIGHTS_DIRECTORY.iterdir() else default_path


def load_risk_model(nli_model: str) -> RiskModel:
    """Load the file that `get_weights_path` selects.

    Args:
        nli_model: The NLI model's name.

    Returns:
        The risk model.
    """
    return RiskModel(**read_json(get_weights_path(nli_model)))
