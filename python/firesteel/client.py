"""PySpark sessions on engines that this process starts."""

from __future__ import annotations

import importlib.util
import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from firesteel.cluster.connect import check_address
from firesteel.engine import Engine
from firesteel.plugins import PluginPath, plugin_flags

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession

CLIENT_MODULES = ("grpc", "grpc_status", "pandas", "pyarrow", "zstandard")

# A session that is garbage collected waits for PySpark's thread pool, which deadlocks if the
# collector happened to run inside that pool. So ours are never garbage.
SESSIONS: list[SparkSession] = []


def require_pyspark() -> None:
    if not importlib.util.find_spec("pyspark"):
        raise ImportError(
            "Firesteel needs a PySpark client. Install one with: pip install 'firesteel[client]'"
        )
    missing = [name for name in CLIENT_MODULES if not importlib.util.find_spec(name)]
    if missing:
        raise ImportError(
            f"PySpark's Spark Connect client lacks {', '.join(missing)}. "
            "Install what it needs with: pip install 'pyspark[connect]'"
        )
    # This sends pyspark.sql.functions, Window and udf to their Spark Connect forms.
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"


def setting_texts(options: Mapping[str, object]) -> dict[str, str]:
    return {
        key: str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in options.items()
        if value is not None and key != "spark.remote"
    }


def connect(engine: Engine) -> SparkSession:
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession

    class Loopback(DefaultChannelBuilder):
        def toChannel(self) -> Any:
            return self._insecure_channel(self.endpoint)  # whatever token the environment has

    channel = Loopback(f"sc://{engine.address}", [("grpc.enable_http_proxy", 0)])
    channel.set("authorization", f"Bearer {engine.token}")
    spark = SparkSession(channel)
    SESSIONS.append(spark)
    # An engine that is gone will not come back, and retrying would look like a ten-minute hang.
    spark.client.set_retry_policies([])
    return spark


def apply_settings(spark: SparkSession, settings: Mapping[str, str]) -> None:
    """As Spark does for a builder that finds a session, it only warns about static settings."""
    from pyspark.errors import AnalysisException

    for key, value in settings.items():
        try:
            spark.conf.set(key, value)
        except AnalysisException as error:
            warnings.warn(str(error), stacklevel=4)


@dataclass
class Launcher:
    """Starts engines, and stands behind `SparkSession.builder`."""

    threads: int | None = None
    memory_limit: str | None = None
    defaults: dict[str, str] = field(default_factory=dict)
    on_start: Callable[[SparkSession], None] = lambda _: None
    ui_port: int | None = None
    start_engine: Callable[[Sequence[str], Mapping[str, str]], Engine] = Engine
    ignores_remotes: bool = False  # so that even a builder which names a server gets our session
    plugins: Sequence[PluginPath] = ()
    engines: dict[SparkSession, Engine] = field(default_factory=dict)
    lock: threading.RLock = field(default_factory=threading.RLock)

    def flags(self, settings: Mapping[str, str]) -> list[str]:
        master = settings.get("spark.master", "")
        flags = ["--master", master] if master.startswith("local") else []
        if self.threads is not None:
            flags += ["--threads", str(self.threads)]
        if self.memory_limit is not None:
            flags += ["--memory-limit", self.memory_limit]
        if self.ui_port is not None:
            flags += ["--ui-port", str(self.ui_port)]
        return flags + plugin_flags(self.plugins)

    def start(self, options: Mapping[str, object]) -> SparkSession:
        settings = self.defaults | setting_texts(options)
        if "firesteel.cluster" in settings:  # the engine could only say it on standard error
            check_address(settings["firesteel.cluster"])
        engine = self.start_engine(self.flags(settings), settings)
        spark = connect(engine)
        self.engines[spark] = engine
        stop_session = spark.stop

        def stop() -> None:
            stop_session()
            self.engines.pop(spark, engine).stop()

        def new_session() -> SparkSession:
            return connect(engine)

        vars(spark).update(stop=stop, newSession=new_session, ui_url=engine.ui_url)
        type(spark)._default_session = type(spark)._active_session.session = spark
        self.on_start(spark)
        return spark

    def get_or_start(self, options: Mapping[str, object]) -> SparkSession:
        with self.lock:
            if not self.engines:
                return self.start(options)
            spark = next(reversed(self.engines))
        apply_settings(spark, setting_texts(options))
        return spark

    def serve_builders(self) -> None:
        """From now on, a builder that names no server gets our session instead of a JVM."""
        from pyspark.sql import SparkSession as PublicSession

        builder: Any = PublicSession.Builder

        def divert(method: str, start: Callable[[Mapping[str, object]], SparkSession]) -> None:
            original = getattr(getattr(builder, method), "original", getattr(builder, method))

            def diverted(built: Any) -> Any:
                remote = built._options.get("spark.remote", os.environ.get("SPARK_REMOTE", ""))
                is_remote = remote.startswith("sc://") and not self.ignores_remotes
                return original(built) if is_remote else start(built._options)

            vars(diverted)["original"] = original
            setattr(builder, method, diverted)

        divert("getOrCreate", self.get_or_start)
        divert("create", self.start)
        builder._validate_startup_urls = lambda _: None  # it refuses .master() beside a remote
