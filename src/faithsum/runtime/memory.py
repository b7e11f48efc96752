"""Batch sizes that follow from free device memory, and shrink after an out-of-memory error."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from faithsum.batching import batch_by_length
from faithsum.errors import FaithsumError

T = TypeVar("T")

_logger = logging.getLogger(__name__)

# The rest is left for allocator fragmentation and library workspaces.
_USABLE_MEMORY_FRACTION = 0.7


def get_free_bytes(device: torch.device) -> int:
    """Get the device memory that this process can still allocate.

    Args:
        device: A CUDA device.

    Returns:
        The free bytes, including the unused blocks in torch's cache.
    """
    free_bytes, _ = torch.cuda.mem_get_info(device)
    return free_bytes + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)


def compute_token_budget(device: torch.device, bytes_per_token: float, *, cpu_tokens: int, max_tokens: int) -> int:
    """Compute how many tokens one batch may hold.

    Args:
        device: The device that runs the batch.
        bytes_per_token: Estimated peak device memory for each token of a batch.
        cpu_tokens: The budget on a CPU, where cache size and not memory is the limit.
        max_tokens: The budget beyond which a GPU gains no throughput.

    Returns:
        On CUDA, the largest power of two that fits, or `max_tokens` if that is less. Rounding keeps batches, and
        so reduced-precision results, the same when free memory varies slightly.
    """
    if device.type != "cuda":
        return cpu_tokens
    token_count = max(1, int(_USABLE_MEMORY_FRACTION * get_free_bytes(device) / bytes_per_token))
    return min(max_tokens, 1 << (token_count.bit_length() - 1))


def reduce_token_budget(failed_tokens: int, failed_batch_size: int, error_message: str) -> int:
    """Release cached device memory after an out-of-memory error, and return half of the failed batch's tokens.

    Args:
        failed_tokens: Token count of the batch that did not fit.
        failed_batch_size: Sequence count of that batch.
        error_message: The allocator's message.

    Returns:
        The token budget for the retry.

    Raises:
        FaithsumError: If the batch held one sequence, so that no smaller batch exists.
    """
    torch.cuda.empty_cache()
    if failed_batch_size == 1:
        raise FaithsumError(
            f"The GPU is out of memory for a single sequence of {failed_tokens} tokens. Stop other processes on "
            f'the GPU, choose a smaller model, or set CUDA_VISIBLE_DEVICES="" to use the CPU. {error_message}'
        )
    _logger.warning("The GPU is out of memory at %d tokens per batch. Retrying with half of that.", failed_tokens)
    return failed_tokens // 2


def map_batches(
    function: Callable[[list[int]], Sequence[T]],
    lengths: Sequence[int],
    max_tokens: int,
    max_batch_size: int | None = None,
) -> list[T]:
    """Apply `function` to batches of similar length, halving the token budget after each out-of-memory error.

    Args:
        function: Maps one batch of indices into `lengths` to one result per index.
        lengths: Token count of each sequence.
        max_tokens: Initial maximum tokens per batch, including padding.
        max_batch_size: Maximum sequences per batch, or None for no limit.

    Returns:
        One result per sequence, in the order of `lengths`.

    Raises:
        FaithsumError: If a single sequence does not fit in device memory.
    """
    results: dict[int, T] = {}
    while pending_indices := [index for index in range(len(lengths)) if index not in results]:
        for positions in batch_by_length([lengths[index] for index in pending_indices], max_tokens, max_batch_size):
            batch = [pending_indices[position] for position in positions]
            try:
                results.update(zip(batch, function(batch), strict=True))
                continue
            except torch.OutOfMemoryError as error:
                error_message = str(error)
            # Outside the handler, the traceback no longer references the failed batch's tensors.
            max_tokens = reduce_token_budget(len(batch) * lengths[batch[0]], len(batch), error_message)
            break
    return [results[index] for index in range(len(lengths))]
