"""A scheduler that merges the requests of many documents' tasks into few model calls."""

from collections.abc import Sequence
from typing import TypeVar, get_args

from faithsum.checking.tasks import Message, ModelFunctions, ModelName, Request, TaskFactory, TaskGroup
from faithsum.checking.workers import WorkerPool
from faithsum.runtime.hardware import count_usable_cores, select_device

T = TypeVar("T")

_CUDA_CHUNK_SIZE = 1024
# For fewer tasks, starting the workers takes longer than they save.
_MIN_TASKS_FOR_WORKERS = 256
_MAX_WORKER_COUNT = 12


def select_chunk_size(cpu_chunk_size: int) -> int:
    """Select how many documents to process together.

    Args:
        cpu_chunk_size: The count to use without a GPU.

    Returns:
        On a GPU, a count that fills its batches. Otherwise `cpu_chunk_size`.
    """
    return _CUDA_CHUNK_SIZE if select_device().type == "cuda" else cpu_chunk_size


def _select_worker_count(task_count: int) -> int:
    """Return 0 on a CPU, where the models use every core and most of the time."""
    if task_count < _MIN_TASKS_FOR_WORKERS or select_device().type != "cuda" or count_usable_cores() < 3:
        return 0
    return min(_MAX_WORKER_COUNT, count_usable_cores() - 1)


def _serve_requests(pending: dict[int, Request], models: ModelFunctions) -> dict[int, Message]:
    """Call the cheapest requested model, so that requests for the costlier ones accumulate."""
    model = min((request.model for request in pending.values()), key=get_args(ModelName).index)
    inputs_by_task = {index: pending.pop(index).inputs for index in sorted(pending) if pending[index].model == model}
    distinct_inputs = list(dict.fromkeys(item for inputs in inputs_by_task.values() for item in inputs))
    outputs = dict(zip(distinct_inputs, models[model](distinct_inputs), strict=True)) if distinct_inputs else {}
    return {index: [outputs[item] for item in inputs] for index, inputs in inputs_by_task.items()}


class Scheduler:
    """Runs tasks, and keeps its worker processes between calls.

    Args:
        worker_count: Worker processes for calls with several tasks. With 0, tasks run in this process. With None,
            the count follows from the device, the cores and the number of tasks.
    """

    def __init__(self, worker_count: int | None = None) -> None:
        self._worker_count = worker_count
        self._pool: WorkerPool | None = None

    def run_tasks(self, factories: Sequence[TaskFactory[T]], models: ModelFunctions) -> list[T]:
        """Run tasks to completion. The models are always called in this process.

        Args:
            factories: One function per task that creates its generator. Several factories must be picklable.
            models: For each model that the tasks request, a function from a list of inputs to their outputs.

        Returns:
            Each task's result, in the order of `factories`.

        Raises:
            FaithsumError: If a worker process exits.
        """
        group = self._select_group(len(factories))
        messages: dict[int, Message] = dict(enumerate(factories))
        pending: dict[int, Request] = {}
        results: dict[int, T] = {}
        try:
            while messages:
                for index, step in group.advance_tasks(messages).items():
                    (pending if isinstance(step, Request) else results)[index] = step
                messages = _serve_requests(pending, models) if pending else {}
        except BaseException:
            # Workers may hold suspended tasks and unread replies.
            self._stop_workers()
            raise
        return [results[index] for index in range(len(factories))]

    def _stop_workers(self) -> None:
        if self._pool:
            self._pool.close()
        self._pool = None

    def _select_group(self, task_count: int) -> TaskGroup | WorkerPool:
        if task_count <= 1:
            return TaskGroup()
        worker_count = _select_worker_count(task_count) if self._worker_count is None else self._worker_count
        if self._pool is None and worker_count:
            self._pool = WorkerPool(worker_count)
        return self._pool or TaskGroup()
