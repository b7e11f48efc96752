"""Protection of the content of an existing file that writing rows would not restore."""

import os
import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path

from faithsum.corpus import files
from faithsum.corpus.columns import ColumnRequirements
from faithsum.corpus.formats.delimited import read_delimited
from faithsum.corpus.formats.json_rows import has_enclosing_object
from faithsum.corpus.formats.workbook import describe_workbook_extras, open_workbook
from faithsum.errors import FaithsumError


def validate_overwrite(input_path: Path, output_path: Path, requirements: ColumnRequirements) -> None:
    """Validate that a command may replace its output file.

    Args:
        input_path: The command's input file, or `Path("-")` for standard input.
        output_path: The output file, which need not exist.
        requirements: The roles that identify the table in a file.

    Raises:
        FaithsumError: If `output_path` is the input document, or contains more than one table of values.
    """
    if not output_path.exists():
        return
    content = None
    if files.get_extension(output_path) == "txt" or input_path == files.STANDARD_STREAM:
        content = "the input document" if _is_input(input_path, output_path) else None
    with suppress(FaithsumError):  # An unreadable input is reported by its reader.
        content = content or _describe_extras(output_path, requirements)
    if content:
        raise FaithsumError(
            f"{output_path} contains {content}, which writing the results to it would delete. "
            "Pass another file as --output."
        )


def _is_input(input_path: Path, output_path: Path) -> bool:
    with suppress(OSError):  # The input may be missing, and standard input may have no descriptor.
        status = os.fstat(sys.stdin.fileno()) if input_path == files.STANDARD_STREAM else input_path.stat()
        return os.path.samestat(status, output_path.stat())
    return False


def _describe_extras(path: Path, requirements: ColumnRequirements) -> str | None:
    extension, has_title = files.get_extension(path), False
    if extension == "json" and has_enclosing_object(path, requirements):
        return "an object that encloses the rows"
    if extension == "xlsx":
        if content := describe_workbook_extras(path):
            return content
        with open_workbook(path, requirements) as table:
            has_title = table is not None and table[0].is_complete and table[0].row_number > 1
    elif extension in ("csv", "tsv") and (table := read_delimited(path, requirements)) and table[0].is_complete:
        with files.open_text(path) as file:
            has_title = any(line.strip() for line in islice(file, table[0].row_number - 1))
    return "rows above the header" if has_title else None
