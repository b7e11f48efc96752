"""Beam search for any model that computes next-token probabilities.

It matches `generate` of `transformers`, and drops each document from the batch as it finishes.
"""

from bisect import insort
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from faithsum.models.decode_settings import DecodeSettings
from faithsum.runtime.transfer import copy_to_device

_TOP_K_BLOCK_SIZE = 128


class Decoder(Protocol):
    """A batch of encoded documents, with the decoder state of each document's beams."""

    def decode_next_token(self, tokens: Tensor) -> Tensor:
        """Advance every beam by one token.

        Args:
            tokens: Each beam's last token, of shape (documents, beams).

        Returns:
            The next token's fp32 log-probabilities, of shape (documents, beams, vocabulary).
        """

    def reorder_cache(self, parent_indices: Tensor) -> None:
        """Replace each beam's state with its parent's.

        Args:
            parent_indices: Indices of beams of the same document, of shape (documents, beams).
        """

    def select_documents(self, document_indices: Tensor) -> None:
        """Drop finished documents from the batch.

        Args:
            document_indices: Ascending indices of the documents to keep, within the current batch.
        """


@dataclass(frozen=True, slots=True)
class SpecialTokenIds:
    """The token ids that delimit a generated sequence.

    Attributes:
        start: The decoder's first input.
        end: The end-of-sequence token.
        first: The token that is forced after `start`, or None.
        forces_end: Whether `end` is forced at the maximum length. Otherwise the sequence is cut there.
    """

    start: int
    end: int
    first: int | None = None
    forces_end: bool = True


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """A finished beam.

    Attributes:
        tokens: The ids between the start and end tokens.
        score: The log-probability divided by `length ** length_penalty`.
    """

    tokens: tuple[int, ...]
    score: float


def _mask_repeated_ngrams(log_probs: Tensor, history: Tensor, ngram_size: int) -> None:
    """Mask each token that would complete an n-gram that its beam already contains."""
    if not ngram_size or history.shape[-1] < ngram_size:
        return
    ngrams = history.unfold(-1, ngram_size, 1)  # (documents, beams, ngrams, size)
    is_repeat = (ngrams[..., :-1] == history[..., None, history.shape[-1] - ngram_size + 1 :]).all(-1)
    log_probs.scatter_add_(-1, ngrams[..., -1], torch.where(is_repeat, -torch.inf, 0.0))


def apply_constraints(
    log_probs: Tensor, history: Tensor, is_too_short: Tensor, settings: DecodeSettings, special_tokens: SpecialTokenIds
) -> None:
    """Set the log-probabilities of the tokens that the settings exclude to -inf, in place.

    Args:
        log_probs: Of shape (documents, beams, vocabulary).
        history: The tokens so far, including the start token, of shape (documents, beams, length).
        is_too_short: Whether a document's beams are below its minimum length, of shape (documents,).
        settings: Supplies `max_length` and `no_repeat_ngram`.
        special_tokens: The model's special token ids.
    """
    length = history.shape[-1]
    forced_id = special_tokens.first if length == 1 else None
    if special_tokens.forces_end and length + 1 == settings.max_length:
        forced_id = special_tokens.end
    if forced_id is not None:
        log_probs.fill_(-torch.inf)[..., forced_id] = 0
        return
    _mask_repeated_ngrams(log_probs, history, settings.no_repeat_ngram)
    log_probs[..., special_tokens.end].masked_fill_(is_too_short[:, None], -torch.inf)


