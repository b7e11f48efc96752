"""The report's conclusion, for summaries that were not checked and for tests without power."""

import dataclasses

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel
from word_models import TENNIS_ARTICLE, CountingModels

from faithsum.checking.checker import Checker
from faithsum.checking.records import Check
from faithsum.corpus.records import Summary
from faithsum.reporting.measurements import _average_defined_values, find_checked_rows
from faithsum.reporting.pages.overview import build_corpus_overview, format_conclusion
from faithsum.reporting.tables.results import CorpusResults
from faithsum.storage.artifacts import read_records, write_records


def clear_findings(workspace, is_selected, entity_risk):
    """Rewrite the checks for which `is_selected(run, article_index)` holds. A risk of 1 means not checked."""
    directory = workspace.root / "data/checks/news"
    checks = [
        Check(check.id, check.run, entity_risk, ()) if is_selected(check.run, int(check.id[1:])) else check
        for check in read_records(directory, Check)
    ]
    write_records(directory, Check, checks)


def build_overview(workspace):
    results = CorpusResults("news", False, workspace.compute_metrics("news"))
    workspace.run_stage("report")
    return build_corpus_overview(results)


def test_checker_stores_skipped_summaries_as_the_report_expects():
    summaries = ["Теннисистка выиграла финал турнира в субботу вечером.", TENNIS_ARTICLE, "Zed Quill won the match."]
    results = Checker(models=CountingModels().models).check(TENNIS_ARTICLE, summaries)
    table = pa.Table.from_pylist([dataclasses.asdict(result) for result in results])
    assert find_checked_rows(table).tolist() == [result.note is None for result in results] == [False, True, True]


def test_unchecked_summaries_are_excluded_from_rates_and_tests(make_workspace):
    workspace = make_workspace(["news"], variants=["e_ref", "dual"])
    # E-Ref's summaries equal the baseline's, so counting its first 30 as error-free would make it look better.
    clear_findings(workspace, lambda run, index: index < {"e_ref-1": 30, "baseline-1": 4}.get(run, 0), 1.0)
    overview = build_overview(workspace)
    e_ref, dual = (overview.results.get_system_metric(system) for system in ("e_ref", "dual"))
    assert e_ref["test"]["intrinsic_per_100"]["mean"] == e_ref["automatic"]["test_per_100"]["wrong_entity"] == 50
    assert e_ref["test"]["entity_risk"]["mean"] == pytest.approx((0.9 - 0.034 + 0.1) / 2)
    assert [e_ref["vs_baseline"][measure]["articles"] for measure in ("entity_risk", "rouge1")] == [10, 40]
    assert e_ref["vs_baseline"]["intrinsic_per_100"]["result"] == "no difference"
    indices = np.arange(4, 40)
    expected_p_value = ttest_rel(1.0 * (indices % 8 == 0), 1.0 * (indices % 2 == 0)).pvalue
    assert dual["vs_baseline"]["intrinsic_per_100"]["p"] == pytest.approx(expected_p_value, 0.01)
    assert overview.rows[1].notes[0] == "30 of 40 summaries were not checked, and are excluded."
    assert "Baseline 4; E-Ref AM 30." in workspace.read_table("table_05")


def test_empty_summaries_are_not_error_free(make_workspace):
    workspace = make_workspace(["news"], variants=["dual"])
    summaries = (Summary(f"={index}", "", truncated=False) for index in range(40))
    write_records(workspace.root / "data/summaries/news/dual-1", Summary, summaries)
    clear_findings(workspace, lambda run, index: run == "dual-1", 0.0)
    overview = build_overview(workspace)
    assert [row.error_rate for row in overview.rows] == ["50.0", None]
    assert "no comparison is possible" in format_conclusion([overview])


def test_corpus_without_a_checked_summary_has_no_error_rates(make_workspace):
    workspace = make_workspace(["news"], seeds=[1, 2], variants=["dual"])
    clear_findings(workspace, lambda run, index: True, 1.0)
    overview = build_overview(workspace)
    assert [row.error_rate for row in overview.rows] == [None, None]
    assert "could not be checked" in format_conclusion([overview])
    assert "Entity intrinsic | no labels | – | – |" in workspace.read_table("table_05")


@pytest.mark.parametrize(
    ("error_count", "expected"),
    [
        (0, "inconclusive, because the baseline has too few entity errors in 40 articles to show a decrease"),
        (3, "inconclusive, because the baseline has too few entity errors in 40 articles to show a decrease"),
        (10, "no model differs significantly from the baseline in entity errors on 40 articles"),
    ],
)
def test_conclusion_says_when_no_decrease_could_be_significant(make_workspace, error_count, expected):
    workspace = make_workspace(["news"], variants=["e_ref"])
    clear_findings(workspace, lambda run, index: index >= 2 * error_count, 0.1)
    assert format_conclusion([build_overview(workspace)]) == f"news: {expected}."


def test_copying_is_noted_when_the_baseline_has_no_trigrams(make_workspace):
    workspace = make_workspace(["news"], variants=["dual"])
    for run, text in (("baseline-1", "Port closed."), ("dual-1", "Ines Varga, closed the port.")):
        summaries = (Summary(f"={index}", text, truncated=False) for index in range(40))
        write_records(workspace.root / "data/summaries/news" / run, Summary, summaries)
    assert "copies 100% of its trigrams, and the baseline has none" in build_overview(workspace).rows[1].notes[0]


@given(st.lists(st.lists(st.none() | st.integers(0, 9), min_size=3, max_size=3), min_size=1, max_size=5))
def test_seed_average_ignores_unchecked_summaries(counts_by_article):
    defined_counts = [[count for count in counts if count is not None] for counts in counts_by_article]
    expected = [sum(counts) / len(counts) if counts else np.nan for counts in defined_counts]
    np.testing.assert_allclose(_average_defined_values(np.array(counts_by_article, float).T), expected)
