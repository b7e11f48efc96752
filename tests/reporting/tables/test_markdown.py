from faithsum.reporting.tables.markdown import format_markdown
from faithsum.reporting.tables.table import MEASURED, Column, ReportSection, Table


def test_markup_in_cells_is_escaped():
    table = Table("t", "c", {"r": "a|b\n<i>"}, [Column("p", MEASURED, {"r": "< 0.001"})])
    assert format_markdown(ReportSection("s", "s", [table])).endswith("| a\\|b \\<i> | < 0.001 |\n")
