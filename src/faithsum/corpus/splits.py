"""Assignment of rows to splits, from a few bytes per row."""

import unicodedata
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from faithsum.corpus.records import SPLITS
from faithsum.corpus.settings import DataSettings

TRAIN, VALIDATION, TEST = range(len(SPLITS))
# The split codes of dropped rows.
DUPLICATE, NOT_SAMPLED = -1, -2


def hash_text(text: str) -> int:
    """Hash a text, with the same result in every process.

    Args:
        text: Any string.

    Returns:
        An unsigned 64-bit BLAKE2b hash.
    """
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def hash_document(document: str, seed: int) -> int:
    """Hash a document for duplicate detection and for seeded ordering.

    Args:
        document: The text.
        seed: Each seed gives an independent order of the hashes.

    Returns:
        An unsigned 64-bit hash, equal for texts that differ only in case, whitespace or Unicode form.
    """
    return hash_text(f"{seed} {''.join(unicodedata.normalize('NFKC', document).casefold().split())}")


@dataclass(frozen=True, slots=True)
class RowDigests:
    """Arrays of shape (rows,), with one entry for each usable row in the source's order.

    Attributes:
        source_splits: The index into `SPLITS` that the source specifies.
        document_hashes: Equal for duplicate documents.
        group_ids: Equal for documents that must be in the same split, if faithsum creates it.
        ranks: The sort keys of a seeded random order. They depend only on the complete document, so a row's split is
            independent of its position, the summary column and `lead_sentence`.
    """

    source_splits: NDArray[np.int8]
    document_hashes: NDArray[np.uint64]
    group_ids: NDArray[np.intp]
    ranks: NDArray[np.uint64]


def assign_splits(digests: RowDigests, settings: DataSettings) -> NDArray[np.int8]:
    """Drop training rows that duplicate held-out rows, create missing splits, and apply the size limits.

    Args:
        digests: The rows of the source.
        settings: The fractions of missing splits, and the maximum size of each split.

    Returns:
        For each row, `TRAIN`, `VALIDATION`, `TEST`, `DUPLICATE` or `NOT_SAMPLED`. A split stays empty if there are too
        few distinct documents.
    """
    splits = digests.source_splits.copy()
    splits[(splits == TRAIN) & np.isin(digests.document_hashes, digests.document_hashes[splits != TRAIN])] = DUPLICATE
    train_count = np.count_nonzero(splits == TRAIN)
    fractions = {TEST: settings.test_share, VALIDATION: settings.validation_share}
    missing_splits = [split for split in fractions if split not in digests.source_splits]
    for filled_count, split in enumerate(missing_splits):
        target_size = max(1, round(fractions[split] * train_count))
        reserved_group_count = len(missing_splits) - filled_count
        splits[_select_held_out_rows(digests, splits == TRAIN, target_size, reserved_group_count)] = split
    for split, max_size in enumerate((settings.max_train, settings.max_validation, settings.max_test)):
        if max_size is not None:
            splits[_sort_by_rank(digests, splits == split)[max_size:]] = NOT_SAMPLED
    return splits


def _sort_by_rank(digests: RowDigests, mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    indices = np.flatnonzero(mask)
    return indices[np.argsort(digests.ranks[indices], kind="stable")]


def _select_held_out_rows(
    digests: RowDigests, candidate_mask: NDArray[np.bool_], target_size: int, reserved_group_count: int
) -> NDArray[np.bool_]:
    """Select whole groups of duplicates, close to `target_size` rows, leaving groups for the other splits."""
    groups, first_positions, group_sizes = np.unique(
        digests.group_ids[_sort_by_rank(digests, candidate_mask)], return_index=True, return_counts=True
    )
    is_selected = np.zeros(len(groups), dtype=bool)
    order = np.argsort(first_positions)[:-reserved_group_count]
    for group in order:
        if group_sizes[group] <= target_size:
            is_selected[group] = True
            target_size -= group_sizes[group]
        if not target_size:
            break
    if len(order) and not is_selected.any():
        is_selected[order[np.argmin(group_sizes[order])]] = True
    return candidate_mask & np.isin(digests.group_ids, groups[is_selected])
