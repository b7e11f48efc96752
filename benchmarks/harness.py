"""Timing of the CPU benchmarks. Each implementation runs in a new process, with the same inputs and thread count."""

import gzip
import json
import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

FAITHSUM = "faithsum"


def read_dataset(data_directory: Path, name: str) -> list[dict[str, Any]]:
    """Read the rows of `name`.jsonl.gz in `data_directory`."""
    with gzip.open(data_directory / f"{name}.jsonl.gz") as file:
        return [json.loads(line) for line in file]


def measure_peak_gigabytes() -> float:
    """Sum the peak resident memory of this process and its running descendants, such as Java, in GiB."""
    process, total_kilobytes = psutil.Process(), 0
    for member in (process, *process.children(recursive=True)):
        status = Path(f"/proc/{member.pid}/status").read_text()
        total_kilobytes += int(status.partition("VmHWM:")[2].split()[0]) if "VmHWM:" in status else 0
    return total_kilobytes / 2**20


class BenchmarkRun:
    """The inputs and measurements of one implementation. Use it as `for timer in run: ... with timer: ...`.

    Args:
        data_directory: The directory of real corpora.
        repeat_count: The number of timers to yield.
        slice_index: The slice of each dataset that `read_rows` returns.

    Attributes:
        seconds: The wall time of each repeat.
        peak_gigabytes: The peak memory at the end of the last repeat.
        operation_count: The floating-point operations in one repeat's matrix products, if the implementation sets it.
    """

    def __init__(self, data_directory: Path, repeat_count: int, slice_index: int) -> None:
        self.data_directory, self._repeat_count, self._slice_index = data_directory, repeat_count, slice_index
        self.seconds: list[float] = []
        self.peak_gigabytes = 0.0
        self.operation_count = 0

    def read_rows(self, name: str, count: int) -> list[dict[str, Any]]:
        """Return this run's slice of `count` rows of the dataset `name`."""
        return read_dataset(self.data_directory, name)[self._slice_index * count :][:count]

    def __iter__(self) -> Iterator[Any]:
        return (self._time_block() for _ in range(self._repeat_count))

    @contextmanager
    def _time_block(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds.append(time.perf_counter() - start)
        self.peak_gigabytes = measure_peak_gigabytes()


@dataclass(frozen=True, slots=True)
class BenchmarkRow:
    """One row of results.json.

    Attributes:
        implementations: The functions to time, by name. Each returns its output.
        compare_outputs: Takes the outputs by name, and returns whether they agree and details for the results.
    """

    implementations: dict[str, Callable[[BenchmarkRun], Any]]
    compare_outputs: Callable[[dict[str, Any]], tuple[bool, dict[str, Any]]]


def run_in_subprocess(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return the result of `function(*arguments)`, called in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def _run_implementation(implementation: Callable[[BenchmarkRun], Any], run: BenchmarkRun) -> tuple[Any, BenchmarkRun]:
    return implementation(run), run


def measure_row(row: BenchmarkRow, run: BenchmarkRun) -> dict[str, Any]:
    """Time each implementation of `row`. A `ratio` is its median time divided by faithsum's."""
    outputs, measurements = {}, {}
    for name, implementation in row.implementations.items():
        outputs[name], finished_run = run_in_subprocess(_run_implementation, implementation, run)
        median = statistics.median(finished_run.seconds)
        measurements[name] = {
            "seconds": [round(seconds, 3) for seconds in finished_run.seconds],
            "median": round(median, 3),
            "peak_gigabytes": round(finished_run.peak_gigabytes, 2),
        }
        if finished_run.operation_count:
            measurements[name]["gigaflops"] = round(finished_run.operation_count / median / 1e9)
    for measurement in measurements.values():
        measurement["ratio"] = round(measurement["median"] / measurements[FAITHSUM]["median"], 2)
    agrees, details = row.compare_outputs(outputs)
    return {"contenders": measurements, "agrees": agrees, **details}
