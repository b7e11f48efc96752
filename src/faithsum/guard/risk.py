"""The probability that a sentence gives an entity the wrong role. docs/guard.md describes how it was fitted."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

from scipy.special import expit

from faithsum.checking.api import Claim
from faithsum.storage.artifacts import read_json

_WEIGHTS_PATH = Path(__file__).with_name("weights") / "sentence_risk.json"


@dataclass(frozen=True, slots=True)
class _RiskWeights:
    # Contradiction weighs more than entailment: a name in the wrong role is contradicted, while a harmless guess is
    # only not entailed.
    contradiction_fraction: float
    # Offsets, in the NLI model's log-odds, for the sentences whose risk it underestimates.
    multiple_actors: float
    repeated_name: float
    quotation: float
    # The logistic regression from the error score to the risk.
    slope: float
    intercept: float


@cache
def _load_weights() -> _RiskWeights:
    return _RiskWeights(**read_json(_WEIGHTS_PATH))


def _has_repeated_name(claim: Claim) -> bool:
    """Return whether a name occurs twice, as in "Leeds beat Leeds United" or "Vale Vale"."""
    names = [mention.keys for mention in claim.mentions if mention.category in ("person", "name", "place")]
    has_repeated_word = any(len(set(name)) < len(name) for name in names)
    return has_repeated_word or any(left <= right or right <= left for left, right in combinations(map(set, names), 2))


def compute_error_score(claim: Claim) -> float:
    """Compute the score that `GuardSettings.max_doubt` bounds.

    Args:
        claim: A sentence that the NLI model has classified.

    Returns:
        The score, on the scale of the NLI model's log-odds. Higher means that an error is more likely.
    """
    weights = _load_weights()
    actor_count = sum(mention.category in ("person", "name") for mention in claim.mentions)
    text = claim.sentence.span.get_text(claim.summary)
    return (
        weights.contradiction_fraction * claim.contradiction_log_odds
        - (1 - weights.contradiction_fraction) * claim.entailment_log_odds
        + weights.multiple_actors * (actor_count > 1)
        + weights.repeated_name * _has_repeated_name(claim)
        + weights.quotation * ('"' in text or "“" in text)
    )


def compute_risk(error_score: float) -> float:
    """Convert an error score to a probability.

    Args:
        error_score: The result of `compute_error_score`.

    Returns:
        The probability of an intrinsic error in the sentence.
    """
    weights = _load_weights()
    return float(expit(weights.slope * error_score + weights.intercept))
