"""Markdown output of tables."""

import re
from collections.abc import Sequence
from pathlib import Path

from faithsum.reporting.tables.table import MEASURED, ReportSection, Table


def _escape_markdown(text: str) -> str:
    # An underscore inside a word starts no emphasis, so names stay readable in the raw file.
    return re.sub(r"[\\|*`\[]|<(?=[A-Za-z/!?])|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


def _format_table(table: Table) -> str:
    titles = [
        column.title if column.source in (MEASURED, "") else f"{column.title} ({column.source})"
        for column in table.columns
    ]
    body = [[title, *(column.get_cell(row) for column in table.columns)] for row, title in table.row_titles.items()]
    lines = [[_escape_markdown(cell) for cell in line] for line in [[table.row_header, *titles], *body]]
    lines.insert(1, ["---", *("---:" if column.source else "---" for column in table.columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def format_markdown(section: ReportSection) -> str:
    """Convert a section to Markdown.

    Args:
        section: The section. Markup in its captions, cells and notes is escaped.

    Returns:
        The content of the section's file.
    """
    blocks = [f"# {section.title}"]
    for table in section.tables:
        blocks.append(f"## {_escape_markdown(table.caption)}")
        if table.caveat:
            blocks.append(f"> {table.caveat}")
        if table.columns:
            blocks.append(_format_table(table))
        blocks.extend(map(_escape_markdown, table.notes))
    blocks.extend(map(_escape_markdown, section.notes))
    return "\n\n".join(blocks) + "\n"


def write_sections(output_directory: Path, sections: Sequence[ReportSection]) -> None:
    """Write each section to `<name>.md`.

    Args:
        output_directory: The directory of the files, which is created if it is missing.
        sections: The sections.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    for section in sections:
        (output_directory / f"{section.name}.md").write_text(format_markdown(section), "utf-8")
