"""Checks that Firesteel gives Apache Spark's answer to every query of a benchmark.

    python bench/check_answers.py DATA QUERIES CACHE

DATA and QUERIES are as for race.py. Column names, types and decimals must be the same, doubles
nearly so, and rows that tie under a LIMIT may differ. Spark's answers are kept in the folder CACHE,
which belongs to one DATA; Spark is started only for those that are missing.
"""

import argparse
import contextlib
import functools
import hashlib
import sys
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import servers
from answers import agrees
from engines import Engine, Track, connect, read_query


class Reference:
    """Apache Spark, behind its cache."""

    def __init__(self, stack: contextlib.ExitStack, track: Track, cache: Path) -> None:
        self.stack, self.track, self.cache = stack, track, cache

    @functools.cached_property
    def spark(self) -> Engine:
        url = self.track.url or self.stack.enter_context(servers.spark(self.track.threads)).url
        return connect(replace(self.track, url=url))

    def answer(self, sql: str) -> pa.Table:
        path = self.cache / f"{hashlib.sha256(sql.encode()).hexdigest()[:16]}.arrow"
        if not path.exists():
            table, partial = self.spark(sql), path.with_suffix(".part")
            with pa.ipc.new_file(str(partial), table.schema) as writer:
                writer.write_table(table)
            partial.rename(path)
        return pa.ipc.open_file(str(path)).read_all()


def with_exact_decimals(table: pa.Table) -> pa.Table:
    """As text, to which `agrees` allows no tolerance."""
    columns = [c.cast(pa.string()) if pa.types.is_decimal(c.type) else c for c in table.columns]
    return pa.table(columns, names=table.column_names)


def difference(sql: str, firesteel: Engine, reference: Reference) -> str | None:
    expected = reference.answer(sql)
    try:
        table = firesteel(sql)
    except Exception as error:
        return str(error)
    ours, theirs = ([(f.name, str(f.type)) for f in t.schema] for t in (table, expected))
    if ours != theirs:
        return f"the columns are {ours}, and Spark's {theirs}"
    is_right = agrees(
        sql,
        with_exact_decimals(table),
        with_exact_decimals(expected),
        lambda text: with_exact_decimals(reference.answer(text)),
    )
    return None if is_right else "the rows differ"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in "data", "queries", "cache":
        parser.add_argument(name, type=Path)
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    parser.add_argument("--spark", metavar="URL", default="", help="default: start one if needed")
    parser.add_argument("--only", default="*", metavar="GLOB")
    arguments = parser.parse_args()
    files = sorted(arguments.queries.glob(f"{arguments.only}.sql"))
    tables = sorted(arguments.data.resolve().glob("*.parquet"))
    if not files or not tables:
        parser.error("there is no data, or no query")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    track = Track(tables, servers.CORES, arguments.spark)
    right = 0
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(servers.firesteel(arguments.binary, track.threads))
        firesteel = connect(replace(track, url=server.url))
        reference = Reference(stack, track, arguments.cache)
        for path in files:
            sql = read_query(path)
            problem = difference(sql, firesteel, reference)
            right += problem is None
            print(f"{path.stem}: {problem or 'right'}", flush=True)
    print(f"{right} of {len(files)} queries give Apache Spark's answers")
    return 0 if right == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
