"""`faithsum.init`: a workspace with the pipeline, a snapshot of the code, git and DVC."""

import os
import shutil
from contextlib import ExitStack
from itertools import product, takewhile
from os import PathLike
from pathlib import Path
from typing import get_args

from ruamel.yaml import YAML

from faithsum.errors import FaithsumError
from faithsum.storage.atomic import TEMPORARY_FILE_PATTERN
from faithsum.workspace.gitignore import GITIGNORE, build_data_patterns
from faithsum.workspace.layout import INPUT_LINKS, LABELS, RESUME
from faithsum.workspace.parameters import load_parameters
from faithsum.workspace.presets import Preset, build_data_settings, write_parameters
from faithsum.workspace.repository import commit_workspace

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# The pipeline files are inside the package in a wheel, and at the repository root in a checkout.
_IS_WHEEL = (_PACKAGE_DIRECTORY / "pipeline" / "dvc.yaml").is_file()
_PIPELINE_DIRECTORY = _PACKAGE_DIRECTORY / "pipeline" if _IS_WHEEL else _PACKAGE_DIRECTORY.parents[1]
_COPIED_FILES = ("dvc.yaml", ".dvcignore", "requirements.txt")
_WORKSPACE_PATHS = (*_COPIED_FILES, "params.yaml", "stages", "src/faithsum", ".dvc")
_LABELS_PLACEHOLDER = str(LABELS / ".gitkeep")
# `dvc init` would send analytics, and stage its files in the user's index.
_WRITTEN_FILES = {
    # With reflink first in the list, DVC would keep a second copy of each model where there are no reflinks.
    ".dvc/config": '[core]\n    analytics = false\n    check_update = false\n[cache]\n    type = "hardlink,copy"\n',
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    _LABELS_PLACEHOLDER: "",
}


def init(
    folder: str | PathLike[str],
    *,
    preset: Preset | None = None,
    data: str | PathLike[str] | None = None,
    headline_data: str | PathLike[str] | None = None,
    document_column: str | None = None,
    summary_column: str | None = None,
) -> None:
    """Create a git and DVC workspace in which `dvc repro` runs. On failure, the directory is left as it was.

    Args:
        folder: The workspace directory. It is created if necessary, and no existing file is replaced.
        preset: The initial parameters. By default "train" with `data` or `headline_data`, and otherwise "quick".
        data: Documents with summaries: a file, a directory or a hub name. It is referenced, not copied.
        headline_data: Sentences with headlines for FTSum, in the same forms as `data`.
        document_column: The document column of `data`, or without it of `headline_data`. None detects it.
        summary_column: The summary column, likewise.

    Raises:
        FaithsumError: If `preset` is unknown, the data is unreadable, git is missing or fails, the directory has
            files where the workspace writes, or the workspace would write into the data directory.
    """
    directory = Path(folder).resolve()
    preset = preset or ("train" if data or headline_data else "quick")
    if preset not in get_args(Preset):
        raise FaithsumError(f"`preset` must be one of {', '.join(get_args(Preset))}, got {preset!r}.")
    if existing_paths := [name for name in _WORKSPACE_PATHS if os.path.lexists(directory / name)]:
        raise FaithsumError(f"{directory} already has {', '.join(existing_paths)}. Choose another directory.")
    if shutil.which("git") is None:
        raise FaithsumError("A workspace requires git, which is not on PATH. Install it.")
    data_settings = build_data_settings(str(data), document_column, summary_column) if data else None
    headline_columns = (None, None) if data else (document_column, summary_column)
    headline_settings = build_data_settings(str(headline_data), *headline_columns) if headline_data else None
    data_paths = [Path(source.path) for source in (data_settings, headline_settings) if source and not source.hub]
    _validate_output_paths(directory, data_paths)

    with ExitStack() as rollback:
        for name in (*_WORKSPACE_PATHS, _LABELS_PLACEHOLDER, ".git"):
            # Deleting the first missing ancestor also deletes the parents that are created for the path.
            for path in [*(directory / parent for parent in reversed(Path(name).parents)), directory / name]:
                if not os.path.lexists(path):
                    rollback.callback(_delete_path, path)
                    break
        _copy_pipeline(directory)
        parameters_path = directory / "params.yaml"
        write_parameters(_PIPELINE_DIRECTORY / "params.yaml", parameters_path, preset, data_settings, headline_settings)
        patterns = build_data_patterns(load_parameters(parameters_path), directory)
        gitignore_block = b"\n".join([b"", (_PIPELINE_DIRECTORY / GITIGNORE).read_bytes(), *patterns, b""])
        commit_workspace(directory, (*_WORKSPACE_PATHS, _LABELS_PLACEHOLDER), gitignore_block)
        rollback.pop_all()


def _list_pipeline_paths() -> list[Path]:
    """List the paths that the stages delete, overwrite or commit. For `metrics/${key}.json`, that is `metrics`."""
    paths = {INPUT_LINKS, LABELS, RESUME, Path("dvc.lock")}
    for definition in YAML(typ="safe").load(_PIPELINE_DIRECTORY / "dvc.yaml")["stages"].values():
        stage = definition.get("do", definition)
        for output in (*stage.get("outs", ()), *stage.get("metrics", ())):
            name = output if isinstance(output, str) else next(iter(output))
            paths.add(Path(*takewhile(lambda part: "${" not in part, Path(name).parts)))
    return sorted(paths)


def _validate_output_paths(directory: Path, data_paths: list[Path]) -> None:
    """Raise if the pipeline would write over the user's files, or into the data directory."""
    pipeline_paths = _list_pipeline_paths()
    occupied_paths = {str(path) for path in pipeline_paths if _has_files(directory / path)}
    occupied_paths |= {str(path.parent) for path in pipeline_paths if (directory / path.parent).is_file()}
    if occupied_paths:
        raise FaithsumError(
            f"{directory} already has files at {', '.join(sorted(occupied_paths))}, which the pipeline would delete, "
            "overwrite or commit. Move them, or choose another directory."
        )
    for data_path, path in product(data_paths, [*pipeline_paths, *map(Path, _WORKSPACE_PATHS)]):
        if (directory / path).resolve().is_relative_to(data_path):
            raise FaithsumError(
                f"The workspace would write {directory / path} inside the data directory {data_path}, which DVC "
                "tracks. Choose another workspace directory, or move the data."
            )


def _has_files(path: Path) -> bool:
    return any(map(_has_files, path.iterdir())) if path.is_dir() and not path.is_symlink() else os.path.lexists(path)


def _delete_path(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()


def _copy_pipeline(directory: Path) -> None:
    ignore = shutil.ignore_patterns("__pycache__", "pipeline", TEMPORARY_FILE_PATTERN)
    shutil.copytree(_PACKAGE_DIRECTORY, directory / "src" / "faithsum", ignore=ignore, copy_function=shutil.copyfile)
    shutil.copytree(_PIPELINE_DIRECTORY / "stages", directory / "stages", ignore=ignore, copy_function=shutil.copyfile)
    for name in _COPIED_FILES:
        shutil.copyfile(_PIPELINE_DIRECTORY / name, directory / name)
    for name, content in _WRITTEN_FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content)
