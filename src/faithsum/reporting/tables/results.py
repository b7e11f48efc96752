"""Columns and tables built from one corpus's metrics file and its published results."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from faithsum.corpus.records import REFERENCE
from faithsum.reporting.tables.formatting import format_interval
from faithsum.reporting.tables.table import MEASURED, PUBLISHED, Column, Table
from faithsum.reporting.titles import SAMPLE_CAVEAT, get_corpus_title, get_system_title


@cache
def load_published_results() -> dict[str, Any]:
    """Return the content of `published.toml`, by corpus, table and row."""
    return tomllib.loads(files(__package__).joinpath("published.toml").read_text("utf-8"))


@dataclass(frozen=True, slots=True)
class CorpusResults:
    """The metrics of one corpus.

    Attributes:
        corpus: The corpus's name.
        is_headline_corpus: Whether the corpus belongs to the FTSum branch of the pipeline.
        metrics: The content of the metrics file. It is empty for a corpus that was not run.
    """

    corpus: str
    is_headline_corpus: bool
    metrics: Mapping[str, Any]

    @property
    def title(self) -> str:
        """The display name. A suffix distinguishes the embedded sample from the corpus whose name it uses."""
        return get_corpus_title(self.corpus) + (" stand-in" if self.caveat else "")

    @property
    def systems(self) -> list[str]:
        """The names of the measured systems, with the references last."""
        return list(self.metrics.get("systems", ()))

    @property
    def caveat(self) -> str | None:
        """The warning for results on the embedded sample, or None for any other data."""
        return SAMPLE_CAVEAT if self.get_metric("counts", "corpus", "embedded_sample") else None

    @property
    def display_rank(self) -> tuple[bool, bool]:
        """A sort key: the user's corpora, then the papers', then the embedded sample."""
        return self.caveat is not None, self.corpus in load_published_results()

    @property
    def unchecked_note(self) -> str | None:
        """The number of unchecked test summaries of each system, or None if the checker skipped none or was off."""
        counts = [
            f"{get_system_title(system)} {count:,}"
            for system in self.systems
            if (count := self.get_system_metric(system, "automatic", "test_unchecked"))
        ]
        if not counts or not self.get_metric("checked"):
            return None
        return (
            "Automatic error rates, risks and their tests exclude the summaries that were not checked, because a text "
            f"is empty or not in English. In the test set: {'; '.join(counts)}."
        )

    def get_metric(self, *keys: str) -> Any:
        """Look up a value in `metrics`.

        Args:
            *keys: One key per level of nesting.

        Returns:
            The value, or None if a key is missing.
        """
        value: Any = self.metrics
        for key in keys:
            value = value.get(key) if value else None
        return value

    def get_system_metric(self, system: str, *keys: str) -> Any:
        """Look up a value in one system's metrics.

        Args:
            system: The system's name.
            *keys: One key per level of nesting below the system.

        Returns:
            The value, or None if the system or a key is missing.
        """
        return self.get_metric("systems", system, *keys)

    def build_column(
        self, title: str, format_value: Callable[[Any], str | None], *keys: str, source: str = MEASURED
    ) -> Column:
        """Build the column of one metric.

        Args:
            title: The column's header.
            format_value: Converts a value to the text of its cell.
            *keys: The metric's keys, as in `get_system_metric`.
            source: The value of `Column.source`.

        Returns:
            A column with a cell for each system that has the metric.
        """
        values = {system: self.get_system_metric(system, *keys) for system in self.systems}
        cells = {system: format_value(value) for system, value in values.items() if value is not None}
        return Column(title, source, cells)

    def build_mean_column(self, title: str, measure: str, source: str = MEASURED) -> Column:
        """Build the column of a measure's mean and confidence interval on the whole test set.

        Args:
            title: The column's header.
            measure: The measure's name.
            source: The value of `Column.source`.

        Returns:
            A column with a cell for each system that has the measure.
        """
        return self.build_column(title, lambda mean: format_interval(mean, measure), "test", measure, source=source)

    def build_published_columns(self, table_name: str) -> list[Column]:
        """Build the columns of a published table.

        Args:
            table_name: The table's key in `published.toml`, below the corpus.

        Returns:
            The columns, or an empty list if the table is not published for this corpus.
        """
        # Each corpus belongs to one paper, so a user's headline corpus named xsum has no published results.
        matches_paper = self.is_headline_corpus == (self.corpus == "gigaword")
        rows = dict(load_published_results().get(self.corpus, {}).get(table_name, {})) if matches_paper else {}
        return [
            Column(get_system_title(title), PUBLISHED, {row: str(cells[column_index]) for row, cells in rows.items()})
            for column_index, title in enumerate(rows.pop("columns", ()))
        ]

    def build_table(
        self,
        row_header: str,
        row_titles: Mapping[str, str],
        columns: Sequence[Column],
        notes: Sequence[str | None] = (),
        subtitle: str | None = None,
    ) -> Table:
        """Build a table about this corpus.

        Args:
            row_header: The header of the column of row titles.
            row_titles: Each row's title, by row key.
            columns: The columns.
            notes: Notes on the measured values; None is skipped. If the corpus was not run, a note that says so
                replaces them.
            subtitle: Text that follows the corpus's title in the caption.

        Returns:
            The table, without empty rows and columns.
        """
        columns = [column for column in columns if any(column.cells.get(row) for row in row_titles)]
        row_titles = {
            row: title for row, title in row_titles.items() if any(column.cells.get(row) for column in columns)
        }
        notes = notes if self.metrics else ["This corpus was not run: these are the published figures alone."]
        caption = f"{self.title}: {subtitle}" if subtitle else self.title
        return Table(
            caption, row_header, row_titles, columns, [note for note in notes if note], self.caveat, self.title
        )

    def build_system_table(
        self, columns: Sequence[Column], notes: Sequence[str | None] = (), subtitle: str | None = None
    ) -> Table:
        """Build a table with one row per system.

        Args:
            columns: Columns whose cells are keyed by system.
            notes: As in `build_table`.
            subtitle: As in `build_table`.

        Returns:
            A table of the measured systems, then those with published results only, then the references.
        """
        systems = [*self.systems, *(row for column in columns for row in column.cells)]
        row_titles = {system: get_system_title(system) for system in sorted(systems, key=REFERENCE.__eq__)}
        return self.build_table("System", row_titles, columns, notes, subtitle)
