"""Floating-point operation counts of a standard transformer's matrix products, excluding padding."""

from typing import Any


def count_encoder_operations(width: int, layer_count: int, token_count: int) -> int:
    """Count the operations of an encoder's forward pass on one sequence."""
    return 2 * layer_count * token_count * (12 * width**2 + 2 * token_count * width)


def count_bart_operations(config: Any, source_tokens: int, target_tokens: int) -> int:
    """Count the operations of one forward pass. For beam search, multiply `target_tokens` by the beam count."""
    width, layer_count = config.d_model, config.decoder_layers
    cross_attention_products = layer_count * source_tokens * 2 * width**2
    products_per_token = layer_count * (14 * width**2 + 2 * source_tokens * width) + config.vocab_size * width
    decoder_operations = 2 * (cross_attention_products + target_tokens * products_per_token)
    return count_encoder_operations(width, config.encoder_layers, source_tokens) + decoder_operations
