"""The `.gitignore` patterns for users' data. `dvc exp run` commits every dependency that git does not ignore."""

import os
import re
from pathlib import Path

from faithsum.workspace.parameters import Parameters

GITIGNORE = Path(".gitignore")
_EMBEDDED_SAMPLE = Path("src/faithsum/corpus/sample")


def build_data_patterns(parameters: Parameters, directory: Path) -> list[bytes]:
    """Build a pattern for each corpus and each file of `file_systems` that is inside a workspace.

    Args:
        parameters: The workspace's parameters.
        directory: The workspace directory, as a resolved path.

    Returns:
        Distinct lines for the workspace's `.gitignore`. A symbolic link has one for itself and one for its target.
    """
    corpora = (*parameters.corpora.values(), *parameters.headline_corpora.values())
    names = [*(corpus.data.path for corpus in corpora), *(system.path for system in parameters.file_systems.values())]
    paths = {Path(normalize(directory / name)) for name in names for normalize in (os.path.normpath, os.path.realpath)}
    relative_paths = {path.relative_to(directory) for path in paths if directory in path.parents} - {_EMBEDDED_SAMPLE}
    # A pattern cannot contain a line break, but `?` matches one.
    escaped_paths = (re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", os.fsencode(path.as_posix())) for path in relative_paths)
    return sorted(b"/" + re.sub(rb"[\r\n]", b"?", path) for path in escaped_paths)


def ignore_data_paths(parameters: Parameters) -> None:
    """Append the missing patterns of `build_data_patterns` to the `.gitignore` of the current directory.

    Args:
        parameters: The workspace's parameters.
    """
    lines = set(GITIGNORE.read_bytes().splitlines()) if GITIGNORE.exists() else set()
    if patterns := [pattern for pattern in build_data_patterns(parameters, Path.cwd()) if pattern not in lines]:
        with GITIGNORE.open("ab") as file:
            file.write(b"\n".join([b"", *patterns, b""]))
