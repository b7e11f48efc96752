"""The entry point of the stage scripts: logging, parameter loading and error reporting."""

import os
import sys
from collections.abc import Callable

from faithsum.errors import report_user_errors
from faithsum.runtime.logs import configure_logging
from faithsum.workspace.gitignore import ignore_data_paths
from faithsum.workspace.input_links import update_input_links
from faithsum.workspace.parameters import load_parameters


def run_stage(main: Callable[..., None]) -> None:
    """Run a stage, reporting user errors without a traceback.

    Args:
        main: Takes the validated parameters, and the `foreach` or `matrix` values in the name of the DVC stage.
            Command-line arguments replace those values, for running a script without DVC.
    """
    configure_logging()
    with report_user_errors():
        parameters = load_parameters()
        ignore_data_paths(parameters)
        # A directory may have been created since the `inputs` stage treated its name as a hub name.
        update_input_links(parameters)
        main(parameters, *(sys.argv[1:] or _parse_stage_arguments(os.environ.get("DVC_STAGE", ""))))


def _parse_stage_arguments(stage_name: str) -> list[str]:
    """Split a name such as `train_aligned@news-dual-0`. No valid value contains a hyphen."""
    _, separator, suffix = stage_name.rpartition("@")
    return suffix.split("-") if separator else []
