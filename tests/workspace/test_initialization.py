"""`faithsum.init` and its presets."""

import subprocess
from pathlib import Path

import pytest

import faithsum
from faithsum.storage.atomic import write_file_atomically
from faithsum.workspace import initialization
from faithsum.workspace.parameters import load_parameters


def test_paper_preset_matches_published_settings(tmp_path):
    faithsum.init(tmp_path, preset="paper")
    parameters = load_parameters(tmp_path / "params.yaml")
    train, ftsum = parameters.train, parameters.ftsum
    assert (parameters.loss.base_margin, train.learning_rate, train.epochs, train.patience) == (25, 5e-5, 50, 4)
    decode_values = [tuple(corpus.decode.model_dump().values()) for corpus in parameters.corpora.values()]
    assert decode_values == [(142, 56, 4, 2, 3), (62, 11, 6, 1, 3)]
    assert (parameters.corpora["xsum"].two_stage, parameters.model.long_documents) == (True, "drop")
    assert (ftsum.embedding_width, ftsum.state_width, ftsum.dropout) == (200, 400, 0.5)


def test_train_preset_trains_baseline_dual_and_dual_plus(tmp_path):
    faithsum.init(tmp_path, preset="train")
    runs = load_parameters(tmp_path / "params.yaml").list_runs("xsum")
    assert {run.name for run in runs if run.trained} == {"baseline-0", "dual-0", "dual_plus-0"}


def test_init_excludes_data_from_git_and_rejects_existing_workspace(tmp_path):
    data = tmp_path / "my news [1].csv"
    data.write_text("Article;Abstract\n" + "".join(f"Story number {index}.;Summary {index}.\n" for index in range(30)))
    faithsum.init(tmp_path, data=data)
    assert list(load_parameters(tmp_path / "params.yaml").corpora) == ["my_news_1"]
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""
    assert b"my news" not in subprocess.check_output(["git", "ls-files"], cwd=tmp_path)
    with pytest.raises(faithsum.FaithsumError, match=r"already has dvc\.yaml"):
        faithsum.init(tmp_path)


def run_git(directory, *arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *arguments]
    return subprocess.check_output(command, cwd=directory, text=True)


def write_files(directory, contents):
    for name, content in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content)


def read_tree(directory):
    """Return every path with its content, except git's unreferenced objects and its draft of a commit message."""
    paths = (path for path in directory.rglob("*") if not {"objects", "COMMIT_EDITMSG"} & set(path.parts))
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.fixture
def repository(tmp_path):
    """Create a repository whose files have committed, staged and unstaged lines."""
    run_git(tmp_path, "init", "--quiet")
    write_files(tmp_path, dict.fromkeys([".gitignore", "notes.txt"], "committed\n"))
    run_git(tmp_path, "add", ".")
    run_git(tmp_path, "commit", "--message", "Notes")
    write_files(tmp_path, dict.fromkeys([".gitignore", "notes.txt"], "committed\nindexed\n"))
    run_git(tmp_path, "add", ".")
    write_files(tmp_path, dict.fromkeys([".gitignore", "notes.txt"], "committed\nindexed\nedited"))
    return tmp_path


@pytest.mark.parametrize(
    ("name", "reported_path"),
    [
        ("reports/tables/sales.md", "reports/tables"),
        ("reports/index.html", "reports/index.html"),
        ("reports/review/draft.html", "reports/review"),
        ("reports", "reports"),
        ("metrics/.hidden", "metrics"),
        ("data/plots/2020/chart.svg", "data/plots"),
        ("data/corpus/xsum/a.txt", "data/corpus"),
        ("data/source/a.txt", "data/source"),
        ("data/models/a.bin", "data/models"),
        ("data/inputs/model.name", "data/inputs"),
        ("data/labels/private.csv", "data/labels"),
        ("dvc.lock", "dvc.lock"),
    ],
)
def test_init_rejects_files_where_the_pipeline_writes(tmp_path, name, reported_path):
    write_files(tmp_path, {name: "content"})
    expected = read_tree(tmp_path)
    with pytest.raises(faithsum.FaithsumError, match=f"already has files at {reported_path},"):
        faithsum.init(tmp_path)
    assert read_tree(tmp_path) == expected


