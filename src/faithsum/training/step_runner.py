"""One optimizer step, on one process or many."""

import logging
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from faithsum.batching import batch_by_length
from faithsum.runtime.cuda_graphs import CudaGraphCache
from faithsum.runtime.hardware import disable_heap_trimming, resolve_precision, select_device
from faithsum.runtime.memory import reduce_token_budget
from faithsum.runtime.transfer import copy_to_device
from faithsum.training.metrics import combine_metrics
from faithsum.training.process_group import ProcessGroup
from faithsum.training.settings import TrainSettings
from faithsum.training.task import Task

logger = logging.getLogger(__name__)

_CPU_MAX_TOKENS = 4096
# Compiling takes tens of seconds, and saves some milliseconds per step.
_MIN_STEPS_TO_COMPILE = 2000


class _BatchingSettings(NamedTuple):
    max_tokens: int
    static_shapes: bool


class CollatedStep(NamedTuple):
    """The inputs of one optimizer step.

    Attributes:
        examples: All examples of the step, on all processes.
        epoch: The epoch's index.
        batching: The settings that `micro_batches` were built with, or None before the first step selects them.
        micro_batches: This process's micro-batches, as host tensors. It is empty if `batching` is None.
    """

    examples: list[Any]
    epoch: int
    batching: _BatchingSettings | None
    micro_batches: list[Any]


