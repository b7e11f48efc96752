"""Errors counted by reviewers and by the checker: Tables 5, 6 and 11, and the verdicts on headlines."""

from collections.abc import Mapping, Sequence

from faithsum.corpus.records import REFERENCE
from faithsum.reporting.categories import (
    BROKEN_SENTENCE,
    ENTITY_ERRORS,
    OTHER_ERRORS,
    VERDICTS,
    Category,
    get_main_error,
)
from faithsum.reporting.surface import NGRAM_SIZES
from faithsum.reporting.tables.formatting import format_count, format_number
from faithsum.reporting.tables.results import CorpusResults
from faithsum.reporting.tables.table import Column, Table
from faithsum.reporting.titles import FINDING_TITLES, get_system_title

_AUTOMATIC = "automatic"
_REVIEWER_TYPE_TITLES = {"human": "human", "model_labelled": "model-labelled"}
_NO_LABELS = "no labels"
_CHECKER_DISABLED_NOTE = "The checker was off (check.enabled), so there are no automatic counts of entity errors."

ERRORS_NOTE = (
    "Errors per 100 summaries of the seeded sample. Automatic counts are the checker's findings, which "
    "include false alarms and miss errors. It looks for no modifier, event or negation errors, so its "
    "subtotals leave them out."
)


def _build_label_notes(results: CorpusResults) -> list[str]:
    notes = []
    if not results.get_metric("labels", "human", "reviewers"):
        notes.append(
            f"No human labels yet. Mark summaries in reports/review/{results.corpus}.html, put the exported "
            "file in data/labels/, and run dvc repro."
        )
    for reviewer_type, title in _REVIEWER_TYPE_TITLES.items():
        label_metrics = results.get_metric("labels", reviewer_type) or {}
        if reviewer_count := label_metrics.get("reviewers"):
            notes.append(f"{title.capitalize()}: {label_metrics['used']:,} labels from {reviewer_count} reviewer(s).")
        if agreement := label_metrics.get("agreement"):
            question = "the verdict" if results.is_headline_corpus else "whether there is an intrinsic entity error"
            notes[-1] += (
                f" On {agreement['summaries']:,} summaries that several reviewed, {agreement['observed']:.0%}"
                f" of pairs agree on {question}; Krippendorff's α is "
                f"{format_number(agreement.get('alpha'), 2) or 'undefined, since all gave one answer'}."
            )
        if unmatched_count := label_metrics.get("unmatched"):
            notes.append(f"{unmatched_count:,} {title} labels match no summary now in the sample, and are left out.")
    return notes


def _format_counts_with_totals(
    counts: Mapping[str, float], other_categories: Sequence[Category]
) -> dict[str, str | None]:
    entity_counts, other_counts = (
        [counts[category.name] for category in group if category.name in counts]
        for group in (ENTITY_ERRORS, other_categories)
    )
    totals = {
        "entity_subtotal": sum(entity_counts),
        "other_subtotal": sum(other_counts),
        "total": sum(entity_counts + other_counts),
    }
    return {row: format_count(value) for row, value in {**counts, **(totals if entity_counts else {})}.items()}


def _build_label_columns(
    results: CorpusResults, reviewer_type: str, other_categories: Sequence[Category]
) -> list[Column]:
    if not results.get_metric("labels", reviewer_type, "reviewers"):
        return []
    columns = []
    for system in results.systems:
        if label_metrics := results.get_system_metric(system, reviewer_type):
            cells = {
                **_format_counts_with_totals(label_metrics["per_100"], other_categories),
                "summaries": format_count(label_metrics["labelled"]),
            }
            columns.append(Column(get_system_title(system), _REVIEWER_TYPE_TITLES[reviewer_type], cells))
        elif system != REFERENCE:
            columns.append(
                Column(get_system_title(system), _REVIEWER_TYPE_TITLES[reviewer_type], {"summaries": _NO_LABELS})
            )
    return columns


def _build_automatic_column(results: CorpusResults, system: str, other_categories: Sequence[Category]) -> Column:
    finding_rates = results.get_system_metric(system, _AUTOMATIC, "sample_per_100")
    counts = {
        category.name: sum(finding_rates[kind] for kind in category.kinds)
        for category in (*ENTITY_ERRORS, *other_categories)
        if finding_rates.keys() & category.kinds
    }
    summary_count = results.get_metric("sample_articles")
    if results.get_metric("checked"):
        unchecked_count = results.get_system_metric(system, _AUTOMATIC, "sample_unchecked") or 0
        summary_count -= unchecked_count / results.get_system_metric(system, "runs")
    cells = {**_format_counts_with_totals(counts, other_categories), "summaries": format_count(summary_count)}
    return Column(get_system_title(system), _AUTOMATIC, cells)


