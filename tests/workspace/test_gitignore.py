"""The patterns that keep users' data out of git, checked with git and with DVC's own implementation."""

import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scmrepo.git import Git

from faithsum.workspace.gitignore import GITIGNORE, ignore_data_paths
from faithsum.workspace.parameters import FileSystem, load_parameters

PARAMETERS = load_parameters(Path(__file__).parents[2] / "params.yaml")


@pytest.fixture(autouse=True)
def enter_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "init", "--quiet"], check=True)


def ignore_file_system(path):
    ignore_data_paths(PARAMETERS.model_copy(update={"file_systems": {"a": FileSystem(corpus="xsum", path=path)}}))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("aé #!*?[]\\-\n", min_size=1, max_size=6))
def test_any_file_name_is_ignored_once_and_other_files_are_not(name):
    GITIGNORE.write_text("*.log")
    ignore_file_system(name)
    content = GITIGNORE.read_bytes()
    ignore_file_system(f"./{name}")
    assert GITIGNORE.read_bytes() == content
    paths = [name, "run.log", "z" * max(2, len(name)) + "z", f"stages/{name}", "src/faithsum/corpus/sample"]
    output = subprocess.check_output(["git", "check-ignore", "--stdin", "-z"], input="\0".join(paths), text=True)
    assert output.split("\0")[:-1] == paths[:2]
    with Git(".") as repository:
        assert repository.is_ignored(str(Path(name).absolute()))


def test_link_and_its_target_are_ignored_and_external_path_is_not():
    Path("latest.csv").symlink_to("march.csv")
    ignore_file_system("latest.csv")
    ignore_file_system("../external.csv")
    assert GITIGNORE.read_text().split() == ["/latest.csv", "/march.csv"]
