"""Fixtures. The program under test is the one that FIRESTEEL_BINARY names, or build/firesteel."""

import contextlib
import os
import sys
from pathlib import Path

import pytest
from firesteel.engine import find_program
from installation import Installation
from servers import connect
from serving import running

os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
os.environ["TZ"] = "UTC"
os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ["FIRESTEEL_BINARY"] = str(find_program())  # absolute, for tests that change folder
os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parents[2] / "python")


@pytest.fixture(scope="session")
def program():
    return str(find_program())


@pytest.fixture(scope="session")
def start_server():
    """`with start_server("--threads", "1") as url:` runs a server, and checks how it ends."""

    @contextlib.contextmanager
    def start(*flags, **options):
        with running(*flags, **options) as server:
            yield server.url

    return start


@pytest.fixture(scope="module")
def server_url(start_server):
    """Ours, or REFERENCE_SPARK_URL, to check the expected values against Apache Spark."""
    if "REFERENCE_SPARK_URL" in os.environ:
        yield os.environ["REFERENCE_SPARK_URL"]
        return
    with start_server() as url:
        yield url


@pytest.fixture
def spark(server_url):
    """A new session for each test, whose time zone is UTC."""
    session = connect(server_url)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def installation(program, tmp_path_factory):
    """The libraries and the header of the program's build, installed in an empty folder."""
    return Installation(Path(program).parent, tmp_path_factory.mktemp("installation"))
