"""The entities of several documents as flat index tensors, built on the host before the training step."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from faithsum.alignment.m3cnn import WordSequences, pack_word_sequences
from faithsum.alignment.ragged import Indices, compute_offsets, expand_ranges
from faithsum.alignment.sampling import SampledPair, build_sentence_clusters
from faithsum.alignment.settings import Method
from faithsum.alignment.super_tokens import Graph, build_mention_graph, build_word_graph
from faithsum.annotation.records import MENTION_ATTRIBUTES


class Triplets(NamedTuple):
    """One method's triplets in a micro-batch. Each tensor has the shape (triplets,).

    Attributes:
        entities: The index of each triplet's entity.
        positives: The index of its positive sentence or mention.
        negatives: The index of its negative sentence or mention.
        weights: Loss weights that average over an entity's triplets, and then over the step's entities.
    """

    entities: Tensor
    positives: Tensor
    negatives: Tensor
    weights: Tensor


class EntityBatch(NamedTuple):
    """The index tensors that `AlignmentHeads` needs for one micro-batch.

    Attributes:
        word_graph: The edges from tokens to words.
        mention_graph: The edges from words to mentions.
        attributes: Each mention's value index for each of `MENTION_ATTRIBUTES`, of shape (mentions, 4).
        referents: The mention index of each entity's referent, of shape (entities,).
        spans: Each referent's half-open token range within its document, of shape (entities, 2).
        contexts: For each entity, the concatenated sentences that mention it.
        sentences: The sentences that mention any entity.
        triplets: The triplets of each method that has any.
    """

    word_graph: Graph
    mention_graph: Graph
    attributes: Tensor
    referents: Tensor
    spans: Tensor
    contexts: WordSequences
    sentences: WordSequences
    triplets: dict[Method, Triplets]


def _concatenate_indices(document_indices: Sequence[Sequence[int]], sizes: Sequence[int] | None = None) -> Indices:
    """Concatenate the documents' indices, each offset by the sum of the preceding documents' `sizes`, if given."""
    offsets = np.zeros(len(document_indices), dtype=np.int64) if sizes is None else compute_offsets(np.array(sizes))
    return np.concatenate(
        [np.array(indices, dtype=np.int64) + offset for indices, offset in zip(document_indices, offsets, strict=True)]
    )


def collate_entities(samples: list[SampledPair], step_entity_counts: Mapping[Method, int]) -> EntityBatch | None:
    """Build the index tensors of one micro-batch.

    Args:
        samples: Its documents, in the order of the packed encoder states that token indices point into.
        step_entity_counts: For each method, the number of entities in the whole step that have a triplet.

    Returns:
        Host tensors, or None if there is no triplet. A method without triplets has no entry in `triplets`.
    """
    if not any(len(rows) for sample in samples for rows in sample.triplets.values()):
        return None
    pairs = [sample.pair for sample in samples]
    clusters = [build_sentence_clusters(pair) for pair in pairs]
    token_counts = [len(pair.source) for pair in pairs]
    word_counts = [len(pair.word_start_tokens) for pair in pairs]
    mention_counts = [len(pair.mention_entities) for pair in pairs]
    entity_counts, sentence_counts = ([cluster.shape[axis] for cluster in clusters] for axis in (0, 1))

    start_tokens = _concatenate_indices([pair.word_start_tokens for pair in pairs], token_counts)
    end_tokens = _concatenate_indices([pair.word_end_tokens for pair in pairs], token_counts)
    start_words = _concatenate_indices([pair.mention_start_words for pair in pairs], word_counts)
    end_words = _concatenate_indices([pair.mention_end_words for pair in pairs], word_counts)
    head_words = _concatenate_indices([pair.mention_head_words for pair in pairs], word_counts)
    mention_entities = _concatenate_indices([pair.mention_entities for pair in pairs], entity_counts)
    attributes = _concatenate_indices([pair.mention_attributes for pair in pairs])
    (referents,) = np.nonzero(np.diff(mention_entities, prepend=-1))
    spans = np.stack([start_tokens[start_words[referents]], end_tokens[end_words[referents] - 1]], axis=1)
    spans -= np.repeat(compute_offsets(np.array(token_counts)), entity_counts)[:, None]

    sentence_ends = _concatenate_indices([pair.sentence_end_words for pair in pairs], word_counts)
    sentence_starts = np.concatenate([[0], sentence_ends[:-1]])
    cluster_entities = _concatenate_indices([np.nonzero(cluster)[0].tolist() for cluster in clusters], entity_counts)
    cluster_sentences = _concatenate_indices([np.nonzero(cluster)[1].tolist() for cluster in clusters], sentence_counts)
    context_words, range_indices = expand_ranges(sentence_starts[cluster_sentences], sentence_ends[cluster_sentences])
    used_sentences = np.unique(cluster_sentences)

    triplets = {}
    for method, step_entity_count in step_entity_counts.items():
        document_triplets = [sample.triplets[method] for sample in samples]
        anchors = _concatenate_indices([rows[:, 0].tolist() for rows in document_triplets], entity_counts)
        candidates = _concatenate_indices(
            [rows[:, 1:].ravel().tolist() for rows in document_triplets],
            sentence_counts if method == "sentence" else mention_counts,
        )
        if method == "sentence":
            candidates = np.searchsorted(used_sentences, candidates)
        weights = (1 / (np.bincount(anchors)[anchors] * step_entity_count)).astype(np.float32)
        if len(anchors):
            triplets[method] = Triplets(*map(torch.tensor, (anchors, candidates[::2], candidates[1::2], weights)))

    return EntityBatch(
        word_graph=build_word_graph(start_tokens, end_tokens),
        mention_graph=build_mention_graph(start_words, end_words, head_words),
        attributes=torch.from_numpy(attributes).view(-1, len(MENTION_ATTRIBUTES)),
        referents=torch.from_numpy(referents),
        spans=torch.from_numpy(spans),
        contexts=pack_word_sequences(context_words, cluster_entities[range_indices]),
        sentences=pack_word_sequences(*expand_ranges(sentence_starts[used_sentences], sentence_ends[used_sentences])),
        triplets=triplets,
    )
