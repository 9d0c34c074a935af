"""Runs TPC-H on a table format and on plain Parquet with the same rows, taking turns.

Both copies are written here, with one codec, so only the format differs. A time is the best of
--runs runs, and the two answers are compared.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import servers
from answers import agrees
from engines import read_query
from pyspark.sql.connect.session import SparkSession


def prepare(url: str, data: Path, folder: str, table_format: str) -> SparkSession:
    session = servers.connect(url)
    for path in sorted(data.glob("*.parquet")):
        place = f"{folder}/{table_format}/{path.stem}"
        writer = session.read.parquet(str(path.resolve())).write.format(table_format)
        writer.options(**{"compression": "snappy", "compression-codec": "snappy"}).save(place)
        session.sql(f"CREATE TEMP VIEW {path.stem} AS SELECT * FROM {table_format}.`{place}`")
    return session


def race(sessions: list[SparkSession], query: Path, runs: int) -> list[float]:
    """The best time in each session. The first, on plain Parquet, is the reference."""
    sql, best = read_query(query), [float("inf")] * 2
    answers: dict[int, pa.Table] = {}
    for side in [0, 1] * runs:
        start = time.perf_counter()
        answers[side] = sessions[side].sql(sql).toArrow()
        best[side] = min(best[side], time.perf_counter() - start)
    if not agrees(sql, answers[1], answers[0], lambda text: sessions[0].sql(text).toArrow()):
        sys.exit(f"{query.stem} gives different answers")
    return best


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--format", choices=["delta", "iceberg"], required=True)
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--goal", type=float, default=1.1, help="the greatest ratio that passes")
    options = parser.parse_args()
    totals = [0.0, 0.0]
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.firesteel(options.binary, options.threads) as server,
    ):
        sessions = [
            prepare(server.url, options.data, folder, f) for f in ("parquet", options.format)
        ]
        for query in sorted(options.queries.glob("*.sql")):
            best = race(sessions, query, options.runs)
            totals = [total + seconds for total, seconds in zip(totals, best, strict=True)]
            print(f"{query.stem}  {best[0]:.3f} s  {best[1]:.3f} s")
        for session in sessions:
            session.stop()
    ratio = totals[1] / totals[0]
    print(
        f"parquet {totals[0]:.2f} s, {options.format} {totals[1]:.2f} s: {ratio:.2f} times as long"
    )
    return int(ratio > options.goal)


if __name__ == "__main__":
    sys.exit(main())
