"""Apache Spark's API without the JVM."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from firesteel.engine import EngineError

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession

    from firesteel.plugins import PluginPath

__all__ = ["EngineError", "session"]


def session(
    conf: Mapping[str, object] | None = None,
    *,
    threads: int | None = None,
    memory_limit: str | None = None,
    cluster: str | None = None,
    ui_port: int | None = None,
    plugins: Sequence[PluginPath] = (),
) -> SparkSession:
    """Starts an engine, and returns a PySpark session on it that becomes the active one.

    Only this process can connect to the engine. It ends with the process, or at `stop()`.

    `conf` holds settings. `threads` is one for each core unless given, and `memory_limit`, such
    as "4g", is four fifths of the machine's memory. With `cluster`, which is "local:N" or
    "ray://HOST:PORT", large queries run on Ray. With `ui_port`, which may be 0 for any, the engine
    serves its web page at the session's `ui_url`.
    `plugins` are shared objects to load, besides those that installed packages offer.
    """
    from firesteel.client import Launcher, require_pyspark

    require_pyspark()
    launcher = Launcher(
        threads=threads, memory_limit=memory_limit, ui_port=ui_port, plugins=plugins
    )
    spark = launcher.start({"firesteel.cluster": cluster, **(conf or {})})
    launcher.serve_builders()
    return spark