def select_top_tokens(log_probs: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Compute `topk` over the vocabulary.

    The top tokens are in the blocks with the largest maxima. Finding those takes one pass, where `topk` takes several.

    Args:
        log_probs: Of shape (..., vocabulary).
        count: The number of tokens to select. It is capped at the vocabulary size.

    Returns:
        The log-probabilities in descending order, and their token ids, each of shape (..., count).
    """
    vocabulary_size, device = log_probs.shape[-1], log_probs.device
    block_count = vocabulary_size // _TOP_K_BLOCK_SIZE
    if block_count <= count:
        return log_probs.topk(min(count, vocabulary_size))
    blocks = log_probs[..., : block_count * _TOP_K_BLOCK_SIZE].unflatten(-1, (block_count, -1))
    block_starts = blocks.amax(-1).topk(count, sorted=False).indices * _TOP_K_BLOCK_SIZE
    token_ids = (block_starts[..., None] + torch.arange(_TOP_K_BLOCK_SIZE, device=device)).flatten(-2)
    remaining_ids = torch.arange(block_count * _TOP_K_BLOCK_SIZE, vocabulary_size, device=device)
    token_ids = torch.cat([token_ids, remaining_ids.expand(*token_ids.shape[:-1], -1)], -1)
    values, indices = log_probs.gather(-1, token_ids).topk(count)
    return values, token_ids.gather(-1, indices)


def _select_continuations(log_probs: Tensor, scores: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Return scores, parent indices and tokens, each of shape (documents, count), by descending score."""
    beam_log_probs, beam_tokens = select_top_tokens(log_probs, count)
    top_scores, flat_indices = (beam_log_probs + scores[..., None]).flatten(1).topk(count)
    return top_scores, flat_indices // beam_tokens.shape[-1], beam_tokens.flatten(1).gather(1, flat_indices)


def run_beam_search(
    decoder: Decoder,
    min_lengths: Tensor,
    settings: DecodeSettings,
    special_tokens: SpecialTokenIds,
    *,
    early_stopping: bool = True,
) -> list[list[Hypothesis]]:
    """Run beam search on a batch of documents.

    Args:
        decoder: The encoded documents, before their first step.
        min_lengths: Each document's minimum length, including the start token, of shape (documents,) and on the model's
            device.
        settings: With `max_length` set.
        special_tokens: The model's special token ids.
        early_stopping: Whether a document stops once `settings.beams` hypotheses have finished. Otherwise it continues
            while its best beam scores higher than one of them.

    Returns:
        Up to `settings.beams` hypotheses per document, by descending score.
    """
    assert settings.max_length is not None
    beam_count, device = settings.beams, min_lengths.device
    finished: list[list[Hypothesis]] = [[] for _ in range(len(min_lengths))]
    active_documents = list(range(len(finished)))
    history = torch.full((len(active_documents), beam_count, 1), special_tokens.start, device=device)
    scores = torch.zeros(len(active_documents), beam_count, device=device)
    scores[:, 1:] = -torch.inf
    for length in range(1, settings.max_length):
        log_probs = decoder.decode_next_token(history[..., -1])
        apply_constraints(log_probs, history, length < min_lengths, settings, special_tokens)
        # At most `beams` candidates end at this step, so at least `beams` can continue.
        candidate_scores, parent_indices, tokens = _select_continuations(log_probs, scores, 2 * beam_count)
        is_end = tokens == special_tokens.end
        scores, ranks = candidate_scores.masked_fill(is_end, -torch.inf).topk(beam_count)
        previous_history, next_parent_indices = history, parent_indices.gather(1, ranks)
        history = torch.cat(
            [history.take_along_dim(next_parent_indices[..., None], 1), tokens.gather(1, ranks)[..., None]], -1
        )
        decoder.reorder_cache(next_parent_indices)

        # The step's only device synchronization comes last, when all of its work is queued.
        is_finished = is_end | (length + 1 == settings.max_length)
        end_rows, end_ranks = (is_finished & candidate_scores.isfinite())[:, :beam_count].nonzero(as_tuple=True)
        if early_stopping and not len(end_rows):
            continue
        columns = (
            end_rows,
            previous_history[end_rows, parent_indices[end_rows, end_ranks], 1:],
            tokens[end_rows, end_ranks],
            candidate_scores[end_rows, end_ranks],
        )
        divisor = length**settings.length_penalty
        for row, token_ids, last_token, log_prob in zip(*(column.tolist() for column in columns), strict=True):
            hypotheses = finished[active_documents[row]]
            sequence = token_ids if last_token == special_tokens.end else [*token_ids, last_token]
            insort(hypotheses, Hypothesis(tuple(sequence), log_prob / divisor), key=lambda beam: -beam.score)
            del hypotheses[beam_count:]
        best_scores = [] if early_stopping else (scores[:, 0] / divisor).tolist()
        rows = [
            row
            for row, document in enumerate(active_documents)
            if len(finished[document]) < beam_count
            or (not early_stopping and best_scores[row] > finished[document][-1].score)
        ]
        if not rows:
            break
        if len(rows) < len(active_documents):
            kept_rows = copy_to_device(torch.tensor(rows), device)
            active_documents = [active_documents[row] for row in rows]
            history, scores, min_lengths = history[kept_rows], scores[kept_rows], min_lengths[kept_rows]
            decoder.select_documents(kept_rows)
    return finished
