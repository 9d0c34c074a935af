"""Races common functions and casts against DuckDB's, and checks the answers.

Both engines read the same Parquet file, so a time includes scanning the function's arguments. Each
result is reduced to one value, which must be the same in both. A time is the best of --runs runs.
"""

import argparse
import contextlib
import fnmatch
import functools
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import engines
import pyarrow as pa
import servers
from answers import rows_of, same_rows

GOAL, FLOOR = 1.0, 0.5

Timer = Callable[[str], tuple[float, pa.Table]]

# Every column is a function of a hash of the row's number, and has too many values for Parquet to
# keep a dictionary, except `day`.
DATA = """
SELECT n, x, price, (price % 97 + 1)::DECIMAL(6, 2) AS quantity, moment, moment::DATE AS day,
    moment + to_seconds(n % 9000000) AS later, n::TEXT AS digits,
    strftime(moment, '%Y-%m-%d %H:%M:%S') AS moment_text,
    concat_ws(' ', wood, 'Forest', n % 1000, ['ember', 'flint', 'tinder box'][n % 3 + 1],
        h % 99991) AS line,
    format('https://{}.example.org/trees/{}?page={}', wood, n, h % 50) AS url,
    format('{{"id":{},"tree":{{"wood":"{}","rings":{}}},"dry":true}}',
        n, wood, h % 300) AS document,
    [n % 100, n % 7, n % 1000, n % 31] AS numbers
FROM (
    SELECT (hash(range) >> 1)::BIGINT AS h, (h % 1000000000)::INT AS n,
        h % 99999989 / 1000 + 1 AS x,
        ((h % 9999991)::DECIMAL(12) * 0.01)::DECIMAL(12, 2) AS price,
        make_timestamp(1500000000000000 + h % 300000000 * 1000000) AS moment,
        ['Oak', 'Ash', 'Hornbeam', 'Elm', 'Rowan'][h % 5 + 1] AS wood
    FROM range($rows)
)
"""

NUMBER = "sum({})"
TRUTH = "count(*) FILTER (WHERE {})"
GREATEST = "max({})"
# The greatest says little of the other values, so a hundredth of them is compared too, untimed.
SAMPLE = "SELECT sum(ascii(md5(CAST({} AS STRING))) * (n % 997)) FROM t WHERE n % 100 = 0"


@dataclass
class Case:
    name: str
    reduction: str
    spark: str
    duckdb: str = ""  # where it is spelled differently


CASES = [
    Case("arithmetic", NUMBER, "(n % 1000) * 3 + 7"),
    Case("round", NUMBER, "round(price, 1)"),
    Case("sqrt", NUMBER, "sqrt(x)"),
    Case("ln", NUMBER, "ln(x)"),
    Case("decimal division", NUMBER, "price / quantity"),
    Case("bit_count", NUMBER, "bit_count(n)"),
    Case("case", NUMBER, "CASE WHEN n % 3 = 0 THEN x WHEN n % 3 = 1 THEN -x ELSE 1 END"),
    Case("greatest", NUMBER, "greatest(n, 500000000)"),
    Case("upper", GREATEST, "upper(line)"),
    Case("substring", GREATEST, "substring(line, 5, 14)"),
    Case("concat", GREATEST, "concat(line, ': ', digits)"),
    Case("replace", GREATEST, "replace(line, 'Forest', 'Wood')"),
    Case("split_part", GREATEST, "split_part(line, ' ', 3)"),
    Case("like", TRUTH, "line LIKE '%flint%7'"),
    Case(
        "rlike",
        TRUTH,
        "line RLIKE '[0-9]+ (ember|flint) 1'",
        "regexp_matches(line, '[0-9]+ (ember|flint) 1')",
    ),
    Case("regexp_extract", GREATEST, "regexp_extract(url, 'trees/([0-9]+)', 1)"),
    Case(
        "regexp_replace",
        GREATEST,
        "regexp_replace(line, '[0-9]+', '#')",
        "regexp_replace(line, '[0-9]+', '#', 'g')",
    ),
    Case("url_encode", GREATEST, "url_encode(url)"),
    Case("md5", GREATEST, "md5(line)"),
    Case("year", NUMBER, "year(day)"),
    Case("date_trunc", GREATEST, "date_trunc('month', moment)"),
    Case(
        "timestampdiff",
        NUMBER,
        "timestampdiff(HOUR, moment, later)",
        "date_sub('hour', moment, later)",
    ),
    Case(
        "date_format",
        GREATEST,
        "date_format(moment, 'dd/MM/yyyy HH:mm')",
        "strftime(moment, '%d/%m/%Y %H:%M')",
    ),
    Case("string to timestamp", GREATEST, "CAST(moment_text AS TIMESTAMP)"),
    Case("string to int", NUMBER, "CAST(digits AS INT)"),
    Case("double to string", GREATEST, "CAST(x AS STRING)"),
    Case(
        "get_json_object",
        GREATEST,
        "get_json_object(document, '$.tree.wood')",
        "json_extract_string(document, '$.tree.wood')",
    ),
    Case("array_contains", TRUTH, "array_contains(numbers, 5)"),
    Case(
        "transform",
        NUMBER,
        "transform(numbers, v -> v + n % 2)[2]",
        "list_transform(numbers, lambda v: v + n % 2)[3]",
    ),
    Case("map lookup", NUMBER, "map('a', n, 'b', n % 9)['b']", "map(['a', 'b'], [n, n % 9])['b']"),
]


