import pytest
import torch
from tiny import CudaKernelsWithCpuAttention
from torch.testing import assert_close

from faithsum.decoding import source_cache
from faithsum.decoding.source_cache import PackedSourceCache, PaddedSourceCache, SplitSourceCache
from faithsum.models.seq2seq.batch import build_boundaries
from faithsum.models.seq2seq.loading import load_seq2seq

SOURCE_LENGTHS = [9, 1, 14, 5, 7]


@pytest.mark.parametrize("beam_count", [1, 3])
@pytest.mark.parametrize("selections", [[[1, 2, 4], [0, 2], [1]], [[0, 1, 2, 3], [0]]])
@torch.inference_mode()
def test_packed_and_split_caches_equal_padded_cache_as_documents_finish(tiny_bart, monkeypatch, beam_count, selections):
    monkeypatch.setattr(source_cache, "CudaKernels", CudaKernelsWithCpuAttention)
    model = load_seq2seq(tiny_bart)
    attentions = [layer.encoder_attn for layer in model.get_decoder().layers]
    torch.manual_seed(0)
    encoded, boundaries = torch.randn(sum(SOURCE_LENGTHS), model.config.d_model), build_boundaries(SOURCE_LENGTHS)
    packed = PackedSourceCache(attentions, encoded, boundaries, beam_count)
    split = SplitSourceCache(attentions, encoded, boundaries)
    padded = PaddedSourceCache(attentions, encoded, boundaries)

    def assert_equal_contexts(document_count):
        for layer_index, attention in enumerate(attentions):
            queries = torch.randn(document_count, beam_count, attention.num_heads, attention.head_dim)
            for cache in (packed, split):
                assert_close(
                    cache.compute_attention(layer_index, queries), padded.compute_attention(layer_index, queries)
                )

    assert_equal_contexts(len(SOURCE_LENGTHS))
    for document_indices in selections:
        for cache in (packed, split, padded):
            cache.select_documents(torch.tensor(document_indices))
        assert_equal_contexts(len(document_indices))
