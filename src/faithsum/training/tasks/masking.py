"""`dual_plus`: fine-tuning with unsupported given names removed from references, and other unsupported words masked."""

from dataclasses import replace

from faithsum.preprocessing.records import MappedPair
from faithsum.training.loop import TrainingLoop, TrainingRunSettings
from faithsum.training.result import TrainingResult
from faithsum.training.tasks.seq2seq import Seq2SeqSetup, Seq2SeqTask, TextBatch, load_baseline_task


class MaskedTargetTask(Seq2SeqTask):
    """The generation loss on each pair's `grounded_target`, excluding its `unsupported_tokens`.

    Args:
        baseline: The task whose model, tokenizer and validation examples are used.
    """

    def __init__(self, baseline: Seq2SeqTask) -> None:
        super().__init__(baseline.model, baseline.tokenizer, baseline.decode_settings, baseline.validation_examples)

    def collate_step(
        self,
        examples: list[MappedPair],
        micro_batch_indices: list[list[int]],
        epoch: int,
        *,
        static_shapes: bool = False,
    ) -> list[TextBatch]:
        """See `Task.collate_step`. Unsupported tokens have a loss weight of 0, but remain decoder inputs."""
        pairs = [replace(pair, target=pair.grounded_target or pair.target) for pair in examples]
        batches = super().collate_step(pairs, micro_batch_indices, epoch)
        for indices, batch in zip(micro_batch_indices, batches, strict=True):
            starts = zip(indices, batch.tokens.target.boundaries.offsets.tolist(), strict=False)
            masked_positions = [
                start + position for index, start in starts for position in pairs[index].unsupported_tokens
            ]
            batch.label_weights[masked_positions] = 0
        return batches


def train_masked(setup: Seq2SeqSetup, description: str, run_settings: TrainingRunSettings) -> TrainingResult:
    """Fine-tune the `dual_plus` variant.

    Args:
        setup: The initial model and the validation data.
        description: The label of the progress bar.
        run_settings: The data, hyperparameters and work directory.

    Returns:
        The best model and the run's metrics.

    Raises:
        FaithsumError: If the loss is not finite.
    """
    task = MaskedTargetTask(load_baseline_task(setup, run_settings.settings.validation_examples))
    return TrainingLoop(task, run_settings).run_training(description)
