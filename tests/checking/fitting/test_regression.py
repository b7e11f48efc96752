import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from faithsum.checking.fitting.estimates import estimate_auc
from faithsum.checking.fitting.labels import LabelledSummary, compute_article_key, read_labels
from faithsum.checking.fitting.observations import Observation
from faithsum.checking.fitting.regression import fit_held_out_models, fit_risk_model
from faithsum.checking.risk import load_risk_model
from faithsum.checking.settings import CheckSettings


def create_synthetic_observations(count=600):
    """`signal` correlates with the label, `inverted` correlates negatively, and `corpus` only identifies the corpus."""
    generator, observations = random.Random(0), []
    for _ in range(count):
        corpus = generator.random() < 0.5
        has_error = generator.random() < (0.9 if corpus else 0.1)
        features = {
            "signal": generator.gauss(has_error, 0.5),
            "inverted": generator.gauss(-has_error, 0.5),
            "corpus": corpus,
        }
        document = "".join(generator.choices("abdefghijk", k=30))
        observations.append(
            Observation(
                LabelledSummary("frank", str(corpus), document, "", has_error, None, None), features, (), (), None
            )
        )
    return observations


def test_fit_weights_only_features_that_predict_errors_within_corpus():
    observations = create_synthetic_observations()
    model = fit_risk_model(observations)
    assert model.weights["signal"] > 1
    assert "inverted" not in model.weights and model.weights.get("corpus", 0) < 0.01
    mean_risk = sum(model.compute_risk(observation.features) for observation in observations)
    assert mean_risk == pytest.approx(sum(observation.row.has_error for observation in observations), rel=0.01)


def test_held_out_model_is_independent_of_its_article():
    observations = create_synthetic_observations(200)
    duplicate = replace(
        observations[0], row=replace(observations[0].row, dataset="xent", document=observations[0].row.document.upper())
    )
    before, after = fit_held_out_models(observations), fit_held_out_models([*observations, duplicate])
    assert after[0] == before[0] == after[-1]
    assert after[:-1] != before


def test_article_key_is_independent_of_tokenization():
    assert compute_article_key("(CNN)Vale's ship sank.") == compute_article_key("-LRB- CNN -RRB- vale 's ship sank .")
    assert compute_article_key("Vale's ship sank.") != compute_article_key("Vale's ship sailed.")


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 3)), max_size=8))
def test_auc_agrees_with_scikit_learn(rows):
    has_error, risks = zip(*rows, (True, 1), (False, 2), strict=True)
    assert estimate_auc(["article"] * len(has_error), has_error, risks).mean == pytest.approx(
        roc_auc_score(has_error, risks)
    )


def test_frank_labels_have_expected_counts(real_data):
    rows = read_labels(real_data / "labels", {"frank": None})
    assert (len(rows), sum(row.has_error for row in rows)) == (291 + 77, 74 + 51)


def test_risk_weights_fall_back_to_default_model():
    default = load_risk_model(CheckSettings().nli_model)
    assert load_risk_model("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli") != default
    assert load_risk_model("someone/another-model") == default
