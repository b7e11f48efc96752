from dataclasses import replace
from typing import get_args

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from faithsum import FaithsumError
from faithsum.annotation.records import HeadlineExample
from faithsum.annotation.settings import FactSettings
from faithsum.decoding.ftsum import generate_headlines
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.ftsum.checkpoint import FTSumCheckpoint, FTSumConfig
from faithsum.models.ftsum.encoders import BiGRU
from faithsum.models.ftsum.glove import load_glove
from faithsum.models.ftsum.settings import FTSumSettings, HeadlineVariant
from faithsum.models.ftsum.vocabulary import build_vocabularies
from faithsum.preprocessing.headlines import compute_fact_statistics
from faithsum.storage.artifacts import write_records
from faithsum.training.loop import TrainingRunSettings
from faithsum.training.settings import TrainSettings
from faithsum.training.tasks.ftsum import FTSumTask, train_headlines

VARIANTS = get_args(HeadlineVariant)
EXAMPLES = [
    HeadlineExample(
        "0",
        "the port of oslo closed on monday , police said",
        "oslo port closes",
        ("port closed", "police said"),
    ),
    HeadlineExample("1", "run !", "run", ()),
    HeadlineExample("2", "the mayor of bern won on monday", "bern mayor wins the vote", ("mayor won on monday",)),
]


def create_config(variant, width=8):
    model = FTSumSettings(embedding_width=width, state_width=width, dropout=0)
    return FTSumConfig(
        variant=variant,
        model=model,
        facts=FactSettings(),
        decode=DecodeSettings(max_length=5, min_length=1, beams=3),
    )


def create_checkpoint(variant):
    torch.manual_seed(0)
    return FTSumCheckpoint.create_untrained(
        create_config(variant), build_vocabularies([EXAMPLES[0], EXAMPLES[1]], 99, 99, 1)
    )


def test_fact_encoding_is_independent_of_other_facts():
    checkpoint = create_checkpoint("ftsum_g")
    examples = [
        replace(EXAMPLES[0], facts=facts) for facts in (("police said",), ("port of oslo", "police said", "run"))
    ]
    source, _ = checkpoint.vocabularies.encode_examples(examples, 200, copy=False)
    states = checkpoint.model.encode_source(source)[0][1].states
    assert_close(states[1, 3:5], states[0, :2])
    assert not torch.allclose(states[1, :2], states[0, :2])


@pytest.mark.parametrize("variant", VARIANTS)
def test_loss_gradients_and_headlines_are_independent_of_padding(variant):
    checkpoint = create_checkpoint(variant)
    task = FTSumTask(checkpoint, [])
    batched_loss, separate_loss = (
        sum(task.compute_loss(batch, diagnose=False)[0] for batch in task.collate_step(EXAMPLES, micro_batches, 0))
        for micro_batches in ([[0, 1, 2]], [[0], [1], [2]])
    )
    assert_close(batched_loss, separate_loss)
    parameters = list(checkpoint.model.parameters())
    assert_close(torch.autograd.grad(batched_loss, parameters), torch.autograd.grad(separate_loss, parameters))
    assert generate_headlines(checkpoint, EXAMPLES) == [generate_headlines(checkpoint, [e])[0] for e in EXAMPLES]


@pytest.mark.parametrize("variant", VARIANTS)
def test_label_log_probs_equal_the_decoding_distribution(variant):
    model = (checkpoint := create_checkpoint(variant)).model
    (batch,) = FTSumTask(checkpoint, []).collate_step(EXAMPLES, [[0, 1, 2]], 0)
    forward_outputs = model.run_teacher_forcing(batch.source, batch.previous_ids)
    all_log_probs = model.compute_log_probs(
        *forward_outputs, max(0, batch.source.sentence_copy_ids.max() + 1 - model.output.out_features)
    )
    assert_close(all_log_probs.exp().sum(-1), torch.ones(batch.labels.shape))
    expected = all_log_probs.gather(-1, batch.labels[..., None]).flatten()[batch.label_positions]
    assert_close(model.compute_label_log_probs(*forward_outputs, batch.labels, batch.label_positions), expected)


