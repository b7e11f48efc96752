"""`python -m benchmarks.full_size --data DIRECTORY`: the whole pipeline on a test split of the real size."""

import sys
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.full_size.usage import format_usages, measure_repro
from benchmarks.full_size.workspace import WORK_LIMITS, create_workspace
from benchmarks.harness import run_in_subprocess

MAX_MEMORY_BYTES = 8_000_000_000
MAX_PAGE_BYTES = 15_000_000


def main(
    data: Annotated[Path, typer.Option(help="The directory of real corpora. See docs/performance.md.")],
    rows: Annotated[int, typer.Option(min=1, help="Test rows. CNN/DailyMail has 11,490.")] = 11_490,
    limit_work: Annotated[bool, typer.Option(help="Give the models only the start of each article.")] = True,
    output_directory: Annotated[Path | None, typer.Option(help="A new directory that keeps the workspace.")] = None,
) -> None:
    """Run `dvc repro` with tiny models, print each stage's usage, and fail if a limit is exceeded."""
    with nullcontext(output_directory) if output_directory else TemporaryDirectory() as directory:
        # A separate process keeps torch out of the measured memory.
        workspace = run_in_subprocess(create_workspace, Path(directory).resolve(), data, rows, limit_work)
        usages = measure_repro(workspace)
        page_bytes = (workspace / "reports" / "index.html").stat().st_size
        cache_bytes = sum(path.stat().st_size for path in workspace.glob("data/.cache/**/*") if path.is_file())
    print(format_usages(usages))
    print(f"\n{rows:,} test rows. index.html: {page_bytes / 1e6:.2f} MB. data/.cache: {cache_bytes / 1e6:.1f} MB.")
    if limit_work:
        print(f"These parameters limited the work on each row: {WORK_LIMITS}")
    failures = [
        f"{usage.stage} used {usage.peak_memory_bytes:,} bytes of memory, and the limit is {MAX_MEMORY_BYTES:,}."
        for usage in usages
        if usage.peak_memory_bytes >= MAX_MEMORY_BYTES
    ]
    if page_bytes >= MAX_PAGE_BYTES:
        failures.append(f"index.html has {page_bytes:,} bytes, and the limit is {MAX_PAGE_BYTES:,}.")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    typer.run(main)
