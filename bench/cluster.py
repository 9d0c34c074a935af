"""Races one-thread workers on a private Ray against local mode and Apache Spark, on the same cores.

    tools/loopback-only python bench/cluster.py DATA QUERIES [--smaller DATA]

Both shuffles take part. A time is the best of --runs runs, and answers are compared with local
mode's. Apache Spark runs each query only once, and its answers are not read. The driver's memory is
the peak of its engine and of its Python process together. With --smaller, that is measured on the
other data too.
"""

import argparse
import re
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import servers
from answers import agrees
from engines import Track, connect, peak_megabytes, read_query

MOST_SLOWDOWN, LEAST_LEAD, MOST_GROWTH = 2.0, 5.0, 1.5

SHUFFLED_JOIN = """EXPLAIN ANALYZE SELECT max(l_comment), max(o_comment),
    sum(l_extendedprice + o_totalprice)
    FROM lineitem JOIN orders ON l_orderkey = o_orderkey WHERE l_comment != o_comment"""


@dataclass
class Result:
    seconds: dict[str, float] = field(default_factory=dict)
    answers: dict[str, pa.Table] = field(default_factory=dict)
    megabytes: float = 0
    shuffle: str = ""

    @property
    def total(self) -> float:
        return sum(self.seconds.values())


def children(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]


def track_of(data: Path, server: servers.Server) -> Track:
    return Track(sorted(data.resolve().glob("*.parquet")), 1, server.url)


def measure_shuffle(engine: Callable[[str], pa.Table]) -> str:
    """Nearly all that this join costs beyond local mode's is the shuffle of both tables."""
    engine("SET spark.sql.autoBroadcastJoinThreshold = -1")
    began = time.perf_counter()
    plan = engine(SHUFFLED_JOIN)[0][0].as_py()
    seconds = time.perf_counter() - began
    sizes = re.findall(r"bytes=(\d+) compressed=(\d+)", plan)
    plain, stored = (sum(int(size[i]) for size in sizes) / 1e6 for i in range(2))
    return f"{seconds:.2f} s, shuffling {plain:.0f} MB as {stored:.0f} MB"


def measure(start: servers.Starter, data: Path, queries: dict[str, str], runs: int) -> Result:
    result = Result()
    with start() as server:
        engine = connect(track_of(data, server))
        for name, sql in queries.items():
            times = []
            for _ in range(runs):
                began = time.perf_counter()
                result.answers[name] = engine(sql)
                times.append(time.perf_counter() - began)
            result.seconds[name] = min(times)
        processes = [server.pid, *children(server.pid)]
        result.megabytes = sum(peak_megabytes(pid) or 0 for pid in processes)
        if runs > 1 and (data / "lineitem.parquet").exists():
            result.shuffle = measure_shuffle(engine)
    return result


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("queries", type=Path)
    add("--smaller", type=Path, metavar="DATA")
    add("--binary", type=Path, default=servers.DEFAULT_BINARY)
    add("--workers", type=int, default=2)
    add("--runs", type=int, default=3)
    add("--conf", action="append", default=[], metavar="KEY=VALUE", help="for the cluster")
    add("--no-spark", action="store_true")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    paths = sorted(arguments.queries.glob("*.sql"))
    queries = {path.stem: read_query(path) for path in paths}

    def ours(*flags: str) -> servers.Starter:
        return lambda: servers.firesteel(arguments.binary, arguments.workers, *flags)

    ray = [f"--cluster=local:{arguments.workers}", *(f"--conf={c}" for c in arguments.conf)]
    with tempfile.TemporaryDirectory() as folder:
        racers = {
            "local": ours(),
            "store": ours(*ray),
            "folder": ours(*ray, f"--conf=firesteel.shuffle.dir={folder}"),
        }
        results = {
            n: measure(s, arguments.data, queries, arguments.runs) for n, s in racers.items()
        }
    if not arguments.no_spark:
        spark = measure(lambda: servers.spark(arguments.workers), arguments.data, queries, 1)
        results["spark"] = spark

    print(f"{'':8}" + "".join(f"{name:>10}" for name in results))
    for query in queries:
        print(f"{query:8}" + "".join(f"{r.seconds[query]:10.3f}" for r in results.values()))
    print(f"{'total':8}" + "".join(f"{r.total:10.3f}" for r in results.values()))

    for name in racers:
        print(f"{name}: lineitem joins orders without a broadcast in {results[name].shuffle}")

    local, store = results["local"], results["store"]
    faults = []
    with ours()() as server:
        reference = connect(track_of(arguments.data, server))
        for name in ("store", "folder"):
            print(f"{name}: {results[name].total / local.total:.2f}x local mode's time")
            for query, sql in queries.items():
                if not agrees(sql, results[name].answers[query], local.answers[query], reference):
                    faults.append(f"{query} is wrong with the {name}")
    if store.total > MOST_SLOWDOWN * local.total:
        faults.append(f"the cluster takes over {MOST_SLOWDOWN}x local mode's time")
    if not arguments.no_spark:
        print(f"store: {spark.total / store.total:.1f}x as fast as Apache Spark")
        if spark.total < LEAST_LEAD * store.total:
            faults.append(f"the cluster is not {LEAST_LEAD}x as fast as Apache Spark")
    print(f"the driver's memory: {store.megabytes:.0f} MB")
    if arguments.smaller:
        smaller = measure(ours(*ray), arguments.smaller, queries, 1).megabytes
        print(f"the driver's memory on {arguments.smaller}: {smaller:.0f} MB")
        if store.megabytes > MOST_GROWTH * smaller:
            faults.append("the driver's memory grows with the data")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
