"""The runner of the training stages: it resumes or launches training, and saves the model and its logs."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from faithsum.runtime.cluster import ClusterSettings
from faithsum.storage.artifacts import write_json
from faithsum.storage.fingerprints import compute_fingerprint
from faithsum.storage.resume import open_work_directory, write_directory_atomically
from faithsum.training.checkpoint import CHECKPOINT_FILE
from faithsum.training.launch import run_on_processes
from faithsum.training.loop import TrainingRunSettings
from faithsum.training.result import TrainingResult
from faithsum.training.settings import TrainSettings
from faithsum.workspace.layout import COUNTS_FILE, Layout, format_run_name, get_resume_directory

logger = logging.getLogger(__name__)

# Settings that change only memory use, rounding or logging. A checkpoint stays valid when they change.
_OPERATIONAL_SETTINGS = ("max_tokens", "log_every", "precision")


@dataclass(frozen=True, slots=True)
class TrainingRun:
    """The inputs and output location of one training run.

    Attributes:
        layout: The corpus's artifact paths.
        variant: The model variant.
        seed: The random seed.
        example_directory: The directory of the training records.
        record_type: The dataclass of the training records.
        settings: The settings of the training loop.
        input_paths: The files and directories on whose content the result depends.
        description: The text for the model card.
    """

    layout: Layout
    variant: str
    seed: int
    example_directory: Path
    record_type: type
    settings: TrainSettings
    input_paths: tuple[Path, ...]
    description: str


def train_and_save_model(run: TrainingRun, train: partial[TrainingResult], cluster: ClusterSettings) -> None:
    """Train a model, or resume its training, and save the model and its logs.

    Args:
        run: The data, settings and output directories.
        train: Takes a description and a `TrainingRunSettings`. Its bound arguments are part of the fingerprint.
        cluster: The process count and the checkpoint interval.
    """
    run_name = format_run_name(run.variant, run.seed)
    title = f"{run_name} on {run.layout.name}"
    model_directory = run.layout.get_model_directory(run_name)
    fingerprint = compute_fingerprint(
        run=run_name,
        examples=str(run.example_directory),
        train=run.settings,
        **{f"{type(argument).__name__}[{index}]": argument for index, argument in enumerate(train.args)},
        **{f"the content of {path}": path for path in run.input_paths},
        ignored_fields=_OPERATIONAL_SETTINGS,
    )
    with open_work_directory(get_resume_directory(model_directory), fingerprint) as work_directory:
        result_path = work_directory / "result.json"
        if not result_path.exists():
            run_settings = TrainingRunSettings(
                run.example_directory,
                run.record_type,
                run.settings,
                run.seed,
                work_directory,
                cluster.checkpoint_seconds,
            )
            run_on_processes(partial(train, f"Training {title}", run_settings), cluster.train_processes).write_json(
                result_path
            )
        (work_directory / CHECKPOINT_FILE).unlink(missing_ok=True)
        result = TrainingResult.read_json(result_path)
        with write_directory_atomically(model_directory, work_directory) as staging_directory:
            result.write_model(staging_directory, title, run.description)
        log_directory = run.layout.get_training_directory(run_name)
        with write_directory_atomically(log_directory, work_directory) as staging_directory:
            result.write_metrics(staging_directory)
            write_json(staging_directory / COUNTS_FILE, result.counts)
    logger.info("Saved step %d, the best in validation, to %s.", result.counts["best_step"], model_directory)
