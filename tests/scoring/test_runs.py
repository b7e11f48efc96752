import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from faithsum.corpus.records import REFERENCE, Example, Summary
from faithsum.errors import FaithsumError
from faithsum.models.nli.classifier import NLIClassifier
from faithsum.runtime.cluster import ClusterSettings
from faithsum.scoring.api import score
from faithsum.scoring.records import Score
from faithsum.storage.artifacts import read_json, read_records, write_records
from faithsum.workspace.layout import COUNTS_FILE, NLI_CACHE, Layout, Run

STAGE_PATH = Path(__file__).parents[2] / "stages" / "score.py"
LAYOUT = Layout("news")
EXAMPLES = [Example(f"e{index}", f"Ann won {index} cups. Bob won none.", f"Ann won {index}.") for index in range(6)]
SUMMARIES = {
    "copy": [example.summary for example in EXAMPLES],
    "other": ["", *(f"Bob won {index}." for index in range(5))],
}


@pytest.fixture
def run_score_stage(tiny_settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_records(LAYOUT.corpus / "test", Example, EXAMPLES)
    for run, texts in SUMMARIES.items():
        rows = [Summary(example.id, text, False) for example, text in zip(EXAMPLES, texts, strict=True)]
        write_records(LAYOUT.get_summary_directory(run), Summary, rows)
    main = runpy.run_path(str(STAGE_PATH))["main"]

    def run_main(**cluster_options):
        runs = [Run(name, name, None) for name in SUMMARIES]
        main(
            SimpleNamespace(score=tiny_settings, cluster=ClusterSettings(**cluster_options), list_runs=lambda _: runs),
            "news",
        )
        return list(read_records(LAYOUT.scores, Score))

    return run_main


def test_stage_scores_references_and_every_run(run_score_stage, tiny_settings, classified_pairs):
    scores = run_score_stage()
    assert len(classified_pairs) == len(set(classified_pairs))
    assert [(record.id, record.run) for record in scores] == [
        (example.id, run) for example in EXAMPLES for run in (REFERENCE, *SUMMARIES)
    ]
    assert {record.rouge1 for record in scores if record.run == REFERENCE} == {None}
    api_scores = score(SUMMARIES["other"], SUMMARIES["copy"], [example.document for example in EXAMPLES], tiny_settings)
    for row, record in zip(api_scores.rows, scores[2::3], strict=True):
        assert {key: getattr(record, key) for key in row} == pytest.approx(row, abs=1e-5)
    expected_counts = {REFERENCE: {}, "copy": {}, "other": {"empty_summary": 1}}
    assert read_json(LAYOUT.scores / COUNTS_FILE) == {"signature": api_scores.signature, "runs": expected_counts}


def test_interrupted_stage_resumes_with_identical_scores(run_score_stage, monkeypatch):
    monkeypatch.setattr("faithsum.scoring.runs.compute_summary_chunk_size", lambda plan: 6)
    expected = run_score_stage()
    shutil.rmtree(LAYOUT.scores)
    NLI_CACHE.unlink()
    calls, classify_pairs = [], NLIClassifier.classify_pairs

    def interrupt_second_call(self, pairs):
        calls.append(pairs)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return classify_pairs(self, pairs)

    monkeypatch.setattr(NLIClassifier, "classify_pairs", interrupt_second_call)
    with pytest.raises(KeyboardInterrupt):
        run_score_stage()
    assert not LAYOUT.scores.exists()
    assert run_score_stage() == expected
    assert len(calls) == 4


@pytest.mark.parametrize("examples", [EXAMPLES[::-1], EXAMPLES[:-1]])
def test_stage_rejects_summaries_of_other_articles(run_score_stage, examples):
    write_records(
        LAYOUT.get_summary_directory("other"), Summary, [Summary(example.id, "Text.", False) for example in examples]
    )
    with pytest.raises(FaithsumError, match="other does not"):
        run_score_stage()
