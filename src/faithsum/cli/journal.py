"""The saved results from which an interrupted command resumes."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from faithsum.errors import FaithsumError
from faithsum.storage.digests import compute_text_digest


class Journal:
    """An append-only file with a key and a JSON result on each line.

    Args:
        file: The file, opened with the mode "a+b". An incomplete last line, as a kill leaves, is removed.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: dict[str, int] = {}
        self._size = file.seek(0)
        for line in file:
            try:
                key, _ = json.loads(line)
            except ValueError:
                break
            if not line.endswith(b"\n"):
                break
            self._offsets[key] = self._size
            self._size += len(line)
        file.truncate(self._size)

    def __len__(self) -> int:
        return len(self._offsets)

    def get_keys(self) -> frozenset[str]:
        """Return the keys of the results that are saved now."""
        return frozenset(self._offsets)

    def append_result(self, key: str, result: Mapping[str, Any]) -> None:
        """Save a result, so that it survives the end of the process.

        Args:
            key: A digest of everything that the result depends on.
            result: JSON-serializable values by name.
        """
        line = json.dumps([key, result]).encode() + b"\n"
        self._file.write(line)
        self._file.flush()
        self._offsets[key] = self._size
        self._size += len(line)

    def read_result(self, key: str) -> dict[str, Any]:
        """Read a saved result.

        Args:
            key: The key of an earlier `append_result`.

        Returns:
            The result.
        """
        self._file.seek(self._offsets[key])
        return json.loads(self._file.readline())[1]


@contextmanager
def open_journal(output_path: Path, command_name: str) -> Iterator[tuple[Journal, Path]]:
    """Open a command's journal in a private directory beside its output, which is deleted on success.

    Args:
        output_path: The output file. Its extension does not count, so that a rerun may select another format.
        command_name: The command that writes it.

    Yields:
        The journal and its directory.

    Raises:
        FaithsumError: If another process has the journal open.
    """
    target_path = output_path.resolve()
    digest = compute_text_digest(f"{os.getuid()} {target_path.stem}")[:12]
    directory = target_path.with_name(f".faithsum-{command_name}-{digest}.resume")
    directory.mkdir(mode=0o700, exist_ok=True)
    try:
        lock = FileLock(directory / "lock", mode=0o600).acquire(timeout=0)
    except Timeout:
        raise FaithsumError(
            f"Another `faithsum {command_name}` is writing {output_path}. Wait for it, or pass another --output."
        ) from None
    with lock:
        with open(directory / ".gitignore", "w", opener=_open_private_file) as ignore_file:
            ignore_file.write("*\n")
        with open(directory / "results.jsonl", "a+b", opener=_open_private_file) as file:
            journal = Journal(file)
            try:
                yield journal, directory
            except BaseException as error:
                if len(journal):
                    error.add_note(f"{len(journal)} results are saved in {directory}. Run the command again to resume.")
                else:
                    shutil.rmtree(directory, ignore_errors=True)
                raise
    shutil.rmtree(directory)


def _open_private_file(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
