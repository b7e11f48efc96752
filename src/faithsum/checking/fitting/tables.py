"""The checker's metrics as Markdown tables. Every risk comes from weights fitted without the summary's article."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tabulate import tabulate

from faithsum.checking.fitting.estimates import estimate_auc, estimate_fraction, overlaps_any_range
from faithsum.checking.fitting.labels import TARGET_DATASET
from faithsum.checking.fitting.observations import Observation
from faithsum.checking.risk import RiskModel
from faithsum.stats.bootstrap import Estimate

# SummaC's scores by metric name, for each (document, summary) pair.
SummacScores = Mapping[tuple[str, str], Mapping[str, float | None]]


@dataclass(frozen=True, slots=True)
class HeldOutPrediction:
    """An observation with its cross-validation model.

    Attributes:
        observation: The summary's labels, features and findings.
        model: A model fitted without the summary's article.
    """

    observation: Observation
    model: RiskModel

    @property
    def risk(self) -> float:
        """The risk that `model` gives the summary."""
        return self.model.compute_risk(self.observation.features)


def _format_cell(cell: object) -> object:
    return f"{cell.mean:.3f} ({cell.low:.2f}-{cell.high:.2f})" if isinstance(cell, Estimate) else cell


def _format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(map(_format_cell, row)) for row in rows]
    return tabulate(cells, header, "github", missingval="-", disable_numparse=True)


def _group_by_dataset(predictions: Sequence[HeldOutPrediction]) -> dict[tuple[str, str], list[HeldOutPrediction]]:
    groups = defaultdict(list)
    for prediction in predictions:
        if prediction.observation.row.has_error is not None:
            groups[prediction.observation.row.dataset, prediction.observation.row.corpus].append(prediction)
    return groups


def _estimate_group_auc(predictions: Sequence[HeldOutPrediction], risks: Sequence[float]) -> Estimate | None:
    return estimate_auc(
        [prediction.observation.row.article_key for prediction in predictions],
        [bool(prediction.observation.row.has_error) for prediction in predictions],
        risks,
    )


def _format_label_counts(predictions: Sequence[HeldOutPrediction]) -> str:
    error_count = sum(bool(prediction.observation.row.has_error) for prediction in predictions)
    return f"{error_count} / {len(predictions) - error_count}"


def _estimate_flagged_fraction(predictions: Sequence[HeldOutPrediction], has_error: bool) -> Estimate | None:
    observations = [
        prediction.observation for prediction in predictions if prediction.observation.row.has_error == has_error
    ]
    return estimate_fraction(
        [(observation.row.article_key, bool(observation.findings)) for observation in observations]
    )


def format_summary_table(predictions: Sequence[HeldOutPrediction]) -> str:
    """Format the AUC, and the fractions of summaries with a finding.

    Args:
        predictions: The held-out predictions.

    Returns:
        A table with one row per dataset and corpus.
    """
    header = ["set", "corpus", "wrong / clean", "AUC", "clean with a finding", "wrong with a finding"]
    rows = (
        [
            *key,
            _format_label_counts(group),
            _estimate_group_auc(group, [prediction.risk for prediction in group]),
            _estimate_flagged_fraction(group, False),
            _estimate_flagged_fraction(group, True),
        ]
        for key, group in _group_by_dataset(predictions).items()
    )
    return _format_table(header, rows)


def _build_summac_rows(predictions: Sequence[HeldOutPrediction], summac_scores: SummacScores) -> Iterator[list[object]]:
    for (dataset, corpus), rows in _group_by_dataset(predictions).items():
        group = [
            prediction
            for prediction in rows
            if (prediction.observation.row.document, prediction.observation.row.summary) in summac_scores
        ]
        if dataset == TARGET_DATASET and group:
            scores = [
                summac_scores[prediction.observation.row.document, prediction.observation.row.summary]
                for prediction in group
            ]
            keys = ("summac_zs", "summac_zs_entailment", "summac_conv")
            baseline_aucs = [_estimate_group_auc(group, [-(score[key] or 0.0) for score in scores]) for key in keys]
            yield [
                corpus,
                _format_label_counts(group),
                _estimate_group_auc(group, [prediction.risk for prediction in group]),
                *baseline_aucs,
            ]


def format_summac_table(predictions: Sequence[HeldOutPrediction], summac_scores: SummacScores) -> str:
    """Format the AUC of the checker and of SummaC on the same summaries of the target dataset.

    Args:
        predictions: The held-out predictions.
        summac_scores: The baseline's scores. Summaries without scores are omitted.

    Returns:
        A table with one row per corpus.
    """
    header = ["corpus", "wrong / clean", "checker", "SummaC-ZS", "ZS, entailment alone", "SummaC-Conv"]
    return _format_table(header, _build_summac_rows(predictions, summac_scores))


def _build_span_row(dataset: str, observations: Sequence[Observation]) -> list[object]:
    finding_matches, span_matches, entity_span_matches = [], [], []
    for observation in observations:
        spans = observation.row.spans or ()
        findings = [(finding.start, finding.end) for finding in observation.findings]
        finding_matches += [(observation.row.article_key, overlaps_any_range(finding, spans)) for finding in findings]
        span_matches += [(observation.row.article_key, overlaps_any_range(span, findings)) for span in spans]
        entity_span_matches += [
            (observation.row.article_key, overlaps_any_range(span, findings))
            for span in spans
            if overlaps_any_range(span, observation.mention_ranges)
        ]
    return [
        dataset,
        len(observations),
        len(finding_matches),
        estimate_fraction(finding_matches),
        len(span_matches),
        estimate_fraction(span_matches),
        estimate_fraction(entity_span_matches),
    ]


def format_span_table(predictions: Sequence[HeldOutPrediction]) -> str:
    """Format the precision and recall of the findings. A finding matches a labelled span if they overlap.

    Args:
        predictions: The held-out predictions.

    Returns:
        A table with one row per dataset that has spans.
    """
    groups = defaultdict(list)
    for prediction in predictions:
        if prediction.observation.row.spans is not None:
            groups[prediction.observation.row.dataset].append(prediction.observation)
    header = [
        "set",
        "summaries",
        "findings",
        "precision",
        "marked spans",
        "recall",
        "recall, spans with an entity",
    ]
    return _format_table(header, (_build_span_row(*item) for item in groups.items()))


def format_correction_table(predictions: Sequence[HeldOutPrediction]) -> str:
    """Format how often a human correction has a lower risk than the original summary.

    Args:
        predictions: The held-out predictions.

    Returns:
        A table with one row.
    """
    pairs = [
        (prediction, prediction.model.compute_risk(prediction.observation.corrected_features))
        for prediction in predictions
        if prediction.observation.corrected_features
    ]
    lower_risk_fraction = estimate_fraction(
        [
            (prediction.observation.row.article_key, corrected_risk < prediction.risk)
            for prediction, corrected_risk in pairs
        ]
    )
    return _format_table(
        ["DeFacto pairs", "the corrected summary has the lower risk"], [[len(pairs), lower_risk_fraction]]
    )
