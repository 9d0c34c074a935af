"""Writes a folder of Parquet tables again, with another writer's defaults."""

import argparse
from pathlib import Path

import pyarrow.parquet as pq
import servers

ROW_GROUP_ROWS = 1024 * 1024  # what pyarrow makes of a whole table


def with_pyarrow(tables: list[Path], folder: Path, compression: str) -> None:
    for table in tables:
        source = pq.ParquetFile(table)
        with pq.ParquetWriter(
            folder / table.name, source.schema_arrow, compression=compression
        ) as out:
            for batch in source.iter_batches(ROW_GROUP_ROWS):
                out.write_batch(batch)


def with_spark(tables: list[Path], folder: Path) -> None:
    with servers.spark(threads=2) as server:
        spark = servers.connect(server.url)
        for table in tables:
            spark.read.parquet(str(table)).write.parquet(str(folder / table.name), "overwrite")
        spark.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("writer", choices=["pyarrow", "zstd", "spark"], help="zstd is by pyarrow")
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    tables, folder = (
        sorted(arguments.source.resolve().glob("*.parquet")),
        arguments.folder.resolve(),
    )
    folder.mkdir(parents=True, exist_ok=True)
    if arguments.writer == "spark":
        with_spark(tables, folder)
    else:
        with_pyarrow(tables, folder, "zstd" if arguments.writer == "zstd" else "snappy")


if __name__ == "__main__":
    main()
