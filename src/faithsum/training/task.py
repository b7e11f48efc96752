"""The interface between the training loop and a model family."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor, nn

# Applies a function to each process's partition of the items, and returns all results on every process.
DistributedMap = Callable[[Callable[[list[Any]], list[Any]], Sequence[Any]], list[Any]]


class Task(Protocol):
    """A model with its batching, loss and validation.

    Attributes:
        module: All trained modules. The loop moves it to the device, and saves its state in checkpoints.
    """

    module: nn.Module

    def get_parameter_groups(self) -> list[dict[str, Any]]:
        """Return the optimizer's parameter groups. A group may override `lr`."""

    def count_tokens(self, example: Any) -> int:
        """Count an example's tokens, for batching.

        Args:
            example: A training example.

        Returns:
            The length of its source plus that of its target.
        """

    def prepare_training(self, examples: list[Any], *, compile_layers: bool) -> bool:
        """Select the forward pass. It is called once, with `module` on its device and under autocast.

        Args:
            examples: The first step's examples.
            compile_layers: Whether the run is long enough to amortize `torch.compile`.

        Returns:
            Whether `collate_step` supports `static_shapes`, and `compute_loss` can then be captured in a CUDA graph.
        """

    def collate_step(
        self, examples: list[Any], micro_batch_indices: list[list[int]], epoch: int, *, static_shapes: bool = False
    ) -> list[Any]:
        """Build host tensors for one optimizer step.

        Losses are divided by the totals of the whole step, so the gradient is independent of the micro-batches.

        Args:
            examples: All examples of the step, on all processes.
            micro_batch_indices: Indices into `examples` of each of this process's micro-batches.
            epoch: The epoch's index, for sampling.
            static_shapes: Whether to pad tensors to a few distinct shapes. The padding changes no loss.

        Returns:
            One nested tuple for each micro-batch. With `static_shapes`, its non-tensor values must repeat too.
        """

    def compute_loss(self, batch: Any, *, diagnose: bool) -> tuple[Tensor, dict[str, Tensor]]:
        """Run the forward pass of one micro-batch, without reading a tensor's value on the host.

        Args:
            batch: A micro-batch from `collate_step`, on the device.
            diagnose: Whether the metrics will be logged. Without it, those that cost extra time may be omitted.

        Returns:
            This micro-batch's part of the step's loss, and scalar metrics, which `combine_metrics` reduces.
        """

    def run_validation(self, distributed_map: DistributedMap) -> tuple[float, dict[str, float]]:
        """Evaluate the model on the validation examples. Every process calls it.

        Args:
            distributed_map: Divides the examples among the processes.

        Returns:
            The early stopping score, for which higher is better, and metrics to log.
        """

    def export_model(self, output_directory: Path) -> None:
        """Save the model in the format that users load.

        Args:
            output_directory: The model's directory.
        """
