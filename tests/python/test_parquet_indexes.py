"""Page indexes, Bloom filters and checksums. Damage that goes unseen shows what is skipped."""

import decimal
import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from pyspark.errors.exceptions.connect import SparkException

ROWS = 100000
COLUMNS = [
    "id",
    "if(id BETWEEN 20000 AND 70000, NULL, int(id DIV 10)) AS gaps",
    "repeat('é', 20) || format_string('%06d', id) || repeat('x', 30) AS text",
    "if(id = 90000, double('nan'), id / 2) AS real",
    "if(id % 5 = 0, NULL, array(id, NULL, -id)) AS list",
    "named_struct('a', -id, 'b', if(id % 9999 = 0, NULL, named_struct('c', id DIV 1))) AS record",
]
CONDITIONS = [
    "id = 77777",
    "id IN (3, 99999)",
    "id > 45000 AND gaps < 7100",
    "gaps IS NULL AND id % 9999 = 0",
    f"text >= '{'é' * 20}099990'",
    "real > 49995",
    "record.b.c = 55555 AND record.a < 0",
    "record.a = -5 OR record.b.c = 99998",
    "record.b.c IS NULL",
]


def only_file(folder):
    (path,) = folder.glob("*.parquet")
    return path


def spoil(path, start, length=16):
    """A copy of the file, with some of its bytes overwritten."""
    data = bytearray(path.read_bytes())
    data[start : start + length] = b"\xff" * length
    copy = path.parent.parent / "spoiled.parquet"
    copy.write_bytes(data)
    return str(copy)


@pytest.fixture
def frame(spark):
    return spark.range(0, ROWS, 1, 1).selectExpr(COLUMNS)


@pytest.mark.parametrize("writer", ["firesteel", "pyarrow"])
def test_page_indexes_keep_every_row_that_passes(spark, tmp_path, frame, writer):
    if writer == "pyarrow":
        options = {"write_page_index": True, "data_page_size": 3000, "row_group_size": 60000}
        pq.write_table(frame.toArrow(), tmp_path / "t.parquet", **options)
    else:
        frame.write.option("parquet.page.size", 3000).parquet(str(tmp_path), "append")
    read = spark.read.parquet(str(tmp_path))
    for condition in CONDITIONS:
        expected = frame.where(condition).collect()
        assert expected
        assert repr(read.where(condition).collect()) == repr(expected)
    assert read.join(spark.range(88888, 88890), "id").count() == 2


@pytest.mark.parametrize(("column", "key"), [(0, "id"), (4, "id"), (6, "record.b.c")])
def test_skipped_pages_are_not_read(spark, tmp_path, frame, column, key):
    frame.write.parquet(str(tmp_path / "t"))
    path = only_file(tmp_path / "t")
    chunk = pq.ParquetFile(path).metadata.row_group(0).column(column)
    assert chunk.has_column_index and chunk.has_offset_index
    third = chunk.total_compressed_size // 3
    spoiled = spoil(path, chunk.data_page_offset + third, third)
    rows = spark.read.parquet(spoiled).where(f"{key} = 99999").collect()
    assert [row.list for row in rows] == [[99999, None, -99999]]
    blind = spark.read.option("parquet.filter.columnindex.enabled", False).parquet(spoiled)
    with pytest.raises(SparkException, match="FAILED_READ_FILE"):
        blind.where(f"{key} = 99999").collect()


KEYS = {
    "int": ("int(id * 2)", "4", "5"),
    "bigint": ("id % 50 * -2", "-4", "-5"),
    "double": ("id * 2D", "4D", "5D"),
    "decimal": ("CAST(id * 2 AS DECIMAL(9, 2))", "4", "5"),
    "string": ("string(id * 2)", "'4'", "'5'"),
    "date": ("date_from_unix_date(int(id * 2))", "DATE '1970-01-05'", "DATE '1970-01-06'"),
}


@pytest.mark.parametrize("kind", KEYS)
def test_bloom_filters(spark, tmp_path, kind):
    value, present, absent = KEYS[kind]
    frame = spark.range(0, 1000, 1, 1).selectExpr(f"{value} AS k")
    frame.write.option("parquet.bloom.filter.enabled#k", True).parquet(str(tmp_path / "t"))
    path = only_file(tmp_path / "t")
    wanted = f"k IN ({absent}, {present})"
    assert spark.read.parquet(str(path)).where(wanted).count() == frame.where(wanted).count() > 0
    spoiled = spark.read.parquet(spoil(path, 4))
    assert spoiled.where(f"k = {absent}").count() == 0
    with pytest.raises(SparkException, match="FAILED_READ_FILE"):
        spoiled.where(f"k = {present}").count()


