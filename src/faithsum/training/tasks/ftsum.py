"""Training of the FTSum models (Eq. 13)."""

import math
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from faithsum.annotation.records import HeadlineExample
from faithsum.models.ftsum.checkpoint import FTSumCheckpoint, FTSumConfig
from faithsum.models.ftsum.glove import load_glove
from faithsum.models.ftsum.vocabulary import END, PAD, START, SourceBatch, build_vocabularies
from faithsum.models.tensors import pad_rows
from faithsum.runtime.buckets import round_to_bucket
from faithsum.runtime.memory import map_batches
from faithsum.runtime.transfer import copy_to_device
from faithsum.storage.artifacts import read_records
from faithsum.training.loop import TrainingLoop, TrainingRunSettings
from faithsum.training.result import TrainingResult
from faithsum.training.task import DistributedMap

_VALIDATION_MAX_TOKENS = 8192


class HeadlineBatch(NamedTuple):
    """A micro-batch for FTSum.

    Attributes:
        source: The encoded sentences and facts.
        previous_ids: The decoder's input ids: START and the headline, of shape (examples, positions).
        labels: The target ids: the headline and END, of the same shape.
        label_positions: The positions in the flattened `labels` that are scored. Static shapes include padding.
        label_weights: The weight of each scored position in Eq. 13. It is 0 for padding.
    """

    source: SourceBatch
    previous_ids: Tensor
    labels: Tensor
    label_positions: Tensor
    label_weights: Tensor


class FTSumTask:
    """The negative log-likelihood of headlines under an FTSum model.

    Args:
        checkpoint: The model with its configuration and vocabularies.
        validation_examples: The examples whose loss early stopping uses.
    """

    def __init__(self, checkpoint: FTSumCheckpoint, validation_examples: list[HeadlineExample]) -> None:
        self._checkpoint, self._model, self._validation_examples = checkpoint, checkpoint.model, validation_examples
        self.module: nn.Module = checkpoint.model

    def get_parameter_groups(self) -> list[dict[str, Any]]:
        """See `Task.get_parameter_groups`."""
        return [{"params": list(self._model.parameters())}]

    def count_tokens(self, example: HeadlineExample) -> int:
        """See `Task.count_tokens`. Facts are excluded, so that all variants have the same data order."""
        return example.sentence.count(" ") + example.headline.count(" ") + 2

    def prepare_training(self, examples: list[HeadlineExample], *, compile_layers: bool) -> bool:
        """See `Task.prepare_training`."""
        return True

    def collate_step(
        self,
        examples: list[HeadlineExample],
        micro_batch_indices: list[list[int]],
        epoch: int,
        *,
        static_shapes: bool = False,
    ) -> list[HeadlineBatch]:
        """See `Task.collate_step`."""
        vocabularies, max_words = self._checkpoint.vocabularies, self._checkpoint.config.model.max_source_words
        headlines = [example.headline.split() for example in examples]
        label_count, batches = sum(len(words) + 1 for words in headlines), []
        for indices in micro_batch_indices:
            batch_examples = [examples[index] for index in indices]
            source, batch_oov_words = vocabularies.encode_examples(
                batch_examples, max_words, copy=self._model.has_pointer, static_shapes=static_shapes
            )
            targets = [
                vocabularies.target.encode_words(headlines[index], oov_words)
                for index, oov_words in zip(indices, batch_oov_words, strict=True)
            ]
            padded_length = round_to_bucket(max(map(len, targets)) + 1, 2, 8) if static_shapes else 0
            input_ids, _ = pad_rows([[START, *ids] for ids in targets], PAD, padded_length)
            labels, mask = pad_rows([[*ids, END] for ids in targets], PAD, padded_length)
            positions = torch.arange(mask.numel()) if static_shapes else mask.flatten().nonzero()[:, 0]
            batches.append(HeadlineBatch(source, input_ids, labels, positions, mask.flatten()[positions] / label_count))
        return batches

    def compute_loss(self, batch: HeadlineBatch, *, diagnose: bool) -> tuple[Tensor, dict[str, Tensor]]:
        """See `Task.compute_loss`."""
        embeddings, decoder_steps, memories = self._model.run_teacher_forcing(batch.source, batch.previous_ids)
        log_probs = self._model.compute_label_log_probs(
            embeddings, decoder_steps, memories, batch.labels, batch.label_positions
        )
        metrics = {"generation": -(log_probs * batch.label_weights).sum()}
        if diagnose and self._model.has_gate:
            metrics["gate"] = (decoder_steps.gate.flatten()[batch.label_positions] * batch.label_weights).sum()
        return metrics["generation"], metrics

    def run_validation(self, distributed_map: DistributedMap) -> tuple[float, dict[str, float]]:
        """See `Task.run_validation`. The score is the mean log-likelihood per label."""
        totals: Counter[str] = Counter()
        for sums in distributed_map(self._compute_metric_sums, self._validation_examples):
            totals.update(sums)
        loss = totals["generation"] / totals["labels"]
        gate_metrics = {"gate": totals["gate"] / totals["labels"]} if self._model.has_gate else {}
        return -loss, {"perplexity": math.exp(loss), **gate_metrics}

    def _compute_metric_sums(self, examples: list[HeadlineExample]) -> list[dict[str, float]]:
        """Return each batch's label count, and each metric's sum over those labels."""
        sums = []

        def evaluate_batch(indices: list[int]) -> list[int]:
            (batch,) = self.collate_step([examples[index] for index in indices], [list(range(len(indices)))], 0)
            _, metrics = self.compute_loss(copy_to_device(batch, self._model.output.weight.device), diagnose=True)
            label_count = len(batch.label_positions)
            sums.append({"labels": label_count, **{name: label_count * mean.item() for name, mean in metrics.items()}})
            return indices

        map_batches(evaluate_batch, [self.count_tokens(example) for example in examples], _VALIDATION_MAX_TOKENS)
        return sums

    def export_model(self, output_directory: Path) -> None:
        """See `Task.export_model`."""
        self._checkpoint.save_checkpoint(output_directory)


