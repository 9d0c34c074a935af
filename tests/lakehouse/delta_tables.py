"""Reads a folder of public Delta tables at each recorded version, and checks every column.

The folder has tables/NAME, expected.json, and rows/NAME where the table's source gave its rows.
The other rows come from the package deltalake.
"""

import argparse
import json
import re
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable
from peers import connect, deltalake_rows, same_rows
from pyspark.errors import PySparkException


def without_variants(table):
    """deltalake gives a variant's bytes, in whatever layout its file has."""
    kept = [
        field.name for field in table.schema if not re.search("metadata: |variant", str(field.type))
    ]
    return table.select(kept)


def rows_of_files(path, version, schema):
    """For a table whose files deltalake lists, but does not read. Arrow widens their types."""
    files = DeltaTable(path, version=version).file_uris()
    parts = [pq.read_table(file, columns=schema.names).cast(schema) for file in files]
    return pa.concat_tables([schema.empty_table(), *parts])


def check_version(spark, folder, name, expected, version):
    reader, is_latest = spark.read.format("delta"), version == expected["version"]
    path = str(folder / "tables" / name)
    frame = (reader if is_latest else reader.option("versionAsOf", version)).load(path)
    ours = frame.toArrow()
    count = expected["rows"] if is_latest else expected["rows_at_version"][str(version)]
    assert ours.num_rows == frame.count() == count, f"{ours.num_rows} rows, not {count}"
    assert not is_latest or frame.columns == expected["columns"], f"the columns {frame.columns}"
    if is_latest and "rows_dir" in expected:
        theirs = pq.read_table(folder / expected["rows_dir"], coerce_int96_timestamp_unit="us")
    elif {"variantShredding-preview", "typeWidening-preview"} & set(expected["reader_features"]):
        theirs = rows_of_files(path, version, without_variants(ours).schema)
    else:
        theirs = deltalake_rows(path, version)
    theirs = without_variants(theirs)
    for column in set(frame.columns) - set(theirs.column_names):
        frame.selectExpr(f"to_json(struct({column}))").collect()  # fails for a damaged variant
    assert same_rows(ours.select(theirs.column_names), theirs), "other rows"


def check_table(spark, folder, name, expected):
    if expected.get("error"):
        try:
            spark.read.format("delta").load(str(folder / "tables" / name)).collect()
        except PySparkException as error:
            assert error.getCondition().startswith("DELTA_"), error.getCondition()
            return
        raise AssertionError("it was read")
    for version in [*map(int, expected.get("rows_at_version", {})), expected["version"]]:
        try:
            check_version(spark, folder, name, expected, version)
        except (AssertionError, PySparkException, pa.ArrowException) as error:
            raise AssertionError(f"version {version}: {error}") from None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--remote", required=True)
    parser.add_argument("--only", default="", help="a part of the tables' names")
    arguments = parser.parse_args()
    folder, spark = arguments.folder.resolve(), connect(arguments.remote)
    tables = json.loads((folder / "expected.json").read_text())
    tables = {name: expected for name, expected in tables.items() if arguments.only in name}
    passed = 0
    for name, expected in tables.items():
        try:
            check_table(spark, folder, name, expected)
            passed += 1
        except AssertionError as error:
            print(f"FAIL {name}: {str(error)[:300]}")
    spark.stop()
    print(f"delta: {passed} of {len(tables)} tables")
    return passed < len(tables)


if __name__ == "__main__":
    sys.exit(main())
