"""Data, decoding and training: Tables 8-10, and the slides' statistics, perplexity and gate."""

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from faithsum.corpus.records import REFERENCE
from faithsum.reporting.tables.formatting import format_count, format_number
from faithsum.reporting.tables.results import CorpusResults
from faithsum.reporting.tables.table import MEASURED, Column, Table
from faithsum.reporting.titles import get_system_title

_SPLIT_TITLES = {
    "train": "Train",
    "second_stage": "Train, second stage",
    "validation": "Validation",
    "test": "Test",
}
_DECODING_TITLES = {
    "max_length": "Maximum length",
    "min_length": "Minimum length",
    "beams": "Beams",
    "length_penalty": "Length penalty",
    "no_repeat_ngram": "No repeated n-gram of size",
}

GATE_NOTE = (
    "The gate is the sentence's share of the context, on the validation set, at the step that was kept. "
    "Its ratio is (1 − gate) / gate. The copy ratio is the facts' copy rate over the sentences'. "
    "The report page plots the gate over training."
)


def _flatten_counts(counts: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in counts.items():
        if isinstance(value, Mapping):
            yield from _flatten_counts(value, f"{prefix}{key}: ")
        elif value is not None:
            yield f"{prefix}{key}".replace("_", " "), value


def _format_count_note(results: CorpusResults, title: str, *keys: str) -> str | None:
    """List the nonzero counts under `keys` by reason, or return None if there are none."""
    counts = results.get_metric("counts", *keys) or {}
    entries = [f"{reason} {count:,}" for reason, count in _flatten_counts(counts) if count]
    return f"{title}: {'; '.join(entries)}." if entries else None


def _build_split_column(results: CorpusResults, title: str, *keys: str) -> Column:
    return Column(
        title, MEASURED, {split: format_count(results.get_metric("counts", *keys, split)) for split in _SPLIT_TITLES}
    )


def build_size_tables(results: CorpusResults) -> list[Table]:
    """Build Table 8 or 9: the number of examples read and used.

    Args:
        results: The corpus's metrics.

    Returns:
        One table, with a row per split, and notes on dropped and truncated examples.
    """
    columns = [_build_split_column(results, "Read", "corpus"), _build_split_column(results, "Used", "mapped")]
    source_count, summary_count = (
        format_count(results.get_metric("counts", "mapped", key))
        for key in ("with_source_chains", "with_summary_chains")
    )
    notes = [
        f"Training pairs with chains in the article: {source_count}; in the summary: {summary_count}.",
        _format_count_note(results, "Dropped on reading", "corpus", "dropped"),
        _format_count_note(results, "Not annotated, and kept without chains", "annotated", "failed"),
        _format_count_note(results, "Dropped on mapping", "mapped", "dropped"),
        _format_count_note(results, "Truncated", "mapped", "truncated"),
    ]
    return [results.build_table("Split", _SPLIT_TITLES, [*columns, *results.build_published_columns("sizes")], notes)]


def build_decoding_tables(results: CorpusResults) -> list[Table]:
    """Build Table 10: the decoding settings.

    Args:
        results: The corpus's metrics.

    Returns:
        One table, with a row per setting.
    """
    settings = results.get_metric("counts", "mapped", "decode") or {}
    measured_column = Column("Value", MEASURED, {name: str(value) for name, value in settings.items()})
    return [
        results.build_table("Setting", _DECODING_TITLES, [measured_column, *results.build_published_columns("decode")])
    ]


def build_corpus_tables(results: CorpusResults) -> list[Table]:
    """Build FTSum's table of example counts and mean lengths in words.

    Args:
        results: A headline corpus's metrics.

    Returns:
        One table, with a row per split.
    """
    columns = [
        _build_split_column(results, "Count", "corpus"),
        _build_split_column(results, "Sentence words", "corpus", "mean_document_words"),
        _build_split_column(results, "Headline words", "corpus", "mean_summary_words"),
    ]
    notes = [_format_count_note(results, "Dropped on reading", "corpus", "dropped")]
    return [results.build_table("Split", _SPLIT_TITLES, [*columns, *results.build_published_columns("corpus")], notes)]


def build_fact_tables(results: CorpusResults) -> list[Table]:
    """Build FTSum's comparison of source sentences with their extracted facts.

    Args:
        results: A headline corpus's metrics.

    Returns:
        One table of mean lengths, counts and copy rates.
    """
    fact_counts = results.get_metric("counts", "facts") or {}
    columns = [
        Column(
            title,
            MEASURED,
            {
                "words": format_number(fact_counts.get(f"mean_{input_name}_words"), 1),
                "count": format_count(count) if fact_counts else None,
                "copy_rate": format_number(fact_counts.get(f"{input_name}_copy_rate"), 3),
            },
        )
        for title, input_name, count in (("Sentence", "sentence", 1), ("Facts", "fact", fact_counts.get("mean_facts")))
    ]
    row_titles = {"words": "Words", "count": "Count", "copy_rate": "Share of words in the headline"}
    empty_count, sentence_count = (format_count(fact_counts.get(key)) for key in ("without_facts", "sentences"))
    notes = [
        f"{empty_count} of {sentence_count} sentences have no facts.",
        _format_count_note(results, "Failed", "facts", "failed"),
    ]
    return [results.build_table("Mean", row_titles, [*columns, *results.build_published_columns("facts")], notes)]


def _average_validation_metric(results: CorpusResults, measure: str) -> dict[str, float]:
    """Average each trained system's value at its best step over its seeds."""
    means = {}
    for system in results.systems:
        runs = (results.get_system_metric(system, "training") or {}).values()
        if values := [value for run in runs if (value := run["validation"].get(measure)) is not None]:
            means[system] = fmean(values)
    return means


def _build_model_column(results: CorpusResults, title: str, values: Mapping[str, float], decimals: int) -> Column:
    cells = {
        system: format_number(values.get(system), decimals) or "n/a"
        for system in results.systems
        if system != REFERENCE
    }
    return Column(title, MEASURED, cells if values else {})


def build_perplexity_tables(results: CorpusResults) -> list[Table]:
    """Build FTSum's table of validation perplexity.

    Args:
        results: A headline corpus's metrics.

    Returns:
        One table, with a row per system.
    """
    measured_column = _build_model_column(results, "Perplexity", _average_validation_metric(results, "perplexity"), 1)
    note = "On the validation set. Figures over different vocabularies, or with copying, are not comparable."
    return [results.build_system_table([measured_column, *results.build_published_columns("perplexity")], [note])]


def build_gate_tables(results: CorpusResults) -> list[Table]:
    """Build FTSum's table of gate values, as `GATE_NOTE` defines them.

    Args:
        results: A headline corpus's metrics.

    Returns:
        One table, with a row per system that has a gate.
    """
    gates = _average_validation_metric(results, "gate")
    sentence_copy_rate = results.get_metric("counts", "facts", "sentence_copy_rate")
    fact_copy_rate = results.get_metric("counts", "facts", "fact_copy_rate")
    copy_ratio = format_number(fact_copy_rate / sentence_copy_rate, 2) if sentence_copy_rate else None
    gate_ratios = {system: format_number((1 - gate) / gate, 2) for system, gate in gates.items() if gate}
    columns = [
        Column("Gate", MEASURED, {system: format_number(gate, 3) for system, gate in gates.items()}),
        Column("Gate ratio", MEASURED, gate_ratios),
        Column("Copy ratio", MEASURED, dict.fromkeys(gates, copy_ratio)),
    ]
    note = None if gates else "No model with a gate was trained."
    return [results.build_system_table([*columns, *results.build_published_columns("gate")], [note])]


def _format_training_value(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,}" if isinstance(value, int) else f"{value:,.3f}"


def build_training_tables(results: CorpusResults) -> list[Table]:
    """Build the table of the values that training reported.

    Args:
        results: The corpus's metrics.

    Returns:
        One table, with a column per trained run.
    """
    columns = []
    for system in results.systems:
        runs = results.get_system_metric(system, "training") or {}
        for run, counts in runs.items():
            cells = {name: _format_training_value(value) for name, value in _flatten_counts(counts)}
            columns.append(Column(get_system_title(system) if len(runs) == 1 else run, MEASURED, cells))
    row_titles = {name: name for column in columns for name in column.cells}
    return [results.build_table("Run", row_titles, columns)]