def train_headlines(
    config: FTSumConfig, validation_directory: Path, description: str, run_settings: TrainingRunSettings
) -> TrainingResult:
    """Build the vocabularies, and train an FTSum model from random weights or GloVe embeddings.

    Args:
        config: The model's configuration. Unset decoding lengths are derived from the training headlines.
        validation_directory: The directory of the validation split's `HeadlineExample` records.
        description: The label of the progress bar.
        run_settings: The data, hyperparameters and work directory.

    Returns:
        The best model and the run's metrics. `counts` includes the vocabulary sizes and the GloVe row count.

    Raises:
        FaithsumError: If the GloVe vectors cannot be loaded, or the loss is not finite.
    """
    settings = config.model
    headline_lengths = Counter(
        example.headline.count(" ") + 1 for example in read_records(run_settings.example_directory, HeadlineExample)
    )
    config = config.model_copy(update={"decode": config.decode.derive_lengths(headline_lengths)})
    sizes = (settings.source_vocabulary, settings.target_vocabulary, settings.min_count)
    vocabularies = build_vocabularies(read_records(run_settings.example_directory, HeadlineExample), *sizes)
    torch.manual_seed(run_settings.seed)
    checkpoint = FTSumCheckpoint.create_untrained(config, vocabularies)
    counts = {
        "source_words": len(vocabularies.source),
        "target_words": len(vocabularies.target),
        "glove_rows": load_glove(checkpoint, settings.glove) if settings.glove else 0,
    }
    validation_examples = list(
        islice(read_records(validation_directory, HeadlineExample), run_settings.settings.validation_examples)
    )
    result = TrainingLoop(FTSumTask(checkpoint, validation_examples), run_settings).run_training(description)
    return replace(result, counts=result.counts | counts)
