"""Which changes keep a checkpoint or finished chunks, and which warnings the other changes cause."""

import os
import signal
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import create_synthetic_pair, create_task

from faithsum.corpus.records import Example, Summary
from faithsum.preprocessing.records import MappedPair
from faithsum.runtime import sharding
from faithsum.runtime.cluster import ClusterSettings
from faithsum.storage.artifacts import read_json, read_records, write_records
from faithsum.storage.fingerprints import Fingerprint, compute_fingerprint, describe_changes
from faithsum.storage.resume import open_work_directory, write_directory_atomically
from faithsum.training.loop import TrainingLoop
from faithsum.training.settings import TrainSettings
from faithsum.workspace.layout import COUNTS_FILE, Layout, Run
from faithsum.workspace.summaries import generate_summaries
from faithsum.workspace.training import TrainingRun, train_and_save_model

LAYOUT = Layout("news")
EXAMPLES = [Example(f"e{index}", f"Ann won {index} cups.", f"Ann won {index}.") for index in range(6)]


@pytest.fixture(autouse=True)
def enter_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_records(LAYOUT.corpus / "test", Example, EXAMPLES)


@pytest.fixture
def run_training(tiny_bart):
    """Return a function that trains up to `stop_step` of 4 steps, and returns the steps that it ran."""
    example_directory = LAYOUT.mapped / "train"
    write_records(example_directory, MappedPair, [create_synthetic_pair(seed) for seed in range(16)])

    def run_until_step(stop_step=None, **changes):
        steps = []

        def train_model(description, run_settings):
            loop = TrainingLoop(create_task(tiny_bart), run_settings)
            run_step = loop.step_runner.run_step

            def record_step(step_index, *arguments, **options):
                steps.append(step_index)
                if step_index == stop_step:
                    os.kill(os.getpid(), signal.SIGTERM)
                return run_step(step_index, *arguments, **options)

            loop.step_runner.run_step = record_step
            return loop.run_training(description)

        settings = TrainSettings(**{"precision": "fp32"} | changes)
        training_run = TrainingRun(
            LAYOUT, "baseline", 0, example_directory, MappedPair, settings, (example_directory,), ""
        )
        with suppress(SystemExit):
            train_and_save_model(training_run, partial(train_model), ClusterSettings())
        return steps

    return run_until_step


def test_operational_settings_keep_the_checkpoint(run_training):
    assert run_training(stop_step=2) == [1, 2]
    assert run_training(max_tokens=16, log_every=1, precision="bf16") == [3, 4]
    assert read_json(LAYOUT.get_training_directory("baseline-0") / COUNTS_FILE)["precision"] == "fp32+bf16"


def test_changed_setting_is_named_and_reverting_it_resumes(run_training, caplog):
    run_training(stop_step=2)
    assert run_training(stop_step=1, learning_rate=0.25) == [1]
    assert "train.learning_rate changed from 5e-05 to 0.25" in caplog.text
    assert "Deleting" not in caplog.text
    assert run_training() == [3, 4]
    assert "Deleting the saved work" in caplog.text and "from 0.25 to 5e-05" in caplog.text
    assert list(Path("data/.resume").glob("*/")) == []


def test_changed_examples_are_named_and_not_resumed(run_training, caplog):
    run_training(stop_step=2)
    write_records(LAYOUT.mapped / "train", MappedPair, [create_synthetic_pair(seed) for seed in range(1, 17)])
    assert run_training() == [1, 2, 3, 4]
    assert "the content of data/mapped/news/train changed" in caplog.text


