"""Typed Parquet artifacts. An artifact is a directory of shards, in which each row is one frozen dataclass."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import chunked
from pydantic import TypeAdapter

from faithsum.errors import FaithsumError
from faithsum.storage.atomic import write_file_atomically

T = TypeVar("T")

FORMAT_VERSION = 1
ROWS_PER_SHARD = 4096
_RECORD_BATCH_SIZE = 256
_VERSION_KEY = b"faithsum.format_version"
_ARROW_SCALAR_TYPES = {str: pa.string(), int: pa.int32(), float: pa.float64(), bool: pa.bool_()}


def _build_arrow_type(hint: Any) -> pa.DataType:
    origin, arguments = get_origin(hint), get_args(hint)
    if is_dataclass(hint):
        return pa.struct([(name, _build_arrow_type(field)) for name, field in get_type_hints(hint).items()])
    if origin in (tuple, list):
        return pa.list_(_build_arrow_type(arguments[0]))
    if origin in (Union, UnionType):  # `X | None`: every Arrow column is nullable.
        return _build_arrow_type(arguments[0])
    return pa.string() if origin is Literal else _ARROW_SCALAR_TYPES[hint]


@cache
def _build_schema(record_type: type) -> pa.Schema:
    return pa.schema(list(_build_arrow_type(record_type)), metadata={_VERSION_KEY: str(FORMAT_VERSION)})


@cache
def _build_list_adapter(record_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(list[record_type])


def write_shard(path: Path, record_type: type[T], records: list[T]) -> None:
    """Write one Parquet file atomically.

    Args:
        path: The file to create or replace.
        record_type: The dataclass of the rows.
        records: The rows, which may be empty.
    """
    rows = _build_list_adapter(record_type).dump_python(records, mode="json")  # type: ignore[arg-type]
    table = pa.Table.from_pylist(rows, _build_schema(record_type))  # type: ignore[arg-type]
    with write_file_atomically(path) as temporary_path:
        pq.write_table(table, temporary_path, compression="zstd")


def write_records(directory: Path, record_type: type[T], records: Iterable[T]) -> int:
    """Stream records into shards of `ROWS_PER_SHARD` rows.

    Args:
        directory: The artifact's directory, which is created if necessary.
        record_type: The dataclass of the rows.
        records: The rows. If there are none, one empty shard is written.

    Returns:
        The number of records.
    """
    directory.mkdir(parents=True, exist_ok=True)
    record_count = 0
    for shard_index, shard in enumerate(chunked(records, ROWS_PER_SHARD)):
        write_shard(_get_shard_path(directory, shard_index), record_type, shard)
        record_count += len(shard)
    if not record_count:
        write_shard(_get_shard_path(directory, 0), record_type, [])
    return record_count


def _get_shard_path(directory: Path, shard_index: int) -> Path:
    return directory / f"part-{shard_index:06d}.parquet"


def list_shard_paths(directory: Path) -> list[Path]:
    """List an artifact's shards.

    Args:
        directory: The artifact's directory.

    Returns:
        The paths, in row order.

    Raises:
        FaithsumError: If there is no shard.
    """
    paths = sorted(directory.glob("part-*.parquet"))
    if not paths:
        raise FaithsumError(f"{directory} contains no Parquet shards. Run `dvc repro` or `dvc checkout`.")
    return paths


def open_shard(path: Path) -> pq.ParquetFile:
    """Open a shard, and validate its format version.

    Args:
        path: A file from `write_shard`.

    Returns:
        The open file, which the caller must close.

    Raises:
        FaithsumError: If its format version is not `FORMAT_VERSION`.
    """
    shard = pq.ParquetFile(path)
    version = (shard.schema_arrow.metadata or {}).get(_VERSION_KEY, b"none").decode()
    if version != str(FORMAT_VERSION):
        raise FaithsumError(
            f"{path} has format version {version}, and this faithsum reads {FORMAT_VERSION}. "
            "Open it with the faithsum that wrote it, or a later one."
        )
    return shard


def convert_to_records(rows: pa.Table | pa.RecordBatch, record_type: type[T]) -> list[T]:
    """Convert Arrow rows to validated records.

    Args:
        rows: Rows with the fields of `record_type` as columns.
        record_type: The dataclass of the rows.

    Returns:
        One record for each row.
    """
    return _build_list_adapter(record_type).validate_python(rows.to_pylist())  # type: ignore[arg-type]


def read_shard(path: Path, record_type: type[T]) -> Iterator[T]:
    """Stream the records of one shard.

    Args:
        path: A file from `write_shard`.
        record_type: The dataclass of the rows.

    Yields:
        The records, in order.

    Raises:
        FaithsumError: If the shard has another format version.
    """
    with open_shard(path) as shard:
        for batch in shard.iter_batches(batch_size=_RECORD_BATCH_SIZE):
            yield from convert_to_records(batch, record_type)


def read_records(directory: Path, record_type: type[T]) -> Iterator[T]:
    """Stream the records of an artifact.

    Args:
        directory: The artifact's directory.
        record_type: The dataclass of the rows.

    Yields:
        The records, in order.

    Raises:
        FaithsumError: If there is no shard, or one has another format version.
    """
    for path in list_shard_paths(directory):
        yield from read_shard(path, record_type)


def read_columns(directory: Path, columns: Sequence[str]) -> Iterator[pa.Table]:
    """Stream some columns of an artifact, without building records.

    Args:
        directory: The artifact's directory.
        columns: Field names of its record type.

    Yields:
        One table for each shard.

    Raises:
        FaithsumError: If there is no shard, or one has another format version.
    """
    for path in list_shard_paths(directory):
        with open_shard(path) as shard:
            yield shard.read(columns, use_threads=False)


def read_selected_records(directory: Path, record_type: type[T], row_indices: Iterable[int]) -> Iterator[T]:
    """Stream some rows of an artifact. Shards that hold none of them are not decompressed.

    Args:
        directory: The artifact's directory.
        record_type: The dataclass of its rows.
        row_indices: Distinct indices into the whole artifact, in any order.

    Yields:
        The records, in the artifact's order.

    Raises:
        FaithsumError: If there is no shard, or one has another format version.
    """
    indices = np.sort(np.fromiter(row_indices, np.int64))

    def select_offsets(start: int, row_count: int) -> np.ndarray:
        return indices[slice(*indices.searchsorted([start, start + row_count]))] - start

    start = 0
    for path in list_shard_paths(directory):
        with open_shard(path) as shard:
            if not select_offsets(start, shard.metadata.num_rows).size:
                start += shard.metadata.num_rows
                continue
            for batch in shard.iter_batches(batch_size=_RECORD_BATCH_SIZE):
                yield from convert_to_records(batch.take(select_offsets(start, batch.num_rows)), record_type)
                start += batch.num_rows


def count_records(directory: Path) -> int:
    """Count an artifact's records from its Parquet metadata.

    Args:
        directory: The artifact's directory.

    Returns:
        The number of rows in all shards.

    Raises:
        FaithsumError: If there is no shard.
    """
    return sum(pq.read_metadata(path).num_rows for path in list_shard_paths(directory))


def write_json(path: Path, content: Any) -> None:
    """Write indented UTF-8 JSON atomically.

    Args:
        path: The file to create or replace. Its directory is created if necessary.
        content: A JSON-serializable value.

    Raises:
        ValueError: If a number is not finite. `dvc metrics diff` would always report NaN as changed.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    """Read a JSON file.

    Args:
        path: The file.

    Returns:
        The parsed value.
    """
    return json.loads(path.read_bytes())


def write_records_with_counts(
    directory: Path, record_type: type[T], noted_records: Iterable[tuple[T, Iterable[str]]]
) -> dict[str, Counter[str]]:
    """Stream records into shards, and count their notes.

    Args:
        directory: The artifact's directory.
        record_type: A dataclass with the field `run`.
        noted_records: Each record with its notes.

    Returns:
        For each run, the number of records that have each note.
    """
    counts: dict[str, Counter[str]] = {}

    def count_notes(record: Any, notes: Iterable[str]) -> T:
        counts.setdefault(record.run, Counter()).update(notes)
        return record

    write_records(directory, record_type, (count_notes(record, notes) for record, notes in noted_records))
    return counts
