"""Execution on a Ray cluster. Cluster settings do not affect results, so no stage tracks them."""

import logging
import os
import secrets
import site
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import NonNegativeFloat, PositiveInt

from faithsum.errors import FaithsumError
from faithsum.runtime.hardware import count_usable_cores
from faithsum.runtime.logs import configure_logging
from faithsum.settings import Settings

_GIGABYTE = 2**30
_CORE_COUNT_VARIABLE = "FAITHSUM_WORKER_CORES"
# Chunks are small. Ray's default of 30% of the memory would not be available for workers to reserve.
_LOCAL_OBJECT_STORE_BYTES = _GIGABYTE // 4
# Ray keeps the first token that a process uses, also for the local instances that it starts later.
_LOCAL_AUTH_TOKEN = secrets.token_hex(32)

_WorkerFactory = Callable[[], AbstractContextManager[Any]]


class ClusterSettings(Settings):
    """The `cluster` section of `params.yaml`.

    Attributes:
        train_processes: The number of data-parallel training processes on one node, one for each GPU.
        checkpoint_seconds: The interval between training checkpoints.
        corenlp_url: The URL of a running CoreNLP server, or None to start one.
        ray_address: The address of a Ray cluster, "local" to start one on this machine, or None to use no Ray.
        ray_cpus_per_worker: The maximum cores that each Ray worker reserves.
    """

    train_processes: PositiveInt = 1
    checkpoint_seconds: NonNegativeFloat = 180
    corenlp_url: str | None = None
    ray_address: str | None = None
    ray_cpus_per_worker: PositiveInt = 4


def get_worker_core_count() -> int:
    """Return the number of cores that a worker may use.

    Returns:
        In a Ray actor, the cores that it reserved, which Ray does not enforce. Elsewhere, all usable cores.
    """
    return int(os.environ.get(_CORE_COUNT_VARIABLE) or count_usable_cores())


