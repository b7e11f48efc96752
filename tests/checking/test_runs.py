from faithsum.checking.records import Check
from faithsum.checking.runs import check_runs, write_checks
from faithsum.checking.settings import CheckSettings
from faithsum.corpus.records import Example, Summary
from faithsum.runtime.cluster import ClusterSettings
from faithsum.runtime.sharding import Job
from faithsum.storage.artifacts import read_records, write_records


def test_check_runs_covers_references_and_runs_and_counts_notes(tmp_path, monkeypatch, models):
    monkeypatch.setattr("faithsum.checking.checker.open_models", lambda settings: models)
    write_records(
        tmp_path / "test", Example, [Example(example_id, "Brandt won in Lisbon.", "Brandt won.") for example_id in "ab"]
    )
    runs = {"good": ["Brandt won in Lisbon.", ""], "bad": ["Brandt won in Oslo.", "Brandt won."]}
    for run, texts in runs.items():
        write_records(
            tmp_path / run,
            Summary,
            [Summary(example_id, text, False) for example_id, text in zip("ab", texts, strict=True)],
        )

    run_directories = {run: tmp_path / run for run in runs}
    checks = check_runs(Job(tmp_path, ClusterSettings()), CheckSettings(), tmp_path / "test", run_directories)
    counts = write_checks(tmp_path / "checks", checks)

    records = list(read_records(tmp_path / "checks", Check))
    assert [(check.id, check.run) for check in records] == [
        (example_id, run) for example_id in "ab" for run in ("reference", *runs)
    ]
    assert [(check.id, check.run, finding.text) for check in records for finding in check.findings] == [
        ("a", "bad", "Oslo")
    ]
    assert counts == {"reference": {}, "good": {"empty_summary": 1}, "bad": {}}
