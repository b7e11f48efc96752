"""Fine-tuning bart-base, with and without Dual AMs, against a tuned `Seq2SeqTrainer`."""

import time
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.gpu.epochs import measure_epochs
from benchmarks.gpu.harness import Workload, synchronize_device
from faithsum.alignment.settings import METHODS, LossSettings
from faithsum.annotation.records import MENTION_ATTRIBUTES
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.seq2seq.loading import load_seq2seq
from faithsum.models.tokenizer import Tokenizer
from faithsum.preprocessing.records import MappedPair
from faithsum.training.settings import TrainSettings
from faithsum.training.tasks.alignment import AlignmentTask
from faithsum.training.tasks.seq2seq import Seq2SeqTask

_ARTICLE_COUNT, _EPOCH_COUNT, _MAX_TARGET_TOKENS = 1600, 4, 142
_SMOKE_SOURCE_TOKENS = 128
# Each preset's batch size, and its steps between logs. The trainer keeps its default of 500.
_LOG_INTERVALS = {16: 100, 8: 20}
# Means over CNN/DailyMail articles annotated by CoreNLP.
_WORDS_PER_TOKEN, _WORDS_PER_SENTENCE, _ENTITIES_PER_TOKEN, _MENTIONS_PER_ENTITY = 0.92, 23, 0.009, 4.8


def build_synthetic_pair(index: int, source: list[int], target: list[int]) -> MappedPair:
    """Give `source` random words, sentences and coreference chains, at the rates of real articles."""
    generator = np.random.default_rng(index)
    word_ends = [end for end in range(2, len(source)) if generator.random() < _WORDS_PER_TOKEN]
    word_count = len(word_ends)
    entity_count = max(2, generator.poisson(_ENTITIES_PER_TOKEN * len(source)))
    entities = np.repeat(np.arange(entity_count), 1 + generator.geometric(1 / (_MENTIONS_PER_ENTITY - 1), entity_count))
    starts = generator.integers(0, word_count - 2, len(entities))
    ends = starts + generator.integers(1, 3, len(entities))
    return MappedPair(
        id=str(index),
        source=tuple(source),
        target=tuple(target),
        word_start_tokens=(1, *word_ends[:-1]),
        word_end_tokens=tuple(word_ends),
        sentence_end_words=(*range(_WORDS_PER_SENTENCE, word_count, _WORDS_PER_SENTENCE), word_count),
        mention_entities=tuple(entities.tolist()),
        mention_start_words=tuple(starts.tolist()),
        mention_end_words=tuple(ends.tolist()),
        mention_head_words=tuple((ends - 1).tolist()),
        mention_attributes=tuple(generator.integers(0, 3, len(MENTION_ATTRIBUTES) * len(entities)).tolist()),
    )


def build_pairs(workload: Workload, checkpoint: str) -> list[MappedPair]:
    """Tokenize the workload's articles for `checkpoint`, and give them synthetic entities."""
    articles = workload.load_articles(_ARTICLE_COUNT, smoke_count=16)
    tokenizer = Tokenizer(checkpoint, _SMOKE_SOURCE_TOKENS) if workload.smoke else Tokenizer(checkpoint)
    sources = tokenizer.tokenize_sources([article.document for article in articles])
    targets = tokenizer.tokenize_targets([article.summary for article in articles], _MAX_TARGET_TOKENS)
    return [
        build_synthetic_pair(index, source.ids, target.ids)
        for index, (source, target) in enumerate(zip(sources, targets, strict=True))
    ]


def create_task(checkpoint: str, variant: str | None) -> Any:
    """Return the baseline's training task, or that of the alignment `variant`."""
    decode = DecodeSettings(max_length=_MAX_TARGET_TOKENS)
    baseline = Seq2SeqTask(load_seq2seq(checkpoint), Tokenizer(checkpoint), decode, [])
    return AlignmentTask(baseline, METHODS[variant], LossSettings(), 0) if variant else baseline


class _EpochTimer(transformers.TrainerCallback):
    def __init__(self) -> None:
        self.timestamps: list[float] = []

    def on_epoch_end(self, *args: Any, **kwargs: Any) -> None:
        synchronize_device()
        self.timestamps.append(time.perf_counter())


def _measure_trainer(workload: Workload, checkpoint: str, pairs: list[MappedPair], batch_size: int) -> float:
    """Return the second epoch's examples per second, in bf16, grouped by length, and without cuDNN attention."""
    on_cuda, model, timer = torch.cuda.is_available(), load_seq2seq(checkpoint), _EpochTimer()
    arguments = transformers.Seq2SeqTrainingArguments(
        str(workload.directory / "trainer"),
        num_train_epochs=2,
        per_device_train_batch_size=batch_size,
        bf16=on_cuda,
        use_cpu=not on_cuda,
        optim="adamw_torch_fused",
        train_sampling_strategy="group_by_length",
        save_strategy="no",
        disable_tqdm=True,
    )
    collator = transformers.DataCollatorForSeq2Seq(Tokenizer(checkpoint).pretrained, model, pad_to_multiple_of=8)
    rows = [{"input_ids": list(pair.source), "labels": list(pair.target)} for pair in pairs]
    transformers.Seq2SeqTrainer(model, arguments, collator, rows, callbacks=[timer]).train()
    return round(len(pairs) / (timer.timestamps[1] - timer.timestamps[0]), 1)


def measure_training(workload: Workload) -> dict[str, Any]:
    """Measure each preset's batch size."""
    checkpoint = workload.create_model("bart-base")
    pairs = build_pairs(workload, checkpoint)
    results: dict[str, Any] = {"mean_source_tokens": round(np.mean([len(pair.source) for pair in pairs]))}
    for batch_size, log_every in _LOG_INTERVALS.items():
        settings = TrainSettings(batch_size=batch_size, log_every=log_every)
        baseline, dual = (
            measure_epochs(create_task(checkpoint, variant), pairs, settings, 2 if workload.smoke else _EPOCH_COUNT)
            for variant in (None, "dual")
        )
        trainer_rate = _measure_trainer(workload, checkpoint, pairs, batch_size)
        results[f"batch_{batch_size}"] = {
            "baseline": baseline,
            "dual": dual,
            "trainer_examples_per_second": trainer_rate,
            "speedup": round(baseline["examples_per_second"] / trainer_rate, 2),
            "dual_to_baseline_time_ratio": round(baseline["examples_per_second"] / dual["examples_per_second"], 2),
        }
    return results
