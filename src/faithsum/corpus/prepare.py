"""Conversion of any corpus source to three splits of `Example` shards."""

import logging
import pickle
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from faithsum.corpus.near_duplicates import group_near_duplicates
from faithsum.corpus.records import SPLITS, Example
from faithsum.corpus.settings import DataSettings
from faithsum.corpus.sources import get_source_name, is_embedded_sample, open_source_parts
from faithsum.corpus.splits import (
    DUPLICATE,
    NOT_SAMPLED,
    TEST,
    TRAIN,
    VALIDATION,
    RowDigests,
    assign_splits,
    hash_document,
    hash_text,
)
from faithsum.errors import FaithsumError
from faithsum.storage.artifacts import write_records
from faithsum.text.normalization import normalize_text
from faithsum.text.sentences import split_sentences

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class CorpusCounts:
    """The counts of a prepared corpus. Every source row is in one split, or dropped for one reason.

    Attributes:
        train: The number of training examples.
        validation: The number of validation examples.
        test: The number of test examples.
        mean_document_words: The mean word count of a document, by split.
        mean_summary_words: The mean word count of a summary, by split.
        dropped: The number of dropped rows, by reason.
        embedded_sample: Whether the source is the sample corpus in the package.
        test_from_train: Whether the source has no test split, so that scores are not comparable with published ones.
    """

    train: int
    validation: int
    test: int
    mean_document_words: dict[str, float]
    mean_summary_words: dict[str, float]
    dropped: dict[str, int]
    embedded_sample: bool
    test_from_train: bool


class _ExampleSpool:
    """Buffers examples on disk until all are read, since the last may duplicate the first."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets, self._id_hashes, self._document_hashes, self._ranks = (array("Q") for _ in range(4))
        self._source_splits = array("b")

    def add_example(self, split: str, example: Example, settings: DataSettings) -> None:
        document = full_document = normalize_text(example.document)
        rank = hash_document(document, settings.seed)
        if settings.lead_sentence:
            document = next(iter(split_sentences(document)), document)
        self._ranks.append(rank)
        self._document_hashes.append(hash_document(document, settings.seed) if settings.lead_sentence else rank)
        self._id_hashes.append(hash_text(example.id))
        self._source_splits.append(SPLITS.index(split))
        self._offsets.append(self._file.tell())
        # pickle stores the two documents once if they are the same object.
        pickle.dump((example.id, document, normalize_text(example.summary), full_document), self._file)

    def _read_record(self, index: int) -> tuple[str, str, str, str]:
        self._file.seek(self._offsets[index])
        return pickle.load(self._file)

    def compute_digests(self) -> RowDigests:
        splits, hashes, ranks = map(np.asarray, (self._source_splits, self._document_hashes, self._ranks))
        group_ids, indices = np.full(len(splits), -1), np.flatnonzero(splits == TRAIN)
        if len(indices) and not (TEST in splits and VALIDATION in splits):
            documents = (self._read_record(int(index))[-1] for index in indices)
            group_ids[indices] = group_near_duplicates(documents, hashes[indices], ranks[indices])
        return RowDigests(splits, hashes, group_ids, ranks)

    def read_examples(self, indices: NDArray[np.intp]) -> Iterator[Example]:
        """Make ids unique. The first test row keeps a repeated id, because external summaries are matched by id."""
        order = np.argsort(-np.asarray(self._source_splits), kind="stable")
        id_hashes, first_positions = np.unique(np.asarray(self._id_hashes)[order], return_index=True)
        is_repeated = np.ones(len(order), dtype=bool)
        is_repeated[order[first_positions]] = False
        for index in indices:
            example_id, document, summary, _ = self._read_record(int(index))
            yield Example(
                _generate_unique_id(example_id, int(index), id_hashes) if is_repeated[index] else example_id,
                document,
                summary,
            )


def _generate_unique_id(example_id: str, index: int, id_hashes: NDArray[np.uint64]) -> str:
    while True:
        example_id = f"{example_id}~{index + 1}"
        id_hash = np.uint64(hash_text(example_id))
        if id_hashes[min(int(id_hashes.searchsorted(id_hash)), len(id_hashes) - 1)] != id_hash:
            return example_id


def prepare_corpus(settings: DataSettings, directory: Path) -> CorpusCounts:
    """Read a corpus, assign its rows to splits, and write `Example` shards.

    Args:
        settings: The source and the split sizes.
        directory: The parent of the artifacts `train`, `validation` and `test`, which must have no shards yet.

    Returns:
        The counts of kept and dropped rows.

    Raises:
        FaithsumError: If the source cannot be read, or has too few rows to fill three splits.
    """
    directory.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=directory) as file:
        spool = _ExampleSpool(file)
        dropped_counts = _read_source(settings, spool)
        digests = spool.compute_digests()
        splits = assign_splits(digests, settings)
        dropped_counts["duplicate_of_held_out"] = int(np.count_nonzero(splits == DUPLICATE))
        dropped_counts["not_sampled"] = int(np.count_nonzero(splits == NOT_SAMPLED))
        indices_by_split = {name: np.flatnonzero(splits == split) for split, name in enumerate(SPLITS)}
        split_sizes = {name: len(indices) for name, indices in indices_by_split.items()}
        _validate_split_sizes(split_sizes, +dropped_counts, settings)
        mean_word_counts = {
            name: _write_split(directory / name, spool.read_examples(indices_by_split[name])) for name in SPLITS
        }
    test_from_train = TEST not in digests.source_splits
    if test_from_train and not is_embedded_sample(settings):
        _logger.warning(
            "%s has no test split, so %d training rows form one, and scores are not comparable with published ones. "
            'To specify a test split, put "test" in its file name or in a `split` column.',
            get_source_name(settings),
            split_sizes["test"],
        )
    return CorpusCounts(
        **split_sizes,
        mean_document_words={name: mean[0] for name, mean in mean_word_counts.items()},
        mean_summary_words={name: mean[1] for name, mean in mean_word_counts.items()},
        dropped=dict(sorted((+dropped_counts).items())),
        embedded_sample=is_embedded_sample(settings),
        test_from_train=test_from_train,
    )


def _read_source(settings: DataSettings, spool: _ExampleSpool) -> Counter[str]:
    dropped_counts: Counter[str] = Counter()
    rows = chain.from_iterable(open_source_parts(settings))
    for split, example in tqdm(rows, desc="Reading", unit="row", delay=2):
        if example.document and example.summary:
            spool.add_example(split, example, settings)
        else:
            dropped_counts["empty_summary" if example.document else "empty_document"] += 1
    return dropped_counts


def _validate_split_sizes(split_sizes: dict[str, int], dropped_counts: Counter[str], settings: DataSettings) -> None:
    if not all(split_sizes.values()):
        counts = ", ".join(
            f"{name.replace('_', ' ')} {count}" for name, count in (split_sizes | dropped_counts).items()
        )
        raise FaithsumError(
            f"{get_source_name(settings)} has too few rows to fill three splits ({counts}). "
            "Add training rows, each with a distinct document and a summary."
        )


def _write_split(directory: Path, examples: Iterator[Example]) -> tuple[float, float]:
    """Write `examples`, and return the mean word counts of their documents and summaries."""
    word_counts: Counter[str] = Counter()

    def count_words() -> Iterator[Example]:
        for example in examples:
            word_counts["document"] += len(example.document.split())
            word_counts["summary"] += len(example.summary.split())
            yield example

    example_count = write_records(directory, Example, count_words())
    return round(word_counts["document"] / example_count, 2), round(word_counts["summary"] / example_count, 2)
