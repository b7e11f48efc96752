"""Atomic file writes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

# A killed process leaves such a file behind. `.gitignore` and `.dvcignore` list the same pattern.
TEMPORARY_FILE_PATTERN = ".faithsum-*.partial"


@contextmanager
def write_file_atomically(path: Path) -> Iterator[Path]:
    """Write a file through a temporary file, so that readers never see partial content.

    Args:
        path: The file to create or replace. It is unchanged if the block raises, and keeps its permissions.

    Yields:
        The temporary path to write to, in the directory of `path`.
    """
    target_path = path.resolve()  # A symbolic link is kept, and its target is replaced.
    temporary_path = target_path.with_name(TEMPORARY_FILE_PATTERN.replace("*", uuid4().hex[:12]))
    try:
        temporary_path.touch(exist_ok=False)
        if target_path.exists():
            shutil.copymode(target_path, temporary_path)
        yield temporary_path
        temporary_path.replace(target_path)
    finally:
        temporary_path.unlink(missing_ok=True)
