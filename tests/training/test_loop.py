import multiprocessing
import os
import signal
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from rank_failures import fail_on_rank_one, train_until_sigterm, train_with_full_disk
from safetensors.torch import load_file
from tiny import create_synthetic_pair, create_task, save_summarizer, train_model
from torch.testing import assert_close

from faithsum import FaithsumError
from faithsum.errors import report_user_errors
from faithsum.preprocessing.records import MappedPair
from faithsum.storage.artifacts import write_records
from faithsum.training.data_order import iterate_epoch_steps
from faithsum.training.launch import run_on_processes
from faithsum.training.loop import TrainingLoop, TrainingRunSettings, _StepTimer
from faithsum.training.settings import TrainSettings


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    write_records(directory, MappedPair, [create_synthetic_pair(seed, entities=seed % 4) for seed in range(13)])
    return directory


@pytest.fixture(scope="module")
def bart_with_dropout(tmp_path_factory):
    return save_summarizer(tmp_path_factory.mktemp("dropout"), dropout=0.1)


@pytest.fixture
def create_run_settings(example_directory, tmp_path_factory):
    def create_settings(**changes):
        defaults = {
            "epochs": 2,
            "learning_rate": 1e-3,
            "log_every": 1,
            "precision": "fp32",
            "validate_every": 99,
        }
        return TrainingRunSettings(
            example_directory, MappedPair, TrainSettings(**defaults | changes), 0, tmp_path_factory.mktemp("work")
        )

    return create_settings


def load_weights(result):
    return load_file(result.model / "model.safetensors")


def get_losses(result):
    return [row["loss"] for row in result.steps]


@settings(max_examples=15)
@given(st.integers(1, 14), st.integers(0, 9))
def test_epoch_contains_every_example_once(example_directory, batch_size, seed):
    steps = list(
        iterate_epoch_steps(example_directory, MappedPair, lambda pair: len(pair.source), batch_size, seed, epoch=0)
    )
    assert sorted(pair.id for step in steps for pair in step) == sorted(f"pair-{index}" for index in range(13))
    assert len(steps) == -(-13 // batch_size)


def test_dual_with_zero_loss_weights_equals_the_baseline(bart_with_dropout, create_run_settings):
    baseline = TrainingLoop(create_task(bart_with_dropout), create_run_settings()).run_training("baseline")
    task = create_task(bart_with_dropout, "dual", sentence_weight=0, reference_weight=0)
    zero_weighted = TrainingLoop(task, create_run_settings()).run_training("zero")
    assert_close(load_weights(zero_weighted), load_weights(baseline), rtol=0, atol=0)
    assert get_losses(train_model(bart_with_dropout, "dual", create_run_settings())) != get_losses(baseline)


@pytest.mark.parametrize("family", ["bart", "pegasus", "t5"])
def test_training_reduces_the_loss_and_exports_a_transformers_checkpoint(tmp_path, create_run_settings, family):
    from transformers import AutoModelForSeq2SeqLM

    model = save_summarizer(tmp_path, family)
    result = train_model(model, "dual", create_run_settings(epochs=8, batch_size=13, learning_rate=1e-2))
    assert result.steps[-1]["generation"] < result.steps[0]["generation"] - 0.2
    result.write_model(tmp_path / "out", "title", "about")
    loaded_model, loading_info = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "out", output_loading_info=True)
    assert not any(loading_info.values())
    assert loaded_model.generation_config.max_length == 8
    assert "faithsum summarize" in (tmp_path / "out" / "README.md").read_text()


def test_training_without_entities_reduces_the_loss(tiny_bart, create_run_settings, tmp_path):
    write_records(tmp_path, MappedPair, [create_synthetic_pair(seed, entities=0) for seed in range(4)])
    result = train_model(tiny_bart, "dual", replace(create_run_settings(epochs=4), example_directory=tmp_path))
    assert get_losses(result)[-1] < get_losses(result)[0]


def test_loss_is_independent_of_micro_batch_size(tiny_bart, create_run_settings):
    expected, actual = (train_model(tiny_bart, "dual", create_run_settings(max_tokens=limit)) for limit in (4096, 1))
    assert get_losses(actual) == pytest.approx(get_losses(expected), rel=1e-4)


