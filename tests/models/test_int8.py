import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import create_synthetic_pair
from torch import nn

from faithsum.decoding.seq2seq import generate_hypotheses
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.int8 import Int8Linear
from faithsum.models.seq2seq.loading import load_for_decoding
from faithsum.models.tokenizer import Tokenizer

pytestmark = pytest.mark.skipif(
    torch.cuda.is_available() or not torch.backends.cpu.get_cpu_capability().startswith("AVX"),
    reason="needs an x86 CPU",
)


@given(st.integers(0, 999), st.sampled_from([1, 40]))
@torch.no_grad()
def test_int8_layer_is_close_to_fp32_despite_outliers_and_independent_of_batch(seed, outlier):
    torch.manual_seed(seed)
    linear, rows = nn.Linear(96, 24), torch.randn(60, 96)
    rows[:, 3] += outlier
    layer, expected = Int8Linear(linear, rows[:30]), linear(rows[30:])
    assert (layer(rows[30:]) - expected).norm() < 0.02 * (expected - expected.mean(0)).norm()
    assert torch.equal(layer(rows[30:31]), layer(torch.cat([rows[30:31], 1000 * rows]))[:1])


@torch.no_grad()
def test_maximum_products_do_not_overflow():
    linear = nn.Linear(64, 2, bias=False)
    linear.weight.fill_(1)
    layer = Int8Linear(linear, torch.tensor([-1.0, 0, 1])[:, None].expand(3, 64))
    torch.testing.assert_close(layer(torch.ones(1, 64)), torch.full((1, 2), 64.0))


@torch.no_grad()
def test_int8_bart_base_has_low_kl_divergence_from_fp32():
    name, text = (
        "facebook/bart-base",
        "Ingrid Solheim opened the new library in Oslo. She had come from Bergen by train.",
    )
    tokenizer = Tokenizer(name)
    ids = torch.tensor([tokenizer.tokenize_sources([text])[0].ids])
    expected, actual = (
        load_for_decoding(name, tokenizer, precision)(ids, labels=ids).logits[0].log_softmax(-1)
        for precision in ("fp32", "int8")
    )
    assert 0 < (expected.exp() * (expected - actual)).sum(-1).mean() < 0.05


@pytest.mark.parametrize("precision", ["int8", "bf16"])
def test_hypotheses_and_scores_are_exactly_independent_of_batch(tiny_bart, precision):
    model = load_for_decoding(tiny_bart, Tokenizer(tiny_bart), precision)
    sources = [create_synthetic_pair(seed, seed + 1).source for seed in range(5)]
    settings = DecodeSettings(max_length=40, min_length=20)
    expected = [generate_hypotheses(model, [source], settings)[0] for source in sources]
    assert generate_hypotheses(model, sources, settings) == expected
