import dataclasses
import json
import tracemalloc

import numpy as np
import pytest
from scipy.stats import ttest_rel

from faithsum.corpus.records import Example, Summary
from faithsum.errors import FaithsumError
from faithsum.reporting.pages import browser
from faithsum.reporting.settings import ReportSettings
from faithsum.reporting.statistics import run_paired_tests
from faithsum.scoring.records import Score
from faithsum.storage import artifacts
from faithsum.storage.artifacts import read_records, write_records


@pytest.fixture(scope="module")
def cnndm_metrics(shared_workspace):
    return json.loads((shared_workspace.root / "metrics/cnndm.json").read_bytes())


def iterate_leaves(tree):
    for value in tree.values():
        yield from iterate_leaves(value) if isinstance(value, dict) else [value]


def test_error_rates_and_their_test_match_arithmetic_and_scipy(cnndm_metrics):
    baseline, dual = cnndm_metrics["systems"]["baseline"], cnndm_metrics["systems"]["dual"]
    assert baseline["test"]["intrinsic_per_100"]["mean"] == 50
    assert dual["automatic"]["test_per_100"]["wrong_entity"] == 12.5
    assert dual["automatic"]["test_per_100"]["wrong_number"] == 0
    test, indices = dual["vs_baseline"]["intrinsic_per_100"], np.arange(40)
    assert test["low"] < test["difference"] == -37.5 < test["high"] < 0
    assert test["p"] == pytest.approx(ttest_rel(1.0 * (indices % 8 == 0), 1.0 * (indices % 2 == 0)).pvalue, 0.01)
    assert test["p_holm"] == pytest.approx(4 * test["p"], 0.01)
    assert test["result"] == "lower"


def test_identical_outputs_give_no_difference(cnndm_metrics):
    tests = cnndm_metrics["systems"]["e_ref"]["vs_baseline"]
    assert len(tests) == 10
    assert {(test["result"], test["p"]) for test in tests.values()} == {("no difference", 1)}


def test_significance_uses_the_corrected_p_value():
    values, zeros = [1, 1, 1, 1, 0, 0, 0, 0], [0] * 8
    pairs = {"one_system": {"a": (values, zeros)}, "two_systems": {"a": (values, zeros), "b": (zeros, zeros)}}
    tests = run_paired_tests(pairs, ReportSettings())["a"]
    assert (tests["one_system"]["result"], tests["two_systems"]["result"]) == ("higher", "not significant")


def test_metrics_file_has_only_scalars_and_includes_stage_counts(cnndm_metrics):
    assert {type(value) for value in iterate_leaves(cnndm_metrics)} <= {bool, int, float, str}
    assert cnndm_metrics["signatures"] == {"scores": "nli:synthetic|stem:yes"}
    assert cnndm_metrics["counts"]["annotated"]["failed"] == {"timeout": 1}
    assert cnndm_metrics["systems"]["dual"]["training"]["dual-1"]["validation"]["rouge1"] == 31.235
    assert cnndm_metrics["systems"]["dual"]["text"]["truncated_articles"] == 3


def test_stage_outputs_are_deterministic(shared_workspace, workspace):
    for stage, *arguments in (["metrics", "cnndm"], ["review", "cnndm"], ["report"]):
        workspace.run_stage(stage, *arguments)
    for name in ("metrics/cnndm.json", "reports/review/cnndm.html", "reports/index.html"):
        assert (workspace.root / name).read_bytes() == (shared_workspace.root / name).read_bytes()


def test_outputs_are_independent_of_shard_size(shared_workspace, make_workspace, monkeypatch):
    monkeypatch.setattr(artifacts, "ROWS_PER_SHARD", 7)
    monkeypatch.setattr(artifacts, "_RECORD_BATCH_SIZE", 3)
    file_systems = shared_workspace.parameters.file_systems
    sharded = make_workspace(["cnndm"], ["gigaword"], is_embedded_sample=True, file_systems=file_systems)
    for name in ("metrics/cnndm.json", "reports/review/cnndm.html", "reports/index.html"):
        assert (sharded.root / name).read_bytes() == (shared_workspace.root / name).read_bytes()


@pytest.mark.parametrize("stage", [["metrics", "cnndm"], ["review", "cnndm"], ["report"]])
def test_stage_does_not_hold_the_corpus_in_memory(workspace, monkeypatch, stage):
    monkeypatch.setattr(artifacts, "_RECORD_BATCH_SIZE", 1)
    monkeypatch.setattr(browser, "MAX_DEFAULT_ARTICLES", 2)
    workspace.parameters = workspace.parameters.model_copy(update={"report": ReportSettings(sample_size=2)})
    directory, document_bytes = workspace.root / "data/corpus/cnndm/test", 500_000
    examples = [dataclasses.replace(row, document="a" * document_bytes) for row in read_records(directory, Example)]
    write_records(directory, Example, examples)
    tracemalloc.start()
    try:
        workspace.run_stage(*stage)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < len(examples) * document_bytes


def test_seeds_are_averaged_and_add_no_articles(cnndm_metrics, make_workspace):
    systems = make_workspace(["news"], seeds=[1, 3], variants=["dual"]).compute_metrics("news")["systems"]
    one_seed, two_seeds = cnndm_metrics["systems"]["dual"], systems["dual"]
    assert two_seeds["test"]["rouge1"]["mean"] == pytest.approx(one_seed["test"]["rouge1"]["mean"] + 1)
    assert two_seeds["vs_baseline"]["rouge1"]["p"] == one_seed["vs_baseline"]["rouge1"]["p"]


def test_summaries_of_other_articles_raise(workspace):
    directory = workspace.root / "data/summaries/cnndm/dual-1"
    write_records(directory, Summary, list(read_records(directory, Summary))[:-1])
    with pytest.raises(FaithsumError, match="dual-1 does not summarize"):
        workspace.compute_metrics("cnndm")


def test_missing_scores_raise(workspace):
    directory = workspace.root / "data/scores/cnndm"
    write_records(directory, Score, list(read_records(directory, Score))[1:])
    with pytest.raises(FaithsumError, match="lacks 1 summaries of baseline-1"):
        workspace.compute_metrics("cnndm")


def test_probe_counts_articles_with_swaps_and_excludes_guarded_systems(make_workspace):
    workspace = make_workspace(["news"], seeds=[1, 2], guarded=["baseline"])
    systems = workspace.compute_metrics("news")["systems"]
    baseline, dual = systems["baseline"]["probe"], systems["dual"]["probe"]
    # Of 30 articles, the baseline gets the name wrong in 20, and Dual AMs in 5.
    assert (baseline["swaps"], baseline["name"], baseline["pronoun"]) == (60, 33.33, 100)
    assert baseline["swap_probability"]["mean"] == 25
    assert (dual["vs_baseline"]["right"]["difference"], dual["vs_baseline"]["right"]["result"]) == (25, "higher")
    assert systems["baseline_guard"]["runs"] == 2 and "probe" not in systems["baseline_guard"]
    assert "+25.0" in workspace.read_table("probe") and "Baseline, guarded" in workspace.read_table("table_01")
