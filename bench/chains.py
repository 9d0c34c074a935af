"""Measures how the server's time for one request grows with the length of a DataFrame chain.

Each shape is sent at a quarter of its size and whole, so a growth of 4 is linear and 16 quadratic.
The time is the server's processor time; what the client spends on building the plan is left out.
"""

import argparse
import functools
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import cast

import servers
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.connect.dataframe import DataFrame as RemoteFrame

Step = Callable[[DataFrame, int], DataFrame]
Shape = Callable[[SparkSession, int], DataFrame]


def chain(step: Step) -> Shape:
    def build(spark: SparkSession, size: int) -> DataFrame:
        return functools.reduce(step, range(size), spark.range(10).toDF("c0"))

    return build


def wide(spark: SparkSession, size: int) -> DataFrame:
    frame = spark.range(10).selectExpr(*(f"id + {i} AS c{i}" for i in range(size)))
    frame = frame.select(*((F.col(f"c{i}") * 2).alias(f"d{i}") for i in range(size)))
    return frame.fillna(0).agg(*(F.sum(f"d{i}") for i in range(size)))


SHAPES: dict[str, tuple[Shape, int]] = {
    "withColumn, adding": (chain(lambda f, i: f.withColumn(f"c{i + 1}", F.col("c0") + i)), 2000),
    "withColumn, from the last": (
        chain(lambda f, i: f.withColumn(f"c{i + 1}", F.col(f"c{i}") + 1)),
        2000,
    ),
    "withColumn, replacing": (chain(lambda f, i: f.withColumn("c0", F.col("c0") + i)), 2000),
    "withColumnRenamed": (chain(lambda f, i: f.withColumnRenamed(f"c{i}", f"c{i + 1}")), 2000),
    "filter": (chain(lambda f, i: f.filter(F.col("c0") != i + 10)), 2000),
    "union": (chain(lambda f, i: f.union(f.sparkSession.range(i, i + 2))), 1000),
    "unionByName": (
        chain(lambda f, i: f.unionByName(f.sparkSession.range(i, i + 2).toDF("c0"))),
        1000,
    ),
    "columns": (wide, 5000),
}


def measure(server: servers.Server, frame: DataFrame) -> float:
    remote = cast(RemoteFrame, frame)
    client = remote.sparkSession.client
    plan = remote._plan.to_proto(client)
    times = []
    for _ in range(3):
        start = servers.processor_seconds(server.pid)
        client.to_table(plan, {})
        times.append(servers.processor_seconds(server.pid) - start)
    return min(times) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    parser.add_argument("--only", default="", help="the shapes whose name holds this")
    arguments = parser.parse_args()
    with servers.firesteel(arguments.binary, threads=2) as server:
        spark = SparkSession.builder.remote(server.url).getOrCreate()
        print("| Shape | Size | Milliseconds | Growth from a quarter |\n|---|---|---|---|")
        for name, (shape, size) in SHAPES.items():
            if arguments.only in name:
                small, whole = (measure(server, shape(spark, n)) for n in (size // 4, size))
                print(f"| {name} | {size:,} | {whole:.0f} | {whole / small:.1f} |", flush=True)
        spark.stop()


if __name__ == "__main__":
    sys.setrecursionlimit(100_000)  # PySpark builds a plan by recursion
    threading.stack_size(1 << 29)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(main).result()
