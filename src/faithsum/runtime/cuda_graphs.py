"""Replay of a function's CUDA kernels, which removes the host's cost of launching each one."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only

from faithsum.runtime.transfer import copy_to_device

# Each graph holds some megabytes of host and device memory. Further shapes run without one.
_MAX_GRAPH_COUNT = 512


class _CapturedCall(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Any]
    outputs: Any


def compute_shape_key(arguments: Any) -> Hashable:
    """Compute the key under which a graph is cached.

    Args:
        arguments: Nested tuples, lists and dictionaries of tensors and hashable values.

    Returns:
        A key that is equal for equal structure, tensor shapes, dtypes and other values.
    """
    leaves, structure = tree_flatten(arguments)
    return structure, tuple((leaf.shape, leaf.dtype) if isinstance(leaf, Tensor) else leaf for leaf in leaves)


class CudaGraphCache:
    """Call a function with host tensors copied to the device, through one CUDA graph for each set of shapes.

    The first call with new shapes runs normally, which initializes libraries and avoids capturing rare shapes.

    Args:
        function: Must not read from the device. Its side effects must be in-place tensor updates.
        device: A CUDA device.
    """

    def __init__(self, function: Callable[..., Any], device: torch.device) -> None:
        self._function, self._device = function, device
        self._stream = torch.cuda.Stream(device)
        # Graphs never overlap, and their outputs are copied immediately, so they can share their memory.
        self._pool = torch.cuda.graph_pool_handle()
        self._seen_keys: set[Hashable] = set()
        self._calls: dict[Hashable, _CapturedCall] = {}

    def __len__(self) -> int:
        """Return the number of captured graphs."""
        return len(self._calls)

    def __call__(self, *arguments: Any) -> Any:
        """Call the function, replaying a graph if one exists for these shapes.

        Args:
            *arguments: The function's arguments, with tensors on the host.

        Returns:
            The function's result, on the device.
        """
        key = compute_shape_key(arguments)
        if key not in self._calls:
            if key not in self._seen_keys or len(self._calls) >= _MAX_GRAPH_COUNT:
                self._seen_keys.add(key)
                return self._function(*copy_to_device(arguments, self._device))
            self._calls[key] = self._capture_call(copy_to_device(arguments, self._device))
        call = self._calls[key]
        for destination, source in zip(call.inputs, tree_leaves(arguments), strict=True):
            if isinstance(source, Tensor):
                destination.copy_(source.pin_memory(), non_blocking=True)
        call.graph.replay()
        return tree_map_only(Tensor, Tensor.clone, call.outputs)

    def _capture_call(self, arguments: tuple[Any, ...]) -> _CapturedCall:
        # torch.cuda.graph would also wait for the device and empty the allocator's cache.
        graph = torch.cuda.CUDAGraph()
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                outputs = self._function(*arguments)
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(self._stream)
        return _CapturedCall(graph, tree_leaves(arguments), outputs)
