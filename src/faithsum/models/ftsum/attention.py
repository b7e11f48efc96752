"""Additive attention (Eq. 5-7)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Memory(NamedTuple):
    """The encoder output that one attention reads.

    Attributes:
        states: Of shape (examples, words, memory width).
        keys: The projected states, of shape (examples, words, state width).
        mask: False on padding, of shape (examples, words).
        copy_ids: Each word's id in the extended target vocabulary, of the same shape.
    """

    states: Tensor
    keys: Tensor
    mask: Tensor
    copy_ids: Tensor

    def select_examples(self, example_indices: Tensor) -> "Memory":
        """Select rows of the batch.

        Args:
            example_indices: Of shape (selected examples,).

        Returns:
            The memory of those examples.
        """
        return Memory(*(tensor[example_indices] for tensor in self))


class Attention(nn.Module):
    """Additive attention.

    Args:
        state_width: Width of the decoder's state.
        memory_width: Width of the encoder's states.
    """

    def __init__(self, state_width: int, memory_width: int) -> None:
        super().__init__()
        self.query = nn.Linear(state_width, state_width, bias=False)
        self.key = nn.Linear(memory_width, state_width)
        self.energy = nn.Linear(state_width, 1, bias=False)

    def build_memory(self, states: Tensor, mask: Tensor, copy_ids: Tensor) -> Memory:
        """Project the keys once for all decoder steps.

        Args:
            states: The encoder's states, of shape (examples, words, memory width).
            mask: False on padding, of shape (examples, words).
            copy_ids: Each word's id in the extended target vocabulary, of the same shape.

        Returns:
            The arguments with their keys.
        """
        return Memory(states, self.key(states), mask, copy_ids)

    def forward(self, state: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """Compute Eq. 5-7.

        Args:
            state: The decoder's state, of shape (examples, beams, state width).
            memory: The result of `build_memory`.

        Returns:
            The context, of shape (examples, beams, memory width), and the weights, of shape (examples, beams, words).
            Both are 0 for an example without words.
        """
        hidden = (self.query(state)[:, :, None] + memory.keys[:, None]).tanh()  # (examples, beams, words, width)
        energies = self.energy(hidden)[..., 0]  # (examples, beams, words)
        mask = memory.mask[:, None]
        weights = energies.masked_fill(~mask, torch.finfo(energies.dtype).min).softmax(-1) * mask
        return weights @ memory.states, weights
