"""Test examples joined with every run's summary of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from faithsum.corpus.records import REFERENCE, Example, Summary
from faithsum.errors import FaithsumError
from faithsum.storage.artifacts import read_columns, read_selected_records


@dataclass(frozen=True, slots=True)
class SystemOutputs:
    """A test example with its summaries.

    Attributes:
        id: The example's id.
        document: The example's document.
        summaries: Each run's summary, and last the reference, under the key `REFERENCE`.
    """

    id: str
    document: str
    summaries: Mapping[str, Summary]

    @property
    def texts(self) -> dict[str, str]:
        """The text of each summary by run, with the reference first."""
        return {run: self.summaries[run].summary for run in (REFERENCE, *self.summaries)}


def _read_id_column(directory: Path) -> pa.ChunkedArray:
    return pa.concat_tables(read_columns(directory, ["id"]))["id"]


def read_example_ids(test_directory: Path, run_directories: Mapping[str, Path]) -> list[str]:
    """Read the ids of the test examples, and validate that every run has the same.

    Args:
        test_directory: An artifact of `Example` records.
        run_directories: Each run's artifact of `Summary` records.

    Returns:
        The ids, in the test split's order.

    Raises:
        FaithsumError: If a run's summaries are of other examples, or in another order.
    """
    example_ids = _read_id_column(test_directory)
    for directory in run_directories.values():
        if not _read_id_column(directory).equals(example_ids):
            raise FaithsumError(
                f"{directory} does not summarize the articles in {test_directory}, in order. Run `dvc repro`."
            )
    return example_ids.to_pylist()


def read_system_outputs(
    test_directory: Path, run_directories: Mapping[str, Path], indices: Sequence[int] | None = None
) -> Iterator[SystemOutputs]:
    """Stream test examples with every run's summary.

    Args:
        test_directory: An artifact of `Example` records.
        run_directories: Each run's artifact of `Summary` records.
        indices: Distinct indices of the examples to read, in any order, or None for all.

    Returns:
        The examples, in the test split's order.

    Raises:
        FaithsumError: If a run's summaries are of other examples, or in another order.
    """
    example_count = len(read_example_ids(test_directory, run_directories))
    indices = range(example_count) if indices is None else indices
    streams: list[Iterator[Any]] = [read_selected_records(test_directory, Example, indices)]
    streams += [read_selected_records(directory, Summary, indices) for directory in run_directories.values()]
    return (
        SystemOutputs(
            example.id,
            example.document,
            dict(zip(run_directories, summaries, strict=True))
            | {REFERENCE: Summary(example.id, example.summary, False)},
        )
        for example, *summaries in zip(*streams, strict=True)
    )
