"""The probe's metrics: how often a model prefers the true reference to one with a swapped entity."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from scipy.special import expit

from faithsum.reporting.evaluation import Evaluation
from faithsum.reporting.measurements import FloatArray
from faithsum.reporting.settings import ReportSettings
from faithsum.reporting.statistics import Metrics, estimate_intervals, round_metric, run_paired_tests
from faithsum.storage.artifacts import read_columns

PROBE_MEASURE_TITLES = {"right": "True text preferred", "swap_probability": "Probability of the swap"}
SWAP_KIND_TITLES = {"name": "Names", "pronoun": "Pronouns"}


def _read_probe_values(directory: Path) -> dict[tuple[str, str], FloatArray]:
    """Read percentages: per article with swaps under (run, measure), and per swap under (run, swap kind)."""
    batch_values: dict[tuple[str, str], list[FloatArray]] = defaultdict(list)
    for table in read_columns(directory, ["run", "kinds", "leads"]):
        for run in table["run"].unique().to_pylist():
            rows = table.filter(pc.equal(table["run"], run))
            margins = pc.list_flatten(rows["leads"]).to_numpy()
            kinds = pc.list_flatten(rows["kinds"]).to_numpy()
            row_indices = pc.list_parent_indices(rows["leads"]).to_numpy()
            swap_counts = np.bincount(row_indices)
            for measure, swap_values in (("right", margins > 0), ("swap_probability", expit(-margins))):
                sums = np.bincount(row_indices, swap_values)
                batch_values[run, measure].append(100 * (sums[swap_counts > 0] / swap_counts[swap_counts > 0]))
            for kind in SWAP_KIND_TITLES:
                batch_values[run, kind].append(100.0 * (margins[kinds == kind] > 0))
    return {key: values for key, arrays in batch_values.items() if (values := np.concatenate(arrays)).size}


def compute_probe_metrics(directory: Path, evaluation: Evaluation, settings: ReportSettings) -> Metrics:
    """Compute the probe's metrics. Seeds are averaged for each article first.

    Args:
        directory: The probe stage's artifact.
        evaluation: The corpus's systems.
        settings: The seed of the bootstrap and the significance level.

    Returns:
        The metrics of each probed system. Guarded systems and those without a model are not probed.
    """
    values = _read_probe_values(directory)
    systems = {system: runs for system, runs in evaluation.runs_by_system.items() if (runs[0], "right") in values}
    metrics: Metrics = {}
    for system, runs in systems.items():
        outcomes = {kind: [values[run, kind] for run in runs] for kind in SWAP_KIND_TITLES if (runs[0], kind) in values}
        percentages = {kind: round_metric(np.mean(run_values), 2) for kind, run_values in outcomes.items()}
        metrics[system] = {"swaps": sum(len(run_values[0]) for run_values in outcomes.values()), **percentages}
    means = {
        (system, measure): np.mean([values[run, measure] for run in runs], axis=0)
        for system, runs in systems.items()
        for measure in PROBE_MEASURE_TITLES
    }
    for (system, measure), interval in estimate_intervals(means, settings.seed).items():
        metrics[system][measure] = interval
    baseline = evaluation.baseline
    pairs = {
        measure: {
            system: (means[system, measure], means[baseline, measure]) for system in systems if system != baseline
        }
        for measure in PROBE_MEASURE_TITLES
    }
    for system, tests in run_paired_tests(pairs, settings).items():
        metrics[system]["vs_baseline"] = tests
    return metrics
