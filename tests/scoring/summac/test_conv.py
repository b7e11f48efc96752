from random import Random

import numpy as np
import pytest
import torch

from faithsum.errors import FaithsumError
from faithsum.scoring.settings import ScoreSettings
from faithsum.scoring.summac import conv
from faithsum.scoring.summac.conv import BIN_COUNT, PUBLISHED_MODEL, compute_histogram, find_layer
from faithsum.scoring.summac.corruptions import corrupt_claim
from faithsum.scoring.summac.fitting import build_contrast, fit_layer, fit_weights
from faithsum.storage.digests import compute_file_digest

ARTICLE = "On Friday the mayor thanked Ann Lee for the 12 boats. A crowd of 300 cheered Bob Ray at the pier."


@pytest.fixture
def layers(tmp_path):
    torch.manual_seed(0)
    modules = torch.nn.ModuleDict({"mlp": torch.nn.Linear(BIN_COUNT, 1), "layer_final": torch.nn.Linear(3, 2)})
    torch.save(modules.state_dict(), tmp_path / "weights.bin")
    return modules


def test_conv_layer_equals_two_linear_layers(layers, tmp_path):
    entailments = np.random.default_rng(0).random((9, 3))
    counts = torch.tensor(np.array([compute_histogram(column) for column in entailments.T])).float()
    expected = layers["layer_final"](layers["mlp"](counts).mean().expand(3)).softmax(0)[1].item()
    layer = find_layer(ScoreSettings(conv_weights=str(tmp_path / "weights.bin")))
    assert layer.compute_score(entailments) == pytest.approx(expected, abs=1e-6)


def test_published_weights_are_verified_and_cached(layers, tmp_path, monkeypatch):
    weights_path = tmp_path / "weights.bin"
    monkeypatch.setattr(conv, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(conv, "PUBLISHED_URL", weights_path.as_uri())
    settings = ScoreSettings(nli_model=PUBLISHED_MODEL, conv_weights="published")
    with pytest.raises(FaithsumError, match="SHA-256"):
        find_layer(settings)
    monkeypatch.setattr(conv, "PUBLISHED_SHA256", compute_file_digest(weights_path))
    layer = find_layer(settings)
    weights_path.unlink()
    assert layer.source == "published"
    assert find_layer(settings) == layer


def test_find_layer_rejects_weights_of_another_model(tiny_settings):
    for weights in ("published", tiny_settings.conv_weights):
        with pytest.raises(FaithsumError, match="fit-conv"):
            find_layer(ScoreSettings(conv_weights=weights))


@pytest.mark.parametrize("name", ["layer.json", "layer.bin"])
@pytest.mark.parametrize("content", [None, "", "{}", "hello"])
def test_missing_or_invalid_weights_error_names_file(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(FaithsumError, match=name):
        find_layer(ScoreSettings(conv_weights=str(tmp_path / name)))


def test_bundled_layer_increases_with_entailment_and_ignores_unrelated_sentences():
    layer = find_layer(ScoreSettings())
    assert layer.compute_score(np.array([[0.001]])) < 0.5 < layer.compute_score(np.array([[0.99]]))
    assert layer.compute_score(np.array([[0.99]])) == layer.compute_score(np.array([[0.99]] + [[0.001]] * 5000))


def test_corrupt_claim_produces_every_edit_type():
    corrupted_claims = {
        corrupt_claim("He said Ann Lee was given 12 boats.", ARTICLE, Random(seed)) for seed in range(60)
    }
    assert corrupted_claims == {
        "She said Ann Lee was given 12 boats.",
        "He said Bob Ray was given 12 boats.",
        "He said Friday was given 12 boats.",
        "He said Ann Lee was not given 12 boats.",
        "He said Ann Lee was given 300 boats.",
    }
    assert corrupt_claim("Rain fell.", ARTICLE, Random(0)) is None


def test_true_claim_is_supported_by_article():
    supported, unsupported = (
        "The mayor thanked Ann Lee for 12 boats.",
        "Police say that Ann Lee was robbed twice.",
    )
    assert build_contrast(ARTICLE, f"{unsupported} {supported}", Random(0)).true_claim == supported
    assert build_contrast(ARTICLE, unsupported, Random(0)).true_claim in ARTICLE


def test_fitted_weights_separate_claims_and_are_non_decreasing():
    random_generator = np.random.default_rng(0)
    entailments = random_generator.random((60, 2, 6)) * 0.3
    entailments[:, 0, 0] = random_generator.uniform(0.9, 1, 60)
    histograms = np.apply_along_axis(compute_histogram, -1, entailments)
    weights, bias = fit_weights(histograms)
    assert weights[0] == 0
    assert (np.diff(weights) >= 0).all()
    assert ((histograms @ weights + bias > 0) == [True, False]).all()


def test_fit_layer_rejects_too_few_articles():
    with pytest.raises(FaithsumError, match="Only 3 articles"):
        fit_layer([build_contrast(ARTICLE, "", Random(0))] * 3, nli=None)
