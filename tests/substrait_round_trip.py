"""Checks that queries give the same rows as Substrait plans as they do as SQL.

With --datafusion, DataFusion also runs our plan of each query, and we run its plan.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pyarrow as pa

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "bench"))

from answers import agrees  # noqa: E402


class Firesteel:
    def __init__(self, program, data):
        self.program = program
        self.tables = {
            path.name.removesuffix(".parquet"): path for path in data.resolve().iterdir()
        }

    def call(self, *words, plan=None):
        done = subprocess.run([self.program, *words], input=plan, capture_output=True)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        return done.stdout

    def tables_of(self, sql):
        return {
            name: path for name, path in self.tables.items() if re.search(rf"(?i)\b{name}\b", sql)
        }

    def substrait(self, sql, *words, plan=None):
        flags = [f"--table={name}={path}" for name, path in self.tables_of(sql).items()]
        return self.call("substrait", *words, *flags, plan=plan)

    def run(self, sql, plan):
        stream = self.substrait(sql, "run", "-", "--format", "arrow", plan=plan)
        return pa.ipc.open_stream(stream).read_all()

    def query(self, sql):
        views = [
            f"`{name}` AS (SELECT * FROM parquet.`{path}`)"
            for name, path in self.tables_of(sql).items()
        ]
        statement = f"WITH {', '.join(views)} ({sql}\n)"
        return pa.ipc.open_stream(
            self.call("sql", "-S", "--format", "arrow", "-e", statement)
        ).read_all()


def datafusion_checks(engine):
    import datafusion
    from datafusion.substrait import Consumer, Producer, Serde

    peer = datafusion.SessionContext()
    for name, path in engine.tables.items():
        peer.register_parquet(name, str(path))

    def runs_ours(sql):
        plan = Serde.deserialize_bytes(engine.substrait(sql, "emit", "-e", sql))
        return peer.create_dataframe_from_logical_plan(
            Consumer.from_substrait_plan(peer, plan)
        ).to_arrow_table()

    def we_run_theirs(sql):
        plan = peer.sql(re.sub(r"(?i)\byear\(", "extract(year from ", sql)).optimized_logical_plan()
        return engine.run(sql, Producer.to_substrait_plan(plan, peer).encode())

    return {"DataFusion runs ours": runs_ours, "we run DataFusion's": we_run_theirs}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a Parquet file for each table")
    parser.add_argument("queries", type=Path, help="a folder of .sql files")
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "firesteel")
    parser.add_argument("--only", default="*", help="a pattern for the queries' names")
    parser.add_argument("--datafusion", type=int, metavar="N", help="how many of ours it must run")
    arguments = parser.parse_args()
    engine = Firesteel(arguments.binary, arguments.data)

    def round_trip(sql):
        plan = engine.substrait(sql, "emit", "-e", sql, "--format", "json")
        assert json.loads(plan)["relations"] and not re.search(
            rb'"extension(Single|Multi|Leaf|Table)"', plan
        )
        return engine.run(sql, plan)

    checks = {"round trip": round_trip} | (
        datafusion_checks(engine) if arguments.datafusion else {}
    )
    paths, passed = sorted(arguments.queries.glob(f"{arguments.only}.sql")), Counter()
    for path in paths:
        sql = path.read_text(encoding="utf-8").strip().removesuffix(";")
        try:
            expected = engine.query(sql)
        except RuntimeError as error:  # tiny data can divide by zero
            print(f"FAIL {path.stem}, even as SQL: {str(error).splitlines()[0]}")
            continue
        for name, check in checks.items():
            try:
                table = check(sql)
                assert name != "round trip" or table.schema.types == expected.schema.types, (
                    "other types"
                )
                assert agrees(sql, table, expected, engine.query), "other rows"
                passed[name] += 1
            except Exception as error:
                print(f"FAIL {path.stem}, {name}: {str(error).strip()[:400]}")
    print(", ".join(f"{name}: {passed[name]} of {len(paths)}" for name in checks))
    floors = {"DataFusion runs ours": arguments.datafusion}
    return any(passed[name] < floors.get(name, len(paths)) for name in checks)


if __name__ == "__main__":
    sys.exit(main())
