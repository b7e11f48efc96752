import pytest

from faithsum.corpus.records import REFERENCE, Example, Summary
from faithsum.corpus.system_outputs import read_example_ids, read_system_outputs
from faithsum.errors import FaithsumError
from faithsum.storage import artifacts

EXAMPLE_IDS = list("edcba")


def write_run(directory, example_ids):
    summaries = (Summary(example_id, f"{directory.name} {example_id}", example_id == "c") for example_id in example_ids)
    artifacts.write_records(directory, Summary, summaries)
    return directory


@pytest.fixture
def split_directory(tmp_path, monkeypatch):
    """A test split whose shard boundaries differ from those of the runs."""
    examples = [Example(example_id, f"document {example_id}", f"reference {example_id}") for example_id in EXAMPLE_IDS]
    with monkeypatch.context() as patch:
        patch.setattr(artifacts, "ROWS_PER_SHARD", 2)
        artifacts.write_records(tmp_path / "test", Example, examples)
    return tmp_path / "test"


@pytest.mark.parametrize(("indices", "expected_ids"), [(None, "edcba"), ([4, 0, 2], "eca"), ([], "")])
def test_outputs_are_joined_in_split_order(tmp_path, split_directory, indices, expected_ids):
    run_directories = {run: write_run(tmp_path / run, EXAMPLE_IDS) for run in ("dual", "baseline")}
    assert read_example_ids(split_directory, run_directories) == EXAMPLE_IDS
    outputs = list(read_system_outputs(split_directory, run_directories, indices))
    assert [output.id for output in outputs] == list(expected_ids)
    for output in outputs:
        assert output.document == f"document {output.id}"
        assert list(output.summaries) == ["dual", "baseline", REFERENCE]
        assert list(output.texts.items()) == [(run, f"{run} {output.id}") for run in (REFERENCE, "dual", "baseline")]
        assert output.summaries["dual"].truncated == (output.id == "c")


@pytest.mark.parametrize("example_ids", ["edcb", "abcde", "edcbx", "edcbaa"])
def test_run_with_other_ids_raises_before_iteration(tmp_path, split_directory, example_ids):
    with pytest.raises(FaithsumError, match="dual does not summarize"):
        read_system_outputs(split_directory, {"dual": write_run(tmp_path / "dual", example_ids)})
