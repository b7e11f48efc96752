"""Fine-tuning with E-Sent, E-Ref or both (Eq. 26)."""

from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from faithsum.alignment.batch import EntityBatch, collate_entities
from faithsum.alignment.heads import AlignmentHeads, TripletScores
from faithsum.alignment.objective import compute_alignment_losses, compute_margin_metrics
from faithsum.alignment.sampling import count_entities, sample_pair
from faithsum.alignment.settings import METHODS, LossSettings, Method
from faithsum.alignment.spans import compute_best_constant_scale, compute_margin_scale, compute_span_iou
from faithsum.batching import batch_by_length
from faithsum.preprocessing.records import MappedPair
from faithsum.preprocessing.settings import HEAD_EVALUATION_DOCUMENTS
from faithsum.runtime.transfer import copy_to_device
from faithsum.storage.artifacts import read_records
from faithsum.training.loop import TrainingLoop, TrainingRunSettings
from faithsum.training.result import TrainingResult
from faithsum.training.task import DistributedMap
from faithsum.training.tasks.seq2seq import Seq2SeqSetup, Seq2SeqTask, TextBatch, load_baseline_task

_EVALUATION_MAX_TOKENS = 4096


class AlignedBatch(NamedTuple):
    """A micro-batch for the generation loss and the alignment losses.

    Attributes:
        text: The inputs of the generation loss.
        entities: The inputs of the heads, or None if the micro-batch has no triplet.
        step_triplet_count: The number of triplets in the whole step, as a scalar.
    """

    text: TextBatch
    entities: EntityBatch | None
    step_triplet_count: Tensor


class AlignmentTask:
    """A baseline task with the alignment losses added. The heads do not change the states that the decoder attends to.

    Args:
        baseline: The task that provides the model, the generation loss and validation.
        methods: The alignment methods to train.
        settings: The settings of the heads and their losses.
        seed: The seed of the heads' weights and of negative sampling.

    Attributes:
        heads: The added modules, which are not exported.
    """

    def __init__(self, baseline: Seq2SeqTask, methods: tuple[Method, ...], settings: LossSettings, seed: int) -> None:
        self._baseline, self._methods, self._settings = baseline, methods, settings
        self._max_tokens, self._seed = baseline.tokenizer.window, seed
        torch.manual_seed(seed)
        self.heads = AlignmentHeads(baseline.model.config.hidden_size, self._max_tokens, methods, settings)
        self.module: nn.Module = nn.ModuleDict({"model": baseline.model, "heads": self.heads})
        self.count_tokens = baseline.count_tokens
        self.prepare_training = baseline.prepare_training
        self.run_validation = baseline.run_validation
        self.export_model = baseline.export_model

    def get_parameter_groups(self) -> list[dict[str, Any]]:
        """See `Task.get_parameter_groups`."""
        head_group = {"params": list(self.heads.parameters()), "lr": self._settings.head_learning_rate}
        return [*self._baseline.get_parameter_groups(), head_group]

    def collate_step(
        self,
        examples: list[MappedPair],
        micro_batch_indices: list[list[int]],
        epoch: int,
        *,
        static_shapes: bool = False,
    ) -> list[AlignedBatch]:
        """See `Task.collate_step`."""
        samples = [sample_pair(pair, self._methods, self._seed, epoch) for pair in examples]
        entity_counts = {method: count_entities(samples, method) for method in self._methods}
        triplet_count = torch.tensor(sum(len(rows) for sample in samples for rows in sample.triplets.values()))
        text_batches = self._baseline.collate_step(examples, micro_batch_indices, epoch)
        batches = []
        for indices, text_batch in zip(micro_batch_indices, text_batches, strict=True):
            entities = collate_entities([samples[index] for index in indices], entity_counts)
            batches.append(AlignedBatch(text_batch, entities, triplet_count))
        return batches

    def compute_loss(self, batch: AlignedBatch, *, diagnose: bool) -> tuple[Tensor, dict[str, Tensor]]:
        """See `Task.compute_loss`. The loss is Eq. 26."""
        encoder_states = self._baseline.forward.encode_source(batch.text.tokens.source)
        loss_terms, metrics = {"generation": self._baseline.compute_generation_loss(encoder_states, batch.text)}, {}
        if batch.entities is not None:
            method_scores = self.heads(encoder_states, batch.entities)
            loss_terms |= compute_alignment_losses(method_scores, batch.entities, self._settings)
            if diagnose:
                metrics = compute_margin_metrics(method_scores, batch.step_triplet_count, self._settings)
        if diagnose:
            metrics |= {
                f"{name}_gradient": _compute_gradient_norm(term, encoder_states) for name, term in loss_terms.items()
            }
        return torch.stack(list(loss_terms.values())).sum(), loss_terms | metrics

    def evaluate_heads(self, distributed_map: DistributedMap, pairs: list[MappedPair]) -> dict[str, float]:
        """Measure the heads' ranking accuracy and span predictions.

        Args:
            distributed_map: Divides the pairs among the processes.
            pairs: Held-out pairs.

        Returns:
            For each method that has triplets: their count, the fraction ranked correctly, the mean λ, the mean λ of
            the best constant span, and the mean span IoU.
        """
        batch_scores = distributed_map(self._score_triplets, [pair for pair in pairs if pair.mention_entities])
        metrics: dict[str, float] = {}
        for method in self._methods:
            if scores := [method_scores[method] for method_scores in batch_scores if method in method_scores]:
                positive, negative, predicted, gold = map(torch.cat, zip(*scores, strict=True))
                metrics |= {
                    f"{method}_triplets": len(gold),
                    f"{method}_ranked_right": (positive > negative).float().mean().item(),
                    f"{method}_lambda": compute_margin_scale(predicted, gold).mean().item(),
                    f"{method}_lambda_of_best_constant": compute_best_constant_scale(gold, self._max_tokens),
                    f"{method}_span_iou": compute_span_iou(predicted, gold).mean().item(),
                }
        return metrics

    def _score_triplets(self, pairs: list[MappedPair]) -> list[dict[Method, TripletScores]]:
        micro_batch_indices = batch_by_length([len(pair.source) for pair in pairs], _EVALUATION_MAX_TOKENS)
        batch_scores = []
        for batch in self.collate_step(pairs, micro_batch_indices, epoch=0):
            if batch.entities is not None:
                batch = copy_to_device(batch, self._baseline.model.device)
                encoder_states = self._baseline.forward.encode_source(batch.text.tokens.source)
                batch_scores.append(self.heads(encoder_states, batch.entities))
        return tree_map_only(Tensor, Tensor.cpu, batch_scores)


