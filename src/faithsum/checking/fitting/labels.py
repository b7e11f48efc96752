"""Readers that convert eight public datasets of human-labelled summaries to one record type."""

import gzip
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faithsum.errors import FaithsumError

Row = Mapping[str, Any]
Range = tuple[int, int]

TARGET_DATASET = "frank"
# The number of articles that are read from each dataset by default. None reads all.
DEFAULT_ARTICLE_COUNTS: dict[str, int | None] = {
    "frank": None,
    "xent": 50,
    "xsumfaith": 12,
    "defacto": 45,
    "cliff": 20,
    "qags": 25,
    "factcc_test": 20,
    "goyal21": 15,
}
# Long enough to distinguish articles, and short enough that a truncated copy in another dataset matches.
_ARTICLE_KEY_LETTERS = 120


@dataclass(frozen=True, slots=True)
class LabelledSummary:
    """A summary with its human labels.

    Attributes:
        dataset: The dataset of the labels.
        corpus: The corpus of the document.
        document: The source text.
        summary: The summary.
        has_error: Whether it has an entity error, or None if its errors are of other types.
        spans: The character ranges of its errors, or None if the dataset has no spans.
        corrected_summary: Its human correction, if the dataset has one.
    """

    dataset: str
    corpus: str
    document: str
    summary: str
    has_error: bool | None
    spans: tuple[Range, ...] | None
    corrected_summary: str | None

    @property
    def article_key(self) -> str:
        """The result of `compute_article_key` for `document`."""
        return compute_article_key(self.document)


def compute_article_key(document: str) -> str:
    """Identify an article across datasets.

    Args:
        document: The article's text.

    Returns:
        A hash that is independent of casing and tokenization. Sorting by it gives a fixed pseudorandom order.
    """
    letters = re.sub(r"-[lr][rs]b-|cnn|[^a-z]", "", document.lower())
    return hashlib.sha256(letters[:_ARTICLE_KEY_LETTERS].encode()).hexdigest()


def _parse_frank_label(row: Row) -> bool | None:
    return True if {"EntE", "CorefE"} & set(row["errors"]) else False if row["factuality"] == 1 else None


def _parse_noun_phrase_label(row: Row) -> bool | None:
    return False if row["label"] else any(error_type.endswith("NP") for error_type in row["error_types"]) or None


def _parse_xent_spans(row: Row) -> tuple[Range, ...]:
    return tuple(
        (entity["start"], entity["end"]) for entity in row["entities"] if entity["label"] != "Non-hallucinated"
    )


def _parse_majority_spans(row: Row) -> tuple[Range, ...]:
    """Return the character ranges that at least two crowd workers marked."""
    located_spans = [span for span in row["spans"] if span["start"] is not None]
    marks = {(span["worker"], index) for span in located_spans for index in range(span["start"], span["end"])}
    votes = Counter(index for _, index in marks)
    marked = "".join("x" if votes[index] >= 2 else " " for index in range(len(row["summary"])))
    return tuple(match.span() for match in re.finditer("x+", marked))


_LABEL_PARSERS: dict[str, Callable[[Row], bool | None]] = {
    "frank": _parse_frank_label,
    "xent": lambda row: bool(_parse_xent_spans(row)),
    "xsumfaith": lambda row: None if row["n_workers_hallucinated"] == 1 else row["n_workers_hallucinated"] > 1,
    "cliff": _parse_noun_phrase_label,
    "goyal21": _parse_noun_phrase_label,
}
_SPAN_PARSERS = {"xent": _parse_xent_spans, "xsumfaith": _parse_majority_spans}


def _read_dataset(label_directory: Path, dataset: str) -> Iterator[LabelledSummary]:
    path = label_directory / f"{dataset}.jsonl.gz"
    if not path.is_file():
        raise FaithsumError(f"The label file {path} does not exist. See docs/checker.md for the required files.")
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            has_error = _LABEL_PARSERS[dataset](row) if dataset in _LABEL_PARSERS else not row["label"]
            spans = _SPAN_PARSERS[dataset](row) if dataset in _SPAN_PARSERS else None
            corrected_summary = row["feedback"]["summary"] if dataset == "defacto" and has_error else None
            yield LabelledSummary(
                dataset, row["corpus"], row["document"], row["summary"], has_error, spans, corrected_summary or None
            )


def read_labels(label_directory: Path, article_counts: Mapping[str, int | None]) -> list[LabelledSummary]:
    """Read the rows that have a label or error spans.

    Args:
        label_directory: The directory of the `<dataset>.jsonl.gz` files.
        article_counts: For each dataset to read, the number of articles, or None for all.

    Returns:
        For each dataset, the rows of its first articles in the order of `compute_article_key`.

    Raises:
        FaithsumError: If a dataset's file does not exist.
    """
    labelled_rows = []
    for dataset, article_count in article_counts.items():
        rows = [
            row for row in _read_dataset(label_directory, dataset) if row.has_error is not None or row.spans is not None
        ]
        article_keys = set(sorted({row.article_key for row in rows})[:article_count])
        labelled_rows += sorted(
            (row for row in rows if row.article_key in article_keys), key=lambda row: row.article_key
        )
    return labelled_rows
