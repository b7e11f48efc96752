"""Summaries that need no model: another system's output file, or each document's first words."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from faithsum.corpus.records import Example, Summary
from faithsum.corpus.rows import read_rows
from faithsum.errors import FaithsumError
from faithsum.text.normalization import normalize_text


def _normalize_document(text: str) -> str:
    return " ".join(normalize_text(text).split())


def read_file_summaries(path: Path, examples: Iterable[Example]) -> Iterator[Summary]:
    """Read another system's summaries, matching rows by document if they have one, and otherwise by `id`.

    Args:
        path: A table with a summary column.
        examples: The test examples.

    Yields:
        One summary for each example, in order, normalized as the corpus is.

    Raises:
        FaithsumError: If the file cannot be read, or an example has no summary or several different ones.
    """
    summaries_by_key: dict[tuple[str, str], set[str]] = {}
    for row in read_rows(path, ["summary"], ["document"]):
        row_id, summary = normalize_text(str(row["id"])).strip(), normalize_text(row["summary"]).strip()
        key = ("document", _normalize_document(row["document"])) if "document" in row else ("id", row_id)
        summaries_by_key.setdefault(key, set()).add(summary)
        summaries_by_key.setdefault((key[1], row_id), set()).add(summary)
    for example in examples:
        document, example_id = _normalize_document(example.document), normalize_text(example.id)
        keys = ((document, example_id), ("document", document), ("id", example_id))
        summaries = next((summaries_by_key[key] for key in keys if key in summaries_by_key), set())
        if len(summaries) != 1:
            raise FaithsumError(
                f'{path} has {len(summaries) or "no"} summaries of the test article "{example.id}". '
                "It needs one row for each test article, with the article's `document` or its `id`."
            )
        yield Summary(example.id, next(iter(summaries)), truncated=False)


def build_lead_summaries(examples: Iterable[Example], word_count: int) -> Iterator[Summary]:
    """Build the lead baseline, whose summary is the start of the document.

    Args:
        examples: The test examples.
        word_count: The maximum whitespace-separated words in a summary.

    Returns:
        A stream of one summary for each example, in order.
    """
    return (
        Summary(example.id, " ".join(example.document.split()[:word_count]), truncated=False) for example in examples
    )
