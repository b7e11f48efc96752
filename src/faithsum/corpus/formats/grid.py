"""Header detection and record construction for grids of cells, as in CSV files and worksheets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from faithsum.corpus.columns import FALLBACK_COLUMN_NAMES, MAX_NAME_CHARS, ColumnRequirements, normalize_column_name
from faithsum.corpus.files import Record
from faithsum.errors import FaithsumError

# The number of leading rows that are searched for the header.
HEADER_SEARCH_ROWS = 50


def is_blank(cell: Any) -> bool:
    """Test whether a cell is empty.

    Args:
        cell: Any cell value.

    Returns:
        Whether `cell` is None or a string of only whitespace.
    """
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _extract_names(cells: Sequence[Any]) -> list[str]:
    names = ["" if cell is None else str(cell).strip().lstrip("\ufeff") for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


@dataclass(frozen=True, slots=True)
class Header:
    """A row that is a candidate for the header.

    Attributes:
        row_number: The row's number in the file or worksheet, from 1.
        names: The stripped text of each cell, without trailing empty cells.
        cell_count: The number of cells, including trailing empty cells.
        is_complete: Whether every required role has a column.
        priority: The sort key of candidates. The highest is the header.
    """

    row_number: int
    names: list[str]
    cell_count: int
    is_complete: bool
    priority: tuple[int, ...]

    def is_data_row(self, cells: Sequence[Any]) -> bool:
        """Test whether a row below the header contains data.

        Args:
            cells: The row's cells.

        Returns:
            False for an empty row or a repeated header. In a single column, a cell that equals the header is data.
        """
        return not all(map(is_blank, cells)) and (len(self.names) == 1 or _extract_names(cells) != self.names)


def select_header(rows: Iterable[tuple[int, Sequence[Any]]], requirements: ColumnRequirements) -> Header | None:
    """Select the first row that matches the most roles, which skips any title above the table.

    Args:
        rows: Each row's number from 1 and its cells.
        requirements: The roles whose columns the table must or may have.

    Returns:
        The header, or None if all rows are empty. An incomplete header is the row to quote in the error.
    """
    headers: list[Header] = []
    for row_number, cells in rows:
        if names := _extract_names(cells):
            nonempty_names = [name for name in names if name]
            matched_names = [
                candidates[0]
                for role in requirements.roles
                if (candidates := requirements.find_candidates(role, nonempty_names))
            ]
            if headers and _is_data_row(names, len(matched_names), headers):
                continue
            # "Source", "Reuters" above the table also matches a role, but only by a fallback name.
            strong_match_count = sum(normalize_column_name(name) not in FALLBACK_COLUMN_NAMES for name in matched_names)
            is_complete = requirements.is_satisfied_by(nonempty_names)
            headers.append(
                Header(
                    row_number,
                    names,
                    len(cells),
                    is_complete,
                    (is_complete, len(matched_names), strong_match_count, len(nonempty_names) > 1),
                )
            )
    return max(headers, key=lambda header: header.priority, default=None)


def _is_data_row(names: list[str], role_count: int, previous_headers: list[Header]) -> bool:
    """Detect a row of prose or a row inside a table, even if one of its cells is a name such as "article"."""
    is_in_table = any(len(header.names) >= max(len(names), 2) and not header.is_complete for header in previous_headers)
    return max(map(len, names)) > MAX_NAME_CHARS or (role_count == 1 and is_in_table)


def validate_header(header: Header, requirements: ColumnRequirements, location: object) -> dict[str, str]:
    """Validate a header, and assign its columns to roles.

    Args:
        header: The result of `select_header`.
        requirements: The roles whose columns the table must or may have.
        location: The file to name in messages.

    Returns:
        The column name of each role that has one.

    Raises:
        FaithsumError: If a required column is missing or ambiguous, or two columns have the same name.
    """
    nonempty_names = [name for name in header.names if name]
    role_columns = requirements.resolve_columns(list(dict.fromkeys(nonempty_names)), location)
    if len(set(nonempty_names)) < len(nonempty_names):
        duplicate_name = next(name for name in nonempty_names if nonempty_names.count(name) > 1)
        raise FaithsumError(f'{location} has two columns called "{duplicate_name}". Rename one.')
    return role_columns


def build_records(header: Header, rows: Iterable[tuple[str, Sequence[Any]]]) -> Iterator[Record]:
    """Map cells to column names, skipping empty rows and the repeated headers of concatenated files.

    Args:
        header: The table's header.
        rows: The location and cells of each row below it.

    Yields:
        Each row's location and values. A non-empty cell without a column name gets `column_N`, with N from 1.
    """
    names = header.names
    for location, cells in rows:
        if not header.is_data_row(cells):
            continue
        row = {name: "" for name in names if name}
        for index, cell in enumerate(cells):
            if index < len(names) and names[index]:
                row[names[index]] = "" if cell is None else cell
            elif not is_blank(cell):
                row.setdefault(f"column_{index + 1}", cell)
        yield location, row
