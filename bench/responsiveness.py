"""Measures what a shared server promises its users, through PySpark.

How long an interrupt takes to stop each kind of work, how long a small query takes beside large
ones, and how memory moves over many small queries.
"""

import argparse
import contextlib
import logging
import os
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import servers
from pyspark.errors import PySparkException
from pyspark.sql.connect.session import SparkSession

ROWS = "(SELECT xxhash64(id) AS k, hex(xxhash64(id, 1)) AS s FROM range({}))"
MANY, SOME = ROWS.format(10**12), ROWS.format(30_000_000)
LONG_WORK = {
    "scan": f"SELECT max(k) FROM {MANY}",
    "group": f"SELECT sum(n) FROM (SELECT count(*) AS n FROM {SOME} GROUP BY s)",
    "sort": f"SELECT last(k) FROM (FROM {SOME} ORDER BY s)",
    "window": f"SELECT max(n) FROM (SELECT max(k) OVER (ORDER BY s ROWS 99 PRECEDING) n"
    f" FROM {SOME})",
    "hash join": f"SELECT max(a.k & b.k) FROM {SOME} a JOIN {SOME} b USING (s)",
    "join without a match": "SELECT count(*) FROM range(9999999) a JOIN range(9999999) b"
    " ON a.id % 2 = b.id % 2 AND a.id * b.id = -1",
    "nested loops": "SELECT count(*) FROM range(9999999) a JOIN range(9999999) b"
    " ON a.id * b.id < 0",
    "percentile": f"SELECT percentile(k, 0.5) FROM {SOME}",
    "lambda": "SELECT aggregate(sequence(1, 99999), id, (n, a) -> n + aggregate("
    "sequence(a, 99999), 0L, (m, b) -> m + b % 2)) FROM range(9)",
    "edit distance": "SELECT max(levenshtein(repeat('a', 99999) || id, repeat('b', 99999)))"
    " FROM range(9)",
    "regular expression": "SELECT max(repeat('a', 30) || id RLIKE '^(a|aa)+$') FROM range(999999)",
    "script": "BEGIN LOOP SELECT 1; END LOOP; END",
    "Python": "SELECT sleep(id) FROM range(9)",
}
SMALL_WORK = [
    "SELECT {n}, upper('a{n}') RLIKE 'A{n}'",
    "SELECT id % 3, collect_list(id + {n}) FROM range(50) JOIN range(9) USING (id) GROUP BY 1",
    "CREATE OR REPLACE TEMP VIEW v AS SELECT rank() OVER (ORDER BY id + {n}) FROM range(9)",
    "SELECT * FROM v",
    "SELECT no_such_column_{n}",
]


def run(spark: SparkSession, sql: str) -> None:
    spark.sql(sql).collect()


@contextlib.contextmanager
def running(spark: SparkSession, sql: str) -> Iterator[Future[None]]:
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(run, spark, sql)
        finally:
            spark.interruptAll()


def seconds_to_stop(spark: SparkSession, sql: str, after: float) -> float | None:
    """None if it was done by then. Work that ignores the interrupt counts until its end."""
    with running(spark, sql) as query:
        time.sleep(after)
        was_done, start = query.done(), time.perf_counter()
    error = query.exception()
    if error and "OPERATION_CANCELED" not in str(error):
        raise error
    return None if was_done else time.perf_counter() - start


def measure_interrupts(spark: SparkSession) -> bool:
    spark.udf.register("sleep", lambda _: time.sleep(1000))
    worst = 0.0
    for name, sql in LONG_WORK.items():
        times = [t for after in (0.4, 1.2, 2.5) if (t := seconds_to_stop(spark, sql, after))]
        if not times:
            raise RuntimeError(f"{name} ends too soon to be interrupted")
        print(f"{name:24}stops within {max(times):.3f} s", flush=True)
        worst = max(worst, *times)
    return worst < 1


def small_query_seconds(spark: SparkSession) -> float:
    times = []
    for _ in range(40):
        start = time.perf_counter()
        run(spark, "SELECT id % 10, sum(id) FROM range(1000000) GROUP BY 1")
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure_sharing(spark: SparkSession, url: str) -> None:
    alone = small_query_seconds(spark)
    with (
        running(servers.connect(url), LONG_WORK["scan"]) as first,
        running(servers.connect(url), LONG_WORK["scan"]) as second,
    ):
        beside = small_query_seconds(spark)
        if first.done() or second.done():
            raise RuntimeError("a large query ended before the small ones did")
    print(f"A small query: {alone * 1000:.1f} ms alone, {beside * 1000:.1f} ms beside two large")


def measure_memory(server: servers.Server, count: int) -> bool:
    logging.disable()  # PySpark logs each error
    spark, sizes = servers.connect(server.url), []
    for n in range(count):
        try:
            run(spark, SMALL_WORK[n % len(SMALL_WORK)].format(n=n))
        except PySparkException as error:
            if "no_such_column" not in str(error):
                raise
        if (n + 1) % (count // 10) == 0:
            sizes.append(servers.megabytes(server.pid, "VmRSS"))
    print(f"Megabytes after each tenth of {count} queries:", *(f"{size:.1f}" for size in sizes))
    return sizes[-1] < sizes[1] + 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    parser.add_argument("--queries", type=int, default=20000)
    arguments = parser.parse_args()
    with servers.firesteel(arguments.binary, 2) as server:
        spark = servers.connect(server.url)
        stops_quickly = measure_interrupts(spark)
        measure_sharing(spark, server.url)
    # glibc gives threads heaps of their own, whose spare room comes and goes by a few megabytes.
    # That would hide a small leak, or pass for one.
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")
    with servers.firesteel(arguments.binary, 2) as server:
        is_flat = measure_memory(server, arguments.queries)
    return 0 if stops_quickly and is_flat else 1


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # PySpark would go on calling the servers that have ended
