"""Training on several processes of one machine."""

import errno
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import torch
from tqdm import tqdm

from faithsum.errors import FaithsumError, is_full_disk
from faithsum.runtime.hardware import count_usable_cores, select_device
from faithsum.runtime.logs import configure_logging
from faithsum.training.termination import TERMINATED_EXIT_CODE, handle_sigterm

T = TypeVar("T")


def run_on_processes(function: Callable[[], T], process_count: int) -> T:
    """Run a function on each rank of a new process group. The first failure on any rank ends all ranks.

    SIGTERM is forwarded to the ranks without a deadline. `torchrun` would kill them after 30 seconds, which is too
    short to finish a step and write a large checkpoint to a network file system.

    Args:
        function: A picklable function.
        process_count: The number of ranks. With 1, `function` runs in this process.

    Returns:
        The result of rank 0.

    Raises:
        FaithsumError: If a rank raises it or is killed.
        OSError: If a rank raises it, or fails because the disk is full.
        RuntimeError: With the rank's traceback, for any other exception.
    """
    if process_count == 1:
        return function()
    context = multiprocessing.get_context("spawn")
    workers: dict[Any, BaseProcess] = {}

    def forward_sigterm() -> None:
        for worker in workers.values():
            worker.terminate()

    with TemporaryDirectory(prefix="faithsum-") as directory, handle_sigterm(forward_sigterm):
        try:
            for rank in range(process_count):
                receiver, sender = context.Pipe(duplex=False)
                arguments = (function, rank, process_count, Path(directory, "store"), sender)
                worker = context.Process(target=_run_rank, args=arguments, name=f"rank {rank}")
                worker.start()
                workers[receiver] = worker
                sender.close()
            return _collect_results(workers)[0]
        finally:
            for started_worker in workers.values():
                started_worker.kill()
                started_worker.join()


def _collect_results(workers: dict[Any, BaseProcess]) -> list[Any]:
    """Return each rank's result, or raise the first failure."""
    results: dict[Any, Any] = {}
    while pending := [receiver for receiver in workers if receiver not in results]:
        receiver: Any = wait(pending)[0]
        try:
            results[receiver] = receiver.recv()
        except EOFError:
            raise _create_exit_error(workers[receiver]) from None
        if isinstance(results[receiver], BaseException):
            raise results[receiver]
    return [results[receiver] for receiver in workers]


def _create_exit_error(worker: BaseProcess) -> BaseException:
    worker.join()
    if worker.exitcode == -signal.SIGTERM:
        return SystemExit(TERMINATED_EXIT_CODE)
    cause = "was killed, possibly for lack of memory" if worker.exitcode == -signal.SIGKILL else "crashed"
    return FaithsumError(
        f"The training process of {worker.name} {cause} (exit code {worker.exitcode}). "
        "`dvc repro` resumes from the last checkpoint."
    )


def _run_rank(function: Callable[[], Any], rank: int, rank_count: int, store_path: Path, sender: Connection) -> None:
    """Send the result or the failure to the launcher, and wait to be killed by it."""
    parent_watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    parent_watcher.start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The launcher handles Ctrl-C.
    tqdm.set_lock(threading.RLock())  # The default lock is a semaphore, which a killed process leaks.
    configure_logging()
    try:
        _join_process_group(rank, rank_count, store_path)
        result = function()
    except (FaithsumError, OSError, SystemExit) as error:
        result = error
    except Exception as error:
        result = RuntimeError(f"The training process of rank {rank} failed:\n{traceback.format_exc()}")
        if is_full_disk(error):
            result = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    # An exit would break the other ranks' connections, and their errors could reach the launcher before the cause.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.stdout.flush()
    sender.send(result)
    parent_watcher.join()


def _exit_with_parent() -> None:
    """Exit when the launcher dies, because that releases the lock on the work directory."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _join_process_group(rank: int, rank_count: int, store_path: Path) -> None:
    os.environ.update(dict.fromkeys(("RANK", "LOCAL_RANK"), str(rank)))
    os.environ.update(dict.fromkeys(("WORLD_SIZE", "LOCAL_WORLD_SIZE"), str(rank_count)))
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    if "OMP_NUM_THREADS" not in os.environ:
        thread_count = max(1, count_usable_cores() // rank_count)
        os.environ["OMP_NUM_THREADS"] = str(thread_count)
        torch.set_num_threads(thread_count)
    if uses_gpu := select_device().type == "cuda":
        if rank_count > (gpu_count := torch.cuda.device_count()):
            raise FaithsumError(f"cluster.train_processes is {rank_count}. Lower it to the GPU count, {gpu_count}.")
        torch.cuda.set_device(rank)
    backend = "nccl" if uses_gpu else "gloo"
    torch.distributed.init_process_group(backend, store_path.as_uri(), world_size=rank_count, rank=rank)
