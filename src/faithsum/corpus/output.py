"""Atomic writing of rows to a file, in the format that its extension specifies."""

import gzip
import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from faithsum.corpus import files
from faithsum.corpus.formats import writers
from faithsum.errors import FaithsumError
from faithsum.storage.atomic import write_file_atomically


def validate_output_path(path: Path | None, text_column: str | None = "summary") -> None:
    """Validate a destination of `write_rows`, so that an error precedes any slow computation.

    Args:
        path: The output file. None and `-` mean standard output.
        text_column: The column that a .txt file stores, or None to reject .txt files.

    Raises:
        FaithsumError: If `path` is not a file, has an unsupported extension, or is not writable.
    """
    if path is None or path == files.STANDARD_STREAM:
        return
    directory = path.resolve().parent
    if path.exists() and not path.is_file():
        raise FaithsumError(f"{path} is not a file. Specify a file path, such as {path / 'out.jsonl'}.")
    if not files.has_known_format(path):
        raise files.build_extension_error(path)
    if files.get_extension(path) == "txt" and text_column is None:
        raise FaithsumError(f"{path} is a text file, which cannot store multiple columns. Use .jsonl, .csv or .xlsx.")
    if not directory.is_dir():
        raise FaithsumError(f"Cannot write {path}: the directory {directory} does not exist. Create it first.")
    if not os.access(directory, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise FaithsumError(f"Cannot write {path}: permission denied. Choose another path.")


def write_rows(
    path: Path | None,
    rows: Iterable[Mapping[str, Any]],
    text_column: str | None = "summary",
    staging_directory: Path | None = None,
) -> None:
    """Write rows to a file atomically, or to standard output as JSON Lines.

    Args:
        path: The output file. None and `-` mean standard output.
        rows: The values of each row by column name. They may be streamed from `path` itself.
        text_column: The only column that a .txt file stores, one row per line, or None to reject .txt files.
        staging_directory: The directory of the temporary file, on the file system of `path`, or None for its parent.

    Raises:
        FaithsumError: If `path` is invalid, the rows exceed the limits of its format, or writing fails.
    """
    if path is None or path == files.STANDARD_STREAM:
        ascii_only = (sys.stdout.encoding or "utf-8").lower() != "utf-8"
        for row in rows:
            print(writers.serialize_json(row, ascii_only=ascii_only), flush=True)
        return
    path = Path(path)
    validate_output_path(path, text_column)
    extension = files.get_extension(path)
    with _open_atomically(path, staging_directory) as file:
        if extension == "xlsx":
            writers.write_xlsx(file, rows, path)
        elif extension == "parquet":
            writers.write_parquet(file, rows, path)
        else:
            with _wrap_text_stream(file, path) as text_file:
                if extension in ("csv", "tsv"):
                    writers.write_delimited(text_file, rows, path)
                elif extension == "txt":
                    writers.write_lines(text_file, rows, path, str(text_column))
                elif extension == "json":
                    writers.write_json_array(text_file, rows)
                else:
                    text_file.writelines(f"{writers.serialize_json(row)}\n" for row in rows)


def _wrap_text_stream(file: IO[bytes], path: Path) -> IO[str]:
    # Without a name or time in the gzip header, equal rows give equal bytes.
    target: Any = gzip.GzipFile("", "wb", 6, file, mtime=0) if files.is_gzipped(path) else file
    return io.TextIOWrapper(target, encoding="utf-8", errors="backslashreplace", newline="")


@contextmanager
def _open_atomically(path: Path, staging_directory: Path | None) -> Iterator[IO[bytes]]:
    staged_path = staging_directory / "output" if staging_directory else path
    try:
        with write_file_atomically(staged_path) as temporary_path, temporary_path.open("wb") as file:
            yield file
        if staging_directory:
            if path.exists():
                shutil.copymode(path, staged_path)
            staged_path.replace(path.resolve())
    except OSError as error:
        raise FaithsumError(f"{path} was not written: {error}. Fix the cause and run again.") from error
