"""Sizes rounded up to a few distinct values, so that batches repeat their shapes."""


def round_up(size: int, multiple: int) -> int:
    """Round a size up to a multiple.

    Args:
        size: The size to round.
        multiple: A positive step.

    Returns:
        The smallest multiple of `multiple` that is at least `size`.
    """
    return -(-size // multiple) * multiple


def round_to_bucket(size: int, min_step: int, buckets_per_doubling: int) -> int:
    """Round `size` up to a grid whose step grows with the size.

    Args:
        size: The size to round. 0 gives the first bucket.
        min_step: The smallest distance between buckets.
        buckets_per_doubling: A power of two. Padding is at most `size` divided by this, or `min_step`.

    Returns:
        The bucket's size.
    """
    size = max(size, 1)
    return round_up(size, max(min_step, (1 << size.bit_length() - 1) // buckets_per_doubling))
