"""The two negative samplers (Eq. 9-10 and 20-21), for one document at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faithsum.alignment.ragged import Indices
from faithsum.alignment.settings import Method
from faithsum.preprocessing.records import MappedPair


@dataclass(frozen=True, slots=True)
class SampledPair:
    """A training pair with its sampled triplets.

    Attributes:
        pair: The training pair.
        triplets: For each method, rows of (entity, positive, negative), of shape (triplets, 3). Positives and
            negatives index the document's sentences or its mentions.
    """

    pair: MappedPair
    triplets: dict[Method, Indices]


def build_sentence_clusters(pair: MappedPair) -> NDArray[np.bool_]:
    """Build the sentence clusters of Eq. 4.

    Args:
        pair: A training pair with its source's mentions.

    Returns:
        A mask of shape (entities, sentences), true where the sentence names or refers to the entity.
    """
    entities = np.array(pair.mention_entities, dtype=np.int64)
    clusters = np.zeros((entities.max(initial=-1) + 1, len(pair.sentence_end_words)), dtype=bool)
    clusters[entities, np.searchsorted(pair.sentence_end_words, pair.mention_head_words, side="right")] = True
    return clusters


def build_reference_clusters(pair: MappedPair) -> NDArray[np.bool_]:
    """Build the reference clusters of Eq. 19.

    Args:
        pair: A training pair with its source's mentions.

    Returns:
        A mask of shape (entities, mentions), true for each mention of the entity except its referent.
    """
    entities = np.array(pair.mention_entities, dtype=np.int64)
    is_reference = np.diff(entities, prepend=-1) == 0
    return (entities == np.arange(entities.max(initial=-1) + 1)[:, None]) & is_reference


def sample_triplets(clusters: NDArray[np.bool_], generator: np.random.Generator) -> Indices:
    """Sample one negative for each positive of each entity.

    A negative is uniform over the other entities' positives that are not also positives of this entity. An entity
    without such a candidate has no triplet.

    Args:
        clusters: A mask of each entity's positives, of shape (entities, sentences) or (entities, mentions).
        generator: The source of randomness.

    Returns:
        Rows of (entity, positive, negative), of shape (triplets, 3). There may be none.
    """
    is_candidate = clusters.any(axis=0) & ~clusters
    entities, positives = np.nonzero(clusters & is_candidate.any(axis=1, keepdims=True))
    if not len(entities):
        return np.zeros((0, 3), dtype=np.int64)
    random_keys = np.where(is_candidate[entities], generator.random((len(entities), clusters.shape[1])), -1)
    return np.stack([entities, positives, random_keys.argmax(axis=1)], axis=1)


def sample_pair(pair: MappedPair, methods: tuple[Method, ...], seed: int, epoch: int) -> SampledPair:
    """Sample a pair's triplets. They are independent of its batch, and a method's are the same in every variant.

    Args:
        pair: A training pair. Its id is part of the random seed.
        methods: The methods to sample for.
        seed: The run's seed.
        epoch: The epoch's index.

    Returns:
        The pair with each method's triplets.
    """
    cluster_builders = {"sentence": build_sentence_clusters, "reference": build_reference_clusters}
    triplets = {}
    for method in methods:
        generator = np.random.default_rng([seed, epoch, *f"{method}{pair.id}".encode()])
        triplets[method] = sample_triplets(cluster_builders[method](pair), generator)
    return SampledPair(pair, triplets)


def count_entities(samples: list[SampledPair], method: Method) -> int:
    """Count the entities that have a triplet.

    Args:
        samples: The pairs of one step.
        method: The method whose triplets count.

    Returns:
        The denominator of the mean in Eq. 18 or 25.
    """
    return sum(len(np.unique(sample.triplets[method][:, 0])) for sample in samples)
