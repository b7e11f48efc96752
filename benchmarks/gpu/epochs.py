"""Throughput of the real training loop, with its Parquet reading, collation, prefetching and logging."""

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from benchmarks.gpu.harness import synchronize_device
from faithsum.storage.artifacts import write_records
from faithsum.training.loop import TrainingLoop, TrainingRunSettings
from faithsum.training.settings import TrainSettings

# As in a real run, the planned length makes the loop compile the layers. Early stopping ends the run.
_PLANNED_EPOCH_COUNT = 1000


def measure_epochs(task: Any, examples: Sequence[Any], settings: TrainSettings, epoch_count: int) -> dict[str, float]:
    """Train `task` for `epoch_count` epochs without validation, and time the last one.

    Returns:
        The last epoch's examples per second, the excess time of the earlier epochs, and the peak device memory.
    """
    timestamps = [time.perf_counter()]

    def record_epoch_end(_: Any) -> tuple[float, dict[str, float]]:
        synchronize_device()
        timestamps.append(time.perf_counter())
        return 0, {}

    task.run_validation, task.export_model = record_epoch_end, lambda _: None
    settings = settings.model_copy(update={"epochs": _PLANNED_EPOCH_COUNT, "patience": epoch_count - 1})
    if torch.cuda.is_available():
        torch.cuda.reset_peak_memory_stats()
    with TemporaryDirectory() as directory:
        example_directory, record_type = Path(directory, "examples"), type(examples[0])
        write_records(example_directory, record_type, examples)
        run_settings = TrainingRunSettings(example_directory, record_type, settings, 0, Path(directory), torch.inf)
        loop = TrainingLoop(task, run_settings)
        loop.run_training("benchmark")
    epoch_seconds = timestamps[-1] - timestamps[-2]
    return {
        "examples_per_second": round(len(examples) / epoch_seconds, 1),
        "startup_seconds": round(timestamps[-1] - timestamps[0] - epoch_count * epoch_seconds, 1),
        "cuda_graphs": len(loop.step_runner.graphs or ()),
        "peak_gigabytes": round(torch.cuda.max_memory_reserved() / 2**30, 1),
    }
