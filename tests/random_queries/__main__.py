"""Runs seeded random queries, and compares the answers with the optimizer off, or with Spark's."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "sqllogic"))

from client import Failure, Server, ServerLost, Session, Table
from generator import Generator, table_statements

QUERIES_PER_DATA_SET = 100
DISTRIBUTED = {"firesteel.cluster.inProcessWorkers": "3", "firesteel.cluster.always": "true"}
VARIANTS = {
    "default": {},
    "distributed": DISTRIBUTED,
    "shuffled": DISTRIBUTED
    | {
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "1",
        "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1",
    },
}


def open_session(server: Server, tables: list[str], settings: dict[str, str]) -> Session:
    session = Session(server)
    outcomes = [session.set(key, value) for key, value in settings.items()]
    for outcome in outcomes + [session.run(sql) for sql in tables]:
        if isinstance(outcome, Failure):
            raise ServerLost(outcome.message)
    return session


def describe(answer: Table | Failure, other: Table | Failure) -> str:
    if isinstance(answer, Failure):
        return answer.message.splitlines()[0][:300]
    extra = Counter(answer.rows) - Counter(other.rows if isinstance(other, Table) else [])
    return f"{len(answer.rows)} rows, of which only here: {sorted(extra.elements())[:5]}"


def verdict(actual: Table | Failure, expected: Table | Failure, is_spark: bool) -> str:
    """The generator does not know every form of correlation that Spark refuses, or fails on."""
    if isinstance(expected, Failure):
        gave_up = is_spark and "[INTERNAL_ERROR" in expected.message  # perhaps inside another
        return "refused" if gave_up or expected.exception == "AnalysisException" else "different"
    same = isinstance(actual, Table) and sorted(actual.rows) == sorted(expected.rows)
    return "same" if same else "different"


def compare(
    server: Server, variant: str, spark: Server | None, seeds: range, shown: int, folder: Path
) -> Counter[str]:
    tally: Counter[str] = Counter()
    sessions: list[Session] = []
    for seed in seeds:
        if not sessions or seed % QUERIES_PER_DATA_SET == 0:
            for session in sessions:
                session.release()
            tables = table_statements(seed // QUERIES_PER_DATA_SET, folder)
            reference = {} if spark else {"firesteel.optimizer.enabled": "false"}
            sessions = [
                open_session(server, tables, VARIANTS[variant]),
                open_session(spark or server, tables, reference),
            ]
        sql = Generator(seed).statement()
        try:
            actual, expected = (session.run(sql) for session in sessions)
        except ServerLost as lost:
            raise ServerLost(f"seed {seed}: {sql}\n{lost}") from None
        outcome = verdict(actual, expected, spark is not None)
        tally[outcome] += 1
        if outcome == "different" and tally[outcome] <= shown:
            print(f"seed {seed}: {sql}")
            print(f"    optimized: {describe(actual, expected)}")
            print(f"    reference: {describe(expected, actual)}\n", flush=True)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(prog="random_queries", description=__doc__)
    parser.add_argument("--binary", type=Path, help="the firesteel program to start")
    parser.add_argument("--spark", metavar="URL", help="compare with this Spark Connect server")
    parser.add_argument("--variant", choices=VARIANTS, default="default")
    parser.add_argument("--seed", type=int, default=0, help="that of the first query")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--failures", type=int, default=10, metavar="N", help="how many to show")
    parser.add_argument(
        "--script", type=Path, metavar="FOLDER", help="print the first, and put its files here"
    )
    arguments = parser.parse_args()
    if arguments.script:
        tables = table_statements(arguments.seed // QUERIES_PER_DATA_SET, arguments.script)
        print(*tables, Generator(arguments.seed).statement(), sep=";\n")
        return 0
    if not arguments.binary:
        parser.error("--binary is required")
    server = Server(arguments.binary, {})
    spark = Server(arguments.spark, {}) if arguments.spark else None
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    try:
        with tempfile.TemporaryDirectory(prefix="firesteel-test-") as folder:
            tally = compare(
                server, arguments.variant, spark, seeds, arguments.failures, Path(folder)
            )
    finally:
        status = server.stop()
    print(f"{tally['same']} same, {tally['different']} different, {tally['refused']} refused")
    return 1 if status != 0 or tally["different"] or tally["refused"] > tally["same"] else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ServerLost, OSError) as problem:
        sys.exit(f"random_queries: cannot use the server: {problem}")