@pytest.mark.parametrize("variant", VARIANTS)
def test_static_shapes_change_no_metric_or_gradient(variant, monkeypatch):
    task, results = FTSumTask(create_checkpoint(variant), []), []
    for static_shapes in (False, True):
        loss, metrics = task.compute_loss(
            *task.collate_step(EXAMPLES, [[0, 1, 2]], 0, static_shapes=static_shapes), diagnose=True
        )
        results.append((metrics, torch.autograd.grad(loss, list(task.module.parameters()))))
        monkeypatch.setattr(BiGRU, "forward", BiGRU.run_padded)
    assert_close(*results)


@given(st.lists(st.integers(1, 7), min_size=1, max_size=4))
def test_padded_gru_equals_packed_gru(lengths):
    torch.manual_seed(0)
    encoder, words = BiGRU(3, 4), torch.randn(len(lengths), 7, 3)
    mask = torch.arange(7) < torch.tensor(lengths)[:, None]
    assert_close(encoder.run_padded(words, mask), encoder.run_packed(words, mask))


def test_gated_context_equals_equations_5_to_10():
    model = (checkpoint := create_checkpoint("ftsum_g")).model
    memories, state, context = model.encode_source(
        checkpoint.vocabularies.encode_examples(EXAMPLES[:1], 200, copy=False)[0]
    )
    step = model.run_decoder_step(torch.ones(1, 1, 8), state, context, memories)
    contexts = []
    for attention, memory in zip(model.attentions, memories, strict=True):
        energies = attention.energy((attention.query(step.state[0]) + attention.key(memory.states[0])).tanh())
        contexts.append((energies.softmax(0) * memory.states[0]).sum(0))
    gate = model.gate(torch.cat(contexts)).sigmoid()
    assert_close(step.context[0, 0], gate * contexts[0] + (1 - gate) * contexts[1])


def test_pointer_copies_out_of_vocabulary_name(tmp_path):
    def create_example(name):
        return HeadlineExample(name, f"on monday {name} won the race", f"{name} wins", (f"{name} won race",))

    write_records(tmp_path / "train", HeadlineExample, [create_example(f"name{index}") for index in range(16)])
    settings = TrainSettings(epochs=30, batch_size=16, learning_rate=0.03, validate_every=30, precision="fp32")
    run_settings = TrainingRunSettings(tmp_path / "train", HeadlineExample, settings, 0, tmp_path)
    result = train_headlines(create_config("ftsum_copy", 16), tmp_path / "train", "test", run_settings)
    assert (
        generate_headlines(FTSumCheckpoint.load_checkpoint(result.model), [create_example("okonkwo")])[0][0]
        == "okonkwo wins"
    )


def test_load_glove_sets_matching_rows_and_validates_width(tmp_path):
    checkpoint, path = create_checkpoint("s2s_att"), tmp_path / "glove.txt"
    path.write_text("port 1 2 3 4 5 6 7 8\nabsent 0 0 0 0 0 0 0 0\n")
    assert load_glove(checkpoint, str(path)) == 2
    (row,) = checkpoint.vocabularies.source.encode_words(["port"])
    assert checkpoint.model.source_embedding.weight[row].tolist() == list(range(1, 9))
    path.write_text("port 1 2\n")
    with pytest.raises(FaithsumError, match="2-wide vectors"):
        load_glove(checkpoint, str(path))


def test_fact_statistics_equal_expected_counts():
    statistics = compute_fact_statistics(EXAMPLES, FactSettings())
    assert (statistics["mean_facts"], statistics["mean_fact_words"], statistics["without_facts"]) == (1, 8 / 3, 1)
    assert (statistics["fact_copy_rate"], statistics["sentence_copy_rate"]) == (2 / 8, 6 / 19)


@pytest.mark.parametrize(("variant", "expected"), [("ftsum_g", True), ("ftsum_copy", False)])
def test_only_models_without_pointer_write_unknown_token(variant, expected):
    checkpoint = create_checkpoint(variant)
    unknown_id = checkpoint.vocabularies.target.words.index("<unk>")
    checkpoint.model.output.bias.data[unknown_id] = 20
    assert any("<unk>" in beam for beams in generate_headlines(checkpoint, EXAMPLES) for beam in beams) == expected
