"""Runs SQL test files on Firesteel, or records their answers from Apache Spark."""

import argparse
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from client import Failure, Server, ServerLost, Session, Table
from records import Record, check, read_records, with_answer, write_records

TESTS = Path(__file__).resolve().parent.parent


@dataclass
class Variant:
    """A way to run the engine that must not change any answer."""

    settings: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)


VARIANTS = {
    "default": Variant(),
    "unoptimized": Variant(settings={"firesteel.optimizer.enabled": "false"}),
    "tiny-batches": Variant(settings={"firesteel.batch.rows": "3"}),
    "spilling": Variant(settings={"firesteel.spill.always": "true"}),
    "distributed": Variant(
        settings={"firesteel.cluster.inProcessWorkers": "3", "firesteel.cluster.always": "true"}
    ),
    "portable": Variant(environment={"FIRESTEEL_PORTABLE": "1"}),
}


def answers(server: Server, variant: Variant, records: list[Record]) -> Iterator[Table | Failure]:
    """Runs the records in a session of their own."""
    session = Session(server)
    for key, value in {"spark.sql.session.timeZone": "UTC", **variant.settings}.items():
        outcome = session.set(key, value)
        if isinstance(outcome, Failure):
            raise ServerLost(outcome.message)
    with tempfile.TemporaryDirectory(prefix="firesteel-test-") as scratch:
        for record in records:
            sql = record.sql.replace("__TMP__", scratch).replace("__DATA__", str(TESTS / "data"))
            if record.kind == "set":
                value = " ".join(record.header[2:]).replace("__TMP__", scratch)
                yield session.set(record.header[1], value)
            else:
                yield session.run(f"EXPLAIN {sql}" if record.kind == "plan" else sql)
    session.release()


def runnable(records: list[Record]) -> list[Record]:
    return [record for record in records if record.sql or record.header]


def record_file(spark: Server, path: Path) -> None:
    """Rewrites the records that Spark does not agree with, and leaves the others as they are."""
    records = read_records(path)
    asked = [record for record in runnable(records) if not record.is_own]
    changed = {}
    for record, answer in zip(asked, answers(spark, Variant(), asked), strict=True):
        if record.kind == "set" and isinstance(answer, Failure):
            sys.exit(f"{path}:{record.line}: {answer.message}")
        if check(record, answer):
            changed[record.line] = with_answer(record, answer)
            if isinstance(answer, Failure):  # a slip in the SQL would be recorded as one too
                print(f"{path}:{record.line}: records {answer.message.splitlines()[0][:100]}")
    write_records(path, [changed.get(record.line, record) for record in records])
    print(f"{path}: {len(changed)} of {len(asked)} records written")


class Tally:
    """A record passes when it does under every variant. Only its first failure is shown."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.seen: set[tuple[Path, int]] = set()
        self.failed: set[tuple[Path, int]] = set()

    def add(self, path: Path, record: Record, variant: str, problem: str | None) -> None:
        place = path, record.line
        self.seen.add(place)
        if problem is None or place in self.failed:
            return
        self.failed.add(place)
        if len(self.failed) <= self.limit:
            print(f"FAIL {path}:{record.line} ({variant})")
            print(textwrap.indent(f"{record.sql}\n{problem}".strip(), "    ") + "\n", flush=True)

    def report(self) -> None:
        for path, count in sorted(Counter(path for path, _ in self.failed).items()):
            print(f"{count:5} in {path}")
        print(f"{len(self.seen - self.failed)} passed, {len(self.failed)} failed")


def run_file(
    target: str | Path, name: str, path: Path, records: list[Record], tally: Tally
) -> None:
    """Each file gets a server of its own, so that a crash or a leak is blamed on the right one."""
    variant = VARIANTS[name]
    records = [r for r in records if r.kind != "plan" or name == "default"]
    server = Server(target, variant.environment)
    done = 0
    try:
        for record, answer in zip(records, answers(server, variant, records), strict=True):
            tally.add(path, record, name, check(record, answer))
            done += 1
    except ServerLost as lost:
        tally.add(path, records[done], name, f"the server was lost, and the file cut short: {lost}")
    finally:
        status = server.stop()
    if status != 0 and done == len(records):
        tally.add(path, Record(0, [], [], ""), name, f"the server exited with status {status}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="sqllogic", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[TESTS / "sql"], metavar="PATH")
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--binary", type=Path, help="the firesteel program to start")
    target.add_argument("--remote", metavar="URL", help="a running server: sc://HOST:PORT")
    parser.add_argument("--record", action="store_true", help="write Spark's answers to the files")
    parser.add_argument("--skip-own", action="store_true", help="run only what Spark can answer")
    parser.add_argument("--variant", action="append", choices=VARIANTS, help="default: all")
    parser.add_argument("--failures", type=int, default=20, metavar="N", help="how many to show")
    arguments = parser.parse_args()
    if arguments.record and not arguments.remote:
        parser.error("--record needs --remote: expected answers come from Apache Spark")
    for path in arguments.paths:
        if not path.exists():
            parser.error(f"{path} does not exist")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    files = [f for p in arguments.paths for f in (sorted(p.rglob("*.test")) if p.is_dir() else [p])]
    if arguments.record:
        spark = Server(arguments.remote, {})
        for path in files:
            record_file(spark, path)
        return 0
    tally = Tally(arguments.failures)
    for name in arguments.variant or (VARIANTS if arguments.binary else ["default"]):
        for path in files:
            records = runnable(read_records(path))
            records = [r for r in records if not (r.is_own and arguments.skip_own)]
            run_file(arguments.binary or arguments.remote, name, path, records, tally)
    tally.report()
    return 1 if tally.failed or not tally.seen else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ServerLost, OSError) as problem:
        sys.exit(f"sqllogic: cannot use the server: {problem}")
