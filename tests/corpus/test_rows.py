import gzip
import io
import json
import math
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from faithsum.corpus import files
from faithsum.corpus.files import MAX_SUMMARY_CHARS, MAX_TEXT_CHARS
from faithsum.corpus.formats import json_rows
from faithsum.corpus.rows import read_rows
from faithsum.errors import FaithsumError

REQUIRED_ROLES = ("document", "summary")
ROWS = [
    {"id": "007", "document": 'Zoë said "no"; Ian, her son,\nleft.', "summary": "NA"},
    {"id": "b", "document": "null", "summary": "007"},
]
QUOTED_CELL = '"Zoë said ""no""; Ian, her son,\nleft."'
CSV = f"id,document,summary\n007,{QUOTED_CELL},NA\nb,null,007\n"
JSON_LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.fixture
def read(tmp_path):
    def write_and_read_rows(name, content, required=REQUIRED_ROLES, optional=(), **columns):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_rows(tmp_path / name, required, optional, columns))

    return write_and_read_rows


def build_workbook(**sheets):
    workbook = Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(file := io.BytesIO())
    return file.getvalue()


VALID_FILES = {
    "clean.csv": CSV,
    "bom.CSV": "\ufeff" + CSV,
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "semicolons.csv": f"sep=;\nID;Article;Highlights\n007;{QUOTED_CELL};NA\n;;\nb;null;007\n;;\n",
    "title.csv": f"Summary,,\nSource,Reuters,\n\n{CSV}",
    "spaces.csv": f"id, Text , ABSTRACT\n007, {QUOTED_CELL}, NA\n\nb, null, 007",
    "concatenated.csv": f"id,document,summary,\n007,{QUOTED_CELL},NA,\n\ufeffid,document,summary\nb,null,007\n",
    "trailing-delimiters.csv": f"id,document,summary\n007,{QUOTED_CELL},NA,\nb,null,007,\n",
    "tabs.tsv": f"id\tdocument\tsummary\n007\t{QUOTED_CELL}\tNA\nb\tnull\t007\n",
    "compressed.csv.gz": gzip.compress(CSV.encode()),
    "compressed.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "gaps.jsonl": "\ufeff" + JSON_LINES.replace("}\n", "}\r\n\r\n"),
    "array.json": "\ufeff" + json.dumps(ROWS, indent=2),
    "lines.json": JSON_LINES,
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}, indent=1),
    "pandas.json": json.dumps({key: {"0": ROWS[0][key], "1": ROWS[1][key]} for key in ROWS[0]}),
    "book.xlsx": build_workbook(
        notes=[["Read me"]],
        news=[["Our news"], [], [None, "Id", "Text", "Summary"], [], *([None, *row.values()] for row in ROWS)],
    ),
}


@pytest.mark.parametrize("name", VALID_FILES)
def test_rows_are_independent_of_file_format(read, name):
    assert read(name, VALID_FILES[name]) == ROWS


