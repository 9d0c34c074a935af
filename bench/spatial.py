"""Races the grid join of examples/spatial against the nested loop that it replaces.

Both count the pairs of random points that lie within a radius of each other, through PySpark, on
one server. The nested loop is the same query with the plug-in's rule excluded. Its time is in
proportion to the number of pairs, so it is run on every Nth left point and multiplied by N. The two
plans must agree on those points. With --every 1, nothing is extrapolated.
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import servers
from pyspark.sql.connect.session import SparkSession

ROOT = Path(__file__).resolve().parent.parent
NEIGHBOURS = 10  # of an average point
RULES = "spark.sql.optimizer.excludedRules"


def build_plugin(build: Path, folder: Path) -> Path:
    plugin = folder / "libspatial.so"
    install = ["cmake", "--install", str(build), "--prefix", str(folder), "--component", "library"]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    sources = map(str, (ROOT / "examples" / "spatial").glob("*.c"))
    flags = ["-O2", "-shared", "-fPIC", f"-I{folder / 'include'}", "-lm", "-o", str(plugin)]
    subprocess.run(["cc", *sources, *flags], check=True)
    return plugin


def measure(spark: SparkSession, query: str, runs: int, has_grid: bool) -> tuple[float, object]:
    """The least of the times, and the answer."""
    spark.conf.set(RULES, "" if has_grid else "spatial_grid_join")
    if ("GridJoin" in spark.sql(f"EXPLAIN {query}").collect()[0][0]) != has_grid:
        sys.exit("The plan is not the one that was to be measured.")
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        answer = tuple(spark.sql(query).collect()[0])
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def race(spark: SparkSession, points: int, every: int) -> float:
    for view, seed in (("a", 1), ("b", 3)):
        point = f"st_point(rand({seed}000), rand({seed + 1}000)) AS p"
        frame = spark.range(0, points, 1, 8).selectExpr("id", point)
        frame.localCheckpoint().createTempView(view)
    radius = math.sqrt(NEIGHBOURS / (math.pi * points))
    whole = f"SELECT count(*), sum(a.id ^ b.id) FROM a JOIN b ON st_distance(a.p, b.p) <= {radius}"
    part = f"{whole} WHERE a.id % {every} = 0"

    grid, answer = measure(spark, whole, 3, has_grid=True)
    loop, expected = measure(spark, part, 1, has_grid=False)
    if measure(spark, part, 1, has_grid=True)[1] != expected:
        sys.exit("The two plans disagree.")
    print(f"{points:,} x {points:,} points; pairs and their checksum: {answer}")
    print(f"grid join    {grid:9.3f} s")
    print(f"nested loop  {loop * every:9.3f} s  ({loop:.3f} s for 1/{every} of the left points)")
    return loop * every / grid


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    parser.add_argument("--points", type=int, default=100_000, help="on each side")
    parser.add_argument("--every", type=int, default=10, metavar="N")
    parser.add_argument("--goal", type=float, default=20, help="the least ratio that passes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        plugin = build_plugin(arguments.binary.parent, Path(folder))
        threads = servers.CORES
        with servers.firesteel(arguments.binary, threads, f"--plugin={plugin}") as server:
            spark = servers.connect(server.url)
            ratio = race(spark, arguments.points, arguments.every)
            spark.stop()
    print(f"ratio        {ratio:9.0f}x")
    return int(ratio < arguments.goal)


if __name__ == "__main__":
    sys.exit(main())
