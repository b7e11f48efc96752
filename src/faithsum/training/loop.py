"""The training loop of all model families: schedule, validation, early stopping and checkpoints."""

import logging
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from faithsum.errors import FaithsumError
from faithsum.runtime.hardware import describe_device, select_device
from faithsum.training.checkpoint import CHECKPOINT_FILE, load_checkpoint, save_checkpoint
from faithsum.training.data_order import count_epoch_steps, iterate_epoch_steps
from faithsum.training.result import TrainingResult
from faithsum.training.settings import TrainSettings
from faithsum.training.step_runner import CollatedStep, StepRunner
from faithsum.training.task import Task
from faithsum.training.termination import TERMINATED_EXIT_CODE, handle_sigterm

logger = logging.getLogger(__name__)

_MIN_TIMED_STEPS = 3
# On a GPU, the steps after the first still compile new shapes. The timed period that follows has the same duration.
_GPU_WARM_UP_SECONDS = 30


@dataclass(frozen=True, slots=True)
class TrainingRunSettings:
    """The inputs of a training run other than its task.

    Attributes:
        example_directory: The directory of training shards.
        record_type: The examples' dataclass.
        settings: The hyperparameters.
        seed: The seed of the data order, dropout and any new weights.
        work_directory: The directory for the checkpoint and the best model.
        checkpoint_seconds: The minimum interval between periodic checkpoints.
    """

    example_directory: Path
    record_type: type
    settings: TrainSettings
    seed: int
    work_directory: Path
    checkpoint_seconds: float = 180


