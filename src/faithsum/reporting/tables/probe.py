"""The probe's table."""

from functools import partial

from faithsum.reporting.probe import PROBE_MEASURE_TITLES, SWAP_KIND_TITLES
from faithsum.reporting.tables.formatting import format_count, format_interval, format_number, format_p_value
from faithsum.reporting.tables.results import CorpusResults
from faithsum.reporting.tables.table import Table

PROBE_NOTE = (
    "In each test reference, a name is swapped for another of its type from the article, or a pronoun for one of "
    "the other gender. The table gives how often a model finds the true text more likely, and the probability that "
    "it gives the swap when it must choose between the two, in percent. Each article weighs the same in these, and "
    "each swap under names and pronouns."
)


def build_probe_tables(results: CorpusResults) -> list[Table]:
    """Build the table of how often each model prefers the true reference to a swapped one.

    Args:
        results: The corpus's metrics.

    Returns:
        One table, with a row per probed system.
    """
    format_estimate = partial(format_interval, measure="probe", decimals=1)
    columns = []
    for measure, title in PROBE_MEASURE_TITLES.items():
        columns += [
            results.build_column(title, format_estimate, "probe", measure),
            results.build_column("Against the baseline", format_estimate, "probe", "vs_baseline", measure),
            results.build_column("Holm p", format_p_value, "probe", "vs_baseline", measure, "p_holm"),
        ]
    columns += [
        results.build_column(title, partial(format_number, decimals=1), "probe", kind)
        for kind, title in SWAP_KIND_TITLES.items()
    ]
    columns.append(results.build_column("Swaps", format_count, "probe", "swaps"))
    note = (
        None if results.get_system_metric("baseline", "probe") else "No test reference has a name or a pronoun to swap."
    )
    return [results.build_system_table(columns, [note])]
