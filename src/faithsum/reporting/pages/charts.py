"""Training curves, laid out for inline SVG."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyarrow import csv

from faithsum.reporting.evaluation import Evaluation
from faithsum.reporting.measurements import FloatArray

MAX_POINTS = 160
_MIN_POINTS = 12
# About 2 MB of markup.
_MAX_PAGE_POINTS = 160_000
# The plotting area, inside an SVG viewBox of 320 by 190.
LEFT, RIGHT, TOP, BOTTOM = 46, 300, 10, 156

_CHART_TITLES = {
    "steps.csv": {
        "generation": "Generation loss",
        "sentence": "Entity-sentence loss",
        "reference": "Entity-reference loss",
        "lambda_min": "λ, minimum",
        "lambda_max": "λ, maximum",
        "span_iou": "Span IoU",
        "open_hinges": "Share of open hinges",
        "gate": "Gate: the sentence's share",
    },
    "validation.csv": {
        "rouge1": "Validation ROUGE-1",
        "rouge2": "Validation ROUGE-2",
        "rougeL": "Validation ROUGE-L",
        "loss": "Validation loss",
        "perplexity": "Validation perplexity",
        "gate": "Validation gate",
    },
}


@dataclass(frozen=True, slots=True)
class LineStyle:
    """The appearance of one run in all charts of its corpus.

    Attributes:
        title: The run's display name.
        system_index: The index of the colour, which is the same for all seeds of a system.
        dash_array: The SVG `stroke-dasharray`, which differs between the seeds of a system.
    """

    title: str
    system_index: int
    dash_array: str


@dataclass(frozen=True, slots=True)
class Line:
    """One run's curve.

    Attributes:
        style: The run's appearance.
        points: (x, y) in SVG coordinates.
    """

    style: LineStyle
    points: Sequence[tuple[float, float]]


@dataclass(frozen=True, slots=True)
class Chart:
    """One metric over the training steps.

    Attributes:
        title: The caption.
        x_ticks: The SVG x coordinate and the label of each tick.
        y_ticks: The SVG y coordinate and the label of each tick.
        lines: One curve per run.
    """

    title: str
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    lines: Sequence[Line]


def compute_ticks(low: float, high: float, min_step: float = 1e-4) -> list[float]:
    """Choose the ticks of an axis.

    Args:
        low: The minimum value.
        high: The maximum value.
        min_step: The minimum distance between ticks.

    Returns:
        Two to six ascending values that enclose the range. Their distance is 1, 2 or 5 times a power of ten.
    """
    target_step = max((high - low) / 4, min_step, 1e-3 * abs(high))
    power = 10.0 ** math.floor(math.log10(target_step))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= target_step)
    first_multiple = math.floor(low / step)
    return [step * multiple for multiple in range(first_multiple, max(math.ceil(high / step), first_multiple + 1) + 1)]


def limit_curve_points(run_count: int) -> int:
    """Choose the resolution of the curves, so that many runs do not fill the page.

    Args:
        run_count: The number of trained runs of all corpora.

    Returns:
        The maximum number of points in one curve.
    """
    max_curve_count = max(1, run_count) * sum(map(len, _CHART_TITLES.values()))
    return min(MAX_POINTS, max(_MIN_POINTS, _MAX_PAGE_POINTS // max_curve_count))


def _read_curves(path: Path, columns: Sequence[str], max_points: int) -> dict[str, FloatArray]:
    """Read each non-empty column as an array of shape (points, 2), averaged into at most `max_points` bins."""
    column_types = dict.fromkeys(["step", *columns], "float64")
    options = csv.ConvertOptions(
        column_types=column_types, include_columns=list(column_types), include_missing_columns=True
    )
    table = csv.read_csv(path, convert_options=options)
    curves = {}
    for column in columns:
        points = np.column_stack([table["step"].to_numpy(), table[column].to_numpy()])
        points = points[np.isfinite(points).all(1)]
        if len(points):
            bins = np.array_split(points, min(len(points), max_points))
            curves[column] = np.stack([bin_points.mean(0) for bin_points in bins])
    return curves


def _build_chart(title: str, curves: Mapping[LineStyle, FloatArray]) -> Chart:
    points = np.concatenate(list(curves.values()))
    x_ticks = compute_ticks(0, points[:, 0].max(), min_step=1)
    y_ticks = compute_ticks(points[:, 1].min(), points[:, 1].max())

    def scale_x(step: float) -> float:
        return round(float(np.interp(step, [x_ticks[0], x_ticks[-1]], [LEFT, RIGHT])), 1)

    def scale_y(value: float) -> float:
        return round(float(np.interp(value, [y_ticks[0], y_ticks[-1]], [BOTTOM, TOP])), 1)

    return Chart(
        title,
        [(scale_x(tick), f"{tick:,.0f}") for tick in x_ticks],
        [(scale_y(tick), f"{tick:g}") for tick in y_ticks],
        [Line(style, [(scale_x(step), scale_y(value)) for step, value in curve]) for style, curve in curves.items()],
    )


def assign_line_styles(evaluation: Evaluation, trained_runs: Container[str]) -> dict[str, LineStyle]:
    """Give each system a colour, and each of its seeds a dash pattern.

    Args:
        evaluation: The corpus.
        trained_runs: The names of the runs that have training logs.

    Returns:
        The style of each trained run. The first seed is solid, the second dashed, and each further one adds a dot.
    """
    titles = evaluation.run_titles
    return {
        run: LineStyle(titles[run], system_index, "7 3" + " 1.5 3" * (seed_index - 1) if seed_index else "none")
        for system_index, runs in enumerate(evaluation.runs_by_system.values())
        for seed_index, run in enumerate(runs)
        if run in trained_runs
    }


def build_training_charts(
    evaluation: Evaluation, training_directories: Mapping[str, Path], max_points: int
) -> list[Chart]:
    """Build a corpus's training and validation charts.

    Args:
        evaluation: The corpus.
        training_directories: Each trained run's directory of logs, by run name.
        max_points: The maximum number of points in one curve.

    Returns:
        One chart per metric that at least one run logged.
    """
    styles = assign_line_styles(evaluation, training_directories)
    charts = []
    for log_name, titles in _CHART_TITLES.items():
        logs = {
            style: _read_curves(training_directories[run] / log_name, list(titles), max_points)
            for run, style in styles.items()
        }
        for column, title in titles.items():
            if curves := {style: log[column] for style, log in logs.items() if column in log}:
                charts.append(_build_chart(title, curves))
    return charts
