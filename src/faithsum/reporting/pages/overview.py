"""The report's overview: each system's change in entity errors against the baseline, and its significance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from more_itertools import map_reduce

from faithsum.corpus.records import REFERENCE
from faithsum.reporting.statistics import HIGHER, LOWER, NO_DIFFERENCE, NOT_SIGNIFICANT, Metrics
from faithsum.reporting.tables.formatting import format_interval, format_number, format_p_value
from faithsum.reporting.tables.results import CorpusResults
from faithsum.reporting.titles import get_system_title

_MAIN_MEASURE = "intrinsic_per_100"

_INCONCLUSIVE = "inconclusive"
_RESULT_TITLES = {
    _INCONCLUSIVE: "Inconclusive",
    LOWER: "Significantly fewer",
    HIGHER: "Significantly more",
    NOT_SIGNIFICANT: "Not significant",
    NO_DIFFERENCE: "No difference",
}
# The overview notes a system whose word or name count is below this fraction of the baseline's.
_MIN_COUNT_RATIO = 0.9
# It also notes a system whose fraction of copied trigrams exceeds the baseline's by more than this.
_MAX_COPY_RATE_INCREASE = 0.05


@dataclass(frozen=True, slots=True)
class OverviewRow:
    """One system's error rate, and its comparison with the baseline.

    Attributes:
        system: The system's name.
        error_rate: The formatted intrinsic entity errors per 100 summaries, or None if no summary was checked.
        notes: Sentences on unchecked summaries, on other measures and on the human review.
        result: The test's `result` in the metrics file, or "inconclusive" if it could not have shown a decrease. It is
            None for the baseline, and if no article has a checked summary of both.
        significance: The displayed result, with its corrected p-value.
        difference: The formatted difference from the baseline, with its confidence interval.
        error_bar: The lower bound, the difference and the upper bound, scaled so that all rows fit in [-1, 1].
    """

    system: str
    error_rate: str | None
    notes: Sequence[str]
    result: str | None = None
    significance: str = ""
    difference: str | None = None
    error_bar: tuple[float, float, float] | None = None

    @property
    def system_title(self) -> str:
        """The system's display name."""
        return get_system_title(self.system)


@dataclass(frozen=True, slots=True)
class CorpusOverview:
    """The overview of one corpus.

    Attributes:
        results: The corpus's metrics.
        rows: The systems, starting with the baseline. The references have no row.
        has_single_seed: Whether the baseline has only one run.
    """

    results: CorpusResults
    rows: Sequence[OverviewRow]
    has_single_seed: bool


def _get_result(test: Metrics) -> str:
    is_conclusive = test["result"] in (LOWER, HIGHER) or test.get("decrease_detectable", True)
    return str(test["result"]) if is_conclusive else _INCONCLUSIVE


def _format_significance(test: Metrics) -> str:
    result, p_value = _get_result(test), format_p_value(test["p_holm"])
    relation = p_value if p_value.startswith("<") else f"= {p_value}"
    return _RESULT_TITLES[result] + ("" if test["result"] == NO_DIFFERENCE else f" (p {relation})")


def _describe_tradeoffs(results: CorpusResults, system: str) -> list[str]:
    """Describe the changes in other measures that might explain or outweigh fewer errors."""
    system_means = results.get_system_metric(system, "text")
    baseline_means = results.get_system_metric(results.get_metric("baseline"), "text")
    tradeoffs = [
        f"{1 - system_means[measure] / baseline_means[measure]:.0%} fewer {measure}"
        for measure in ("words", "names")
        if system_means.get(measure, 0) < _MIN_COUNT_RATIO * baseline_means.get(measure, 0)
    ]
    copy_rate, baseline_copy_rate = system_means.get("copied_3grams", 0), baseline_means.get("copied_3grams")
    if copy_rate > (baseline_copy_rate or 0) + _MAX_COPY_RATE_INCREASE:
        comparison = "and the baseline has none" if baseline_copy_rate is None else f"against {baseline_copy_rate:.0%}"
        tradeoffs.append(f"copies {copy_rate:.0%} of its trigrams, {comparison}")
    if rouge_test := results.get_system_metric(system, "vs_baseline", "rouge1"):
        tradeoffs.insert(0, f"ROUGE-1 {format_number(rouge_test['difference'], 2, '+')}")
    return tradeoffs


def _count_paired_articles(results: CorpusResults, system: str) -> int:
    """Return the size of a system's test. Older metrics files lack it, and their tests cover all articles."""
    article_count = results.get_system_metric(system, "vs_baseline", _MAIN_MEASURE, "articles")
    return int(article_count or results.get_metric("test_articles"))


