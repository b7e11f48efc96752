"""Serialization of rows in each output format."""

import csv
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, is_dataclass
from datetime import date, time
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from more_itertools import chunked, consume

from faithsum.corpus.files import get_extension
from faithsum.corpus.formats.cells import escape_formula, escape_xlsx
from faithsum.corpus.spool import Spool
from faithsum.errors import FaithsumError

Rows = Iterable[Mapping[str, Any]]

_MAX_XLSX_CELL_CHARS = 32_767
_MAX_XLSX_ROWS = 1_048_576
_MAX_XLSX_DIGITS = 15
_ROW_BATCH_SIZE = 1024


def _convert_to_json_value(value: Any) -> Any:
    """Convert `value` to JSON's types. Non-finite numbers, which JSON lacks, become None."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): _convert_to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_convert_to_json_value(item) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return _convert_to_json_value(asdict(value))
    if hasattr(value, "tolist"):
        return _convert_to_json_value(value.tolist())
    return value.isoformat() if isinstance(value, date | time) else str(value)


def serialize_json(value: Any, *, ascii_only: bool = False) -> str:
    """Serialize a value as one line of strict JSON, with null for non-finite numbers.

    Args:
        value: Any value. Dataclasses, arrays and dates are converted, and other unknown types become strings.
        ascii_only: Whether to escape non-ASCII characters.

    Returns:
        The JSON text.
    """
    return _escape_surrogates(json.dumps(_convert_to_json_value(value), ensure_ascii=ascii_only))


def _escape_surrogates(text: str) -> str:
    """Replace unpaired surrogates, which UTF-8 cannot encode, with their JSON escapes."""
    return text.encode(errors="backslashreplace").decode()


def convert_to_scalar(value: Any) -> Any:
    """Convert a value to the content of one cell.

    Args:
        value: Any value.

    Returns:
        A string, a finite number, a Boolean or None. Lists and mappings become JSON.
    """
    value = _convert_to_json_value(value)
    return serialize_json(value) if isinstance(value, list | dict) else value


@contextmanager
def _spool_rows(rows: Rows, path: Path) -> Iterator[tuple[Spool[dict[str, Any]], list[str]]]:
    """Buffer rows and collect their columns, because the header must list the columns of all rows."""
    columns: dict[str, None] = {}
    # The output's directory is used because the system's temporary directory may be in memory.
    with TemporaryFile(dir=path.resolve().parent) as file:
        spool = Spool[dict[str, Any]](file)
        for row in rows:
            columns.update(dict.fromkeys(row))
            spool.append_item(dict(row))
        yield spool, list(columns) or ["id"]


def write_json_array(file: IO[str], rows: Rows) -> None:
    """Write a JSON array with one row per line.

    Args:
        file: The open destination.
        rows: The values of each row by column name.
    """
    file.write("[")
    for row_index, row in enumerate(rows):
        file.write(f"{',' if row_index else ''}\n{serialize_json(row)}")
    file.write("\n]\n")


def write_lines(file: IO[str], rows: Rows, path: Path, column: str) -> None:
    """Write one column as text, one row per line. Line breaks inside a value become spaces.

    Args:
        file: The open destination.
        rows: The values of each row by column name.
        path: The output path, for error messages.
        column: The column to write.

    Raises:
        FaithsumError: If a row lacks `column`.
    """
    for row in rows:
        if column not in row:
            raise FaithsumError(f"{path} stores only the column {column!r}, which a row lacks. Use .jsonl or .csv.")
        file.write(" ".join(str(convert_to_scalar(row[column]) or "").splitlines()) + "\n")


def write_delimited(file: IO[str], rows: Rows, path: Path) -> None:
    """Write CSV or TSV, with formulas escaped and nested values as JSON.

    Args:
        file: The destination, opened with `newline=""`.
        rows: The values of each row by column name.
        path: The output path. Its extension selects the delimiter, and rows are buffered in its directory.
    """
    delimiter = "\t" if get_extension(path) == "tsv" else ","
    with _spool_rows(rows, path) as (spool, columns):
        # Only a quoted header distinguishes a cell with tabs and line breaks from several unquoted rows.
        is_ambiguous = delimiter == "\t" and any(
            isinstance(value, str) and "\t" in value and "\n" in value for row in spool for value in row.values()
        )
        header_writer = csv.writer(
            file, delimiter=delimiter, quoting=csv.QUOTE_ALL if is_ambiguous else csv.QUOTE_MINIMAL
        )
        header_writer.writerow(map(escape_formula, columns))
        writer = csv.writer(file, delimiter=delimiter)
        for row in spool:
            cells = (convert_to_scalar(row.get(column)) for column in columns)
            writer.writerow(escape_formula(cell) if isinstance(cell, str) else cell for cell in cells)


def validate_xlsx_rows(rows: Rows, path: Path) -> None:
    """Validate that a workbook can store rows, without writing it.

    Args:
        rows: The values of each row by column name.
        path: The output path, for error messages.

    Raises:
        FaithsumError: If the row count or a cell's length exceeds Excel's limit.
    """
    consume(_convert_xlsx_rows(rows, path))


def _convert_xlsx_rows(rows: Rows, path: Path) -> Iterator[dict[str, Any]]:
    for row_number, row in enumerate(rows, 1):
        if row_number >= _MAX_XLSX_ROWS:
            raise FaithsumError(f"{path} cannot store more than {_MAX_XLSX_ROWS - 1:,} rows. Use .csv or .jsonl.")
        yield {
            column: _convert_xlsx_value(value, f'{path}: "{column}" of row {row_number}')
            for column, value in row.items()
        }


def _convert_xlsx_value(value: Any, location: str) -> Any:
    if isinstance(value, date | time) and getattr(value, "tzinfo", None) is None:
        return value
    value = convert_to_scalar(value)
    if isinstance(value, int) and abs(value) >= 10**_MAX_XLSX_DIGITS:
        return str(value)  # Excel would round a long id.
    if not isinstance(value, str):
        return value
    text = escape_xlsx(_escape_surrogates(value))
    if len(text.encode("utf-16-le")) // 2 > _MAX_XLSX_CELL_CHARS:
        raise FaithsumError(
            f"{location} is longer than the {_MAX_XLSX_CELL_CHARS:,} characters that an Excel cell can store. "
            "Use .csv, .jsonl or .parquet."
        )
    return text


def write_xlsx(file: IO[bytes], rows: Rows, path: Path) -> None:
    """Write a workbook with one worksheet, with nested values as JSON.

    Args:
        file: The open destination.
        rows: The values of each row by column name.
        path: The output path. Rows are buffered in its directory.

    Raises:
        FaithsumError: If the row count or a cell's length exceeds Excel's limit.
    """
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def create_cell(value: Any) -> Any:
        cell = WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            cell.data_type = "s"  # Otherwise openpyxl may store the text as a formula or an error code.
        return cell

    with (
        _spool_rows(_convert_xlsx_rows(rows, path), path) as (spool, columns),
        closing(Workbook(write_only=True)) as workbook,
    ):
        sheet = workbook.create_sheet("faithsum")
        sheet.append([create_cell(escape_xlsx(_escape_surrogates(column))) for column in columns])
        for row in spool:
            sheet.append([create_cell(row.get(column)) for column in columns])
        workbook.save(file)


def _infer_arrow_types(spool: Spool[dict[str, Any]], columns: list[str]) -> dict[str, Any]:
    """Return the type that fits all of each column's values, or None if they must be stored as text."""
    import pyarrow as pa

    types = dict.fromkeys(columns, pa.null())
    # The second pass finds values that a type promoted by a later batch cannot represent, such as 2**60 in a double.
    for is_final in (False, True):
        for batch in chunked(spool, _ROW_BATCH_SIZE):
            for column in [column for column, arrow_type in types.items() if arrow_type is not None]:
                try:
                    array = pa.array([row.get(column) for row in batch], types[column] if is_final else None)
                    schemas = [pa.schema([("value", arrow_type)]) for arrow_type in (types[column], array.type)]
                    types[column] = pa.unify_schemas(schemas, promote_options="permissive").types[0]
                except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
                    types[column] = None
    # Parquet has no type for an object without keys.
    return {column: None if "struct<>" in str(arrow_type) else arrow_type for column, arrow_type in types.items()}


def _serialize_text(value: Any) -> str | None:
    if value is None:
        return None
    value = _convert_to_json_value(value)
    return _escape_surrogates(value) if isinstance(value, str) else serialize_json(value)


def write_parquet(file: IO[bytes], rows: Rows, path: Path) -> None:
    """Write a Parquet table. A column whose values have no common type is stored as text.

    Args:
        file: The open destination.
        rows: The values of each row by column name.
        path: The output path. Rows are buffered in its directory.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    with _spool_rows(rows, path) as (spool, names):
        types = _infer_arrow_types(spool, names)
        schema = pa.schema(
            [
                (_escape_surrogates(column), pa.string() if arrow_type is None else arrow_type)
                for column, arrow_type in types.items()
            ]
        )
        with pq.ParquetWriter(file, schema, compression="zstd") as writer:
            for batch in chunked(spool, _ROW_BATCH_SIZE):
                columns = [
                    [_serialize_text(row.get(column)) if arrow_type is None else row.get(column) for row in batch]
                    for column, arrow_type in types.items()
                ]
                writer.write_table(pa.table(columns, schema=schema))
