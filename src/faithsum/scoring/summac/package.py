"""The unmodified summac package, run in a subprocess because it needs an old version of `transformers`."""

import hashlib
import json
import logging
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock
from platformdirs import user_cache_path

from faithsum.errors import FaithsumError
from faithsum.models.nli.checkpoint import NLICheckpoint
from faithsum.models.nli.classifier import load_classifier
from faithsum.scoring.settings import ScoreSettings
from faithsum.scoring.splitting import load_sentence_splitter
from faithsum.scoring.summac.conv import ConvLayer
from faithsum.scoring.summac.metric import SummaCScores, select_sentences

# Only the packages that conflict with faithsum's. All others, including torch, are imported from this environment.
# summac requires huggingface-hub 0.17 or older, but the compatible transformers versions cannot read current tokenizer
# files, such as the default model's. summac receives a local directory, so it never calls huggingface-hub.
_PINNED_REQUIREMENTS = ("summac==0.0.4", "transformers==4.40.2", "tokenizers==0.19.1", "huggingface-hub==0.23.0")
_RUNNER_PATH = Path(__file__).with_name("package_runner.py")

_logger = logging.getLogger(__name__)


def _get_last_line(output: bytes) -> str:
    return (output.decode(errors="replace").strip().splitlines() or ["(no output)"])[-1]


def prepare_package_python(settings: ScoreSettings) -> Path:
    """Locate an interpreter that has the summac package, and create its environment on first use.

    Args:
        settings: Supplies `summac_python`.

    Returns:
        `summac_python` if it is set, and otherwise the interpreter of an environment in the user's cache.

    Raises:
        FaithsumError: If `summac_python` does not exist, or the installation fails.
    """
    if settings.summac_python:
        if not settings.summac_python.is_file():
            raise FaithsumError(f"`summac_python` must be an existing file, got {settings.summac_python}.")
        return settings.summac_python
    environment_key = hashlib.sha256(repr((_PINNED_REQUIREMENTS, sys.version, sys.base_prefix)).encode()).hexdigest()[
        :12
    ]
    environment_directory = user_cache_path("faithsum", ensure_exists=True) / f"summac-{environment_key}"
    python = environment_directory / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    with FileLock(environment_directory.with_suffix(".lock")):
        if not (environment_directory / "ready").exists():
            _logger.warning("Installing the summac package in %s.", environment_directory)
            create_command = [sys.executable, "-m", "venv", "--clear", str(environment_directory)]
            install_command = [
                str(python),
                "-I",
                "-m",
                "pip",
                "install",
                "--no-deps",
                "--no-compile",
                *_PINNED_REQUIREMENTS,
            ]
            for command in (create_command, install_command):
                result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
                if result.returncode:
                    raise FaithsumError(
                        f"`{' '.join(command)}` failed: {_get_last_line(result.stdout)} Run `faithsum fetch` "
                        "with internet access, or set `summac_python` to an existing environment's interpreter."
                    )
            (environment_directory / "ready").touch()
    return python


@contextmanager
def open_package_scorer(
    checkpoint: NLICheckpoint, layer: ConvLayer | None, settings: ScoreSettings
) -> Iterator[Callable[[Sequence[tuple[str, str]]], list[SummaCScores]]]:
    """Start the summac package in a subprocess.

    The subprocess exits when its standard input closes, so it never outlives this process.

    Args:
        checkpoint: The NLI model.
        layer: The Conv layer, or None to skip that score.
        settings: The settings, with the backend's overrides.

    Yields:
        A function from (document, summary) pairs to their scores. It raises `FaithsumError` if the subprocess exits.

    Raises:
        FaithsumError: If the package, NLTK's data or the model is unavailable.
    """
    command = [str(prepare_package_python(settings)), "-I", str(_RUNNER_PATH)]
    load_sentence_splitter("nltk")  # The package requires NLTK's data to be installed.
    load_classifier(checkpoint, "fp32")  # Downloads the model, and validates that no weights are missing.
    runner_config = {
        "extra_import_paths": [] if settings.summac_python else sys.path,
        "model": str(checkpoint.directory),
        "label_order": checkpoint.label_order,
        "layer": layer and {"weights": layer.weights, "bias": layer.bias, "file": layer.state_file},
    }
    with (
        TemporaryFile() as log,
        subprocess.Popen(
            [*command, json.dumps(runner_config, default=str)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        ) as process,
    ):

        def score_batch(text_pairs: Sequence[tuple[str, str]]) -> list[SummaCScores]:
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                process.stdin.write(json.dumps(text_pairs).encode() + b"\n")
                process.stdin.flush()
            if not (response := process.stdout.readline()):
                process.communicate()
                log.seek(0)
                raise FaithsumError(
                    f"The summac package exited: {_get_last_line(log.read())}. Check that {command[0]} can "
                    f'run it with "{checkpoint.name}", or use the backend "faithsum".'
                )
            rows = zip(json.loads(response), select_sentences(text_pairs, settings), strict=True)
            return [
                SummaCScores(zs, entailment, conv, sentences.notes + (("long_pairs_cut",) if is_truncated else ()))
                for (zs, entailment, conv, is_truncated), sentences in rows
            ]

        yield score_batch
