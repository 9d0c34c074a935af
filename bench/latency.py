"""Races Firesteel and Apache Spark from spawning a server to its first answer, and on SELECT 1.

The client has already run a query on another server, so that its own imports are not counted.
Its floor is the processor time that the client itself spends on a query.
"""

import argparse
import statistics
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import servers
from pyspark.sql.connect.session import SparkSession


@dataclass
class Milliseconds:
    first_answer: float
    query: float
    client: float


def select_one(spark: SparkSession) -> float:
    start = time.perf_counter()
    rows = spark.sql("select 1").collect()
    elapsed = time.perf_counter() - start
    if [tuple(row) for row in rows] != [(1,)]:
        raise ValueError(f"select 1 gave {rows}")
    return elapsed


def measure_once(start_server: servers.Starter, queries: int) -> Milliseconds:
    start = time.perf_counter()
    with start_server() as server:
        spark = SparkSession.builder.remote(server.url).create()
        select_one(spark)
        first_answer = time.perf_counter() - start
        for _ in range(queries):  # a JVM speeds up as it compiles
            select_one(spark)
        used = time.process_time()
        query = statistics.median(select_one(spark) for _ in range(queries))
        client = (time.process_time() - used) / queries
        spark.client.set_retry_policies([])
        spark.stop()
    return Milliseconds(1000 * first_answer, 1000 * query, 1000 * client)


def measure(name: str, start_server: servers.Starter, starts: int, queries: int) -> Milliseconds:
    runs = [vars(measure_once(start_server, queries)).values() for _ in range(starts)]
    result = Milliseconds(*map(statistics.median, zip(*runs, strict=True)))
    print(f"{name:16}{result.first_answer:14.1f}{result.query:14.2f}{result.client:14.2f}")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, default=servers.DEFAULT_BINARY)
    add("--threads", type=int, default=servers.CORES)
    add("--starts", type=int, default=3, help="servers of each kind; the median is shown")
    add("--queries", type=int, default=200, help="timed on each, after as many to warm up")
    add("--alone", action="store_true", help="leave Apache Spark out")
    arguments = parser.parse_args()

    def start_ours() -> AbstractContextManager[servers.Server]:
        return servers.firesteel(arguments.binary, arguments.threads)

    del SparkSession.__del__  # the collector may run it in a thread pool that it waits for
    measure_once(start_ours, 1)
    print(f"{'milliseconds':16}{'first answer':>14}{'select 1':>14}{'client CPU':>14}")
    counts = arguments.starts, arguments.queries
    ours = measure("Firesteel", start_ours, *counts)
    if not arguments.alone:
        theirs = measure("Apache Spark", lambda: servers.spark(arguments.threads), *counts)
        first, query = theirs.first_answer / ours.first_answer, theirs.query / ours.query
        print(f"{'speed-up':16}{first:13.0f}x{query:13.1f}x")


if __name__ == "__main__":
    main()
