"""Time, memory and disk of each stage of one `dvc repro`."""

import contextlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from ruamel.yaml import YAML

from benchmarks.harness import measure_peak_gigabytes

_SAMPLE_INTERVAL_SECONDS = 0.25
_STAGE_START = re.compile(rb"Running stage '([^']+)'")


@dataclass(slots=True)
class StageUsage:
    """The process tree's resource usage from the start of one stage to the start of the next, DVC included."""

    stage: str
    wall_seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_memory_bytes: int = 0
    output_bytes: int = 0


def _measure_descendant_cpu_seconds() -> float:
    """Sum the CPU time of all running and exited descendants of this process."""
    process = psutil.Process()
    process_times = process.cpu_times()
    descendant_seconds = sum(sum(child.cpu_times()[:4]) for child in process.children(recursive=True))
    return process_times.children_user + process_times.children_system + descendant_seconds


def _read_output_bytes(workspace: Path) -> dict[str, int]:
    stages = YAML(typ="safe").load(workspace / "dvc.lock")["stages"]
    return {name: sum(output["size"] for output in stage.get("outs", ())) for name, stage in stages.items()}


def measure_repro(workspace: Path, arguments: Sequence[str] = ()) -> list[StageUsage]:
    """Run `dvc repro`, and sample its process tree four times a second.

    Peak memory is the largest sum of the running processes' individual peaks, so it also covers peaks between samples.

    Args:
        workspace: A faithsum workspace. DVC's output goes to `repro.log` in its parent directory.
        arguments: Further arguments of `dvc repro`.

    Returns:
        The usage of each stage that ran, in order. DVC's start-up counts toward the first.

    Raises:
        RuntimeError: If `dvc repro` fails. The message holds the end of its output.
    """
    log_path = workspace.parent / "repro.log"
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": search_path, "PYTHONUNBUFFERED": "1"}
    usages = [StageUsage("")]
    wall_seconds, cpu_seconds = time.monotonic(), _measure_descendant_cpu_seconds()
    with log_path.open("wb") as log, log_path.open("rb") as log_reader:
        command = [sys.executable, "-m", "dvc", "repro", *arguments]
        dvc = subprocess.Popen(command, cwd=workspace, env=environment, stdout=log, stderr=log)
        while dvc.returncode is None:
            time.sleep(_SAMPLE_INTERVAL_SECONDS)
            dvc.poll()
            usage = usages[-1]
            # A process that exits during a sample invalidates it. The next sample includes its time.
            with contextlib.suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
                usage.peak_memory_bytes = max(usage.peak_memory_bytes, int(measure_peak_gigabytes() * 2**30))
                wall_now, cpu_now = time.monotonic(), _measure_descendant_cpu_seconds()
                usage.wall_seconds += wall_now - wall_seconds
                usage.cpu_seconds += cpu_now - cpu_seconds
                wall_seconds, cpu_seconds = wall_now, cpu_now
            for stage in _STAGE_START.findall(log_reader.read()):
                if usages[-1].stage:
                    usages.append(StageUsage(""))
                usages[-1].stage = stage.decode()
    if dvc.returncode:
        raise RuntimeError(f"`dvc repro` exited with {dvc.returncode}:\n{log_path.read_text(errors='replace')[-3000:]}")
    output_bytes = _read_output_bytes(workspace)
    for usage in usages:
        usage.output_bytes = output_bytes[usage.stage]
    return usages


def format_usages(usages: Sequence[StageUsage]) -> str:
    """Format a Markdown table.

    Args:
        usages: One row each.

    Returns:
        The table, with a last row of totals. Its peak memory is the largest of the stages'.
    """
    total = StageUsage(
        "all",
        sum(usage.wall_seconds for usage in usages),
        sum(usage.cpu_seconds for usage in usages),
        max(usage.peak_memory_bytes for usage in usages),
        sum(usage.output_bytes for usage in usages),
    )
    lines = ["| stage | wall seconds | CPU seconds | peak memory (MB) | output (MB) |", "| --- " * 5 + "|"]
    lines += [
        f"| {usage.stage} | {usage.wall_seconds:,.0f} | {usage.cpu_seconds:,.1f} "
        f"| {usage.peak_memory_bytes / 1e6:,.0f} | {usage.output_bytes / 1e6:,.2f} |"
        for usage in (*usages, total)
    ]
    return "\n".join(lines)
