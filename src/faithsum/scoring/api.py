"""Score summaries from Python.

>>> score(["The cat sat."], references=["A cat sat."]).means["rouge2"]
50.0
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from more_itertools import chunked
from tqdm import tqdm

from faithsum.corpus.files import MAX_SUMMARY_CHARS
from faithsum.errors import FaithsumError
from faithsum.scoring.plan import build_scoring_plan
from faithsum.scoring.scorer import (
    ROUGE_KEYS,
    SUMMAC_KEYS,
    ScoringInput,
    ScoringResult,
    compute_summary_chunk_size,
    open_scorer,
)
from faithsum.scoring.settings import ScoreSettings
from faithsum.stats.significance import Comparison, compare
from faithsum.text.validation import validate_text_lists

_COLUMN_NAMES = {"summaries": "summary", "references": "reference", "documents": "document"}
_KEYS_BY_METRIC = {"rouge": ROUGE_KEYS, "summac": SUMMAC_KEYS}
_DEFAULT_SETTINGS = ScoreSettings()


@dataclass(slots=True)
class Totals:
    """Running totals, which `score_rows` updates as it yields rows.

    Attributes:
        signature: The signature of the settings.
        rows: The number of rows scored so far.
        counts: The number of summaries that each note applies to.
    """

    signature: str = ""
    rows: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    _sums: dict[str, float | None] = field(default_factory=dict)

    def add_result(self, result: ScoringResult) -> None:
        """Add one summary to the totals.

        Args:
            result: The summary's scores and notes.
        """
        self.rows += 1
        self.counts.update(result.notes)
        for key, value in result.values.items():
            self._sums[key] = None if value is None else (self._sums.get(key) or 0.0) + value

    @property
    def means(self) -> dict[str, float | None]:
        """The mean of each score so far, or None for a score that is unavailable."""
        return {key: None if total is None else total / self.rows for key, total in self._sums.items()}


@dataclass(frozen=True, slots=True)
class Scores:
    """The result of `score`.

    Attributes:
        rows: Each summary's scores, under the keys of `means`.
        means: The mean of each score. `summac_conv` is None if the NLI model has no Conv layer.
        signature: Everything that the scores depend on besides the texts.
        counts: The number of summaries that each note applies to.
    """

    rows: list[dict[str, float | None]]
    means: dict[str, float | None]
    signature: str
    counts: dict[str, int]

    def compare(self, baseline: "Scores", seed: int = 0) -> dict[str, Comparison]:
        """Run a paired test of each score against a baseline.

        Args:
            baseline: The scores of other summaries of the same articles, in the same order.
            seed: The seed of the bootstrap.

        Returns:
            The comparison of each score whose mean is not None.

        Raises:
            FaithsumError: If the signatures or the row counts differ.
        """
        if self.signature != baseline.signature:
            raise FaithsumError(
                f"Scores with different signatures cannot be compared:\n  {self.signature}\n  "
                f"{baseline.signature}\nScore both systems with the same settings."
            )
        return {
            key: compare(self._get_column(key), baseline._get_column(key), seed)
            for key, mean in self.means.items()
            if mean is not None
        }

    def _get_column(self, key: str) -> list[float]:
        return [value for row in self.rows if (value := row[key]) is not None]


def _validate_lengths(rows: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """Reject overlong texts, because the cost of ROUGE-L is the product of the two lengths."""
    for index, row in enumerate(rows):
        for column in ("summary", "reference"):
            if (length := len(row.get(column) or "")) > MAX_SUMMARY_CHARS:
                raise FaithsumError(
                    f"The {column} at index {index} has {length:,} characters, and the limit is "
                    f"{MAX_SUMMARY_CHARS:,}. Shorten it, or check that it is not a document."
                )
        yield row


def _merge_scores(row: Mapping[str, Any], result: ScoringResult, signature: str) -> dict[str, Any]:
    """Add scores to a row, and keep the scores of another metric with the signature that describes them."""
    retained_signatures = {
        f"{metric}_signature": row.get(f"{metric}_signature", row.get("signature"))
        for metric, keys in _KEYS_BY_METRIC.items()
        if keys[0] not in result.values and any(key in row for key in keys)
    }
    stale_keys = {f"{metric}_signature" for metric, keys in _KEYS_BY_METRIC.items() if keys[0] in result.values}
    columns = {key: value for key, value in row.items() if key not in stale_keys}
    return {**columns, **retained_signatures, **result.values, "signature": signature}


def score_rows(
    rows: Iterable[Mapping[str, Any]],
    totals: Totals,
    settings: ScoreSettings = _DEFAULT_SETTINGS,
    *,
    cache: Path | None = None,
) -> Iterator[dict[str, Any]]:
    """Score a stream of rows in batches.

    Args:
        rows: Rows with `summary`, and with `reference`, `document` or both. The first row's keys select the metrics.
        totals: The running totals, which are updated in place.
        settings: The scoring settings.
        cache: An SQLite file of NLI results, or None for no persistent cache.

    Yields:
        Each row with its scores and `signature`, which replace any that it had. The scores of a metric that is not
        computed stay, and their signature moves to `rouge_signature` or `summac_signature`.

    Raises:
        FaithsumError: If there are no rows, a summary or reference exceeds `MAX_SUMMARY_CHARS`, a metric lacks its
            texts, or a model or its weights cannot be loaded.
    """
    stream = _validate_lengths(rows)
    if (first_row := next(stream, None)) is None:
        raise FaithsumError("There are no summaries to score. Pass at least one.")
    plan = build_scoring_plan(settings, has_references="reference" in first_row, has_documents="document" in first_row)
    totals.signature = plan.signature
    with open_scorer(plan, cache) as scorer, tqdm(desc="Scoring", unit=" summaries", delay=2) as progress:
        for batch in chunked(chain([first_row], stream), compute_summary_chunk_size(plan)):
            inputs = [
                ScoringInput(row["summary"], row.get("reference") or "", row.get("document") or "") for row in batch
            ]
            for row, result in zip(batch, scorer(inputs), strict=True):
                totals.add_result(result)
                yield _merge_scores(row, result, totals.signature)
            progress.update(len(batch))


def score(
    summaries: Sequence[str],
    references: Sequence[str] | None = None,
    documents: Sequence[str] | None = None,
    settings: ScoreSettings = _DEFAULT_SETTINGS,
    *,
    cache: Path | None = None,
) -> Scores:
    """Score summaries with ROUGE and SummaC.

    Args:
        summaries: The summaries to score.
        references: Each summary's reference, for ROUGE.
        documents: Each summary's document, for SummaC.
        settings: The scoring settings.
        cache: An SQLite file of NLI results, or None for no persistent cache.

    Returns:
        Each summary's scores, and their means. ROUGE is F1 from 0 to 100.

    Raises:
        FaithsumError: If the texts are not non-empty lists of strings with equal lengths, a summary or reference
            exceeds `MAX_SUMMARY_CHARS`, a metric lacks its texts, or a model or its weights cannot be loaded.
    """
    arguments = {"summaries": summaries, "references": references, "documents": documents}
    text_lists = {name: texts for name, texts in arguments.items() if texts is not None}
    columns = [_COLUMN_NAMES[name] for name in text_lists]
    rows = (dict(zip(columns, texts, strict=True)) for texts in zip(*validate_text_lists(**text_lists), strict=True))
    totals = Totals()
    scored_rows = score_rows(rows, totals, settings, cache=cache)
    values = [{key: row[key] for key in (*ROUGE_KEYS, *SUMMAC_KEYS) if key in row} for row in scored_rows]
    return Scores(values, totals.means, totals.signature, dict(totals.counts))
