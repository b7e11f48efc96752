"""Batches of similar length under a token budget."""

from collections.abc import Sequence


def batch_by_length(lengths: Sequence[int], max_tokens: int, max_batch_size: int | None = None) -> list[list[int]]:
    """Group sequences into batches by descending length, so that out-of-memory errors occur early.

    Args:
        lengths: Token count of each sequence.
        max_tokens: Maximum tokens per batch, including padding. A longer sequence forms a batch by itself.
        max_batch_size: Maximum sequences per batch, or None for no limit.

    Returns:
        One list of indices into `lengths` per batch.
    """
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        last_batch = batches[-1] if batches else []
        if (
            last_batch
            and len(last_batch) != max_batch_size
            and (len(last_batch) + 1) * lengths[last_batch[0]] <= max_tokens
        ):
            last_batch.append(index)
        else:
            batches.append([index])
    return batches