def test_bloom_filters_agree_with_duckdb(spark, tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs.parquet"
    frame = spark.range(0, 5000, 1, 1).selectExpr("id % 100 * 2 AS k", "string(id % 100 * 2) AS s")
    frame.write.option("parquet.bloom.filter.enabled", True).parquet(str(ours))
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
        probe = "SELECT bloom_filter_excludes FROM parquet_bloom_probe(?, ?, ?)"
        for column, value, is_absent in [("k", 8, 0), ("k", 9, 1), ("s", "8", 0), ("s", "9", 1)]:
            answer = duck.execute(probe, [str(only_file(ours)), column, value]).fetchall()
            assert answer == [(is_absent,)]
        duck.read_parquet(str(only_file(ours))).write_parquet(str(theirs))
    read = spark.read.parquet(str(theirs))
    counts = [read.where(f"k = {n} AND s = '{n}'").count() for n in range(8)]
    assert counts == [50, 0] * 4


def test_a_bloom_filter_of_wide_decimals(spark, tmp_path):
    frame = spark.range(0, 99, 1, 1).selectExpr("CAST(id - 50 AS DECIMAL(30, 2)) AS k")
    frame.write.option("parquet.bloom.filter.enabled", True).parquet(str(tmp_path / "t"))
    read = spark.read.parquet(str(tmp_path / "t"))
    assert read.where("k = -7").collect() == [(decimal.Decimal(-7),)]


def test_our_checksums_are_verified(spark, tmp_path):
    spark.range(0, 99, 1, 1).write.parquet(str(tmp_path / "t"), compression="none")
    path = only_file(tmp_path / "t")
    assert pq.read_table(path, page_checksum_verification=True).num_rows == 99
    spoiled = spoil(path, 200)
    with pytest.raises(OSError, match="CRC"):
        pq.read_table(spoiled, page_checksum_verification=True)
    with pytest.raises(SparkException, match=r"spoiled\.parquet.*checksum"):
        spark.read.parquet(spoiled).collect()


def test_other_checksums_are_verified_on_request(spark, tmp_path):
    path = tmp_path / "t" / "t.parquet"
    path.parent.mkdir()
    options = {"write_page_checksum": True, "compression": "none", "use_dictionary": False}
    pq.write_table(pa.table({"x": range(99)}), path, **options)
    spoiled = spoil(path, 200)
    assert len(spark.read.parquet(spoiled).collect()) == 99
    spark.conf.set("spark.hadoop.parquet.page.verify-checksum.enabled", "true")
    assert len(spark.read.parquet(str(path)).collect()) == 99
    with pytest.raises(SparkException, match="checksum"):
        spark.read.parquet(spoiled).collect()


def test_damaged_indexes_and_variants_never_bring_the_server_down(spark, tmp_path):
    variant = 'if(id % 500 = 0, parse_json(\'{"a": [1.5, "b", {"c": \' || id || \'}]}\'), NULL)'
    frame = spark.range(0, 60000, 1, 1).selectExpr(
        "id DIV 1000 AS k", "if(id % 900 = 0, array(string(id)), NULL) AS l", f"{variant} AS v"
    )
    options = {"parquet.bloom.filter.enabled#k": True, "parquet.page.write-checksum.enabled": False}
    frame.write.options(**options).parquet(str(tmp_path / "t"), compression="none")
    whole = only_file(tmp_path / "t").read_bytes()
    footer = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
    draw = random.Random(5)
    refused = 0
    for trial in range(60):
        damaged = bytearray(whole)
        start, end = draw.choice([(4, footer), (footer - 500, footer), (footer, footer + 500)])
        for _ in range(3):
            damaged[draw.randrange(start, end)] = draw.choice([0, 1, 2, 127, 255])
        path = tmp_path / f"{trial}.parquet"
        path.write_bytes(damaged)
        query = f"SELECT l, to_json(v), v:a[2].c::int FROM parquet.`{path}` WHERE k = 55"
        try:
            spark.sql(query).toArrow()
        except PySparkException:
            refused += 1
    assert refused > 0
    assert spark.range(3).count() == 3