def test_loss_is_independent_of_process_count(tiny_bart, create_run_settings):
    """One step has a single example, and some batches have no entities."""
    expected, actual = (
        run_on_processes(partial(train_model, tiny_bart, "dual", create_run_settings()), count) for count in (1, 2)
    )
    assert get_losses(actual) == pytest.approx(get_losses(expected), rel=1e-4)
    assert actual.validations == expected.validations


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_disk_on_rank_zero_ends_all_ranks_with_one_message(tiny_bart, create_run_settings, capfd):
    run_settings = replace(create_run_settings(), checkpoint_seconds=0)
    with pytest.raises(SystemExit, match="the disk is full"), report_user_errors():
        run_on_processes(partial(train_with_full_disk, tiny_bart, run_settings), 2)
    assert multiprocessing.active_children() == []
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("failure", "error_type", "message"),
    [("kill", FaithsumError, "rank 1 was killed"), ("raise", RuntimeError, "(?s)rank 1 failed.*unexpected value")],
)
def test_failure_on_rank_one_ends_all_ranks(failure, error_type, message):
    with pytest.raises(error_type, match=message):
        run_on_processes(partial(fail_on_rank_one, failure), 2)
    assert multiprocessing.active_children() == []


def test_sigterm_to_the_launcher_saves_the_current_step(tiny_bart, create_run_settings):
    run_settings = create_run_settings(log_every=100)
    with pytest.raises(SystemExit) as exit_info:
        run_on_processes(partial(train_until_sigterm, tiny_bart, run_settings, 3), 2)
    assert exit_info.value.code == 143
    assert TrainingLoop(create_task(tiny_bart), run_settings).progress.step == 3


@pytest.mark.parametrize(("signal_step", "expected_validations"), [(5, [2, 4]), (6, [2, 4]), (8, [2, 4, 6])])
def test_sigterm_saves_before_validation_and_resumed_run_is_identical(
    bart_with_dropout, create_run_settings, signal_step, expected_validations
):
    run_settings, task = create_run_settings(validate_every=2), create_task(bart_with_dropout, "dual")
    call_indices, compute_loss = iter(range(1, 99)), task.compute_loss

    def compute_loss_with_signal(batch, diagnose):
        if next(call_indices) == signal_step:
            os.kill(os.getpid(), signal.SIGTERM)
        return compute_loss(batch, diagnose=diagnose)

    task.compute_loss = compute_loss_with_signal
    with pytest.raises(SystemExit) as exit_info:
        TrainingLoop(task, run_settings).run_training("first")
    assert exit_info.value.code == 143
    resumed = TrainingLoop(create_task(bart_with_dropout, "dual"), run_settings)
    assert resumed.progress.step == signal_step
    assert [row["step"] for row in resumed.progress.validations] == expected_validations
    result = resumed.run_training("second")
    expected = train_model(bart_with_dropout, "dual", create_run_settings(validate_every=2))
    assert (result.steps, result.counts) == (expected.steps, expected.counts)
    assert_close(load_weights(result), load_weights(expected), rtol=0, atol=0)


def test_time_estimate_excludes_warm_up_steps(monkeypatch):
    step_end_times = [100, 125, 131, *range(133, 200, 2)]
    monkeypatch.setattr("faithsum.training.loop.time", SimpleNamespace(monotonic=iter(step_end_times).__next__))
    timer = _StepTimer(warm_up_seconds=30)
    assert [seconds for _ in step_end_times if (seconds := timer.record_step())] == [2]


def test_early_stopping_keeps_the_best_model(tiny_bart, create_run_settings):
    task, scores, weight_snapshots = create_task(tiny_bart), iter([1, 3, 2, 3, 1, 0, 9]), []

    def run_validation(distributed_map):
        weight_snapshots.append(task.model.lm_head.weight.detach().clone())
        return next(scores), {}

    task.run_validation = run_validation
    result = TrainingLoop(task, create_run_settings(validate_every=1)).run_training("test")
    assert (result.counts["best_step"], result.counts["steps"]) == (2, 6)
    assert torch.equal(load_weights(result)["model.shared.weight"], weight_snapshots[1])


def test_learning_rate_decays_linearly(tiny_bart, create_run_settings):
    loop = TrainingLoop(create_task(tiny_bart), create_run_settings())
    loop.run_training("test")
    assert loop.step_runner.optimizer.param_groups[0]["lr"] == pytest.approx(1e-3 / 8)


def test_non_finite_loss_raises_without_saving(tiny_bart, create_run_settings):
    run_settings = replace(create_run_settings(learning_rate=1e30, log_every=50), checkpoint_seconds=1e9)
    with pytest.raises(FaithsumError, match=r"NaN or infinite.*Lower `learning_rate` \(1e\+30\)"):
        train_model(tiny_bart, None, run_settings)
    assert list(run_settings.work_directory.iterdir()) == []
