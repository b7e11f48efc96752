"""The sentence and fact encoders (Eq. 1-3)."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class BiGRU(nn.Module):
    """A bidirectional GRU over padded rows.

    Args:
        embedding_width: Width of the input.
        state_width: Width of each direction's state.
    """

    def __init__(self, embedding_width: int, state_width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(embedding_width, state_width, batch_first=True, bidirectional=True)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        """Compute Eq. 1.

        Args:
            words: Embeddings, padded on the right, of shape (rows, positions, embedding width).
            mask: False on padding, of shape (rows, positions). Each row has at least one word.

        Returns:
            States of shape (rows, positions, 2 * state width), which are 0 on padding.
        """
        return self.run_packed(words, mask) if words.is_cpu else self.run_padded(words, mask)

    def run_packed(self, words: Tensor, mask: Tensor) -> Tensor:
        """Compute `forward` without arithmetic on padding, which needs the lengths on the host.

        Args:
            words: Embeddings, padded on the right, of shape (rows, positions, embedding width).
            mask: False on padding, of shape (rows, positions).

        Returns:
            States of shape (rows, positions, 2 * state width).
        """
        packed = pack_padded_sequence(words, mask.sum(1), batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(self.gru(packed)[0], batch_first=True, total_length=mask.shape[1])[0]

    def run_padded(self, words: Tensor, mask: Tensor) -> Tensor:
        """Compute `forward` with operations that depend only on the shapes, as a CUDA graph needs.

        Each direction must process the words before the padding, so the backward direction reads a right-aligned copy.

        Args:
            words: Embeddings, padded on the right, of shape (rows, positions, embedding width).
            mask: False on padding, of shape (rows, positions).

        Returns:
            States of shape (rows, positions, 2 * state width).
        """
        row_count, position_count = mask.shape
        positions, lengths = torch.arange(position_count, device=mask.device), mask.sum(1, keepdim=True)

        def roll_rows(states: Tensor, shifts: Tensor) -> Tensor:
            return states.gather(1, ((positions - shifts) % position_count)[..., None].expand_as(states))

        forward_states, backward_states = self.gru(torch.cat([words, roll_rows(words, -lengths)]))[0].chunk(2, -1)
        states = torch.cat([forward_states[:row_count], roll_rows(backward_states[row_count:], lengths)], -1)
        return states * mask[..., None]


class FactEncoder(BiGRU):
    """A `BiGRU` whose state is reset between facts."""

    def encode_facts(self, facts: Tensor, mask: Tensor, word_indices: Tensor) -> Tensor:
        """Compute Eq. 2-3. Resetting the state at each `|||` equals encoding each fact alone, in one fused call.

        Args:
            facts: Embeddings of shape (facts, positions, embedding width).
            mask: False on padding, of shape (facts, positions).
            word_indices: Each example's fact words among the flattened positions, of shape (examples, words).

        Returns:
            States of shape (examples, words, 2 * state width).
        """
        return self(facts, mask).flatten(0, 1).index_select(0, word_indices.flatten()).unflatten(0, word_indices.shape)
