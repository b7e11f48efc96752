"""The errors that stop a stage with one message and no traceback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tiny import create_synthetic_pair, train_model

from faithsum.errors import FaithsumError, report_user_errors
from faithsum.preprocessing.records import MappedPair
from faithsum.storage.artifacts import write_records
from faithsum.training.loop import TrainingRunSettings
from faithsum.training.settings import TrainSettings
from faithsum.workspace.parameters import load_parameters
from faithsum.workspace.stage import run_stage

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "message"),
    [
        ("base_margin: 25", "base_margn: 25", "loss.base_margn: no such parameter"),
        ("base_margin: 25", "base_margin: .nan", "loss.base_margin: Input should be a finite number"),
        ("  - dual", "  - duel", "'e_sent', 'e_ref', 'dual' or 'dual_plus', not 'duel'"),
        ("name: facebook/bart-base", "name: facebook/absent", 'Cannot load the model "facebook/absent"'),
    ],
)
def test_invalid_parameter_or_unreachable_hub_stops_annotate_stage(tmp_path, valid_text, invalid_text, message):
    (tmp_path / "params.yaml").write_text((ROOT / "params.yaml").read_text().replace(valid_text, invalid_text))
    # A bound socket that does not listen refuses every connection.
    with socket.socket() as hub_socket:
        hub_socket.bind(("127.0.0.1", 0))
        environment = {"HF_ENDPOINT": f"http://127.0.0.1:{hub_socket.getsockname()[1]}", "PYTHONPATH": str(ROOT)}
        command = [sys.executable, "-m", "stages.annotate", "cnndm"]
        process = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
    assert process.returncode == 1 and message in process.stderr and "Traceback" not in process.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_disk_is_reported_and_leaves_no_partial_checkpoint(tiny_bart, tmp_path, monkeypatch):
    write_records(tmp_path / "train", MappedPair, [create_synthetic_pair(seed) for seed in range(8)])
    run_settings = TrainingRunSettings(
        tmp_path / "train", MappedPair, TrainSettings(precision="fp32"), 0, tmp_path, checkpoint_seconds=0
    )
    save = torch.save

    def save_to_full_disk(state, file):
        with Path("/dev/full").open("wb") as full_device:
            save(state, full_device)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="the disk is full"), report_user_errors():
        patch.setattr(torch, "save", save_to_full_disk)
        train_model(tiny_bart, None, run_settings)
    assert [*tmp_path.glob("checkpoint*"), *tmp_path.glob("*.partial")] == []
    assert train_model(tiny_bart, None, run_settings).counts["steps"] == 2


@pytest.mark.parametrize("name", ["my-news", "my news", "2024", '"news\\n"', "../news", "actualités"])
def test_invalid_corpus_name_error_states_the_rule(tmp_path, name):
    (tmp_path / "params.yaml").write_text((ROOT / "params.yaml").read_text().replace("  xsum:", f"  {name}:"))
    with pytest.raises(FaithsumError, match=r"(?s)corpora\..*: a name must start with a letter.*'my_news', not"):
        load_parameters(tmp_path / "params.yaml")


@pytest.mark.parametrize(
    ("stage_name", "expected"),
    [("report", ()), ("lead@my_news", ("my_news",)), ("../dvc.yaml:train@a-dual_plus-10", ("a", "dual_plus", "10"))],
)
def test_script_receives_the_values_in_its_stage_name(tmp_path, monkeypatch, stage_name, expected):
    (tmp_path / "params.yaml").write_text((ROOT / "params.yaml").read_text())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["script.py"])
    monkeypatch.setenv("DVC_STAGE", stage_name)
    calls = []
    run_stage(lambda _, *arguments: calls.append(arguments))
    assert calls == [expected]
