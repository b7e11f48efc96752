import json
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from tiny import save_nli_model, save_summarizer

from faithsum.annotation.corenlp import CoreNLP
from faithsum.annotation.settings import ServerSettings
from faithsum.scoring.settings import ScoreSettings
from faithsum.scoring.summac.conv import BIN_COUNT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="directory of real corpora and labels, for the tests that require it")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs CUDA")


@pytest.fixture(scope="session")
def real_data(request):
    data_directory = request.config.getoption("--data")
    if data_directory is None:
        pytest.skip("needs --data")
    return data_directory.resolve()


@pytest.fixture(scope="session")
def tiny_nli_model(tmp_path_factory):
    return save_nli_model(tmp_path_factory.mktemp("nli"))


@pytest.fixture(scope="session")
def tiny_settings(tiny_nli_model, tmp_path_factory):
    layer = {
        "nli_model": tiny_nli_model,
        "nli_revision": "",
        "weights": [bin_index / BIN_COUNT for bin_index in range(BIN_COUNT)],
        "bias": -0.5,
        "training_articles": 0,
        "held_out_articles": 0,
        "held_out_accuracy": 0,
        "held_out_auc": 0,
    }
    path = tmp_path_factory.mktemp("conv") / "layer.json"
    path.write_text(json.dumps(layer))
    return ScoreSettings(nli_model=tiny_nli_model, conv_weights=str(path), precision="fp32")


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    return save_summarizer(tmp_path_factory.mktemp("bart"))


@pytest.fixture(scope="session")
def corenlp():
    with CoreNLP(ServerSettings(), caseless=True) as server:
        yield server


@pytest.fixture(scope="session")
def save_tiny_nli_model():
    return save_nli_model


@pytest.fixture
def classified_pairs(monkeypatch):
    """Return a list that records every pair that the NLI model classifies."""
    from faithsum.models.nli.classifier import NLIClassifier

    pairs, compute_probabilities = [], NLIClassifier._compute_probabilities

    def record_pairs(self, batch):
        pairs.extend(batch)
        return compute_probabilities(self, batch)

    monkeypatch.setattr(NLIClassifier, "_compute_probabilities", record_pairs)
    return pairs
