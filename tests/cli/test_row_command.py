"""The output of `check`, `score`, `summarize` and `facts`, with stubs for the models."""

import json
import signal
import subprocess
import sys
from datetime import datetime
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.styles import PatternFill
from typer.testing import CliRunner

from faithsum.cli import app
from faithsum.cli.journal import Journal, open_journal
from faithsum.corpus.output import write_rows
from faithsum.corpus.rows import read_rows
from faithsum.errors import FaithsumError
from faithsum.guard.records import Edit, GuardedSummary

ROWS = [{"document": f"Text {index}.", "summary": f"Gist {index}.", "reference": "Gist 0."} for index in range(4)]
SUMMAC_SIGNATURE = "faithsum:1|sentences:rules|nli:model@abc"


@pytest.fixture(autouse=True)
def models(monkeypatch, tmp_path):
    """Record the documents that reach a model, which raises `errors[document]` once."""
    state = SimpleNamespace(documents=[], errors={})

    def process_document(document):
        if document in state.errors:
            raise state.errors.pop(document)
        state.documents.append(document)
        return document.upper()

    def check_rows(rows, *_):
        for row in rows:
            finding = {"start": 0, "end": 1, "text": process_document(row["document"]), "kind": "wrong_time"}
            yield {**row, "entity_risk": 0.5, "findings": [finding], "check_note": None}

    def stream_summaries(documents, *_):
        for text in documents:
            summary = process_document(text)
            yield GuardedSummary(summary, text, edits=(Edit(0, len(text), text, summary, "name"),))

    def stream_facts(documents, _):
        return (([process_document(text)], None) for text in documents)

    api = SimpleNamespace(stream_guarded_summaries=stream_summaries, stream_unguarded_summaries=stream_summaries)
    monkeypatch.setitem(sys.modules, "faithsum.api.summarization", api)
    monkeypatch.setitem(sys.modules, "faithsum.api.facts", SimpleNamespace(stream_facts=stream_facts))
    checker_api = SimpleNamespace(UNCHECKABLE_REASONS={}, Checker=id, check_rows=check_rows)
    monkeypatch.setitem(sys.modules, "faithsum.checking.api", checker_api)
    monkeypatch.chdir(tmp_path)
    return state


