import pytest
import torch
from tiny import create_synthetic_pair, create_task
from torch.testing import assert_close

from faithsum import FaithsumError
from faithsum.training.settings import TrainSettings
from faithsum.training.step_runner import StepRunner

PAIRS = [create_synthetic_pair(seed) for seed in range(8)]


def train_with_memory_limit(model, max_documents):
    """Return two steps' losses. Micro-batches of more than `max_documents` fail after adding some gradient."""
    task = create_task(model, "dual")
    compute_loss = task.compute_loss

    def compute_limited_loss(batch, diagnose):
        loss, metrics = compute_loss(batch, diagnose=diagnose)
        if len(batch.text.tokens.source.boundaries.offsets) - 1 > max_documents:
            loss.backward()
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return loss, metrics

    task.compute_loss = compute_limited_loss
    step_runner = StepRunner(task, TrainSettings(learning_rate=1e-2, precision="fp32"), 0)
    steps = [step_runner.collate_step(PAIRS, epoch=0) for _ in range(2)]
    return [step_runner.run_step(index, step, 1, diagnose=True)["loss"] for index, step in enumerate(steps)]


@pytest.mark.parametrize("max_documents", [1, 3])
def test_out_of_memory_retry_preserves_losses(tiny_bart, max_documents):
    assert_close(
        train_with_memory_limit(tiny_bart, max_documents), train_with_memory_limit(tiny_bart, 8), rtol=1e-4, atol=0
    )


def test_out_of_memory_on_a_single_example_raises(tiny_bart):
    with pytest.raises(FaithsumError, match="out of memory for a single sequence"):
        train_with_memory_limit(tiny_bart, 0)
