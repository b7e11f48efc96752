"""`python -m benchmarks.gpu [--smoke]`."""

import gc
import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

# Each row's module and function.
ROWS = {
    "training": ("training", "measure_training"),
    "decoding": ("decoding", "measure_decoding"),
    "checker": ("checking", "measure_checker"),
    "guard": ("checking", "measure_guard"),
    "ftsum": ("ftsum", "measure_ftsum"),
    "operators": ("operators", "measure_operators"),
}


def main(
    smoke: Annotated[bool, typer.Option("--smoke", help="Use toy sizes, which a CPU can run.")] = False,
    data: Annotated[Path | None, typer.Option(help="A directory of real corpora. Default: synthetic text.")] = None,
    row: Annotated[list[str] | None, typer.Option(help=f"Default: all of {', '.join(ROWS)}.")] = None,
    output: Annotated[Path | None, typer.Option(help="A JSON file for the results.")] = None,
) -> None:
    """Measure GPU throughput against reference implementations, offline, on random weights of the real shapes."""
    if unknown_rows := set(row or ()) - set(ROWS):
        raise typer.BadParameter(f"Unknown row {', '.join(unknown_rows)}. Choose from {', '.join(ROWS)}.")
    os.environ["HF_HUB_OFFLINE"] = "1"
    import torch
    import transformers

    from benchmarks.gpu.harness import Workload
    from faithsum.runtime.hardware import describe_device, raise_gc_thresholds, select_device
    from faithsum.storage.artifacts import write_json

    if not smoke and select_device().type != "cuda":
        sys.exit("No GPU is visible. Pass --smoke to run at toy size on the CPU.")
    raise_gc_thresholds()
    transformers.logging.disable_progress_bar()
    versions = {"torch": torch.__version__, "transformers": transformers.__version__}
    results = {"setup": {"device": describe_device(), "articles": "cnndm" if data else "synthetic", **versions}}
    with TemporaryDirectory() as directory:
        workload = Workload(Path(directory), data, smoke=smoke)
        for name in row or ROWS:
            module_name, function_name = ROWS[name]
            start = time.perf_counter()
            results[name] = getattr(import_module(f"benchmarks.gpu.{module_name}"), function_name)(workload)
            results[name]["benchmark_seconds"] = round(time.perf_counter() - start)
            print(name, json.dumps(results[name]), flush=True)
            if output:
                write_json(output, results)
            gc.collect()
            torch.cuda.empty_cache()


if __name__ == "__main__":
    typer.run(main)
