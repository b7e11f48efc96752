"""The pipeline as users run it: installed in a new environment, on a local file, with tiny models."""

import csv
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from ruamel.yaml import YAML

from faithsum.workspace.presets import apply_overrides

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


@dataclass
class Workspace:
    directory: Path
    environment: dict

    def run_command(self, *command):
        process = subprocess.run(command, cwd=self.directory, env=self.environment, capture_output=True, text=True)
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout + process.stderr

    def set_parameters(self, **changes):
        parameters = YAML().load(self.directory / "params.yaml")
        apply_overrides(parameters, changes)
        YAML().dump(parameters, self.directory / "params.yaml")

    def kill_repro_after_save(self, pattern):
        """Start `dvc repro`, and `kill -9` it and its stage as soon as that stage has saved some work."""
        with subprocess.Popen(
            ["dvc", "repro"], cwd=self.directory, env=self.environment, start_new_session=True
        ) as dvc:
            while not (saved_paths := list((self.directory / "data" / ".resume").glob(pattern))):
                assert dvc.poll() is None, f"{pattern} never appeared"
                time.sleep(0.005)
            children = psutil.Process(dvc.pid).children(recursive=True)
            os.killpg(dvc.pid, signal.SIGKILL)
        _, running_children = psutil.wait_procs(children, timeout=5)
        assert [child for child in running_children if child.status() != psutil.STATUS_ZOMBIE] == []
        assert saved_paths[0].exists()

    def read_output_hashes(self):
        """Return DVC's hash of every output."""
        stages = YAML(typ="safe").load(self.directory / "dvc.lock")["stages"]
        return {output["path"]: output["md5"] for stage in stages.values() for output in stage["outs"]}


@pytest.fixture(scope="module")
def news_file(tmp_path_factory):
    """Write a CSV as Excel does in many European locales, with a byte order mark and semicolons."""
    path, choose = tmp_path_factory.mktemp("corpus") / "News.csv", random.Random(0).choice
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([["Export of all stories", ""], ["Article", "Abstract"], ["", "No text."]])
        for boat_count in range(170):
            woman, man = choose(["Mary Smith", "Susan Jones"]), choose(["Tom Reed", "Paul Weber"])
            text = f"{woman} sold {boat_count} boats.\nShe was glad. {man} came. He paid."
            writer.writerow([text, f"{woman} sold {boat_count} boats."])
    return path


@pytest.fixture(scope="module")
def create_workspace(tmp_path_factory, news_file, tiny_bart, tiny_settings):
    def install_and_initialize(requirement):
        home = tmp_path_factory.mktemp("user")
        subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, home / "env"], check=True)
        subprocess.run([UV, "pip", "install", "--quiet", "--python", home / "env", requirement], check=True)
        environment = os.environ | {"PATH": f"{home}/env/bin{os.pathsep}{os.environ['PATH']}"}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        Workspace(home, environment).run_command("faithsum", "init", "run", "--data", news_file)
        workspace = Workspace(home / "run", environment)
        workspace.set_parameters(
            corpora={"news": {"data": {"test_share": 0.2}}},
            model={"name": tiny_bart},
            train={"epochs": 1},
            loss={"head_width": 12},
            score={"nli_model": tiny_settings.nli_model, "conv_weights": tiny_settings.conv_weights},
            variants=["dual", "dual_plus"],
            guarded=[],
            check={"enabled": False},
            cluster={"checkpoint_seconds": 0},
        )
        return workspace

    return install_and_initialize


@pytest.fixture(scope="module")
def completed_workspace(create_workspace, tmp_path_factory):
    wheel_directory = tmp_path_factory.mktemp("wheel")
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", wheel_directory, ROOT], check=True)
    workspace = create_workspace(f"faithsum[ray] @ {next(wheel_directory.glob('*.whl')).as_uri()}")
    workspace.log = workspace.run_command("dvc", "repro")
    workspace.run_command("git", "add", "--all")
    workspace.run_command("git", "commit", "--message", "Run")
    workspace.initial_hashes = workspace.read_output_hashes()
    return workspace


