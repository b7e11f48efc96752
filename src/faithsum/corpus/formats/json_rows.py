"""Reading of JSON and JSON Lines files."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import IO, Any

from faithsum.corpus.columns import ColumnRequirements, quote_names
from faithsum.corpus.files import Record, open_text, read_lines
from faithsum.errors import FaithsumError

_READ_CHARS = 1 << 16
_NON_WHITESPACE = re.compile(r"\S")


class _JsonStream:
    """Decodes consecutive values from a file, with the dialect of `json.loads` and in linear time."""

    def __init__(self, file: IO[str]) -> None:
        self._file, self._buffer, self._index = file, "", 0
        self._decoder = json.JSONDecoder()

    def _extend_buffer(self) -> bool:
        """Double the unread text, so that a long value is decoded a logarithmic number of times."""
        unread_text = self._buffer[self._index :]
        new_text = self._file.read(max(_READ_CHARS, len(unread_text)))
        self._buffer, self._index = unread_text + new_text, 0
        return bool(new_text)

    def peek_character(self) -> str:
        """Skip whitespace, and return the next character, or "" at the end of the file."""
        while not (match := _NON_WHITESPACE.search(self._buffer, self._index)):
            self._index = len(self._buffer)
            if not self._extend_buffer():
                return ""
        self._index = match.start()
        return match[0]

    def skip_character(self, character: str) -> bool:
        """Consume the next character if it is `character`, and return whether it was."""
        is_match = self.peek_character() == character
        self._index += is_match
        return is_match

    def read_value(self) -> Any:
        self.peek_character()
        while True:
            try:
                value, self._index = self._decoder.raw_decode(self._buffer, self._index)
                return value
            except json.JSONDecodeError:
                if not self._extend_buffer():
                    raise


def read_json_lines(path: Path) -> Iterator[Record]:
    """Stream the objects of a JSON Lines file, skipping empty lines.

    Args:
        path: The file.

    Yields:
        Each object's location and values.

    Raises:
        FaithsumError: If the file cannot be read, or a line is not a JSON object.
    """
    with open_text(path) as file:
        for line_number, line in enumerate(read_lines(file, path), 1):
            if line := line.lstrip("\ufeff").strip():  # Each of several concatenated files may have a byte-order mark.
                location = f"{path}, line {line_number}"
                try:
                    yield _build_record(location, json.loads(line))
                except (ValueError, RecursionError) as error:
                    raise FaithsumError(
                        f"{location} is not JSON ({getattr(error, 'msg', error)}). "
                        "Write one complete object per line, or use the extension .json for a single JSON value."
                    ) from error


def read_json_records(path: Path, requirements: ColumnRequirements) -> Iterator[Record]:
    """Read a .json file: an array of rows, JSON Lines (as `datasets` writes), or one object.

    Args:
        path: The file. Arrays and JSON Lines are streamed, and an object is loaded completely.
        requirements: The required roles, which identify the rows inside an object.

    Returns:
        A stream of each row's location and values.

    Raises:
        FaithsumError: If the file cannot be read, is not valid JSON, or has no unambiguous rows.
    """
    content = _read_single_object(path)
    if content is not None:
        return _build_records(path, _extract_rows(content, path, requirements))
    with open_text(path) as file:
        is_array = _JsonStream(file).peek_character() == "["
    return _build_records(path, _read_array_items(path)) if is_array else read_json_lines(path)


def has_enclosing_object(path: Path, requirements: ColumnRequirements) -> bool:
    """Detect a .json file whose rows are inside an object, so that the rows are not its whole content.

    Args:
        path: The file.
        requirements: The required roles, which identify the rows inside an object.

    Returns:
        True for a wrapper or for the columns that pandas writes, and False for an array, JSON Lines or one row.

    Raises:
        FaithsumError: If the file cannot be read, is not valid JSON, or has no unambiguous rows.
    """
    content = _read_single_object(path)
    return content is not None and _extract_rows(content, path, requirements) != [content]


def _read_single_object(path: Path) -> dict[str, Any] | None:
    """Return None for an array, JSON Lines or an empty file."""
    with open_text(path) as file:
        if _JsonStream(file).peek_character() in ("[", "") or _is_json_lines(path):
            return None
        file.seek(0)
        text = file.read()
    try:
        return _build_record(str(path), json.loads(text))[1]
    except (ValueError, RecursionError) as error:
        raise _build_json_error(path, error) from error


def _is_json_lines(path: Path) -> bool:
    with open_text(path) as file:
        first_lines = list(islice(filter(str.strip, file), 2))
    try:
        return len(first_lines) == 2 and isinstance(json.loads(first_lines[0]), dict)
    except (ValueError, RecursionError):
        return False


def _read_array_items(path: Path) -> Iterator[Any]:
    with open_text(path) as file:
        stream = _JsonStream(file)
        stream.skip_character("[")
        for item_number in count(1):
            if stream.skip_character("]"):
                break
            if item_number > 1 and not stream.skip_character(","):
                raise _build_json_error(path, f'expected "," or "]" after item {item_number - 1}')
            try:
                yield stream.read_value()
            except UnicodeDecodeError:
                raise
            except (ValueError, RecursionError) as error:
                raise _build_json_error(path, f"item {item_number}: {getattr(error, 'msg', error)}") from error
        if stream.peek_character():
            raise _build_json_error(path, "text follows the array")


def _extract_rows(content: dict[str, Any], path: Path, requirements: ColumnRequirements) -> list[Any]:
    """Return the rows of an object that wraps an array, has columns as pandas writes them, or is one row."""
    if requirements.is_satisfied_by(content):
        if all(isinstance(column, dict) for column in content.values()):
            keys = dict.fromkeys(key for column in content.values() for key in column)
            return [{name: column.get(key) for name, column in content.items()} for key in keys]
        if content and all(isinstance(column, list) for column in content.values()):
            raise FaithsumError(
                f"{path} contains only lists, which may be columns or one row's sentences. "
                "Write an array with one object for each row."
            )
        return [content]
    table_names = [
        name for name, rows in content.items() if isinstance(rows, list) and rows and isinstance(rows[0], dict)
    ]
    if len(table_names) > 1:
        table_names = [name for name in table_names if requirements.is_satisfied_by(content[name][0])] or table_names
    if len(table_names) > 1:
        raise FaithsumError(
            f"{path} has several arrays of rows: {quote_names(table_names)}. Save each as a separate file."
        )
    return content[table_names[0]] if table_names else [content]


def _build_records(path: Path, items: Iterable[Any]) -> Iterator[Record]:
    return (_build_record(f"{path}, item {item_number}", item) for item_number, item in enumerate(items, 1))


def _build_record(location: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise FaithsumError(f'{location} is not a JSON object. Write each row as {{"document": "..."}}.')
    return location, value


def _build_json_error(path: Path, cause: object) -> FaithsumError:
    return FaithsumError(f"{path} is not valid JSON ({cause}). Correct the syntax.")
