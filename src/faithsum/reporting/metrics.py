"""The content of `metrics/<corpus>.json`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from faithsum.corpus.records import REFERENCE
from faithsum.reporting.categories import BROKEN_SENTENCE
from faithsum.reporting.evaluation import Evaluation
from faithsum.reporting.label_statistics import LabelledSample
from faithsum.reporting.labels import Label
from faithsum.reporting.measurements import CHECK_MEASURES, ROUGE_MEASURES, SUMMAC_MEASURES, FloatArray, Measurements
from faithsum.reporting.probe import compute_probe_metrics
from faithsum.reporting.sampling import read_sample
from faithsum.reporting.settings import ReportSettings
from faithsum.reporting.statistics import Metrics, estimate_intervals, round_metric, run_paired_tests
from faithsum.reporting.surface import NGRAM_SIZES
from faithsum.reporting.titles import FINDING_TITLES
from faithsum.stats.significance import compare_pairs

_TESTED_MEASURES = (*ROUGE_MEASURES, *SUMMAC_MEASURES, *CHECK_MEASURES)
_TEXT_MEASURES = ("words", "names", *(f"copied_{size}grams" for size in NGRAM_SIZES))


@dataclass(frozen=True, slots=True)
class StageCounts:
    """The counts files of earlier stages.

    Attributes:
        by_artifact: The counts of data preparation, scoring and checking, by artifact name.
        by_training_run: The counts of training, by run name.
    """

    by_artifact: Mapping[str, Mapping[str, Any]]
    by_training_run: Mapping[str, Mapping[str, Any]]


def _normalize_counts(counts: Mapping[str, Any]) -> Metrics:
    """Round floats, and drop the values that `dvc metrics diff` cannot compare: lists, nulls and NaN."""
    normalized: Metrics = {}
    for key, value in counts.items():
        if isinstance(value, Mapping):
            normalized[key] = _normalize_counts(value)
        elif isinstance(value, float) and math.isfinite(value):
            normalized[key] = float(f"{value:.5g}")
        elif isinstance(value, str | int):
            normalized[key] = value
    return normalized


def _compute_standard_deviation(values: FloatArray) -> float:
    """Compute σ over single summaries, as in the paper. Averaging the seeds first would reduce it."""
    return round_metric(values.std(ddof=1)) if values.size > 1 else 0.0


def _compute_test_metrics(measurements: Measurements, systems: Iterable[str], seed: int) -> dict[str, Metrics]:
    """Compute the means on the whole test set, by system and then by measure."""
    means = {
        (system, measure): values[~np.isnan(values)]
        for system in systems
        for measure, values in measurements.average_seeds(system, _TESTED_MEASURES).items()
        if system != REFERENCE or measure not in ROUGE_MEASURES
    }
    metrics: dict[str, Metrics] = {system: {} for system in systems}
    for (system, measure), interval in estimate_intervals(means, seed).items():
        metrics[system][measure] = interval
        if measure in SUMMAC_MEASURES:
            interval["sd"] = _compute_standard_deviation(measurements.get_values(system, [measure])[measure])
    return metrics


def _compute_rates(counts_by_kind: Mapping[str, FloatArray]) -> dict[str, float]:
    """Convert counts to rates per 100 checked summaries. A kind without a checked summary is omitted."""
    return {
        kind: round_metric(100 * np.nanmean(counts), 2)
        for kind, counts in counts_by_kind.items()
        if not np.isnan(counts).all()
    }


def _compute_system_metrics(
    measurements: Measurements, system: str, sample_indices: list[int], test_metrics: Metrics
) -> Metrics:
    finding_counts = measurements.get_values(system, (*FINDING_TITLES, BROKEN_SENTENCE.name))
    text_values = measurements.get_values(system, _TEXT_MEASURES)
    truncated = measurements.get_values(system, ["truncated"])["truncated"]
    risks = measurements.get_values(system, ["entity_risk"]).get("entity_risk", np.full(truncated.shape, np.nan))
    return {
        "runs": len(truncated),
        "test": test_metrics,
        "sample": {
            measure: {
                "mean": round_metric(values[:, sample_indices].mean()),
                "sd": _compute_standard_deviation(values[:, sample_indices]),
            }
            for measure, values in measurements.get_values(system, SUMMAC_MEASURES).items()
        },
        "automatic": {
            "test_per_100": _compute_rates(finding_counts),
            "sample_per_100": _compute_rates(
                {kind: counts[:, sample_indices] for kind, counts in finding_counts.items()}
            ),
            "test_unchecked": int(np.isnan(risks).sum()),
            "sample_unchecked": int(np.isnan(risks[:, sample_indices]).sum()),
        },
        "text": {
            **{measure: round_metric(np.nanmean(values)) for measure, values in text_values.items()},
            "truncated_articles": int(truncated.any(0).sum()),
        },
    }


def _compare_with_baseline(measurements: Measurements, evaluation: Evaluation, settings: ReportSettings) -> Metrics:
    """Run the paired tests, by system and measure. Seeds are averaged first, since the sampling unit is the article."""
    systems = [system for system in evaluation.runs_by_system if system not in (evaluation.baseline, REFERENCE)]
    means = {system: measurements.average_seeds(system, _TESTED_MEASURES) for system in systems}
    pairs: dict[str, dict[str, tuple[FloatArray, FloatArray]]] = {}
    for measure, baseline_values in measurements.average_seeds(evaluation.baseline, _TESTED_MEASURES).items():
        pairs[measure] = {}
        for system in systems:
            values = means[system].get(measure, np.full_like(baseline_values, np.nan))
            if (is_paired := ~np.isnan(values + baseline_values)).any():
                pairs[measure][system] = values[is_paired], baseline_values[is_paired]
    tests: Metrics = {system: {} for system in systems} | run_paired_tests(pairs, settings)
    error_pairs = pairs.get("intrinsic_per_100", {})
    error_free_pairs = [(np.zeros_like(values), baseline_values) for values, baseline_values in error_pairs.values()]
    for system, comparison in zip(error_pairs, compare_pairs(error_free_pairs, settings.seed), strict=True):
        # Holm's correction multiplies the smallest p-value by the number of systems.
        is_detectable = comparison.p_value * len(error_pairs) < settings.alpha
        tests[system]["intrinsic_per_100"]["decrease_detectable"] = is_detectable
    return tests


def compute_corpus_metrics(
    evaluation: Evaluation, counts: StageCounts, labels: Sequence[Label], settings: ReportSettings
) -> Metrics:
    """Compute all metrics of one corpus.

    Args:
        evaluation: The corpus.
        counts: The counts of earlier stages, which are copied into the result.
        labels: The human and model labels, which are reported separately.
        settings: The sample size, the seed and the significance level.

    Returns:
        The content of the metrics file, whose keys `docs/reports.md` lists.

    Raises:
        FaithsumError: If the test split is empty, or the summaries, scores or checks do not match its articles.
    """
    measurements, sample = Measurements(evaluation), read_sample(evaluation, settings)
    sample_indices = measurements.get_article_indices([article.id for article in sample])
    test_metrics = _compute_test_metrics(measurements, evaluation.runs_by_system, settings.seed)
    system_metrics = {
        system: _compute_system_metrics(measurements, system, sample_indices, test_metrics[system])
        for system in evaluation.runs_by_system
    }
    for system, tests in _compare_with_baseline(measurements, evaluation, settings).items():
        system_metrics[system]["vs_baseline"] = tests
    if evaluation.probe_directory:
        for system, probe_metrics in compute_probe_metrics(evaluation.probe_directory, evaluation, settings).items():
            system_metrics[system]["probe"] = probe_metrics
    reviewer_metrics = {}
    for reviewer_type, is_model in (("human", False), ("model_labelled", True)):
        selected_labels = [label for label in labels if label.is_model_labelled == is_model]
        labelled_sample = LabelledSample(evaluation, sample, selected_labels)
        reviewer_metrics[reviewer_type] = labelled_sample.compute_reviewer_metrics()
        for system, label_metrics in labelled_sample.compute_system_metrics(settings).items():
            system_metrics[system][reviewer_type] = label_metrics
    for output in evaluation.outputs:
        if output.run in counts.by_training_run:
            training_counts = _normalize_counts(counts.by_training_run[output.run])
            system_metrics[output.system].setdefault("training", {})[output.run] = training_counts
    artifact_counts = {artifact: _normalize_counts(values) for artifact, values in counts.by_artifact.items()}
    return {
        "test_articles": measurements.article_count,
        "sample_articles": len(sample),
        "baseline": evaluation.baseline,
        "alpha": settings.alpha,
        "checked": measurements.has_checks,
        "signatures": {
            artifact: values.pop("signature") for artifact, values in artifact_counts.items() if "signature" in values
        },
        "systems": system_metrics,
        "labels": reviewer_metrics,
        "counts": artifact_counts,
    }
