"""Grouping of near-duplicate documents by MinHash with locality-sensitive hashing, in time linear in the text."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

# The Jaccard similarity of two documents' sets of word trigrams from which they are near-duplicates.
_MIN_SIMILARITY = 0.5
# A pair at that similarity agrees in at least one band with probability 1 - (1 - 0.5^3)^40 = 0.995.
_BAND_COUNT, _BAND_SIZE = 40, 3
_SIGNATURE_SIZE = _BAND_COUNT * _BAND_SIZE
_TRIGRAM_BATCH_SIZE = 4096
_MIN_GROUP_COUNT = 3
# The stream of `RandomState`, unlike that of `Generator`, is the same in all NumPy versions.
_MULTIPLIERS = np.random.RandomState(0).randint(2**64, size=_SIGNATURE_SIZE + 3, dtype=np.uint64) | np.uint64(1)
_WORD = re.compile(r"\w+")

_logger = logging.getLogger(__name__)


def _compute_signature(document: str) -> NDArray[np.uint16]:
    """Return 16 bits of the minimum of each hash function over the word trigrams, of shape (`_SIGNATURE_SIZE`,)."""
    words = _WORD.findall(unicodedata.normalize("NFKC", document).casefold()) or [document]
    word_hashes = np.array([crc32(word.encode()) for word in words] + [1] * (3 - len(words)), dtype=np.uint64)
    trigrams = np.lib.stride_tricks.sliding_window_view(word_hashes, 3) @ _MULTIPLIERS[-3:]
    trigrams ^= trigrams >> np.uint64(32)
    minima = [
        np.outer(trigrams[start : start + _TRIGRAM_BATCH_SIZE], _MULTIPLIERS[:-3]).min(axis=0)
        for start in range(0, len(trigrams), _TRIGRAM_BATCH_SIZE)
    ]
    return (np.min(minima, axis=0) >> np.uint64(24)).astype(np.uint16)


def group_near_duplicates(
    documents: Iterable[str], document_hashes: NDArray[np.uint64], ranks: NDArray[np.uint64]
) -> NDArray[np.intp]:
    """Group documents that are connected by equal hashes or by similar text.

    If most documents form one group, or there are fewer groups than splits, they are instances of a template and not
    copies. Only equal hashes group those.

    Args:
        documents: The texts, at least one.
        document_hashes: Equal for exact duplicates, of shape (documents,).
        ranks: Sort keys that make the groups independent of the documents' order, of the same shape.

    Returns:
        The index of each document's group, of shape (documents,).
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    signatures = np.fromiter(map(_compute_signature, documents), np.dtype((np.uint16, _SIGNATURE_SIZE)), len(ranks))
    _, exact_groups = np.unique(document_hashes, return_inverse=True)
    exact_group_count = int(exact_groups.max()) + 1
    labels = np.arange(exact_group_count)
    for band in np.split(signatures, _BAND_COUNT, axis=1):
        # Only neighbors in a bucket are compared, so that a large bucket does not take quadratic time.
        order = np.lexsort((ranks, *band.T))
        is_candidate = (band[order[:-1]] == band[order[1:]]).all(axis=1)
        pairs = np.stack([order[:-1], order[1:]])[:, is_candidate]
        is_similar = (signatures[pairs[0]] == signatures[pairs[1]]).mean(axis=1) >= _MIN_SIMILARITY
        edges = labels[exact_groups[pairs[:, is_similar]]]
        graph = coo_array((np.ones(edges.shape[1]), tuple(edges)), shape=(exact_group_count, exact_group_count))
        labels = connected_components(graph, directed=False)[1][labels]
    group_sizes = np.bincount(labels)
    max_group_size = exact_group_count // 2 if np.count_nonzero(group_sizes) >= _MIN_GROUP_COUNT else 0
    is_template = (group_sizes[labels] > max_group_size) & (group_sizes[labels] > 1)
    if is_template.any():
        _logger.warning(
            "%d of %d documents are too similar to assign as groups, so similar documents are in different splits.",
            np.count_nonzero(is_template),
            exact_group_count,
        )
    return np.where(is_template, exact_group_count + np.arange(exact_group_count), labels)[exact_groups]
