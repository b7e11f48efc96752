import ast
from importlib.resources import files

import pytest

from faithsum.reporting.tables.notation import SYMBOLS
from faithsum.reporting.tables.results import load_published_results

NUMBERED_SECTIONS = [f"table_{table_number:02d}" for table_number in range(1, 16)]
FTSUM_SECTIONS = [f"ftsum_{name}" for name in ("corpus", "facts", "perplexity", "rouge", "summac", "gate")]
# The tables in each section of `shared_workspace`.
EXPECTED_TABLE_COUNTS = {
    **dict.fromkeys([*NUMBERED_SECTIONS, *FTSUM_SECTIONS, "probe"], 1),
    **dict.fromkeys(["table_05", "table_10", "table_14", "ftsum_significance", "training"], 2),
    **dict.fromkeys(["table_11", "ftsum_faithfulness"], 3),
}


def parse_row(markdown, row_title):
    """Return the cells of the first row titled `row_title`, by column header."""
    for block in markdown.split("\n\n"):
        header, *lines = [line.strip("| ").split(" | ") for line in block.strip().splitlines()]
        for line in lines:
            if line[0] == row_title:
                return dict(zip(header, line, strict=True))
    raise AssertionError(f"No row has the title {row_title!r}.")


def test_tables_show_measured_and_published_values(shared_workspace):
    rouge = shared_workspace.read_table("table_01")
    # 31 + the mean of n % 7 over 40 articles, less 5 for each of 5 errors.
    assert parse_row(rouge, "Dual AMs")["R-1"].startswith("33.25 (")
    assert parse_row(rouge, "Dual AMs")["R-1 (published)"] == "42.81"
    assert parse_row(rouge, "FactPEGASUS")["R-1"] != "–"
    assert parse_row(rouge, "ERPGN")["R-1"] == "–"
    summac = parse_row(shared_workspace.read_table("table_12"), "Baseline")
    assert (summac["ZS μ"], summac["ZS σ"], summac["ZS μ (published)"]) == ("55.0", "0.253", "72.5")
    assert parse_row(shared_workspace.read_table("table_08"), "Train")["Used"] == "1,150"
    assert parse_row(shared_workspace.read_table("table_10"), "Minimum length")["Value"] == "0"
    test = parse_row(shared_workspace.read_table("table_14"), "SummaC-Conv (%): E-Ref AM")
    assert (test["At 0.05"], test["p"]) == ("no difference", "1.000")
    gate = parse_row(shared_workspace.read_table("ftsum_gate"), "FTSum-g")
    assert (gate["Gate ratio"], gate["Copy ratio"], gate["Gate (published)"]) == ("1.50", "2.00", "0.415")


def test_human_column_has_a_placeholder_without_labels(shared_workspace):
    row = parse_row(shared_workspace.read_table("table_05"), "Entity intrinsic")
    assert row.pop("All systems (human)") == "no labels"
    assert all(title.endswith(("(automatic)", "(published)")) for title in list(row)[1:])
    assert parse_row(shared_workspace.read_table("table_05"), "Event")["Baseline (automatic)"] == "–"


def test_exactly_the_embedded_sample_tables_have_the_caveat(shared_workspace):
    tables_by_section = {
        path.stem: path.read_text("utf-8").split("\n## ")[1:]
        for path in (shared_workspace.root / "reports/tables").iterdir()
    }
    assert {name: len(tables) for name, tables in tables_by_section.items()} == EXPECTED_TABLE_COUNTS
    tables = [table for section_tables in tables_by_section.values() for table in section_tables]
    sample_tables = [table for table in tables if table.startswith(("CNN", "Gigaword"))]
    assert len(sample_tables) == 25  # The other_counts are Table 7 and the 8 tables of XSum, which was not run.
    assert [table for table in tables if "no evidence about the method" in table] == sample_tables


def test_custom_corpus_has_all_tables_and_no_published_columns(make_workspace):
    checkpoint_systems = {"my_model": {"corpus": "news", "model": "model_path"}}
    workspace = make_workspace(["news"], ["wire"], checkpoint_systems=checkpoint_systems)
    for name in NUMBERED_SECTIONS:
        corpus_tables = [table for table in workspace.read_table(name).split("\n## ") if table.startswith("news")]
        assert bool(corpus_tables) == (int(name[-2:]) in (1, 3, 5, 8, 10, 11, 12, 14))
        assert not [table for table in corpus_tables if "(published)" in table or "model-written" in table]
        assert name in ("table_08", "table_10") or all("my_model" in table for table in corpus_tables)
    published_row = parse_row(workspace.read_table("table_02"), "Baseline")
    assert list(published_row.values()) == ["Baseline", "41.80", "18.99", "33.90"]
    assert "Perplexity (published)" not in parse_row(workspace.read_table("ftsum_perplexity"), "FTSum-g")


def test_tables_report_disabled_checker_and_summac(make_workspace):
    workspace = make_workspace(["news"], variants=[], has_checks=False, has_summac=False)
    assert "The checker was off" in workspace.read_table("table_05")
    assert "Baseline (automatic)" in parse_row(workspace.read_table("table_11"), "Broken sentence")
    assert parse_row(workspace.read_table("table_11"), "Total")["Baseline (automatic)"] == "–"
    assert "SummaC was not computed" in workspace.read_table("table_03")
    assert "Entity errors were not counted." in (workspace.root / "reports/index.html").read_text("utf-8")


def test_tables_show_published_values_without_corpora(make_workspace):
    workspace = make_workspace()
    assert all("| --- |" in workspace.read_table(name) for name in NUMBERED_SECTIONS)
    assert "None" not in "".join(map(workspace.read_table, NUMBERED_SECTIONS))


@pytest.mark.parametrize("corpus", ["cnndm", "xsum"])
@pytest.mark.parametrize("table", ["errors", "errors_and_broken"])
def test_published_error_counts_sum_to_their_totals(corpus, table):
    rows = list(load_published_results()[corpus][table].values())[1:]
    for intrinsic, extrinsic, entity, *other_counts, subtotal, total in zip(*rows, strict=True):
        assert (intrinsic + extrinsic, sum(other_counts), entity + subtotal) == (entity, subtotal, total)


@pytest.mark.parametrize("code_path", sorted({code_path for _, _, code_path in SYMBOLS}))
def test_table_7_code_path_exists(code_path):
    # Parse the source, since a module's layers are attributes only of its instances.
    directory, parts = files("faithsum"), code_path.split(".")
    while (directory / parts[0]).is_dir():
        directory /= parts.pop(0)
    module, name, *members = parts
    tree = ast.parse((directory / f"{module}.py").read_bytes())
    (definition,) = [node for node in tree.body if getattr(node, "name", None) == name]
    assignment_targets = [node for node in ast.walk(definition) if isinstance(getattr(node, "ctx", None), ast.Store)]
    methods = {node.name for node in definition.body if isinstance(node, ast.FunctionDef)}
    assert set(members) <= methods | {ast.unparse(node).removeprefix("self.") for node in assignment_targets}
