"""Writes TPC-DS data, and the TPC-H and TPC-DS queries, with DuckDB's extensions.

It runs in .venv-tpc, whose DuckDB matches them. The queries and data derive from the Transaction
Processing Performance Council's benchmarks; figures measured with them are not official results.
"""

import argparse
import importlib.resources
import tempfile
from pathlib import Path
from typing import Any

import duckdb


def connect(suite: str, database: str = ":memory:") -> Any:
    package = Path(str(importlib.resources.files(f"duckdb_extension_{suite}")))
    db = duckdb.connect(database, config={"autoinstall_known_extensions": False})
    db.load_extension(str(next(package.rglob(f"{suite}.duckdb_extension"))))
    return db


def write_queries(suite: str, folder: Path) -> None:
    for number, sql in connect(suite).execute(f"FROM {suite}_queries()").fetchall():
        (folder / f"q{number:02}.sql").write_text(sql.replace('"', "`"), encoding="utf-8")


def write_tpcds_data(scale: float, folder: Path) -> None:
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,
        connect("tpcds", f"{scratch}/generated.duckdb") as db,
    ):
        db.execute(f"CALL dsdgen(sf = {scale})")
        # The queries of the specification know this column under an older name.
        db.execute("ALTER TABLE customer ADD COLUMN c_last_review_date INTEGER")
        db.execute("UPDATE customer SET c_last_review_date = c_last_review_date_sk")
        for (table,) in db.execute("SHOW TABLES").fetchall():
            db.table(table).write_parquet(str(folder / f"{table}.parquet"), compression="snappy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    queries, data = commands.add_parser("queries"), commands.add_parser("tpcds-data")
    queries.add_argument("suite", choices=["tpch", "tpcds"])
    data.add_argument("scale", type=float)
    for command in queries, data:
        command.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.command == "queries":
        write_queries(arguments.suite, arguments.folder)
    else:
        write_tpcds_data(arguments.scale, arguments.folder)


if __name__ == "__main__":
    main()
