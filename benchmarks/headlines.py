"""Training FTSum_g at the paper's widths, in steps of 32."""

import random
from typing import Any

import torch
from more_itertools import chunked
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.harness import FAITHSUM, BenchmarkRow, BenchmarkRun, read_dataset
from benchmarks.plain_loop import train_plain_loop
from faithsum.annotation.records import HeadlineExample
from faithsum.annotation.settings import FactSettings
from faithsum.corpus.records import Example
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.ftsum.checkpoint import FTSumCheckpoint, FTSumConfig
from faithsum.models.ftsum.settings import FTSumSettings
from faithsum.models.ftsum.vocabulary import build_vocabularies
from faithsum.preprocessing.headlines import open_fact_worker
from faithsum.training.settings import TrainSettings
from faithsum.training.step_runner import StepRunner
from faithsum.training.tasks.ftsum import FTSumTask

_BATCH_SIZE, _STEP_COUNT, _HELD_OUT_COUNT = 32, 12, 64
_CONFIG = FTSumConfig(variant="ftsum_g", model=FTSumSettings(), facts=FactSettings(), decode=DecodeSettings())


def _load_data(run: BenchmarkRun) -> tuple[list[HeadlineExample], list[HeadlineExample], Any]:
    rows = run.read_rows("gigaword/train", _BATCH_SIZE * _STEP_COUNT + _HELD_OUT_COUNT)
    with open_fact_worker(FactSettings(), None) as extract:
        examples = extract([Example(**row) for row in rows])
    corpus = (
        HeadlineExample("", row["document"], row["summary"], ())
        for row in read_dataset(run.data_directory, "gigaword/train")
    )
    return examples[_HELD_OUT_COUNT:], examples[:_HELD_OUT_COUNT], build_vocabularies(corpus, 120_000, 69_000, 1)


def _create_task(vocabularies: Any, validation_examples: list[HeadlineExample]) -> FTSumTask:
    torch.manual_seed(0)
    return FTSumTask(FTSumCheckpoint.create_untrained(_CONFIG, vocabularies), validation_examples)


@torch.no_grad()
def _compute_validation_loss(task: FTSumTask) -> float:
    task.module.eval()
    return round(-task.run_validation(lambda function, items: function(list(items)))[0], 3)


def _train_with_faithsum(run: BenchmarkRun) -> float:
    examples, validation_examples, vocabularies = _load_data(run)
    settings = TrainSettings(batch_size=_BATCH_SIZE, learning_rate=1e-3, weight_decay=0, clip_value=5, max_tokens=8192)
    for timer in run:
        task = _create_task(vocabularies, validation_examples)
        with timer:
            step_runner = StepRunner(task, settings, 0)
            steps = list(chunked(sorted(examples, key=task.count_tokens), _BATCH_SIZE))
            random.Random(0).shuffle(steps)
            for step_index, step in enumerate(steps):
                step_runner.run_step(step_index, step_runner.collate_step(step, 0), 1, diagnose=False)
    loss = _compute_validation_loss(task)
    with FlopCounterMode(display=False) as counter:
        for step in steps:
            task.compute_loss(*step_runner.collate_step(step, 0).micro_batches, diagnose=False)
    run.operation_count = 3 * counter.get_total_flops()
    return loss


def _train_with_plain_loop(run: BenchmarkRun) -> float:
    examples, validation_examples, vocabularies = _load_data(run)
    for timer in run:
        task = _create_task(vocabularies, validation_examples)
        with timer:
            train_plain_loop(task, examples, _BATCH_SIZE)
    return _compute_validation_loss(task)


def _compare_losses(losses: dict[str, float]) -> tuple[bool, dict[str, Any]]:
    agrees = losses[FAITHSUM] <= 1.03 * losses["plain_loop"]
    return agrees, {"sentences": _BATCH_SIZE * _STEP_COUNT, "validation_loss": losses}


FTSUM = BenchmarkRow({FAITHSUM: _train_with_faithsum, "plain_loop": _train_with_plain_loop}, _compare_losses)