class StepRunner:
    """Runs a task's optimizer steps, with gradient accumulation over micro-batches and processes.

    Args:
        task: The model and its loss. The model is moved to the device.
        settings: The hyperparameters.
        seed: The run's seed, for dropout.
        step_count: The maximum number of steps in the run, which decides whether layers are compiled.

    Attributes:
        precision: `settings.precision`, with `auto` resolved.
        processes: The ranks that train the model.
        optimizer: AdamW over the task's parameter groups.
        graphs: The captured CUDA graphs, or None if they are not in use.
    """

    def __init__(self, task: Task, settings: TrainSettings, seed: int, step_count: int = 0) -> None:
        self._task, self._settings, self._seed, self._step_count = task, settings, seed, step_count
        self._device = select_device()
        self.precision = resolve_precision(settings.precision)
        self.processes = ProcessGroup()
        disable_heap_trimming()
        task.module.to(self._device)
        self.optimizer = torch.optim.AdamW(
            task.get_parameter_groups(), lr=settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )
        self._initial_learning_rates = [group["lr"] for group in self.optimizer.param_groups]
        # All gradients are views of one tensor, which is summed over the processes in one call. Unlike
        # DistributedDataParallel, this stays correct when a process has no entities or no examples.
        parameters = [parameter for group in self.optimizer.param_groups for parameter in group["params"]]
        sizes = [parameter.numel() for parameter in parameters]
        # Fused kernels load 16 bytes at a time only from aligned addresses.
        aligned_sizes = [size + -size % 4 for size in sizes]
        self._gradients = torch.zeros(sum(aligned_sizes), device=self._device)
        for parameter, gradient in zip(parameters, self._gradients.split(aligned_sizes), strict=True):
            parameter.grad = gradient[: parameter.numel()].view_as(parameter)
        self._total_loss = torch.zeros((), device=self._device)
        # Both are selected in the first step.
        self._batching: _BatchingSettings | None = None
        self.graphs: CudaGraphCache | None = None

    def collate_step(self, examples: list[Any], epoch: int) -> CollatedStep:
        """Build this process's micro-batches. It accesses no weights, so another thread can call it during a step.

        Args:
            examples: All examples of the step, on all processes.
            epoch: The epoch's index.

        Returns:
            The input of `run_step`, which collates it again if the batching settings have changed since.
        """
        if (batching := self._batching) is None:
            return CollatedStep(examples, epoch, None, [])
        micro_batch_indices = self._split_step(examples, batching.max_tokens)
        micro_batches = self._task.collate_step(
            examples, micro_batch_indices, epoch, static_shapes=batching.static_shapes
        )
        return CollatedStep(examples, epoch, batching, micro_batches)

    def run_step(
        self, step_index: int, collated_step: CollatedStep, learning_rate_factor: float, *, diagnose: bool
    ) -> dict[str, float]:
        """Update the weights once.

        Args:
            step_index: The step's index in the run, which seeds dropout.
            collated_step: The result of `collate_step`.
            learning_rate_factor: The schedule's multiplier of each learning rate.
            diagnose: Whether to compute metrics. Without it, the host does not wait for the device.

        Returns:
            The step's metrics over all processes, or an empty dictionary without `diagnose`.

        Raises:
            FaithsumError: If a single example does not fit in device memory.
        """
        if self._batching is None:
            self._select_batching(collated_step.examples)
        while True:
            if collated_step.batching != self._batching:
                collated_step = self.collate_step(collated_step.examples, collated_step.epoch)
            try:
                metrics = self._compute_gradients(step_index, collated_step.micro_batches, diagnose)
                break
            except torch.OutOfMemoryError as error:
                error_message = str(error)
            self._reduce_memory_use(collated_step.examples, error_message)
        if self.processes.size > 1:
            torch.distributed.all_reduce(self._gradients)
        if self._settings.clip_value:
            self._gradients.clamp_(-self._settings.clip_value, self._settings.clip_value)
        for group, learning_rate in zip(self.optimizer.param_groups, self._initial_learning_rates, strict=True):
            group["lr"] = learning_rate * learning_rate_factor
        self.optimizer.step()
        self._gradients.zero_()
        if not diagnose:
            return {}
        rows = [dict(zip(row, torch.stack(list(row.values())).tolist(), strict=True)) for row in metrics]
        return combine_metrics(self.processes.gather_items(rows))

    def has_finite_losses(self) -> bool:
        """Return whether every loss so far was finite on every process. It waits for the device."""
        return all(self.processes.gather_items([bool(self._total_loss.isfinite())]))

    def map_across_processes(self, function: Callable[[list[Any]], list[Any]], items: Sequence[Any]) -> list[Any]:
        """Apply a function to each process's partition of `items`, in evaluation mode and without gradients.

        Args:
            function: Maps a non-empty list of items to a list of picklable results.
            items: The same items on every process.

        Returns:
            The results of all processes in rank order, which can differ from the order of `items`.
        """
        local_items = self._select_local_items(items)
        self._task.module.eval()
        with torch.no_grad(), self._enable_autocast():
            return self.processes.gather_items(function(local_items) if local_items else [])

    def _enable_autocast(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.bfloat16, enabled=self.precision == "bf16")

    def _select_local_items(self, items: Sequence[Any]) -> list[Any]:
        return list(items[self.processes.rank :: self.processes.size])

    def _split_step(self, examples: list[Any], max_tokens: int) -> list[list[int]]:
        """Return this process's micro-batches, as indices into `examples`."""
        indices = self._select_local_items(range(len(examples)))
        lengths = [self._task.count_tokens(examples[index]) for index in indices]
        return [[indices[position] for position in batch] for batch in batch_by_length(lengths, max_tokens)]

    def _select_batching(self, examples: list[Any]) -> None:
        on_cuda = self._device.type == "cuda"
        with self._enable_autocast():
            compile_layers = on_cuda and self._step_count >= _MIN_STEPS_TO_COMPILE
            is_capturable = self._task.prepare_training(examples, compile_layers=compile_layers)
        if on_cuda and is_capturable:
            self.graphs = CudaGraphCache(self._run_micro_batch, self._device)
        max_tokens = self._settings.max_tokens or (sys.maxsize if on_cuda else _CPU_MAX_TOKENS)
        self._batching = _BatchingSettings(max_tokens, static_shapes=self.graphs is not None)

    def _compute_gradients(self, step_index: int, micro_batches: list[Any], diagnose: bool) -> list[dict[str, Tensor]]:
        # Dropout depends only on these three values, so it is the same in every variant, and after a resume.
        seed_sequence = np.random.SeedSequence([self._seed, step_index, self.processes.rank])
        torch.manual_seed(seed_sequence.generate_state(1)[0])
        self._task.module.train()
        if self.graphs is not None:
            return [self.graphs(batch, diagnose) for batch in micro_batches]
        return [self._run_micro_batch(copy_to_device(batch, self._device), diagnose) for batch in micro_batches]

    def _run_micro_batch(self, batch: Any, diagnose: bool) -> dict[str, Tensor]:
        with self._enable_autocast():
            loss, metrics = self._task.compute_loss(batch, diagnose=diagnose)
        loss.backward()
        self._total_loss += loss.detach()
        return {name: value.detach() for name, value in {"loss": loss, **metrics}.items()} if diagnose else {}

    def _reduce_memory_use(self, examples: list[Any], error_message: str) -> None:
        """Discard the failed step's gradients, and release the CUDA graphs or, without any, halve `max_tokens`."""
        assert self._batching is not None
        self._gradients.zero_()
        if self.graphs is not None:
            logger.warning("The GPU is out of memory. Retrying without CUDA graphs.")
            self.graphs, self._batching = None, self._batching._replace(static_shapes=False)
            torch.cuda.empty_cache()
            return
        micro_batch_indices = self._split_step(examples, self._batching.max_tokens)
        sizes = [
            (len(batch) * self._task.count_tokens(examples[batch[0]]), len(batch)) for batch in micro_batch_indices
        ]
        token_count, batch_size = max([size for size in sizes if size[1] > 1] or sizes)
        max_tokens = reduce_token_budget(token_count, batch_size, error_message)
        self._batching = _BatchingSettings(max_tokens, static_shapes=False)
