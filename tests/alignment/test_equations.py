import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from tiny import create_synthetic_pair
from torch.nn import functional
from torch.testing import assert_close

from faithsum.alignment.m3cnn import BIN_COUNTS, M3CNN, pack_word_sequences
from faithsum.alignment.ranking import ComplExScore, CosineScore, compute_adaptive_margin_loss
from faithsum.alignment.sampling import build_reference_clusters, build_sentence_clusters, sample_triplets
from faithsum.alignment.spans import (
    SpanHead,
    compute_best_constant_scale,
    compute_margin_scale,
    compute_span_diou,
    compute_span_iou,
)
from faithsum.alignment.super_tokens import SuperNodes, build_mention_graph, build_word_graph


def create_tensor(*values):
    return torch.tensor(values, dtype=torch.float32)


@pytest.mark.parametrize(
    ("predicted", "gold", "iou", "diou"),
    [
        ((2, 6), (4, 10), 2 / 8, 2 / 8 - 3**2 / 8**2),
        ((6, 2), (4, 10), 2 / 8, 2 / 8 - 3**2 / 8**2),
        ((7, 8), (7, 8), 1, 1),
        ((0, 0), (500, 502), 0, -(501**2) / 502**2),
        ((600, 400), (499, 501), 2 / 200, 2 / 200),
    ],
)
def test_span_iou_diou_and_margin_scale_match_equations_13_to_16(predicted, gold, iou, diou):
    assert compute_span_iou(create_tensor(predicted), create_tensor(gold)).item() == pytest.approx(iou, abs=1e-5)
    assert compute_span_diou(create_tensor(predicted), create_tensor(gold)).item() == pytest.approx(diou, abs=1e-5)
    assert compute_margin_scale(create_tensor(predicted), create_tensor(gold)).item() == pytest.approx(
        2 - diou, abs=1e-5
    )


@given(st.tuples(*[st.floats(0, 1024, width=32)] * 4))
def test_unclamped_margin_scale_is_between_1_and_3(endpoints):
    predicted = create_tensor(endpoints[:2]).requires_grad_()
    scale = 2 - compute_span_diou(predicted, create_tensor(endpoints[2:]))
    scale.backward()
    assert 1 - 1e-5 <= scale.item() <= 3 + 1e-5
    assert predicted.grad.isfinite().all()


def test_span_head_resolves_large_positions_under_bf16_autocast():
    head = SpanHead(4, 1024)
    head.linear.bias.data = create_tensor(1001, 1002) / 1024
    with torch.autocast("cpu", torch.bfloat16):
        predicted = head(torch.ones(2, 4, dtype=torch.bfloat16))
        scales = compute_margin_scale(predicted, torch.tensor([[1001, 1002], [1000, 1001]]))
    assert_close(scales, create_tensor(1, 2.25))


def test_best_constant_scale_is_1_only_for_identical_gold_spans():
    assert compute_best_constant_scale(torch.tensor([[3, 5]] * 4), 256) == pytest.approx(1)
    assert compute_best_constant_scale(torch.tensor([[3, 5], [200, 202]]), 256) == pytest.approx(1.97, abs=0.03)


def test_adaptive_margin_loss_matches_equation_3():
    loss = compute_adaptive_margin_loss(
        create_tensor(0.5, 9), create_tensor(0.25, 1), create_tensor(2, 3), create_tensor(0.5, 1)
    )
    assert loss.item() == 0.5 * (0.25 - 0.5 + 2)
    assert compute_adaptive_margin_loss(*[create_tensor()] * 4).item() == 0


def test_cosine_score_matches_equation_17():
    assert CosineScore(2)(create_tensor((3, 4)), create_tensor((4, 3))).item() == pytest.approx(2 * 24 / 25)


def test_complex_score_matches_equation_24_for_real_and_imaginary_relations():
    score, first, second = ComplExScore(2), create_tensor((1, 2)), create_tensor((3, 5))
    assert score(first, second).item() == score(second, first).item() == ((1 + 2j) * (3 - 5j)).real
    score.relation.data = create_tensor(0, 1)
    assert score(first, second).item() == -score(second, first).item() == ((1 + 2j) * 1j * (3 - 5j)).real


def test_clusters_match_equations_4_and_19():
    pair = create_synthetic_pair(0, entities=2)
    assert [np.flatnonzero(row).tolist() for row in build_sentence_clusters(pair)] == [[0, 2], [1, 3]]
    assert [np.flatnonzero(row).tolist() for row in build_reference_clusters(pair)] == [[1, 2], [4, 5]]


@given(arrays(bool, st.tuples(st.integers(0, 5), st.integers(0, 6))), st.integers(0, 99))
def test_sampled_negatives_are_positives_of_other_entities_only(clusters, seed):
    triplets = sample_triplets(clusters, np.random.default_rng(seed))
    for entity, _, negative in triplets:
        assert clusters[:, negative].any() and not clusters[entity, negative]
    expected = {
        (entity, positive) for entity, positive in np.argwhere(clusters) if (clusters.any(0) & ~clusters[entity]).any()
    }
    assert {(entity, positive) for entity, positive, _ in triplets} == expected


def test_super_nodes_match_equations_27_to_29():
    layer, tokens = SuperNodes(6), torch.randn(5, 6)
    message, edge = layer.convolution.lin_msg, layer.convolution.lin_edge
    expected = [
        tokens[start]
        + sum(message(tokens[index]) + edge(layer.distances.weight[index - start]) for index in range(start, end))
        for start, end in ((1, 4), (4, 5))
    ]
    assert_close(layer(tokens, build_word_graph(np.array([1, 4]), np.array([4, 5]))), torch.stack(expected))


def test_mention_graph_connects_words_within_two_of_the_head():
    graph = build_mention_graph(np.array([0, 10]), np.array([9, 12]), np.array([4, 11]))
    assert graph.edges.tolist() == [[2, 3, 4, 5, 6, 10, 11], [0, 0, 0, 0, 0, 1, 1]]


@given(st.lists(st.integers(1, 40), min_size=1, max_size=4))
def test_packed_m3cnn_matches_equation_8_on_each_sequence(lengths):
    torch.manual_seed(0)
    cnn, words = M3CNN(6), torch.randn(sum(lengths), 6)
    expected = []
    for sequence in words.split(lengths):
        states = sequence.T[None]
        for block, bin_count in zip(cnn.blocks, BIN_COUNTS, strict=True):
            states = torch.cat([kernel(states) for kernel in block.kernels], dim=1).relu()
            states = functional.adaptive_max_pool1d(states, bin_count)
        expected.append(cnn.output(states[0, :, 0]))
    sequences = pack_word_sequences(np.arange(len(words)), np.repeat(np.arange(len(lengths)), lengths))
    assert_close(cnn(words, sequences), torch.stack(expected))
