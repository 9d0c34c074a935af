"""Starts Firesteel, Sail or Apache Spark as a Spark Connect server on loopback, and connects.

As a script, it runs a command while Apache Spark is up at the address that replaces {url}. Spark
also loads the jars in the folder $SPARK_JARS, if that is set.
"""

import contextlib
import importlib.util
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession

DEFAULT_BINARY = Path(__file__).resolve().parent.parent / "build" / "firesteel"
SECONDS_TO_START = 180
CORES = len(os.sched_getaffinity(0))


@dataclass
class Server:
    url: str
    pid: int


Starter = Callable[[], contextlib.AbstractContextManager[Server]]


def connect(url: str) -> "SparkSession":
    """A new session. It does not retry, or a crash would look like a hang."""
    from pyspark.sql.connect.session import SparkSession

    session = SparkSession.builder.remote(url).create()
    session.client.set_retry_policies([])
    return session


def megabytes(pid: int, field: str) -> float:
    """Of a process's memory: VmRSS is what is resident now, and VmHWM the peak of that."""
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    if not found:
        raise ProcessLookupError(pid)
    return int(found[1]) / 1024


def processor_seconds(pid: int) -> float:
    """From the clock that Linux keeps for each process, which is finer than /proc's ticks."""
    return time.clock_gettime(~pid << 3 | 2)  # the id that clock_getcpuclockid gives


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for_port(process: subprocess.Popen[bytes], port: int) -> None:
    start = time.monotonic()
    while process.poll() is None and (waited := time.monotonic() - start) < SECONDS_TO_START:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(max(0.0002, waited / 200))  # so that waiting adds half a percent at most
    raise RuntimeError(f"the server did not start: {process.args!r}")


@contextlib.contextmanager
def serve(command: list[str], port: int, environment: dict[str, str]) -> Iterator[Server]:
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {"TZ": "UTC", "PYSPARK_PYTHON": sys.executable} | environment,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        ) as process,
    ):
        try:
            wait_for_port(process, port)
            yield Server(f"sc://127.0.0.1:{port}", process.pid)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def firesteel(binary: Path, threads: int, *flags: str) -> contextlib.AbstractContextManager[Server]:
    port = free_port()
    command = [str(binary.resolve()), "server", f"--port={port}", f"--threads={threads}", *flags]
    return serve(command, port, {})


def sail(threads: int) -> contextlib.AbstractContextManager[Server]:
    port = free_port()
    program = str(Path(sys.executable).with_name("sail"))
    environment = dict.fromkeys(
        ["SAIL_EXECUTION__DEFAULT_PARALLELISM", "TOKIO_WORKER_THREADS"], str(threads)
    )
    command = [program, "spark", "server", "--ip=127.0.0.1", f"--port={port}"]
    return serve(command, port, environment | {"RUST_LOG": "off"})


def spark(
    threads: int, more: dict[str, str] | None = None
) -> contextlib.AbstractContextManager[Server]:
    """It needs Java, and the whole pyspark package."""
    package = importlib.util.find_spec("pyspark")
    assert package and package.origin
    home, port = Path(package.origin).parent, free_port()
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.memory": "8g",
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": 2 * threads,
        "spark.ui.enabled": "false",
        **(more or {}),
    }
    command = [str(home / "bin" / "spark-submit"), "--master", f"local[{threads}]"]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    command += [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
    environment = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
    return serve([*command, "spark-internal"], port, environment)


if __name__ == "__main__":
    jars = os.environ.get("SPARK_JARS")
    more = {"spark.driver.extraClassPath": f"{Path(jars).resolve()}/*"} if jars else {}
    with spark(2, more) as server:
        status = subprocess.call([word.replace("{url}", server.url) for word in sys.argv[1:]])
    sys.exit(status)
