"""The machine's peak throughput on large matrix products."""

from functools import partial
from typing import Any

import torch
from torch import nn

from benchmarks.harness import FAITHSUM, BenchmarkRow, BenchmarkRun
from faithsum.runtime.hardware import PrecisionChoice, count_usable_cores, get_torch_dtype, resolve_precision

_TOKEN_COUNT, _INPUT_WIDTH, _OUTPUT_WIDTH, _PRODUCT_COUNT = 2048, 768, 3072, 50


@torch.inference_mode()
def _measure_gigaflops(precision: PrecisionChoice, run: BenchmarkRun) -> float:
    dtype = get_torch_dtype(resolve_precision(precision))
    layer = nn.Linear(_INPUT_WIDTH, _OUTPUT_WIDTH, dtype=dtype)
    states = torch.randn(_TOKEN_COUNT, _INPUT_WIDTH, dtype=dtype)
    for timer in run:
        with timer:
            for _ in range(_PRODUCT_COUNT):
                layer(states)
    return round(2 * _TOKEN_COUNT * _INPUT_WIDTH * _OUTPUT_WIDTH * _PRODUCT_COUNT / min(run.seconds) / 1e9)


def _describe_machine(outputs: dict[str, float]) -> tuple[bool, dict[str, Any]]:
    machine = {"cores": count_usable_cores(), "precision": resolve_precision("auto")}
    return True, {"gigaflops": outputs, **machine}


MATRIX_PRODUCTS = BenchmarkRow(
    {FAITHSUM: partial(_measure_gigaflops, "auto"), "fp32": partial(_measure_gigaflops, "fp32")}, _describe_machine
)
