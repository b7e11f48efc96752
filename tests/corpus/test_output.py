import csv
import json
import resource
import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl import load_workbook

from faithsum.corpus.output import validate_output_path, write_rows
from faithsum.corpus.rows import read_rows
from faithsum.errors import FaithsumError

TABLE_EXTENSIONS = ["jsonl", "jsonl.gz", "json", "csv", "tsv", "csv.gz", "xlsx", "parquet"]
TEXT_FRAGMENTS = [*"=+-@'\",;|\t\n 1é😀\x0b\u2028", "_x000D_", "_x005F", "NA", "#N/A", "text", "summary"]
TEXTS = st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=6).map("".join)


@pytest.mark.parametrize("extension", TABLE_EXTENSIONS)
@given(pairs=st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4))
@example(pairs=[("'=1+1", "-5"), ("'-5", "@x")])
@example(pairs=[("a\tb\nc\td", "e")])
def test_text_round_trips_in_every_table_format(tmp_path_factory, extension, pairs):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{extension}"
    rows = [
        {"id": f"0{index}", "document": document, "summary": summary} for index, (document, summary) in enumerate(pairs)
    ]
    write_rows(path, rows)
    assert list(read_rows(path, ["document", "summary"])) == rows


@pytest.mark.parametrize("extension", TABLE_EXTENSIONS)
def test_write_rows_is_atomic_and_can_overwrite_its_input(tmp_path, extension):
    path = tmp_path / f"rows.{extension}"
    write_rows(path, ({"document": f"Text {index}."} for index in range(120)))
    path.chmod(0o600)

    def generate_interrupted_rows():
        yield {"document": "New."}
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_rows(path, generate_interrupted_rows())
    write_rows(path, (row | {"summary": "S."} for row in read_rows(path, ["document"])))
    rows = list(read_rows(path, ["document", "summary"]))
    assert rows == [{"id": str(index + 1), "document": f"Text {index}.", "summary": "S."} for index in range(120)]
    assert list(tmp_path.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600


def test_file_size_limit_is_reported_and_leaves_no_file(tmp_path):
    code = "from faithsum.corpus.output import *; write_rows(Path('a.jsonl'), [{'id': 'x' * 9000}])"
    result = subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert "a.jsonl was not written" in result.stderr
    assert not list(tmp_path.iterdir())


def test_spreadsheet_output_escapes_formulas_and_preserves_numbers(tmp_path):
    rows = [{"id": 10**17 + 1, "summary": "=1+1", "score": -0.5, "findings": [{"text": "é"}]}]
    write_rows(tmp_path / "a.csv", rows)
    write_rows(tmp_path / "a.xlsx", rows)
    cells = list(csv.reader((tmp_path / "a.csv").read_text("utf-8").splitlines()))[1]
    assert cells == ["100000000000000001", "'=1+1", "-0.5", '[{"text": "é"}]']
    cells = load_workbook(tmp_path / "a.xlsx").active[2]
    assert [cell.value for cell in cells] == ["100000000000000001", "=1+1", -0.5, '[{"text": "é"}]']
    assert [cell.data_type for cell in cells] == ["s", "s", "n", "s"]


def test_xlsx_cell_over_the_length_limit_is_rejected(tmp_path):
    write_rows(tmp_path / "a.xlsx", [{"document": "x" * 32_767}])
    assert len(next(read_rows(tmp_path / "a.xlsx", ["document"]))["document"]) == 32_767
    with pytest.raises(FaithsumError, match=r'"document" of row 2 is longer.*\.csv'):
        write_rows(tmp_path / "b.xlsx", [{"document": "x"}, {"document": "😀" * 16_384}])
    assert not (tmp_path / "b.xlsx").exists()


def test_parquet_types_are_inferred_from_all_rows(tmp_path):
    early_row = {"id": 1, "document": "a", "score": 1, "findings": [], "meta": {}}
    late_row = {"id": "b", "document": "b", "score": 0.5, "findings": [{"start": 1}], "note": "new"}
    write_rows(tmp_path / "a.parquet", [*[early_row] * 2000, late_row])
    rows = list(read_rows(tmp_path / "a.parquet", ["document"]))
    assert rows[0] == early_row | {"id": "1", "meta": "{}", "note": None}
    assert rows[-1] == late_row | {"meta": None}


def test_standard_output_is_strict_json_lines(capsys):
    write_rows(None, [{"id": 1, "score": float("nan"), "facts": ("a",)}])
    assert json.loads(capsys.readouterr().out) == {"id": 1, "score": None, "facts": ["a"]}


def test_text_output_has_one_summary_per_line(tmp_path):
    write_rows(tmp_path / "a.txt", [{"summary": "One.\nTwo."}, {"summary": ""}, {"summary": "Three."}])
    assert (tmp_path / "a.txt").read_text() == "One. Two.\n\nThree.\n"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.docx", "unsupported extension"),
        ("a.xlsx.gz", "unsupported extension"),
        ("no/a.csv", "not exist"),
        (".", "not a file"),
        ("a.txt", "columns"),
    ],
)
def test_validate_output_path_rejects_invalid_destinations(tmp_path, name, message):
    with pytest.raises(FaithsumError, match=message):
        validate_output_path(tmp_path / name, text_column=None)


@pytest.mark.parametrize(
    ("text", "is_formula"),
    [
        *((text, False) for text in ("- One (of two)\n- Two", "-3 degrees", "@ann won", "+44 20 7946", "'@ann'", "-")),
        *((text, False) for text in ("-1e-3", "- Won 3-1!", "+5%", "\tIndented")),
        *((text, True) for text in ("=A1", "\t=1", "-2+3", "+B2", "@SUM(A1)", "- SUM (1)", "+Sheet2!A1", '+"a"&B2')),
        ("- a b+cmd|' /c x'!A0", True),
    ],
)
def test_csv_escapes_only_formulas(tmp_path, text, is_formula):
    write_rows(path := tmp_path / "a.csv", [{"id": "1", "document": text}])
    with path.open(newline="") as file:
        assert list(csv.reader(file))[1][1] == "'" * is_formula + text
    assert next(read_rows(path, ["document"]))["document"] == text


def test_unpaired_surrogate_is_escaped_on_standard_output(capsys):
    write_rows(None, [{"note": "é\ud83d"}])
    assert capsys.readouterr().out == '{"note": "é\\ud83d"}\n'


def test_parquet_stores_large_integers_and_a_later_float_exactly(tmp_path):
    write_rows(tmp_path / "a.parquet", ({"document": "a", "size": size} for size in [2**60 + 1] * 1024 + [0.5]))
    assert {row["size"] for row in read_rows(tmp_path / "a.parquet", ["document"])} == {str(2**60 + 1), "0.5"}
