"""One CSV file per logged metric, with all runs, so that `dvc plots` draws them in one chart."""

import csv
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

_METRIC_PREFIXES = {"steps.csv": "", "validation.csv": "validation_"}


def write_plots(output_directory: Path, training_directories: Mapping[str, Path]) -> None:
    """Write `<metric>.csv`, with the columns `run`, `step` and `value`, for each logged metric.

    Args:
        output_directory: The directory of the files, which is created if it is missing.
        training_directories: Each run's directory of training logs, by run name.
    """
    rows_by_metric: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for run, training_directory in training_directories.items():
        for log_name, prefix in _METRIC_PREFIXES.items():
            with (training_directory / log_name).open(newline="") as file:
                for row in csv.DictReader(file):
                    step = row.pop("step")
                    for metric in filter(row.get, row):
                        rows_by_metric[prefix + metric].append((run, step, row[metric]))
    output_directory.mkdir(parents=True, exist_ok=True)
    for metric, rows in rows_by_metric.items():
        with (output_directory / f"{metric}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([("run", "step", "value"), *rows])
