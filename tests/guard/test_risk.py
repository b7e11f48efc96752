"""The guard's risk against the formula in docs/guard.md."""

import math

import pytest
from word_models import tag_listed_names

from faithsum.checking.api import Checker, CheckerModels
from faithsum.guard.risk import compute_error_score, compute_risk
from faithsum.models.nli.records import NLIPrediction

ENTAILMENT, CONTRADICTION = 0.2, 0.7
BASE_SCORE = 0.7 * math.log(CONTRADICTION / (1 - CONTRADICTION)) - 0.3 * math.log(ENTAILMENT / (1 - ENTAILMENT))


def classify_pairs(pairs):
    return [NLIPrediction(ENTAILMENT, CONTRADICTION, 0.1, False)] * len(pairs)


@pytest.mark.parametrize(
    ("sentence", "expected_offset"),
    [
        ("Brandt won in Oslo.", 0),
        ("Brandt beat Okafor.", 3.3),
        ("Oslo beat Oslo.", 3.3),
        ("Vale Vale won.", 3.3),
        ('Brandt called it "a good day".', 1.7),
        ("Brandt called it “a good day”.", 1.7),
        ('Ines Brandt told Brandt to "keep going".', 3.3 + 3.3 + 1.7),
    ],
)
def test_error_score_matches_documented_formula(sentence, expected_offset):
    checker = Checker(models=CheckerModels(tag_listed_names, classify_pairs))
    (analysis,) = checker.analyze_summaries("Ines Brandt won the final in Oslo.", [sentence])
    (claim,) = analysis.claims
    assert compute_error_score(claim) == pytest.approx(BASE_SCORE + expected_offset)


@pytest.mark.parametrize("error_score", [-9.0, -2.0, 0.0, 12.5])
def test_risk_matches_documented_formula(error_score):
    assert compute_risk(error_score) == pytest.approx(1 / (1 + math.exp(-(0.24 * error_score - 1.7))))