def test_training_that_finished_without_dvc_is_saved_again_without_steps(run_training, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("faithsum.storage.resume._is_orphaned_stage", lambda: True)
        assert run_training() == [1, 2, 3, 4]
    weights_path = LAYOUT.get_model_directory("baseline-0") / "model.safetensors"
    expected_weights = weights_path.read_bytes()
    weights_path.unlink()
    assert run_training() == []
    assert weights_path.read_bytes() == expected_weights
    assert run_training() == [1, 2, 3, 4]


def test_only_the_latest_superseded_work_is_kept(caplog):
    state_directory, output = Path("state"), Path("output")
    for margin in (10, 25, 50):
        fingerprint = compute_fingerprint(margin=margin)
        with (
            pytest.raises(KeyboardInterrupt),
            open_work_directory(state_directory, fingerprint) as work_directory,
            write_directory_atomically(output, work_directory),
        ):
            assert not (work_directory / "checkpoint").exists()
            (work_directory / "checkpoint").write_text(str(margin))
            raise KeyboardInterrupt
        os.utime(work_directory, (margin, margin))
    assert sorted(path.read_text() for path in state_directory.rglob("checkpoint")) == ["25", "50"]
    assert (
        f"Deleting the saved work in {state_directory / compute_fingerprint(margin=10)}: margin changed from 10 to 50"
        in caplog.text
    )
    assert not output.exists()


COMPONENTS = st.dictionaries(st.sampled_from(["alpha", "beta", "gamma"]), st.sampled_from("012"))


@given(COMPONENTS, COMPONENTS)
def test_description_names_exactly_the_changed_components(previous, current):
    expected_names = {name for name, _ in previous.items() ^ current.items()}
    assert set(describe_changes(previous, current).split()) & {"alpha", "beta", "gamma"} == expected_names
    are_equal = Fingerprint.from_components(previous) == Fingerprint.from_components(current)
    assert are_equal == (list(previous.items()) == list(current.items()))


@pytest.mark.parametrize(("changed_directory", "expected_start"), [(None, 4), ("model", 0), ("guard_model", 0)])
def test_generation_resumes_with_another_chunk_size_unless_a_model_changed(changed_directory, expected_start):
    processed_ids = []

    def summarize_examples(examples):
        if examples[0].id == "e4" and not is_resumed:
            raise KeyboardInterrupt
        processed_ids.extend(example.id for example in examples)
        return [Summary(example.id, "", False) for example in examples]

    for name in ("model", "guard_model"):
        Path(name).mkdir()
    worker, output = partial(lambda name: nullcontext(summarize_examples), "model"), LAYOUT.get_summary_directory("run")
    generate = partial(generate_summaries, worker, LAYOUT.corpus / "test", Example, output, ClusterSettings())
    is_resumed = False
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("faithsum.workspace.summaries.select_device", lambda: SimpleNamespace(type="cpu"))
        with pytest.raises(KeyboardInterrupt):
            generate(cpu_chunk_size=2, other_models=["guard_model"])
    if changed_directory:
        Path(changed_directory, "weights").write_text("retrained")
    is_resumed = True
    generate(cpu_chunk_size=3, other_models=["guard_model"])
    assert processed_ids[4:] == [example.id for example in EXAMPLES[expected_start:]]
    assert [summary.id for summary in read_records(output, Summary)] == [example.id for example in EXAMPLES]


def test_scoring_on_other_hardware_keeps_its_chunks_and_their_precision(tiny_settings, monkeypatch):
    write_records(
        LAYOUT.get_summary_directory("copy"), Summary, [Summary(row.id, row.summary, False) for row in EXAMPLES]
    )
    settings = tiny_settings.model_copy(update={"precision": "auto"})
    parameters = SimpleNamespace(
        score=settings, cluster=ClusterSettings(), list_runs=lambda _: [Run("copy", "copy", None)]
    )
    run_stage = partial(run_path(str(Path(__file__).parents[2] / "stages" / "score.py"))["main"], parameters, "news")
    written_names, write_shard = [], sharding.write_shard

    def write_and_interrupt_once(path, *arguments):
        write_shard(path, *arguments)
        written_names.append(path.stem)
        if len(written_names) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(sharding, "write_shard", write_and_interrupt_once)
    for precision, summary_count in (("fp32", 4), ("bf16", 8)):
        monkeypatch.setattr("faithsum.scoring.plan.resolve_precision", lambda _, value=precision: value)
        monkeypatch.setattr("faithsum.scoring.runs.compute_summary_chunk_size", lambda _, value=summary_count: value)
        with suppress(KeyboardInterrupt):
            run_stage()
    assert written_names == ["rows-0-2", "rows-2-6"]
    assert "precision:fp32" in read_json(LAYOUT.scores / COUNTS_FILE)["signature"]
