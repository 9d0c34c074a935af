"""Four processes append to and merge into one table, and are killed at random.

Each command adds three rows with its own number, and a merge also raises a counter by one. In the
end each command's rows must all be there once or not at all, as its process said if it lived.
"""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

ROWS = "SELECT {number}L AS command, id AS n, {merges} AS is_merge FROM range(3)"
MERGE = """MERGE INTO {table} t USING ({rows} UNION ALL SELECT -1, 0, false) s
ON t.command = s.command WHEN MATCHED THEN UPDATE SET n = t.n + 1 WHEN NOT MATCHED THEN INSERT *"""


def check(shell, table, format, count, seed):
    def run(sql):
        return subprocess.run(
            [*shell, "-e", sql], capture_output=True, text=True, check=True
        ).stdout

    start = time.monotonic()
    run(f"CREATE TABLE {table} USING {format} AS SELECT -1L command, 0L n, false is_merge")
    usual_seconds = time.monotonic() - start

    def attempt(number):
        chance = random.Random(seed * count + number)
        merges = chance.random() < 0.4
        rows = ROWS.format(number=number, merges=merges)
        sql = MERGE.format(table=table, rows=rows) if merges else f"INSERT INTO {table} {rows}"
        limit = chance.uniform(0, 3 * usual_seconds) if chance.random() < 0.4 else None
        for _ in range(5):  # merges all change the counter's row, so they often conflict
            try:
                ended = subprocess.run([*shell, "-e", sql], capture_output=True, timeout=limit)
            except subprocess.TimeoutExpired:
                return "killed"
            if ended.returncode == 0:
                return "committed"
            if not (merges and b"concurrent" in ended.stderr.lower()):
                sys.exit(f"{sql}\n{ended.stderr.decode()}")
        return "in conflict"

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(attempt, range(count)))
    rows = list(csv.reader(run(f"SELECT * FROM {table}").splitlines()))[1:]
    for number, outcome in enumerate(outcomes):
        found = sorted(n for command, n, _ in rows if int(command) == number)
        allowed = {"committed": [list("012")], "in conflict": [[]], "killed": [[], list("012")]}
        assert found in allowed[outcome], f"command {number} was {outcome}, and left {found}"
    merges = sum(is_merge == "true" for *_, is_merge in rows) // 3
    assert [int(n) for command, n, _ in rows if command == "-1"] == [merges]
    print(f"{table}: {dict(Counter(outcomes))}, {merges} merges, no row lost or doubled")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="build/firesteel")
    parser.add_argument("--format", choices=["delta", "iceberg"], required=True)
    parser.add_argument("--catalog", metavar="URL", help="a REST catalog, in place of a folder")
    parser.add_argument("--commands", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    shell = [options.binary, "sql", "--format", "csv"]
    with tempfile.TemporaryDirectory() as folder:
        table = f"{options.format}.`{folder}/t`"
        if options.catalog:
            key, table = "spark.sql.catalog.lake", f"lake.kills.t{time.time_ns()}"
            shell += ["-c", f"{key}=org.apache.iceberg.spark.SparkCatalog"]
            shell += ["-c", f"{key}.type=rest", "-c", f"{key}.uri={options.catalog}"]
            subprocess.run([*shell, "-e", "CREATE NAMESPACE IF NOT EXISTS lake.kills"], check=True)
        check(shell, table, options.format, options.commands, options.seed)


if __name__ == "__main__":
    main()
