"""Parity of faithsum's SummaC with the unmodified package, which these tests install in the user's cache."""

import gzip
import json
import sys

import nltk
import pytest
from nltk.tokenize.punkt import PunktTrainer, save_punkt_params

from faithsum.errors import FaithsumError
from faithsum.scoring.api import score
from faithsum.scoring.scorer import SUMMAC_KEYS
from faithsum.scoring.settings import ScoreSettings

pytestmark = pytest.mark.slow


def read_jsonl(path):
    with gzip.open(path) as file:
        return [json.loads(line) for line in file]


@pytest.fixture(scope="module")
def punkt(real_data, tmp_path_factory):
    """Train a Punkt model for both backends if NLTK's English data is not installed."""
    with pytest.MonkeyPatch.context() as patch:
        try:
            nltk.data.find("tokenizers/punkt_tab/english/")
        except LookupError:
            data_directory = tmp_path_factory.mktemp("nltk_data")
            model_directory = data_directory / "tokenizers" / "punkt_tab" / "english"
            model_directory.mkdir(mode=0o700, parents=True)
            text = "\n\n".join(row["document"] for row in read_jsonl(real_data / "cnndm" / "train.jsonl.gz")[:100])
            patch.setenv("NLTK_DATA", str(data_directory))
            patch.setattr(nltk.data, "path", [str(data_directory), *nltk.data.path])
            save_punkt_params(PunktTrainer(text).get_params(), str(model_directory))
        yield


def assert_parity(rows, record_property, **options):
    package_settings = ScoreSettings(backend="summac", **options)
    faithsum_settings = package_settings.resolve_backend_settings().model_copy(update={"backend": "faithsum"})
    summaries, documents = [row["summary"] for row in rows], [row["document"] for row in rows]
    expected, actual = (
        score(summaries, None, documents, settings) for settings in (package_settings, faithsum_settings)
    )
    assert actual.counts == expected.counts
    for key in SUMMAC_KEYS:
        max_difference = max(
            abs(actual_row[key] - expected_row[key])
            for actual_row, expected_row in zip(actual.rows, expected.rows, strict=True)
        )
        record_property(key, max_difference)
        assert max_difference < 1e-4
    return actual


def test_summac_equals_package_on_real_articles_with_published_weights(real_data, punkt, record_property):
    def select_shortest_rows(corpus, row_count):
        rows = read_jsonl(real_data / corpus / "test.jsonl.gz")
        eligible_rows = [row for row in rows if len(nltk.sent_tokenize(row["document"])) >= 4]
        return sorted(eligible_rows, key=lambda row: len(row["document"]))[:row_count]

    rows = select_shortest_rows("cnndm", 3) + select_shortest_rows("xsum", 7)
    assert any(len(nltk.sent_tokenize(row["summary"])) > 2 for row in rows)
    weights = str(real_data / "published" / "summac_conv_vitc_sent_perc_e.bin")
    actual = assert_parity(rows, record_property, nli_model="FacebookAI/roberta-large-mnli", conv_weights=weights)
    assert "conv:published@" in actual.signature


def test_summac_equals_package_at_every_limit_with_default_model(punkt, record_property):
    rows = [
        {"document": "Ann won the cup. Oh no! Bob lost the final.", "summary": "Ann won it. Bob lost."},
        {"document": "It rained again. " * 100 + "Ann won the cup.", "summary": "Ann won the cup."},
        {"document": "Ann won the cup.", "summary": "Bob won the cup. " * 10 + "Ann won the cup."},
        {"document": "It rained and " * 180 + "Ann won the cup.", "summary": "Ann won the cup."},
        {"document": "Ann won the cup.", "summary": ""},
        {"document": "", "summary": "Ann won the cup."},
    ]
    assert len(assert_parity(rows, record_property).counts) == 6


def test_missing_package_error_names_module(punkt, tiny_nli_model):
    settings = ScoreSettings(backend="summac", nli_model=tiny_nli_model, summac_python=sys.executable)
    with pytest.raises(FaithsumError, match="No module named 'summac'"):
        score(["Ann won the cup."], documents=["Ann won the cup."], settings=settings)