def run_command(command, input_name, output_name=None, *options):
    required_options = {"summarize": ["--model", "stub"], "score": ["--metrics", "rouge", "--json"]}.get(command, [])
    arguments = [command, input_name, "--output", output_name or input_name, *required_options, *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def read_first_row(name):
    return next(read_rows(name, ["document"]))


def save_workbook(change_workbook):
    workbook = Workbook()
    workbook.active.append(["document", "summary", "date"])
    workbook.active.append(["Text.", "Gist.", datetime(2020, 1, 2)])
    change_workbook(workbook)
    workbook.save("a.xlsx")


@pytest.mark.parametrize("input_name", ["a.xlsx", "b.csv"])
@pytest.mark.parametrize(
    ("change_workbook", "message"),
    [
        (lambda workbook: workbook.create_sheet("Budget").append([0]), "several sheets"),
        (lambda workbook: workbook.active.insert_rows(1), "rows above the header"),
        (lambda workbook: workbook.active.cell(2, 4, "=LEN(A2)"), "a formula in D2"),
        (lambda workbook: setattr(workbook.active["A2"], "fill", PatternFill("solid")), "formatting in A2"),
    ],
)
def test_workbook_with_more_than_a_table_is_not_replaced(tmp_path, models, input_name, change_workbook, message):
    save_workbook(change_workbook)
    write_rows("b.csv", ROWS)
    content = (tmp_path / "a.xlsx").read_bytes()
    with pytest.raises(FaithsumError, match=message):
        run_command("check", input_name, "a.xlsx")
    assert (tmp_path / "a.xlsx").read_bytes() == content and not models.documents


def test_plain_workbook_is_updated_in_place_and_keeps_its_dates():
    save_workbook(lambda workbook: workbook.create_sheet("Empty"))
    run_command("check", "a.xlsx")
    assert list(load_workbook("a.xlsx").active.values)[1][:5] == ("1", "Text.", "Gist.", datetime(2020, 1, 2), 0.5)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "Text."), ("a.json", json.dumps({"year": 1, "data": ROWS})), ("a.csv", "News\nid,document\n1,Text.")],
)
def test_input_with_other_content_is_not_replaced_through_a_link(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    (tmp_path / f"link-{name}").symlink_to(name)
    with pytest.raises(FaithsumError, match="would delete"):
        run_command("summarize", name, f"link-{name}")
    assert (tmp_path / name).read_text() == content


@pytest.mark.parametrize(
    ("output_name", "last_row"), [("-", "{"), ("b.xlsx", json.dumps(ROWS[0] | {"x": "x" * 40_000}))], ids="ab"
)
def test_all_input_is_validated_before_any_computation(tmp_path, models, output_name, last_row):
    (tmp_path / "a.jsonl").write_text(f"{json.dumps(ROWS[0])}\n" * 100 + last_row)
    with pytest.raises(FaithsumError, match="101"):
        run_command("check", "a.jsonl", output_name)
    assert not models.documents and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("command", ["check", "summarize", "facts"])
def test_interrupted_command_resumes_from_private_results(tmp_path, models, command):
    write_rows("a.csv", ROWS)
    models.errors["Text 2."] = KeyboardInterrupt()
    result = run_command(command, "a.csv", "b.csv")
    assert result.exit_code == 130 and result.stderr.startswith("Interrupted. 2 results are saved")
    (directory,) = tmp_path.glob(".*")
    assert not any(path.stat().st_mode & 0o077 for path in (directory, *directory.iterdir()))
    run_command(command, "a.csv", "b.csv")
    assert models.documents == [row["document"] for row in ROWS]
    run_command(command, "a.csv", "c.csv")
    assert (tmp_path / "b.csv").read_bytes() == (tmp_path / "c.csv").read_bytes()
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(("change", "expected_count"), [("text", 3), ("option", 4), ("weights", 4), ("format", 2)])
def test_saved_results_apply_only_to_the_same_text_and_settings(tmp_path, models, change, expected_count):
    write_rows("a.csv", ROWS)
    (tmp_path / "stub").mkdir()
    models.errors["Text 2."] = FaithsumError("Out of memory.")
    with pytest.raises(FaithsumError):
        run_command("summarize", "a.csv", "b.xlsx")
    models.documents.clear()
    if change == "text":
        write_rows("a.csv", [ROWS[0] | {"document": "Edited."}, *ROWS[1:]])
    if change == "weights":
        (tmp_path / "stub" / "model.safetensors").touch()
    run_command("summarize", "a.csv", "b.csv", *["--no-guard"] * (change == "option"))
    assert len(models.documents) == expected_count


KILLED_SCORE_SCRIPT = """
import os
from itertools import islice
from faithsum.cli import main
from faithsum.scoring import api

def score_until_killed(*arguments, score_rows=api.score_rows, **options):
    yield from islice(score_rows(*arguments, **options), 2)
    os.kill(os.getpid(), 9)

api.score_rows = score_until_killed
main()
"""


def test_killed_score_resumes_with_the_means_and_counts_of_all_rows(caplog):
    write_rows("a.csv", [ROWS[0] | {"summary": ""}, *ROWS])
    arguments = ["score", "a.csv", "--metrics", "rouge", "--output", "b.csv"]
    assert subprocess.run([sys.executable, "-c", KILLED_SCORE_SCRIPT, *arguments]).returncode == -signal.SIGKILL
    with caplog.at_level("INFO", "faithsum"):
        means = json.loads(run_command("score", "a.csv", "b.csv").stdout)
    assert "2 of 5 rows" in caplog.text
    assert (means["rouge1"], means["counts"]) == ((0 + 100 + 3 * 50) / 5, {"empty_summary": 1})


@given(st.lists(st.text(), min_size=1, max_size=5), st.integers(0, 200))
def test_truncated_journal_keeps_its_complete_lines(tmp_path_factory, texts, size):
    path = tmp_path_factory.getbasetemp() / "journal"
    with path.open("w+b") as file:
        journal = Journal(file)
        for index, text in enumerate(texts):
            journal.append_result(str(index), {"text": text})
    path.write_bytes(content := path.read_bytes()[:size])
    with path.open("a+b") as file:
        journal = Journal(file)
        journal.append_result("last", {"text": "last"})
        actual = [journal.read_result(key)["text"] for key in sorted(journal.get_keys())]
    assert actual == [*texts[: content.count(b"\n")], "last"]


def test_concurrent_command_on_one_output_is_rejected(tmp_path):
    write_rows("a.csv", ROWS)
    with open_journal(tmp_path / "b.csv", "check"), pytest.raises(FaithsumError, match="Another `faithsum check`"):
        run_command("check", "a.csv", "b.csv")


@pytest.mark.parametrize("command", ["check", "score", "summarize", "facts"])
def test_user_columns_with_result_names_are_kept(command):
    names = "findings check_note unsupported unguarded edits signature original_summary original_findings facts"
    user_values = {name: f"my {name}" for name in names.split()} | {"entity_risk": 7, "rouge1": 8, "summac_zs": 9}
    write_rows("a.jsonl", [ROWS[1] | user_values])
    for _ in range(2):
        run_command(command, "a.jsonl")
        row = read_first_row("a.jsonl")
        for name, value in (user_values | {"summary": "Gist 1."}).items():
            assert any(name in column and row[column] == value for column in row), name


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx", "parquet"])
@pytest.mark.parametrize("command", ["check", "score", "facts"])
def test_command_is_idempotent_on_its_output(command, extension):
    name = f"a.{extension}"
    write_rows(name, [{"Copy": "Text.", "summary": "Gist.", "reference": "Gist.", "findings": "mine"}])
    run_command(command, name, name, "--document-column", "Copy")
    expected = read_first_row(name)
    run_command(command, name, name, "--document-column", "Copy")
    assert read_first_row(name) == expected


def test_score_keeps_the_other_metric_with_its_signature():
    write_rows("a.jsonl", [ROWS[0] | {"summac_zs": 0.25, "signature": SUMMAC_SIGNATURE}])
    for _ in range(2):
        run_command("score", "a.jsonl")
        row = read_first_row("a.jsonl")
        assert (row["summac_zs"], row["summac_signature"], row["rouge1"]) == (0.25, SUMMAC_SIGNATURE, 100)
        assert "|nli:" not in row["signature"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_new_summary_has_no_results_of_the_old_summary(name):
    write_rows(name, [ROWS[0] | {"summac_zs": 0.25, "signature": SUMMAC_SIGNATURE}])
    for command in ("score", "check", "summarize"):
        run_command(command, name)
    row, input_names = read_first_row(name), {"id", "document", "reference", "original_summary"}
    assert row.keys() - input_names == {"summary", "unguarded", "edits", "findings", "unsupported", "check_note"}
    expected_edits = [{"start": 0, "end": 7, "text": "Text 0.", "replacement": "TEXT 0.", "reason": "name"}]
    assert row["edits"] in (expected_edits, json.dumps(expected_edits)) and row["unguarded"] == "Text 0."
    run_command("summarize", name, name, "--no-guard")
    assert read_first_row(name).keys() - input_names == {"original_summary_2", "summary", "check_note"}


def test_results_of_another_summary_column_are_removed():
    write_rows("a.jsonl", [ROWS[0] | {"second": "Other."}])
    run_command("score", "a.jsonl")
    run_command("check", "a.jsonl", "a.jsonl", "--summary-column", "second")
    row = read_first_row("a.jsonl")
    assert (row["summary"], row["original_summary"]) == ("Other.", "Gist 0.")
    assert not {"rouge1", "signature"} & row.keys()
