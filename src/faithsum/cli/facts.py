"""`faithsum facts`."""

import sys
from collections.abc import Generator, Iterator
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer


def extract_file_facts(
    file: Annotated[Path, typer.Argument(help="Rows with a document, a .txt file, or - for standard input.")],
    output: Annotated[Path | None, typer.Option(help="By default, JSON Lines on standard output.")] = None,
    drop_bare_said: Annotated[bool, typer.Option(help='Omit facts such as "dealers said".')] = False,
    document_column: str | None = None,
) -> None:
    """Write each row with the fact descriptions of its English document. Requires Java."""
    from tqdm import tqdm

    from faithsum.annotation.settings import FactSettings
    from faithsum.api.facts import stream_facts
    from faithsum.cli.row_command import DETAILS, RowCommand, run_row_command
    from faithsum.corpus.columns import ColumnRequirements

    settings, row_numbers = FactSettings(drop_bare_said=drop_bare_said), count(1)

    def compute_results(rows: Iterator[dict[str, Any]]) -> Generator[dict[str, Any], None, None]:
        results = stream_facts((row["document"] for row in rows), settings)
        for document_facts, failure in tqdm(results, desc="Facts", unit="doc", disable=None):
            yield {"facts": document_facts, DETAILS: failure}

    def report_failure(result: dict[str, Any]) -> None:
        row_number = next(row_numbers)
        if result[DETAILS]:
            tqdm.write(f"A sentence of row {row_number} has no facts: {result[DETAILS]}.", sys.stderr)

    requirements = ColumnRequirements(["document"], explicit_columns={"document": document_column})
    command = RowCommand("facts", requirements, compute_results, report_failure, settings)
    run_row_command(command, file, output or Path("-"))
