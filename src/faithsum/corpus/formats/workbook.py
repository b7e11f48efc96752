"""Reading of Excel workbooks."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from faithsum.corpus.columns import ColumnRequirements, quote_names
from faithsum.corpus.files import Record, translate_read_errors
from faithsum.corpus.formats.cells import InvalidCell
from faithsum.corpus.formats.grid import HEADER_SEARCH_ROWS, Header, build_records, select_header
from faithsum.errors import FaithsumError

_CONTENT_BY_DIRECTORY = {
    "xl/drawings/": "charts, images or comments",
    "xl/pivotTables/": "pivot tables",
    "xl/tables/": "table definitions",
}


@contextmanager
def open_workbook(path: Path, requirements: ColumnRequirements) -> Iterator[tuple[Header, Iterator[Record]] | None]:
    """Open the visible worksheet that has the required columns.

    Args:
        path: An .xlsx file.
        requirements: The roles whose columns the table must or may have.

    Yields:
        The header and a stream of the records below it, or None if all visible worksheets are empty.

    Raises:
        FaithsumError: If the workbook cannot be read, or several visible worksheets have the required columns.
    """
    # openpyxl reads either the saved values or the formulas.
    with (
        closing(_load_workbook(path, read_only=True, data_only=True)) as workbook,
        closing(_load_workbook(path, read_only=True)) as formula_workbook,
    ):
        candidates = [
            (sheet, header)
            for sheet in workbook.worksheets
            if sheet.sheet_state == "visible"
            for rows in [_read_sheet_rows(sheet, formula_workbook[sheet.title], path)]
            if (header := select_header(islice(rows, HEADER_SEARCH_ROWS), requirements))
        ]
        matching_titles = [sheet.title for sheet, header in candidates if header.is_complete]
        if len(matching_titles) > 1:
            raise FaithsumError(
                f"{path} has several sheets with the required columns: {quote_names(matching_titles)}. "
                "Hide the others, or save each as a separate file."
            )
        if not candidates:
            yield None
            return
        sheet, header = max(candidates, key=lambda pair: pair[1].priority)
        data_rows = islice(_read_sheet_rows(sheet, formula_workbook[sheet.title], path), header.row_number, None)
        yield header, build_records(header, ((f"{path}, row {row_number}", cells) for row_number, cells in data_rows))


def describe_workbook_extras(path: Path) -> str | None:
    """Find content of a workbook that is not a value in its only table.

    Args:
        path: An .xlsx file.

    Returns:
        A noun phrase for the first such content, or None. Column widths and the first row's style do not count.

    Raises:
        FaithsumError: If the workbook cannot be read.
    """
    workbook = _load_workbook(path, rich_text=True)
    sheets = [sheet for sheet in workbook.worksheets if any(row.count(None) < len(row) for row in sheet.values)]
    if len(sheets) > 1:
        return f"several sheets ({quote_names(sheet.title for sheet in sheets)})"
    for sheet in sheets:
        if sheet.merged_cells.ranges or sheet.conditional_formatting or sheet.data_validations.count:
            return "merged cells, conditional formats or validation rules"
        for cell in chain.from_iterable(sheet.iter_rows()):
            if cell.data_type == "f":
                return f"a formula in {cell.coordinate}"
            if cell.comment or cell.hyperlink:
                return f"a comment or link in {cell.coordinate}"
            has_style = cell.font.b or cell.font.i or cell.font.strike or cell.fill.fill_type
            has_number_format = cell.number_format not in ("General", "@") and not cell.is_date
            if cell.row > 1 and (has_style or has_number_format or isinstance(cell.value, list)):
                return f"formatting in {cell.coordinate}"
    with ZipFile(path) as archive:
        directories = {name.rpartition("/")[0] + "/" for name in archive.namelist()}
    return next((content for name, content in _CONTENT_BY_DIRECTORY.items() if name in directories), None)


def _load_workbook(path: Path, **options: bool) -> Any:
    from openpyxl import load_workbook

    try:
        # openpyxl's warnings concern features that are not read.
        with translate_read_errors(path), warnings.catch_warnings(action="ignore"):
            return load_workbook(path, **options)
    except (BadZipFile, ZlibError, KeyError, SyntaxError, ValueError) as error:
        raise _build_workbook_error(path, error) from error


def _read_sheet_rows(sheet: Any, formula_sheet: Any, path: Path) -> Iterator[tuple[int, list[Any]]]:
    # Some programs store wrong dimensions, which would truncate the table.
    sheet.reset_dimensions()
    formula_sheet.reset_dimensions()
    try:
        for row_number, (cells, formula_cells) in enumerate(zip(sheet.rows, formula_sheet.rows, strict=True), 1):
            yield row_number, list(map(_decode_cell, cells, formula_cells))
    except (BadZipFile, ZlibError, SyntaxError, ValueError) as error:
        raise _build_workbook_error(path, error) from error


def _decode_cell(cell: Any, formula_cell: Any) -> Any:
    from openpyxl.utils.escape import unescape

    if cell.data_type == "e":
        return InvalidCell(cell.value)
    # A formula whose saved value is an empty string has the type "str".
    if formula_cell.data_type == "f" and cell.value is None and cell.data_type == "n":
        return InvalidCell(getattr(formula_cell.value, "text", formula_cell.value))
    return unescape(cell.value).replace("\r\n", "\n") if isinstance(cell.value, str) else cell.value


def _build_workbook_error(path: Path, error: Exception) -> FaithsumError:
    return FaithsumError(f"{path} is not a readable workbook ({error}). Save it again as .xlsx, without a password.")
