"""Deterministic sampling of several likely summaries per document."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from faithsum.decoding.beam import Decoder, SpecialTokenIds, apply_constraints, select_top_tokens
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.tokenizer import Tokenizer
from faithsum.runtime.transfer import copy_to_device
from faithsum.text.names import NAME_OR_NUMBER_START_TOKEN, POSSIBLE_NAME_OR_NUMBER

# Byte-level vocabularies mark a line break as Ċ.
_SENTENCE_END_TOKEN = re.compile(r"[.!?:Ċ]\W*$|\"$|^<.+>$")

_TEMPERATURE = 0.7
_TOP_K = 16
_MIN_PROBABILITY = 0.06
# Finite, so that sampling still works if all top-k tokens are unsupported.
_UNSUPPORTED_TOKEN_PENALTY = 100.0
# A document stops at this fraction, because its longest samples would delay the whole batch.
_MIN_FINISHED_FRACTION = 0.75


class SamplingVocabulary:
    """Token masks that `LogitsProcessor` needs.

    Args:
        tokenizer: The model's tokenizer.
        vocabulary_size: The number of logits per step.
        device: The model's device.

    Attributes:
        sentence_end_mask: True for the tokens after which any word may be capitalized, of shape (vocabulary,).
    """

    def __init__(self, tokenizer: Tokenizer, vocabulary_size: int, device: torch.device) -> None:
        self._tokenizer = tokenizer
        texts = [text or "" for text in tokenizer.pretrained.convert_ids_to_tokens(list(range(vocabulary_size)))]
        self._name_start_mask, self.sentence_end_mask = (
            torch.tensor([bool(pattern.search(text)) for text in texts], device=device)
            for pattern in (NAME_OR_NUMBER_START_TOKEN, _SENTENCE_END_TOKEN)
        )

    def build_unsupported_token_mask(self, documents: Sequence[str]) -> Tensor:
        """Mark the tokens that begin a name or a number, but begin no such word of the document.

        Args:
            documents: The source texts.

        Returns:
            A boolean tensor of shape (documents, vocabulary).
        """
        word_sets = [set(POSSIBLE_NAME_OR_NUMBER.findall(document)) for document in documents]
        words = list(set().union(*word_sets))
        token_ids_by_word = dict(zip(words, self._tokenizer.encode_texts([f" {word}" for word in words]), strict=True))
        supported = [
            (row, token_id)
            for row, word_set in enumerate(word_sets)
            for word in word_set
            for token_id in token_ids_by_word[word][:1]
        ]
        mask = self._name_start_mask.repeat(len(documents), 1)
        mask[torch.tensor(supported, dtype=torch.long).view(-1, 2).to(mask.device).unbind(1)] = False
        return mask


@dataclass(frozen=True, slots=True)
class LogitsProcessor:
    """A logit bias towards copying from the source, and against unsupported names and numbers.

    Attributes:
        sources: Padded source token ids, of shape (documents, tokens).
        unsupported_mask: The result of `build_unsupported_token_mask`, of shape (documents, vocabulary).
        sentence_end_mask: True for the tokens that end a sentence, of shape (vocabulary,).
        copy_bonuses: Each sample's bias for a token that continues a bigram of the source, of shape (samples,).
    """

    sources: Tensor
    unsupported_mask: Tensor
    sentence_end_mask: Tensor
    copy_bonuses: Tensor

    def compute_logit_bias(self, tokens: Tensor, history: Tensor, document_indices: Tensor) -> Tensor:
        """Compute the copy bonus, minus the penalty for an unsupported token inside a sentence.

        Args:
            tokens: Candidate token ids, of shape (active documents, samples, candidates).
            history: The tokens so far, of shape (active documents, samples, length).
            document_indices: Each active document's row in `sources`, of shape (active documents,).

        Returns:
            A tensor of the same shape as `tokens`.
        """
        is_unsupported = self.unsupported_mask[document_indices[:, None, None], tokens]
        logit_bias = -_UNSUPPORTED_TOKEN_PENALTY * (is_unsupported & ~self.sentence_end_mask[history[..., -1:]])
        if history.shape[-1] < 2:
            return logit_bias
        source = self.sources[document_indices][:, None]
        matches_bigram = (source[..., :-2] == history[..., -2:-1]) & (source[..., 1:-1] == history[..., -1:])
        is_continuation = (matches_bigram[:, :, None] & (source[:, :, None, 2:] == tokens[..., None])).any(-1)
        return logit_bias + is_continuation * self.copy_bonuses[:, None]

    def sample_tokens(
        self, log_probs: Tensor, history: Tensor, document_indices: Tensor, uniform_samples: Tensor
    ) -> Tensor:
        """Sample the next tokens from the most probable ones, after adding the logit bias.

        Args:
            log_probs: Of shape (active documents, samples, vocabulary).
            history: As for `compute_logit_bias`.
            document_indices: As for `compute_logit_bias`.
            uniform_samples: The result of `draw_uniform_samples`.

        Returns:
            Token ids of shape (active documents, samples, 1).
        """
        scores, top_tokens = select_top_tokens(log_probs, _TOP_K)
        logit_bias = self.compute_logit_bias(top_tokens, history, document_indices)
        return top_tokens.gather(-1, _sample_indices(scores + logit_bias, uniform_samples[history.shape[-1]]))


def draw_uniform_samples(max_length: int, sample_count: int, device: torch.device) -> Tensor:
    """Draw the random numbers that all documents share, with a fixed seed.

    Args:
        max_length: The maximum summary length.
        sample_count: Samples per document.
        device: The model's device.

    Returns:
        Values in (0, 1], of shape (max_length, sample_count).
    """
    return 1 - torch.rand(max_length, sample_count, generator=torch.Generator().manual_seed(0)).to(device)


def _sample_indices(scores: Tensor, uniform_samples: Tensor) -> Tensor:
    """Sample along the last dimension by inverse CDF, given `uniform_samples` in (0, 1] of shape (samples,)."""
    weights = (scores / _TEMPERATURE).softmax(-1)
    cumulative_weights = (weights * (weights >= _MIN_PROBABILITY)).cumsum(-1)
    return (cumulative_weights < uniform_samples[:, None] * cumulative_weights[..., -1:]).sum(-1, keepdim=True)


def sample_sequences(
    decoder: Decoder,
    min_lengths: Tensor,
    settings: DecodeSettings,
    special_tokens: SpecialTokenIds,
    processor: LogitsProcessor,
) -> list[list[list[int]]]:
    """Sample summaries with a fixed seed. A document's samples are independent of the rest of the batch.

    Args:
        decoder: The encoded documents, before their first step.
        min_lengths: Each document's minimum length, including the start token, of shape (documents,) and on the model's
            device.
        settings: With `max_length` set.
        special_tokens: The model's special token ids.
        processor: The logit bias, with one copy bonus per sample.

    Returns:
        For each document, the token ids of its finished samples, without start and end tokens. At least 75% of the
        samples finish.
    """
    assert settings.max_length is not None
    sample_count, device = len(processor.copy_bonuses), min_lengths.device
    uniform_samples = draw_uniform_samples(settings.max_length, sample_count, device)
    finished: list[list[list[int]]] = [[] for _ in range(len(min_lengths))]
    active_documents, active_indices = list(range(len(finished))), torch.arange(len(finished), device=device)
    history = torch.full((len(active_documents), sample_count, 1), special_tokens.start, device=device)
    has_ended = torch.zeros(len(active_documents), sample_count, dtype=torch.bool, device=device)
    for length in range(1, settings.max_length):
        log_probs = decoder.decode_next_token(history[..., -1])
        apply_constraints(log_probs, history, length < min_lengths[active_indices], settings, special_tokens)
        tokens = processor.sample_tokens(log_probs, history, active_indices, uniform_samples)
        is_end = (tokens[..., 0] == special_tokens.end) & ~has_ended
        history, has_ended = torch.cat([history, tokens], -1), has_ended | is_end
        end_rows, end_samples = is_end.nonzero(as_tuple=True)
        if not len(end_rows):
            continue
        for row, token_ids in zip(end_rows.tolist(), history[end_rows, end_samples, 1:-1].tolist(), strict=True):
            finished[active_documents[row]].append(token_ids)
        rows = [
            row
            for row, document in enumerate(active_documents)
            if len(finished[document]) < _MIN_FINISHED_FRACTION * sample_count
        ]
        if not rows:
            break
        if len(rows) < len(active_documents):
            kept_rows = copy_to_device(torch.tensor(rows), device)
            active_documents, active_indices = [active_documents[row] for row in rows], active_indices[kept_rows]
            history, has_ended = history[kept_rows], has_ended[kept_rows]
            decoder.select_documents(kept_rows)
    return finished