def test_wheel_runs_pipeline_on_local_file(completed_workspace):
    metrics = json.loads((completed_workspace.directory / "metrics" / "news.json").read_text())
    assert set(metrics["systems"]) == {"baseline", "dual", "dual_plus", "reference"}
    assert sum(metrics["counts"]["corpus"]["dropped"].values()) == 1
    assert metrics["systems"]["dual"]["training"]["dual-0"]["heads"]["after"]["reference_triplets"] > 0
    assert metrics["systems"]["dual_plus"]["probe"]["swaps"] > 0
    assert (
        "Estimated time" in completed_workspace.log
        and "faithsum summarize FILE --model data/models/news/" in completed_workspace.log
    )
    assert len(list((completed_workspace.directory / "reports" / "tables").glob("table_*.md"))) == 15
    assert "Mary Smith" not in completed_workspace.run_command("git", "log", "--patch")
    assert "Running stage" not in completed_workspace.run_command("dvc", "repro")


def test_git_install_killed_three_times_reproduces_outputs(create_workspace, completed_workspace, tmp_path):
    files = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT)
    git = ["git", "--git-dir", tmp_path / ".git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    subprocess.run(
        [*git, "update-index", "--add", "--remove", "-z", "--stdin"],
        input=files,
        cwd=ROOT,
        check=True,
        env=os.environ | {"GIT_WORK_TREE": str(ROOT)},
    )
    subprocess.run([*git, "commit", "--quiet", "--message", "Snapshot"], cwd=tmp_path, check=True)
    workspace = create_workspace(f"git+{tmp_path.as_uri()}")
    for pattern, output in (
        ("models--news--dual-0/*/checkpoint.pt", "models/news/dual-0"),
        ("summaries--news--dual-0/*/rows-0-*.parquet", "summaries/news/dual-0"),
        ("scores--*/*/rows-[1-9]*.parquet", "scores/news"),
    ):
        workspace.kill_repro_after_save(pattern)
        assert not (workspace.directory / "data" / output).exists()
    log = workspace.run_command("dvc", "repro")
    assert "Scoring:   0%" not in log and "Scoring" in log
    assert workspace.read_output_hashes() == completed_workspace.initial_hashes
    assert [path for path in (workspace.directory / "data" / ".resume").iterdir() if path.suffix != ".lock"] == []


@pytest.mark.parametrize("mode", ["--temp", "--queue"])
def test_experiment_runs_its_source_copy_and_resolves_data_path(completed_workspace, mode):
    source = completed_workspace.directory / "src" / "faithsum" / "corpus" / "prepare.py"
    marker_path, original = completed_workspace.directory.parent / f"ran{mode}", source.read_text()
    source.write_text(f"{original}\nopen({str(marker_path)!r}, 'w').write(__file__)\n")
    try:
        completed_workspace.run_command("dvc", "exp", "run", mode, "download")
    finally:
        source.write_text(original)
    if mode == "--queue":
        completed_workspace.run_command("dvc", "exp", "run", "--run-all")
        assert "Success" in completed_workspace.run_command("dvc", "queue", "status")
    assert ".dvc/tmp/exps" in marker_path.read_text()


def test_ray_outputs_equal_single_process_outputs(completed_workspace):
    completed_workspace.set_parameters(cluster={"ray_address": "local"})
    shutil.rmtree(completed_workspace.directory / "data" / ".cache")
    stages = ["annotate@news", "generate_aligned@news-dual-0", "score@news"]
    log = completed_workspace.run_command("dvc", "repro", "--force", "--single-item", *stages)
    completed_workspace.set_parameters(cluster={"ray_address": None})
    assert log.count("Running stage") == 3
    assert completed_workspace.read_output_hashes() == completed_workspace.initial_hashes
