"""Runs seeded random commands on Delta tables, each by a random engine.

After each command, every engine must read the rows that a model in Python has. The engines are
Firesteel, the package deltalake, and Apache Spark with delta-spark if --spark names one.
"""

import argparse
import random
import subprocess
import tempfile

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from peers import connect, deltalake_rows, sorted_rows

SCHEMA = pa.schema([("id", pa.int64()), ("n", pa.int64()), ("p", pa.string())])
PARTITIONS = ["a", "b c", "d/e=%", None]
# deltalake changes neither a table with column mapping nor one with deletion vectors.
LAYOUTS = [
    ("", True),
    (", delta.enableChangeDataFeed = true", True),
    (", delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true", False),
    (", delta.columnMapping.mode = 'name', delta.enableInCommitTimestamps = true", False),
]


def as_arrow(rows):
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, r, strict=True)) for r in rows], SCHEMA)


class SqlEngine:
    def __init__(self, url):
        self.spark = connect(url)

    def read(self, path):
        return self.spark.read.format("delta").load(path).toArrow()

    def run(self, path, command, rows, number):
        table, source = f"delta.`{path}`", self.spark.createDataFrame(as_arrow(rows))
        source.createOrReplaceTempView("s")
        merge = f"MERGE INTO {table} t USING s ON t.id = s.id"
        statements = {
            "append": f"INSERT INTO {table} SELECT * FROM s",
            "overwrite": f"INSERT OVERWRITE {table} SELECT * FROM s",
            "replace": f"INSERT INTO {table} REPLACE WHERE n < {number} SELECT * FROM s",
            "delete": f"DELETE FROM {table} WHERE n < {number}",
            "update": f"UPDATE {table} SET n = n + 7, p = 'a' WHERE n > {number}",
            "upsert": f"{merge} WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
            "merge": f"{merge} WHEN MATCHED AND s.n > t.n THEN DELETE "
            f"WHEN NOT MATCHED BY SOURCE AND t.n > {number} THEN UPDATE SET n = t.n - 1",
            "optimize": f"OPTIMIZE {table}",
            "zorder": f"OPTIMIZE {table} ZORDER BY (id, n)",
            "restore": f"RESTORE {table} TO VERSION AS OF {number}",
            "vacuum": f"VACUUM {table}",
        }
        self.spark.sql(statements[command]).collect()


class Deltalake:
    read = staticmethod(deltalake_rows)

    def run(self, path, command, rows, number):
        table, source = DeltaTable(path), as_arrow(rows)
        merge = table.merge(source, "t.id = s.id", source_alias="s", target_alias="t")
        actions = {
            "append": lambda: write_deltalake(table, source, mode="append"),
            "overwrite": lambda: write_deltalake(table, source, mode="overwrite"),
            "replace": lambda: write_deltalake(
                table, source, mode="overwrite", predicate=f"n < {number}"
            ),
            "delete": lambda: table.delete(f"n < {number}"),
            "update": lambda: table.update({"n": "n + 7", "p": "'a'"}, predicate=f"n > {number}"),
            "upsert": lambda: (
                merge.when_matched_update_all().when_not_matched_insert_all().execute()
            ),
            "merge": lambda: (
                merge.when_matched_delete("s.n > t.n")
                .when_not_matched_by_source_update({"n": "t.n - 1"}, f"t.n > {number}")
                .execute()
            ),
            "optimize": table.optimize.compact,
            "zorder": lambda: table.optimize.z_order(["id", "n"]),
            "restore": lambda: table.restore(number),
            "vacuum": lambda: table.vacuum(dry_run=False),
        }
        actions[command]()


def merged(table, rows, number):
    source = {row[0]: row[1] for row in rows}
    for key, n, p in table:
        if key not in source:
            yield key, n - (n > number), p
        elif source[key] <= n:
            yield key, n, p


def modelled(table, command, rows, number, versions):
    source, keys = {row[0]: row for row in rows}, {row[0] for row in table}
    outcomes = {
        "append": lambda: table + rows,
        "overwrite": lambda: rows,
        "replace": lambda: [row for row in table if row[1] >= number] + rows,
        "delete": lambda: [row for row in table if row[1] >= number],
        "update": lambda: [(k, n + 7, "a") if n > number else (k, n, p) for k, n, p in table],
        "upsert": lambda: (
            [source.get(row[0], row) for row in table] + [r for r in rows if r[0] not in keys]
        ),
        "merge": lambda: list(merged(table, rows, number)),
        "restore": lambda: versions[number],
    }
    return outcomes.get(command, lambda: table)()


def draw(dice, versions):
    commands = ["append", "upsert"] * 3 + ["delete", "update", "merge"] * 2
    commands += ["overwrite", "replace", "optimize", "zorder", "vacuum"]
    command = dice.choice(commands + ["restore"] * (len(versions) > 1))
    number = dice.choice(list(versions)[:-1]) if command == "restore" else dice.randrange(1, 60)
    top = number if command == "replace" else 100
    keys = dice.sample(range(40), dice.randrange(1, 15))
    return command, [(k, dice.randrange(top), dice.choice(PARTITIONS)) for k in keys], number


def run_sequence(engines, path, seed, steps):
    dice = random.Random(seed)
    properties, suits_deltalake = LAYOUTS[seed % len(LAYOUTS)]
    writers = [name for name in engines if suits_deltalake or name != "deltalake"]
    engines[dice.choice([name for name in writers if name != "deltalake"])].spark.sql(
        f"CREATE TABLE delta.`{path}` (id BIGINT, n BIGINT, p STRING) USING delta "
        f"{dice.choice(['', 'PARTITIONED BY (p)'])} "
        f"TBLPROPERTIES (delta.checkpointInterval = 3{properties})"
    )
    table, versions = [], {0: []}
    for step in range(steps):
        writer, (command, rows, number) = dice.choice(writers), draw(dice, versions)
        engines[writer].run(path, command, rows, number)
        table = modelled(table, command, rows, number, versions)
        versions[DeltaTable(path).version()] = table
        for reader, engine in engines.items():
            assert sorted_rows(engine.read(path)) == sorted_rows(as_arrow(table)), (
                f"seed {seed}, step {step}: {reader} reads other rows after {writer}'s {command}"
            )


def run_sequences(url, arguments):
    engines = {"firesteel": SqlEngine(url), "deltalake": Deltalake()}
    if arguments.spark:
        engines["spark"] = SqlEngine(arguments.spark)
    for seed in range(arguments.seed, arguments.seed + arguments.count):
        with tempfile.TemporaryDirectory() as folder:
            run_sequence(engines, folder, seed, arguments.steps)
        print(f"Seed {seed} agrees", flush=True)
    engines["firesteel"].spark.stop()
    print(f"{arguments.count} sequences of {arguments.steps} commands: {', '.join(engines)} agree")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="build/firesteel")
    parser.add_argument("--spark")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--count", type=int, default=len(LAYOUTS))
    parser.add_argument("--steps", type=int, default=25)
    arguments = parser.parse_args()
    command = [arguments.binary, "server", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            run_sequences(server.stdout.readline().split()[-1], arguments)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
