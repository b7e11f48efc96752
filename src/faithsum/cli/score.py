"""`faithsum score`."""

import json
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer


def score_file(
    file: Annotated[Path, typer.Argument(help="Rows with a summary, and a reference or a document.")],
    metrics: Annotated[
        str | None, typer.Option(help="rouge, summac or both. By default, whichever the columns allow.")
    ] = None,
    nli_model: Annotated[str | None, typer.Option(help="SummaC's model: a hub name or a directory.")] = None,
    conv_weights: Annotated[str | None, typer.Option(help='"published", or a file from fit-conv.')] = None,
    output: Annotated[Path | None, typer.Option(help="Write each row with its scores.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the means as JSON.")] = False,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", "-S", metavar="NAME=VALUE", help="Any other setting, such as precision=fp32."),
    ] = None,
    cache: Annotated[bool, typer.Option(help="Store NLI results in the user's cache for later runs.")] = True,
    summary_column: str | None = None,
    reference_column: str | None = None,
    document_column: str | None = None,
) -> None:
    """Score summaries with ROUGE and SummaC, and print the means."""
    from faithsum.cli.row_command import DETAILS, RowCommand, run_row_command
    from faithsum.corpus.columns import ColumnRequirements
    from faithsum.models.nli.cache import get_user_cache_path
    from faithsum.scoring.api import Totals, score_rows
    from faithsum.scoring.scorer import ScoringResult
    from faithsum.scoring.settings import parse_settings

    options = {"metrics": metrics, "nli_model": nli_model, "conv_weights": conv_weights}
    option_assignments = [f"{name}={value}" for name, value in options.items() if value is not None]
    settings = parse_settings([*(assignments or ()), *option_assignments])
    columns = {"summary": summary_column, "reference": reference_column, "document": document_column}
    totals, signatures = Totals(), set[str]()

    def compute_results(rows: Iterator[dict[str, Any]]) -> Generator[dict[str, Any], None, None]:
        row_totals = Totals()
        for row in score_rows(rows, row_totals, settings, cache=get_user_cache_path() if cache else None):
            yield {name: value for name, value in row.items() if name not in columns} | {DETAILS: [*row_totals.counts]}
            row_totals.counts.clear()

    def add_result(result: dict[str, Any]) -> None:
        scores = {name: value for name, value in result.items() if name not in ("signature", DETAILS)}
        totals.add_result(ScoringResult(scores, tuple(result[DETAILS])))
        signatures.add(result["signature"])

    requirements = ColumnRequirements(["summary"], ["reference", "document"], columns)
    model_names = [settings.nli_model, settings.conv_weights]
    run_row_command(RowCommand("score", requirements, compute_results, add_result, settings, model_names), file, output)
    # A run that resumed on other hardware may have rows in two precisions.
    totals.signature = " and ".join(sorted(signatures))

    for note, count in totals.counts.items():
        print(f"{note}: {count} of {totals.rows} rows", file=sys.stderr)
    if as_json:
        print(json.dumps({**totals.means, "signature": totals.signature, "rows": totals.rows, "counts": totals.counts}))
        return
    for key, mean in totals.means.items():
        print(f"{key:<22}{'null' if mean is None else f'{mean:.4f}'}")
    print(f"{'signature':<22}{totals.signature}")
