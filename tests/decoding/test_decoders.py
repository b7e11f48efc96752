import pytest
import torch
from tiny import GENERIC_FAMILIES, create_synthetic_pair, load_with_eos_bias, save_summarizer

from faithsum.decoding.decoders import TransformersDecoder, open_decoder
from faithsum.decoding.seq2seq import generate_token_ids
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.inference import prepare_for_inference
from faithsum.models.seq2seq.batch import pack_sequences
from faithsum.models.seq2seq.forward import select_forward
from faithsum.models.seq2seq.loading import load_seq2seq
from faithsum.runtime.hardware import select_device

BEAM_COUNT = 4
SOURCES = [create_synthetic_pair(seed, seed % 3 + 1).source for seed in range(6)]


@pytest.fixture(scope="module", params=GENERIC_FAMILIES)
def model_directory(request, tmp_path_factory):
    return save_summarizer(tmp_path_factory.mktemp(request.param), request.param)


def get_batch_sizes(cache):
    return {len(tensor) for layer in cache.layers for tensor in (layer.keys, layer.values)}


@torch.inference_mode()
def test_cross_attention_cache_has_one_row_per_document(model_directory):
    model, source = load_seq2seq(model_directory), pack_sequences(SOURCES)
    decoder = open_decoder(model, select_forward(model).encode_source(source), source.boundaries, BEAM_COUNT)
    assert isinstance(decoder, TransformersDecoder)
    for document_indices in (range(6), [0, 2, 5], [1]):
        document_count = len(document_indices)
        if document_count < len(SOURCES):
            decoder.select_documents(torch.tensor(document_indices))
        decoder.decode_next_token(torch.full((document_count, BEAM_COUNT), 7))
        assert get_batch_sizes(decoder.cache.cross_attention_cache) == {document_count}
        assert get_batch_sizes(decoder.cache.self_attention_cache) == {document_count * BEAM_COUNT}


def test_transformers_decoder_tokens_equal_generate(model_directory):
    model = load_with_eos_bias(model_directory).to(select_device())
    expected = [
        model.generate(
            torch.tensor([source], device=model.device),
            max_length=24,
            min_length=5,
            num_beams=BEAM_COUNT,
            early_stopping=True,
            no_repeat_ngram_size=3,
            forced_eos_token_id=2,
        )[0, 1:-1].tolist()
        for source in SOURCES
    ]
    assert len(set(map(len, expected))) > 1
    settings = DecodeSettings(max_length=24, min_length=5, beams=BEAM_COUNT)
    model.generation_config.early_stopping, model.generation_config.forced_eos_token_id = True, 2
    assert generate_token_ids(prepare_for_inference(model), SOURCES, settings) == expected
