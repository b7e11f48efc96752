"""`faithsum summarize`."""

import sys
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faithsum.runtime.hardware import InferenceChoice

if TYPE_CHECKING:
    from faithsum.guard.records import GuardedSummary

_Columns = dict[str, Any]


def _build_columns(result: "GuardedSummary", guard: bool) -> _Columns:
    guard_columns = {
        "unguarded": result.unguarded,
        "edits": [asdict(edit) for edit in result.edits],
        "findings": [asdict(finding) for finding in result.findings],
        "unsupported": list(result.unsupported),
    }
    return {"summary": result.summary, **(guard_columns if guard else {}), "check_note": result.note}


def _count_result(columns: _Columns, counts: Counter[str]) -> None:
    is_not_english = columns["check_note"] == "not_english"
    counts.update(
        empty=int(not is_not_english and not columns["summary"]),
        unreadable=int(is_not_english and not columns["summary"]),
        not_english=int(is_not_english and bool(columns["summary"])),
    )
    if "unguarded" in columns:
        counts.update(
            summaries=1,
            changed=int(columns["summary"] != columns["unguarded"]),
            suspected=int(bool(columns["findings"] or columns["unsupported"])),
        )


def _print_counts(counts: Counter[str]) -> None:
    messages = {
        "empty": "{empty} of the documents are empty or have only placeholders, so their summaries are empty.",
        "unreadable": "{unreadable} are in a script that the model cannot read, so their summaries are empty.",
        "summaries": "The guard changed {changed} of {summaries} summaries.",
        "suspected": "{suspected} still have suspected errors: see `findings` and `unsupported`.",
        "not_english": "{not_english} are not in English, so the guard could not check them.",
    }
    for key, message in messages.items():
        if counts[key]:
            print(message.format_map(counts), file=sys.stderr)


def summarize_file(
    file: Annotated[Path, typer.Argument(help="Rows with a document, a .txt file, or - for standard input.")],
    model: Annotated[str, typer.Option(help="A hub name or a directory: BART, PEGASUS, T5 or FTSum.")],
    output: Annotated[Path | None, typer.Option(help="By default, JSON Lines on standard output.")] = None,
    guard: Annotated[bool, typer.Option(help="Correct suspected errors, and report those that remain.")] = True,
    nli_model: Annotated[str | None, typer.Option(help="The guard's NLI model: a hub name or a directory.")] = None,
    ner_model: Annotated[str | None, typer.Option(help="The guard's NER model: a hub name or a directory.")] = None,
    quoting_cost: Annotated[
        float | None, typer.Option(help="0 gives fewer entity errors, and more sentences from the article.")
    ] = None,
    precision: Annotated[InferenceChoice, typer.Option(help="auto selects the fastest for the hardware.")] = "auto",
    document_column: str | None = None,
    summary_column: Annotated[str | None, typer.Option(help="The column to keep as `reference`.")] = None,
) -> None:
    """Write each row with a summary of its document. An incoming summary is kept as `reference`."""
    from tqdm import tqdm

    from faithsum.api.summarization import stream_guarded_summaries, stream_unguarded_summaries
    from faithsum.cli.row_command import RowCommand, run_row_command
    from faithsum.corpus.columns import ColumnRequirements
    from faithsum.guard.settings import GuardSettings

    options = {"nli_model": nli_model, "ner_model": ner_model, "quoting_cost": quoting_cost, "precision": precision}
    settings = GuardSettings.from_options({name: value for name, value in options.items() if value is not None})
    columns, counts = {"document": document_column, "summary": summary_column}, Counter[str]()

    def compute_results(rows: Iterator[_Columns]) -> Generator[_Columns, None, None]:
        documents = (row["document"] for row in rows)
        if guard:
            results = stream_guarded_summaries(documents, model, precision, settings)
        else:
            results = stream_unguarded_summaries(documents, model, precision)
        for result in tqdm(results, desc="Summarizing", unit="doc", disable=None):
            yield _build_columns(result, guard)

    command = RowCommand(
        "summarize",
        ColumnRequirements(["document"], ["summary", "reference"], columns),
        compute_results,
        lambda result: _count_result(result, counts),
        (model, guard, precision, settings),
        [model, settings.nli_model, settings.ner_model],
        text_column="summary",
    )
    run_row_command(command, file, output or Path("-"))
    _print_counts(counts)
