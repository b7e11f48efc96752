"""Tables of formatted text, independent of the output format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

MEASURED = "ours"
PUBLISHED = "published"
EMPTY_CELL = "–"


@dataclass(frozen=True, slots=True)
class Column:
    """One column of a table.

    Attributes:
        title: The header.
        source: The displayed origin of the values, such as `MEASURED` or `PUBLISHED`, or "" for a column of text.
        cells: The text by row key. None is an empty cell.
    """

    title: str
    source: str
    cells: Mapping[str, str | None]

    def get_cell(self, row: str) -> str:
        """Look up the text of a cell.

        Args:
            row: The row key.

        Returns:
            The text, or `EMPTY_CELL` if there is none.
        """
        return self.cells.get(row) or EMPTY_CELL


@dataclass(frozen=True, slots=True)
class Table:
    """A table with its caption and notes.

    Attributes:
        caption: The heading.
        row_header: The header of the column of row titles.
        row_titles: Each row's title, by row key, in display order.
        columns: The other columns.
        notes: Paragraphs below the table.
        caveat: A warning above the table.
        corpus_title: The display name of the table's corpus, or None if it has none.
    """

    caption: str
    row_header: str
    row_titles: Mapping[str, str]
    columns: Sequence[Column]
    notes: Sequence[str] = ()
    caveat: str | None = None
    corpus_title: str | None = None

    @property
    def sources(self) -> set[str]:
        """The sources of the columns."""
        return {column.source for column in self.columns}

    @property
    def source_groups(self) -> list[tuple[str, int]]:
        """The source and the column count of each group of adjacent columns with the same source."""
        return [(source, len(list(group))) for source, group in groupby(column.source for column in self.columns)]


@dataclass(frozen=True, slots=True)
class ReportSection:
    """One Markdown file of tables, which is also one section of the report page.

    Attributes:
        name: The file's stem and the section's HTML id.
        title: The heading.
        tables: The tables.
        notes: Paragraphs below the last table.
    """

    name: str
    title: str
    tables: Sequence[Table]
    notes: Sequence[str] = ()