def plan_actors(
    nodes: Sequence[Mapping[str, float]], max_core_count: int, *, uses_gpu: bool, memory_gigabytes: float
) -> tuple[int, dict[str, int]]:
    """Choose the number and size of actors, so that all of them fit on the nodes at the same time.

    Args:
        nodes: Ray's `CPU`, `GPU` and `memory` (in bytes) resources of each node.
        max_core_count: The maximum cores for each actor.
        uses_gpu: Whether each actor takes one GPU, if the cluster has any.
        memory_gigabytes: The memory that each actor reserves.

    Returns:
        The actor count, and each actor's `num_cpus`, `num_gpus` and `memory` options.

    Raises:
        FaithsumError: If no node has the resources for one actor.
    """
    memory_bytes = int(memory_gigabytes * _GIGABYTE)
    nodes = [node for node in nodes if node.get("CPU", 0) >= 1 and node.get("memory", 0) >= memory_bytes]
    if not nodes:
        raise FaithsumError(
            f"No node of the Ray cluster has a core and {memory_gigabytes:g} GB of memory for one worker. "
            "Add a larger node, lower heap_gigabytes for a CoreNLP stage, or set cluster.ray_address to null."
        )
    gpu_nodes = [node for node in nodes if uses_gpu and node.get("GPU", 0) >= 1]
    if gpu_nodes:
        available_core_count = max(1, min(node["CPU"] // node["GPU"] for node in gpu_nodes))
    else:
        available_core_count = max(node["CPU"] for node in nodes)
    core_count, gpu_count = int(min(max_core_count, available_core_count)), int(bool(gpu_nodes))
    demands = {"CPU": core_count, "GPU": gpu_count, "memory": memory_bytes}
    actor_count = sum(min(node.get(name, 0) // amount for name, amount in demands.items() if amount) for node in nodes)
    return int(actor_count), {"num_cpus": core_count, "num_gpus": gpu_count, "memory": memory_bytes}


class _Actor:
    """Keeps a worker open from its first chunk to its last."""

    def __init__(self, worker_factory: _WorkerFactory) -> None:
        self._worker_factory = worker_factory
        self._stack = ExitStack()
        self._process_chunk: Any = None

    def enter_workspace(self, workspace_directory: Path) -> None:
        """Resolve relative paths, including those inside settings, as the driver does."""
        configure_logging()
        try:
            os.chdir(workspace_directory)
        except OSError as error:
            raise FaithsumError(
                f"A Ray node cannot open {workspace_directory}: {error.strerror}. "
                "Mount the workspace at the same path on every node."
            ) from error

    def process_chunk(self, key: Any, chunk: list[Any]) -> tuple[Any, Any]:
        self._process_chunk = self._process_chunk or self._stack.enter_context(self._worker_factory())
        return key, self._process_chunk(chunk)

    def close_worker(self) -> None:
        self._stack.close()


def run_on_ray(
    cluster: ClusterSettings,
    worker_factory: _WorkerFactory,
    chunks: Iterable[tuple[Any, list[Any]]],
    *,
    uses_gpu: bool = True,
    memory_gigabytes: float = 0,
) -> Iterator[tuple[Any, Any]]:
    """Process chunks on Ray actors that run in the current directory, with this process's copy of faithsum.

    Args:
        cluster: The cluster's address and the cores for each worker.
        worker_factory: Opens the function that processes one chunk. It must be picklable.
        chunks: Each chunk with a key that identifies it.
        uses_gpu: Whether each worker takes one GPU, if the cluster has any. Otherwise workers see no GPU.
        memory_gigabytes: The memory that each worker reserves.

    Yields:
        Each chunk's key and result, in order of completion.

    Raises:
        FaithsumError: If Ray is missing or unreachable, no worker fits on a node, or a worker dies or raises it.
    """
    with _connect_to_ray(cluster.ray_address) as (ray, variables):
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        actor_count, options = plan_actors(
            nodes, cluster.ray_cpus_per_worker, uses_gpu=uses_gpu, memory_gigabytes=memory_gigabytes
        )
        variables |= dict.fromkeys((_CORE_COUNT_VARIABLE, "OMP_NUM_THREADS"), str(options["num_cpus"]))
        if not options["num_gpus"]:
            variables["CUDA_VISIBLE_DEVICES"] = ""
        actor_class = ray.remote(**options, runtime_env={"env_vars": variables})(_Actor)
        try:
            yield from _distribute_chunks(ray, [actor_class.remote(worker_factory) for _ in range(actor_count)], chunks)
        except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError) as error:
            raise FaithsumError(f"A Ray worker died. Finished chunks are kept, so run again. {error}") from error
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, FaithsumError):
                raise error.cause from None
            raise


def _distribute_chunks(ray: Any, actors: list[Any], chunks: Iterable[tuple[Any, list[Any]]]) -> Iterator[Any]:
    """Send chunks only to started actors, since another job may hold the resources of the others."""
    starting_actors = {actor.enter_workspace.remote(Path.cwd()): actor for actor in actors}
    running_actors: dict[Any, Any] = {}
    tasks = iter(chunks)
    next_task = next(tasks, None)
    while running_actors or next_task:
        (reference,), _ = ray.wait([*running_actors, *starting_actors])
        is_chunk = reference in running_actors
        actor, result = (running_actors if is_chunk else starting_actors).pop(reference), ray.get(reference)
        if next_task:
            running_actors[actor.process_chunk.remote(*next_task)] = actor
            next_task = next(tasks, None)
        if is_chunk:
            yield result
    ray.get([actor.close_worker.remote() for actor in actors if actor not in starting_actors.values()])


@contextmanager
def _connect_to_ray(address: str | None) -> Iterator[tuple[Any, dict[str, str]]]:
    """Yield the connected `ray` module, and the environment variables for its actors."""
    # Workers import this copy of faithsum, which in a workspace is a snapshot.
    actor_variables = {"PYTHONPATH": str(Path(__file__).parents[2])}
    startup_variables: dict[str, str] = {}
    options: dict[str, Any] = {}
    with ExitStack() as stack:
        if address == "local":
            actor_variables["HOME"] = str(Path.home())
            startup_variables = _configure_local_ray(Path(stack.enter_context(TemporaryDirectory())))
            options = {
                "include_dashboard": False,
                "num_cpus": count_usable_cores(),
                "object_store_memory": _LOCAL_OBJECT_STORE_BYTES,
            }
        # Ray reads some of these variables on import.
        with _set_environment(startup_variables):
            try:
                import ray
            except ImportError as error:
                raise FaithsumError("cluster.ray_address needs Ray. Install faithsum with its `ray` extra.") from error
            stack.callback(ray.shutdown)
            try:
                ray.init(address, logging_level=logging.WARNING, **options)
            except ConnectionError as error:
                raise FaithsumError(f"Cannot connect to the Ray cluster at {address}: {error}") from error
        yield ray, actor_variables


def _configure_local_ray(home_directory: Path) -> dict[str, str]:
    """Return the environment in which a new Ray instance listens on loopback and contacts no other host."""
    # Without this file in its home directory, Ray queries cloud metadata services even with usage statistics off.
    (home_directory / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return {
        "HOME": str(home_directory),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_AUTH_TOKEN": _LOCAL_AUTH_TOKEN,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
    }


@contextmanager
def _set_environment(variables: Mapping[str, str]) -> Iterator[None]:
    previous_values = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(previous_values)