TABLE = [list(ROWS[0]), list(ROWS[0].values())]
INVALID_FILES = {
    "latin.csv": (CSV.encode("cp1252"), "Save it as UTF-8"),
    "utf16.csv": (CSV.encode("utf-16"), "Save it as UTF-8"),
    "utf16-no-bom.csv": ("document,summary\na,b\n".encode("utf-16-le"), "Save it as UTF-8"),
    "tie.csv": ("article,text,summary\na,b,c\n", 'several document columns.*--document-column "article"'),
    "unknown.csv": ("Title,Body copy\na,b\n", 'no document column. Found: "Title", "Body copy"'),
    "duplicate.csv": ("document,summary,summary\na,b,c\n", 'two columns called "summary"'),
    "comma.csv": ("document,summary\na,b\nOne, two,c\n", "line 3 has 3 cell"),
    "line-break.csv": ("document,summary\nOne\ntwo,c\n", "line 2 has 1 cell"),
    "unclosed.csv": ('document,summary\na,b\n"One,c\nTwo,d\n', "line 3 has an unescaped or unclosed quote"),
    "empty.csv": ("", "contains no rows"),
    "header.csv": ("document,summary\n", "contains no rows"),
    "broken.jsonl": (JSON_LINES + '{"document": ', "line 3 is not JSON"),
    "other-keys.jsonl": (JSON_LINES + '{"words": "a"}', "line 3 has no"),
    "nested.jsonl": ('{"document": {"a": 1}, "summary": "b"}', "nested values"),
    "surrogate.jsonl": ('{"document": "\\ud83d", "summary": "b"}', "unpaired surrogate"),
    "truncated.json": (json.dumps(ROWS)[:-9], "not valid JSON"),
    "strings.json": ('["a"]', "item 1 is not a JSON object"),
    "lists.json": ('{"document": ["a", "b"], "summary": ["c", "d"]}', "only lists"),
    "splits.json": (json.dumps({"train": ROWS, "test": ROWS}), "several arrays"),
    "truncated.jsonl.gz": (gzip.compress(JSON_LINES.encode())[:-9], "not a valid gzip file"),
    "text.xlsx": (CSV, "not a readable workbook"),
    "sheets.xlsx": (build_workbook(a=TABLE, b=TABLE), 'several sheets.*"a", "b"'),
    "text.parquet": (CSV, "not a valid Parquet file"),
    "one.txt": ("Words.", "one document, and so has no summary"),
    "news.xls": ("", "extension .xls. Save it as .xlsx"),
    "shifted.csv": ("document,summary,note\nRome, Italy,Rain,\n", "line 2 has 4 cell"),
    "shifted-number.csv": ("document,summary,note\n2,000 left,Many left,\na,b,\n", "line 2 has 4 cell"),
    "renamed-key.jsonl": (JSON_LINES + '{"body": "a", "summary": "b"}', 'line 3 has no "document"'),
    "null-key.jsonl": (JSON_LINES + '{"document": null, "text": "a", "summary": "b"}', 'line 3 has no "document"'),
    "formula.xlsx": (build_workbook(a=[TABLE[0], ["1", "a", "=B2"]]), "row 2.*=B2.*no saved value"),
    "error-code.xlsx": (build_workbook(a=[TABLE[0], ["1", "a", "#REF!"]]), "row 2.*#REF!"),
    "two-arrays.json": (json.dumps(ROWS) * 2, "text follows the array"),
    "no-comma.json": (json.dumps(ROWS).replace("}, {", "} {"), "after item 1"),
    "long-summary.csv": (f"document,summary\na,{'x' * (MAX_SUMMARY_CHARS + 1)}", "limit of a summary is 100,000"),
    "news.docx": ("", "Use .csv"),
}


@pytest.mark.parametrize("name", INVALID_FILES)
def test_error_names_the_file_and_the_cause(read, name):
    content, message = INVALID_FILES[name]
    with pytest.raises(FaithsumError, match=f"{name}.*{message}"):
        read(name, content)


def test_missing_file_raises_before_iteration(tmp_path):
    with pytest.raises(FaithsumError, match="does not exist"):
        read_rows(tmp_path / "none.csv", REQUIRED_ROLES)


def test_data_row_with_a_default_column_name_is_not_the_header(read):
    with pytest.raises(FaithsumError, match='Found: "Body copy", "Kind"'):
        read("a.csv", "Body copy,Kind\nOne.,article\nTwo.,video\n", ["document"])
    rows = read("b.csv", "Source,Reuters\nText,Kind\nOne.,article\n", ["document"])
    assert rows == [{"id": "1", "document": "One.", "Kind": "article"}]


def test_tsv_without_quoting_keeps_its_quotation_marks(read):
    rows = read("a.tsv", 'document\tsummary\n"No," she said.\tOne\n"Unclosed\tTwo\n')
    assert [row["document"] for row in rows] == ['"No," she said.', '"Unclosed']


def test_canonical_name_has_priority_and_other_columns_are_unchanged(read):
    record = {"text": "a", "Document": "b", "document": "c", "summary": ["d.", "e."], "tags": [1], "id": 0}
    assert read("a.jsonl", json.dumps(record)) == [record | {"summary": "d.\ne."}]


def test_explicit_column_overrides_and_preserves_the_canonical_column(read):
    rows = read("a.csv", "text,summary,My line\na,b,c\n", summary="my line")
    assert rows == [{"id": "1", "document": "a", "summary": "c", "original_summary": "b"}]


def test_scoring_roles_map_highlights_to_reference_and_prediction_to_summary(read, caplog):
    roles = (["summary"], ["document", "reference"])
    expected = [{"id": "1", "summary": "b", "reference": "a"}]
    assert read("a.csv", "Highlights,Prediction\na,b\n", *roles) == expected
    assert read("b.csv", "summary,generated\na,b\n", *roles, summary="generated") == expected
    assert not caplog.records
    assert read("c.csv", "summary,generated\na,b\n", *roles)[0]["summary"] == "a"
    assert '--summary-column "generated"' in caplog.text
    with pytest.raises(FaithsumError, match="no summary column"):
        read("d.csv", "article,highlights\na,b\n", *roles)


