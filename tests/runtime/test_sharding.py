from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given
from hypothesis import strategies as st

from faithsum.runtime.cluster import ClusterSettings
from faithsum.runtime.sharding import Job, process_chunks


@dataclass(frozen=True)
class Result:
    value: int


def run_job(directory, record_count, chunk_size, processed_values, max_chunk_count=None):
    """Give value `n` as many results as `n % 3`, and raise KeyboardInterrupt after `max_chunk_count` chunks."""
    chunks = []

    def process_chunk(chunk):
        if len(chunks) == max_chunk_count:
            raise KeyboardInterrupt
        assert 0 < len(chunk) <= chunk_size
        chunks.append(chunk)
        processed_values.extend(chunk)
        return [Result(value) for value in chunk for _ in range(value % 3)]

    options = {"chunk_size": chunk_size, "record_count": record_count, "description": "Test"}
    job = Job(Path(directory), ClusterSettings())
    return [
        result.value
        for result in process_chunks(job, lambda: nullcontext(process_chunk), range(record_count), Result, **options)
    ]


@given(st.integers(0, 30), st.lists(st.tuples(st.integers(1, 9), st.integers(0, 3)), max_size=3), st.integers(1, 9))
def test_resume_with_another_chunk_size_processes_each_record_once(record_count, interrupted_runs, last_chunk_size):
    processed_values = []
    with TemporaryDirectory() as directory:
        for chunk_size, max_chunk_count in interrupted_runs:
            with suppress(KeyboardInterrupt):
                run_job(directory, record_count, chunk_size, processed_values, max_chunk_count)
        results = run_job(directory, record_count, last_chunk_size, processed_values)
    assert processed_values == list(range(record_count))
    assert results == [value for value in range(record_count) for _ in range(value % 3)]


def test_resume_fills_gaps_between_finished_chunks(tmp_path):
    """Ray finishes chunks in any order."""
    expected_results = run_job(tmp_path, 20, 4, [])
    for name in ("rows-0-4", "rows-12-16"):
        (tmp_path / f"{name}.parquet").unlink()
    processed_values = []
    assert run_job(tmp_path, 20, 3, processed_values) == expected_results
    assert processed_values == [0, 1, 2, 3, 12, 13, 14, 15]
