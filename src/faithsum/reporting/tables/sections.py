"""The assignment of tables to the report's sections."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from faithsum.reporting.tables import errors, scores, setup
from faithsum.reporting.tables.notation import build_notation_table
from faithsum.reporting.tables.probe import PROBE_NOTE, build_probe_tables
from faithsum.reporting.tables.results import CorpusResults
from faithsum.reporting.tables.table import PUBLISHED, ReportSection, Table

TableBuilder = Callable[[CorpusResults], list[Table]]

_build_sample_summac_tables = partial(scores.build_summac_tables, subset="sample")
_build_test_summac_tables = partial(scores.build_summac_tables, subset="test")

# The paper has each of these twice: under this table number for CNN/DailyMail, and the next for XSum.
_PER_CORPUS_SECTIONS: tuple[tuple[int, str, TableBuilder, Sequence[str]], ...] = (
    (1, "ROUGE", scores.build_rouge_tables, [scores.ROUGE_NOTE, *scores.PUBLISHED_ROUGE_NOTES]),
    (3, "SummaC on the seeded sample", _build_sample_summac_tables, [scores.SUMMAC_NOTE]),
    (5, "Errors in the seeded sample", errors.build_error_tables, [errors.ERRORS_NOTE]),
    (8, "Data sizes", setup.build_size_tables, []),
    (12, "SummaC on the whole test set", _build_test_summac_tables, [scores.SUMMAC_NOTE]),
    (14, "Significance", scores.build_significance_tables, [scores.SIGNIFICANCE_NOTE]),
)
# These have one table number for all corpora.
_COMBINED_SECTIONS: tuple[tuple[int, str, TableBuilder, Sequence[str]], ...] = (
    (10, "Decoding settings", setup.build_decoding_tables, []),
    (
        11,
        "Errors with broken sentences, length and copying",
        errors.build_broken_sentence_tables,
        [errors.ERRORS_NOTE],
    ),
)
_FTSUM_SECTIONS: tuple[tuple[str, str, TableBuilder, Sequence[str]], ...] = (
    ("corpus", "Corpus statistics", setup.build_corpus_tables, []),
    ("facts", "Sentences and their facts", setup.build_fact_tables, []),
    ("perplexity", "Perplexity", setup.build_perplexity_tables, []),
    ("rouge", "ROUGE", scores.build_rouge_tables, [scores.ROUGE_NOTE]),
    ("summac", "SummaC", _build_test_summac_tables, ["μ is in percent; σ is from 0 to 1. ZS is entailment alone."]),
    ("significance", "Significance", scores.build_significance_tables, [scores.SIGNIFICANCE_NOTE]),
    ("faithfulness", "Faithfulness", errors.build_verdict_tables, ["Verdicts per 100 headlines of the sample."]),
    ("gate", "The gate", setup.build_gate_tables, [setup.GATE_NOTE]),
)


def _collect_tables(build_tables: TableBuilder, corpora: Sequence[CorpusResults]) -> list[Table]:
    """Build the tables of all corpora, those with only published results last."""
    sorted_corpora = sorted(corpora, key=lambda results: (not results.metrics, results.display_rank))
    return [table for results in sorted_corpora for table in build_tables(results) if results.metrics or table.columns]


def _build_numbered_section(
    table_number: int, title: str, tables: Sequence[Table], notes: Sequence[str]
) -> ReportSection:
    return ReportSection(f"table_{table_number:02d}", f"Table {table_number}. {title}", tables, notes)


def _build_alignment_sections(corpora: Sequence[CorpusResults]) -> list[ReportSection]:
    other_corpora = {results.corpus: results for results in corpora}
    cnndm, xsum = (other_corpora.pop(name, CorpusResults(name, False, {})) for name in ("cnndm", "xsum"))
    sections = [_build_numbered_section(7, "Notation", [build_notation_table()], [])]
    for table_number, title, build_tables, notes in _PER_CORPUS_SECTIONS:
        cross_references = [f"For {', '.join(other_corpora)}, see Table {table_number}."] if other_corpora else []
        tables = _collect_tables(build_tables, [*other_corpora.values(), cnndm])
        sections.append(_build_numbered_section(table_number, title, tables, notes))
        xsum_tables = _collect_tables(build_tables, [xsum])
        sections.append(_build_numbered_section(table_number + 1, title, xsum_tables, [*notes, *cross_references]))
    for table_number, title, build_tables, notes in _COMBINED_SECTIONS:
        tables = _collect_tables(build_tables, [*other_corpora.values(), cnndm, xsum])
        sections.append(_build_numbered_section(table_number, title, tables, notes))
    return sorted(sections, key=lambda section: section.name)


def _build_ftsum_sections(corpora: Sequence[CorpusResults]) -> list[ReportSection]:
    if all(results.corpus != "gigaword" for results in corpora):
        corpora = [*corpora, CorpusResults("gigaword", True, {})]
    sections = []
    for name, title, build_tables, notes in _FTSUM_SECTIONS:
        tables = _collect_tables(build_tables, corpora)
        notes = notes if tables else ["No headline corpus was run, and the slides have no such table."]
        sections.append(ReportSection(f"ftsum_{name}", f"FTSum: {title}", tables, notes))
    return sections


def build_sections(corpora: Sequence[CorpusResults]) -> list[ReportSection]:
    """Build all sections of tables.

    Args:
        corpora: The metrics of the corpora that were run. For any other corpus of the papers, the sections show only
            the published results.

    Returns:
        Tables 1 to 15 of the entity-alignment paper, FTSum's tables, the probe and the training runs, in that order.
    """
    article_corpora = [results for results in corpora if not results.is_headline_corpus]
    return [
        *_build_alignment_sections(article_corpora),
        *_build_ftsum_sections([results for results in corpora if results.is_headline_corpus]),
        ReportSection("probe", "The probe", _collect_tables(build_probe_tables, article_corpora), [PROBE_NOTE]),
        ReportSection("training", "Training runs", _collect_tables(setup.build_training_tables, corpora)),
    ]


def select_measured_sections(sections: Sequence[ReportSection]) -> list[ReportSection]:
    """Remove the tables that are empty or have only published figures, and the notes on those.

    Args:
        sections: The result of `build_sections`.

    Returns:
        The sections that still have a table. Those about a corpus other than the embedded sample come first.
    """
    measured_sections = []
    for section in sections:
        if tables := [table for table in section.tables if table.sources - {PUBLISHED}]:
            has_published = any(PUBLISHED in table.sources for table in tables)
            notes = [note for note in section.notes if has_published or note not in scores.PUBLISHED_ROUGE_NOTES]
            measured_sections.append(replace(section, tables=tables, notes=notes))
    return sorted(
        measured_sections, key=lambda section: all(table.caveat or not table.corpus_title for table in section.tables)
    )
