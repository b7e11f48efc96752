from hypothesis import given
from hypothesis import strategies as st

from faithsum.runtime.buckets import round_to_bucket, round_up

POWERS_OF_TWO = st.sampled_from([1, 2, 4, 8, 64])


@given(st.integers(0, 10**6), st.integers(1, 100))
def test_round_up_returns_the_smallest_sufficient_multiple(size, multiple):
    rounded_size = round_up(size, multiple)
    assert rounded_size % multiple == 0 and size <= rounded_size < size + multiple


@given(st.integers(0, 10**5), POWERS_OF_TWO, POWERS_OF_TWO)
def test_bucket_has_bounded_padding_and_is_a_fixed_point(size, min_step, buckets_per_doubling):
    bucket = round_to_bucket(size, min_step, buckets_per_doubling)
    assert max(size, 1) <= bucket <= size + max(min_step, size / buckets_per_doubling)
    assert round_to_bucket(bucket, min_step, buckets_per_doubling) == bucket


def test_each_doubling_has_the_requested_bucket_count():
    assert {round_to_bucket(size, 8, 4) for size in range(257, 513)} == {320, 384, 448, 512}
