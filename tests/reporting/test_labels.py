from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum.corpus.records import Example, Summary
from faithsum.errors import FaithsumError
from faithsum.reporting.categories import ERRORS
from faithsum.reporting.labels import label_key, read_labels
from faithsum.stats.agreement import compute_krippendorff_alpha, compute_observed_agreement
from faithsum.storage.artifacts import read_records, write_records

HEADER = ["corpus", "key", "reviewer", *(category.name for category in ERRORS)]


def write_labels(path, rows, separator=","):
    """Each row is a key, a reviewer and the intrinsic count. The other counts are left blank."""
    lines = [HEADER, *(["cnndm", *map(str, row), *[""] * 9] for row in rows)]
    path.write_text("".join(separator.join(line) + "\r\n" for line in lines), "utf-8-sig")


def write_run_labels(workspace, run, reviewer, intrinsic_count):
    examples = read_records(workspace.root / "data/corpus/cnndm/test", Example)
    summaries = read_records(workspace.root / "data/summaries/cnndm" / run, Summary)
    keys = [label_key(example.document, output.summary) for example, output in zip(examples, summaries, strict=True)]
    name = f"{run}-{reviewer.replace(':', '')}.csv"
    write_labels(workspace.root / "data/labels" / name, [(key, reviewer, intrinsic_count) for key in keys])


def test_reviewers_are_averaged_and_model_labels_are_separate(workspace):
    write_run_labels(workspace, "dual-1", "ana", 0)
    write_run_labels(workspace, "dual-1", "ben", 1)
    write_run_labels(workspace, "baseline-1", "ana", 2)
    write_run_labels(workspace, "dual-1", "Model:judge", 7)
    metrics = workspace.compute_metrics("cnndm")
    dual = metrics["systems"]["dual"]
    assert dual["human"]["per_100"]["intrinsic"] == 50
    assert dual["human"]["vs_baseline"]["difference"] == -150
    assert dual["model_labelled"]["per_100"]["intrinsic"] == 700
    agreement = {"summaries": 10, "observed": 0, "alpha": -0.9}
    assert metrics["labels"]["human"] == {"reviewers": 2, "used": 30, "unmatched": 90, "agreement": agreement}
    workspace.run_stage("report")
    table = workspace.read_table("table_05")
    assert "| Entity intrinsic | 200 | – | 200 | 50 | – | – | – | – | 700 |" in table
    assert "Dual AMs (model-labelled)" in table
    assert "Krippendorff's α is −0.90" in table


def test_label_is_unmatched_after_its_summary_changes(workspace):
    write_run_labels(workspace, "dual-1", "ana", 1)
    directory = workspace.root / "data/summaries/cnndm/dual-1"
    write_records(
        directory, Summary, [replace(row, summary=row.summary + "!") for row in read_records(directory, Summary)]
    )
    metrics = workspace.compute_metrics("cnndm")
    assert "human" not in metrics["systems"]["dual"]
    assert metrics["labels"]["human"]["unmatched"] == 40


def test_label_repeated_in_a_semicolon_file_counts_once(tmp_path):
    write_labels(tmp_path / "export.csv", [("k1", "Zoë", 2)])
    write_labels(tmp_path / "excel.CSV", [("k1", "zoë", 2), ("k2", "zoë", 0)], separator=";")
    labels = read_labels(tmp_path, is_headline_corpus=False)
    assert sorted((label.key, sum(label.counts.values())) for label in labels) == [("k1", 2), ("k2", 0)]
    assert read_labels(tmp_path, is_headline_corpus=True) == []


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("k1", "ana", "-1")], 'label 1: "intrinsic" must be an integer from 0 to 999, got "-1"'),
        ([("k1", "", 1)], 'empty "reviewer"'),
        ([("k1", "ana", 1), ("k1", "ana", 2)], "label 2 and .*label 1 are both by"),
    ],
)
def test_invalid_label_error_names_its_location(tmp_path, rows, message):
    write_labels(tmp_path / "labels.csv", rows)
    with pytest.raises(FaithsumError, match=message):
        read_labels(tmp_path, is_headline_corpus=False)


def test_file_without_label_columns_raises(tmp_path):
    (tmp_path / "news.csv").write_text("title,body\na,b\n")
    with pytest.raises(FaithsumError, match='no "key" column'):
        read_labels(tmp_path, is_headline_corpus=False)


@given(st.text(min_size=1), st.text())
def test_label_key_depends_on_the_document_boundary(document, summary):
    assert label_key(document, summary) != label_key(document[:-1], document[-1] + summary)


def test_agreement_matches_computed_examples():
    # 6 of 8 values agree with their pair. Expected disagreement is 2 * 3 * 5 / (8 * 7), so α = 1 - (2/8) / (30/56).
    units = ["aa", "ab", "bb", "bb"]
    assert compute_observed_agreement(units) == 0.75
    assert compute_krippendorff_alpha(units) == pytest.approx(8 / 15)
    # Of the 6 ordered pairs in "aab" 4 differ, and each has weight 1/2.
    assert compute_observed_agreement(["aab", "bb"]) == pytest.approx(1 - 2 / 5)
    assert compute_krippendorff_alpha(["aa", "aaa"]) is None


@given(st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=4), min_size=1))
def test_alpha_is_1_only_for_full_agreement(units):
    alpha = compute_krippendorff_alpha([*units, [8, 8]])
    assert -1 < alpha <= 1
    assert (alpha == 1) == all(len(set(unit)) == 1 for unit in units)
