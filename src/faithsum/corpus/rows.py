"""Streaming of a user's file as rows, independently of its format and column names."""

import io
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from types import MappingProxyType
from typing import Any

from faithsum.corpus import files
from faithsum.corpus.columns import (
    FALLBACK_COLUMN_NAMES,
    ColumnRequirements,
    find_unused_name,
    normalize_column_name,
    quote_names,
)
from faithsum.corpus.files import MAX_SUMMARY_CHARS, MAX_TEXT_CHARS, STANDARD_STREAM, Record
from faithsum.corpus.formats.cells import InvalidCell
from faithsum.corpus.formats.delimited import read_delimited
from faithsum.corpus.formats.grid import HEADER_SEARCH_ROWS, Header, is_blank, validate_header
from faithsum.corpus.formats.json_rows import read_json_lines, read_json_records
from faithsum.corpus.formats.parquet import read_parquet_records
from faithsum.corpus.formats.workbook import open_workbook
from faithsum.errors import FaithsumError

Row = dict[str, Any]

_SURROGATE = re.compile("[\ud800-\udfff]")
# Columns that may accompany a role's column without being another name for it.
_UNRELATED_COLUMN_NAMES = (*FALLBACK_COLUMN_NAMES, "headline")


@dataclass(frozen=True, slots=True)
class SourceRow:
    """A validated row, before its columns are renamed.

    Attributes:
        role_values: `id`, and the text of each role that has a column.
        values: All values, by the file's column names.
        role_columns: The column name of each role that has one.
    """

    role_values: Row
    values: Mapping[str, Any]
    role_columns: Mapping[str, str]


def read_rows(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    columns: Mapping[str, str | None] = MappingProxyType({}),
) -> Iterator[Row]:
    """Stream the rows of a table or a text file.

    Args:
        path: The file. `Path("-")` is standard input, which like a .txt file is one document.
        required: The roles that must have a column: "document", "summary" or "reference".
        optional: The roles that may have a column.
        columns: The column name for a role, where the default names do not identify it.

    Returns:
        The rows, in order. Each has `id` (its row number from 1 if the file has none), the text of each role that has a
        column, and the file's other columns.

    Raises:
        FaithsumError: Immediately for an invalid path or header, and during iteration for an invalid row.
    """
    rows = read_required_rows(Path(path), ColumnRequirements(required, optional, columns))
    first_rows = list(islice(rows, 1))
    return chain(first_rows, rows)


def read_required_rows(path: Path, requirements: ColumnRequirements) -> Iterator[Row]:
    """Stream rows as `read_rows` does, but open the file only when the first row is requested.

    Args:
        path: The file, or `Path("-")` for standard input.
        requirements: The roles whose columns the table must or may have.

    Yields:
        The rows, in order.

    Raises:
        FaithsumError: If the file has no rows, or its path, its header or a row is invalid.
    """
    yield from map(_merge_columns, read_source_rows(path, requirements))


def read_source_rows(path: Path, requirements: ColumnRequirements) -> Iterator[SourceRow]:
    """Stream validated rows with their original columns.

    Args:
        path: The file, or `Path("-")` for standard input.
        requirements: The roles whose columns the table must or may have.

    Yields:
        The rows, in order.

    Raises:
        FaithsumError: If the file has no rows, or its path, its header or a row is invalid.
    """
    rows = _read_file_rows(path, requirements)
    first_row = next(rows, None)
    if first_row is None:
        raise FaithsumError(f"{path} contains no rows. If its export failed, export it again.")
    yield first_row
    yield from rows


def _read_file_rows(path: Path, requirements: ColumnRequirements) -> Iterator[SourceRow]:
    extension = "txt" if path == STANDARD_STREAM else _detect_format(path)
    if extension == "txt":
        yield SourceRow(_read_single_document(path, requirements), {}, {})
    elif extension == "xlsx":
        with open_workbook(path, requirements) as table:
            yield from _convert_grid_to_rows(table, requirements, path)
    elif extension in ("csv", "tsv"):
        yield from _convert_grid_to_rows(read_delimited(path, requirements), requirements, path)
    elif extension == "json":
        yield from _validate_records(read_json_records(path, requirements), requirements, path)
    else:
        records = read_json_lines(path) if extension == "jsonl" else read_parquet_records(path)
        yield from _validate_records(records, requirements, path)


def convert_records_to_rows(
    records: Iterator[Record], requirements: ColumnRequirements, location: object
) -> Iterator[Row]:
    """Convert the records of a format without a header, whose columns are the keys of the first records.

    Args:
        records: Each record's location and values.
        requirements: The roles whose columns the table must or may have.
        location: The source to name in error messages.

    Yields:
        One row for each record, as in `read_rows`.

    Raises:
        FaithsumError: If a required column is missing or ambiguous, or a value is not valid text.
    """
    yield from map(_merge_columns, _validate_records(records, requirements, location))


def _validate_records(
    records: Iterator[Record], requirements: ColumnRequirements, location: object
) -> Iterator[SourceRow]:
    first_records = list(islice(records, HEADER_SEARCH_ROWS))
    if first_records:
        role_columns = requirements.resolve_columns(
            list(dict.fromkeys(key for _, values in first_records for key in values)), location
        )
        yield from _build_rows(chain(first_records, records), role_columns, requirements)


def _detect_format(path: Path) -> str:
    if not path.exists():
        raise FaithsumError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        raise FaithsumError(f"{path} is a directory. Specify one file in it.")
    if files.get_extension(path) in ("md", "markdown"):
        return "txt"
    if not files.has_known_format(path):
        raise files.build_extension_error(path)
    return files.get_extension(path)


