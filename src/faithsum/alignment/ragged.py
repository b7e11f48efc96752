"""Index arithmetic on ranges of different lengths."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


def expand_ranges(starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """List the elements of several half-open ranges.

    Args:
        starts: The inclusive start of each range, of shape (ranges,).
        ends: The exclusive end of each range, of the same shape.

    Returns:
        The concatenated elements, and the index of each element's range. For the ranges (2, 4) and (7, 8), these are
        [2, 3, 7] and [0, 0, 1].
    """
    lengths = ends - starts
    range_indices = np.repeat(np.arange(len(lengths)), lengths)
    elements = np.arange(len(range_indices)) - compute_offsets(lengths)[range_indices] + starts[range_indices]
    return elements, range_indices


def compute_offsets(lengths: Indices) -> Indices:
    """Compute the start index of each sequence in the concatenation of all.

    Args:
        lengths: The length of each sequence, of shape (sequences,).

    Returns:
        The exclusive prefix sums of `lengths`.
    """
    return np.cumsum(lengths) - lengths
