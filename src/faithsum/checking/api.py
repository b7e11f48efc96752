"""Find entity errors from Python.

>>> result = check(["Ines Brandt won the final on Sunday."], ["Ines Brandt won the final on Monday."])[0]
>>> [(finding.text, finding.kind) for finding in result.findings]
[('Monday', 'wrong_time')]

The module also exports the types of `Checker.analyze_summaries` and `Checker.run_document_tasks`, which the guard uses.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from more_itertools import chunked
from tqdm import tqdm

from faithsum.checking.analysis import AnalysisOptions, SummaryAnalysis, SummaryAnalyzer
from faithsum.checking.article import Article, extract_terms, starts_with_anaphor
from faithsum.checking.checker import Checker, Result
from faithsum.checking.claims import Claim, SuspectedError, apply_replacements
from faithsum.checking.mentions import Mention
from faithsum.checking.models import CheckerModels
from faithsum.checking.scheduling import select_chunk_size
from faithsum.checking.tasks import Request, Task
from faithsum.errors import FaithsumError
from faithsum.text.validation import validate_text_lists

__all__ = [
    "UNCHECKABLE_REASONS",
    "AnalysisOptions",
    "Article",
    "Checker",
    "CheckerModels",
    "Claim",
    "Mention",
    "Request",
    "Result",
    "SummaryAnalysis",
    "SummaryAnalyzer",
    "SuspectedError",
    "Task",
    "apply_replacements",
    "check",
    "check_rows",
    "extract_terms",
    "starts_with_anaphor",
]

UNCHECKABLE_REASONS = {
    "empty_document": "the document has no words to check the summary against",
    "not_english": "the text is not in English, the only language that the checker supports",
}
_CPU_CHUNK_SIZE = 32


def _check_pairs(checker: Checker, documents: Sequence[str], summaries: Sequence[str]) -> list[Result]:
    summaries_by_document = defaultdict(list)
    for document, summary in zip(documents, summaries, strict=True):
        summaries_by_document[document].append(summary)
    results = checker.check_documents(list(summaries_by_document), list(summaries_by_document.values()))
    iterators = dict(zip(summaries_by_document, map(iter, results), strict=True))
    return [next(iterators[document]) for document in documents]


def check(documents: Sequence[str], summaries: Sequence[str], checker: Checker | None = None) -> list[Result]:
    """Check each summary against the document at the same index.

    Args:
        documents: The source texts.
        summaries: One summary per document.
        checker: The checker to use, or None for one with the default settings.

    Returns:
        One result per summary.

    Raises:
        FaithsumError: If the arguments are not equally long lists of strings, or if a document is empty or a text is
            not in English. `Checker.check` and `check_rows` set a note on such a pair instead.
    """
    documents, summaries = validate_text_lists(documents=documents, summaries=summaries)
    results = _check_pairs(checker or Checker(), documents, summaries)
    for index, result in enumerate(results):
        if result.note in UNCHECKABLE_REASONS:
            raise FaithsumError(
                f"Cannot check the summary at index {index}: {UNCHECKABLE_REASONS[result.note]}. Remove the pair, "
                "or use Checker.check, which sets `note` instead of raising an error."
            )
    return results


def check_rows(
    rows: Iterable[Mapping[str, Any]], notes: Counter[str], checker: Checker | None = None
) -> Iterator[dict[str, Any]]:
    """Check a stream of rows in batches.

    Args:
        rows: Mappings with the keys `document` and `summary`.
        notes: Updated in place with the number of rows that have each note.
        checker: The checker to use, or None for one with the default settings.

    Yields:
        Each row with `entity_risk`, `findings` and `check_note` added. The risk is None if the row cannot be checked.
    """
    checker = checker or Checker()
    with tqdm(desc="Checking", unit=" summaries", delay=2) as progress:
        for batch in chunked(rows, select_chunk_size(_CPU_CHUNK_SIZE)):
            results = _check_pairs(checker, [row["document"] for row in batch], [row["summary"] for row in batch])
            for row, result in zip(batch, results, strict=True):
                notes.update([result.note] if result.note else [])
                risk = None if result.note in UNCHECKABLE_REASONS else result.entity_risk
                findings = [asdict(finding) for finding in result.findings]
                yield {**row, "entity_risk": risk, "findings": findings, "check_note": result.note}
            progress.update(len(batch))
