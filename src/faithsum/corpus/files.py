"""File format detection, text decoding and size limits, shared by all readers."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from faithsum.errors import FaithsumError

MAX_TEXT_CHARS = 2_000_000
# The limit of summaries and references, because the cost of ROUGE-L is the product of their lengths.
MAX_SUMMARY_CHARS = 100_000
# Allows several texts in one line, with every character written as a JSON escape.
MAX_LINE_CHARS = 32 * MAX_TEXT_CHARS
STANDARD_STREAM = Path("-")
TABLE_FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl", "parquet")
FORMATS = (*TABLE_FORMATS, "txt")
FORMAT_NAMES = ".csv, .tsv, .json, .jsonl or .txt (each also with .gz), .xlsx or .parquet"

# A row's location, for error messages, and its values by column name.
Record = tuple[str, dict[str, Any]]


def is_gzipped(path: Path) -> bool:
    """Detect gzip compression by extension.

    Args:
        path: A file path, which need not exist.

    Returns:
        Whether the name ends in `.gz`, in any case.
    """
    return path.suffix.lower() == ".gz"


def get_extension(path: Path) -> str:
    """Get the extension that determines a file's format.

    Args:
        path: A file path, which need not exist.

    Returns:
        The extension in lower case, without the dot or a final `.gz`. "ndjson" becomes "jsonl".
    """
    suffix = Path(path.stem if is_gzipped(path) else path.name).suffix.lower().removeprefix(".")
    return "jsonl" if suffix == "ndjson" else suffix


def has_known_format(path: Path) -> bool:
    """Test whether an extension is supported.

    Args:
        path: A file path, which need not exist.

    Returns:
        Whether the extension is in `FORMATS`. Gzipped `.xlsx` and `.parquet` files are not supported.
    """
    return get_extension(path) in FORMATS and not (is_gzipped(path) and get_extension(path) in ("xlsx", "parquet"))


def build_extension_error(path: Path) -> FaithsumError:
    """Build the error for a file whose extension is not supported.

    Args:
        path: The file.

    Returns:
        The error, for the caller to raise.
    """
    suffix = "".join(path.suffixes[-2:]) if is_gzipped(path) else path.suffix
    cause = f"the unsupported extension {suffix}" if suffix else "no extension"
    is_spreadsheet = suffix.lower() in (".xls", ".xlsb", ".xlsm", ".ods", ".numbers")
    return FaithsumError(f"{path} has {cause}. {'Save it as .xlsx' if is_spreadsheet else f'Use {FORMAT_NAMES}'}.")


@contextmanager
def translate_read_errors(location: object) -> Iterator[None]:
    """Convert read errors in the block to user errors.

    Args:
        location: The file or row to name in error messages.

    Raises:
        FaithsumError: If the block raises a decoding, gzip or operating system error.
    """
    try:
        yield
    except UnicodeDecodeError as error:
        raise build_encoding_error(location) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FaithsumError(f"{location} is not a valid gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise FaithsumError(f"Cannot read {location}: {error.strerror or error}. Check the path.") from error


@contextmanager
def open_text(path: Path, newline: str | None = None) -> Iterator[IO[str]]:
    """Open a UTF-8 text file for reading, skipping a byte-order mark.

    Args:
        path: The file. A `.gz` file is decompressed.
        newline: As for `open`. None converts every line ending to a line feed, also inside cells.

    Yields:
        The open file.

    Raises:
        FaithsumError: If the file cannot be opened, decompressed or decoded.
    """
    opener: Any = gzip.open if is_gzipped(path) else open
    with translate_read_errors(path), opener(path, "rt", encoding="utf-8-sig", newline=newline) as file:
        yield file


def read_lines(file: IO[str], path: Path) -> Iterator[str]:
    """Stream lines, with a length limit that bounds memory use.

    Args:
        file: An open text file.
        path: Its path, for error messages.

    Yields:
        Each line, with its line ending.

    Raises:
        FaithsumError: If a line reaches `MAX_LINE_CHARS`, or NUL characters at the start indicate UTF-16 or UTF-32.
    """
    for line_number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS), ""), 1):
        if len(line) == MAX_LINE_CHARS:
            raise build_length_error(f"{path}, line {line_number}")
        if line_number == 1 and "\0" in line[:4]:
            raise build_encoding_error(path)
        yield line


def build_encoding_error(location: object) -> FaithsumError:
    """Build the error for text that is not UTF-8.

    Args:
        location: The file or row to name in error messages.

    Returns:
        The error, for the caller to raise.
    """
    return FaithsumError(
        f'{location} is not in the UTF-8 encoding. Save it as UTF-8 (in Excel: "CSV UTF-8" or .xlsx), '
        "or convert it with `iconv -f ITS_ENCODING -t UTF-8`."
    )


def build_length_error(location: object) -> FaithsumError:
    """Build the error for a text longer than `MAX_TEXT_CHARS`.

    Args:
        location: The file or row to name in error messages.

    Returns:
        The error, for the caller to raise.
    """
    return FaithsumError(
        f"{location} contains a text that exceeds the limit of {MAX_TEXT_CHARS:,} characters. Split the text."
    )
