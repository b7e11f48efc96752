"""ROUGE, SummaC and significance: Tables 1-4 and 12-15, and their equivalents for headlines."""

from collections.abc import Sequence
from itertools import product

from faithsum.reporting.tables.formatting import format_interval, format_number, format_p_value
from faithsum.reporting.tables.results import CorpusResults
from faithsum.reporting.tables.table import MEASURED, Column, Table
from faithsum.reporting.titles import MEASURE_TITLES, get_system_title

_ROUGE_TITLES = {"rouge1": "R-1", "rouge2": "R-2", "rougeL": "R-L", "rougeLsum": "R-Lsum"}
_SUMMAC_TITLES = {"summac_zs_entailment": "ZS", "summac_conv": "Conv", "summac_zs": "ZS less contradiction"}

ROUGE_NOTE = "Our figures are mean F1, with a 95% bootstrap interval."
PUBLISHED_ROUGE_NOTES = (
    "The entity-alignment paper prints the upper end of such an interval, so compare its own rows with our upper end.",
    "The R-L that it quotes for QA-Span and ERPGN on CNN/DailyMail is on the scale of R-Lsum.",
)
SUMMAC_NOTE = (
    "μ is in percent, and σ is on the scale from 0 to 1. ZS is entailment alone, which is what the paper's "
    "figures appear to be; the summac package subtracts contradiction. Scores from different NLI models "
    "cannot be compared: the paper's is vitc, and ours is in the signature."
)
SIGNIFICANCE_NOTE = (
    "Two-sided paired t-tests over the test articles, with a 95% bootstrap interval for the difference. "
    "Seeds are averaged for each article first. Holm's correction is over the systems, for each measure."
)


def _format_provenance(results: CorpusResults, subset: str) -> str | None:
    if not results.metrics:
        return None
    article_count = results.get_metric(f"{subset}_articles")
    return f"{article_count:,} articles. Signature: {results.get_metric('signatures', 'scores')}"


def build_rouge_tables(results: CorpusResults) -> list[Table]:
    """Build Table 1 or 2, or FTSum's equivalent: ROUGE on the whole test set.

    Args:
        results: The corpus's metrics.

    Returns:
        One table, with a row per system.
    """
    columns = [results.build_mean_column(title, measure) for measure, title in _ROUGE_TITLES.items()]
    return [
        results.build_system_table(
            [*columns, *results.build_published_columns("rouge")], [_format_provenance(results, "test")]
        )
    ]


def build_summac_tables(results: CorpusResults, subset: str) -> list[Table]:
    """Build Table 3, 4, 12 or 13, or FTSum's equivalent: SummaC's mean and standard deviation.

    Args:
        results: The corpus's metrics.
        subset: "sample" for the seeded sample, or "test" for the whole test set.

    Returns:
        One table, with a row per system.
    """
    columns = []
    for measure, title in _SUMMAC_TITLES.items():
        columns += [
            results.build_column(f"{title} μ", lambda mean: format_number(100 * mean, 1), subset, measure, "mean"),
            results.build_column(f"{title} σ", lambda sd: format_number(sd, 3), subset, measure, "sd"),
        ]
    has_scores = any(column.cells for column in columns)
    note = _format_provenance(results, subset) if has_scores else "SummaC was not computed for this corpus."
    return [results.build_system_table([*columns, *results.build_published_columns(f"summac_{subset}")], [note])]


def _build_significance_table(results: CorpusResults, measures: Sequence[str], subtitle: str) -> Table:
    # The published p-values need rows for "dual", even if it was not run.
    systems = dict.fromkeys([*results.systems, "dual"])
    row_titles, tests, differences = {}, {}, {}
    for measure, system in product(measures, systems):
        row = f"{measure}/{system}"
        row_titles[row] = f"{MEASURE_TITLES[measure]}: {get_system_title(system)}"
        if test := results.get_system_metric(system, "vs_baseline", measure):
            tests[row] = test
            differences[row] = format_interval(test, measure)
    columns = [
        Column("Difference", MEASURED, differences),
        Column("p", MEASURED, {row: format_p_value(test["p"]) for row, test in tests.items()}),
        Column("Holm p", MEASURED, {row: format_p_value(test["p_holm"]) for row, test in tests.items()}),
        Column(f"At {results.get_metric('alpha')}", MEASURED, {row: test["result"] for row, test in tests.items()}),
    ]
    note = None if tests else "No system has these measures to compare with the baseline's."
    return results.build_table(
        "Against the baseline",
        row_titles,
        [*columns, *results.build_published_columns("significance")],
        [note, results.unchecked_note if "entity_risk" in measures else None],
        subtitle,
    )


def build_significance_tables(results: CorpusResults) -> list[Table]:
    """Build Table 14 or 15, or FTSum's equivalent: paired tests against the baseline.

    Args:
        results: The corpus's metrics.

    Returns:
        The table for SummaC, then, if the corpus was run, the table for ROUGE and entity errors.
    """
    tables = [_build_significance_table(results, list(_SUMMAC_TITLES), "SummaC")]
    if results.metrics:
        other_measures = [measure for measure in MEASURE_TITLES if measure not in _SUMMAC_TITLES]
        tables.append(_build_significance_table(results, other_measures, "ROUGE and entity errors"))
    return tables
