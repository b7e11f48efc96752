"""`faithsum check`."""

import sys
from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer


def check_file(
    file: Annotated[Path, typer.Argument(help="Rows with a document and its summary, in English.")],
    output: Annotated[Path | None, typer.Option(help="By default, JSON Lines on standard output.")] = None,
    nli_model: Annotated[str | None, typer.Option(help="The NLI model: a hub name or a directory.")] = None,
    ner_model: Annotated[str | None, typer.Option(help="The NER model: a hub name or a directory.")] = None,
    document_column: str | None = None,
    summary_column: str | None = None,
) -> None:
    """Find wrong names, pronouns, numbers, times and locations, and give each summary a risk from 0 to 1."""
    from faithsum.checking.api import UNCHECKABLE_REASONS, Checker, check_rows
    from faithsum.checking.settings import CheckSettings
    from faithsum.cli.row_command import RowCommand, run_row_command
    from faithsum.corpus.columns import ColumnRequirements

    options = {"nli_model": nli_model, "ner_model": ner_model}
    settings = CheckSettings.model_validate({name: value for name, value in options.items() if value is not None})
    columns = {"document": document_column, "summary": summary_column}
    note_counts = Counter[str]()

    def compute_results(rows: Iterator[dict[str, Any]]) -> Generator[dict[str, Any], None, None]:
        for row in check_rows(rows, Counter(), Checker(settings)):
            yield {name: value for name, value in row.items() if name not in columns}

    command = RowCommand(
        "check",
        ColumnRequirements(["document", "summary"], explicit_columns=columns),
        compute_results,
        lambda result: note_counts.update(filter(None, [result["check_note"]])),
        settings,
        [settings.nli_model, settings.ner_model],
    )
    run_row_command(command, file, output or Path("-"))
    for note, count in note_counts.items():
        reason = UNCHECKABLE_REASONS.get(note)
        consequence = f"not checked, as {reason}" if reason else "given a risk of 0"
        print(f"{note}: {count} of the rows, {consequence}. See the column check_note.", file=sys.stderr)
