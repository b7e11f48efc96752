"""Resumable processing of records in chunks, in this process or on a Ray cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from faithsum.runtime.cluster import ClusterSettings, run_on_ray
from faithsum.storage.artifacts import read_shard, write_shard

In = TypeVar("In")
Out = TypeVar("Out")
Key = TypeVar("Key")

# Opens an expensive resource, such as a model or a server, and yields the function for one chunk. Ray pickles it.
WorkerFactory = Callable[[], AbstractContextManager[Callable[[list[In]], list[Out]]]]


@dataclass(frozen=True, slots=True)
class Job:
    """Where finished chunks are stored, and which resources compute them.

    Attributes:
        work_directory: The result of `open_work_directory`.
        cluster: Selects this process or a Ray cluster.
        uses_gpu: On Ray, whether each worker takes one GPU, if the cluster has any.
        memory_gigabytes: On Ray, the memory that each worker reserves.
    """

    work_directory: Path
    cluster: ClusterSettings
    uses_gpu: bool = True
    memory_gigabytes: float = 0


def map_chunks(
    job: Job, worker_factory: WorkerFactory[In, Out], chunks: Iterable[tuple[Key, list[In]]]
) -> Iterator[tuple[Key, list[Out]]]:
    """Process chunks in this process or on Ray, without storing the results.

    Args:
        job: The cluster and each worker's resources.
        worker_factory: Opens the function that processes one chunk.
        chunks: Each chunk with a picklable key that identifies it.

    Yields:
        Each chunk's key and results, in order of completion.
    """
    if job.cluster.ray_address is not None:
        yield from run_on_ray(
            job.cluster, worker_factory, chunks, uses_gpu=job.uses_gpu, memory_gigabytes=job.memory_gigabytes
        )
        return
    with worker_factory() as process_chunk:
        for key, chunk in chunks:
            yield key, process_chunk(chunk)


def process_chunks(
    job: Job,
    worker_factory: WorkerFactory[In, Out],
    records: Iterable[In],
    record_type: type[Out],
    *,
    chunk_size: int,
    record_count: int,
    description: str,
) -> Iterator[Out]:
    """Process the records whose results `job.work_directory` lacks, storing each finished chunk.

    An interruption loses at most the chunks in progress. If no record is missing, the worker is never opened.

    Args:
        job: The work directory, the cluster and each worker's resources.
        worker_factory: Opens the function that processes one chunk.
        records: The input, in the same order in every run.
        record_type: The dataclass of the results.
        chunk_size: The maximum records in a chunk. It may differ from that of the interrupted run.
        record_count: The number of `records`.
        description: The label of the progress bar.

    Returns:
        A stream of all results, in the order of `records`.
    """
    finished_ranges = [range(*map(int, path.stem.split("-")[1:])) for path in job.work_directory.glob("rows-*.parquet")]
    missing_ranges = list(_split_missing_rows(finished_ranges, record_count, chunk_size))
    if missing_ranges:
        finished_count = sum(map(len, finished_ranges))
        with tqdm(desc=description, total=record_count, initial=finished_count, unit="doc") as progress:
            for rows, results in map_chunks(job, worker_factory, _read_chunks(records, missing_ranges)):
                write_shard(_get_chunk_path(job.work_directory, rows), record_type, results)
                progress.update(len(rows))
    all_ranges = sorted([*finished_ranges, *missing_ranges], key=lambda rows: rows.start)
    return chain.from_iterable(
        read_shard(_get_chunk_path(job.work_directory, rows), record_type) for rows in all_ranges
    )


def _get_chunk_path(work_directory: Path, rows: range) -> Path:
    return work_directory / f"rows-{rows.start}-{rows.stop}.parquet"


def _split_missing_rows(finished_ranges: list[range], record_count: int, chunk_size: int) -> Iterator[range]:
    """Cover the gaps between `finished_ranges` with ranges of at most `chunk_size` rows."""
    gap_start = 0
    for rows in [*sorted(finished_ranges, key=lambda rows: rows.start), range(record_count, record_count)]:
        for start in range(gap_start, rows.start, chunk_size):
            yield range(start, min(start + chunk_size, rows.start))
        gap_start = rows.stop


def _read_chunks(records: Iterable[In], row_ranges: list[range]) -> Iterator[tuple[range, list[In]]]:
    stream, position = iter(records), 0
    for rows in row_ranges:
        yield rows, list(islice(stream, rows.start - position, rows.stop - position))
        position = rows.stop
