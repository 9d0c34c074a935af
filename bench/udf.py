"""Races Firesteel and Apache Spark on a plain Python UDF and a pandas UDF, and checks the answers.

Each engine runs a query once to warm up, and its time is the best of the runs after that.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import servers
from pyspark.sql import functions as F
from pyspark.sql.types import LongType


def functions() -> dict[str, Callable[..., Any]]:
    def vectorized(numbers: pd.Series) -> pd.Series:
        return numbers * 3 % 7

    batched = F.pandas_udf(vectorized, LongType())  # type: ignore[attr-defined]
    return {"plain": F.udf(lambda number: number * 3 % 7, LongType()), "pandas": batched}


def measure(server: servers.Server, rows: int, runs: int) -> dict[str, float]:
    spark = servers.connect(server.url)
    expected = rows // 7 * 21 + sum(number * 3 % 7 for number in range(rows % 7))

    def run(function: Callable[..., Any]) -> float:
        start = time.perf_counter()
        (total,) = spark.range(rows).select(F.sum(function("id"))).collect()[0]
        if total != expected:
            raise ValueError(f"the sum is {total}, not {expected}")
        return time.perf_counter() - start

    seconds = {
        name: min([run(function) for _ in range(runs + 1)][1:])
        for name, function in functions().items()
    }
    spark.stop()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    parser.add_argument("--threads", type=int, default=servers.CORES)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    with servers.firesteel(arguments.binary, arguments.threads) as server:
        ours = measure(server, arguments.rows, arguments.runs)
    with servers.spark(arguments.threads) as server:
        theirs = measure(server, arguments.rows, arguments.runs)
    print(f"{arguments.rows:,} rows, {arguments.threads} threads")
    print("| UDF | Firesteel | Apache Spark | Speed-up |\n|---|---|---|---|")
    for name, seconds in ours.items():
        print(
            f"| {name} | {seconds:.2f} s | {theirs[name]:.2f} s | {theirs[name] / seconds:.1f}x |"
        )


if __name__ == "__main__":
    main()
