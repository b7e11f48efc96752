from dataclasses import asdict

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum.corpus.records import Summary
from faithsum.storage import artifacts

RECORDS = [Summary(str(index), f"Summary {index}.", truncated=False) for index in range(30)]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("artifact")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(artifacts, "ROWS_PER_SHARD", 7)
        patch.setattr(artifacts, "_RECORD_BATCH_SIZE", 3)
        artifacts.write_records(directory, Summary, RECORDS)
        yield directory


@given(st.lists(st.integers(0, len(RECORDS) - 1), unique=True))
def test_selected_records_equal_list_indexing(directory, row_indices):
    actual = list(artifacts.read_selected_records(directory, Summary, row_indices))
    assert actual == [RECORDS[index] for index in sorted(row_indices)]


def test_pandas_reads_an_artifact_that_has_a_counts_file(tmp_path, monkeypatch):
    monkeypatch.setattr(artifacts, "ROWS_PER_SHARD", 2)
    artifacts.write_records(tmp_path, Summary, RECORDS)
    artifacts.write_json(tmp_path / "_counts.json", {"rows": len(RECORDS)})
    assert len(artifacts.list_shard_paths(tmp_path)) == 15
    assert pd.read_parquet(tmp_path).to_dict("records") == [asdict(record) for record in RECORDS]
