from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import create_synthetic_pair, load_with_eos_bias, save_summarizer

from faithsum.decoding.beam import SpecialTokenIds, run_beam_search, select_top_tokens
from faithsum.decoding.seq2seq import generate_token_ids
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.inference import prepare_for_inference
from faithsum.models.seq2seq.generation_config import store_decode_settings
from faithsum.models.seq2seq.loading import load_seq2seq
from faithsum.models.tokenizer import Tokenizer
from faithsum.runtime.hardware import select_device

END, START = 0, 3


class TrigramDecoder:
    """A stub with one table per document of the next token's log-probability, given the last two tokens."""

    def __init__(self, tables, beams):
        self.tables, self.last_tokens = tables, torch.full((len(tables), beams), START)

    def decode_next_token(self, tokens):
        earlier_tokens, self.last_tokens = self.last_tokens, tokens
        return self.tables[torch.arange(len(tokens))[:, None], earlier_tokens, tokens].clone()

    def reorder_cache(self, parent_indices):
        self.last_tokens = self.last_tokens.gather(1, parent_indices)

    def select_documents(self, document_indices):
        self.tables, self.last_tokens = self.tables[document_indices], self.last_tokens[document_indices]


def search_exhaustively(table, settings):
    def compute_score(words):
        path = (START, START, *words, END)
        steps = [table[path[i : i + 3]].item() for i in range(len(words) + 1)]
        forced_end = len(words) + 2 == settings.max_length
        return sum(steps[:-1] if forced_end else steps) / len(steps) ** settings.length_penalty

    def is_allowed(words):
        size = settings.no_repeat_ngram
        ngrams = [words[i : i + size] for i in range(len(words) - size + 1)] if size else []
        return len(set(ngrams)) == len(ngrams)

    lengths = range(settings.min_length - 1, settings.max_length - 1)
    return max(
        (compute_score(words), words) for n in lengths for words in product((1, 2), repeat=n) if is_allowed(words)
    )


@given(st.integers(0, 999), st.sampled_from([0.0, 1.0, 2.0]), st.integers(1, 3), st.sampled_from([0, 2, 3]))
def test_wide_beam_search_equals_exhaustive_search(seed, penalty, min_length, no_repeat):
    tables = torch.randn(3, 4, 4, 3, generator=torch.Generator().manual_seed(seed)).log_softmax(-1)
    settings = DecodeSettings(
        max_length=6, min_length=min_length, beams=32, length_penalty=penalty, no_repeat_ngram=no_repeat
    )
    hypotheses = run_beam_search(
        TrigramDecoder(torch.nn.functional.pad(tables, (0, 1), value=-torch.inf), 32),
        torch.full((3,), min_length),
        settings,
        SpecialTokenIds(START, END),
    )
    for table, (best, *_) in zip(tables, hypotheses, strict=True):
        assert best.score == pytest.approx(search_exhaustively(table, settings)[0], abs=1e-5)


@pytest.mark.parametrize(("family", "forced_bos_id"), [("bart", 0), ("pegasus", None), ("t5", None)])
@pytest.mark.parametrize(("beams", "penalty"), [(1, 1.0), (4, 2.0), (6, 1.0)])
def test_beam_search_equals_transformers_generate(tmp_path, family, forced_bos_id, beams, penalty):
    directory = save_summarizer(tmp_path, family)
    model = load_with_eos_bias(directory).to(select_device())
    sources = [create_synthetic_pair(seed, seed % 3 + 1).source for seed in range(6)]
    # The reference runs before `store_decode_settings`, so that it depends only on these arguments.
    expected = [
        model.generate(
            torch.tensor([source], device=model.device),
            max_length=24,
            min_length=5,
            num_beams=beams,
            length_penalty=penalty,
            early_stopping=beams > 1,
            no_repeat_ngram_size=3,
            forced_bos_token_id=forced_bos_id,
            forced_eos_token_id=2,
        )[0, 1:-1].tolist()
        for source in sources
    ]
    assert len(set(map(len, expected))) > 1

    settings = DecodeSettings(max_length=24, min_length=5, beams=beams, length_penalty=penalty)
    store_decode_settings(model, Tokenizer(directory), settings)
    assert generate_token_ids(prepare_for_inference(model), sources, settings) == expected


@pytest.mark.parametrize(("family", "forced_bos_id"), [("bart", 0), ("pegasus", None), ("t5", None)])
def test_stored_settings_force_the_special_tokens_of_training_targets(tmp_path, family, forced_bos_id):
    directory = save_summarizer(tmp_path, family)
    model = load_seq2seq(directory)
    model.generation_config.update(forced_bos_token_id=7, forced_eos_token_id=7, repetition_penalty=2.0)
    settings = DecodeSettings(max_length=24, min_length=5, beams=6, length_penalty=2.0, no_repeat_ngram=2)
    store_decode_settings(model, Tokenizer(directory), settings)
    config = model.generation_config
    assert (config.forced_bos_token_id, config.forced_eos_token_id, config.repetition_penalty) == (
        forced_bos_id,
        2,
        None,
    )
    assert (config.max_length, config.min_length, config.num_beams) == (24, 5, 6)
    assert (config.length_penalty, config.no_repeat_ngram_size, config.early_stopping) == (2.0, 2, True)


@given(st.integers(0, 999), st.integers(1, 3000), st.integers(1, 12))
def test_select_top_tokens_equals_topk(seed, vocabulary_size, count):
    log_probs = torch.randn(2, 3, vocabulary_size, generator=torch.Generator().manual_seed(seed))
    values, token_ids = select_top_tokens(log_probs, count)
    assert torch.equal(values, log_probs.topk(min(count, vocabulary_size)).values)
    assert torch.equal(log_probs.gather(-1, token_ids), values)
