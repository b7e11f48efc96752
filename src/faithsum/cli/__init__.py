"""The `faithsum` command. Each subcommand imports its libraries only when it runs."""

from collections.abc import Callable

import typer

from faithsum.cli.check import check_file
from faithsum.cli.facts import extract_file_facts
from faithsum.cli.fetch import fetch_workspace_resources
from faithsum.cli.fit_conv import fit_conv
from faithsum.cli.init import init_workspace
from faithsum.cli.score import score_file
from faithsum.cli.summarize import summarize_file
from faithsum.errors import report_interrupts, report_user_errors
from faithsum.runtime.hardware import raise_gc_thresholds
from faithsum.runtime.logs import configure_logging

app = typer.Typer(
    help="Train summarizers that don't mix up who did what, and prove it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "init": init_workspace,
    "summarize": summarize_file,
    "score": score_file,
    "check": check_file,
    "facts": extract_file_facts,
    "fetch": fetch_workspace_resources,
    "fit-conv": fit_conv,
}
for name, command in _COMMANDS.items():
    app.command(name)(report_interrupts()(command))  # Typer would exit on Ctrl-C without a message.


def main() -> None:
    """Run the command line, and report user errors without a traceback."""
    raise_gc_thresholds()
    configure_logging()
    with report_user_errors():
        app()
