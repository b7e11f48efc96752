import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import save_summarizer

from faithsum.decoding.beam import SpecialTokenIds
from faithsum.decoding.sampling import LogitsProcessor, sample_sequences
from faithsum.decoding.seq2seq import Seq2SeqSummarizer
from faithsum.models.decode_settings import DecodeSettings

DOCUMENTS = ["Mira Holt opened the bridge.", "It rained all day in the valley, and the river rose."]
END, START, NAME, STOP = 0, 1, 2, 7


def build_token_mask(*tokens):
    return torch.isin(torch.arange(8), torch.tensor(tokens))


def create_processor(source, bonuses):
    return LogitsProcessor(
        torch.tensor([source]), build_token_mask(NAME)[None], build_token_mask(STOP), torch.tensor(bonuses)
    )


class ConstantDecoder:
    def __init__(self, weights):
        self.log_probs = torch.tensor(weights).log().log_softmax(-1)

    def decode_next_token(self, tokens):
        return self.log_probs.expand(*tokens.shape, -1).clone()


def sample_from_weights(weights, sample_count, min_length=0):
    settings = DecodeSettings(max_length=8, min_length=0, beams=sample_count, no_repeat_ngram=0)
    processor = create_processor([3, 4, 5], [0.0] * sample_count)
    return sample_sequences(
        ConstantDecoder(weights), torch.tensor([min_length]), settings, SpecialTokenIds(START, END), processor
    )[0]


@pytest.mark.parametrize("family", ["bart", "t5"])
def test_samples_are_independent_of_batch_and_encoder_cache(tmp_path, family):
    directory, bonuses = save_summarizer(tmp_path, family), [0.0, 0.5, 1.0, 1.5]
    uncached, cached = (Seq2SeqSummarizer(directory, "fp32", cache_encodings=is_cached) for is_cached in (False, True))
    assert cached.generate_candidates(DOCUMENTS[::-1]) == uncached.generate_candidates(DOCUMENTS[::-1])
    batched = cached.generate_samples(DOCUMENTS, bonuses)
    assert batched == [uncached.generate_samples([document], bonuses)[0] for document in DOCUMENTS]
    assert all(len(set(samples)) > 1 for samples in batched)


def test_logit_bias_rewards_copying_and_penalizes_unsupported_names_inside_sentences():
    processor, tokens = create_processor([4, 5, 6, 3, 5, 7], [0.0, 2.0]), torch.tensor([NAME, 6, 7]).expand(1, 2, 3)
    logit_bias = processor.compute_logit_bias(tokens, torch.tensor([[[4, 5]] * 2]), torch.tensor([0]))[0]
    assert logit_bias[:, 1:].tolist() == [[0, 0], [2, 0]] and (logit_bias[:, 0] < -20).all()
    assert not processor.compute_logit_bias(tokens, torch.tensor([[[4, STOP]] * 2]), torch.tensor([0])).any()


def test_sampling_applies_temperature_and_min_probability():
    first_tokens = [tokens[0] for tokens in sample_from_weights([0, 0, 0, 0.6, 0.36, 0.04, 0, 0], 2000)]
    assert set(first_tokens) == {3, 4}
    assert first_tokens.count(3) / len(first_tokens) == pytest.approx(1 / (1 + 0.6 ** (1 / 0.7)), abs=0.03)


@given(st.lists(st.floats(0.01, 1), min_size=8, max_size=8), st.integers(2, 9), st.integers(0, 6))
def test_three_quarters_of_samples_finish_within_length_limits(weights, sample_count, min_length):
    samples = sample_from_weights(weights, sample_count, min_length)
    assert 0.75 * sample_count <= len(samples) <= sample_count
    assert all(min_length - 1 <= len(tokens) <= 6 and END not in tokens for tokens in samples)