def _build_row_notes(results: CorpusResults, system: str) -> list[str]:
    notes = []
    if unchecked_count := results.get_system_metric(system, "automatic", "test_unchecked"):
        summary_count = results.get_metric("test_articles") * results.get_system_metric(system, "runs")
        notes.append(f"{unchecked_count:,} of {summary_count:,} summaries were not checked, and are excluded.")
    if test := results.get_system_metric(system, "vs_baseline", "entity_errors_per_100"):
        if (article_count := _count_paired_articles(results, system)) < results.get_metric("test_articles"):
            notes.append(f"The change is over the articles that were checked for both: {article_count:,}.")
        total_change = f"With extrinsic errors {format_number(test['difference'], 1, '+')}"
        notes.append("; ".join([total_change, *_describe_tradeoffs(results, system)]) + ".")
    if human_test := results.get_system_metric(system, "human", "vs_baseline"):
        unit = "FAKE headlines" if results.is_headline_corpus else "intrinsic errors"
        notes.append(
            f"Human review of {human_test['articles']:,} articles: {format_interval(human_test, _MAIN_MEASURE, 1)} "
            f"{unit} per 100. {_format_significance(human_test)}."
        )
    return notes


def build_corpus_overview(results: CorpusResults) -> CorpusOverview:
    """Compare each system's intrinsic entity errors with the baseline's.

    Args:
        results: The metrics of a corpus that was run.

    Returns:
        The overview, whose rows have no error rates if the checker was disabled.
    """
    tests = {
        system: test
        for system in results.systems
        if (test := results.get_system_metric(system, "vs_baseline", _MAIN_MEASURE))
    }
    axis_limit = max((abs(test[bound]) for test in tests.values() for bound in ("low", "high")), default=0) or 1
    rows = []
    for system in filter(REFERENCE.__ne__, results.systems):
        error_rate = format_number(results.get_system_metric(system, "test", _MAIN_MEASURE, "mean"), 1)
        row = OverviewRow(system, error_rate, _build_row_notes(results, system))
        if test := tests.get(system):
            row = replace(
                row,
                result=_get_result(test),
                significance=_format_significance(test),
                difference=format_interval(test, _MAIN_MEASURE, 1),
                error_bar=(test["low"] / axis_limit, test["difference"] / axis_limit, test["high"] / axis_limit),
            )
        rows.append(row)
    return CorpusOverview(results, rows, results.get_system_metric(results.get_metric("baseline"), "runs") == 1)


def _join_titles(titles: Sequence[str]) -> str:
    # A comma inside a title would look like a separator of the list.
    titles = [title.replace(", guarded", " (guarded)") for title in titles]
    return " and ".join(filter(None, [", ".join(titles[:-1]), titles[-1]]))


def _describe_outcome(overview: CorpusOverview) -> str:
    """Write the conclusion for one corpus, without its title."""
    # The lead system copies the first words and is not a model, so its low error rate is uninformative.
    rows = [row for row in overview.rows[1:] if row.system != "lead"]
    results = {row.result for row in rows} - {None}
    if not rows:
        return "only the baseline was run, so there is nothing to compare"
    if not results:
        return "no comparison is possible, because the summaries could not be checked"
    changes = [
        f"{_join_titles(titles)} made {quantifier} entity errors than the baseline"
        for result, quantifier in ((LOWER, "fewer"), (HIGHER, "more"))
        if (titles := [row.system_title for row in rows if row.result == result])
    ]
    if changes:
        return "; ".join(changes)
    article_count = max(_count_paired_articles(overview.results, row.system) for row in rows if row.result)
    articles = f"{article_count:,} article{'s' * (article_count != 1)}"
    if results == {_INCONCLUSIVE}:
        return f"inconclusive, because the baseline has too few entity errors in {articles} to show a decrease"
    return f"no model differs significantly from the baseline in entity errors on {articles}"


def format_conclusion(overviews: Sequence[CorpusOverview]) -> str:
    """Write the report's main heading.

    Args:
        overviews: The overviews of all corpora.

    Returns:
        Sentences that name the systems with significantly fewer or more entity errors, or say why there are none.
        Corpora with the same outcome share a sentence.
    """
    if not any(overview.results.get_metric("checked") for overview in overviews):
        return "Entity errors were not counted."
    titles = map_reduce(overviews, _describe_outcome, lambda overview: overview.results.title)
    return " ".join(f"{_join_titles(corpus_titles)}: {outcome}." for outcome, corpus_titles in titles.items())
