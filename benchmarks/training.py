"""Fine-tuning BART-base on XSum articles, in steps of 8. `dual` is faithsum's step with Dual AMs."""

import random
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import torch
from more_itertools import chunked

from benchmarks.harness import FAITHSUM, BenchmarkRow, BenchmarkRun, read_dataset
from benchmarks.operations import count_bart_operations
from faithsum.annotation.entities import create_coreference_processor
from faithsum.annotation.records import Annotation
from faithsum.annotation.settings import AnnotateSettings
from faithsum.corpus.records import Example
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.seq2seq.loading import load_seq2seq
from faithsum.models.tokenizer import Tokenizer
from faithsum.preprocessing.mapping import map_pair
from faithsum.preprocessing.records import MappedPair
from faithsum.runtime.hardware import resolve_precision, select_device
from faithsum.training.settings import TrainSettings
from faithsum.training.step_runner import StepRunner
from faithsum.training.tasks.seq2seq import Seq2SeqTask

_MODEL_NAME, _BATCH_SIZE, _STEP_COUNT = "facebook/bart-base", 8, 3


def _select_examples(run: BenchmarkRun) -> list[Example]:
    """Select batches of similar length at even quantiles, as grouping by length gives on a large corpus."""
    tokenizer, rows = Tokenizer(_MODEL_NAME), run.read_rows("xsum/train", 1000)
    lengths = tokenizer.count_tokens([row["document"] for row in rows])
    sorted_examples = [Example(**rows[index]) for index in sorted(range(len(rows)), key=lengths.__getitem__)]
    starts = [(2 * step_index + 1) * len(rows) // (2 * _STEP_COUNT) for step_index in range(_STEP_COUNT)]
    return [example for start in starts for example in sorted_examples[start:][:_BATCH_SIZE]]


def _build_pairs(examples: list[Example], annotations: list[Annotation] | None = None) -> list[MappedPair]:
    tokenizer = Tokenizer(_MODEL_NAME)
    sources = tokenizer.tokenize_sources([example.document for example in examples])
    targets = tokenizer.tokenize_targets([example.summary for example in examples], 142)
    return list(map(map_pair, annotations or [Annotation(example.id) for example in examples], sources, targets))


def _evaluate_model(model: Any, run: BenchmarkRun, training_pairs: list[MappedPair]) -> dict[str, float]:
    """Compute the validation loss with the same code for every implementation, and count the training tokens."""
    model.eval()
    validation_examples = [Example(**row) for row in read_dataset(run.data_directory, "xsum/validation")[:8]]
    with torch.no_grad():
        losses = [
            model(
                torch.tensor([pair.source], device=model.device),
                labels=torch.tensor([pair.target], device=model.device),
            ).loss.item()
            for pair in _build_pairs(validation_examples)
        ]
    return {
        "validation_loss": round(sum(losses) / len(losses), 3),
        "source_tokens": sum(len(pair.source) for pair in training_pairs),
        "target_tokens": sum(len(pair.target) for pair in training_pairs),
    }


def _train_task(
    run: BenchmarkRun, pairs: list[MappedPair], wrap_task: Callable[[Seq2SeqTask], Any]
) -> dict[str, float]:
    for timer in run:
        baseline = step_runner = None  # Frees the previous repeat's model.
        baseline = Seq2SeqTask(load_seq2seq(_MODEL_NAME), Tokenizer(_MODEL_NAME), DecodeSettings(max_length=62), [])
        with timer:
            step_runner = StepRunner(wrap_task(baseline), TrainSettings(batch_size=_BATCH_SIZE), 0)
            for step_index, step in enumerate(chunked(pairs, _BATCH_SIZE)):
                step_runner.run_step(
                    step_index, step_runner.collate_step(step, 0), 1 - step_index / _STEP_COUNT, diagnose=False
                )
            assert step_runner.has_finite_losses()
    assert baseline is not None
    run.operation_count = 3 * sum(
        count_bart_operations(baseline.model.config, len(pair.source), len(pair.target)) for pair in pairs
    )
    return _evaluate_model(baseline.model, run, pairs)


def _train_baseline(run: BenchmarkRun) -> dict[str, float]:
    return _train_task(run, _build_pairs(_select_examples(run)), lambda baseline: baseline)


def _train_dual(run: BenchmarkRun) -> dict[str, float]:
    from faithsum.alignment.settings import METHODS, LossSettings
    from faithsum.training.tasks.alignment import AlignmentTask

    examples = _select_examples(run)
    with create_coreference_processor(AnnotateSettings()).open_worker(None) as annotate:
        pairs = _build_pairs(examples, annotate([example.document for example in examples]))
    return _train_task(run, pairs, lambda baseline: AlignmentTask(baseline, METHODS["dual"], LossSettings(), 0))


def _train_with_trainer(options: dict[str, Any], run: BenchmarkRun) -> dict[str, float]:
    from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments

    pairs = _build_pairs(_select_examples(run))
    rows = [{"input_ids": list(pair.source), "labels": list(pair.target)} for pair in pairs]
    if not options:
        random.Random(0).shuffle(rows)
    for timer in run:
        model = trainer = None
        model = load_seq2seq(_MODEL_NAME)
        with TemporaryDirectory() as directory:
            # No implementation saves a checkpoint, which would dominate the time of three steps.
            common_options = {"num_train_epochs": 1, "save_strategy": "no", "use_cpu": select_device().type == "cpu"}
            arguments = Seq2SeqTrainingArguments(directory, **common_options, **options)
            collator = DataCollatorForSeq2Seq(Tokenizer(_MODEL_NAME).pretrained, model)
            trainer = Seq2SeqTrainer(model, arguments, collator, rows)
            with timer:
                trainer.train()
    return _evaluate_model(model, run, pairs)


def _compare_losses(tolerance: float, outputs: dict[str, Any]) -> tuple[bool, dict[str, Any]]:
    losses = {name: output.pop("validation_loss") for name, output in outputs.items()}
    agrees = all(losses[FAITHSUM] <= loss * (1 + tolerance) for loss in losses.values())
    return agrees, {"validation_loss": losses, **outputs[FAITHSUM]}


# Emulated bf16 would slow `Seq2SeqTrainer`. The batches are already grouped by length.
_TUNED_OPTIONS = {
    "bf16": resolve_precision("auto") == "bf16",
    "optim": "adamw_torch_fused",
    "train_sampling_strategy": "sequential",
}
FINE_TUNING = BenchmarkRow(
    {
        FAITHSUM: _train_baseline,
        "dual": _train_dual,
        "trainer_tuned": partial(_train_with_trainer, _TUNED_OPTIONS),
        "trainer_default": partial(_train_with_trainer, {}),
    },
    partial(_compare_losses, 0.05),
)
