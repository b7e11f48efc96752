"""Packed batches, whose sequences are concatenated without padding."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Boundaries(NamedTuple):
    """Where the sequences of a packed tensor start and end.

    Attributes:
        offsets: int32, of shape (sequences + 1,). Sequence `i` is rows `offsets[i]` to `offsets[i + 1]`.
        max_length: The length of the longest sequence.
    """

    offsets: Tensor
    max_length: int


class PackedSequences(NamedTuple):
    """Token sequences as one row.

    Attributes:
        token_ids: Of shape (tokens,).
        positions: Each token's index within its sequence, of the same shape.
        boundaries: Where each sequence lies.
    """

    token_ids: Tensor
    positions: Tensor
    boundaries: Boundaries


class Seq2SeqBatch(NamedTuple):
    """Sources, each with one or more consecutive targets.

    Attributes:
        source: The encoder's input.
        target: The decoder's labels.
        target_groups: For each source, the range of `target` tokens that attend to it.
    """

    source: PackedSequences
    target: PackedSequences
    target_groups: Boundaries


def build_boundaries(lengths: Sequence[int]) -> Boundaries:
    """Compute the boundaries of consecutive sequences.

    Args:
        lengths: Token count of each sequence.

    Returns:
        Boundaries on the host.
    """
    offsets = np.cumsum([0, *lengths], dtype=np.int32)
    return Boundaries(torch.from_numpy(offsets), max(lengths))


def pack_sequences(sequences: Sequence[Sequence[int]]) -> PackedSequences:
    """Concatenate `sequences`.

    Args:
        sequences: Token ids.

    Returns:
        Tensors on the host.
    """
    lengths = [len(sequence) for sequence in sequences]
    token_ids = np.fromiter(chain.from_iterable(sequences), np.int64, sum(lengths))
    positions = np.concatenate([np.arange(length) for length in lengths])
    return PackedSequences(torch.from_numpy(token_ids), torch.from_numpy(positions), build_boundaries(lengths))


def pack_pairs(sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> Seq2SeqBatch:
    """Pack sources that have one target each.

    Args:
        sources: Token ids of each document.
        targets: Token ids of each document's summary.

    Returns:
        Tensors on the host.
    """
    target = pack_sequences(targets)
    return Seq2SeqBatch(pack_sequences(sources), target, target.boundaries)


def pack_groups(sources: Sequence[Sequence[int]], target_groups: Sequence[Sequence[Sequence[int]]]) -> Seq2SeqBatch:
    """Pack sources that have several targets, so that every source is encoded once.

    Args:
        sources: Token ids of each document.
        target_groups: For each document, the token ids of one or more summaries.

    Returns:
        Tensors on the host.
    """
    groups = build_boundaries([sum(map(len, group)) for group in target_groups])
    return Seq2SeqBatch(pack_sequences(sources), pack_sequences(list(chain.from_iterable(target_groups))), groups)


def unpack_rows(rows: Tensor, boundaries: Boundaries, padding_value: float = 0) -> tuple[Tensor, Tensor]:
    """Convert packed rows to a padded batch, without reading from the device.

    Args:
        rows: Of shape (tokens, ...).
        boundaries: The sequences in `rows`.
        padding_value: The value to the right of each sequence.

    Returns:
        The batch, of shape (sequences, max_length, ...), and a mask of shape (sequences, max_length) that is
        false on padding.
    """
    indices = boundaries.offsets[:-1, None] + torch.arange(boundaries.max_length, device=rows.device)
    mask = indices < boundaries.offsets[1:, None]
    padded = rows.index_select(0, indices.clamp(max=len(rows) - 1).flatten()).unflatten(0, mask.shape)
    return padded.masked_fill_(~mask.view(*mask.shape, *[1] * (rows.dim() - 1)), padding_value), mask


def repack_rows(padded: Tensor, sequences: PackedSequences) -> Tensor:
    """Invert `unpack_rows`.

    Args:
        padded: Of shape (sequences, max_length, ...).
        sequences: The packed layout to restore.

    Returns:
        A tensor of shape (tokens, ...).
    """
    sequence_indices = (sequences.positions == 0).cumsum(0) - 1
    return padded.flatten(0, 1).index_select(0, sequence_indices * padded.shape[1] + sequences.positions)
