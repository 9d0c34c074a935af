"""Joins a Ray cluster, or starts a private one."""

import contextlib
import os
import re
import site
import socket
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SECONDS_TO_REACH = 5


class ClusterError(Exception):
    """Its text is a sentence for the user."""


def import_ray() -> Any:
    try:
        import ray
    except ImportError:
        raise ClusterError(
            f"A cluster needs Ray, which {sys.executable} lacks. Install it with: "
            "pip install 'firesteel[ray]'"
        ) from None
    return ray


def private_ray_environment(home: Path) -> dict[str, str]:
    """Keeps Ray to loopback, and from asking anything beyond this machine about itself."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # or it asks which cloud it is on
    return {
        "HOME": str(home),
        "FIRESTEEL_HOME": str(Path.home()),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or it routes to a DNS server for its address
    }


def is_ray_head(host: str, port: int) -> bool:
    """Whether the port is the head's own, as opposed to that of its server for Ray Client."""
    import grpc

    with grpc.insecure_channel(f"{host}:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        try:
            channel.unary_unary("/ray.rpc.NodeInfoGcsService/GetClusterId")(b"", SECONDS_TO_REACH)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNIMPLEMENTED:
                return False
            if error.code() != grpc.StatusCode.UNAUTHENTICATED:
                raise OSError("what listens there is not Ray") from None
    return True


def reach(host: str, port: int) -> str:
    """The address to give Ray, which would itself keep trying for minutes."""
    try:
        socket.create_connection((host.strip("[]"), port), SECONDS_TO_REACH).close()
        import_ray()
        return f"{host}:{port}" if is_ray_head(host, port) else f"ray://{host}:{port}"
    except OSError as error:
        raise ClusterError(
            f"Cannot reach a Ray cluster at ray://{host}:{port}: {error.strerror or error}."
        ) from None


@contextlib.contextmanager
def connected(address: str, threads: int) -> Iterator[None]:
    """Ray ties the processes that it starts to the calling thread, so call it on the main one."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    options: dict[str, Any] = {"logging_level": "ERROR"}
    with tempfile.TemporaryDirectory(prefix="firesteel-ray-") as folder:
        if local := re.fullmatch(r"local:([1-9]\d{0,3})", address):
            os.environ.update(private_ray_environment(Path(folder)))
            options |= {"address": "local", "num_cpus": int(local[1]) * threads}
            options |= {"num_gpus": 0, "include_dashboard": False}
        elif (remote := re.fullmatch(r"ray://([^/]+):(\d+)", address)) and int(remote[2]) < 65536:
            options["address"] = reach(remote[1], int(remote[2]))
        else:
            raise ClusterError(f"A cluster is local:N or ray://HOST:PORT, and not '{address}'.")
        ray = import_ray()
        try:
            ray.init(**options)
        except Exception as error:
            raise ClusterError(f"Cannot use the Ray cluster {address}: {error}") from None
        try:
            yield
        finally:
            ray.shutdown()
