"""Errors that are reported to users without a traceback."""

import errno
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

INTERRUPTED_EXIT_CODE = 128 + signal.SIGINT


class FaithsumError(Exception):
    """An error that the user can correct.

    Its message names the file or parameter, the cause and the remedy. Commands and stages print it without a traceback.
    """


def is_full_disk(error: BaseException | None) -> bool:
    """Detect a full disk or quota, also if safetensors or torch wrap the operating system's error.

    Args:
        error: Any exception, or None.

    Returns:
        Whether `error` or an exception in its context reports that no space is left.
    """
    if error is None:
        return False
    has_full_disk_errno = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    return has_full_disk_errno or "No space left on device" in str(error) or is_full_disk(error.__context__)


def _is_interrupt(error: BaseException | None) -> bool:
    """Detect Ctrl-C, also if a library wraps it or a cleanup handler fails after it."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__context__))


def _format_message(message: str, error: BaseException) -> str:
    return " ".join([message, *getattr(error, "__notes__", ())])


@contextmanager
def report_interrupts() -> Iterator[None]:
    """Exit with one message instead of a traceback if Ctrl-C interrupts the block.

    Raises:
        SystemExit: With `INTERRUPTED_EXIT_CODE`, for Ctrl-C. Other exceptions propagate.
    """
    try:
        yield
    except (KeyboardInterrupt, Exception) as error:
        if not _is_interrupt(error):
            raise
        print(_format_message("Interrupted.", error), file=sys.stderr)
        sys.exit(INTERRUPTED_EXIT_CODE)


def install_interrupt_hook() -> None:
    """Report Ctrl-C outside `report_interrupts`, such as during a script's imports, without a traceback."""
    previous_hook = sys.excepthook

    def report_exception(error_type: type[BaseException], error: BaseException, stack: TracebackType | None) -> None:
        if not _is_interrupt(error):
            previous_hook(error_type, error, stack)
        elif "--multiprocessing-fork" not in sys.orig_argv:  # The parent of a spawned process prints the message.
            print("Interrupted.", file=sys.stderr)

    sys.excepthook = report_exception


@contextmanager
def report_user_errors() -> Iterator[None]:
    """Exit with a message instead of a traceback if the block raises an error that the user can correct.

    Raises:
        SystemExit: For a `FaithsumError`, an `OSError`, a full disk or Ctrl-C. Other exceptions propagate.
    """
    try:
        with report_interrupts():
            yield
    except Exception as error:
        if is_full_disk(error):
            sys.exit(_format_message("Error: the disk is full. Free some space and run again.", error))
        if isinstance(error, FaithsumError | OSError):
            sys.exit(_format_message(f"Error: {error}", error))
        raise
