"""Batch size limits for decoding with an encoder-decoder model."""

from typing import Any, NamedTuple

from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.seq2seq.forward import find_packing_limitation
from faithsum.runtime.memory import compute_token_budget

_CPU_MAX_TOKENS, _CPU_MAX_DOCUMENTS = 12_288, 16
_CUDA_MAX_TOKENS, _CUDA_MAX_DOCUMENTS = 2**20, 1024
# The encoder's temporary activations for one token, in multiples of the model's width.
_ACTIVATION_WIDTHS = 12


class BatchLimits(NamedTuple):
    """The arguments of `map_batches`.

    Attributes:
        lengths: Each document's size in tokens.
        max_tokens: Maximum tokens per batch, including padding.
        max_batch_size: Maximum documents per batch.
    """

    lengths: list[int]
    max_tokens: int
    max_batch_size: int


def compute_batch_limits(model: Any, source_lengths: list[int], settings: DecodeSettings) -> BatchLimits:
    """Derive batch limits from the free memory of the model's device.

    Args:
        model: An encoder-decoder model on its device.
        source_lengths: Token count of each document.
        settings: With `max_length` set.

    Returns:
        On a GPU, sizes that include the tokens of all beams, whose keys and values take memory too.
    """
    if model.device.type != "cuda":
        return BatchLimits(source_lengths, _CPU_MAX_TOKENS, _CPU_MAX_DOCUMENTS)
    assert settings.max_length is not None
    config = model.config.get_text_config(decoder=True)
    element_count = (2 * config.num_hidden_layers + _ACTIVATION_WIDTHS) * config.hidden_size
    if find_packing_limitation(model):  # A padded pass may hold attention scores and their bias.
        element_count += 2 * config.num_attention_heads * max(source_lengths, default=0)
    max_tokens = compute_token_budget(
        model.device, element_count * model.dtype.itemsize, cpu_tokens=_CPU_MAX_TOKENS, max_tokens=_CUDA_MAX_TOKENS
    )
    lengths = [length + settings.beams * settings.max_length for length in source_lengths]
    return BatchLimits(lengths, max_tokens, _CUDA_MAX_DOCUMENTS)