def _convert_grid_to_rows(
    table: tuple[Header, Iterator[Record]] | None, requirements: ColumnRequirements, path: Path
) -> Iterator[SourceRow]:
    if table is not None:
        header, records = table
        role_columns = validate_header(header, requirements, path)
        if "summary" in requirements.required and "reference" in requirements.optional:
            records = _reject_rows_without_text(records, role_columns)
        yield from _build_rows(records, role_columns, requirements)


def _reject_rows_without_text(records: Iterator[Record], role_columns: Mapping[str, str]) -> Iterator[Record]:
    """Keep a spreadsheet's row of totals or units from entering a mean score as 0."""
    columns = [column for role, column in role_columns.items() if role != "id"]
    for location, values in records:
        if all(is_blank(values[column]) for column in columns):
            raise FaithsumError(
                f"{location} has no text in {quote_names(columns)}, as in a row of totals or units. Delete the row."
            )
        yield location, values


def _read_single_document(path: Path, requirements: ColumnRequirements) -> Row:
    location = "Standard input" if path == STANDARD_STREAM else path
    if missing_roles := [role for role in requirements.required if role != "document"]:
        raise FaithsumError(
            f"{location} is read as one document, and so has no {missing_roles[0]}. "
            f"Use a table, such as CSV or JSON Lines, with a {missing_roles[0]} column."
        )
    if path == STANDARD_STREAM:
        file = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig")
        try:
            with files.translate_read_errors(location):
                text = file.read(MAX_TEXT_CHARS + 1)
        finally:
            file.detach()  # Otherwise garbage collection of the wrapper would close standard input.
    else:
        with files.open_text(path) as text_file:
            text = text_file.read(MAX_TEXT_CHARS + 1)
    if "\0" in text:
        raise FaithsumError(f"{location} contains NUL bytes, as UTF-16 and binary files do. Save it as UTF-8 text.")
    return {"id": "1", "document": convert_to_text(text, "document", location).strip()}


def _build_rows(
    records: Iterable[Record], role_columns: Mapping[str, str], requirements: ColumnRequirements
) -> Iterator[SourceRow]:
    text_columns = {role: column for role, column in role_columns.items() if role != "id"}
    for row_number, (location, values) in enumerate(records, 1):
        given_id = values.get(role_columns.get("id", "id"))
        row = SourceRow({"id": str(row_number) if is_blank(given_id) else given_id}, values, role_columns)
        for role, column in text_columns.items():
            if values.get(column) is None and requirements.is_required_in_each_row(role):
                _validate_missing_text(row, role, requirements, location)
            text = row.role_values[role] = convert_to_text(values.get(column), column, location)
            if role != "document" and len(text) > MAX_SUMMARY_CHARS:
                raise FaithsumError(
                    f'{location}: "{column}" has {len(text):,} characters, and the limit of a {role} is '
                    f"{MAX_SUMMARY_CHARS:,}. Shorten it, or specify another column with --{role}-column."
                )
        yield row


def _validate_missing_text(row: SourceRow, role: str, requirements: ColumnRequirements, location: str) -> None:
    """Reject an absent key, and a null document beside another document key. A corpus may omit one of its texts."""
    column = row.role_columns[role]
    other_names = [
        name
        for name, value in row.values.items()
        if not (is_blank(value) or name in row.role_columns.values())
        and normalize_column_name(name) not in _UNRELATED_COLUMN_NAMES
    ]
    has_other_name = bool(requirements.find_candidates(role, other_names))
    if column in row.values:
        is_valid = role != "document" or not has_other_name
    else:
        has_text = any(row.role_columns[name] in row.values for name in requirements.required)
        is_valid = requirements.is_corpus and has_text and not has_other_name
    if not is_valid:
        found_names = quote_names(name for name, value in row.values.items() if value is not None)
        raise FaithsumError(f'{location} has no "{column}". Found: {found_names}. Every row must have the same keys.')


def _merge_columns(source_row: SourceRow) -> Row:
    row, role_columns = dict(source_row.role_values), source_row.role_columns
    for column, value in source_row.values.items():
        if column not in role_columns.values() and (column != "id" or "id" in role_columns):
            # A column that has a role's name is kept under a prefix if another column has that role.
            row[find_unused_name(f"original_{column}", source_row.values) if column in row else column] = value
    return row


def convert_to_text(value: Any, column: str, location: object) -> str:
    """Convert a cell's value to validated text.

    Args:
        value: A scalar, UTF-8 bytes, or a list of sentences.
        column: The column to name in error messages.
        location: The file or row to name in error messages.

    Returns:
        The text. None and NaN give an empty string, and a list gives one sentence per line.

    Raises:
        FaithsumError: If `value` is nested, is an `InvalidCell`, is not valid Unicode, or exceeds `MAX_TEXT_CHARS`.
    """
    if isinstance(value, InvalidCell):
        raise FaithsumError(
            f'{location}: "{column}" contains {value[:40]}, which is an error code or a formula with no saved value. '
            "Correct the cell, or open and save the workbook in a spreadsheet application."
        )
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if isinstance(value, bytes):
        with files.translate_read_errors(location):
            value = value.decode()
    if isinstance(value, list | dict):
        raise FaithsumError(
            f'{location}: "{column}" contains nested values. Convert them to text, or specify another column.'
        )
    text = str(value)
    if len(text) > MAX_TEXT_CHARS:
        raise files.build_length_error(location)
    if not text.isascii() and (surrogate := _SURROGATE.search(text)):
        raise FaithsumError(
            f'{location}: "{column}" contains the unpaired surrogate {surrogate[0]!a}. Remove that escape.'
        )
    return text
