"""Locked work directories, named by a fingerprint, from which interrupted computations resume."""

import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from faithsum.storage.atomic import TEMPORARY_FILE_PATTERN, write_file_atomically
from faithsum.storage.fingerprints import Fingerprint, describe_changes

_logger = logging.getLogger(__name__)

# Entries of a work directory with this prefix are not saved work.
_METADATA_PREFIX = "_"
_COMPONENTS_FILE = "_fingerprint.json"
_PRECISION_FILE = "_precision.txt"


@contextmanager
def open_work_directory(state_directory: Path, key: str) -> Iterator[Path]:
    """Lock and open the work directory of a computation, as an interrupted run with the same key left it.

    The saved work of the latest other key is kept until the block succeeds, so that a mistaken change can be
    reverted. Saved work is never skipped or deleted without a warning that names the change.

    Args:
        state_directory: The parent of the computation's work directories. Success deletes it, unless `dvc` was killed.
        key: The `compute_fingerprint` of everything that the result depends on.

    Yields:
        The directory `state_directory/key`.
    """
    components = key.components if isinstance(key, Fingerprint) else {"key": key}
    with _lock_directory(state_directory):
        work_directory = state_directory / key
        work_directory.mkdir(parents=True, exist_ok=True)
        # No other writer holds the lock, so these files are from killed runs.
        for path in list(state_directory.rglob(TEMPORARY_FILE_PATTERN)):
            path.unlink()
        with write_file_atomically(work_directory / _COMPONENTS_FILE) as path:
            path.write_text(json.dumps(components))
        other_directories = sorted(
            (directory for directory in state_directory.iterdir() if directory != work_directory),
            key=_get_modification_time,
        )
        kept_directories = [directory for directory in other_directories if _has_saved_work(directory)][-1:]
        for directory in other_directories:
            if directory not in kept_directories:
                _delete_work(directory, components)
            elif not _has_saved_work(work_directory):
                _logger.warning(
                    "Starting again, without the saved work in %s: %s. To resume it, stop and revert the change.",
                    directory,
                    _describe_key_change(directory, components),
                )
        yield work_directory
        for directory in kept_directories:
            _delete_work(directory, components)
        if _is_orphaned_stage() and _has_saved_work(work_directory):
            # DVC has not recorded the output, so it will delete it and run this stage again.
            _logger.warning(
                "dvc is no longer running. The next `dvc repro` reuses the finished work in %s.", work_directory
            )
        else:
            shutil.rmtree(state_directory)


def pin_precision(work_directory: Path, precision: str) -> str:
    """Keep one precision for all chunks of a result whose signature states it, even if the hardware changes.

    Args:
        work_directory: The result of `open_work_directory`.
        precision: The precision that this machine would use.

    Returns:
        The precision of the saved work in `work_directory`, or `precision` if there is none.
    """
    path = work_directory / _PRECISION_FILE
    if not (path.exists() and _has_saved_work(work_directory)):
        path.write_text(precision)
    elif (saved_precision := path.read_text()) != precision:
        message = "Continuing in %s, the precision of the saved work. To start again in %s, delete %s."
        _logger.warning(message, saved_precision, precision, work_directory)
        return saved_precision
    return precision


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Exclude other processes, because a stage outlives a killed `dvc`."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(directory.with_name(f"{directory.name}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        _logger.warning("Waiting for another process that is still working in %s.", directory)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _get_modification_time(path: Path) -> int:
    return path.stat().st_mtime_ns


def _has_saved_work(work_directory: Path) -> bool:
    entries = (entry for entry in work_directory.iterdir() if not entry.name.startswith(_METADATA_PREFIX))
    return any(entry.is_file() or _has_saved_work(entry) for entry in entries)


def _describe_key_change(work_directory: Path, components: dict[str, str]) -> str:
    path = work_directory / _COMPONENTS_FILE
    return describe_changes(json.loads(path.read_text()), components) if path.exists() else "faithsum was upgraded"


def _delete_work(work_directory: Path, components: dict[str, str]) -> None:
    if _has_saved_work(work_directory):
        _logger.warning(
            "Deleting the saved work in %s: %s.", work_directory, _describe_key_change(work_directory, components)
        )
    shutil.rmtree(work_directory)


def _is_orphaned_stage() -> bool:
    """Return whether `dvc` started this process and is no longer among its ancestors."""
    if "DVC_STAGE" not in os.environ:
        return False
    for ancestor in psutil.Process().parents():
        with suppress(psutil.Error):
            if "dvc" in (Path(argument).name for argument in ancestor.cmdline()):
                return False
    return True


@contextmanager
def write_directory_atomically(output_directory: Path, work_directory: Path) -> Iterator[Path]:
    """Write a directory through a staging directory, so that readers never see partial output.

    Args:
        output_directory: The directory to create or replace. It is unchanged if the block raises.
        work_directory: The parent of the staging directory, on the same file system as `output_directory`.

    Yields:
        The empty staging directory, which is renamed to `output_directory` on success.
    """
    staging_directory = work_directory / f"{_METADATA_PREFIX}output-{output_directory.name}"
    shutil.rmtree(staging_directory, ignore_errors=True)
    staging_directory.mkdir()
    yield staging_directory
    shutil.rmtree(output_directory, ignore_errors=True)
    output_directory.parent.mkdir(parents=True, exist_ok=True)
    staging_directory.rename(output_directory)


@contextmanager
def write_stage_directory(output_directory: Path, state_directory: Path) -> Iterator[Path]:
    """Write a directory atomically and under a lock, for a stage that is fast enough not to resume.

    Args:
        output_directory: The directory to create or replace.
        state_directory: The parent of the stage's work directory, as in `open_work_directory`.

    Yields:
        The empty staging directory, which is renamed to `output_directory` on success.
    """
    with (
        open_work_directory(state_directory, "draft") as work_directory,
        write_directory_atomically(output_directory, work_directory) as staging_directory,
    ):
        yield staging_directory