class TrainingLoop:
    """One training run, which resumes from the checkpoint in its work directory if there is one.

    Args:
        task: The model and its loss.
        run_settings: The data, hyperparameters and work directory.

    Attributes:
        step_runner: Runs the optimizer steps.
        progress: The state of the run, which checkpoints include.
    """

    def __init__(self, task: Task, run_settings: TrainingRunSettings) -> None:
        self._task, self._run_settings, self._settings = task, run_settings, run_settings.settings
        self._steps_per_epoch = count_epoch_steps(run_settings.example_directory, run_settings.settings.batch_size)
        self._last_step = self._steps_per_epoch * run_settings.settings.epochs
        self.step_runner = StepRunner(task, run_settings.settings, run_settings.seed, self._last_step)
        self._processes = self.step_runner.processes
        self._checkpoint_path = run_settings.work_directory / CHECKPOINT_FILE
        self.progress = load_checkpoint(self._checkpoint_path, task.module, self.step_runner.optimizer)
        if self.step_runner.precision not in self.progress.precisions:
            self.progress.precisions.append(self.step_runner.precision)
        self._saved_at = time.monotonic()
        self._saved_state = self._get_state_key()
        self._terminated = threading.Event()

    @property
    def best_model_directory(self) -> Path:
        """The directory of the model with the highest validation score so far."""
        return self._run_settings.work_directory / f"best-{self.progress.best_step}"

    def run_training(self, description: str) -> TrainingResult:
        """Train until the last epoch ends or early stopping applies.

        Args:
            description: The label of the progress bar.

        Returns:
            The best model and the run's metrics.

        Raises:
            FaithsumError: If the loss is not finite.
            SystemExit: After SIGTERM on any rank, once the current step is saved.
        """
        progress = self.progress
        resume_note = f", from the checkpoint of step {progress.step}" if progress.step else ""
        self._log_on_rank_zero(f"{description}: {describe_device()}, {self.step_runner.precision}{resume_note}.")
        timer = _StepTimer(_GPU_WARM_UP_SECONDS if select_device().type == "cuda" else 0)
        is_hidden = self._processes.rank != 0
        progress_bar = tqdm(
            desc=description, total=self._last_step, initial=progress.step, unit="step", disable=is_hidden
        )
        with progress_bar, handle_sigterm(self._terminated.set):
            collated_steps = _prefetch_batches(self._iterate_collated_steps())
            while True:
                if self._is_validation_pending():
                    # Validation can take longer than a scheduler waits after SIGTERM.
                    self._save_checkpoint_if_due()
                    self._run_validation()
                if progress.step == self._last_step or progress.stale >= self._settings.patience:
                    break
                self._save_checkpoint_if_due()
                self._run_step(next(collated_steps))
                progress_bar.update()
                if step_seconds := timer.record_step():
                    self._log_time_estimate(step_seconds)
        self._processes.wait_for_ranks()
        return self._build_result()

    def _is_validation_pending(self) -> bool:
        step, validations = self.progress.step, self.progress.validations
        is_scheduled = step % (self._settings.validate_every or self._steps_per_epoch) == 0 or step == self._last_step
        return is_scheduled and step > (validations[-1]["step"] if validations else 0)

    def _build_result(self) -> TrainingResult:
        progress = self.progress
        counts = {
            "steps": progress.step,
            "epochs": progress.step / self._steps_per_epoch,
            "best_step": progress.best_step,
            "parameters": sum(parameter.numel() for parameter in self._task.module.parameters()),
            "precision": "+".join(progress.precisions),
            "validation": next(row for row in progress.validations if row["step"] == progress.best_step),
        }
        return TrainingResult(self.best_model_directory, progress.steps, progress.validations, counts)

    def _iterate_collated_steps(self) -> Iterator[CollatedStep]:
        run_settings, settings = self._run_settings, self._settings
        first_epoch, completed_step_count = divmod(self.progress.step, self._steps_per_epoch)
        for epoch in range(first_epoch, settings.epochs):
            steps = iterate_epoch_steps(
                run_settings.example_directory,
                run_settings.record_type,
                self._task.count_tokens,
                settings.batch_size,
                run_settings.seed,
                epoch,
            )
            for step_index, examples in enumerate(steps):
                if epoch > first_epoch or step_index >= completed_step_count:
                    yield self.step_runner.collate_step(examples, epoch)

    def _run_step(self, collated_step: CollatedStep) -> None:
        progress, settings = self.progress, self._settings
        learning_rate_factor = (
            1 - progress.step / self._last_step if settings.schedule == "linear" else 0.5**progress.halvings
        )
        progress.step += 1
        diagnose = progress.step % settings.log_every == 0 or progress.step in (1, self._last_step)
        metrics = self.step_runner.run_step(progress.step, collated_step, learning_rate_factor, diagnose=diagnose)
        if diagnose:
            self._require_finite_losses()
            progress.steps.append({"step": progress.step, **metrics})

    def _run_validation(self) -> None:
        progress = self.progress
        self._require_finite_losses()
        score, metrics = self._task.run_validation(self.step_runner.map_across_processes)
        progress.validations.append({"step": progress.step, **metrics})
        if progress.best_score is None or score > progress.best_score:
            progress.best_step, progress.best_score, progress.stale = progress.step, score, 0
            if self._processes.rank == 0:
                self._task.export_model(self.best_model_directory)
        else:
            progress.stale += 1
            progress.halvings += progress.stale % self._settings.halve_after == 0

    def _get_state_key(self) -> tuple[int, int]:
        return self.progress.step, len(self.progress.validations)

    def _save_checkpoint_if_due(self) -> None:
        is_due = time.monotonic() - self._saved_at >= self._run_settings.checkpoint_seconds
        is_due, is_stopping = self._processes.reduce_any(is_due, self._terminated.is_set())
        if (is_due or is_stopping) and self._get_state_key() != self._saved_state:
            self._require_finite_losses()
            if self._processes.rank == 0:
                save_checkpoint(self._checkpoint_path, self._task.module, self.step_runner.optimizer, self.progress)
                model_directories = set(self._run_settings.work_directory.glob("best-*"))
                for outdated_directory in model_directories - {self.best_model_directory}:
                    shutil.rmtree(outdated_directory)
            self._processes.wait_for_ranks()
            self._saved_at, self._saved_state = time.monotonic(), self._get_state_key()
        if is_stopping:
            self._log_on_rank_zero(
                f"Stopped and saved a checkpoint at step {self.progress.step}. `dvc repro` resumes from it."
            )
            # The launcher kills all ranks when the first one exits.
            self._processes.wait_for_ranks()
            sys.exit(TERMINATED_EXIT_CODE)

    def _require_finite_losses(self) -> None:
        if not self.step_runner.has_finite_losses():
            raise FaithsumError(
                f"The loss became NaN or infinite at or before step {self.progress.step}. No checkpoint was saved "
                f"after that. Lower `learning_rate` ({self._settings.learning_rate:g}) or the loss weights, or set "
                f"`precision` ({self.step_runner.precision}) to fp32."
            )

    def _log_time_estimate(self, step_seconds: float) -> None:
        epoch_time = tqdm.format_interval(self._steps_per_epoch * step_seconds)
        remaining_time = tqdm.format_interval((self._last_step - self.progress.step) * step_seconds)
        self._log_on_rank_zero(
            f"Estimated time: {epoch_time} per epoch, and at most {remaining_time} more, excluding validation."
        )

    def _log_on_rank_zero(self, message: str) -> None:
        if self._processes.rank == 0:
            logger.info(message)


class _StepTimer:
    """Measures the mean step time once, excluding the first step and the following `warm_up_seconds`."""

    def __init__(self, warm_up_seconds: float) -> None:
        self._warm_up_seconds = warm_up_seconds
        self._warm_up_end: float | None = None
        self._start_time: float | None = None
        self._step_count = 0
        self._is_finished = False

    def record_step(self) -> float | None:
        """Return the seconds per step when the measurement ends, and None after any other step."""
        now = time.monotonic()
        if self._warm_up_end is None:
            self._warm_up_end = now + self._warm_up_seconds
        if self._is_finished or now < self._warm_up_end:
            return None
        if self._start_time is None:
            self._start_time = now
            return None
        self._step_count += 1
        self._is_finished = self._step_count >= _MIN_TIMED_STEPS and now - self._start_time >= self._warm_up_seconds
        return (now - self._start_time) / self._step_count if self._is_finished else None


def _prefetch_batches(batches: Iterator[CollatedStep]) -> Iterator[CollatedStep]:
    """Collate the next step in a background thread while the current step runs."""
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(next, batches, None)
        while (batch := future.result()) is not None:
            future = executor.submit(next, batches, None)
            yield batch
