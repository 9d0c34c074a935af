"""Runs each kind of operator over several times the memory limit, and watches the process grow.

Every query counts the rows whose values are right, which arithmetic says must be all of them.
"""

import argparse
import fnmatch
import sys
import time
from pathlib import Path

from pyspark.errors import PySparkException

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "bench"))

import servers

ROW_BYTES = 100
PRIME = 1_000_000_007  # so that multiplying by it shuffles the numbers below the row count


def text(number: str) -> str:
    return f"concat(hex(xxhash64({number})), lpad({number}, 76, '.'))"


def queries(count: int) -> dict[str, tuple[str, int]]:
    """Each with the number of right rows that it has to find."""

    def table(size: int, of: str = "k") -> str:
        shuffled = f"SELECT id * {PRIME} % {size} AS k FROM range({size})"
        return f"(SELECT k, {text(of)} AS s FROM ({shuffled}))"

    rows, pairs, ends = (
        table(count),
        table(2 * count, "k div 2"),
        "bigint(ltrim('.', right(s, 20)))",
    )
    return {
        "sort": (
            f"""SELECT count_if(place = k AND {ends} = k) FROM (SELECT *,
                monotonically_increasing_id() AS place FROM (FROM {rows} ORDER BY k))""",
            count,
        ),
        "group": (
            f"""SELECT count_if(n = 2 AND total = 4 * {ends} + 1)
                FROM (SELECT s, count(*) AS n, sum(k) AS total FROM {pairs} GROUP BY s)""",
            count,
        ),
        "distinct": (f"SELECT count(DISTINCT s) + min(k) FROM {pairs}", count),
        "collect_list": (
            f"""SELECT sum(size(filter(texts, s -> {ends} div 10 = g)))
                FROM (SELECT k div 10 AS g, collect_list(s) AS texts FROM {rows} GROUP BY g)""",
            count,
        ),
        "join": (
            f"SELECT count_if(a.s = b.s) FROM {rows} a FULL JOIN {rows} b ON a.k = b.k",
            count,
        ),
        "join on one key": (
            f"""SELECT /*+ BROADCAST(a) */ count_if({ends} = k)
                FROM {rows} a JOIN range({2 * count}) ON k div {count} = id""",
            count,
        ),
        "window": (
            f"""SELECT count_if(place = k div 1000 + 1 AND {ends} = k) FROM (SELECT *,
                row_number() OVER (PARTITION BY k % 1000 ORDER BY k) AS place FROM {rows})""",
            count,
        ),
        "window of one partition": (
            f"""SELECT count_if(place = k + 1 AND total = greatest(2 * k - 1, 0) AND {ends} = k)
                FROM (SELECT *, rank() OVER (ORDER BY k) AS place,
                sum(k) OVER (ORDER BY k ROWS 1 PRECEDING) AS total FROM {rows})""",
            count,
        ),
        "common table": (
            f"""WITH t AS (SELECT *, rand() FROM {rows})
                SELECT count_if({ends} = k) FROM (FROM t UNION ALL FROM t)""",
            2 * count,
        ),
        "offset": (f"SELECT count_if({ends} = k) FROM (FROM {rows} OFFSET 7)", count - 7),
    }


def run(binary: str, limit: int, sql: str) -> tuple[object, float]:
    """The answer, and how far the server's peak memory is above where it began."""
    with servers.firesteel(Path(binary), 2, f"--memory-limit={limit}m") as server:
        spark = servers.connect(server.url)
        spark.sql("SELECT 1").collect()
        before = servers.megabytes(server.pid, "VmRSS")
        try:
            answer = spark.sql(sql).collect()[0][0]
        except PySparkException as error:
            answer = str(error)
        growth = servers.megabytes(server.pid, "VmHWM") - before
        spark.stop()
        return answer, growth


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--limit", type=int, default=512, help="in MB")
    parser.add_argument("--times", type=float, default=3, help="the data's size, in limits")
    parser.add_argument("--growth", type=float, default=1.25, help="the most allowed, in limits")
    parser.add_argument("--only", default="*", metavar="GLOB")
    arguments = parser.parse_args()
    failures = 0
    cases = queries(int(arguments.times * (arguments.limit << 20) / ROW_BYTES))
    for name in fnmatch.filter(cases, arguments.only):
        (sql, expected), start = cases[name], time.monotonic()
        answer, growth = run(arguments.binary, arguments.limit, sql)
        passed = answer == expected and growth <= arguments.growth * arguments.limit
        failures += not passed
        print(
            f"{'ok' if passed else 'FAILED':7}{name:25}{answer} of {expected} right, "
            f"grew by {growth / arguments.limit:.2f}x the limit, {time.monotonic() - start:.1f} s",
            flush=True,
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
