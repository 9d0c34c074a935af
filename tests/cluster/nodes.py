"""A Ray cluster of separate raylets on this machine, for tests under tools/loopback-only."""

import contextlib
import os
import socket
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "python"), str(ROOT / "bench")]

from firesteel.cluster.connect import private_ray_environment  # noqa: E402
from firesteel.engine import find_program  # noqa: E402

# So that a dead node is noticed in seconds.
HEALTH_CHECKS = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 500,
    "health_check_failure_threshold": 10,
}


@contextlib.contextmanager
def isolated():
    assert socket.if_nameindex() == [(1, "lo")], "run this under tools/loopback-only"
    os.environ.update(
        FIRESTEEL_BINARY=str(find_program()),
        PYSPARK_PYTHON=sys.executable,
        RAY_USAGE_STATS_ENABLED="0",
        SPARK_CONNECT_MODE_ENABLED="1",
        TZ="UTC",
    )
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(private_ray_environment(Path(home)))
        yield


def add_node(cluster, **options):
    cluster.add_node(num_cpus=1, num_gpus=0, object_store_memory=512 << 20, **options)


@contextlib.contextmanager
def ray_nodes(count, **head):
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        add_node(cluster, **head, include_dashboard=False, _system_config=HEALTH_CHECKS)
        for _ in range(count - 1):
            add_node(cluster)
        yield cluster
    finally:
        cluster.shutdown()
