"""The first commit of a workspace, which leaves the user's uncommitted changes as they are."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from faithsum.errors import FaithsumError
from faithsum.workspace.gitignore import GITIGNORE


def commit_workspace(directory: Path, paths: Sequence[str], gitignore_block: bytes) -> None:
    """Create the repository if necessary, and the baseline commit that `dvc exp run` and `dvc metrics diff` require.

    Args:
        directory: The workspace directory.
        paths: The new files and directories, relative to `directory`. They are committed even if git ignores them.
        gitignore_block: Lines to append to `.gitignore`, separately in the commit, the index and the working tree.
            Only a new repository also commits the file's existing lines.

    Raises:
        FaithsumError: If git fails or a merge is in progress. `.gitignore`, git's index and its configuration are
            restored.
    """
    if (directory / GITIGNORE).exists() and not (directory / ".git").exists():
        paths = [*paths, str(GITIGNORE)]
    _run_git(directory, "init", "--quiet")
    for reference in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"):
        if _find_git_path(directory, reference).exists():
            raise FaithsumError(f"{directory} has an unfinished merge, cherry-pick or revert. Finish or abort it.")
    with ExitStack() as rollback, TemporaryDirectory() as temporary_directory:
        for path in (directory / GITIGNORE, _find_git_path(directory, "index"), _find_git_path(directory, "config")):
            if path.exists():
                rollback.callback(path.write_bytes, path.read_bytes())
            else:
                rollback.callback(path.unlink, missing_ok=True)
        for key, value in (("user.name", "faithsum"), ("user.email", "faithsum@localhost")):
            if not _run_git(directory, "config", key, check=False):
                _run_git(directory, "config", key, value)
        # The commit is built in a second index, which has none of the user's staged changes.
        commit_index = Path(temporary_directory, "index")
        if _run_git(directory, "rev-parse", "--quiet", "--verify", "HEAD", check=False):
            _run_git(directory, "read-tree", "HEAD", index=commit_index)
        for index in (None, commit_index):
            _run_git(directory, "add", "--force", "--", *paths, index=index)
            content = _run_git(directory, "cat-file", "blob", f":{GITIGNORE}", index=index, check=False)
            blob = _run_git(directory, "hash-object", "-w", "--stdin", stdin=content + gitignore_block).decode().strip()
            _run_git(directory, "update-index", "--add", "--cacheinfo", f"100644,{blob},{GITIGNORE}", index=index)
        with (directory / GITIGNORE).open("ab") as file:
            file.write(gitignore_block)
        _run_git(directory, "commit", "--quiet", "--message", "Start a faithsum workspace", index=commit_index)
        rollback.pop_all()


def _find_git_path(directory: Path, name: str) -> Path:
    return directory / os.fsdecode(_run_git(directory, "rev-parse", "--git-path", name).rstrip(b"\n"))


def _run_git(
    directory: Path, *arguments: str, index: Path | None = None, stdin: bytes = b"", check: bool = True
) -> bytes:
    environment = os.environ | ({"GIT_INDEX_FILE": str(index)} if index else {})
    process = subprocess.run(
        ["git", *arguments], cwd=directory, env=environment, input=stdin, capture_output=True, check=False
    )
    if check and process.returncode:
        raise FaithsumError(f"`git {arguments[0]}` failed in {directory}: {os.fsdecode(process.stderr).strip()}")
    return process.stdout
