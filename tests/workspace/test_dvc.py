"""Behavior that depends on DVC's process and dependency handling."""

import ast
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import faithsum
from faithsum.workspace.input_links import update_input_links
from faithsum.workspace.parameters import load_parameters
from faithsum.workspace.presets import apply_overrides

ROOT = Path(__file__).parents[2]
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def wait_until(condition, timeout_seconds=120):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def run_dvc(*arguments):
    result = subprocess.run(["dvc", *arguments], env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def set_parameters(**changes):
    parameters = YAML().load(Path("params.yaml"))
    apply_overrides(parameters, changes)
    YAML().dump(parameters, Path("params.yaml"))


def replace_pipeline(script):
    Path("stages/example.py").write_text(script)
    stage = {"cmd": "python -m stages.example", "deps": ["stages/example.py"], "outs": ["data/result"]}
    YAML().dump({"stages": {"example": stage}}, Path("dvc.yaml"))


@pytest.fixture(autouse=True)
def enter_workspace(tmp_path, monkeypatch):
    faithsum.init(tmp_path / "workspace")
    monkeypatch.chdir(tmp_path / "workspace")


RESUMABLE_STAGE = """
import time
from pathlib import Path
from faithsum.storage.fingerprints import compute_fingerprint
from faithsum.storage.resume import open_work_directory, write_directory_atomically

with open_work_directory(Path("data/.resume/result"), compute_fingerprint()) as work_directory:
    if not (work_directory / "value").exists():
        with open("computations", "a") as file:
            file.write("x")
        while not Path("release").exists():
            time.sleep(0.05)
        (work_directory / "value").touch()
    with write_directory_atomically(Path("data/result"), work_directory) as directory:
        (directory / "value").touch()
"""


@pytest.mark.parametrize("rerun_waits", [True, False])
def test_rerun_reuses_the_work_of_a_stage_that_outlived_dvc(rerun_waits):
    replace_pipeline(RESUMABLE_STAGE)
    try:
        with subprocess.Popen(["dvc", "repro"], env=ENVIRONMENT) as first_run:
            wait_until(Path("computations").exists)
            first_run.kill()
        if not rerun_waits:
            Path("release").touch()
            wait_until(Path("data/result").exists)
        with (
            Path("log").open("w") as log,
            subprocess.Popen(["dvc", "repro"], env=ENVIRONMENT, stderr=log) as second_run,
        ):
            wait_until(lambda: not rerun_waits or "Waiting for another process" in Path("log").read_text())
            Path("release").touch()
    finally:
        Path("release").touch()
    assert second_run.returncode == 0
    assert Path("computations").read_text() == "x"
    assert Path("data/result/value").exists() and not Path("data/.resume/result").exists()


SLOWLY_SAVING_STAGE = """
import signal, sys, time
from pathlib import Path

assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
if Path("saved").exists():
    sys.exit(Path("data/result").touch())
signals = []
signal.signal(signal.SIGTERM, lambda *_: signals.append(1))
Path("started").touch()
deadline = time.monotonic() + 120
while not signals and time.monotonic() < deadline:
    time.sleep(0.05)
time.sleep(3)
Path("saved").touch()
sys.exit(143)
"""


@pytest.mark.parametrize(("slurm_signal", "is_requeued"), [(signal.SIGUSR1, True), (signal.SIGTERM, False)])
def test_slurm_script_waits_for_the_stage_to_save(tmp_path, slurm_signal, is_requeued):
    replace_pipeline(SLOWLY_SAVING_STAGE)
    Path("run.sbatch").write_text(re.search(r"```bash\n(.*?)```", (ROOT / "docs/clusters.md").read_text(), re.S)[1])
    activate_path = tmp_path / "faithsum-env" / "bin" / "activate"
    activate_path.parent.mkdir(parents=True)
    activate_path.write_text('scontrol() { [ -e saved ] && echo "$@" > scontrol.log; }')
    environment = ENVIRONMENT | {"HOME": str(tmp_path), "SLURM_JOB_ID": "7"}
    with subprocess.Popen(["bash", "run.sbatch"], env=environment) as job:
        wait_until(Path("started").exists)
        job.send_signal(slurm_signal)
    assert job.returncode == 1 and Path("saved").exists()
    assert [path.read_text() for path in Path().glob("scontrol.log")] == ["requeue 7\n"] * is_requeued
    assert subprocess.run(["bash", "run.sbatch"], env=environment).returncode == 0


def test_changed_local_model_reruns_its_stage_and_moved_model_is_relinked(tmp_path):
    pipeline = YAML(typ="safe").load(Path("dvc.yaml"))
    stages = {name: pipeline["stages"][name] for name in ("inputs", "source", "warm_start")}
    stages["warm_start"]["deps"] = [path for path in stages["warm_start"]["deps"] if "${" not in path]
    YAML().dump({"stages": stages}, Path("dvc.yaml"))
    (model_directory := tmp_path / "model").mkdir()
    (model_directory / "weights").write_text("first")
    set_parameters(model={"name": str(model_directory)})
    target = "warm_start@cnndm-0"
    run_dvc("repro", target)
    assert "up to date" in run_dvc("status", "--with-deps", target)
    (model_directory / "weights").write_text("retrained")
    assert f"Running stage '{target}'" in run_dvc("repro", target)
    set_parameters(model={"name": str(model_directory.rename(tmp_path / "moved"))})
    run_dvc("repro", target)
    assert Path("data/inputs/model.name/weights").read_text() == "retrained"


def test_stages_depend_on_the_link_of_each_local_path_that_they_read():
    set_parameters(checkpoint_systems={"other": {"corpus": "xsum", "model": "a/b"}})
    update_input_links(load_parameters())
    pipeline = YAML(typ="safe").load(Path("dvc.yaml"))["stages"]
    # The report prints the model's name, and does not read the model.
    del pipeline["inputs"], pipeline["source"], pipeline["report"]
    link_names = {path.name for path in Path("data/inputs").iterdir()} - {"names.json"}
    for name, stage in pipeline.items():
        stage = stage.get("do", stage)
        keys = [key.replace("${key}", "other") for key in stage.get("params", ()) if key != "checkpoint_systems"]
        expected_links = {link for link in link_names if link in keys or link.split(".")[0] in keys}
        links = {path.split("/")[-1].replace("${key}", "other") for path in stage["deps"] if "data/inputs/" in path}
        assert links == expected_links, name


def test_input_link_tracks_new_directory_and_moved_workspace(tmp_path):
    set_parameters(model={"name": "models/local"})
    link = Path("data/inputs/model.name")
    update_input_links(load_parameters())
    assert link.is_file() and not link.is_symlink()
    Path("models/local").mkdir(parents=True)
    update_input_links(load_parameters())
    moved_workspace = Path.cwd().rename(tmp_path / "moved")
    assert (moved_workspace / link).samefile(moved_workspace / "models/local")
    set_parameters(model={"name": "facebook/bart-base"})
    update_input_links(load_parameters())
    assert not link.is_symlink() and Path("models/local").is_dir()


def test_unsetting_a_file_parameter_preserves_the_linked_file():
    Path("glove.txt").write_text("the 0.5")
    link = Path("data/inputs/ftsum.glove")
    for value, expected_content in (("glove.txt", "the 0.5"), (None, "null\n")):
        set_parameters(ftsum={"glove": value})
        update_input_links(load_parameters())
        assert link.read_text() == expected_content
    assert Path("glove.txt").read_text() == "the 0.5"


def test_only_alignment_training_depends_on_loss_parameters():
    stages = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
    assert [name for name, stage in stages.items() if "loss" in stage.get("do", stage).get("params", ())] == [
        "train_aligned"
    ]


def test_experiment_commits_no_data_that_was_added_after_init():
    rows = [f"Confidential story {index}.,Summary {index}.\n" for index in range(30)]
    Path("exports").mkdir()
    for name in ("exports/train.csv", "système [2] *.csv"):
        Path(name).write_text("document,summary\n" + "".join(rows))
    set_parameters(
        corpora={"xsum": {"data": {"path": "exports", "max_test": None}}},
        file_systems={"vendor": {"corpus": "xsum", "path": str(Path("système [2] *.csv").absolute())}},
    )
    run_dvc("exp", "run", "--name", "trial", "file_system@vendor")
    assert list(Path("data/summaries/xsum/vendor").glob("*.parquet"))
    subprocess.run(["git", "add", "--all"], check=True)
    objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"])
    assert b"file_system@vendor" in objects and b"Confidential story" not in objects


@pytest.mark.parametrize("options", [(), ("--single-item", "download")])
def test_invalid_corpus_name_is_rejected_and_never_run_by_a_shell(options):
    run_dvc("repro", "source")
    corpus = YAML(typ="safe").load(Path("params.yaml"))["corpora"]["xsum"]
    set_parameters(corpora={})
    set_parameters(corpora={"news; touch marker": corpus})
    command = ["dvc", "repro", *(options or ["download"])]
    result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode and "a name must start with a letter" in result.stderr
    assert ("Running stage 'download" in result.stdout) == bool(options)
    assert not Path("marker").exists()


def test_commands_interpolate_no_parameters_and_stage_names_fit_their_scripts():
    for name, definition in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items():
        script_name = re.fullmatch(r"python -m stages\.(\w+)", definition.get("do", definition)["cmd"])[1]
        values = list(definition.get("matrix", ["key"] * ("foreach" in definition)))
        assert values in ([], ["key"], ["corpus", "seed"], ["corpus", "variant", "seed"]), name
        for node in ast.parse((ROOT / "stages" / f"{script_name}.py").read_text()).body:
            if getattr(node, "name", None) == "main" and not node.args.vararg:
                assert len(node.args.args) == 1 + len(values), name


def test_documented_garbage_collection_keeps_the_outputs_of_commits_and_experiments():
    stage = {"cmd": "mkdir -p data && echo model ${seeds[0]} > data/model", "outs": ["data/model"]}
    YAML().dump({"stages": {"example": stage}}, Path("dvc.yaml"))
    run_dvc("repro")
    subprocess.run("git add --all && git commit --quiet --message Run", shell=True, check=True)
    run_dvc("exp", "run", "--temp", "--set-param", "seeds=[1]")
    for seed in (2, 3):
        set_parameters(seeds=[seed])
        run_dvc("repro")
    run_dvc(*re.search(r"^dvc (gc.*)", (ROOT / "docs/guide.md").read_text(), re.M)[1].split(), "--force")
    contents = {path.read_text() for path in Path(".dvc/cache/files").rglob("*") if path.is_file()}
    assert contents == {"model 0\n", "model 1\n", "model 3\n"}
