"""One digest file for each stage script, which is that stage's only source dependency in `dvc.yaml`."""

from pathlib import Path

from faithsum.storage.sources import PACKAGE_DIRECTORY, SourceTree


def write_source_digests(
    script_directory: Path, output_directory: Path, package_directory: Path = PACKAGE_DIRECTORY
) -> None:
    """Write `<script>.txt` for each script, with one line for each module and resource that it uses.

    Args:
        script_directory: The directory of the stage scripts.
        output_directory: The directory for the digest files. It is created if necessary.
        package_directory: The `faithsum` package that the scripts import.

    Raises:
        FaithsumError: If a script or one of its imports has a syntax error.
    """
    source_tree = SourceTree(script_directory, package_directory)
    output_directory.mkdir(parents=True, exist_ok=True)
    for script in script_directory.glob("[!_.]*.py"):
        lines = [f"{digest}  {name}\n" for name, digest in source_tree.compute_digests(script.stem).items()]
        path = output_directory / f"{script.stem}.txt"
        # An existing file may be a hard link into DVC's cache.
        path.unlink(missing_ok=True)
        path.write_text("".join(lines), "utf-8")
