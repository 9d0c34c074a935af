"""Arrow IPC files and streams, against pyarrow."""

import contextlib
import datetime
import decimal

import pyarrow as pa
import pytest
from pyspark.errors import PySparkException

MOMENT = datetime.datetime(1969, 12, 31, 23, 59, 59)
LONG = "more than twelve bytes"

# Each column as it is stored, and the type that it is read as.
COLUMNS = {
    "void": (pa.nulls(2), "void"),
    "view": (pa.array([LONG, "short"], pa.string_view()), "string"),
    "code": (pa.array([None, LONG]).dictionary_encode(), "string"),
    "byte": (pa.array([255, None], pa.uint8()), "smallint"),
    "word": (pa.array([2**64 - 1, 0], pa.uint64()), "decimal(20,0)"),
    "fixed": (pa.array([b"ab", None], pa.binary(2)), "binary"),
    "pair": (pa.array([[1, 2], None], pa.list_(pa.int32(), 2)), "array<int>"),
    "day": (pa.array([MOMENT.date(), None], pa.date64()), "date"),
    "nanos": (pa.array([MOMENT, None], pa.timestamp("ns")), "timestamp_ntz"),
    "seconds": (pa.array([MOMENT, None], pa.timestamp("s")), "timestamp_ntz"),
    "nested": (pa.array([{"a": ["x", None]}, None]), "struct<a:array<string>>"),
    "money": (pa.array([decimal.Decimal("1.50"), None]), "decimal(3,2)"),
}
TABLE = pa.table({name: values for name, (values, _) in COLUMNS.items()})


def save(path, table, opener=pa.ipc.new_file, compression=None):
    options = pa.ipc.IpcWriteOptions(compression=compression, emit_dictionary_deltas=True)
    with opener(str(path), table.schema, options=options) as writer:
        writer.write_table(table)
    return str(path)


@pytest.mark.parametrize(
    ("opener", "compression"),
    [(pa.ipc.new_file, None), (pa.ipc.new_file, "lz4"), (pa.ipc.new_stream, "zstd")],
)
def test_reading_what_pyarrow_writes(spark, tmp_path, opener, compression):
    table = pa.concat_tables([TABLE] * 3)
    spark.conf.set("spark.sql.files.maxPartitionBytes", 1000)
    frame = spark.sql(f"SELECT * FROM '{save(tmp_path / 'a.arrow', table, opener, compression)}'")
    assert frame.dtypes == [(name, kind) for name, (_, kind) in COLUMNS.items()]
    assert frame.toArrow().to_pylist() == table.to_pylist()
    assert frame.select("money").toArrow()["money"].to_pylist() == table["money"].to_pylist()


def test_a_dictionary_that_changes_along_a_stream(spark, tmp_path):
    parts = [["a"], ["a", "b"], ["c"]]
    table = pa.concat_tables(pa.table({"s": pa.array(part).dictionary_encode()}) for part in parts)
    path = save(tmp_path / "a.arrows", table, pa.ipc.new_stream)
    assert [row.s for row in spark.read.format("arrow").load(path).collect()] == list("aabc")


def test_columns_are_matched_by_name(spark, tmp_path):
    save(tmp_path / "a.arrow", pa.table({"a": pa.array([1], pa.int32()), "b": ["x"]}))
    frame = spark.read.format("arrow").schema("c INT, B STRING, a BIGINT").load(str(tmp_path))
    assert frame.collect() == [(None, "x", 1)]


@pytest.mark.parametrize("count", [0, 140_000])
def test_pyarrow_reads_what_is_written(spark, tmp_path, count):
    frame = spark.range(count).selectExpr("id", "array(string(id)) AS a", "timestamp(id) AS t")
    frame.coalesce(1).write.format("arrow").mode("overwrite").save(str(tmp_path))
    (path,) = tmp_path.glob("*.arrow")
    assert pa.ipc.open_file(path).read_all().equals(frame.toArrow())
    assert spark.read.format("arrow").load(str(path)).count() == count


def test_a_damaged_file_gives_an_error_or_rows(spark, tmp_path):
    save(tmp_path / "good", TABLE)
    good = (tmp_path / "good").read_bytes()
    (tmp_path / "cut.arrow").write_bytes(good[:-20])
    with pytest.raises(PySparkException, match=r"FAILED_READ_FILE.*cut.arrow.*cut short"):
        spark.read.format("arrow").load(str(tmp_path / "cut.arrow")).collect()
    for at in range(8, len(good), 61):
        (tmp_path / f"{at}.arrow").write_bytes(good[:at] + b"\x7f" + good[at + 1 :])
        with contextlib.suppress(PySparkException):
            spark.read.format("arrow").load(str(tmp_path / f"{at}.arrow")).selectExpr(
                "hash(*)"
            ).collect()
    assert spark.read.format("arrow").load(str(tmp_path / "good")).count() == 2


def test_a_time_outside_the_day_is_refused(spark, tmp_path):
    spark.conf.set("spark.sql.timeType.enabled", "true")
    save(tmp_path / "a.arrow", pa.table({"t": pa.array([-1]).view(pa.time64("us"))}))
    with pytest.raises(PySparkException, match="outside the day"):
        spark.read.format("arrow").load(str(tmp_path)).collect()
