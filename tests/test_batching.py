from hypothesis import given
from hypothesis import strategies as st

from faithsum.batching import batch_by_length


@given(st.lists(st.integers(1, 30), max_size=30), st.integers(1, 100), st.none() | st.integers(1, 5))
def test_batches_are_sorted_and_maximal_within_the_limits(lengths, max_tokens, max_batch_size):
    batches = batch_by_length(lengths, max_tokens, max_batch_size)
    indices = [index for batch in batches for index in batch]
    assert sorted(indices) == list(range(len(lengths)))
    assert [lengths[index] for index in indices] == sorted(lengths, reverse=True)
    for batch in batches:
        capacity = max(1, min(max_tokens // lengths[batch[0]], max_batch_size or len(lengths)))
        assert len(batch) == capacity or (batch is batches[-1] and len(batch) < capacity)
