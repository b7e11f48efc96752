"""The probe: whether a model prefers each true reference to the same text with one entity swapped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from faithsum.models.seq2seq.batch import pack_groups, unpack_rows
from faithsum.models.seq2seq.forward import select_forward
from faithsum.models.seq2seq.loading import load_for_decoding
from faithsum.models.tokenizer import Tokenizer
from faithsum.preprocessing.records import ProbeItem
from faithsum.runtime.hardware import InferenceChoice
from faithsum.runtime.memory import compute_token_budget, map_batches
from faithsum.runtime.transfer import copy_to_device
from faithsum.scoring.records import Preferences

_MAX_TEXT_TOKENS = 1024
# Each target token has logits in the model's dtype, in fp32, and as log-probabilities.
_BYTES_PER_LOGIT = 12


@torch.inference_mode()
def _compute_preferences(model: Any, tokenizer: Tokenizer, run_name: str, items: list[ProbeItem]) -> list[Preferences]:
    items_with_swaps = [item for item in items if item.swaps]
    sources = tokenizer.encode_sources([item.document for item in items_with_swaps]) if items_with_swaps else []
    texts = ([item.reference, *(swap.text for swap in item.swaps)] for item in items_with_swaps)
    target_groups = [[tokens.ids for tokens in tokenizer.tokenize_targets(group, _MAX_TEXT_TOKENS)] for group in texts]
    forward = select_forward(model)

    def compute_margins(indices: list[int]) -> list[tuple[float, ...]]:
        batch_groups = [target_groups[index] for index in indices]
        batch = copy_to_device(pack_groups([sources[index] for index in indices], batch_groups), model.device)
        token_losses = forward.compute_token_losses(forward.encode_source(batch.source), batch)
        losses = unpack_rows(token_losses, batch.target.boundaries)[0].sum(1).cpu()
        return [tuple((group[1:] - group[0]).tolist()) for group in losses.split(list(map(len, batch_groups)))]

    lengths = [len(source) + sum(map(len, group)) for source, group in zip(sources, target_groups, strict=True)]
    bytes_per_token = _BYTES_PER_LOGIT * model.config.vocab_size
    max_tokens = compute_token_budget(model.device, bytes_per_token, cpu_tokens=1024, max_tokens=65_536)
    margins = iter(map_batches(compute_margins, lengths, max_tokens))
    return [
        Preferences(item.id, run_name, tuple(swap.kind for swap in item.swaps), next(margins) if item.swaps else ())
        for item in items
    ]


@contextmanager
def open_probe_worker(
    model_name: str, precision: InferenceChoice, run_name: str
) -> Iterator[Callable[[list[ProbeItem]], list[Preferences]]]:
    """Load a summarizer for the probe.

    Args:
        model_name: A model name on the Hugging Face Hub, or a checkpoint directory.
        precision: The inference precision.
        run_name: The value of `Preferences.run` in the results.

    Yields:
        A function from probe items to one `Preferences` record each.
    """
    tokenizer = Tokenizer(model_name)
    yield partial(_compute_preferences, load_for_decoding(model_name, tokenizer, precision), tokenizer, run_name)
