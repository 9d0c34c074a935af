"""Fixtures. The program under test is the one that FIRESTEEL_BINARY names, or build/firesteel."""

import contextlib
import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from firesteel.engine import find_program
from installation import Installation
from pyspark.sql.connect.client.reattach import ExecutePlanResponseReattachableIterator
from pyspark.sql.connect.client.retries import DefaultPolicy
from pyspark.sql.connect.session import SparkSession

os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
os.environ["TZ"] = "UTC"
os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ["FIRESTEEL_BINARY"] = str(find_program())  # absolute, for tests that change folder
os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parents[2] / "python")

# The garbage collector may run this inside PySpark's thread pool, which it then waits for forever.
del SparkSession.__del__


# PySpark waits for that pool holding a lock, which a finalizer that runs in the pool may need.
def shut_pool_without_lock(cls):
    with cls._lock:
        pool, cls._release_thread_pool_instance = cls._release_thread_pool_instance, None
    if pool:
        pool.shutdown()


ExecutePlanResponseReattachableIterator.shutdown = classmethod(shut_pool_without_lock)

# At exit, a session that was not stopped would go on calling its ended server for ten minutes.
DefaultPolicy.__init__ = functools.partialmethod(DefaultPolicy.__init__, max_retries=1)


def forget_sessions_of(url):
    """PySpark asks the first session that was never stopped, even if its server has ended."""
    for holder, name in (
        (SparkSession, "_default_session"),
        (SparkSession._active_session, "session"),
    ):
        session = getattr(holder, name, None)
        if session and f":{session.client._builder._port}" in url:
            setattr(holder, name, None)


@pytest.fixture(scope="session")
def program():
    return str(find_program())


@pytest.fixture(scope="session")
def start_server(program):
    """`with start_server("--threads", "1") as url:` runs a server, and checks how it ends."""

    @contextlib.contextmanager
    def start(*flags, **options):
        command = [program, "server", "--port", "0", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
            url = ""
            try:
                yield (url := process.stdout.readline().split()[-1])
            finally:
                forget_sessions_of(url)
                process.terminate()
        assert process.returncode == 0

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
    session = SparkSession.builder.remote(server_url).create()
    session.client.set_retry_policies([])  # or a crash would look like a hang
    yield session
    session.stop()


@pytest.fixture(scope="session")
def installation(program, tmp_path_factory):
    """The libraries and the header of the program's build, installed in an empty folder."""
    return Installation(Path(program).parent, tmp_path_factory.mktemp("installation"))
