"""Races the package deltalake at merging 1% new rows into a Delta table.

In `append`, every row is new. In `upsert`, half are new and half replace rows spread over all
files. Each run has its own copy of one table, and a time is the best of --runs runs.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow.parquet as pq
import servers
from deltalake import DeltaTable
from pyspark.sql.connect.session import SparkSession

COLUMNS = (
    "id",
    "pmod(hash(id, {0}), 1000000) AS customer",
    "pmod(hash(id, {0}, 1), 100000) / 100 AS amount",
    "date_add(date'2020-01-01', pmod(hash(id, {0}, 2), 2000)) AS day",
    "concat('status ', pmod(hash(id, {0}, 3), 7)) AS status",
)


def merge_by_firesteel(spark: SparkSession, table: Path, source: Path) -> None:
    spark.sql(
        f"MERGE INTO delta.`{table}` t USING parquet.`{source}` s ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )


def merge_by_deltalake(spark: SparkSession, table: Path, source: Path) -> None:
    merge = DeltaTable(table).merge(
        pq.read_table(source), "t.id = s.id", source_alias="s", target_alias="t"
    )
    merge.when_matched_update_all().when_not_matched_insert_all().execute()


def race(
    spark: SparkSession, merge: Callable[[SparkSession, Path, Path], None], source: Path, runs: int
) -> tuple[float, object]:
    """Gives the best time, and a digest of the rows that were left."""
    times, table = [], source.with_name("copy")
    for _ in range(runs):
        shutil.rmtree(table, ignore_errors=True)
        shutil.copytree(source.with_name("table"), table, copy_function=os.link)
        start = time.perf_counter()
        merge(spark, table, source)
        times.append(time.perf_counter() - start)
    return min(times), spark.sql(f"SELECT count(*), sum(hash(*)) FROM delta.`{table}`").first()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=60_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--goal", type=float, default=0, help="the least speed-up that passes")
    arguments = parser.parse_args()
    rows, ratios = arguments.rows, []
    with (
        tempfile.TemporaryDirectory() as name,
        servers.firesteel(arguments.binary, servers.CORES) as server,
    ):
        spark, folder = servers.connect(server.url), Path(name)
        old = spark.range(rows, numPartitions=16).selectExpr(*(c.format(0) for c in COLUMNS))
        old.write.format("delta").save(str(folder / "table"))
        keys = {
            "append": spark.range(rows, rows + rows // 100),
            "upsert": spark.range(rows, rows + rows // 200).union(spark.range(0, rows, 200)),
        }
        for case, ids in keys.items():
            source = folder / case
            ids.selectExpr(*(c.format(1) for c in COLUMNS)).write.parquet(str(source))
            ours, our_rows = race(spark, merge_by_firesteel, source, arguments.runs)
            theirs, their_rows = race(spark, merge_by_deltalake, source, arguments.runs)
            assert our_rows == their_rows, f"{case}: the tables differ"
            ratios.append(theirs / ours)
            print(f"{case}: firesteel {ours:.2f} s, deltalake {theirs:.2f} s, {ratios[-1]:.2f}x")
        spark.stop()
    return int(min(ratios) < arguments.goal)


if __name__ == "__main__":
    sys.exit(main())
