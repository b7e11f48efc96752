"""`faithsum init`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer


def init_workspace(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Created if it does not exist.")],
    preset: Annotated[
        Literal["quick", "paper", "train"] | None,
        typer.Option(help="By default train if there is data, and otherwise quick."),
    ] = None,
    data: Annotated[str | None, typer.Option(help="Documents with summaries: a file, directory or hub name.")] = None,
    headline_data: Annotated[str | None, typer.Option(help="Sentences with headlines, for FTSum.")] = None,
    document_column: str | None = None,
    summary_column: str | None = None,
) -> None:
    """Create a git and DVC workspace in which `dvc repro` runs."""
    from faithsum.workspace import initialization

    initialization.init(
        directory,
        preset=preset,
        data=data,
        headline_data=headline_data,
        document_column=document_column,
        summary_column=summary_column,
    )
    print("The workspace is ready, with its settings in params.yaml. Run:")
    print(f"  cd {shlex.quote(str(directory))} && dvc repro")
