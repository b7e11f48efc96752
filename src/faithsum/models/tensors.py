"""Padding and dtypes of tensors."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor


def pad_rows(rows: Sequence[Sequence[int]], value: int, width: int = 0) -> tuple[Tensor, Tensor]:
    """Pad rows of ids on the right to equal length.

    Args:
        rows: At least one sequence of ids.
        value: The padding id.
        width: The minimum length of the result's rows.

    Returns:
        The int64 ids, of shape (rows, positions), and a mask of the same shape that is false on padding.
    """
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(max(width, lengths.max())) < lengths[:, None]
    ids = np.full(mask.shape, value, dtype=np.int64)
    ids[mask] = list(chain.from_iterable(rows))
    return torch.from_numpy(ids), torch.from_numpy(mask)


def get_compute_dtype(tensor: Tensor) -> torch.dtype:
    """Get the dtype in which a matrix product runs.

    Args:
        tensor: An operand of the product.

    Returns:
        The autocast dtype if autocast is enabled on the tensor's device, and otherwise `tensor.dtype`.
    """
    device_type = tensor.device.type
    return torch.get_autocast_dtype(device_type) if torch.is_autocast_enabled(device_type) else tensor.dtype
