"""Servers that a trial can use in place of Firesteel's engine. Each has what a Launcher needs."""

import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from firesteel.engine import Engine, EngineError, engine_environment

SECONDS_TO_START = 300
SPARK_DEFAULTS = {
    "spark.master": "local[*]",
    "spark.driver.memory": "4g",
    "spark.log.level": "ERROR",
    "spark.ui.enabled": "false",
}


def find_spark() -> Path:
    """Its home: SPARK_HOME, or the whole pyspark package."""
    package = importlib.util.find_spec("pyspark")
    home = Path(os.environ.get("SPARK_HOME") or Path(str(package and package.origin)).parent)
    if not (home / "jars").is_dir():
        raise EngineError("there is no Apache Spark: install 'pyspark[connect]', or set SPARK_HOME")
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        raise EngineError("Apache Spark needs Java 17 or later, and there is none on the PATH")
    return home


class RunningServer(Engine):
    def __init__(self, port: int) -> None:
        self.address, self.token, self.ui_url = f"127.0.0.1:{port}", "none", None

    def stop(self) -> None:
        """It ends with the trial, if at all."""


def start_spark(flags: Sequence[str], settings: Mapping[str, str]) -> Engine:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    chosen = SPARK_DEFAULTS | dict(settings)
    if "--threads" in flags:
        chosen["spark.master"] = f"local[{flags[flags.index('--threads') + 1]}]"
    elif not chosen["spark.master"].startswith("local"):
        chosen["spark.master"] = SPARK_DEFAULTS["spark.master"]
    chosen["spark.connect.grpc.binding.address"] = "127.0.0.1"
    chosen["spark.connect.grpc.binding.port"] = str(port)
    home = find_spark()
    environment = engine_environment() | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
    java_options = environment.get("JDK_JAVA_OPTIONS", "")  # Java does not read TMPDIR
    environment["JDK_JAVA_OPTIONS"] = f'-Djava.io.tmpdir="{tempfile.gettempdir()}" {java_options}'
    for name in ("SPARK_CONNECT_MODE_ENABLED", "SPARK_CONNECT_AUTHENTICATE_TOKEN"):
        environment.pop(name, None)
    with tempfile.NamedTemporaryFile(
        "w", encoding="ascii"
    ) as properties:  # others can see a command line
        properties.writelines(f"{escaped(key)}={escaped(value)}\n" for key, value in chosen.items())
        properties.flush()
        command = [str(home / "bin" / "spark-submit"), "--properties-file", properties.name]
        command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
        process = subprocess.Popen([*command, "spark-internal"], env=environment, stdout=sys.stderr)
        wait_for_port(process, port)
    return RunningServer(port)


def escaped(text: str) -> str:
    """For a file of Java's properties."""
    units = text.encode("utf-16-be")
    return "".join(f"\\u{units[at : at + 2].hex()}" for at in range(0, len(units), 2))


def wait_for_port(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + SECONDS_TO_START
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise EngineError("Apache Spark did not start")
