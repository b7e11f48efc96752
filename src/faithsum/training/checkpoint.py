"""Checkpoints, from which an interrupted training run resumes."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import nn

from faithsum.storage.atomic import write_file_atomically

CHECKPOINT_FILE = "checkpoint.pt"


@dataclass(slots=True)
class TrainingProgress:
    """The state of the training loop. The field names are stored in checkpoints.

    Attributes:
        step: The number of completed optimizer steps.
        best_step: The step with the highest validation score.
        best_score: That score, or None before the first validation.
        stale: The number of validations since the best one.
        halvings: The number of times that the `halving` schedule has halved the learning rate.
        at_start: Metrics from before the first step, which a resumed run cannot recompute.
        precisions: Each precision that the run has used. Checkpoints are in fp32, so a run can resume in another.
        steps: The metrics of each logged step.
        validations: The metrics of each validation.
    """

    step: int = 0
    best_step: int = 0
    best_score: float | None = None
    stale: int = 0
    halvings: int = 0
    at_start: dict[str, float] = field(default_factory=dict)
    precisions: list[str] = field(default_factory=list)
    steps: list[dict[str, float]] = field(default_factory=list)
    validations: list[dict[str, float]] = field(default_factory=list)


def save_checkpoint(
    path: Path, module: nn.Module, optimizer: torch.optim.Optimizer, progress: TrainingProgress
) -> None:
    """Write a checkpoint atomically. It has no random state, because each step is seeded from its index.

    Args:
        path: The checkpoint file, which is replaced if it exists.
        module: The trained modules.
        optimizer: Their optimizer.
        progress: The state of the loop.
    """
    state = {"module": module.state_dict(), "optimizer": optimizer.state_dict(), "progress": asdict(progress)}
    with write_file_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        torch.save(state, file)


def load_checkpoint(path: Path, module: nn.Module, optimizer: torch.optim.Optimizer) -> TrainingProgress:
    """Restore a checkpoint, if there is one.

    Args:
        path: The file that `save_checkpoint` wrote.
        module: The modules whose weights are overwritten.
        optimizer: The optimizer whose state is overwritten.

    Returns:
        The saved state of the loop, or the initial state if `path` does not exist.
    """
    if not path.exists():
        return TrainingProgress()
    state = torch.load(path, map_location="cpu", weights_only=True)
    module.load_state_dict(state["module"])
    optimizer.load_state_dict(state["optimizer"])
    return TrainingProgress(**state["progress"])
