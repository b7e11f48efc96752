"""Reading and writing of the generation settings of an encoder-decoder checkpoint."""

from typing import Any

from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.tokenizer import Tokenizer

# Without a stored maximum, `generate` would stop at 20 tokens. Old model configs also store that default.
_TRANSFORMERS_MAX_LENGTH, _DEFAULT_MAX_LENGTH = 20, 142


def resolve_generation_config(model: Any) -> None:
    """Set every length and beam search value of a model's generation config, in place.

    A value comes from the generation config, else from the summarization entry of `task_specific_params`, else from
    the defaults of `transformers`. The default maximum length is 142 tokens.

    Args:
        model: An encoder-decoder model. `max_new_tokens` and `min_new_tokens` become `max_length` and `min_length`.
    """
    config = model.generation_config
    if config._from_model_config and config.max_length == _TRANSFORMERS_MAX_LENGTH and config.min_length is None:
        config.max_length = None
    # A length includes the decoder's start token.
    if config.max_new_tokens is not None:
        config.max_length, config.max_new_tokens = config.max_new_tokens + 1, None
    if config.min_new_tokens is not None:
        config.min_length, config.min_new_tokens = config.min_new_tokens + 1, None
    task_values = (getattr(model.config, "task_specific_params", None) or {}).get("summarization", {})
    defaults = {
        "max_length": max(_DEFAULT_MAX_LENGTH, 2 * (config.min_length or 0)),
        "min_length": 0,
        "num_beams": 1,
        "length_penalty": 1.0,
        "no_repeat_ngram_size": 0,
        "early_stopping": False,
        "decoder_start_token_id": config.bos_token_id,
    }
    for name, value in (defaults | task_values).items():
        if hasattr(config, name) and getattr(config, name) is None:
            setattr(config, name, value)
    config.max_length = min(config.max_length, getattr(model.config, "max_position_embeddings", config.max_length))


def read_decode_settings(model: Any) -> DecodeSettings:
    """Read the beam search settings of a model.

    Args:
        model: An encoder-decoder model, after `resolve_generation_config`.

    Returns:
        The settings. They are not validated, because `generate` accepts any lengths.
    """
    config = model.generation_config
    return DecodeSettings.model_construct(
        max_length=config.max_length,
        min_length=config.min_length,
        beams=config.num_beams,
        length_penalty=config.length_penalty,
        no_repeat_ngram=config.no_repeat_ngram_size,
    )


def store_decode_settings(model: Any, tokenizer: Tokenizer, settings: DecodeSettings) -> None:
    """Replace a model's generation config, so that it decodes as in validation, here and in `generate`.

    The BOS token is forced if the training targets begin with it.

    Args:
        model: The model to modify.
        tokenizer: The model's tokenizer.
        settings: The beam search settings.
    """
    from transformers import GenerationConfig

    first_token_id = tokenizer.tokenize_targets(["text"], 4)[0].ids[0]
    previous_config = model.generation_config
    model.generation_config = GenerationConfig(
        max_length=settings.max_length,
        min_length=settings.min_length,
        num_beams=settings.beams,
        length_penalty=settings.length_penalty if settings.beams > 1 else None,
        early_stopping=True if settings.beams > 1 else None,
        no_repeat_ngram_size=settings.no_repeat_ngram,
        decoder_start_token_id=previous_config.decoder_start_token_id,
        bos_token_id=previous_config.bos_token_id,
        pad_token_id=previous_config.pad_token_id,
        eos_token_id=tokenizer.pretrained.eos_token_id,
        forced_bos_token_id=first_token_id if first_token_id == tokenizer.pretrained.bos_token_id else None,
        forced_eos_token_id=tokenizer.pretrained.eos_token_id,
    )
