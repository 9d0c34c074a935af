"""The racers. Each runs in a process of its own, so that its peak memory is its own too."""

import contextlib
import multiprocessing
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import servers

Engine = Callable[[str], pa.Table]

DUCKDB_LAYOUTS = {".csv": "header = true", ".json": "format = 'newline_delimited'"}


@dataclass
class Track:
    """What every engine is given."""

    tables: list[Path]  # NAME.parquet, NAME.csv or NAME.json: a file or a folder
    threads: int
    url: str = ""  # for Spark Connect


def read_query(path: Path) -> str:
    return path.read_text(encoding="utf-8").strip().rstrip(";")


def portable(sql: str) -> str:
    """Spark SQL in the spelling that the other engines share."""
    sql = re.sub(r"(?i)\byear\((\w+)\)", r"extract(year from \1)", sql.replace("`", '"'))
    return re.sub(r"(?i)\binterval (\d+) (day|month)s?\b", r"interval '\1' \2", sql)


def files(table: Path) -> str:
    return str(table / f"*{table.suffix}" if table.is_dir() else table)


def connect(track: Track) -> Engine:
    spark = servers.connect(track.url)
    for table in track.tables:
        options = {"header": "true", "inferSchema": "true"} if table.suffix == ".csv" else {}
        reader = spark.read.format(table.suffix[1:]).options(**options)
        with contextlib.suppress(Exception):  # the queries that need the table will fail
            reader.load(str(table)).createOrReplaceTempView(table.stem)
    return lambda sql: spark.sql(sql).toArrow()


def quoted(text: str) -> str:
    """As a string in DuckDB's SQL."""
    return "'" + text.replace("'", "''") + "'"


def duckdb(track: Track) -> Engine:
    import duckdb

    db = duckdb.connect(config={"threads": track.threads, "autoinstall_known_extensions": False})
    db.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
    db.execute("SET parquet_metadata_cache = true; SET enable_progress_bar = false")
    for table in track.tables:
        name = table.stem.replace('"', '""')
        reader, arguments = f"read_{table.suffix[1:]}", quoted(files(table))
        if layout := DUCKDB_LAYOUTS.get(table.suffix):
            # The other engines infer a schema once. A view would do it again in every timed query.
            found = db.sql(f"FROM {reader}({arguments})")
            columns = ", ".join(
                f"{quoted(column)}: {quoted(str(kind))}"
                for column, kind in zip(found.columns, found.types, strict=True)
            )
            arguments += f", {layout}, auto_detect = false, columns = {{{columns}}}"
        db.execute(f'CREATE VIEW "{name}" AS FROM {reader}({arguments})')
    return lambda sql: db.sql(portable(sql)).to_arrow_table()


def datafusion(track: Track) -> Engine:
    from datafusion import SessionConfig, SessionContext

    config = SessionConfig({"datafusion.sql_parser.default_null_ordering": "nulls_min"})
    context = SessionContext(config.with_target_partitions(track.threads))
    for table in track.tables:
        getattr(context, f"register_{table.suffix[1:]}")(table.stem, str(table))
    return lambda sql: context.sql(portable(sql)).to_arrow_table()


def polars(track: Track) -> Engine:
    os.environ["POLARS_MAX_THREADS"] = str(track.threads)
    import polars as pl

    scan = {".parquet": pl.scan_parquet, ".csv": pl.scan_csv, ".json": pl.scan_ndjson}
    context = pl.SQLContext({t.stem: scan[t.suffix](files(t)) for t in track.tables})
    return lambda sql: context.execute(portable(sql)).collect(engine="streaming").to_arrow()


PEERS = {"duckdb": duckdb, "datafusion": datafusion, "polars": polars}

engine_of_process: Engine


def open_engine(opener: Callable[[Track], Engine], track: Track) -> int:
    global engine_of_process
    engine_of_process = opener(track)
    return os.getpid()


def best_run(sql: str, runs: int) -> tuple[float, pa.Table]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        try:
            table = engine_of_process(sql)
        except Exception as error:  # an engine's own exceptions may not survive pickling
            raise RuntimeError(str(error)) from None
        times.append(time.perf_counter() - start)
    return min(times), table


def peak_megabytes(pid: int) -> float | None:
    with contextlib.suppress(OSError):
        return servers.megabytes(pid, "VmHWM")
    return None


class Racer(contextlib.AbstractContextManager["Racer"]):
    def __init__(
        self, opener: Callable[[Track], Engine], track: Track, server_pid: int | None = None
    ) -> None:
        self.worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self.pid = self.worker.submit(open_engine, opener, track).result()
        self.is_client, self.server_pid = bool(track.url), server_pid

    def __exit__(self, *_: object) -> None:
        self.worker.shutdown()

    def race(self, sql: str, runs: int) -> tuple[float, pa.Table]:
        return self.worker.submit(best_run, sql, runs).result()

    def answer(self, sql: str) -> pa.Table:
        return self.race(sql, 1)[1]

    def memory(self) -> dict[str, float]:
        """Peak resident megabytes, by process."""
        pids = {"server": self.server_pid, "client" if self.is_client else "process": self.pid}
        return {role: peak for role, pid in pids.items() if pid and (peak := peak_megabytes(pid))}
