"""This process's rank, and collective operations that never wait for work that is queued on a GPU."""

from typing import Any, TypeVar

import torch
from torch import distributed

T = TypeVar("T")


class ProcessGroup:
    """The ranks that train one model. Every rank must call each method.

    Attributes:
        rank: This process's index, which is 0 without `torch.distributed`.
        size: The number of ranks.
    """

    def __init__(self) -> None:
        self._group: Any = distributed.new_group(backend="gloo") if distributed.is_initialized() else None
        self.rank, self.size = (distributed.get_rank(), distributed.get_world_size()) if self._group else (0, 1)

    def reduce_any(self, *flags: bool) -> list[bool]:
        """Compute the logical OR of each flag over all ranks.

        Args:
            flags: This rank's flags. Every rank must pass the same number.

        Returns:
            For each flag, whether any rank has set it.
        """
        if self._group is None:
            return list(flags)
        counts = torch.tensor(flags, dtype=torch.int32, device="cpu")
        distributed.all_reduce(counts, group=self._group)
        return [count > 0 for count in counts.tolist()]

    def gather_items(self, items: list[T]) -> list[T]:
        """Gather a list from every rank.

        Args:
            items: This rank's picklable items.

        Returns:
            The items of all ranks, concatenated in rank order.
        """
        if self._group is None:
            return items
        rank_items: list[list[T]] = [[] for _ in range(self.size)]
        distributed.all_gather_object(rank_items, items, group=self._group)
        return [item for items in rank_items for item in items]

    def wait_for_ranks(self) -> None:
        """Block until every rank has reached this call."""
        if self._group is not None:
            distributed.barrier(self._group)
