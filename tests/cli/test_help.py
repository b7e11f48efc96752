"""The startup cost of `faithsum --help`."""

import subprocess
import sys

HEAVY_LIBRARIES = {"numpy", "pyarrow", "scipy", "torch"}


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-c", "from faithsum.cli import main; main()", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported_modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "summarize" in process.stdout and "typer" in imported_modules
    assert imported_modules & HEAVY_LIBRARIES == set()
