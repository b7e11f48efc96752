from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from faithsum.errors import FaithsumError
from faithsum.models import encoder_batches
from faithsum.models.nli.cache import NLICache
from faithsum.models.nli.deberta import DebertaLogits
from faithsum.models.nli.predictor import NLIPredictor
from faithsum.models.nli.records import NLIPrediction

TEXT = st.text("abc de.", min_size=1, max_size=29)
PAIRS = [("Ann won.", "Bob won."), ("It rained all day long.", "It rained."), ("Ann won.", "Bob won.")]


@pytest.fixture(scope="module")
def nli(tiny_nli_model):
    return NLIPredictor(tiny_nli_model, "fp32")


@pytest.fixture(scope="module")
def reference(tiny_nli_model):
    tokenizer = AutoTokenizer.from_pretrained(tiny_nli_model)
    model = AutoModelForSequenceClassification.from_pretrained(tiny_nli_model).eval()

    def classify_pair(pair, **options):
        with torch.no_grad():
            logits = model(**tokenizer(*pair, return_tensors="pt", **options)).logits[0]
        return pytest.approx(logits.softmax(-1)[[1, 0, 2]].tolist(), abs=1e-4)

    return classify_pair


@settings(max_examples=25)
@given(pairs=st.lists(st.tuples(TEXT, TEXT), max_size=6))
def test_padded_batch_equals_transformers_on_single_pairs(nli, reference, pairs):
    for pair, prediction in zip(pairs, nli.classify_pairs(pairs), strict=True):
        assert list(astuple(prediction)[:3]) == reference(pair)


def test_out_of_memory_is_retried_in_smaller_batches(nli, reference, monkeypatch):
    compute_logits, batch_sizes = DebertaLogits.__call__, []

    def fail_on_large_batches(self, input_ids, **inputs):
        batch_sizes.append(len(input_ids))
        if len(input_ids) > 2:
            raise torch.OutOfMemoryError("simulated")
        return compute_logits(self, input_ids, **inputs)

    monkeypatch.setattr(DebertaLogits, "__call__", fail_on_large_batches)
    pairs = [("a" * length, "b") for length in (3, 20, 9, 14, 5)]
    assert [list(astuple(prediction)[:3]) for prediction in nli.classify_pairs(pairs)] == [
        reference(pair) for pair in pairs
    ]
    assert batch_sizes[0] == 5


@pytest.mark.parametrize("length", [1, 20, 56])
def test_padding_to_aligned_lengths_changes_no_probability(nli, reference, monkeypatch, length):
    monkeypatch.setitem(encoder_batches._LENGTH_MULTIPLES, "cpu", 8)
    pair = ("a" * length, "b")
    assert list(astuple(nli.classify_pairs([pair])[0])[:3]) == reference(pair)


def test_bf16_is_close_to_fp32(tiny_nli_model, nli):
    for bf16_prediction, fp32_prediction in zip(
        NLIPredictor(tiny_nli_model, "bf16").classify_pairs(PAIRS), nli.classify_pairs(PAIRS), strict=True
    ):
        assert 0 < abs(bf16_prediction.entailment - fp32_prediction.entailment) < 0.1


def test_label_order_comes_from_the_config(nli, save_tiny_nli_model, tmp_path):
    renamed = NLIPredictor(save_tiny_nli_model(tmp_path, labels=("SUPPORTS", "REFUTES", "NOT ENOUGH INFO")), "fp32")
    (original,), (swapped,) = nli.classify_pairs(PAIRS[:1]), renamed.classify_pairs(PAIRS[:1])
    assert (original.entailment, original.contradiction) == (swapped.contradiction, swapped.entailment)


def test_non_nli_or_missing_model_raises(save_tiny_nli_model, tmp_path):
    with pytest.raises(FaithsumError, match=r"not a three-way NLI model.*positive"):
        NLIPredictor(save_tiny_nli_model(tmp_path, labels=("negative", "positive")))
    with pytest.raises(FaithsumError, match="Cannot find the NLI model"):
        NLIPredictor(str(tmp_path / "absent"))


def test_windows_cover_an_overlong_pair(nli, classified_pairs):
    premise, hypothesis = " ".join(map(str, range(100, 150))), "".join(map(chr, range(48, 118)))
    (prediction,) = nli.classify_pairs([(premise, hypothesis)])
    assert prediction.overlong
    assert sum(astuple(prediction)[:3]) == pytest.approx(1)
    assert all(len(window) + len(part) + 3 <= 62 for window, part in classified_pairs)
    assert "".join(dict.fromkeys(part for _, part in classified_pairs)) == hypothesis
    assert all(any(number in window for window, _ in classified_pairs) for number in premise.split())


def test_max_pair_tokens_truncates_the_longer_text_first(tiny_nli_model, reference):
    pair = ("A long sentence that goes on and on.", "Short.")
    (prediction,) = NLIPredictor(tiny_nli_model, "fp32", max_pair_tokens=20).classify_pairs([pair])
    assert prediction.overlong
    assert list(astuple(prediction)[:3]) == reference(pair, truncation=True, max_length=20)


def test_cache_hits_skip_computation_and_model_loading(tiny_nli_model, tmp_path, classified_pairs):
    first_predictions = NLIPredictor(tiny_nli_model, "fp32", cache=tmp_path / "nli.sqlite").classify_pairs(PAIRS)
    second_predictor = NLIPredictor(tiny_nli_model, "fp32", cache=tmp_path / "nli.sqlite")
    assert second_predictor.classify_pairs(PAIRS) == first_predictions
    assert classified_pairs == PAIRS[:2]
    assert "_classifier" not in vars(second_predictor)


def test_cache_key_includes_weights_precision_and_token_limit(save_tiny_nli_model, tmp_path, classified_pairs):
    model, cache = save_tiny_nli_model(tmp_path / "model"), tmp_path / "nli.sqlite"
    NLIPredictor(model, "fp32", cache=cache).classify_pairs(PAIRS[:1])
    NLIPredictor(model, "bf16", cache=cache).classify_pairs(PAIRS[:1])
    NLIPredictor(model, "fp32", max_pair_tokens=16, cache=cache).classify_pairs(PAIRS[:1])
    NLIPredictor(save_tiny_nli_model(tmp_path / "model", seed=1), "fp32", cache=cache).classify_pairs(PAIRS[:1])
    assert len(classified_pairs) == 4


def test_cache_supports_concurrent_writers(tmp_path):
    predictions = {(str(index), "h"): NLIPrediction(index / 40, 0, 0, False) for index in range(40)}

    def write_pair(pair):
        NLICache(tmp_path / "nli.sqlite", "scope").write_predictions({pair: predictions[pair]})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_pair, predictions))
    assert NLICache(tmp_path / "nli.sqlite", "scope").read_predictions(predictions) == predictions


def test_corrupt_cache_raises_with_remedy(tmp_path):
    (tmp_path / "nli.sqlite").write_text("not a database, but long enough to be read as one")
    with pytest.raises(FaithsumError, match="delete the file"):
        NLICache(tmp_path / "nli.sqlite", "scope").read_predictions(PAIRS)
