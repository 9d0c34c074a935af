"""Races Firesteel and other SQL engines over the same files, and checks their answers.

    python bench/race.py DATA QUERIES [--peer duckdb --peer polars ...]

Every NAME.parquet, NAME.csv or NAME.json (file or folder) in DATA is a table, and every *.sql in
QUERIES is a query in Spark SQL. A time is the best of --runs runs, from SQL text to the last Arrow
row in the client, with the files in the page cache. A speed-up is a peer's time over ours.

Answers, and their order under ORDER BY, are compared with DuckDB's. Where DuckDB differs from
Firesteel or refuses, Apache Spark's answer decides. Rows that tie under a LIMIT may differ. An
engine that fails or passes a cap has no time for that query, nor has Firesteel if it is wrong. A
peer that differs keeps its time, since that is mostly its dialect: where NULL sorts, for one.
"""

import argparse
import contextlib
import functools
import json
import statistics
import sys
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import servers
from answers import agrees
from engines import PEERS, Racer, Track, connect, duckdb, read_query
from entrants import Caps, Entrant

SERVED_PEERS = {"sail": servers.sail, "spark": servers.spark}

Times = dict[str, float | None]  # by query; None where the engine failed, or Firesteel was wrong


class Judge:
    """Its engines are not the racers, so that judging adds nothing to their peak memory."""

    def __init__(self, stack: contextlib.ExitStack, track: Track, spark_url: str | None) -> None:
        self.stack, self.track, self.spark_url = stack, track, spark_url

    @functools.cached_property
    def duckdb(self) -> Racer:
        return self.stack.enter_context(Racer(duckdb, self.track))

    @functools.cached_property
    def spark(self) -> Racer:
        url = self.spark_url or self.stack.enter_context(servers.spark(self.track.threads)).url
        return self.stack.enter_context(Racer(connect, replace(self.track, url=url)))

    def wrong_answers(self, sql: str, answers: dict[str, pa.Table]) -> list[str]:
        with contextlib.suppress(RuntimeError):
            expected = answers["duckdb"] if "duckdb" in answers else self.duckdb.answer(sql)
            wrong = [n for n, t in answers.items() if not agrees(sql, t, expected, self.ask_duckdb)]
            if "firesteel" not in wrong and "spark" not in wrong:
                return wrong
        try:
            expected = self.spark.answer(sql)
            return [
                n for n, t in answers.items() if not agrees(sql, t, expected, self.spark.answer)
            ]
        except (RuntimeError, OSError) as error:
            print(f"Apache Spark could not decide: {str(error)[:160]!r}", file=sys.stderr)
            return list(answers)

    def ask_duckdb(self, sql: str) -> pa.Table:
        return self.duckdb.answer(sql)


def race_query(racers: dict[str, Entrant], judge: Judge, path: Path, runs: int) -> Times:
    sql = read_query(path)
    times: Times = dict.fromkeys(racers)
    answers = {}
    for name, racer in racers.items():
        try:
            times[name], answers[name] = racer.race(sql, runs)
        except RuntimeError as error:
            print(f"{name} {path.stem}: {str(error)[:160]!r}", file=sys.stderr)
    for name in judge.wrong_answers(sql, answers) if answers else []:
        if name == "firesteel":
            times[name] = None
        print(f"{name} {path.stem}: its answer is not Spark's", file=sys.stderr)
    return times


def speed_up(ours: Times, theirs: Times) -> tuple[float, float, int]:
    """Geometric mean and ratio of totals, over the queries that both answered."""
    pairs = [(a, b) for query in ours if (a := ours[query]) and (b := theirs[query])]
    if not pairs:
        return 0.0, 0.0, 0
    total = sum(b for _, b in pairs) / sum(a for a, _ in pairs)
    return statistics.geometric_mean(b / a for a, b in pairs), total, len(pairs)


