"""The order of training examples: seeded, grouped by length, and read a few shards at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from more_itertools import chunked

from faithsum.storage.artifacts import convert_to_records, count_records, list_shard_paths, open_shard

_SHUFFLE_BUFFER_SHARDS = 4
_CONVERSION_BATCH_SIZE = 256
_SORT_WINDOW_STEPS = 50


def count_epoch_steps(example_directory: Path, batch_size: int) -> int:
    """Count the optimizer steps of one epoch.

    Args:
        example_directory: The directory of training shards.
        batch_size: Examples per step.

    Returns:
        The step count, including a final step with fewer examples.
    """
    return -(-count_records(example_directory) // batch_size)


def _iterate_shuffled_records(directory: Path, record_type: type, generator: np.random.Generator) -> Iterator[Any]:
    paths = list_shard_paths(directory)
    for shard_indices in chunked(generator.permutation(len(paths)), _SHUFFLE_BUFFER_SHARDS):
        table = pa.concat_tables(open_shard(paths[index]).read() for index in shard_indices).combine_chunks()
        for row_indices in chunked(generator.permutation(len(table)), _CONVERSION_BATCH_SIZE):
            yield from convert_to_records(table.take(row_indices), record_type)


def iterate_epoch_steps(
    example_directory: Path,
    record_type: type,
    count_tokens: Callable[[Any], int],
    batch_size: int,
    seed: int,
    epoch: int,
) -> Iterator[list[Any]]:
    """Iterate over every example once, in an order that depends only on the arguments.

    Args:
        example_directory: The directory of training shards.
        record_type: The examples' dataclass.
        count_tokens: Returns an example's length. Examples of similar length are put in the same step.
        batch_size: Examples per step.
        seed: The run's seed.
        epoch: The epoch's index.

    Yields:
        The examples of each step.
    """
    generator = np.random.default_rng([seed, epoch])
    examples = _iterate_shuffled_records(example_directory, record_type, generator)
    for window in chunked(examples, batch_size * _SORT_WINDOW_STEPS):
        steps = list(chunked(sorted(window, key=count_tokens), batch_size))
        yield from (steps[index] for index in generator.permutation(len(steps)))
