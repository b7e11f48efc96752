"""Fine-tuning of a `transformers` summarizer on the generation loss alone."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from faithsum.corpus.records import Example
from faithsum.decoding.seq2seq import generate_token_ids
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.seq2seq.batch import Seq2SeqBatch, pack_pairs
from faithsum.models.seq2seq.forward import Seq2SeqForward, select_forward, select_verified_forward
from faithsum.models.seq2seq.generation_config import store_decode_settings
from faithsum.models.seq2seq.loading import load_seq2seq
from faithsum.models.seq2seq.packed import PackedForward
from faithsum.models.tokenizer import Tokenizer
from faithsum.preprocessing.records import MappedPair
from faithsum.scoring.rouge import compute_rouge
from faithsum.storage.artifacts import read_records
from faithsum.training.loop import TrainingLoop, TrainingRunSettings
from faithsum.training.result import TrainingResult
from faithsum.training.task import DistributedMap


class TextBatch(NamedTuple):
    """A micro-batch for the generation loss.

    Attributes:
        tokens: The packed sources and targets.
        label_weights: Each target token's weight in Eq. 1, of shape (target tokens,).
    """

    tokens: Seq2SeqBatch
    label_weights: Tensor


class Seq2SeqTask:
    """The baseline task, whose only loss is Eq. 1.

    Args:
        model: A `transformers` sequence-to-sequence model.
        tokenizer: Its tokenizer.
        decode_settings: The beam search settings for validation. They are also stored in `model`.
        validation_examples: Each validation pair with its untruncated reference summary.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Tokenizer,
        decode_settings: DecodeSettings,
        validation_examples: list[tuple[MappedPair, str]],
    ) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.decode_settings, self.validation_examples = decode_settings, validation_examples
        self.module: nn.Module = nn.ModuleDict({"model": model})
        store_decode_settings(model, tokenizer, decode_settings)

    @cached_property
    def forward(self) -> Seq2SeqForward:
        """The forward pass, selected on first use, when the model is on its device."""
        return select_forward(self.model)

    def get_parameter_groups(self) -> list[dict[str, Any]]:
        """See `Task.get_parameter_groups`."""
        return [{"params": [parameter for parameter in self.model.parameters() if parameter.requires_grad]}]

    def count_tokens(self, example: MappedPair) -> int:
        """See `Task.count_tokens`."""
        return len(example.source) + len(example.target)

    def prepare_training(self, examples: list[MappedPair], *, compile_layers: bool) -> bool:
        """See `Task.prepare_training`. The shortest and the longest example verify the packed pass."""
        pairs = [min(examples, key=self.count_tokens), max(examples, key=self.count_tokens)]
        sources, targets = [pair.source for pair in pairs], [pair.target for pair in pairs]
        self.forward = select_verified_forward(self.model, sources, targets)
        if compile_layers and isinstance(self.forward, PackedForward):
            self.forward.compile_layers()
        return False

    def collate_step(
        self,
        examples: list[MappedPair],
        micro_batch_indices: list[list[int]],
        epoch: int,
        *,
        static_shapes: bool = False,
    ) -> list[TextBatch]:
        """See `Task.collate_step`."""
        label_count, batches = sum(len(pair.target) for pair in examples), []
        for indices in micro_batch_indices:
            sources = [examples[index].source for index in indices]
            targets = [examples[index].target for index in indices]
            tokens = pack_pairs(sources, targets)
            batches.append(TextBatch(tokens, torch.ones(len(tokens.target.token_ids)) / label_count))
        return batches

    def compute_generation_loss(self, encoder_states: Tensor, batch: TextBatch) -> Tensor:
        """Compute a micro-batch's part of Eq. 1, the mean loss over the step's target tokens.

        Args:
            encoder_states: The packed encoder output for `batch`, of shape (source tokens, model width).
            batch: The micro-batch.

        Returns:
            A scalar.
        """
        return (self.forward.compute_token_losses(encoder_states, batch.tokens) * batch.label_weights).sum()

    def compute_loss(self, batch: TextBatch, *, diagnose: bool) -> tuple[Tensor, dict[str, Tensor]]:
        """See `Task.compute_loss`."""
        loss = self.compute_generation_loss(self.forward.encode_source(batch.tokens.source), batch)
        return loss, {"generation": loss}

    def run_validation(self, distributed_map: DistributedMap) -> tuple[float, dict[str, float]]:
        """See `Task.run_validation`. The score is the mean of ROUGE-1, ROUGE-2 and ROUGE-L (Appendix D.2.7)."""
        scores = distributed_map(self._compute_rouge_scores, self.validation_examples)
        metrics = {name: fmean(getattr(score, name) for score in scores) for name in ("rouge1", "rouge2", "rougeL")}
        return fmean(metrics.values()), metrics

    def _compute_rouge_scores(self, examples: list[tuple[MappedPair, str]]) -> list[Any]:
        summaries = generate_token_ids(self.model, [pair.source for pair, _ in examples], self.decode_settings)
        return [
            compute_rouge(self.tokenizer.decode_ids(token_ids), reference)
            for token_ids, (_, reference) in zip(summaries, examples, strict=True)
        ]

    def export_model(self, output_directory: Path) -> None:
        """See `Task.export_model`."""
        self.model.save_pretrained(output_directory)
        self.tokenizer.save_files(output_directory)


@dataclass(frozen=True, slots=True)
class Seq2SeqSetup:
    """The initial model and the validation data of a fine-tuning run.

    Attributes:
        initial_model: The name or directory of the checkpoint to fine-tune.
        max_source_tokens: The maximum source length.
        decode_settings: The beam search settings for validation and for the exported model.
        validation_directory: The directory of the validation split's `MappedPair` records.
        reference_directory: The directory of the `Example` records that they were mapped from.
    """

    initial_model: str
    max_source_tokens: int
    decode_settings: DecodeSettings
    validation_directory: Path
    reference_directory: Path


def load_baseline_task(setup: Seq2SeqSetup, max_validation_examples: int | None) -> Seq2SeqTask:
    """Load the initial model and the validation examples.

    Args:
        setup: The initial model and the validation data.
        max_validation_examples: The maximum number of validation examples, or None for all.

    Returns:
        The baseline task.
    """
    pairs = {
        pair.id: pair for pair in islice(read_records(setup.validation_directory, MappedPair), max_validation_examples)
    }
    examples = read_records(setup.reference_directory, Example)
    validation_examples = [(pairs[example.id], example.summary) for example in examples if example.id in pairs]
    tokenizer = Tokenizer(setup.initial_model, setup.max_source_tokens)
    return Seq2SeqTask(load_seq2seq(setup.initial_model), tokenizer, setup.decode_settings, validation_examples)


def train_baseline(setup: Seq2SeqSetup, description: str, run_settings: TrainingRunSettings) -> TrainingResult:
    """Fine-tune on the generation loss alone.

    Args:
        setup: The initial model and the validation data.
        description: The label of the progress bar.
        run_settings: The data, hyperparameters and work directory.

    Returns:
        The best model and the run's metrics.

    Raises:
        FaithsumError: If the loss is not finite.
    """
    task = load_baseline_task(setup, run_settings.settings.validation_examples)
    return TrainingLoop(task, run_settings).run_training(description)
