import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import create_synthetic_pair, create_task
from torch.testing import assert_close

from faithsum.alignment.heads import AlignmentHeads
from faithsum.alignment.settings import METHODS, LossSettings
from faithsum.alignment.spans import compute_margin_scale

PAIRS = [create_synthetic_pair(seed, entity_count) for seed, entity_count in enumerate((3, 0, 2, 1, 4))]
LOSS_TERM_NAMES = ("generation", "sentence", "reference")


@pytest.fixture(scope="module")
def dual_task(tiny_bart):
    return create_task(tiny_bart, "dual")


def compute_loss_terms(task, pairs, micro_batch_indices):
    batches = task.collate_step(pairs, micro_batch_indices, epoch=0)
    batch_metrics = [task.compute_loss(batch, diagnose=False)[1] for batch in batches]
    return {name: sum(metrics.get(name, 0) for metrics in batch_metrics) for name in LOSS_TERM_NAMES}


@settings(max_examples=10)
@given(st.permutations(range(5)), st.integers(1, 4))
def test_loss_is_independent_of_padding_and_batch_order(dual_task, order, split_index):
    expected = compute_loss_terms(dual_task, PAIRS, [[index] for index in range(5)])
    split_terms = compute_loss_terms(dual_task, PAIRS, [order[:split_index], order[split_index:]])
    permuted_terms = compute_loss_terms(dual_task, [PAIRS[index] for index in order], [list(range(5))])
    assert_close(split_terms, expected, rtol=1e-5, atol=1e-5)
    assert_close(permuted_terms, expected, rtol=1e-5, atol=1e-5)


def test_losses_match_equations_18_25_and_26(dual_task):
    (batch,) = dual_task.collate_step(PAIRS, [list(range(5))], epoch=0)
    total, metrics = dual_task.compute_loss(batch, diagnose=False)
    encoder = dual_task.module["model"].get_encoder()
    encoder_states = torch.cat([encoder(torch.tensor([pair.source])).last_hidden_state[0] for pair in PAIRS])
    for method, scores in dual_task.heads(encoder_states, batch.entities).items():
        scales = compute_margin_scale(scores.predicted_spans, scores.gold_spans)
        hinge_losses = (scores.negative - scores.positive + 25 * scales).relu()
        entity_indices = batch.entities.triplets[method].entities
        entity_losses = [hinge_losses[entity_indices == index].mean() for index in entity_indices.unique()]
        assert_close(metrics[method], torch.stack(entity_losses).mean())
    assert_close(total, sum(metrics[name] for name in LOSS_TERM_NAMES))


def test_gold_spans_are_document_relative_referent_tokens(dual_task):
    (batch,) = dual_task.collate_step(PAIRS, [[0, 2]], epoch=0)
    expected = [
        [pair.word_start_tokens[4 * entity], pair.word_end_tokens[4 * entity + 1]]
        for pair, entity_count in ((PAIRS[0], 3), (PAIRS[2], 2))
        for entity in range(entity_count)
    ]
    assert batch.entities.spans.tolist() == expected


@pytest.mark.parametrize("variant", list(METHODS))
def test_alignment_gradient_reaches_the_encoder_and_every_head(tiny_bart, variant):
    task = create_task(tiny_bart, variant)
    optimizer = torch.optim.SGD(task.heads.parameters(), lr=1e-3)
    for _ in range(2):  # The span head's initial weights are 0, so its inputs get no gradient in the first step.
        task.module.zero_grad()
        loss_terms = compute_loss_terms(task, PAIRS, [list(range(5))])
        (loss_terms["sentence"] + loss_terms["reference"]).backward()
        optimizer.step()
    gradients = {name: parameter.grad for name, parameter in task.heads.named_parameters()}
    assert [name for name, gradient in gradients.items() if gradient is None or not gradient.any()] == []
    assert task.module["model"].get_encoder().layers[0].fc1.weight.grad.any()
    assert task.module["model"].get_decoder().layers[0].fc1.weight.grad is None


def test_batch_without_triplets_has_only_the_generation_loss(dual_task):
    (batch,) = dual_task.collate_step(PAIRS, [[1, 3]], epoch=0)
    loss, metrics = dual_task.compute_loss(batch, diagnose=True)
    assert set(metrics) == {"generation", "generation_gradient"}
    assert loss == metrics["generation"] > 0


def test_non_adaptive_margin_has_lambda_1(tiny_bart):
    task = create_task(tiny_bart, "dual", adaptive=False)
    _, metrics = task.compute_loss(task.collate_step(PAIRS, [[0]], epoch=0)[0], diagnose=True)
    assert metrics["lambda_min"] == metrics["lambda_max"] == 1


def test_head_parameter_count_is_close_to_the_papers():
    heads = AlignmentHeads(768, 1024, METHODS["dual"], LossSettings())
    assert 6e6 <= sum(parameter.numel() for parameter in heads.parameters()) <= 13e6
