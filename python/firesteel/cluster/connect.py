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

from firesteel.engine import EngineError

SECONDS_TO_REACH = 5


class ClusterError(EngineError):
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


@contextlib.contextmanager
def reaching(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClusterError(
            f"Cannot reach a Ray cluster at ray://{host}:{port}: {error.strerror or error}."
        ) from None


def check_address(address: str) -> int | tuple[str, int]:
    """Gives a private cluster's size, or a host and port that answer. Ray would try for minutes."""
    if local := re.fullmatch(r"local:([1-9]\d{0,3})", address):
        return int(local[1])
    remote = re.fullmatch(r"ray://([^/]+):(\d+)", address)
    if not remote or int(remote[2]) > 65535:
        raise ClusterError(f"A cluster is local:N or ray://HOST:PORT, and not '{address}'.")
    host, port = remote[1], int(remote[2])
    with reaching(host, port):
        socket.create_connection((host.strip("[]"), port), SECONDS_TO_REACH).close()
    return host, port


@contextlib.contextmanager
def connected(address: str, threads: int) -> Iterator[None]:
    """Ray ties the processes that it starts to the calling thread, so call it on the main one."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_IGNORE_UNHANDLED_ERRORS"] = "1"  # the query has reported the first
    options: dict[str, Any] = {"logging_level": "ERROR"}
    with tempfile.TemporaryDirectory(prefix="firesteel-ray-") as folder:
        place = check_address(address)
        if isinstance(place, int):
            os.environ.update(private_ray_environment(Path(folder)))
            options |= {"address": "local", "num_cpus": place * threads}
            options |= {"num_gpus": 0, "include_dashboard": False}
        ray = import_ray()  # only now, as it reads the environment
        if isinstance(place, tuple):
            with reaching(*place):
                options["address"] = (
                    address.removeprefix("ray://") if is_ray_head(*place) else address
                )
        try:
            ray.init(**options)
        except Exception as error:
            raise ClusterError(f"Cannot use the Ray cluster {address}: {error}") from None
        try:
            yield
        finally:
            ray.shutdown()
