"""ORC files, both ways with pyarrow. tests/file_exchange.py does the same with Spark."""

import os
import random
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import orc
from pyspark.errors import PySparkException
from servers import connect

ROWS = 2600
CHANCE = random.Random(7)


def integer(n):
    """Stretches that suit each kind of run: repeats, steps, rises, outliers and noise."""
    return [
        n // 5,
        -3 * n,
        n * n,
        -(10**12) + CHANCE.randrange(200) + (10**9 if n % 41 == 0 else 0),
        CHANCE.randrange(2 ** (n // 20 % 12 + 1)),
        CHANCE.choice([-(2**63), 2**63 - 1, CHANCE.randrange(-(2**63), 2**63)]),
        10**7 - n * n,
    ][n // 380]


POINT = pa.struct([("x", pa.int32()), ("in", pa.struct([("tag", pa.string())]))])
COLUMNS = {
    "flag": (pa.bool_(), lambda n: n % 3 == 0 or n > 1500),
    "tiny": (pa.int8(), lambda n: n // (1 + n // 900 * 9) % 256 - 128),
    "small": (pa.int16(), lambda n: n * 25 - 32768),
    "big": (pa.int64(), integer),
    "single": (pa.float32(), lambda n: n / 8),
    "real": (pa.float64(), lambda n: -n / 3),
    "cents": (pa.decimal128(18, 2), lambda n: Decimal((-n) ** 3) / 4),
    "wide": (pa.decimal128(38, 0), lambda n: Decimal((10**38 - 1) // (-3) ** (n % 80))),
    "word": (pa.string(), lambda n: ["", "färg", "longer than a view holds"][n % 3]),
    "text": (pa.string(), lambda n: f"{n} " * (n % 9)),
    "bytes": (pa.binary(), lambda n: bytes([n % 256] * (n % 15))),
    "day": (pa.date32(), lambda n: date(1600, 1, 1) + timedelta(n * 99)),
    "list": (pa.list_(pa.list_(pa.string())), lambda n: [["a", None], [], None, [str(n)]][: n % 5]),
    "lookup": (pa.map_(pa.string(), pa.int64()), lambda n: [("a", n), ("b", None)][: n % 3]),
    "point": (POINT, lambda n: {"x": n, "in": {"tag": "ab"[n % 2]} if n % 5 else None}),
}
TABLE = pa.table(
    {"id": pa.array(range(ROWS))}
    | {
        name: pa.array([None if n % 11 == 5 else value(n) for n in range(ROWS)], kind)
        for name, (kind, value) in COLUMNS.items()
    }
)
# Each starts reading in another row group.
RANGES = [(0, ROWS), (1003, 1100), (2001, ROWS)]


def only_file(folder):
    (path,) = folder.glob("*.orc")
    return path


def check_reading(spark, path):
    for low, high in RANGES:
        rows = spark.read.orc(str(path)).where(f"id >= {low} AND id < {high}").toArrow()
        assert rows.to_pylist() == TABLE[low:high].to_pylist()


@pytest.mark.parametrize(
    "layout",
    [
        {"file_version": "0.11"},
        {"file_version": "0.11", "dictionary_key_size_threshold": 1, "compression": "snappy"},
        {"compression": "zlib", "compression_strategy": "compression"},
        {"compression": "zstd", "dictionary_key_size_threshold": 0.5},
        {"compression": "lz4", "stripe_size": 1, "batch_size": 700},
    ],
)
def test_reads_what_pyarrow_writes(spark, tmp_path, layout):
    orc.write_table(TABLE, tmp_path / "t.orc", **{"row_index_stride": 250, **layout})
    spark.conf.set("spark.sql.files.maxPartitionBytes", 30000)
    frame = spark.read.orc(str(tmp_path))
    assert frame.sort("id").toArrow().to_pylist() == TABLE.to_pylist()
    spark.conf.unset("spark.sql.files.maxPartitionBytes")
    check_reading(spark, tmp_path)


@pytest.mark.parametrize("codec", ["none", "zstd", "snappy", "zlib", "lz4", "lzo"])
def test_pyarrow_reads_what_is_written(spark, tmp_path, codec):
    options = {"orc.row.index.stride": 1001, "orc.compress.size": 3000}
    writer = spark.createDataFrame(TABLE).coalesce(1).write.options(**options)
    writer.orc(str(tmp_path / "t"), compression=codec)
    path = only_file(tmp_path / "t")
    assert path.name.endswith("c000.orc" if codec == "none" else f".{codec}.orc")
    assert orc.read_table(path).to_pylist() == TABLE.to_pylist()
    check_reading(spark, path)


MOMENTS = [
    datetime(1800, 1, 1, 0, 0, 0, 1),
    datetime(1969, 12, 31, 23, 59, 58, 500000),
    datetime(1969, 12, 31, 23, 59, 59, 999),
    datetime(1970, 1, 1, 0, 0, 0, 100000),
    datetime(2014, 12, 31, 23, 59, 59, 999999),
    datetime(2024, 7, 1, 12, 0, 0, 120),
]


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_reads_timestamps_around_1970(spark, tmp_path, zone):
    moments = [*MOMENTS, datetime(1969, 12, 31, 23, 59, 59, 500000)]
    orc.write_table(pa.table({"t": pa.array(moments, pa.timestamp("us", zone))}), tmp_path / "t")
    read = spark.read.orc(str(tmp_path / "t")).toArrow()["t"].to_pylist()
    assert read == [moment.replace(tzinfo=timezone.utc) for moment in moments]


def test_timestamps_keep_the_writers_wall_clock(spark, start_server, tmp_path):
    texts = [(moment.isoformat(" ").rstrip("0"),) for moment in MOMENTS[1:]]
    path = str(tmp_path / "t")
    with start_server(env={**os.environ, "TZ": "America/Los_Angeles"}) as url:
        west = connect(url)
        rows = west.createDataFrame(texts, "s string").selectExpr("timestamp(s) t")
        rows.coalesce(1).write.orc(path)
        assert west.read.orc(path).selectExpr("string(t)").collect() == texts
        west.stop()
    # Unlike Spark, pyarrow asks whether a time is before 1970 only once it has changed its zone.
    assert orc.read_table(only_file(tmp_path / "t"))["t"].to_pylist()[1:] == MOMENTS[2:]
    assert spark.read.orc(path).selectExpr("string(t)").collect() == texts
    assert spark.read.orc(path).where("t > '2024-07-01 11:59:59'").count() == 1


def test_warns_of_the_second_that_orc_cannot_hold(spark, tmp_path):
    spark.conf.set("firesteel.warnings", "error")
    with pytest.raises(PySparkException, match="last second of 1969"):
        spark.sql("SELECT timestamp_millis(-500) t").write.orc(str(tmp_path / "t"))


def test_calendar_of_a_file_that_names_none(spark, tmp_path):
    orc.write_table(pa.table({"d": [date(1148, 8, 18)]}), tmp_path / "t")
    assert spark.read.orc(str(tmp_path / "t")).first().d == date(1148, 8, 11)
    reader = spark.read.option("orc.proleptic.gregorian.default", True)
    assert reader.orc(str(tmp_path / "t")).first().d == date(1148, 8, 18)


def test_old_hive_columns_match_by_position(spark, tmp_path):
    orc.write_table(pa.table({"_col0": [1], "_col1": ["a"]}), tmp_path / "t")
    frame = spark.read.schema("n long, s string, more int").orc(str(tmp_path / "t"))
    assert frame.where("s = 'a'").collect() == [(1, "a", None)]
    with pytest.raises(PySparkException, match="FAILED_READ_FILE"):
        spark.read.schema("n long").orc(str(tmp_path / "t")).collect()


def test_schemas_merge(spark, tmp_path):
    orc.write_table(pa.table({"a": [1], "s": [{"x": 1}]}), tmp_path / "1.orc")
    orc.write_table(pa.table({"b": ["z"], "s": [{"y": 2}]}), tmp_path / "2.orc")
    (tmp_path / "0.orc").touch()
    assert spark.read.orc(str(tmp_path)).columns == ["a", "s"]
    merged = spark.read.orc(str(tmp_path), mergeSchema=True)
    assert merged.sort("a").collect() == [(None, (None, 2), "z"), (1, (1, None), None)]
    assert merged.where("s.y IS NULL").select("a").collect() == [(1,)]


def test_nan_is_not_pruned(spark, tmp_path):
    orc.write_table(pa.table({"x": [1.0, float("nan"), 2.0]}), tmp_path / "t")
    assert spark.read.orc(str(tmp_path / "t")).where("x > 5").count() == 1


@pytest.fixture
def damaged(spark, tmp_path):
    """Two stripes, in which only the chunks of `note` for rows 50,000 and 135,000 are damaged."""
    rows = spark.range(0, 140000, 1, 1).selectExpr(
        "id",
        "struct(id AS inner) s",
        "id * 7919 % 140009 AS scattered",
        "binary(if(id IN (50000, 135000), unhex(sha2(string(id), 512)), '')) AS note",
    )
    options = {"orc.bloom.filter.columns": "scattered", "orc.compress.size": 64}
    rows.write.options(**options).orc(str(tmp_path / "t"), compression="snappy")
    path = only_file(tmp_path / "t")
    data = bytearray(path.read_bytes())
    for (note,) in rows.where("length(note) > 0").select("note").collect():
        data[data.index(note) - 3] ^= 1  # a stored chunk now claims to be compressed
    path.write_bytes(data)
    return spark.read.orc(str(path))


def test_reads_only_what_can_pass(spark, damaged):
    with pytest.raises(PySparkException, match="cannot be decompressed"):
        damaged.selectExpr("max(note)").collect()
    assert damaged.selectExpr("sum(id)").first()[0] == sum(range(140000))
    # This test of `note` reads it in every row group that is not ruled out.
    noted = damaged.where("length(note) < id + 1")
    for condition in "id = 7", "s.inner = 7", "scattered = 55433":
        assert noted.where(condition).select("id").collect() == [(7,)]
    keys = spark.createDataFrame([(7,), (9,)], "id long")
    assert sorted(damaged.join(keys, "id").select("id", "note").collect()) == [(7, b""), (9, b"")]


@pytest.mark.parametrize("stride", [7001, 10**6])
def test_threads_share_a_large_stripe(start_server, tmp_path, stride):
    ids = pa.array(range(300000))
    table = pa.table({"id": ids, "s": ids.cast("string")})
    orc.write_table(table, tmp_path / "t", compression="zstd", row_index_stride=stride)
    with start_server("--threads", "3") as url:
        spark = connect(url)
        assert spark.read.orc(str(tmp_path / "t")).toArrow().equals(table)
        spark.stop()


def test_char_is_a_string_with_its_padding(spark, tmp_path):
    orc.write_table(pa.table({"c": ["ab  ", "abcd"]}), tmp_path / "t")
    string, char = b"\x08\x07\x20\x00", b"\x08\x11\x20\x04"  # a type's kind and length
    (tmp_path / "t").write_bytes((tmp_path / "t").read_bytes().replace(string, char))
    frame = spark.read.orc(str(tmp_path / "t"))
    assert (frame.dtypes, frame.collect()) == ([("c", "string")], [("ab  ",), ("abcd",)])


def test_brotli(spark, tmp_path):
    spark.createDataFrame(TABLE).coalesce(1).write.orc(str(tmp_path / "t"), compression="brotli")
    check_reading(spark, tmp_path / "t")


def test_cut_and_foreign_files(spark, tmp_path):
    orc.write_table(TABLE, tmp_path / "good.orc")
    data = (tmp_path / "good.orc").read_bytes()
    for bad in data[:2], data[:-1], data[: len(data) // 2], data[len(data) // 2 :], b"a,b\n1,2\n":
        (tmp_path / "bad.orc").write_bytes(bad)
        with pytest.raises(PySparkException, match=r"CANNOT_READ_FILE_FOOTER.*bad\.orc"):
            spark.read.orc(str(tmp_path)).collect()
        assert spark.read.option("ignoreCorruptFiles", True).orc(str(tmp_path)).count() == ROWS


def test_what_is_not_built_is_refused(spark, tmp_path):
    with pytest.raises(PySparkException, match=r"orc\.encrypt"):
        spark.range(1).write.option("orc.encrypt", "pii:id").orc(str(tmp_path / "t"))
    orc.write_table(pa.table({"s": ["2024-01-02"]}), tmp_path / "t.orc")
    reader = spark.read.schema("s date").option("ignoreCorruptFiles", True)
    with pytest.raises(PySparkException, match="NOT_IMPLEMENTED"):
        reader.orc(str(tmp_path / "t.orc")).collect()
