"""The multi-filter, multi-kernel, multi-scale CNN of Appendix B, on packed sequences."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from faithsum.alignment.ragged import Indices, compute_offsets, expand_ranges
from faithsum.models.tensors import get_compute_dtype

KERNEL_SIZES = (3, 5, 7)
# Each scale pools a sequence of any length to this many bins. Each count divides the previous one.
BIN_COUNTS = (16, 4, 1)
_GAP_LENGTH = max(KERNEL_SIZES) // 2


class WordSequences(NamedTuple):
    """Concatenated word sequences. A gap of zero vectors follows each, so that no kernel covers two sequences.

    Attributes:
        word_indices: The word at each position, or -1 in a gap, of shape (positions,).
        pooled_positions: The positions that the first scale pools, of shape (pooling inputs,).
        bin_indices: The bin into which each of `pooled_positions` is pooled, of the same shape.
        sequence_count: The number of sequences.
    """

    word_indices: Tensor
    pooled_positions: Tensor
    bin_indices: Tensor
    sequence_count: int


def pack_word_sequences(word_indices: Indices, sequence_indices: Indices) -> WordSequences:
    """Insert the gaps between sequences, and compute the first scale's pooling indices.

    Args:
        word_indices: The words of all sequences, of shape (words,).
        sequence_indices: Each word's sequence, in ascending order. No sequence may be empty.

    Returns:
        The packed sequences, as host tensors.
    """
    lengths = np.bincount(sequence_indices)
    packed_words = np.full(len(word_indices) + _GAP_LENGTH * len(lengths), -1)
    packed_words[np.arange(len(word_indices)) + _GAP_LENGTH * sequence_indices] = word_indices
    offsets, bin_count = compute_offsets(lengths + _GAP_LENGTH)[:, None], BIN_COUNTS[0]
    # These are the bin boundaries of `adaptive_max_pool1d` for each sequence's length.
    scaled_edges = np.arange(bin_count + 1) * lengths[:, None]
    bin_starts, bin_ends = scaled_edges[:, :-1] // bin_count, -(-scaled_edges[:, 1:] // bin_count)
    positions, bin_indices = expand_ranges((offsets + bin_starts).ravel(), (offsets + bin_ends).ravel())
    return WordSequences(
        torch.from_numpy(packed_words), torch.from_numpy(positions), torch.from_numpy(bin_indices), len(lengths)
    )


class _ConvolutionBlock(nn.Module):
    """All kernel sizes as one matrix product, because cuDNN would build a plan for each sequence length."""

    def __init__(self, width: int) -> None:
        super().__init__()
        filter_count = width // len(KERNEL_SIZES)
        self.kernels = nn.ModuleList(nn.Conv1d(width, filter_count, size, padding=size // 2) for size in KERNEL_SIZES)

    def forward(self, states: Tensor) -> Tensor:
        """Map `states` of shape (..., positions, width) to the same shape."""
        kernels: list[Any] = list(self.kernels)
        weight = torch.cat(
            [functional.pad(kernel.weight, (_GAP_LENGTH - kernel.padding[0],) * 2) for kernel in kernels]
        )
        padded, position_count = functional.pad(states, (0, 0, _GAP_LENGTH, _GAP_LENGTH)), states.shape[-2]
        windows = torch.cat([padded.narrow(-2, offset, position_count) for offset in range(max(KERNEL_SIZES))], dim=-1)
        return functional.linear(windows, weight.mT.flatten(1), torch.cat([kernel.bias for kernel in kernels])).relu()


class M3CNN(nn.Module):
    """An encoder of word sequences, with one convolution block and one max pooling for each of `BIN_COUNTS`.

    Args:
        width: The size of the input and output states. It must be divisible by the number of `KERNEL_SIZES`.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(_ConvolutionBlock(width) for _ in BIN_COUNTS)
        self.output = nn.Linear(width, width)

    def forward(self, word_states: Tensor, sequences: WordSequences) -> Tensor:
        """Encode each sequence as one vector (Eq. 8).

        Args:
            word_states: A tensor of shape (words, width).
            sequences: Sequences of indices into `word_states`.

        Returns:
            A tensor of shape (sequences, width).
        """
        # Cast first, because the convolution windows hold several copies of each state.
        word_states = word_states.to(get_compute_dtype(word_states))
        states = functional.pad(word_states, (0, 0, 1, 0)).index_select(0, sequences.word_indices + 1)
        states = self.blocks[0](states).index_select(0, sequences.pooled_positions)  # (pooling inputs, width)
        bins = states.new_zeros(sequences.sequence_count * BIN_COUNTS[0], word_states.shape[1])
        bins = bins.scatter_reduce(0, sequences.bin_indices[:, None].expand_as(states), states, "amax")
        states = bins.unflatten(0, (-1, BIN_COUNTS[0]))  # (sequences, bins, width)
        for block, bin_count in zip(self.blocks[1:], BIN_COUNTS[1:], strict=True):
            states = block(states).unflatten(1, (bin_count, -1)).amax(2)
        return self.output(states[:, 0])
