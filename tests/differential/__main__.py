"""Compares seeded random calls of every deterministic function with Apache Spark's answers.

Types, values and error conditions must agree; with --strict, names and nullability too. Half of
the calls run with ANSI mode off. The last digits of floats and doubles may differ.
"""

import argparse
import fnmatch
import math
import random
import re
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, cycle, islice
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "sqllogic"))

import samples  # noqa: E402
from calls import SYNTAX, make_call, query  # noqa: E402
from client import Failure, Server, ServerLost, Session, Table  # noqa: E402
from records import same_row  # noqa: E402
from signatures import deterministic_functions  # noqa: E402

BATCH_CALLS = 60
ROUND_CALLS = 1500  # in one ANSI mode, after which the score so far is printed
CAST_WEIGHT = 12  # casts are tried as often as this many functions

SETTINGS = {
    "spark.sql.session.timeZone": "America/Los_Angeles",
    "spark.sql.timeType.enabled": "true",
}
# Compiling Java for each query would take most of Spark's time, and with several partitions an
# aggregate's last digits would depend on how the rows were split.
SPARK_SETTINGS = {
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}
# Deterministic within a query, but not between two servers.
OF_THE_SERVER = re.compile(
    r"current_|now|curdate|localtimestamp|version|(session_)?user|input_file"
)
READS_THE_CLOCK = "`unix_timestamp`()"


def open_session(server, settings):
    session = Session(server)
    for key, value in settings.items():
        session.set(key, value)
    return session


def run_batch(session, calls):
    """One answer for each call. A batch that fails is halved until its failures stand alone."""
    answer = session.run(query(calls))
    if len(calls) == 1:
        return [answer]
    if isinstance(answer, Failure) or len(answer.rows) != (
        calls[0].row_count if calls[0].kind == "window" else 1
    ):
        middle = len(calls) // 2
        return run_batch(session, calls[:middle]) + run_batch(session, calls[middle:])
    cells = [row.split(" | ") for row in answer.rows]
    return [Table([column], [row[at] for row in cells]) for at, column in enumerate(answer.columns)]


def ask_spark(pool, spark, calls, ours):
    """Calls that gave us a value probably give Spark one, so only those are worth batching."""
    groups = defaultdict(list)
    for at, call in enumerate(calls):
        alone = call.kind == "generator" or isinstance(ours[at], Failure)
        groups[at if alone else call.kind].append(at)
    batches = [
        group[start : start + BATCH_CALLS]
        for group in groups.values()
        for start in range(0, len(group), BATCH_CALLS)
    ]
    results = pool.map(lambda batch: run_batch(spark, [calls[at] for at in batch]), batches)
    answers = dict(zip(chain(*batches), chain(*results), strict=True))
    return [answers[at] for at in range(len(calls))]


def error_kind(failure):
    return failure.condition.split(".")[0] if failure.condition else None


def schema(table, strict):
    if strict:
        return table.columns
    return [
        re.sub(r'^("(\\.|[^"\\])*"|.*?): (?=[a-z]+\b)| not null', "", column)
        for column in table.columns
    ]


def agrees(ours, theirs, strict):
    if isinstance(ours, Failure) or isinstance(theirs, Failure):
        if type(ours) is not type(theirs) or ours.condition == "NOT_IMPLEMENTED":
            return False
        # Where Spark lets a Java exception out, or fails inside, any error will do.
        return error_kind(theirs) in (error_kind(ours), None, "INTERNAL_ERROR")
    return (
        schema(ours, strict) == schema(theirs, strict)
        and len(ours.rows) == len(theirs.rows)
        and all(same_row(theirs.columns, a, b) for a, b in zip(theirs.rows, ours.rows, strict=True))
    )


def describe(answer):
    if isinstance(answer, Failure):
        return (
            f"{answer.exception}: {answer.message.splitlines()[0][:170] if answer.message else ''}"
        )
    return f"{'; '.join(answer.rows)[:170]}    [{', '.join(answer.columns)[-110:]}]"


def ask_firesteel(binary, settings, calls):
    answers = []
    while len(answers) < len(calls):
        server = Server(binary, {})
        try:
            session = open_session(server, settings)
            for call in calls[len(answers) :]:
                answers.append(session.run(query([call])))
        except ServerLost as lost:
            answers.append(Failure("NOT_IMPLEMENTED", "CRASH", str(lost)))
        finally:
            server.stop()
    return answers


def choose_functions(options, spark):
    ours = deterministic_functions(options.binary) | {name: [] for name in SYNTAX}
    theirs = {
        row.strip('"').replace("\\u007c", "|")
        for row in Session(spark).run("SHOW SYSTEM FUNCTIONS").rows
    }
    names = [name for name in sorted(theirs & ours.keys()) if not OF_THE_SERVER.match(name)]
    if not options.only:
        print("Not called:", *sorted(theirs - set(names)))
        names += ["cast"] * CAST_WEIGHT
    return [
        (name, ours[name])
        for name in names
        if any(fnmatch.fnmatch(name, glob) for glob in options.only or "*")
    ]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spark", required=True, metavar="URL")
    parser.add_argument("--binary", type=Path, default=Path("build/firesteel"))
    parser.add_argument("--calls", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--only", nargs="+", metavar="GLOB", help="function names")
    parser.add_argument("--show", type=int, default=3, help="differences for each function")
    parser.add_argument("--jobs", type=int, default=3, help="queries that Spark runs at once")
    parser.add_argument("--strict", action="store_true")
    parser.add_argument("--min", type=float, default=99.8, help="exit 1 below this percentage")
    return parser.parse_args()


def main():
    options = parse_arguments()
    spark, pool = Server(options.spark, {}), ThreadPoolExecutor(options.jobs)
    functions = choose_functions(options, spark)
    samples.add_sketches(open_session(spark, SPARK_SETTINGS))
    draws, turns = random.Random(options.seed), cycle(functions)
    round_calls = min(ROUND_CALLS, (options.calls + 1) // 2)
    differences, values, total = Counter(), 0, 0
    for ansi in islice(cycle(["true", "false"]), math.ceil(options.calls / round_calls)):
        settings = SETTINGS | {"spark.sql.ansi.enabled": ansi}
        calls = [make_call(draws, *function) for function in islice(turns, round_calls)]
        calls = [call for call in calls if call.template != READS_THE_CLOCK]
        ours = ask_firesteel(options.binary, settings, calls)
        session = open_session(spark, settings | SPARK_SETTINGS)
        theirs = ask_spark(pool, session, calls, ours)
        session.release()
        for call, mine, expected in zip(calls, ours, theirs, strict=True):
            if agrees(mine, expected, options.strict):
                continue
            differences[call.name] += 1
            if differences[call.name] <= options.show:
                print(f"\n{query([call])}  -- ansi={ansi}\n  Spark: {describe(expected)}")
                print(f"  ours:  {describe(mine)}")
        total += len(calls)
        values += sum(isinstance(answer, Table) and answer.rows != ["NULL"] for answer in theirs)
        share = 100 * (1 - differences.total() / total)
        print(
            f"\nSeed {options.seed}: {share:.2f}% of {total} calls to {len(dict(functions))} "
            f"functions agree; {100 * values / total:.0f}% gave a value other than NULL",
            flush=True,
        )
    print("Differences:", *(f"{name} {count}," for name, count in differences.most_common()))
    return share < options.min


sys.exit(main())
