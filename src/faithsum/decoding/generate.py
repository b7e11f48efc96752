"""Decoding through `generate` of `transformers`, for the settings that this package's beam search lacks."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from faithsum.errors import FaithsumError
from faithsum.models.tokenizer import Tokenizer

_BEAM_SEARCH_SETTINGS = frozenset(
    {
        *("max_length", "min_length", "num_beams", "length_penalty", "no_repeat_ngram_size", "early_stopping"),
        *("decoder_start_token_id", "eos_token_id", "forced_bos_token_id", "forced_eos_token_id"),
        # These change no token without `do_sample`.
        *("bos_token_id", "pad_token_id", "use_cache", "temperature", "top_k", "top_p", "num_return_sequences"),
        *("output_attentions", "output_hidden_states", "transformers_version", "_from_model_config"),
    }
)


def is_beam_search_sufficient(config: Any) -> bool:
    """Test whether `run_beam_search` implements all of a checkpoint's generation settings.

    Args:
        config: A generation config, after `resolve_generation_config`.

    Returns:
        False if the checkpoint must be decoded by `generate_sequences`.
    """
    defaults = config._get_default_generation_params()
    names = {name for name, value in config.to_diff_dict().items() if value not in (None, defaults.get(name))}
    return (
        names <= _BEAM_SEARCH_SETTINGS
        and config.early_stopping != "never"
        and isinstance(config.eos_token_id, int)
        and config.forced_eos_token_id in (None, config.eos_token_id)
    )


def generate_sequences(model: Any, tokenizer: Tokenizer, source: Sequence[int], **options: Any) -> list[list[int]]:
    """Run `generate` on one document with a fixed seed, so that no other document affects the result.

    Args:
        model: An encoder-decoder model on its device, after `resolve_generation_config`.
        tokenizer: The model's tokenizer.
        source: The document's token ids.
        **options: Arguments of `generate` that override the checkpoint's settings.

    Returns:
        The sequences, best first and by default one per beam, without start token, padding or special end token.

    Raises:
        FaithsumError: If `transformers` rejects the checkpoint's settings.
    """
    config, token_ids = model.generation_config, torch.tensor([source], device=model.device)
    defaults = {"num_return_sequences": config.num_beams, "min_length": min(config.min_length, len(source))}
    with torch.random.fork_rng(devices=[model.device] if token_ids.is_cuda else []):
        torch.manual_seed(0)
        try:
            output = model.generate(
                token_ids,
                attention_mask=torch.ones_like(token_ids),
                tokenizer=tokenizer.pretrained,
                return_dict_in_generate=True,
                **(defaults | options),
            )
        except ValueError as error:
            raise FaithsumError(
                f'Cannot use the generation settings of "{model.name_or_path}": {error} '
                "Correct its generation_config.json."
            ) from error
    end_ids = config.eos_token_id if isinstance(config.eos_token_id, list) else [config.eos_token_id]
    sequences = []
    for sequence in output.sequences[:, 1:].tolist():
        end_index = next((index for index, token in enumerate(sequence) if token in end_ids), len(sequence) - 1)
        sequences.append(sequence[: end_index + (sequence[end_index] not in tokenizer.pretrained.all_special_ids)])
    return sequences


def sample_with_generate(
    model: Any,
    tokenizer: Tokenizer,
    source: Sequence[int],
    sample_count: int,
    select_tokens: Callable[[Tensor, Tensor], Tensor],
) -> list[list[int]]:
    """Sample summaries of one document under the checkpoint's constraints.

    Args:
        model: As for `generate_sequences`.
        tokenizer: The model's tokenizer.
        source: The document's token ids.
        sample_count: The number of samples.
        select_tokens: Maps scores of shape (1, samples, vocabulary) and the tokens so far, of shape
            (1, samples, length), to the next tokens, of shape (1, samples, 1).

    Returns:
        The samples, as for `generate_sequences`.

    Raises:
        FaithsumError: If `transformers` rejects the checkpoint's settings.
    """

    def force_selected_tokens(history: Tensor, scores: Tensor) -> Tensor:
        return torch.full_like(scores, -torch.inf).scatter_(-1, select_tokens(scores[None], history[None])[0], 0)

    options = {"do_sample": True, "num_beams": 1, "early_stopping": False, "length_penalty": 1.0}
    return generate_sequences(
        model, tokenizer, source, num_return_sequences=sample_count, logits_processor=[force_selected_tokens], **options
    )
