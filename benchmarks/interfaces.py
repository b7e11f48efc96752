"""`python -m benchmarks.interfaces DIRECTORY`: each feature as a command and from Python, on one row and on many."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

import faithsum
from benchmarks.harness import read_dataset, run_in_subprocess
from faithsum.scoring.settings import ScoreSettings

_MODEL_NAME = "facebook/bart-base"
_Rows = list[dict[str, str]]


def _get_column(rows: _Rows, name: str) -> list[str]:
    return [row[name] for row in rows]


# Each feature's command arguments, the equivalent Python call, and the row count of the multi-row measurement.
_FEATURES: dict[str, tuple[list[str], Callable[[_Rows], object], int]] = {
    "summarize": (
        ["summarize", "--model", _MODEL_NAME, "--no-guard"],
        lambda rows: faithsum.summarize(_get_column(rows, "document"), _MODEL_NAME, guard=False),
        8,
    ),
    "rouge": (
        ["score", "--metrics", "rouge"],
        lambda rows: faithsum.score(
            _get_column(rows, "summary"), _get_column(rows, "reference"), settings=ScoreSettings(metrics=("rouge",))
        ),
        400,
    ),
    "check": (["check"], lambda rows: faithsum.check(_get_column(rows, "document"), _get_column(rows, "summary")), 4),
    "facts": (["facts"], lambda rows: faithsum.facts(_get_column(rows, "document")), 8),
}


def _measure_seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return round(time.perf_counter() - start, 2)


def _time_command(arguments: list[str], rows: _Rows) -> float:
    with TemporaryDirectory() as directory:
        path = Path(directory, "rows.jsonl")
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        command = [str(Path(sys.executable).with_name("faithsum")), *arguments, str(path)]
        return _measure_seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))


def _time_python_call(feature: str, rows: _Rows) -> float:
    return _measure_seconds(lambda: _FEATURES[feature][1](rows))


def main(data: Path) -> None:
    """Print the seconds that each feature takes in a new process, including imports and model loading."""
    articles = [{**row, "reference": row["summary"]} for row in read_dataset(data, "xsum/validation")[::-1]]
    for feature, (arguments, _, row_count) in _FEATURES.items():
        seconds = {
            "command, 1 row": _time_command(arguments, articles[:1]),
            f"command, {row_count} rows": _time_command(arguments, articles[:row_count]),
            f"Python, {row_count} rows": run_in_subprocess(_time_python_call, feature, articles[:row_count]),
        }
        print(feature, json.dumps(seconds), flush=True)


if __name__ == "__main__":
    typer.run(main)
