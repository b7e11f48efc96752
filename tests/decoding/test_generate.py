"""A checkpoint's generation settings, compared with `generate`."""

import pytest
import torch
from tiny import load_with_eos_bias, save_summarizer

from faithsum.decoding import seq2seq
from faithsum.decoding.seq2seq import Seq2SeqSummarizer
from faithsum.errors import FaithsumError
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.seq2seq import loading
from faithsum.models.seq2seq.generation_config import (
    read_decode_settings,
    resolve_generation_config,
    store_decode_settings,
)
from faithsum.models.tokenizer import Tokenizer

DOCUMENTS = ["Mira Holt opened the bridge.", "It rained all day, and the river rose.", "Nine boats left the port."]
BONUSES = [0.0, 0.5, 1.0, 1.5]
EVEN_TOKEN_IDS = list(range(6, 260, 2))
BEAM_SEARCH_SETTINGS = [
    {"num_beams": None},
    {"early_stopping": False, "length_penalty": 2.0},
    {"early_stopping": None},
    {"no_repeat_ngram_size": 1},
    {"max_new_tokens": 2},
    {"max_length": 6},
    {"min_new_tokens": 12},
    {"forced_eos_token_id": 2, "max_length": 6},
]
GENERATE_SETTINGS = [
    {"early_stopping": "never", "length_penalty": 2.0},
    {"repetition_penalty": 3.0},
    {"encoder_no_repeat_ngram_size": 1},
    {"bad_words_ids": [[token_id] for token_id in EVEN_TOKEN_IDS]},
    {"suppress_tokens": EVEN_TOKEN_IDS},
    {"eos_token_id": [2, *EVEN_TOKEN_IDS[::4]]},
    {"do_sample": True, "num_beams": None},
]


@pytest.fixture(scope="module", params=["bart", "t5"])
def directory(request, tmp_path_factory):
    return save_summarizer(tmp_path_factory.mktemp(request.param), request.param)


@pytest.fixture
def load_model(directory, monkeypatch):
    """Return a function that loads a model with generation settings. The next summarizer uses that instance."""

    def load_with_settings(**settings):
        model = load_with_eos_bias(directory)
        defaults = {"max_length": 18, "num_beams": 3, "early_stopping": True, "forced_eos_token_id": None}
        vars(model.generation_config).update(defaults | settings)
        monkeypatch.setattr(loading, "load_seq2seq", lambda *_: model)
        return model

    return load_with_settings


@pytest.mark.parametrize("settings", BEAM_SEARCH_SETTINGS + GENERATE_SETTINGS, ids="-".join)
def test_candidates_equal_generate(directory, load_model, settings):
    model, tokenizer, expected = load_model(**settings), Tokenizer(directory), []
    for source in tokenizer.encode_sources(DOCUMENTS):
        torch.manual_seed(0)
        sequences = model.generate(torch.tensor([source]), num_return_sequences=model.generation_config.num_beams or 1)
        expected.append(tokenizer.decode_groups([sequences.tolist()])[0])
    summarizer = Seq2SeqSummarizer(directory, "fp32")
    assert summarizer.generate_candidates(DOCUMENTS) == expected
    assert summarizer._uses_generate == (settings in GENERATE_SETTINGS)


def test_samples_through_generate_equal_own_samples(directory, load_model, monkeypatch):
    load_model(forced_eos_token_id=2, no_repeat_ngram_size=2)
    summarizer = Seq2SeqSummarizer(directory, "fp32")
    expected = summarizer.generate_samples(DOCUMENTS, BONUSES)
    monkeypatch.setattr(seq2seq, "is_beam_search_sufficient", lambda config: False)
    actual = Seq2SeqSummarizer(directory, "fp32").generate_samples(DOCUMENTS, BONUSES)
    assert all(set(subset) <= set(samples) for subset, samples in zip(expected, actual, strict=True))


def test_samples_omit_suppressed_tokens(directory, load_model):
    allowed_ids = [2, *Tokenizer(directory).encode_texts(["xyz"])[0]]
    model = load_model(min_length=5)
    model.generation_config.suppress_tokens = sorted(set(range(model.config.vocab_size)) - set(allowed_ids))
    (samples,) = Seq2SeqSummarizer(directory, "fp32").generate_samples(DOCUMENTS[:1], BONUSES)
    assert len(samples) == len(BONUSES) and set() < set("".join(samples)) <= set("xyz")


def test_task_parameters_fill_only_unset_settings(directory, load_model):
    model = load_model(max_length=None, num_beams=2)
    model.config.task_specific_params = {"summarization": {"max_length": 50, "min_length": 9, "num_beams": 5}}
    resolve_generation_config(model)
    assert read_decode_settings(model) == DecodeSettings(max_length=50, min_length=9, beams=2, no_repeat_ngram=0)

    settings = DecodeSettings(max_length=20, min_length=0, beams=3, no_repeat_ngram=0)
    store_decode_settings(model, Tokenizer(directory), settings)
    resolve_generation_config(model)
    assert read_decode_settings(model) == settings


def test_invalid_setting_raises_error_that_names_it(directory, load_model):
    load_model(repetition_penalty=-1.0)
    with pytest.raises(FaithsumError, match=r"penalty.*generation_config\.json"):
        Seq2SeqSummarizer(directory, "fp32").generate_candidates(DOCUMENTS)
