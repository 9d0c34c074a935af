"""Three raylets, and a server whose queries all run on them."""

import subprocess

import nodes
import pytest
import servers
import serving  # noqa: F401 (for what it does to PySpark)
from firesteel.engine import find_program

CLIENT_PORT = 10001  # the network namespace is ours alone


@pytest.fixture(scope="session", autouse=True)
def isolation():
    with nodes.isolated():
        yield


@pytest.fixture(scope="session")
def cluster(isolation):
    with nodes.ray_nodes(3, ray_client_server_port=CLIENT_PORT) as started:
        yield started


@pytest.fixture(scope="session")
def client_address(cluster):
    return f"ray://127.0.0.1:{CLIENT_PORT}"


@pytest.fixture(scope="session")
def server(cluster, tmp_path_factory):
    plugin = tmp_path_factory.mktemp("plugin") / "spatial.so"
    sources = (nodes.ROOT / "examples/spatial").glob("*.c")
    include = f"-I{nodes.ROOT / 'include'}"
    subprocess.check_call(["cc", "-shared", "-fPIC", include, *sources, "-lm", "-o", plugin])
    flags = [f"--cluster=ray://{cluster.address}", "--conf=firesteel.cluster.always=true"]
    flags += [f"--plugin={plugin}", "--memory-limit=128m"]
    with servers.firesteel(find_program(), 1, *flags) as started:
        yield started


@pytest.fixture
def spark(server):
    session = servers.connect(server.url)
    yield session
    session.stop()
