"""Firesteel, pyiceberg and Spark take turns at changing tables in one REST catalog.

After each command of a seeded random sequence, all three must read the rows that a model has.
"""

import argparse
import contextlib
import datetime
import random
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyspark
from pyiceberg.catalog.rest import RestCatalog

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "bench"))
import servers  # noqa: E402

EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
TERMS = ["p", "bucket(3, id)", "truncate(1, s)", "months(d)"]
MERGE_ON_READ = ", ".join(
    f"'write.{c}.mode' = 'merge-on-read'" for c in ("delete", "update", "merge")
)
LAYOUTS = [
    f"'format-version' = '2', {MERGE_ON_READ}",
    "'format-version' = '1'",
    f"'format-version' = '2', 'write.delete.granularity' = 'partition', {MERGE_ON_READ}",
    "'format-version' = '2'",
]


def as_query(rows):
    def literal(value):
        return "NULL" if value is None else repr(value if isinstance(value, int) else str(value))

    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    columns = "bigint(a) id, int(b) p, string(c) s, date(e) d"
    return f"SELECT {columns} FROM VALUES {values} v(a, b, c, e)"


class Sequence:
    """Each command changes the model, and gives its SQL and, if it has one, its pyiceberg call."""

    def __init__(self, name, seed):
        self.name, self.random = name, random.Random(seed)
        self.rows, self.next_id, self.terms, self.has_spare = {}, 0, ["p"], False

    def new_row(self, id=None):
        pick = self.random.choice
        self.next_id += 1
        day = datetime.date(1969, 11, 1) + datetime.timedelta(self.random.randrange(120))
        p = pick([0, 1, 2, None])
        return (self.next_id if id is None else id, p, pick(["", "a/b", "é" * 20, None]), day)

    def put(self, rows):
        self.rows |= {row[0]: row for row in rows}

        def as_arrow(table):
            named = [dict(zip(("id", "p", "s", "d"), row, strict=True)) for row in rows]
            return pa.Table.from_pylist(named, table.schema().as_arrow())

        return as_query(rows), as_arrow

    def append(self):
        query, as_arrow = self.put([self.new_row() for _ in range(8)])
        return f"INSERT INTO {self.name} (id, p, s, d) {query}", lambda t: t.append(as_arrow(t))

    def delete(self):
        low = self.random.randrange(self.next_id + 1)
        self.rows = {id: row for id, row in self.rows.items() if not low <= id < low + 4}
        condition = f"id >= {low} AND id < {low + 4}"
        return f"DELETE FROM {self.name} WHERE {condition}", lambda t: t.delete(condition)

    def update(self):
        rest, p = self.random.randrange(3), self.random.randrange(3)
        self.rows |= {id: (id, p, "new", row[3]) for id, row in self.rows.items() if id % 3 == rest}
        return f"UPDATE {self.name} SET p = {p}, s = 'new' WHERE id % 3 = {rest}", None

    def merge(self):
        old = self.random.sample(sorted(self.rows), min(len(self.rows), 4))
        rows = [self.new_row(id) for id in [*old, None, None]]
        query, _ = self.put(rows)
        for id, p, *_ in rows:
            if id in old and p == 0:
                del self.rows[id]
        return (
            f"""MERGE INTO {self.name} t USING ({query}) n ON t.id = n.id
            WHEN MATCHED AND n.p = 0 THEN DELETE
            WHEN MATCHED THEN UPDATE SET p = n.p, s = n.s, d = n.d
            WHEN NOT MATCHED THEN INSERT (id, p, s, d) VALUES (n.id, n.p, n.s, n.d)"""
        ), None

    def overwrite(self):
        self.rows = {}
        query, as_arrow = self.put([self.new_row() for _ in range(12)])
        sql = f"INSERT OVERWRITE {self.name} (id, p, s, d) {query}"
        return sql, lambda t: t.overwrite(as_arrow(t))

    def repartition(self):
        term = self.random.choice(TERMS)
        drops = term in self.terms
        (self.terms.remove if drops else self.terms.append)(term)
        return f"ALTER TABLE {self.name} {'DROP' if drops else 'ADD'} PARTITION FIELD {term}", None

    def reshape(self):
        self.has_spare = not self.has_spare
        change = "ADD COLUMN x INT FIRST" if self.has_spare else "DROP COLUMN x"
        return f"ALTER TABLE {self.name} {change}", None

    def commands(self, count):
        kinds = [
            self.delete,
            self.update,
            self.merge,
            self.overwrite,
            self.repartition,
            self.reshape,
        ]
        yield self.append()
        while (count := count - 1) > 0:
            yield self.random.choices([self.append, *kinds], [3, 3, 2, 3, 1, 2, 1])[0]()


