"""SIGTERM handling."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

TERMINATED_EXIT_CODE = 128 + signal.SIGTERM


@contextmanager
def handle_sigterm(handler: Callable[[], object]) -> Iterator[None]:
    """Replace the action of SIGTERM for the duration of the block.

    Args:
        handler: Called in the main thread for each signal.

    Yields:
        Nothing.
    """
    previous_handler = signal.signal(signal.SIGTERM, lambda *_: handler())
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
