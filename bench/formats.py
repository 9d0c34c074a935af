"""Races DuckDB and Polars at reading CSV, reading JSON and writing Parquet.

    python bench/formats.py TPCH_FOLDER [--rows 2000000]

The data is TPC-H's lineitem, which DuckDB writes as one file of each format. Each engine infers
the schemas beforehand. A read parses every value of every column and sums them up; the sums are
compared. A write copies the table from Parquet to Parquet with Snappy; DuckDB reads each copy back.
A time is the best of --runs runs, with the files in the page cache.
"""

import argparse
import contextlib
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import engines
import pyarrow as pa
import servers
from answers import rows_of, same_rows
from engines import Engine, Racer, Track

KEYS = ["orderkey", "partkey", "suppkey", "linenumber"]
NUMBERS = [*KEYS, "quantity", "extendedprice", "discount", "tax"]
DATES = ["shipdate", "commitdate", "receiptdate"]
TEXTS = ["returnflag", "linestatus", "shipinstruct", "shipmode", "comment"]


def summary(table: str) -> str:
    """A query that needs every value, and spends little on anything but reading it."""
    totals = [f"sum(cast(l_{name} AS double)) AS {name}" for name in NUMBERS]
    totals += [f"max(cast(l_{name} AS date)) AS {name}" for name in DATES]
    totals += [f"max(l_{name}) AS {name}" for name in TEXTS]
    return f"SELECT count(*) AS n, {', '.join(totals)} FROM {table}"


def make_tables(lineitem: Path, rows: int, folder: Path) -> list[Path]:
    import duckdb

    tables = [folder / f"as_{suffix}.{suffix}" for suffix in ("csv", "json", "parquet")]
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.read_parquet(engines.files(lineitem)).limit(rows).create("lineitem")
    for table in tables:
        db.execute("COPY lineitem TO ?", [str(table)])
    return tables


# Each of these engines takes a query, or else the path to write the Parquet table to.


def firesteel(track: Track) -> Engine:
    query = engines.connect(track)

    def run(task: str) -> pa.Table:
        if task.startswith("SELECT"):
            return query(task)
        folder = task.replace("\\", "\\\\").replace("'", "\\'")
        return query(f"INSERT OVERWRITE DIRECTORY '{folder}' USING parquet TABLE as_parquet")

    return run


def duckdb(track: Track) -> Engine:
    import duckdb

    db = duckdb.connect(config={"threads": track.threads, "autoinstall_known_extensions": False})
    query = engines.duckdb(track)

    def run(task: str) -> pa.Table:
        if task.startswith("SELECT"):
            return query(task)
        db.read_parquet(str(track.tables[-1])).write_parquet(task, compression="snappy")
        return pa.table({})

    return run


def polars(track: Track) -> Engine:
    query = engines.polars(track)
    import polars as pl

    def run(task: str) -> pa.Table:
        if task.startswith("SELECT"):
            return query(task)
        pl.scan_parquet(track.tables[-1]).sink_parquet(task, compression="snappy")
        return pa.table({})

    return run


def summary_of_file(path: Path) -> pa.Table:
    return engines.duckdb(Track([path], threads=1))(summary(path.stem))


def race(racers: dict[str, Racer], source: Path, runs: int) -> float:
    """Prints a line for each task, and returns the least speed-up over the faster peer."""
    expected = rows_of(summary_of_file(source))
    print(f"{'':16}" + "".join(f"{name:>12}" for name in racers) + f"{'speed-up':>12}")
    speed_ups = []
    for label, table in (("read CSV", "as_csv"), ("read JSON", "as_json"), ("write Parquet", "")):
        times = []
        for name, racer in racers.items():
            copy = source.with_name(f"by_{name}.parquet")
            seconds, answer = racer.race(summary(table) if table else str(copy), runs)
            if not same_rows(rows_of(answer if table else summary_of_file(copy)), expected):
                sys.exit(f"{label}: the answer of {name} is wrong")
            times.append(seconds)
        speed_ups.append(min(times[1:]) / times[0])
        cells = "".join(f"{seconds:12.3f}" for seconds in times)
        print(f"{label:16}{cells}{speed_ups[-1]:11.2f}x", flush=True)
    return min(speed_ups)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--threads", type=int, default=servers.CORES)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--goal", type=float, default=1.0, help="exit 1 below this speed-up")
    arguments = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        tables = make_tables(arguments.data / "lineitem.parquet", arguments.rows, folder)
        track = Track(tables, arguments.threads)
        server = stack.enter_context(servers.firesteel(arguments.binary, track.threads))
        racers = {
            "firesteel": stack.enter_context(Racer(firesteel, replace(track, url=server.url))),
            "duckdb": stack.enter_context(Racer(duckdb, track)),
            "polars": stack.enter_context(Racer(polars, track)),
        }
        return 0 if race(racers, tables[-1], arguments.runs) >= arguments.goal else 1


if __name__ == "__main__":
    sys.exit(main())
