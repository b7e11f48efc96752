"""Reading of Parquet tables."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from faithsum.corpus.files import Record, translate_read_errors
from faithsum.errors import FaithsumError


def read_parquet_records(path: Path) -> Iterator[Record]:
    """Stream the rows of a Parquet file.

    Args:
        path: The file.

    Yields:
        Each row's location and values.

    Raises:
        FaithsumError: If the file cannot be read or is not valid Parquet.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with translate_read_errors(path), pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            batches = file.iter_batches(batch_size=256, use_threads=False)
            for row_number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
                yield f"{path}, row {row_number}", row
    except pa.ArrowException as error:
        raise FaithsumError(f"{path} is not a valid Parquet file ({error}). Copy it again.") from error
