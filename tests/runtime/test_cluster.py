import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from faithsum.errors import FaithsumError
from faithsum.runtime.cluster import plan_actors

GIGABYTE = 2**30


def create_node(core_count, gpu_count, memory_gigabytes):
    return {"CPU": core_count, "memory": memory_gigabytes * GIGABYTE} | ({"GPU": gpu_count} if gpu_count else {})


def test_model_workers_take_one_gpu_each():
    nodes = [create_node(64, 0, 100), create_node(8, 4, 100)]
    assert plan_actors(nodes, 4, uses_gpu=True, memory_gigabytes=0) == (4, {"num_cpus": 2, "num_gpus": 1, "memory": 0})


def test_cpu_workers_take_no_gpu_and_are_limited_by_memory():
    nodes = [create_node(32, 2, 20), create_node(10, 0, 100)]
    options = {"num_cpus": 4, "num_gpus": 0, "memory": 6 * GIGABYTE}
    assert plan_actors(nodes, 4, uses_gpu=False, memory_gigabytes=6) == (3 + 2, options)


def test_worker_larger_than_every_node_is_an_error():
    with pytest.raises(FaithsumError, match="24 GB"):
        plan_actors([create_node(8, 0, 16)] * 2, 4, uses_gpu=False, memory_gigabytes=24)


@given(
    st.lists(st.builds(create_node, st.integers(0, 12), st.integers(0, 4), st.integers(1, 20)), min_size=1, max_size=4),
    st.integers(1, 8),
    st.booleans(),
    st.integers(0, 8),
)
def test_planned_actors_fill_the_nodes_exactly(nodes, max_core_count, uses_gpu, memory_gigabytes):
    assume(any(node["CPU"] and node["memory"] >= memory_gigabytes * GIGABYTE for node in nodes))
    actor_count, options = plan_actors(nodes, max_core_count, uses_gpu=uses_gpu, memory_gigabytes=memory_gigabytes)
    demands = {"CPU": options["num_cpus"], "GPU": options["num_gpus"], "memory": options["memory"]}
    scheduled_count = 0
    for node in nodes:
        while min((node := {name: node.get(name, 0) - amount for name, amount in demands.items()}).values()) >= 0:
            scheduled_count += 1
    assert actor_count == scheduled_count > 0
    assert 1 <= options["num_cpus"] <= max_core_count


# Ray starts in one directory, as a running cluster does, and the driver then works in another.
DRIVER = """
import json, os, sys
from contextlib import contextmanager
from pathlib import Path
import psutil
from faithsum.runtime import cluster
from faithsum.runtime.sharding import Job, map_chunks

@contextmanager
def open_worker():
    import ray

    yield lambda names: {
        "content": Path(names[0]).read_text(),
        "core_count": cluster.get_worker_core_count(),
        "resources": ray.get_runtime_context().get_assigned_resources(),
        "visible_gpus": os.environ["CUDA_VISIBLE_DEVICES"],
        "home": str(Path.home()),
    }

def plan_in_experiment_directory(*arguments, plan_actors=cluster.plan_actors, **options):
    os.chdir("experiment")
    return plan_actors(*arguments, **options)

cluster.plan_actors = plan_in_experiment_directory
settings = cluster.ClusterSettings(ray_address="local", ray_cpus_per_worker=1)
job = Job(Path(), settings, uses_gpu=False, memory_gigabytes=0.25)
for _, report in map_chunks(job, open_worker, [(0, ["model.txt"])]):
    processes = psutil.Process().children(recursive=True)
    sockets = [socket for process in processes for socket in process.net_connections()]
    report["addresses"] = sorted({socket.laddr.ip for socket in sockets if socket.status == "LISTEN"})
    report["ray_homes"] = [p.environ()["HOME"] for p in processes if "dashboard.py" in " ".join(p.cmdline())]
    report["provider_files"] = [Path(home, "ray_bootstrap_config.yaml").exists() for home in report["ray_homes"]]
os.chdir("..")
assert len(list(map_chunks(job, open_worker, [(index, ["model.txt"]) for index in range(5)]))) == 5
Path(sys.argv[1]).write_text(json.dumps(report))
"""


@pytest.mark.slow
def test_local_ray_actor_uses_the_drivers_directory_its_reservation_and_loopback(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "model.txt").write_text("main")
    (tmp_path / "experiment" / "model.txt").write_text("experiment")
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "0"}
    command = [sys.executable, "-c", DRIVER, tmp_path / "report.json"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["content"] == "experiment"
    assert (report["core_count"], report["visible_gpus"]) == (1, "")
    assert report["resources"] == {"CPU": 1, "memory": GIGABYTE / 4}
    assert report["home"] == str(Path.home())
    assert set(report["provider_files"]) == {True}
    assert report["addresses"] and set(report["addresses"]) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
