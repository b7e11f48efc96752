"""Headline generation with an FTSum model."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from faithsum.annotation.facts import ExtractedFacts
from faithsum.annotation.records import HeadlineExample
from faithsum.corpus.records import Example, Summary
from faithsum.decoding.beam import SpecialTokenIds, run_beam_search
from faithsum.decoding.screening import find_scripts
from faithsum.models.ftsum.checkpoint import FTSumCheckpoint
from faithsum.models.ftsum.model import FTSum
from faithsum.models.ftsum.vocabulary import END, PAD, START, UNK, SourceBatch
from faithsum.preprocessing.headlines import attach_facts, normalize_words
from faithsum.runtime.hardware import describe_device, select_device
from faithsum.runtime.memory import compute_token_budget, map_batches
from faithsum.runtime.transfer import copy_to_device

logger = logging.getLogger(__name__)

_CPU_MAX_WORDS, _CUDA_MAX_WORDS = 2048, 32_768
# A sentence counts as at least this many words, since its beams' logits take memory whatever its length.
_MIN_SENTENCE_WORDS = 32
_BYTES_PER_LOGIT = 24


class FTSumDecoder:
    """A `Decoder` for an FTSum model.

    Args:
        model: The network.
        source: The sentences and their facts, on the model's device.
        extra_word_counts: Each example's number of out-of-vocabulary words that the pointer can copy.
        beam_count: Beams per example.
    """

    def __init__(self, model: FTSum, source: SourceBatch, extra_word_counts: list[int], beam_count: int) -> None:
        self._model, self._max_extra_words = model, max(extra_word_counts)
        self._memories, state, context = model.encode_source(source)
        self._state, self._context = state.repeat(1, beam_count, 1), context.repeat(1, beam_count, 1)
        vocabulary_size = model.output.out_features
        word_ids = torch.arange(vocabulary_size + self._max_extra_words)
        self._invalid_word_mask = word_ids >= vocabulary_size + torch.tensor(extra_word_counts)[:, None]
        # A pointer can copy any source word, so it never needs the unknown token.
        self._invalid_word_mask[:, [PAD, START, UNK] if model.has_pointer else [PAD, START]] = True
        self._invalid_word_mask = self._invalid_word_mask.to(state.device)

    def decode_next_token(self, tokens: Tensor) -> Tensor:
        """See `Decoder.decode_next_token`."""
        embedding = self._model.embed_words(tokens)
        step = self._model.run_decoder_step(embedding, self._state, self._context, self._memories)
        self._state, self._context = step.state, step.context
        log_probs = self._model.compute_log_probs(embedding, step, self._memories, self._max_extra_words)
        return log_probs.masked_fill_(self._invalid_word_mask[:, None], -torch.inf)

    def reorder_cache(self, parent_indices: Tensor) -> None:
        """See `Decoder.reorder_cache`."""
        self._state = self._state.take_along_dim(parent_indices[..., None], 1)
        self._context = self._context.take_along_dim(parent_indices[..., None], 1)

    def select_documents(self, document_indices: Tensor) -> None:
        """See `Decoder.select_documents`."""
        self._state, self._context = self._state[document_indices], self._context[document_indices]
        self._memories = [memory.select_examples(document_indices) for memory in self._memories]
        self._invalid_word_mask = self._invalid_word_mask[document_indices]


@torch.inference_mode()
def generate_headlines(checkpoint: FTSumCheckpoint, examples: Sequence[HeadlineExample]) -> list[list[str]]:
    """Generate headlines by beam search.

    Args:
        checkpoint: The model, with `config.decode.max_length` set.
        examples: Normalized sentences with their facts.

    Returns:
        Each example's headlines, best first.
    """
    model, vocabularies, word_settings = checkpoint.model, checkpoint.vocabularies, checkpoint.config.decode
    assert word_settings.max_length is not None
    # Beam search counts the start token in both lengths, and the end token in `max_length`.
    settings = word_settings.model_copy(update={"max_length": word_settings.max_length + 2})
    device, max_words = model.output.weight.device, checkpoint.config.model.max_source_words

    def decode_batch(indices: list[int]) -> list[list[str]]:
        source, extra_words = vocabularies.encode_examples(
            [examples[index] for index in indices], max_words, copy=model.has_pointer
        )
        decoder = FTSumDecoder(
            model, copy_to_device(source, device), [len(words) for words in extra_words], settings.beams
        )
        min_lengths = torch.full((len(indices),), (word_settings.min_length or 0) + 1, device=device)
        results = zip(
            extra_words, run_beam_search(decoder, min_lengths, settings, SpecialTokenIds(START, END)), strict=True
        )
        return [[vocabularies.target.decode_ids(beam.tokens, words) for beam in beams] for words, beams in results]

    bytes_per_word = _BYTES_PER_LOGIT * settings.beams * len(vocabularies.target) / _MIN_SENTENCE_WORDS
    word_budget = compute_token_budget(device, bytes_per_word, cpu_tokens=_CPU_MAX_WORDS, max_tokens=_CUDA_MAX_WORDS)
    lengths = [example.sentence.count(" ") + 1 for example in examples]
    return map_batches(decode_batch, lengths, word_budget, max(1, word_budget // _MIN_SENTENCE_WORDS))


def _move_to_device(checkpoint: FTSumCheckpoint) -> None:
    checkpoint.model.to(select_device())
    logger.info("Running %s on %s in fp32.", checkpoint.config.variant, describe_device())


class FTSumSummarizer:
    """A `Summarizer` that normalizes raw text, and extracts its facts if the model uses facts.

    Args:
        checkpoint: The model, which is moved to the selected device.
        extract_facts: Maps texts to their facts.
    """

    def __init__(
        self, checkpoint: FTSumCheckpoint, extract_facts: Callable[[Sequence[str]], list[ExtractedFacts]]
    ) -> None:
        self._checkpoint = checkpoint
        self._extract_facts = extract_facts if checkpoint.model.uses_facts else lambda texts: [([], None)] * len(texts)
        self.window = checkpoint.config.model.max_source_words
        _move_to_device(checkpoint)

    @cached_property
    def scripts(self) -> frozenset[str]:
        """See `Summarizer.scripts`."""
        return find_scripts(self._checkpoint.vocabularies.source.words)

    def count_tokens(self, texts: list[str]) -> list[int]:
        """See `Summarizer.count_tokens`."""
        return [len(normalize_words(text).split()) for text in texts]

    def generate_candidates(self, documents: list[str]) -> list[list[str]]:
        """See `Summarizer.generate_candidates`."""
        examples = attach_facts(self._extract_facts, [Example("", document, "") for document in documents])
        return generate_headlines(self._checkpoint, examples)

    def generate_samples(self, documents: list[str], copy_bonuses: Sequence[float]) -> list[list[str]]:
        """See `Summarizer.generate_samples`. FTSum returns no samples, so the guard's candidates are its beams."""
        return [[] for _ in documents]


@contextmanager
def open_headline_worker(directory: Path) -> Iterator[Callable[[list[HeadlineExample]], list[Summary]]]:
    """Load an FTSum model for a generation stage.

    Args:
        directory: The checkpoint's directory.

    Yields:
        A function that maps examples to their best headlines.
    """
    checkpoint = FTSumCheckpoint.load_checkpoint(directory)
    _move_to_device(checkpoint)
    window = checkpoint.config.model.max_source_words
    yield lambda examples: [
        Summary(example.id, beams[0], len(example.sentence.split()) > window)
        for example, beams in zip(examples, generate_headlines(checkpoint, examples), strict=True)
    ]