def _compute_gradient_norm(term: Tensor, encoder_states: Tensor) -> Tensor:
    """Compute the L2 norm of one loss term's gradient with respect to the encoder's output."""
    (gradient,) = torch.autograd.grad(term, encoder_states, retain_graph=True)
    return gradient.float().norm()


def train_aligned(
    variant: str, loss_settings: LossSettings, setup: Seq2SeqSetup, description: str, run_settings: TrainingRunSettings
) -> TrainingResult:
    """Fine-tune with entity alignment, and evaluate the heads before the first step and after the last.

    Args:
        variant: A key of `METHODS`.
        loss_settings: The settings of the heads and their losses.
        setup: The initial model and the validation data.
        description: The label of the progress bar.
        run_settings: The data, hyperparameters and work directory.

    Returns:
        The best model and the run's metrics. `counts["heads"]` has the heads' metrics on validation documents.

    Raises:
        FaithsumError: If the loss is not finite.
    """
    baseline = load_baseline_task(setup, run_settings.settings.validation_examples)
    task = AlignmentTask(baseline, METHODS[variant], loss_settings, run_settings.seed)
    held_out_pairs = list(islice(read_records(setup.validation_directory, MappedPair), HEAD_EVALUATION_DOCUMENTS))
    loop = TrainingLoop(task, run_settings)
    if not loop.progress.step:
        loop.progress.at_start = task.evaluate_heads(loop.step_runner.map_across_processes, held_out_pairs)
    result = loop.run_training(description)
    head_metrics = {
        "before": loop.progress.at_start,
        "after": task.evaluate_heads(loop.step_runner.map_across_processes, held_out_pairs),
    }
    return replace(result, counts={**result.counts, "heads": head_metrics})
