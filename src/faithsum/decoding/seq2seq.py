"""Summaries from a `transformers` checkpoint."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from faithsum.decoding.batch_limits import compute_batch_limits
from faithsum.decoding.beam import Decoder, Hypothesis, SpecialTokenIds, run_beam_search
from faithsum.decoding.decoders import open_decoder
from faithsum.decoding.endings import end_at_sentence
from faithsum.decoding.generate import generate_sequences, is_beam_search_sufficient, sample_with_generate
from faithsum.decoding.sampling import LogitsProcessor, SamplingVocabulary, draw_uniform_samples, sample_sequences
from faithsum.decoding.screening import find_scripts
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.seq2seq.batch import PackedSequences, pack_sequences, unpack_rows
from faithsum.models.seq2seq.forward import select_forward
from faithsum.models.seq2seq.generation_config import read_decode_settings
from faithsum.models.seq2seq.loading import load_for_decoding
from faithsum.models.tokenizer import Tokenizer
from faithsum.runtime.hardware import InferenceChoice
from faithsum.runtime.memory import map_batches
from faithsum.runtime.transfer import copy_to_device

T = TypeVar("T")

# A book splits into thousands of chunks, whose encoder states would take gigabytes.
_MAX_CACHED_SOURCES = {"cpu": 256, "cuda": 2048}
# The encoder's states for each source, (tokens, width).
EncoderCache = dict[tuple[int, ...], Tensor]


class _DecodingBatch(NamedTuple):
    """A batch's indices among all sources, its tokens, its decoder, and its summaries' minimum lengths."""

    indices: list[int]
    source: PackedSequences
    decoder: Decoder
    min_lengths: Tensor


def _get_special_tokens(model: Any) -> SpecialTokenIds:
    config = model.generation_config
    return SpecialTokenIds(
        config.decoder_start_token_id,
        config.eos_token_id,
        config.forced_bos_token_id,
        config.forced_eos_token_id is not None,
    )


def _encode_sources(
    model: Any, sources: list[Sequence[int]], packed: PackedSequences, cache: EncoderCache | None
) -> Tensor:
    keys = [] if cache is None else [tuple(source) for source in sources]
    if cache is not None and all(key in cache for key in keys):
        return torch.cat([cache[key] for key in keys])
    encoded = select_forward(model).encode_source(packed)
    if cache is not None:
        cache.update(zip(keys, encoded.split([len(key) for key in keys]), strict=True))
    return encoded


def _clamp_max_length(model: Any, settings: DecodeSettings) -> DecodeSettings:
    assert settings.max_length is not None
    max_positions = getattr(model.config, "max_position_embeddings", None)
    return settings.model_copy(update={"max_length": min(settings.max_length, max_positions or settings.max_length)})


def _decode_batches(
    model: Any,
    sources: Sequence[Sequence[int]],
    settings: DecodeSettings,
    cache: EncoderCache | None,
    decode_batch: Callable[[_DecodingBatch], list[T]],
) -> list[T]:
    """Apply `decode_batch` to batches that fit the device, and return its results in the order of `sources`."""

    def run_batch(indices: list[int]) -> list[T]:
        batch = [sources[index] for index in indices]
        source = copy_to_device(pack_sequences(batch), model.device)
        decoder = open_decoder(model, _encode_sources(model, batch, source, cache), source.boundaries, settings.beams)
        # A minimum length above the document's length would force unsupported content.
        min_lengths = source.boundaries.offsets.diff().clamp(max=settings.min_length or 0)
        return decode_batch(_DecodingBatch(indices, source, decoder, min_lengths))

    return map_batches(run_batch, *compute_batch_limits(model, [len(source) for source in sources], settings))


@torch.inference_mode()
def generate_hypotheses(
    model: Any, sources: Sequence[Sequence[int]], settings: DecodeSettings, cache: EncoderCache | None = None
) -> list[list[Hypothesis]]:
    """Run beam search in batches that fit the device.

    Args:
        model: An encoder-decoder model on its device. Its generation config has special tokens and `early_stopping`.
        sources: Token ids of each document.
        settings: With `max_length` set.
        cache: Encoder states to reuse and extend, or None.

    Returns:
        Each source's hypotheses, by descending score.
    """
    settings, special_tokens = _clamp_max_length(model, settings), _get_special_tokens(model)
    early_stopping = settings.beams == 1 or bool(model.generation_config.early_stopping)
    return _decode_batches(
        model,
        sources,
        settings,
        cache,
        lambda batch: run_beam_search(
            batch.decoder, batch.min_lengths, settings, special_tokens, early_stopping=early_stopping
        ),
    )


def generate_token_ids(model: Any, sources: Sequence[Sequence[int]], settings: DecodeSettings) -> list[list[int]]:
    """Generate the best summary of each source by beam search.

    Args:
        model: An encoder-decoder model on its device.
        sources: Token ids of each document.
        settings: With `max_length` set.

    Returns:
        Each summary's token ids, without start and end tokens.
    """
    return [list(hypotheses[0].tokens) for hypotheses in generate_hypotheses(model, sources, settings)]


class Seq2SeqSummarizer:
    """A `Summarizer` for a `transformers` encoder-decoder checkpoint.

    Args:
        name: A hub name or a directory.
        precision: The inference precision.
        cache_encodings: Whether to keep the encoder states of the last `generate_candidates` call for
            `generate_samples`.
        whole_sentences: Whether to apply `end_at_sentence` to summaries that reach the maximum length.

    Raises:
        FaithsumError: If the model cannot be loaded.
    """

    def __init__(
        self, name: str, precision: InferenceChoice, *, cache_encodings: bool = False, whole_sentences: bool = False
    ) -> None:
        self._cache_encodings, self._whole_sentences = cache_encodings, whole_sentences
        self._cache: EncoderCache | None = None
        self._tokenizer = Tokenizer(name)
        self._model = load_for_decoding(name, self._tokenizer, precision)
        self._settings = read_decode_settings(self._model)
        self._uses_generate = not is_beam_search_sufficient(self._model.generation_config)
        # The task prefix and the special tokens take part of the tokenizer's window.
        self.window = self._tokenizer.window - len(self._tokenizer.tokenize_sources([""])[0].ids)

    @cached_property
    def scripts(self) -> frozenset[str]:
        """See `Summarizer.scripts`."""
        token_ids = range(len(self._tokenizer.pretrained))
        return find_scripts(self._tokenizer.decode_groups([[[token_id] for token_id in token_ids]])[0])

    def count_tokens(self, texts: list[str]) -> list[int]:
        """See `Summarizer.count_tokens`."""
        return self._tokenizer.count_tokens(texts)

    def generate_candidates(self, documents: list[str]) -> list[list[str]]:
        """See `Summarizer.generate_candidates`."""
        is_cached = self._cache_encodings and len(documents) <= _MAX_CACHED_SOURCES[self._model.device.type]
        self._cache = {} if is_cached else None
        sources = self._tokenizer.encode_sources(documents)
        if self._uses_generate:
            groups = [generate_sequences(self._model, self._tokenizer, source) for source in sources]
        else:
            hypotheses = generate_hypotheses(self._model, sources, self._settings, self._cache)
            groups = [[list(beam.tokens) for beam in beams] for beams in hypotheses]
        return self._decode_summaries(documents, groups)

    @torch.inference_mode()
    def generate_samples(self, documents: list[str], copy_bonuses: Sequence[float]) -> list[list[str]]:
        """See `Summarizer.generate_samples`. Names and numbers that the document lacks are masked inside sentences."""
        model, vocabulary = self._model, self._vocabulary
        settings = self._settings.model_copy(update={"beams": len(copy_bonuses)})
        sources, bonuses = self._tokenizer.encode_sources(documents), torch.tensor(copy_bonuses, device=model.device)

        def create_processor(indices: list[int], token_ids: Tensor) -> LogitsProcessor:
            unsupported_mask = vocabulary.build_unsupported_token_mask([documents[index] for index in indices])
            return LogitsProcessor(token_ids, unsupported_mask, vocabulary.sentence_end_mask, bonuses)

        def sample_batch(batch: _DecodingBatch) -> list[list[list[int]]]:
            token_ids, _ = unpack_rows(batch.source.token_ids, batch.source.boundaries, padding_value=-1)
            processor = create_processor(batch.indices, token_ids)
            special_tokens = replace(_get_special_tokens(model), forces_end=True)
            return sample_sequences(batch.decoder, batch.min_lengths, settings, special_tokens, processor)

        def sample_document(index: int) -> list[list[int]]:
            select_tokens = partial(
                create_processor([index], torch.tensor([sources[index]], device=model.device)).sample_tokens,
                document_indices=torch.tensor([0], device=model.device),
                uniform_samples=draw_uniform_samples(model.generation_config.max_length, len(bonuses), model.device),
            )
            return sample_with_generate(model, self._tokenizer, sources[index], len(bonuses), select_tokens)

        if self._uses_generate:
            groups = [sample_document(index) for index in range(len(sources))]
        else:
            groups = _decode_batches(model, sources, settings, self._cache, sample_batch)
        return self._decode_summaries(documents, groups)

    def _decode_summaries(self, documents: list[str], groups: list[list[list[int]]]) -> list[list[str]]:
        # The maximum length includes the start and end tokens.
        cut_length = self._model.generation_config.max_length - 2
        return [
            [
                end_at_sentence(document, text) if self._whole_sentences and len(token_ids) >= cut_length else text
                for token_ids, text in zip(group, self._tokenizer.restore_text(document, texts), strict=True)
            ]
            for document, group, texts in zip(documents, groups, self._tokenizer.decode_groups(groups), strict=True)
        ]

    @cached_property
    def _vocabulary(self) -> SamplingVocabulary:
        return SamplingVocabulary(self._tokenizer, self._model.config.vocab_size, self._model.device)
