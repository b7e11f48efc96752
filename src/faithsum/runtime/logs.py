"""Logging configuration of commands, stages and their worker processes."""

import logging
import sys

from tqdm import tqdm


class _ProgressBarHandler(logging.Handler):
    """Write records to the current standard error, above any active progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), sys.stderr)


def configure_logging() -> None:
    """Send faithsum's records of level INFO and above to standard error. Repeated calls add no handler."""
    logger = logging.getLogger("faithsum")
    logger.setLevel(logging.INFO)
    if not any(isinstance(handler, _ProgressBarHandler) for handler in logger.handlers):
        logger.addHandler(_ProgressBarHandler())