def _build_error_table(
    results: CorpusResults, other_categories: Sequence[Category], published_table_name: str
) -> Table:
    row_titles = {
        **{category.name: category.title for category in ENTITY_ERRORS},
        "entity_subtotal": "Subtotal",
        **{category.name: category.title for category in other_categories},
        "other_subtotal": "Subtotal",
        "total": "Total",
        "summaries": "Summaries counted",
    }
    placeholder_columns = (
        [Column("All systems", "human", dict.fromkeys(row_titles, _NO_LABELS))] if results.metrics else []
    )
    columns = [
        *(_build_label_columns(results, "human", other_categories) or placeholder_columns),
        *_build_label_columns(results, "model_labelled", other_categories),
        *(
            _build_automatic_column(results, system, other_categories)
            for system in results.systems
            if system != REFERENCE
        ),
        *results.build_published_columns(published_table_name),
    ]
    notes = [
        *_build_label_notes(results),
        results.unchecked_note if results.get_metric("checked") else _CHECKER_DISABLED_NOTE,
    ]
    return results.build_table("Error type", row_titles, columns, notes)


def _build_finding_table(results: CorpusResults) -> Table:
    """Build the table of the checker's findings on the whole test set."""
    columns = [
        results.build_column(
            title, lambda rate: format_number(rate, 1), _AUTOMATIC, "test_per_100", kind, source=_AUTOMATIC
        )
        for kind, title in FINDING_TITLES.items()
    ]
    columns.append(results.build_mean_column("Entity risk (%)", "entity_risk", _AUTOMATIC))
    notes = [results.unchecked_note if results.get_metric("checked") else _CHECKER_DISABLED_NOTE]
    return results.build_system_table(columns, notes, "findings per 100 summaries of the whole test set")


def _build_text_table(results: CorpusResults) -> Table:
    """Build the table of surface measures on the whole test set."""
    copy_columns = [
        results.build_column(f"Copied {size}-grams", "{:.1%}".format, "text", f"copied_{size}grams", source=_AUTOMATIC)
        for size in NGRAM_SIZES
    ]
    columns = [
        results.build_column("Words", format_count, "text", "words", source=_AUTOMATIC),
        results.build_column("Names", lambda mean: format_number(mean, 2), "text", "names", source=_AUTOMATIC),
        *copy_columns,
        results.build_column(
            "Broken per 100", format_count, _AUTOMATIC, "test_per_100", BROKEN_SENTENCE.name, source=_AUTOMATIC
        ),
        results.build_column("Articles truncated", format_count, "text", "truncated_articles", source=_AUTOMATIC),
    ]
    note = "A system that copies more, says less or names fewer entities has fewer chances to err."
    return results.build_system_table(columns, [note], "length, copying and clipping on the whole test set")


def build_error_tables(results: CorpusResults) -> list[Table]:
    """Build Table 5 or 6: errors by type.

    Args:
        results: The corpus's metrics.

    Returns:
        The table for the seeded sample, then, if the checker ran, its findings on the whole test set.
    """
    sample_table = _build_error_table(results, OTHER_ERRORS, "errors")
    return [sample_table, _build_finding_table(results)] if results.get_metric("checked") else [sample_table]


def build_broken_sentence_tables(results: CorpusResults) -> list[Table]:
    """Build Table 11: errors by type, including broken sentences.

    Args:
        results: The corpus's metrics.

    Returns:
        The table for the seeded sample, then, if the corpus was run, the surface measures on the whole test set.
    """
    sample_table = _build_error_table(results, (*OTHER_ERRORS, BROKEN_SENTENCE), "errors_and_broken")
    return [sample_table, _build_text_table(results)] if results.metrics else [sample_table]


def build_verdict_tables(results: CorpusResults) -> list[Table]:
    """Build FTSum's faithfulness tables.

    Args:
        results: A headline corpus's metrics.

    Returns:
        The verdicts on the seeded sample, then, if the corpus was run, the checker's findings and the surface measures.
    """
    columns = []
    for reviewer_type, source in _REVIEWER_TYPE_TITLES.items():
        columns += [
            results.build_column(verdict.title, format_count, reviewer_type, "per_100", verdict.name, source=source)
            for verdict in VERDICTS
        ]
        columns.append(
            results.build_column("Headlines counted", format_count, reviewer_type, "labelled", source=source)
        )
    if not results.get_metric("labels", "human", "reviewers"):
        placeholder_cells = {system: _NO_LABELS for system in results.systems if system != REFERENCE}
        columns.insert(0, Column(get_main_error(is_headline_corpus=True).title, "human", placeholder_cells))
    verdict_table = results.build_system_table(
        [*columns, *results.build_published_columns("verdicts")], _build_label_notes(results)
    )
    return (
        [verdict_table, _build_finding_table(results), _build_text_table(results)]
        if results.metrics
        else [verdict_table]
    )
