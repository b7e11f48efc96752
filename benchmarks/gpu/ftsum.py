"""Training FTSum_g at the paper's widths and vocabulary sizes, against an unoptimized loop."""

from collections import Counter
from typing import Any

import numpy as np
import torch

from benchmarks.gpu.epochs import measure_epochs
from benchmarks.gpu.harness import Workload, measure_seconds
from benchmarks.plain_loop import train_plain_loop
from faithsum.annotation.records import HeadlineExample
from faithsum.annotation.settings import FactSettings
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.ftsum.checkpoint import FTSumCheckpoint, FTSumConfig
from faithsum.models.ftsum.settings import FTSumSettings
from faithsum.models.ftsum.vocabulary import Vocabularies, Vocabulary
from faithsum.runtime.hardware import select_device
from faithsum.training.settings import TrainSettings
from faithsum.training.tasks.ftsum import FTSumTask

_EXAMPLE_COUNT, _REFERENCE_EXAMPLE_COUNT, _EPOCH_COUNT, _BATCH_SIZE = 9600, 1600, 3, 32
# Gigaword's mean word counts and fact count, as published with FTSum.
_SENTENCE_WORDS, _HEADLINE_WORDS, _FACT_COUNT, _FACT_WORDS = 31.4, 8.3, 2.7, 6.7
_TOY_SETTINGS = FTSumSettings(embedding_width=8, state_width=8, source_vocabulary=100, target_vocabulary=100)


def build_synthetic_examples(count: int, vocabulary_size: int) -> list[HeadlineExample]:
    """Return examples of Gigaword's lengths, whose words are integers of a log-uniform distribution."""
    generator = np.random.default_rng(0)

    def sample_text(mean_words: float) -> str:
        ranks = vocabulary_size ** generator.random(1 + generator.poisson(mean_words - 1))
        return " ".join(map(str, ranks.astype(int)))

    return [
        HeadlineExample(
            str(index),
            sample_text(_SENTENCE_WORDS),
            sample_text(_HEADLINE_WORDS),
            tuple(sample_text(_FACT_WORDS) for _ in range(generator.poisson(_FACT_COUNT))),
        )
        for index in range(count)
    ]


def _create_task(settings: FTSumSettings) -> FTSumTask:
    config = FTSumConfig(variant="ftsum_g", model=settings, facts=FactSettings(), decode=DecodeSettings())
    sizes = (settings.source_vocabulary, settings.target_vocabulary)
    vocabularies = Vocabularies(*(Vocabulary.from_counts(Counter(map(str, range(size))), size, 1) for size in sizes))
    torch.manual_seed(0)
    return FTSumTask(FTSumCheckpoint.create_untrained(config, vocabularies), [])


def measure_ftsum(workload: Workload) -> dict[str, Any]:
    """Train in steps of 32 with the paper preset's optimizer settings."""
    model_settings = _TOY_SETTINGS if workload.smoke else FTSumSettings()
    examples = build_synthetic_examples(64 if workload.smoke else _EXAMPLE_COUNT, model_settings.target_vocabulary)
    settings = TrainSettings(
        batch_size=_BATCH_SIZE, learning_rate=1e-3, weight_decay=0, clip_value=5, log_every=200, precision="fp32"
    )
    results = measure_epochs(_create_task(model_settings), examples, settings, _EPOCH_COUNT)
    task, reference_examples = _create_task(model_settings), examples[:_REFERENCE_EXAMPLE_COUNT]
    task.module.to(select_device())
    train_plain_loop(task, reference_examples[:_BATCH_SIZE], _BATCH_SIZE)
    reference_rate = len(reference_examples) / measure_seconds(
        lambda: train_plain_loop(task, reference_examples, _BATCH_SIZE)
    )
    speedup = results["examples_per_second"] / reference_rate
    return results | {"plain_loop_examples_per_second": round(reference_rate, 1), "speedup": round(speedup, 1)}