def report(times: dict[str, Times], memory: dict[str, dict[str, float]], goal: float) -> bool:
    (judged, ours), *others = times.items()
    for name, mine in times.items():
        done = [seconds for seconds in mine.values() if seconds]
        verdict = "right" if name == judged else "ran"
        peaks = " + ".join(f"{size:.0f} MB {role}" for role, size in memory[name].items())
        print(f"{name}: {len(done)} of {len(mine)} {verdict}, {sum(done):.2f} s, at most {peaks}")
    for name, theirs in others:
        mean, total, count = speed_up(ours, theirs)
        print(f"{judged} vs {name}: {mean:.2f}x geomean, {total:.2f}x total, {count} queries")
    fastest = {q: min((t for _, peer in others if (t := peer[q])), default=None) for q in ours}
    if ratios := {q: best / own for q, own in ours.items() if own and (best := fastest[q])}:
        worst = min(ratios, key=lambda query: ratios[query])
        print(
            f"{judged} vs the fastest peer on each query: {speed_up(ours, fastest)[0]:.2f}x"
            f" geomean, and at worst {ratios[worst]:.2f}x, on {worst}"
        )
    return all(ours.values()) and speed_up(ours, fastest)[0] >= goal


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("queries", type=Path)
    add("--binary", type=Path, default=servers.DEFAULT_BINARY)
    add("--peer", action="append", choices=[*PEERS, *SERVED_PEERS], help="repeatable; default: all")
    add("--connect", action="append", default=[], metavar="NAME=URL", help="another racer")
    add(
        "--spark", metavar="URL", help="the Apache Spark that decides; default: start one if needed"
    )
    add("--threads", type=int, default=servers.CORES)
    add("--runs", type=int, default=3)
    add("--time-cap", type=float, default=120, help="seconds for one run")
    add("--memory-cap", type=float, default=12000, help="megabytes for one engine")
    add("--repeat-under", type=float, default=10, help="a run of more seconds is not repeated")
    add("--memory-limit", help="Firesteel's own, such as 512m")
    add("--only", default="*", metavar="GLOB")
    add("--goal", type=float, default=0.0, help="exit 1 below this geomean speed-up")
    add("--json", type=Path, help="write the times and peak memory here")
    arguments = parser.parse_args()
    arguments.files = sorted(arguments.queries.glob(f"{arguments.only}.sql"))
    if not arguments.files or not arguments.data.is_dir():
        parser.error("there is no data, or no query")
    return arguments


def line_up(track: Track, arguments: argparse.Namespace) -> dict[str, Entrant]:
    caps = Caps(arguments.time_cap, arguments.memory_cap, arguments.repeat_under)
    flags = [f"--memory-limit={arguments.memory_limit}"] if arguments.memory_limit else []
    ours = functools.partial(servers.firesteel, arguments.binary, track.threads, *flags)
    racers = {"firesteel": Entrant(connect, track, caps, ours)}
    for name, url in (each.split("=", 1) for each in arguments.connect):
        racers[name] = Entrant(connect, replace(track, url=url), caps)
    for name in arguments.peer or [*PEERS, *SERVED_PEERS]:
        if name in PEERS:
            racers[name] = Entrant(PEERS[name], track, caps)
        else:
            server = functools.partial(SERVED_PEERS[name], track.threads)
            racers[name] = Entrant(connect, track, caps, server)
    return racers


def main() -> int:
    arguments = parse_arguments()
    paths = sorted(arguments.data.resolve().iterdir())
    track = Track(
        [p for p in paths if p.suffix in (".parquet", ".csv", ".json")], arguments.threads
    )
    with contextlib.ExitStack() as stack:
        racers = {name: stack.enter_context(e) for name, e in line_up(track, arguments).items()}
        judge = Judge(stack, track, arguments.spark)
        times: dict[str, Times] = {name: {} for name in racers}
        print(f"{'':24}" + "".join(f"{name:>12}" for name in racers))
        for path in arguments.files:
            row = race_query(racers, judge, path, arguments.runs)
            for name, seconds in row.items():
                times[name][path.stem] = seconds
            cells = (f"{seconds:12.3f}" if seconds else f"{'-':>12}" for seconds in row.values())
            print(f"{path.stem:24}" + "".join(cells), flush=True)
        memory = {name: racer.memory for name, racer in racers.items()}
    if arguments.json:
        arguments.json.write_text(json.dumps({"seconds": times, "megabytes": memory}, indent=1))
    return 0 if report(times, memory, arguments.goal) else 1


if __name__ == "__main__":
    sys.exit(main())
