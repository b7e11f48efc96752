"""The `faithsum summarize` command."""

import json

from typer.testing import CliRunner

import faithsum
from faithsum.cli import app


def test_summarize_preserves_order_ids_and_references(tiny_bart, tmp_path):
    rows = [
        {"id": "007", "Article": "Mira Holt opened the bridge. " * 20, "highlights": "NA"},
        {"id": "b", "Article": "", "highlights": "x"},
        {"id": "a", "Article": "Река вышла из берегов.", "highlights": "y"},
    ]
    input_path, output_path = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    input_path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    result = CliRunner().invoke(
        app, ["summarize", str(input_path), "--model", tiny_bart, "--no-guard", "--output", str(output_path)]
    )
    assert "1 of the documents are empty" in result.stderr
    output_rows = [json.loads(line) for line in output_path.read_bytes().splitlines()]
    assert [(row["id"], row["reference"]) for row in output_rows] == [("007", "NA"), ("b", "x"), ("a", "y")]
    assert [row["summary"] for row in output_rows] == faithsum.summarize(
        [row["Article"] for row in rows], tiny_bart, guard=False
    )
    assert [bool(row["summary"]) for row in output_rows] == [True, False, False]
    assert [row["check_note"] for row in output_rows] == [None, "empty_document", "not_english"]


def test_nan_quoting_cost_is_rejected_before_input_is_read():
    result = CliRunner().invoke(app, ["summarize", "absent.csv", "--model", "absent", "--quoting-cost", "nan"])
    assert str(result.exception) == "quoting_cost: Input should be a finite number, not nan."
