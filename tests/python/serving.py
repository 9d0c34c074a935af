"""Starts the program's server for a test, and keeps PySpark from hanging once one has ended."""

import contextlib
import functools
import os
import signal
import subprocess
import time

from firesteel.engine import find_program
from pyspark.sql.connect.client.reattach import ExecutePlanResponseReattachableIterator
from pyspark.sql.connect.client.retries import DefaultPolicy
from pyspark.sql.connect.session import SparkSession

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


class Server:
    """`url` is Spark Connect's. `more_urls` are Flight SQL's and the page's, if it serves them."""

    def __init__(self, process, port_count):
        self.process, self.expected_status = process, 0
        self.url, *self.more_urls = (
            process.stdout.readline().split()[-1] for _ in range(port_count)
        )

    def kill(self):
        self.expected_status = -signal.SIGKILL
        self.process.kill()


@contextlib.contextmanager
def running(*flags, token=None, **options):
    """Runs a server on free ports, and checks how it ends. The options are Popen's."""
    if token:
        options["env"] = os.environ | {"SPARK_CONNECT_AUTHENTICATE_TOKEN": token}
    command = [find_program(), "server", "--port=0", *flags]
    port_count = sum(str(word).endswith("-port=0") for word in command)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        server = None
        try:
            yield (server := Server(process, port_count))
        finally:
            forget_sessions_of(server.url if server else "")
            process.terminate()
    assert process.returncode == server.expected_status


def make_identity(folder):
    """A certificate for localhost that is its own authority, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    subprocess.run([*command.split(), *names, "-out", certificate, "-keyout", key], check=True)
    return certificate, key


def wait_until(condition, seconds=120):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found
