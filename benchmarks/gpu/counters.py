"""Counts of operator calls, which approximate kernel launches, and of host reads, which wait for a device."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

_HOST_READS = {"item", "tolist", "cpu", "numpy", "nonzero", "__bool__", "__int__", "__float__", "__index__"}
# These allocate or reinterpret memory, and launch no kernel.
_KERNEL_FREE_PREFIXES = ("empty", "new_empty", "_unsafe_view", "_local_scalar_dense", "lift_fresh", "_record_function")


class _OperatorCounter(TorchDispatchMode):
    def __init__(self, counts: Counter[str]) -> None:
        super().__init__()
        self._counts = counts

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # In inference mode, composite operators such as `linear` arrive undecomposed, and count once.
        self._counts["operator_calls"] += not (function.is_view or function.__name__.startswith(_KERNEL_FREE_PREFIXES))
        return function(*args, **(kwargs or {}))


class _HostReadCounter(TorchFunctionMode):
    def __init__(self, counts: Counter[str]) -> None:
        super().__init__()
        self._counts = counts

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._counts["host_reads"] += getattr(function, "__name__", "") in _HOST_READS
        return function(*args, **(kwargs or {}))


def count_operations(function: Callable[[], object], unit_count: int = 1) -> dict[str, float]:
    """Call `function`, and return its operator calls and host reads, divided by `unit_count`."""
    counts = Counter(operator_calls=0, host_reads=0)
    with _HostReadCounter(counts), _OperatorCounter(counts):
        function()
    return {name: round(count / unit_count, 2) for name, count in counts.items()}


def register_cpu_flash_attention() -> torch.library.Library:
    """Let a CPU accept FlashAttention's operators while the result is referenced. They return zeros."""

    def compute_attention(query: torch.Tensor, *args: Any, **kwargs: Any) -> tuple[torch.Tensor, ...]:
        return torch.zeros_like(query), *(query.new_empty(0) for _ in range(4))

    def compute_attention_gradients(_: torch.Tensor, *args: Any, **kwargs: Any) -> tuple[torch.Tensor, ...]:
        return tuple(torch.zeros_like(states) for states in args[:3])

    library = torch.library.Library("aten", "IMPL")
    library.impl("_flash_attention_forward", compute_attention, "CPU")
    library.impl("_flash_attention_backward", compute_attention_gradients, "CPU")
    return library
