"""Reading of the CSV files that the review page exports."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faithsum.corpus.rows import read_rows
from faithsum.errors import FaithsumError
from faithsum.reporting.categories import ERRORS, VERDICTS

MODEL_PREFIX = "model:"


@dataclass(frozen=True, slots=True)
class Label:
    """One reviewer's marks on one summary.

    Attributes:
        corpus: The corpus under which the label is counted if it matches no summary.
        key: The `label_key` of the document and the summary.
        reviewer: The reviewer's name, case-folded.
        counts: By category name: the count of each error type, or 1 for the selected verdict and 0 for the others.
    """

    corpus: str
    key: str
    reviewer: str
    counts: Mapping[str, int]

    @property
    def is_model_labelled(self) -> bool:
        """Whether the reviewer's name starts with `MODEL_PREFIX`."""
        return self.reviewer.startswith(MODEL_PREFIX)


def label_key(document: str, summary: str) -> str:
    """Compute the key that identifies a summary in label files.

    Args:
        document: The article's text.
        summary: The summary's text.

    Returns:
        "k" and 20 hexadecimal digits. The letter prevents a spreadsheet from parsing the key as a number.
    """
    return "k" + hashlib.sha256(json.dumps([document, summary]).encode()).hexdigest()[:20]


def _parse_text(row: Mapping[str, Any], column: str, location: str, *, default: str | None = None) -> str:
    if column not in row:
        raise FaithsumError(
            f'{location} has no "{column}" column. Export the file again from the review page, '
            "or move it out of this directory."
        )
    text = str(row[column]).strip() or default
    if text is None:
        raise FaithsumError(f'{location} has an empty "{column}" column. Enter a value, or delete the row.')
    return text


def _parse_count(row: Mapping[str, Any], column: str, location: str) -> int:
    text = _parse_text(row, column, location, default="0")
    if not text.isdecimal() or len(text) > 3:
        raise FaithsumError(f'{location}: "{column}" must be an integer from 0 to 999, got "{text[:40]}".')
    return int(text)


def _parse_category_counts(row: Mapping[str, Any], location: str) -> dict[str, int]:
    if "verdict" not in row:
        return {category.name: _parse_count(row, category.name, location) for category in ERRORS}
    verdict = _parse_text(row, "verdict", location)
    counts = {category.name: int(category.name == verdict.lower()) for category in VERDICTS}
    if not any(counts.values()):
        raise FaithsumError(f'{location}: "verdict" must be FAITHFUL, FAKE or UNCLEAR, got "{verdict[:40]}".')
    return counts


def _read_label_file(path: Path) -> Iterator[tuple[str, Label]]:
    """Yield each label after its location, for error messages."""
    for row_number, row in enumerate(read_rows(path, required=()), 1):
        location = f"{path}, label {row_number}"
        key, corpus, reviewer = (_parse_text(row, column, location) for column in ("key", "corpus", "reviewer"))
        yield location, Label(corpus, key, reviewer.casefold(), _parse_category_counts(row, location))


def read_labels(directory: Path, is_headline_corpus: bool) -> list[Label]:
    """Read the labels of all CSV files in a directory.

    Args:
        directory: The directory of exported files. File names that start with "." or "~" are skipped.
        is_headline_corpus: True to return the verdicts on headlines, False to return the error counts.

    Returns:
        One label per key and reviewer, even if several files repeat it.

    Raises:
        FaithsumError: If a column is missing, a value is invalid, or two labels of one reviewer on one summary differ.
    """
    first_occurrences: dict[tuple[str, str], tuple[str, Label]] = {}
    for path in sorted(directory.glob("[!.~]*.[cC][sS][vV]")):
        for location, label in _read_label_file(path):
            if (VERDICTS[0].name in label.counts) != is_headline_corpus:
                continue
            first_location, first_label = first_occurrences.setdefault((label.key, label.reviewer), (location, label))
            if first_label.counts != label.counts:
                raise FaithsumError(
                    f'{location} and {first_location} are both by "{label.reviewer}" on one summary, and differ. '
                    "Each export contains all of a reviewer's labels, so delete the older file."
                )
    return [label for _, label in first_occurrences.values()]
