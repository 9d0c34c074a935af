"""Races Firesteel and Apache Spark on a streaming aggregation by window and key.

Both write a checkpoint, and their batches are timed by their own progress reports. The first
third of the batches warms up. The sink keeps nothing, so only the number of rows that each batch
gives is compared. Then Firesteel alone runs many batches while its memory is watched.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import servers
from pyspark.sql import functions as F
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.streaming.query import StreamingQuery

KEYS = 1000
GOALS = {"rows a second": 5, "small batch": 10}
MOST_GROWTH = 1.1


def start(spark: SparkSession, rows: int, checkpoint: str) -> StreamingQuery:
    source = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", rows)
    events = source.option("advanceMillisPerBatch", 4000).load()
    totals = (
        events.withWatermark("timestamp", "10 seconds")
        .groupBy(F.window("timestamp", "10 seconds"), (F.col("value") % KEYS).alias("key"))
        .agg(F.count("*"), F.sum("value"), F.max("value"))
    )
    return totals.writeStream.format("noop").option("checkpointLocation", checkpoint).start()


def wait_for_batch(query: StreamingQuery, batch: int) -> None:
    while not (progress := query.lastProgress) or progress.batchId < batch:
        if error := query.exception():
            raise error
        time.sleep(0.1)


def seconds_per_batch(spark: SparkSession, rows: int, batches: int) -> tuple[float, list[int]]:
    """From one batch's start to the next's; and how many rows each batch gave."""
    spark.conf.set("spark.sql.streaming.numRecentProgressUpdates", 100_000)
    with tempfile.TemporaryDirectory() as checkpoint:
        query = start(spark, rows, checkpoint)
        wait_for_batch(query, batches)
        query.stop()
        reports = query.recentProgress[: batches + 1]
    first, last = (datetime.fromisoformat(reports[i].timestamp) for i in (batches // 3, batches))
    seconds = (last - first).total_seconds() / (batches - batches // 3)
    return seconds, [report.sink.numOutputRows for report in reports]


def watch_memory(server: servers.Server, batches: int) -> bool:
    spark = servers.connect(server.url)
    sizes = []
    with tempfile.TemporaryDirectory() as checkpoint:
        query = start(spark, KEYS, checkpoint)
        for tenth in range(1, 11):
            wait_for_batch(query, batches * tenth // 10)
            sizes.append(servers.megabytes(server.pid, "VmRSS"))
        query.stop()
        files = sum(path.is_file() for path in Path(checkpoint).rglob("*"))
    spark.stop()
    print(f"MiB after each tenth of {batches} batches:", *(f"{size:.1f}" for size in sizes))
    print(f"files in the checkpoint: {files}")
    return statistics.median(sizes[-3:]) <= MOST_GROWTH * statistics.median(sizes[1:4])


def race(server: servers.Server, rows: int, batches: int) -> list[tuple[float, list[int]]]:
    spark = servers.connect(server.url)
    results = [seconds_per_batch(spark, rows, batches), seconds_per_batch(spark, 5, 5 * batches)]
    spark.stop()
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    parser.add_argument("--threads", type=int, default=servers.CORES)
    parser.add_argument("--rows", type=int, default=5_000_000, help="in each large batch")
    parser.add_argument("--batches", type=int, default=18, help="large; 5 times as many are small")
    parser.add_argument("--endurance", type=int, default=10_000, help="batches to watch memory for")
    parser.add_argument("--alone", action="store_true", help="without Apache Spark")
    options = parser.parse_args()
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    with servers.firesteel(options.binary, options.threads) as server:
        results = {"Firesteel": race(server, options.rows, options.batches)}
    if not options.alone:
        with servers.spark(options.threads) as server:
            results["Apache Spark"] = race(server, options.rows, options.batches)
    for name, ((large, _), (small, _)) in results.items():
        print(
            f"{name:14}{options.rows / large:14,.0f} rows a second{1000 * small:9.2f} ms for 5 rows"
        )
    is_met = True
    for goal, ours, theirs in zip(
        GOALS, results["Firesteel"], results.get("Apache Spark", []), strict=False
    ):
        if ours[1] != theirs[1]:
            raise ValueError(f"the batches gave {ours[1]} rows here and {theirs[1]} in Spark")
        print(f"{goal}: {theirs[0] / ours[0]:.1f}x, for a goal of {GOALS[goal]}x")
        is_met &= theirs[0] / ours[0] >= GOALS[goal]
    with servers.firesteel(options.binary, options.threads) as server:
        is_met &= watch_memory(server, options.endurance)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
