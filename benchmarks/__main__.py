"""`python -m benchmarks --data DIRECTORY`: the CPU benchmarks."""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import BenchmarkRun, measure_row
from faithsum.storage.artifacts import read_json, write_json

# The module that defines each row, as a constant with the row's name in upper case.
ROW_MODULES = {
    "fine_tuning": "training",
    "beam_base": "decoding",
    "beam_large": "decoding",
    "summac": "scoring",
    "rouge": "scoring",
    "annotation": "corenlp",
    "facts": "corenlp",
    "ftsum": "headlines",
    "matrix_products": "machine",
}


def main(
    data: Annotated[Path, typer.Option(help="The directory of real corpora. See docs/performance.md.")],
    row: Annotated[list[str] | None, typer.Option(help=f"Default: all of {', '.join(ROW_MODULES)}.")] = None,
    repeats: Annotated[int, typer.Option(min=1)] = 3,
    part: Annotated[int, typer.Option(help="The index of the data slice. Tuning used 0.", min=0)] = 1,
    output: Annotated[Path, typer.Option(help="A JSON file to update.")] = Path("benchmarks/results.json"),
) -> None:
    """Time faithsum and each reference implementation in turn, and check that their outputs agree."""
    if unknown_rows := set(row or ()) - set(ROW_MODULES):
        raise typer.BadParameter(f"Unknown row {', '.join(unknown_rows)}. Choose from {', '.join(ROW_MODULES)}.")
    results = read_json(output) if output.exists() else {}
    for name in row or ROW_MODULES:
        definition = getattr(import_module(f"benchmarks.{ROW_MODULES[name]}"), name.upper())
        results[name] = measure_row(definition, BenchmarkRun(data, repeats, part))
        write_json(output, results)
        print(name, json.dumps(results[name]), flush=True)
    if disagreeing_rows := [name for name in row or ROW_MODULES if not results[name]["agrees"]]:
        sys.exit(f"The outputs disagree in: {', '.join(disagreeing_rows)}.")


if __name__ == "__main__":
    typer.run(main)
