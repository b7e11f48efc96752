"""The metrics of a training run, for `dvc plots`."""

import csv
import math
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

_REDUCTIONS_BY_SUFFIX: dict[str, Callable[[list[float]], float]] = {
    "min": min,
    "max": max,
    "gradient": lambda norms: math.hypot(*norms),
}


def combine_metrics(micro_batch_metrics: list[dict[str, float]]) -> dict[str, float]:
    """Reduce the metrics of a step's micro-batches to those of the step.

    Args:
        micro_batch_metrics: The metrics of each micro-batch. Their keys may differ.

    Returns:
        The minimum of each `*_min`, the maximum of each `*_max`, the Euclidean norm of each `*_gradient`, and the sum
        of every other metric.
    """
    values_by_name = defaultdict(list)
    for metrics in micro_batch_metrics:
        for name, value in metrics.items():
            values_by_name[name].append(value)
    return {
        name: _REDUCTIONS_BY_SUFFIX.get(name.rsplit("_", 1)[-1], sum)(values) for name, values in values_by_name.items()
    }


def write_metrics(path: Path, rows: list[dict[str, float]]) -> None:
    """Write metrics as CSV, with 7 significant digits.

    Args:
        path: The file to write.
        rows: The metrics of each step. A missing metric, such as λ in a step without entities, gives an empty cell.
    """
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}), lineterminator="\n")
        writer.writeheader()
        writer.writerows(
            {name: value if name == "step" else f"{value:.7g}" for name, value in row.items()} for row in rows
        )
