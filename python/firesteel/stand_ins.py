"""The corners of SparkContext that DataFrame scripts touch, which Spark Connect leaves out."""

from __future__ import annotations

import atexit
import getpass
import os
import shutil
import sys
import tempfile
import types
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from pyspark import SparkConf
    from pyspark.sql.connect.session import SparkSession

FILES_VARIABLE = "FIRESTEEL_FILES"
LOG_LEVELS = {"ALL": "debug", "TRACE": "debug", "FATAL": "error"} | {
    level.upper(): level for level in ("debug", "info", "warn", "error", "off")
}


@dataclass
class Broadcast:
    """The value travels inside each function that uses it, so there is nothing to free."""

    value: Any

    def unpersist(self, blocking: bool = False) -> None:
        pass

    destroy = unpersist

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker need not be able to import this module."""
        return types.SimpleNamespace, (), {"value": self.value}


class SparkFiles:
    """Everything runs on this machine, so an added file stays where it is.

    A folder holds a link to each. Workers learn of it from the environment that they inherit.
    """

    @classmethod
    def getRootDirectory(cls) -> str:
        if FILES_VARIABLE not in os.environ:
            folder = os.environ[FILES_VARIABLE] = tempfile.mkdtemp(prefix="firesteel-files-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return os.environ[FILES_VARIABLE]

    @classmethod
    def add(cls, path: str) -> str:
        resolved = Path(path.removeprefix("file://")).resolve(strict=True)
        link = Path(cls.getRootDirectory(), resolved.name)
        link.unlink(missing_ok=True)
        link.symlink_to(resolved)
        return str(resolved)

    @classmethod
    def get(cls, filename: str) -> str:
        link = Path(cls.getRootDirectory(), filename)
        if not link.exists():
            raise FileNotFoundError(f"{filename} was not added with --files or addFile")
        return str(link.resolve())


def make_importable(path: str) -> None:
    """Puts a module's folder, or an archive, on the import path."""
    resolved = Path(SparkFiles.add(path))
    entry = str(resolved.parent if resolved.suffix == ".py" else resolved)
    sys.path.insert(1, entry)


class SparkContext:
    # PySpark reads these to learn that there is no JVM.
    _active_spark_context = _gateway = _jvm = None

    session: SparkSession
    properties: dict[str, str]

    def __new__(
        cls, master: str | None = None, appName: str | None = None, conf: SparkConf | None = None
    ) -> Any:
        from pyspark.sql import SparkSession as PublicSession

        options = dict(conf.getAll() if conf else [])
        given = {"spark.master": master, "spark.app.name": appName}
        options |= {key: value for key, value in given.items() if value}
        return PublicSession.builder.config(map=dict(options)).getOrCreate().sparkContext

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> Any:
        return cls(conf=conf)

    @classmethod
    def attach(cls, session: SparkSession) -> None:
        context = object.__new__(cls)
        context.session, context.properties = session, {}
        vars(session)["sparkContext"] = context

    def __enter__(self) -> SparkContext:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"SparkContext.{name} is not supported: Firesteel runs DataFrames and SQL, not RDDs"
        )

    @property
    def appName(self) -> str | None:
        return self.session.conf.get("spark.app.name", None)

    @property
    def uiWebUrl(self) -> str | None:
        return vars(self.session).get("ui_url")

    @property
    def master(self) -> str | None:
        return self.session.conf.get("spark.master", "local[*]")

    @property
    def applicationId(self) -> str:
        return f"local-{self.session.session_id}"

    @property
    def version(self) -> str:
        return self.session.version

    @property
    def defaultParallelism(self) -> int:
        threads = (self.master or "").removeprefix("local").strip("[]").split(",")[0] or "1"
        return int(threads) if threads.isdigit() else len(os.sched_getaffinity(0))

    def sparkUser(self) -> str:
        return getpass.getuser()

    def getConf(self) -> SparkConf:
        from pyspark import SparkConf

        return SparkConf().setAll(list(self.session.conf.getAll.items()))

    def setLogLevel(self, logLevel: str) -> None:
        if logLevel.upper() not in LOG_LEVELS:
            raise ValueError(f"the log level must be one of {', '.join(sorted(LOG_LEVELS))}")
        self.session.conf.set("firesteel.log.level", LOG_LEVELS[logLevel.upper()])

    def broadcast(self, value: Any) -> Broadcast:
        return Broadcast(value)

    def addFile(self, path: str, recursive: bool = False) -> None:
        SparkFiles.add(path)

    def addPyFile(self, path: str) -> None:
        make_importable(path)
        self.session.addArtifacts(path, pyfile=True)

    def setCheckpointDir(self, dirName: str) -> None:
        self.session.conf.set("spark.checkpoint.dir", dirName)

    def setLocalProperty(self, key: str, value: str) -> None:
        self.properties[key] = value

    def getLocalProperty(self, key: str) -> str | None:
        return self.properties.get(key)

    def setJobDescription(self, value: str) -> None:
        self.setLocalProperty("spark.job.description", value)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        self.setLocalProperty("spark.jobGroup.id", groupId)
        self.setJobDescription(description)

    def stop(self) -> None:
        self.session.stop()


def install() -> None:
    """Makes `from pyspark import SparkContext` and `SparkSession(context)` use the stand-ins."""
    import pyspark
    from pyspark.sql import SparkSession as PublicSession

    SparkFiles.getRootDirectory()  # before an engine starts

    for name, stand_in in {"context": SparkContext, "files": SparkFiles}.items():
        module = sys.modules[f"pyspark.{name}"] = types.ModuleType(f"pyspark.{name}")
        vars(pyspark)[name] = module
        vars(pyspark)[stand_in.__name__] = vars(module)[stand_in.__name__] = stand_in

    def session_of(cls: type, sparkContext: Any = None, *_: Any, **__: Any) -> Any:
        is_ours = isinstance(sparkContext, SparkContext)
        return sparkContext.session if is_ours else object.__new__(cls)

    PublicSession.__new__ = staticmethod(session_of)  # type: ignore[method-assign]
