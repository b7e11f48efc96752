"""Dropout for a CPU, where sampling a new mask takes longer than the adjacent matrix products."""

import numpy as np
import torch
from torch import Tensor

_OFFSET_COUNT = 2**22


class Dropout:
    """Dropout whose masks are slices, at random offsets, of one long fixed sequence of independent samples.

    The offsets come from torch's generator, so its seed determines the masks. A mask is a view, and allocates nothing.
    """

    def __init__(self) -> None:
        self._mask_sequences: dict[tuple[float, torch.dtype], Tensor] = {}

    def __call__(self, states: Tensor, rate: float) -> Tensor:
        """Zero the fraction `rate` of `states`, and divide the rest by `1 - rate`."""
        if not rate:
            return states
        key, size = (rate, states.dtype), states.numel()
        if len(self._mask_sequences.get(key, ())) < size + _OFFSET_COUNT:
            # The shorter sequence is a prefix of the longer one, so no mask depends on earlier batches.
            uniform_samples = np.random.default_rng(0).random(size + size // 2 + _OFFSET_COUNT, dtype=np.float32)
            self._mask_sequences[key] = torch.from_numpy(uniform_samples >= rate).to(states.dtype).div_(1 - rate)
        offset = int(torch.randint(_OFFSET_COUNT, ()))
        return states * self._mask_sequences[key][offset : offset + size].view(states.shape)