def write_data(path: Path, rows: int) -> None:
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        db.execute("SET enable_progress_bar = false")
        db.sql(DATA, params={"rows": rows}).write_parquet(str(path), compression="uncompressed")


def by_cpu(racer: engines.Racer, sql: str, runs: int) -> tuple[float, pa.Table]:
    pid, times = racer.server_pid or racer.pid, []
    for _ in range(runs):
        start = servers.processor_seconds(pid)
        table = racer.answer(sql)
        times.append(servers.processor_seconds(pid) - start)
    return min(times), table


def race(case: Case, ours: Timer, theirs: Timer) -> float | None:
    """The speed-up, or None for a wrong answer."""
    query = f"SELECT {case.reduction} FROM t"
    our_time, answer = ours(query.format(case.spark))
    their_time, expected = theirs(query.format(case.duckdb or case.spark))
    if case.reduction == GREATEST and same_rows(rows_of(answer), rows_of(expected)):
        answer = ours(SAMPLE.format(case.spark))[1]
        expected = theirs(SAMPLE.format(case.duckdb or case.spark))[1]
    is_right = same_rows(rows_of(answer), rows_of(expected))
    verdict = (
        f"{their_time / our_time:9.2f}x"
        if is_right
        else f"  {rows_of(answer)} is not {rows_of(expected)}"
    )
    print(f"{case.name:22}{our_time:10.3f}{their_time:10.3f}{verdict}", flush=True)
    return their_time / our_time if is_right else None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, default=servers.DEFAULT_BINARY)
    add("--rows", type=int, default=10_000_000)
    add("--data", type=Path, help="a folder that keeps the data from run to run")
    add("--threads", type=int, default=servers.CORES)
    add("--runs", type=int, default=3)
    add("--only", default="*", metavar="GLOB")
    add("--cpu", action="store_true", help="compare CPU time, for a busy machine")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    with contextlib.ExitStack() as stack:
        folder = arguments.data or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        table = folder.resolve() / f"functions-{arguments.rows}" / "t.parquet"
        if not table.exists():
            table.parent.mkdir(parents=True, exist_ok=True)
            write_data(table.with_suffix(".part"), arguments.rows)
            table.with_suffix(".part").rename(table)
        server = stack.enter_context(servers.firesteel(arguments.binary, arguments.threads))
        racers = [
            engines.Racer(
                engines.connect, engines.Track([table], arguments.threads, server.url), server.pid
            ),
            engines.Racer(engines.duckdb, engines.Track([table], arguments.threads)),
        ]
        measure = by_cpu if arguments.cpu else engines.Racer.race
        ours, theirs = (
            functools.partial(measure, stack.enter_context(racer), runs=arguments.runs)
            for racer in racers
        )
        print(f"{'':22}{'firesteel':>10}{'duckdb':>10}")
        ratios = [
            race(case, ours, theirs) for case in CASES if fnmatch.fnmatch(case.name, arguments.only)
        ]
    right = [ratio for ratio in ratios if ratio]
    mean, least = (statistics.geometric_mean(right), min(right)) if right else (0.0, 0.0)
    print(
        f"firesteel vs duckdb: {mean:.2f}x geomean, {least:.2f}x at least, "
        f"{len(right)} of {len(ratios)} right"
    )
    return 0 if len(right) == len(ratios) and mean >= GOAL and least >= FLOOR else 1


if __name__ == "__main__":
    sys.exit(main())
