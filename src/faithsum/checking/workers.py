"""Worker processes that run tasks, because one core cannot run the rules as fast as a GPU runs the models.

Workers are new interpreters. Unlike those of `multiprocessing`, they neither fork a process that uses CUDA nor
import the caller's `__main__`, and each keeps its suspended tasks between messages.
"""

import os
import pickle
import subprocess
import sys
import traceback
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

from faithsum.checking.tasks import Message, TaskGroup
from faithsum.errors import FaithsumError
from faithsum.runtime.hardware import raise_gc_thresholds


def _send_message(stream: IO[bytes], value: object) -> None:
    stream.write(pickle.dumps(value))
    stream.flush()


def serve_parent() -> None:
    """Answer the parent's messages on standard input until the parent closes it or exits."""
    replies, group = os.fdopen(os.dup(sys.stdout.fileno()), "wb"), TaskGroup()
    # Anything that a library prints would corrupt the replies.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    raise_gc_thresholds()
    with suppress(EOFError, BrokenPipeError):
        while True:
            messages = pickle.load(sys.stdin.buffer)
            try:
                reply: object = group.advance_tasks(messages)
            except Exception as error:
                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                reply = error
            _send_message(replies, reply)


def _start_worker() -> Any:
    # A separate session keeps Ctrl-C from printing one traceback per worker.
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve_parent; serve_parent()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OMP_NUM_THREADS": "1"},
        start_new_session=True,
    )


def _stop_workers(processes: list[Any]) -> None:
    for process in processes:
        # Leaving the context closes the pipes and waits for the process.
        with suppress(BrokenPipeError), process:
            process.kill()


class WorkerPool:
    """A `TaskGroup` whose tasks are divided among processes. They stop with `close` or on garbage collection.

    Args:
        worker_count: The number of processes to start.
    """

    def __init__(self, worker_count: int) -> None:
        self._processes: list[Any] = []
        self.close = weakref.finalize(self, _stop_workers, self._processes)
        self._processes.extend(_start_worker() for _ in range(worker_count))

    def advance_tasks(self, messages: Mapping[int, Message]) -> dict[int, Any]:
        """Run `TaskGroup.advance_tasks` in the workers. Messages, requests and results must be picklable.

        Args:
            messages: The message for each task index.

        Returns:
            For each index in `messages`, the task's next `Request`, or its result if it has finished.

        Raises:
            FaithsumError: If a worker has exited. A task's exception is raised unchanged.
        """
        shards: dict[Any, dict[int, Message]] = {}
        for index, message in messages.items():
            shards.setdefault(self._processes[index % len(self._processes)], {})[index] = message
        steps: dict[int, Any] = {}
        try:
            for process, shard in shards.items():
                _send_message(process.stdin, shard)
            replies = []
            for process in shards:
                replies.append(pickle.load(process.stdout))
        except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
            raise FaithsumError(
                f"A worker process of the checker exited with status {process.wait()}. If the system killed it, free "
                "some memory, or restrict faithsum to fewer cores, which starts fewer workers."
            ) from error
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
            steps |= reply
        return steps
