"""Encoder inference on tokenized texts, in padded batches of similar length."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from faithsum.models.tensors import pad_rows
from faithsum.runtime.buckets import round_up
from faithsum.runtime.memory import compute_token_budget, map_batches
from faithsum.runtime.transfer import copy_to_device

# The tokenizer's unpadded `input_ids` for one text, and its `token_type_ids` if it has any.
Encoding = Mapping[str, list[int]]

# CUDA's matrix and attention kernels need dimensions that are multiples of this, or they copy their inputs.
_LENGTH_MULTIPLES = {"cpu": 1, "cuda": 8}
# Larger batches gain no throughput on a GPU, and hold more padding.
_MAX_CUDA_TOKENS = 32_768


def split_encodings(columns: Mapping[str, list[list[int]]]) -> list[Encoding]:
    """Split a tokenizer's batch output by text.

    Args:
        columns: For each input name, such as `input_ids`, one list of ids per text.

    Returns:
        One encoding per text.
    """
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _pad_batch(encodings: Sequence[Encoding], length: int, pad_token_id: int) -> dict[str, Tensor]:
    batch = {}
    for name in encodings[0]:
        padding_value = pad_token_id if name == "input_ids" else 0
        batch[name], mask = pad_rows([encoding[name] for encoding in encodings], padding_value, length)
    return {"attention_mask": mask.long(), **batch}


class EncoderBatcher:
    """Runs an encoder on batches that fit its device, and reads the outputs back once per call.

    Args:
        model: The `transformers` model, on its device.
        pad_token_id: The tokenizer's padding token.
        max_length: The token count of the longest possible encoding.
        cpu_tokens: Maximum tokens per batch on a CPU, including padding.
    """

    def __init__(self, model: Any, pad_token_id: int, max_length: int, *, cpu_tokens: int) -> None:
        self._device, self._pad_token_id = model.device, pad_token_id
        self._max_length, self._cpu_tokens = max_length, cpu_tokens
        # One layer's activations, and up to six attention scores per head and key, as `DebertaLogits` holds them.
        head_count, width = getattr(model.config, "num_attention_heads", 16), getattr(model.config, "hidden_size", 1024)
        self._bytes_per_token = model.dtype.itemsize * (16 * width + 6 * head_count * max_length)

    @torch.inference_mode()
    def map_encodings(self, function: Callable[..., Tensor], encodings: Sequence[Encoding]) -> list[list[Any]]:
        """Apply `function` to all `encodings`.

        Args:
            function: Maps `input_ids`, `attention_mask` and any `token_type_ids`, each of shape (batch, tokens)
                and padded on the right, to a tensor of shape (batch, outputs).
            encodings: The unpadded inputs.

        Returns:
            Each encoding's row of outputs. A row with one output per token includes those of the padding.

        Raises:
            FaithsumError: If a single encoding does not fit in device memory.
        """
        multiple = _LENGTH_MULTIPLES[self._device.type]
        lengths = [min(round_up(len(row["input_ids"]), multiple), self._max_length) for row in encodings]
        outputs: list[Tensor] = []
        offsets = [0]

        def run_batch(indices: list[int]) -> list[slice]:
            """Return each row's range in the concatenated outputs."""
            batch = _pad_batch([encodings[index] for index in indices], lengths[indices[0]], self._pad_token_id)
            output = function(**copy_to_device(batch, self._device))
            outputs.append(output.flatten())
            offsets.append(offsets[-1] + output.numel())
            return [slice(start, start + output.shape[1]) for start in range(offsets[-2], offsets[-1], output.shape[1])]

        max_tokens = compute_token_budget(
            self._device, self._bytes_per_token, cpu_tokens=self._cpu_tokens, max_tokens=_MAX_CUDA_TOKENS
        )
        ranges = map_batches(run_batch, lengths, max_tokens)
        values = torch.cat(outputs).tolist() if outputs else []
        return [values[row_range] for row_range in ranges]