def test_missing_id_defaults_to_row_number(read):
    assert [row["id"] for row in read("a.csv", "id,text,summary\nx,a,b\n\n,c,d\n")] == ["x", "2"]


def test_text_files_and_standard_input_are_one_document(read, monkeypatch):
    content = "\ufeffZoë left.\r\n\r\nIan stayed.\r\n".encode()
    expected = [{"id": "1", "document": "Zoë left.\n\nIan stayed."}]
    assert read("a.txt", content, ["document"]) == read("a.md", content, ["document"]) == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content), encoding="ascii"))
    assert list(read_rows(Path("-"), ["document"])) == expected


@pytest.mark.parametrize(
    ("name", "template"), [("a.csv", "document\n%s\n"), ("a.jsonl", '{"document": "%s"}'), ("a.txt", "%s")]
)
def test_document_length_limit_is_exact(read, name, template):
    assert len(read(name, template % ("x" * MAX_TEXT_CHARS), ["document"])[0]["document"]) == MAX_TEXT_CHARS
    with pytest.raises(FaithsumError, match="limit of 2,000,000 characters"):
        read(name, template % ("x" * (MAX_TEXT_CHARS + 1)), ["document"])


@pytest.mark.parametrize(
    ("name", "text"), [("a.jsonl", JSON_LINES * 9000), ("a.json", json.dumps(ROWS * 9000)[:-1])], ids="ab"
)
def test_json_rows_are_streamed(tmp_path, name, text):
    (tmp_path / name).write_text(text + "broken")
    rows = read_rows(tmp_path / name, REQUIRED_ROLES)
    assert next(rows) == ROWS[0]
    with pytest.raises(FaithsumError, match="JSON"):
        list(rows)


def test_importing_the_readers_loads_no_large_library():
    code = "import sys, faithsum.corpus.rows, faithsum.corpus.output; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "pyarrow", "datasets", "openpyxl", "numpy"} & set(module_names)


def test_quotation_marks_on_different_tsv_lines_do_not_merge_rows(read):
    rows = read("a.tsv", 'document\tsummary\n"Go on, he said.\tOne\nPlain\tTwo\nIt was 12"\tThree\n')
    assert [row["document"] for row in rows] == ['"Go on, he said.', "Plain", 'It was 12"']


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "summary,reference\na,b\nc\n"), ("a.jsonl", '{"summary": "a", "reference": "b"}\n{"summary": "c"}')],
)
def test_row_without_the_reference_that_other_rows_have_is_rejected(read, name, content):
    with pytest.raises(FaithsumError, match=r'line \d has (1 cell|no "reference")'):
        read(name, content, ["summary"], ["reference"])


def test_displaced_column_does_not_overwrite_another_column(read):
    (row,) = read("a.csv", "text,summary,original_summary,mine\na,b,c,d\n", summary="mine")
    assert (row["summary"], row["original_summary"], row["original_summary_2"]) == ("d", "c", "b")


def test_one_line_json_wrapper_has_no_line_limit(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_CHARS", 50)
    assert read("a.json", json.dumps({"data": ROWS})) == ROWS


def test_json_array_may_contain_nan_and_large_integers(read):
    (row,) = read("a.json", '[{"document": "NaN", "summary": NaN, "size": Infinity, "id": 36893488147419103232}]')
    assert row == {"id": 2**65, "document": "NaN", "summary": "", "size": math.inf}


@given(st.lists(st.text('a"\\],} é\n'), min_size=1), st.integers(1, 20), st.sampled_from([None, 2]))
def test_json_array_is_independent_of_read_size(tmp_path_factory, documents, read_size, indent):
    path = tmp_path_factory.getbasetemp() / "array.json"
    path.write_text(json.dumps([{"document": document} for document in documents], indent=indent))
    with patch.object(json_rows, "_READ_CHARS", read_size):
        assert [row["document"] for row in read_rows(path, ["document"])] == documents


def test_long_json_item_is_decoded_a_logarithmic_number_of_times(read):
    with (
        patch.object(json.JSONDecoder, "raw_decode", autospec=True, side_effect=json.JSONDecoder.raw_decode) as decode,
        pytest.raises(FaithsumError, match="limit of 2,000,000"),
    ):
        read("a.json", json.dumps([{"document": "x" * 4 * MAX_TEXT_CHARS}]), ["document"])
    assert 0 < decode.call_count < 10


def test_row_of_totals_is_not_scored(read):
    with pytest.raises(FaithsumError, match="line 3 has no text"):
        read("a.csv", "id,summary,reference,views\n1,a,b,5\nSum,,,5\n", ["summary"], ["reference"])
