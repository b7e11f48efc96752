"""Training functions that fail on one rank. Spawned processes import them by module name."""

import os
import signal
import time
from pathlib import Path
from unittest.mock import patch

import torch
from tiny import create_task, train_model

from faithsum.training.loop import TrainingLoop


def fail_on_rank_one(failure):
    """Rank 0 waits in a collective operation that rank 1 never joins."""
    if torch.distributed.get_rank() == 1:
        if failure == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        raise ValueError("unexpected value")
    torch.distributed.barrier()


def train_with_full_disk(model, run_settings):
    """Checkpoints, which only rank 0 saves, are written to a device that has no space."""
    save = torch.save

    def save_to_full_disk(state, file):
        with Path("/dev/full").open("wb") as full_device:
            save(state, full_device)

    with patch("torch.save", save_to_full_disk):
        return train_model(model, None, run_settings)


def train_until_sigterm(model, run_settings, signal_step):
    """In step `signal_step`, rank 1 sends SIGTERM to the launcher and waits until it is forwarded."""
    loop = TrainingLoop(create_task(model), run_settings)
    run_step = loop.step_runner.run_step

    def run_step_with_signal(step_index, *arguments, **options):
        if step_index == signal_step and torch.distributed.get_rank() == 1:
            os.kill(os.getppid(), signal.SIGTERM)
            # Poll, because Python defers the handler of a signal that arrives just before a blocking wait.
            deadline = time.monotonic() + 60
            while not loop._terminated.is_set():
                assert time.monotonic() < deadline, "The launcher did not forward SIGTERM within 60 seconds."
                time.sleep(0.01)
        return run_step(step_index, *arguments, **options)

    loop.step_runner.run_step = run_step_with_signal
    return loop.run_training("test")
