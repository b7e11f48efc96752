"""The reporting of Ctrl-C."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

from faithsum.cli import app
from faithsum.corpus import rows
from faithsum.errors import report_user_errors


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_interrupt_exits_with_one_message(capsys, is_wrapped):
    with pytest.raises(SystemExit) as exit_info, report_user_errors():
        try:
            raise KeyboardInterrupt
        finally:
            if is_wrapped:
                raise ImportError("initialization failed")
    assert (exit_info.value.code, capsys.readouterr().err) == (130, "Interrupted.\n")


def test_interrupted_command_prints_one_message(monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(rows, "_detect_format", raise_interrupt)
    result = CliRunner().invoke(app, ["score", "a.csv"])
    assert (result.exit_code, result.stderr) == (130, "Interrupted.\n")


@pytest.mark.parametrize(
    ("statement", "expected"), [("signal.raise_signal(2)", "Interrupted."), ("1 / 0", "Traceback")]
)
def test_interrupt_hook_hides_only_the_traceback_of_an_interrupt(statement, expected):
    setup = "signal.signal(2, signal.default_int_handler); errors.install_interrupt_hook()"
    code = f"import signal; from faithsum import errors; {setup}; {statement}"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.returncode and process.stderr.split()[0] == expected
