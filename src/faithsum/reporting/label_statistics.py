"""Error rates, significance tests and inter-reviewer agreement, computed from labels."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from faithsum.corpus.records import REFERENCE
from faithsum.corpus.system_outputs import SystemOutputs
from faithsum.reporting.categories import INTRINSIC, get_main_error
from faithsum.reporting.evaluation import Evaluation
from faithsum.reporting.labels import Label, label_key
from faithsum.reporting.settings import ReportSettings
from faithsum.reporting.statistics import Metrics, round_metric, run_paired_tests
from faithsum.stats.agreement import compute_krippendorff_alpha, compute_observed_agreement

CategoryCounts = Mapping[str, float]


def _average_counts(counts: Iterable[CategoryCounts]) -> dict[str, float]:
    rows = list(counts)
    return {category: fmean(row[category] for row in rows) for category in rows[0]}


class LabelledSample:
    """The labels that match a summary of the current sample.

    Args:
        evaluation: The corpus.
        sample: The seeded sample.
        labels: The labels of one type of reviewer, either human or model, of any corpus.
    """

    def __init__(self, evaluation: Evaluation, sample: Sequence[SystemOutputs], labels: Sequence[Label]) -> None:
        self._evaluation = evaluation
        self._keys_by_article = {
            article.id: {run: label_key(article.document, output.summary) for run, output in article.summaries.items()}
            for article in sample
        }
        self._labels_by_key: dict[str, list[Label]] = {
            key: [] for keys in self._keys_by_article.values() for key in keys.values()
        }
        self._unmatched_count = 0
        for label in labels:
            if label.key in self._labels_by_key:
                self._labels_by_key[label.key].append(label)
            else:
                self._unmatched_count += label.corpus == evaluation.corpus

    def _average_by_article(self, runs: Sequence[str]) -> dict[str, CategoryCounts]:
        """Average over reviewers, then over the labelled runs, so that articles have equal weight."""
        counts: dict[str, CategoryCounts] = {}
        for article_id, keys in self._keys_by_article.items():
            if labels_per_run := [labels for run in runs if (labels := self._labels_by_key[keys[run]])]:
                counts[article_id] = _average_counts(
                    _average_counts(label.counts for label in labels) for labels in labels_per_run
                )
        return counts

    def _compare_with_baseline(
        self, counts_by_system: Mapping[str, Mapping[str, CategoryCounts]], settings: ReportSettings
    ) -> Metrics:
        """Test the main error's rate on the articles that are labelled for both a system and the baseline."""
        category = get_main_error(self._evaluation.is_headline_corpus).name
        baseline_counts = counts_by_system[self._evaluation.baseline]
        pairs = {}
        for system, system_counts in counts_by_system.items():
            common_ids = [article_id for article_id in system_counts if article_id in baseline_counts]
            if common_ids and system not in (self._evaluation.baseline, REFERENCE):
                pairs[system] = (
                    [100 * system_counts[article_id][category] for article_id in common_ids],
                    [100 * baseline_counts[article_id][category] for article_id in common_ids],
                )
        tests = run_paired_tests({category: pairs}, settings)
        return {system: test[category] for system, test in tests.items()}

    def compute_system_metrics(self, settings: ReportSettings) -> Metrics:
        """Compute the error rates of each system that has a label.

        Args:
            settings: The seed of the bootstrap and the significance level.

        Returns:
            By system: the count of `labelled` articles, each category's rate `per_100` summaries, and
            `vs_baseline` if the baseline has labels for some of the same articles.
        """
        counts_by_system = {
            system: self._average_by_article(runs) for system, runs in self._evaluation.runs_by_system.items()
        }
        metrics: Metrics = {
            system: {
                "labelled": len(system_counts),
                "per_100": {
                    category: round_metric(100 * mean, 2)
                    for category, mean in _average_counts(system_counts.values()).items()
                },
            }
            for system, system_counts in counts_by_system.items()
            if system_counts
        }
        for system, test in self._compare_with_baseline(counts_by_system, settings).items():
            metrics[system]["vs_baseline"] = test
        return metrics

    def _get_rating(self, label: Label) -> tuple[int, ...] | bool:
        """Return the value that agreement compares: the verdict, or whether there is an intrinsic error."""
        return tuple(label.counts.values()) if self._evaluation.is_headline_corpus else label.counts[INTRINSIC.name] > 0

    def compute_reviewer_metrics(self) -> Metrics:
        """Count the reviewers and labels, and measure the reviewers' agreement.

        Returns:
            The counts of `reviewers` and of `used` and `unmatched` labels, and `agreement` if a summary has
            more than one label.
        """
        matched_labels = [label for labels in self._labels_by_key.values() for label in labels]
        metrics: Metrics = {
            "reviewers": len({label.reviewer for label in matched_labels}),
            "used": len(matched_labels),
            "unmatched": self._unmatched_count,
        }
        if ratings := [
            list(map(self._get_rating, labels)) for labels in self._labels_by_key.values() if len(labels) > 1
        ]:
            metrics["agreement"] = {
                "summaries": len(ratings),
                "observed": round_metric(compute_observed_agreement(ratings)),
            }
            if (alpha := compute_krippendorff_alpha(ratings)) is not None:
                metrics["agreement"]["alpha"] = round_metric(alpha)
        return metrics
