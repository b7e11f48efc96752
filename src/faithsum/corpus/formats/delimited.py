"""Reading of CSV and TSV files, with detection of the delimiter and the header."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from faithsum.corpus.columns import ColumnRequirements
from faithsum.corpus.files import MAX_LINE_CHARS, Record, get_extension, open_text, read_lines
from faithsum.corpus.formats.cells import unescape_formula
from faithsum.corpus.formats.grid import HEADER_SEARCH_ROWS, Header, build_records, is_blank, select_header
from faithsum.errors import FaithsumError

_QUOTING_HINT = 'Enclose a cell with a delimiter, quote or line break in "quotes", and double the quotes in it.'


@dataclass(frozen=True, slots=True)
class _Dialect:
    delimiter: str
    skips_initial_space: bool = False  # For files with a space after each delimiter.
    uses_quoting: bool = True

    def create_reader(self, lines: Any, *, strict: bool) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self.uses_quoting else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.skips_initial_space, quoting=quoting, strict=strict
        )


def read_delimited(path: Path, requirements: ColumnRequirements) -> tuple[Header, Iterator[Record]] | None:
    """Open a CSV or TSV file.

    Args:
        path: The file.
        requirements: The roles whose columns the table must or may have.

    Returns:
        The header and a stream of the records below it, or None for an empty file.

    Raises:
        FaithsumError: If the file cannot be read, and during iteration for invalid quoting or a wrong cell count.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    dialect_and_header = _find_header(path, requirements)
    if dialect_and_header is None:
        return None
    dialect, header = dialect_and_header
    if dialect.delimiter == "\t" and header.is_complete and _is_unquoted(path, dialect, header):
        dialect = replace(dialect, uses_quoting=False)
    return header, build_records(header, _read_validated_rows(path, dialect, header, requirements))


def _find_header(path: Path, requirements: ColumnRequirements) -> tuple[_Dialect, Header] | None:
    """Select the delimiter that gives the best header, instead of inferring it from the data rows."""
    with open_text(path) as file:
        first_lines = list(islice(read_lines(file, path), HEADER_SEARCH_ROWS))
    candidates = []
    for delimiter in "\t,;|" if get_extension(path) == "tsv" else ",;\t|":
        reader = _Dialect(delimiter, skips_initial_space=True).create_reader(first_lines, strict=False)
        if header := select_header(((reader.line_num, cells) for cells in reader), requirements):
            candidates.append(
                (_Dialect(delimiter, skips_initial_space=f"{delimiter} " in first_lines[header.row_number - 1]), header)
            )
    return max(candidates, key=lambda pair: (pair[1].priority, -pair[1].row_number), default=None)


def _is_unquoted(path: Path, dialect: _Dialect, header: Header) -> bool:
    """Detect TSV that a script wrote without quoting, in which a leading quotation mark is part of the text."""

    def count_valid_rows(candidate: _Dialect) -> int:
        """Return the number of rows, or 0 if any is invalid."""
        try:
            rows = (cells for _, cells in _read_rows(path, candidate, header) if not all(map(is_blank, cells)))
            cell_counts = Counter(map(len, rows))
        except FaithsumError:
            return 0
        return cell_counts.total() if cell_counts.keys() == {len(header.names)} else 0

    quoted_count = count_valid_rows(dialect)
    with open_text(path) as file:
        has_quoted_header = next(islice(file, header.row_number - 1, None)).startswith('"')
    if quoted_count and (has_quoted_header or len(header.names) == 1):
        return False
    # If every line is a complete row, a pair of quotation marks on different lines does not enclose a cell.
    return count_valid_rows(replace(dialect, uses_quoting=False)) > quoted_count


def _read_rows(path: Path, dialect: _Dialect, header: Header) -> Iterator[tuple[str, list[str]]]:
    with open_text(path) as file:
        reader = dialect.create_reader(islice(read_lines(file, path), header.row_number, None), strict=True)
        while True:
            location = f"{path}, line {header.row_number + reader.line_num + 1}"
            try:
                cells = next(reader, None)
            except csv.Error as error:
                raise FaithsumError(
                    f"{location} has an unescaped or unclosed quote ({error}). {_QUOTING_HINT}"
                ) from error
            if cells is None:
                return
            yield location, cells


def _read_validated_rows(
    path: Path, dialect: _Dialect, header: Header, requirements: ColumnRequirements
) -> Iterator[tuple[str, list[str]]]:
    """Reject a wrong cell count, which indicates a split text. Only trailing optional cells may be absent."""
    names = header.names
    roles = filter(requirements.is_required_in_each_row, requirements.roles)
    text_columns = [column for role in roles for column in requirements.find_candidates(role, names)[:1]]
    min_cell_count = max((names.index(column) + 1 for column in text_columns), default=0)
    cell_counts: set[int] = set()
    surplus_error = None
    for location, cells in _read_rows(path, dialect, header):
        if not header.is_data_row(cells):
            continue
        if len(cells) < min_cell_count or not all(map(is_blank, cells[len(names) :])):
            raise _build_cell_count_error(location, cells, header)
        # Empty surplus cells are trailing delimiters only if all rows have them, and no cell continues a sentence.
        cell_counts.add(len(cells))
        has_surplus = len(cells) > header.cell_count
        if has_surplus:
            surplus_error = surplus_error or _build_cell_count_error(location, cells, header)
        if surplus_error and len(cell_counts) > 1:
            raise surplus_error
        if has_surplus and any(cell.startswith(" ") and cell.strip() for cell in cells[1:]):
            raise _build_cell_count_error(location, cells, header)
        yield location, [unescape_formula(cell) for cell in cells]


def _build_cell_count_error(location: str, cells: list[str], header: Header) -> FaithsumError:
    return FaithsumError(
        f"{location} has {len(cells)} cell(s), and the header has {len(header.names)}. {_QUOTING_HINT}"
    )
