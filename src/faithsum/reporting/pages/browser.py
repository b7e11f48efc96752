"""The data behind the report's browser of summaries.

Articles go into the page in compressed blocks, which the page decompresses on demand. Filtering and
sorting need only the small index block that comes last.
"""

import base64
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from more_itertools import chunked

from faithsum.checking.records import Check
from faithsum.corpus.records import REFERENCE
from faithsum.corpus.system_outputs import read_system_outputs
from faithsum.reporting.evaluation import Evaluation
from faithsum.reporting.measurements import find_checked_rows
from faithsum.reporting.pages.selection import ArticleRanking, ArticleSelection, rank_articles
from faithsum.reporting.settings import ReportSettings
from faithsum.reporting.titles import FINDING_TITLES
from faithsum.storage.artifacts import read_columns, read_selected_records

ARTICLES_PER_BLOCK = 100
# Bounds the memory and time of the search for the largest selection that fits.
MAX_DEFAULT_ARTICLES = 3000

# An upper bound on the length of the element that report.html puts around a block.
_BLOCK_MARKUP_BYTES = 80
_KIND_INDICES = {kind: index for index, kind in enumerate(FINDING_TITLES)}
# An entity risk in thousandths, and findings as [kind, start, end, evidence start, evidence end, suggestion].
_CompactCheck = tuple[int | None, list[list[Any]]]


@dataclass(frozen=True, slots=True)
class BrowserData:
    """One corpus in the browser.

    Attributes:
        selection: The articles in `blocks`.
        blocks: Base64 of deflated JSON: the blocks of articles, then the index. It may be a one-time iterator.
    """

    selection: ArticleSelection
    blocks: Iterable[str]


@dataclass(frozen=True, slots=True)
class _ArticleEntry:
    """One article as JSON, and for each run its risk and a bit mask of its kinds of finding."""

    article_json: str
    risks: list[int | None]
    kind_masks: list[int]


def _serialize_json(content: Any) -> str:
    return json.dumps(content, ensure_ascii=False, separators=(",", ":"))


def _compress_text(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _read_checks(evaluation: Evaluation, article_ids: set[str]) -> dict[tuple[str, str], _CompactCheck]:
    """Read the checks of some articles, keyed by article id and run. Unchecked summaries are omitted."""
    rows = (
        row
        for table in read_columns(evaluation.check_directory, ["id", "entity_risk", "findings"])
        for row in zip(table["id"].to_pylist(), find_checked_rows(table), strict=True)
    )
    row_indices = (index for index, (row_id, is_checked) in enumerate(rows) if is_checked and row_id in article_ids)
    return {
        (check.id, check.run): (
            round(1000 * check.entity_risk),
            [
                [
                    _KIND_INDICES[finding.kind],
                    finding.start,
                    finding.end,
                    finding.evidence_start,
                    finding.evidence_end,
                    finding.suggestion,
                ]
                for finding in check.findings
            ],
        )
        for check in read_selected_records(evaluation.check_directory, Check, row_indices)
    }


def _read_entries(
    evaluation: Evaluation, ranking: ArticleRanking, selection: ArticleSelection
) -> Iterator[_ArticleEntry]:
    """Stream the selected articles, in the test set's order."""
    runs = list(evaluation.run_titles)
    checks = _read_checks(evaluation, {ranking.article_ids[index] for index in selection.indices})
    for article in read_system_outputs(evaluation.test_directory, evaluation.run_directories, selection.indices):
        summaries, risks, kind_masks = [], [], []
        for run in runs:
            summary, (risk, findings) = article.summaries[run], checks.get((article.id, run), (None, []))
            summaries.append({"text": summary.summary, "truncated": summary.truncated, "findings": findings})
            risks.append(risk)
            kind_masks.append(sum({1 << finding[0] for finding in findings}))
        content = {"id": article.id, "document": article.document, "summaries": summaries}
        yield _ArticleEntry(_serialize_json(content), risks, kind_masks)


def _pack_blocks(
    evaluation: Evaluation, selection: ArticleSelection, entries: Iterable[_ArticleEntry]
) -> Iterator[str]:
    """Compress the entries of `selection` into blocks, followed by the index."""
    risks, kind_masks = [], []
    for block in chunked(entries, ARTICLES_PER_BLOCK):
        risks += [entry.risks for entry in block]
        kind_masks += [entry.kind_masks for entry in block]
        yield _compress_text(f"[{','.join(entry.article_json for entry in block)}]")
    titles = evaluation.run_titles
    positions = {article_index: position for position, article_index in enumerate(selection.indices)}
    index = {
        "runs": list(titles.values()),
        "reference": list(titles).index(REFERENCE),
        "risks": risks,
        "kinds": kind_masks,
        "random": [positions[article_index] for article_index in selection.random_indices],
        "blockSize": ARTICLES_PER_BLOCK,
    }
    yield _compress_text(_serialize_json(index))


def count_block_bytes(blocks: Iterable[str]) -> int:
    """Compute an upper bound on the size of blocks in the page.

    Args:
        blocks: The blocks of a `BrowserData`.

    Returns:
        The size in bytes, with markup.
    """
    return sum(len(block) + _BLOCK_MARKUP_BYTES for block in blocks)


def build_browser_data(evaluation: Evaluation, settings: ReportSettings, max_bytes: int) -> BrowserData:
    """Select and compress one corpus's articles.

    Args:
        evaluation: The corpus.
        settings: The seed, and `browser_articles`, which overrides `max_bytes` unless it is None.
        max_bytes: The limit on `count_block_bytes` of the result. If no article fits, only the index is returned.

    Returns:
        The data. With `browser_articles`, the blocks are streamed from disk as they are consumed.

    Raises:
        FaithsumError: If a run's summaries are of other articles, or in another order.
    """
    ranking = rank_articles(evaluation, settings.seed)
    selection = ranking.select_articles(settings.browser_articles or MAX_DEFAULT_ARTICLES)
    entry_stream = _read_entries(evaluation, ranking, selection)
    if settings.browser_articles:
        return BrowserData(selection, _pack_blocks(evaluation, selection, entry_stream))
    entries = dict(zip(selection.indices, entry_stream, strict=True))
    while True:
        indices = selection.indices
        blocks = list(_pack_blocks(evaluation, selection, (entries[index] for index in indices)))
        byte_count = count_block_bytes(blocks)
        if byte_count <= max_bytes or not indices:
            return BrowserData(selection, blocks)
        # The 2% margin usually makes the second attempt the last.
        selection = ranking.select_articles(max(0, int(0.98 * len(indices) * max_bytes / byte_count)))
