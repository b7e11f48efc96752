"""Copies of nested tensors from the host to the device."""

from typing import TypeVar

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

T = TypeVar("T")


def copy_to_device(batch: T, device: torch.device) -> T:
    """Copy host tensors to `device` without waiting for it.

    Args:
        batch: A tensor, or nested tuples, lists and dictionaries of tensors and other values.
        device: The destination. On a CPU, `batch` is returned as it is.

    Returns:
        The same structure, with each tensor on `device`.
    """
    if device.type == "cpu":
        return batch
    return tree_map_only(Tensor, lambda tensor: tensor.pin_memory().to(device, non_blocking=True), batch)
