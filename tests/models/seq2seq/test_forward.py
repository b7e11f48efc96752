import logging

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import GENERIC_FAMILIES, CudaKernelsWithCpuAttention, create_synthetic_pair, save_summarizer
from torch.testing import assert_close

from faithsum.models.dropout import Dropout
from faithsum.models.seq2seq.batch import pack_groups, pack_pairs
from faithsum.models.seq2seq.forward import select_forward, select_verified_forward
from faithsum.models.seq2seq.loading import load_seq2seq
from faithsum.models.seq2seq.packed import PackedForward
from faithsum.models.seq2seq.packed_cpu import CpuKernels
from faithsum.models.seq2seq.padded import PaddedForward
from faithsum.models.tensors import pad_rows

SOURCES, TARGETS = zip(*((pair.source, pair.target) for pair in map(create_synthetic_pair, range(3))), strict=True)
SEQUENCES = st.lists(st.lists(st.integers(5, 260), min_size=1, max_size=12), min_size=1, max_size=5)


def compute_losses(forward, batch):
    return forward.compute_token_losses(forward.encode_source(batch.source), batch)


@pytest.mark.parametrize("kernel_type", [None, CpuKernels, CudaKernelsWithCpuAttention])
def test_loss_and_gradients_equal_transformers(tiny_bart, kernel_type):
    model = load_seq2seq(tiny_bart).double().train()
    model.final_logits_bias.normal_()
    (source, mask), (labels, label_mask) = pad_rows(SOURCES, 1), pad_rows(TARGETS, -100)
    expected = model(input_ids=source, attention_mask=mask, labels=labels).loss * label_mask.sum()
    forward = PackedForward(model, kernel_type()) if kernel_type else PaddedForward(model)
    loss = compute_losses(forward, pack_pairs(SOURCES, TARGETS)).sum()
    assert_close(loss, expected.float())
    gradients = [gradient.to_dense() for gradient in torch.autograd.grad(loss, list(model.parameters()))]
    assert_close(gradients, torch.autograd.grad(expected, list(model.parameters())), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("kernel_type", [CpuKernels, CudaKernelsWithCpuAttention])
def test_packed_forward_applies_dropout_wherever_transformers_does(tmp_path, monkeypatch, kernel_type):
    """With a stub that scales by 1 - rate, the two agree only if every location and rate does."""
    model, batch = load_seq2seq(save_summarizer(tmp_path, dropout=0.1)).train(), pack_pairs(SOURCES, TARGETS)
    model.set_attn_implementation("eager")
    monkeypatch.setattr(Dropout, "__call__", lambda _, states, rate: states * (1 - rate))
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda states, p, training=True: states * (1 - p * training))
    training_losses = compute_losses(PackedForward(model, kernel_type()), batch)
    assert_close(training_losses, compute_losses(PaddedForward(model), batch))
    assert not torch.allclose(training_losses, compute_losses(PackedForward(model.eval(), kernel_type()), batch))


@settings(max_examples=15)
@given(st.lists(SEQUENCES, min_size=3, max_size=3))
def test_grouped_targets_equal_repeated_sources(tiny_bart, groups):
    model = load_seq2seq(tiny_bart)
    sources = [source for source, group in zip(SOURCES, groups, strict=True) for _ in group]
    expected = compute_losses(PaddedForward(model), pack_pairs(sources, [t for group in groups for t in group]))
    for forward in (PaddedForward(model), select_forward(model)):
        assert_close(compute_losses(forward, pack_groups(SOURCES, groups)), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("family", GENERIC_FAMILIES)
@torch.no_grad()
def test_padded_losses_equal_transformers_for_each_family(tmp_path, family):
    model = load_seq2seq(save_summarizer(tmp_path, family))
    expected = [
        model(input_ids=torch.tensor([source]), labels=torch.tensor([target])).loss
        for source, target in zip(SOURCES, TARGETS, strict=True)
    ]
    losses = compute_losses(select_forward(model), pack_pairs(SOURCES, TARGETS)).split(list(map(len, TARGETS)))
    assert_close([target_losses.mean() for target_losses in losses], expected, rtol=1e-4, atol=1e-4)


def raise_unsupported_operator(*args, **kwargs):
    raise RuntimeError("no such operator")


@pytest.mark.parametrize(
    ("kernel", "reason"),
    [(lambda _, query, *args, **kwargs: query, "gives a loss of"), (raise_unsupported_operator, "no such operator")],
)
def test_faulty_kernel_selects_the_reference_and_logs_why(tiny_bart, monkeypatch, caplog, kernel, reason):
    model = load_seq2seq(tiny_bart)
    assert isinstance(select_verified_forward(model, SOURCES, TARGETS), PackedForward)
    monkeypatch.setattr(CpuKernels, "compute_attention", kernel)
    with caplog.at_level(logging.INFO, "faithsum"):
        assert isinstance(select_verified_forward(model, SOURCES, TARGETS), PaddedForward)
    assert reason in caplog.text
    assert isinstance(select_forward(model), PaddedForward)
