import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from faithsum import FaithsumError
from faithsum.runtime import memory
from faithsum.runtime.memory import compute_token_budget, map_batches


def create_limited_function(lengths, capacity, processed):
    def process_batch(batch):
        if len(batch) * max(lengths[index] for index in batch) > capacity:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        processed.extend(batch)
        return [-index for index in batch]

    return process_batch


@given(st.lists(st.integers(1, 20), max_size=30), st.integers(20, 200), st.integers(1, 600))
def test_map_batches_processes_each_sequence_once_despite_out_of_memory(lengths, capacity, max_tokens):
    processed = []
    results = map_batches(create_limited_function(lengths, capacity, processed), lengths, max_tokens)
    assert results == [-index for index in range(len(lengths))]
    assert sorted(processed) == list(range(len(lengths)))


def test_map_batches_reports_a_sequence_that_never_fits():
    with pytest.raises(FaithsumError, match="single sequence of 30 tokens"):
        map_batches(create_limited_function([5, 30], 20, []), [5, 30], 100)


@pytest.mark.parametrize(("free_bytes", "expected"), [(10, 1), (100_000, 64), (120_000, 64), (10**9, 1000)])
def test_token_budget_follows_free_memory(monkeypatch, free_bytes, expected):
    monkeypatch.setattr(memory, "get_free_bytes", lambda device: free_bytes)
    assert compute_token_budget(torch.device("cuda"), 1000, cpu_tokens=7, max_tokens=1000) == expected
    assert compute_token_budget(torch.device("cpu"), 1000, cpu_tokens=7, max_tokens=1000) == 7