def test_init_rejects_data_directory_that_contains_outputs_and_accepts_its_file(tmp_path):
    rows = "".join(f"Story {index}.,Summary {index}.\n" for index in range(30))
    write_files(tmp_path, {"data/train.csv": "document,summary\n" + rows, "reports/annual.md": "content"})
    (tmp_path / "metrics").mkdir()
    expected = read_tree(tmp_path)
    with pytest.raises(faithsum.FaithsumError, match="inside the data directory"):
        faithsum.init(tmp_path, data=tmp_path / "data")
    assert read_tree(tmp_path) == expected
    faithsum.init(tmp_path, data=tmp_path / "data/train.csv")
    assert run_git(tmp_path, "ls-files", "data", "reports") == "data/labels/.gitkeep\n"


def test_init_commits_the_pipeline_despite_broad_ignore_patterns(tmp_path):
    write_files(tmp_path, {".gitignore": "src/\ndata/\n.dvc\n*.yaml\n*.lock\n"})
    faithsum.init(tmp_path)
    (tmp_path / "dvc.lock").touch()
    assert {"src/faithsum/errors.py", "dvc.yaml", ".dvc/config"} <= set(run_git(tmp_path, "ls-files").split())
    assert run_git(tmp_path, "status", "--porcelain") == "?? dvc.lock\n"


def test_init_keeps_staged_and_unstaged_changes_out_of_its_commit(repository):
    faithsum.init(repository)
    for name in (".gitignore", "notes.txt"):
        versions = [run_git(repository, "show", f"{revision}:{name}") for revision in ("HEAD", "")]
        lines = [text.splitlines() for text in (*versions, (repository / name).read_text())]
        actual = [[line for line in version if line in ("committed", "indexed", "edited")] for version in lines]
        assert actual == [["committed"], ["committed", "indexed"], ["committed", "indexed", "edited"]]
        assert [version.count("/data/*") for version in lines] == [name == ".gitignore"] * 3
    assert run_git(repository, "status", "--porcelain") == "MM .gitignore\nMM notes.txt\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("hooks/pre-commit", "#!/bin/sh\necho Rejected; exit 1\n", "Rejected"), ("MERGE_HEAD", "", "unfinished merge")],
)
def test_failed_commit_restores_the_repository_and_allows_a_retry(repository, name, content, message):
    write_files(repository / ".git", {name: content})
    (repository / ".git" / name).chmod(0o755)
    expected = read_tree(repository)
    with pytest.raises(faithsum.FaithsumError, match=message):
        faithsum.init(repository)
    assert read_tree(repository) == expected
    (repository / ".git" / name).unlink()
    faithsum.init(repository)


@pytest.mark.parametrize("name", [".", "new"])
def test_interrupted_init_deletes_only_what_it_created(tmp_path, monkeypatch, name):
    def initialize_and_interrupt(directory, *_):
        run_git(directory, "init", "--quiet")
        raise KeyboardInterrupt

    write_files(tmp_path, {"src/app.py": "content", "data/notes.txt": "content"})
    expected = read_tree(tmp_path)
    monkeypatch.setattr(initialization, "commit_workspace", initialize_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        faithsum.init(tmp_path / name)
    assert read_tree(tmp_path) == expected


def test_git_ignores_the_temporary_file_of_an_atomic_write(tmp_path):
    faithsum.init(tmp_path)
    for name in (".", "data/labels", "src/faithsum"):
        with write_file_atomically(Path(tmp_path, name, "output.csv")) as temporary_path:
            assert temporary_path.exists() and run_git(tmp_path, "status", "--porcelain") == ""
        Path(tmp_path, name, "output.csv").unlink()