class Engines:
    def __init__(self, catalog_url, **urls):
        self.catalog, self.sessions = RestCatalog("lake", uri=catalog_url), {}
        self.catalog.create_namespace_if_not_exists("db")
        for name, url in urls.items():
            session = self.sessions[name] = servers.connect(url)
            key = "spark.sql.catalog.lake"
            session.conf.set(key, "org.apache.iceberg.spark.SparkCatalog")
            for option in ("type", "rest"), ("uri", catalog_url), ("cache-enabled", "false"):
                session.conf.set(f"{key}.{option[0]}", option[1])

    def load(self, name):
        return self.catalog.load_table(name.removeprefix("lake."))

    def check(self, name, rows, history):
        found = self.load(name).scan(selected_fields=("id", "p", "s", "d")).to_arrow().to_pylist()
        answers = {"pyiceberg": [tuple(row.values()) for row in found]}
        for engine, session in self.sessions.items():
            answers[engine] = list(
                map(tuple, session.sql(f"SELECT id, p, s, d FROM {name}").collect())
            )
        for engine, answer in answers.items():
            if sorted(answer, key=repr) != sorted(rows.values(), key=repr):
                sys.exit("\n".join([*history, f"{engine} reads {answer}", f"and not {rows}"]))

    def run(self, seed, steps, layout, writers=("firesteel", "firesteel", "spark", "pyiceberg")):
        name = f"lake.db.t{time.time_ns()}"
        sequence, history = Sequence(name, seed), [f"seed {seed}: {layout}"]
        self.sessions[sequence.random.choice(writers[:3])].sql(
            f"""CREATE TABLE {name} (id BIGINT, p INT, s STRING, d DATE) USING iceberg
            PARTITIONED BY (p) TBLPROPERTIES ({layout})"""
        )
        for sql, call in sequence.commands(steps):
            engine = sequence.random.choice(writers if call else writers[:3])
            history.append(f"{engine}: {sql}")
            try:
                call(self.load(name)) if engine == "pyiceberg" else self.sessions[engine].sql(sql)
                self.check(name, sequence.rows, history)
            except Exception:
                print(*history, sep="\n")
                raise
        print(f"{history[0]}: all three agree after each of {steps} commands", flush=True)


def start_catalog(jars):
    port, hadoop = servers.free_port(), Path(pyspark.__file__).parent / "jars"
    libraries = [jar for jar in jars.glob("*.jar") if "spark-runtime" not in jar.name]
    libraries += [*hadoop.glob("hadoop-client-*.jar"), *hadoop.glob("jcl-over-*.jar")]
    path = ":".join(str(jar.resolve()) for jar in libraries)
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", path, str(HERE / "RestServer.java")]
    return servers.serve([*command, str(port)], port, {})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    parser.add_argument("--jars", type=Path, default=Path("build/iceberg-jars"), help="of pom.xml")
    parser.add_argument("--spark", metavar="URL", help="one that is running, with Iceberg's jar")
    parser.add_argument("--catalog", metavar="URL", help="a REST catalog that is running")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sequences", type=int, default=8)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--kills", type=int, default=400, help="commands for lake_kills.py")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        if not options.spark:
            runtime = str(next(options.jars.glob("*spark-runtime*")).resolve())
            settings = {"spark.jars": runtime, "spark.sql.extensions": EXTENSIONS}
            options.spark = stack.enter_context(servers.spark(2, settings)).url
            recorded = ["--remote", options.spark, HERE / "commands.test"]
            subprocess.run([sys.executable, HERE.parent / "sqllogic", *recorded], check=True)
        if not options.catalog:
            server = stack.enter_context(start_catalog(options.jars))
            options.catalog = server.url.replace("sc:", "http:")
        ours = stack.enter_context(servers.firesteel(options.binary, 2)).url
        engines = Engines(options.catalog, firesteel=ours, spark=options.spark)
        for session in engines.sessions.values():
            stack.callback(session.stop)
        for seed in range(options.seed, options.seed + options.sequences):
            engines.run(seed, options.steps, LAYOUTS[seed % len(LAYOUTS)])
        # Only Spark writes deletion vectors.
        layout = f"'format-version' = '3', {MERGE_ON_READ}"
        engines.run(options.seed, options.steps // 2, layout, ["spark"])
        for place in [[], ["--catalog", options.catalog]] * bool(options.kills):
            kills = [sys.executable, HERE.parent / "lake_kills.py", "--format", "iceberg", *place]
            flags = ["--binary", options.binary, "--commands", str(options.kills)]
            subprocess.run([*kills, *flags], check=True)


if __name__ == "__main__":
    main()
