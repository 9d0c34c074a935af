"""Writing Parquet, as pyarrow and DuckDB read it. Names and layouts are those that Spark gives."""

import datetime
import re

import duckdb
import pyarrow.parquet as pq
import pytest
from pyspark.errors import AnalysisException, ArithmeticException, IllegalArgumentException

EVERY_TYPE = """
SELECT id, id % 3 = 0 AS flag, CAST(id % 100 - 50 AS TINYINT) AS tiny,
  CAST(id % 999 AS SMALLINT) AS small, CAST(nullif(id % 7, 3) AS INT) AS gaps,
  CAST(id / 8 AS FLOAT) AS single, -id / 3 AS real, CAST(id / -4 AS DECIMAL(9, 2)) AS cents,
  CAST(id AS DECIMAL(18, 3)) AS price, CAST(id * -1234567890123 AS DECIMAL(38, 9)) AS wide,
  CASE id % 3 WHEN 0 THEN 'a rather long färg' WHEN 1 THEN '' END AS color,
  CAST(id * 123456789012 AS STRING) AS text, CAST(CAST(id AS STRING) AS BINARY) AS bytes,
  date_add(DATE '1969-12-01', CAST(id % 90 AS INT)) AS day,
  CAST(CAST(id * 1000.5 - 9999 AS TIMESTAMP) AS TIMESTAMP_NTZ) AS clock
FROM range(0, 50000, 1, 1)
"""


def data_files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.name != "_SUCCESS")


def rows(spark, folder):
    return sorted(tuple(row) for row in spark.read.parquet(str(folder)).collect())


def pairs(spark, *values):
    return spark.createDataFrame(list(values), "x int, p string")


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4_raw", "lz4", "brotli"])
def test_others_read_what_was_written(spark, tmp_path, codec):
    frame = spark.sql(EVERY_TYPE)
    frame.write.parquet(str(tmp_path / "t"), compression=codec)
    expected = frame.toArrow()
    (path,) = data_files(tmp_path)
    assert pq.read_table(path).equals(expected)
    assert spark.read.parquet(str(path)).toArrow().cast(expected.schema).equals(expected)
    if codec != "lz4":  # DuckDB does not read Hadoop's framing
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
            read = duck.read_parquet(str(path)).to_arrow_table()
        assert read.cast(expected.schema).equals(expected)


def test_nested_values(spark, tmp_path):
    values = [
        ([[1, None], [], None], {"k": [2], "e": None}, {"a": None, "b": ["x" * 20]}),
        (None, None, None),
        ([], {}, {"a": 1, "b": None}),
    ] * 900
    schema = "g array<array<int>>, m map<string, array<int>>, s struct<a: int, b: array<string>>"
    spark.createDataFrame(values, schema).coalesce(1).write.parquet(str(tmp_path / "t"))
    read = pq.read_table(tmp_path / "t").to_pylist(maps_as_pydicts="strict")
    assert [tuple(row.values()) for row in read] == values


@pytest.mark.parametrize("form", ["INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"])
def test_timestamps(spark, tmp_path, form):
    spark.conf.set("spark.sql.parquet.outputTimestampType", form)
    spark.sql("SELECT TIMESTAMP '1969-12-31 23:59:58.5' AS t").write.parquet(str(tmp_path / "t"))
    moment = pq.read_table(tmp_path / "t")["t"][0].as_py().replace(tzinfo=None)
    assert moment == datetime.datetime(1969, 12, 31, 23, 59, 58, 500000)


def test_the_footer_keeps_types_that_parquet_lacks(spark, tmp_path):
    frame = spark.sql("SELECT INTERVAL 3 YEAR AS y, INTERVAL '1 2' DAY TO HOUR AS d, NULL AS n")
    frame.write.parquet(str(tmp_path / "t"))
    read = spark.read.parquet(str(tmp_path / "t"))
    assert read.dtypes == frame.dtypes
    texts = [f"CAST({name} AS STRING)" for name in frame.columns]
    assert read.selectExpr(texts).collect() == frame.selectExpr(texts).collect()


def test_dictionaries_and_statistics(spark, tmp_path):
    spark.sql(EVERY_TYPE).select("id", "color").write.parquet(str(tmp_path / "t"))
    group = pq.ParquetFile(data_files(tmp_path)[0]).metadata.row_group(0)
    ids, colors = group.column(0), group.column(1)
    assert (ids.has_dictionary_page, colors.has_dictionary_page) == (False, True)
    assert (ids.statistics.min, ids.statistics.max) == (0, 49999)
    assert (colors.statistics.max, colors.statistics.null_count) == ("a rather long färg", 16666)


def test_a_file_for_each_partition_with_its_rows_in_order(spark, tmp_path):
    spark.range(0, 1200000, 1, 4).where("id >= 600000").write.parquet(str(tmp_path / "t"))
    files = data_files(tmp_path)
    names = [re.fullmatch(r"part-(\d{5})-[-\w]{36}-c000\.snappy\.parquet", f.name) for f in files]
    assert [name[1] for name in names] == ["00000", "00002", "00003"]
    ids = [pq.read_table(path)["id"].to_pylist() for path in files]
    assert ids == [[], list(range(600000, 900000)), list(range(900000, 1200000))]
    assert (tmp_path / "t" / "_SUCCESS").exists()


def test_max_records_per_file(spark, tmp_path):
    spark.range(0, 5, 1, 1).write.option("maxRecordsPerFile", 2).parquet(str(tmp_path / "t"))
    assert [pq.read_table(f)["id"].to_pylist() for f in data_files(tmp_path)] == [
        [0, 1],
        [2, 3],
        [4],
    ]


def test_partition_folders(spark, tmp_path):
    path = tmp_path / "t"
    pairs(spark, (1, "a/b:c"), (2, None), (3, ""), (4, "..")).write.parquet(
        str(path), partitionBy="p"
    )
    folders = {file.parent.name for file in data_files(path)}
    assert folders == {"p=a%2Fb%3Ac", "p=__HIVE_DEFAULT_PARTITION__", "p=.."}
    assert rows(spark, path) == [(1, "a/b:c"), (2, None), (3, None), (4, "..")]


def test_many_partitions(spark, tmp_path):
    frame = spark.range(0, 30000, 1, 1).selectExpr("id", "id % 300 AS p")
    frame.write.partitionBy("p").parquet(str(tmp_path / "t"))
    assert len(data_files(tmp_path)) == 300
    assert rows(spark, tmp_path / "t") == [(i, i % 300) for i in range(30000)]


def test_save_modes(spark, tmp_path):
    path = tmp_path / "t"

    def save(mode, *values, **options):
        pairs(spark, *values).write.options(**options).parquet(str(path), mode, "p")
        return rows(spark, path)

    assert save("append", (1, "a"), (2, "b")) == save("ignore", (9, "z")) == [(1, "a"), (2, "b")]
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        save("error", (9, "z"))
    assert save("append", (3, "a")) == [(1, "a"), (2, "b"), (3, "a")]
    dynamic = save("overwrite", (4, "a"), (5, "c"), partitionOverwriteMode="dynamic")
    assert dynamic == [(2, "b"), (4, "a"), (5, "c")]
    assert save("overwrite", (6, "a")) == [(6, "a")]
    assert [entry.name for entry in tmp_path.iterdir()] == ["t"]


def test_overwriting_what_is_being_read(spark, tmp_path):
    path = str(tmp_path / "t")
    spark.range(3).write.parquet(path)
    spark.read.parquet(path).selectExpr("id + 1 AS id").write.parquet(path, "overwrite")
    assert rows(spark, path) == [(1,), (2,), (3,)]


@pytest.mark.parametrize("mode", ["append", "overwrite"])
def test_a_failed_write_changes_nothing(spark, tmp_path, mode):
    spark.range(3).write.parquet(str(tmp_path / "t"))
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(ArithmeticException):
        failing = spark.range(0, 900000, 1, 3).selectExpr("id div (899999 - id) AS id")
        failing.write.parquet(str(tmp_path / "t"), mode)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("columns", "partitions", "condition"),
    [
        ("1 AS a", ["a"], "ALL_PARTITION_COLUMNS_NOT_ALLOWED"),
        ("1 AS a, 2 AS A", [], "COLUMN_ALREADY_EXISTS"),
        ("1 AS a, NULL AS b", ["b"], "INVALID_PARTITION_COLUMN_DATA_TYPE"),
        ("make_interval(1) AS a", [], "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
    ],
)
def test_what_cannot_be_written(spark, tmp_path, columns, partitions, condition):
    with pytest.raises(AnalysisException, match=condition):
        spark.sql(f"SELECT {columns}").write.parquet(
            str(tmp_path / "t"), partitionBy=partitions or None
        )


def test_an_unknown_codec(spark, tmp_path):
    with pytest.raises(IllegalArgumentException, match="CODEC_NOT_AVAILABLE"):
        spark.range(1).write.parquet(str(tmp_path / "t"), compression="squeeze")


def test_the_legacy_layout(spark, tmp_path):
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", True)
    frame = spark.range(0, 3, 1, 1).selectExpr(
        "CAST(-id AS DECIMAL(5, 2)) AS d",
        "array(sequence(0, id), array(id)) AS full",
        "array(id, NULL) AS holes",
    )
    frame.write.parquet(str(tmp_path / "t"))
    stored = pq.ParquetFile(data_files(tmp_path)[0]).schema
    assert [column.path for column in stored] == ["d", "full.array.array", "holes.bag.array"]
    assert stored.column(0).physical_type == "FIXED_LEN_BYTE_ARRAY"
    assert pq.read_table(tmp_path / "t").to_pylist() == frame.toArrow().to_pylist()
    assert spark.read.parquet(str(tmp_path / "t")).collect() == frame.collect()


def test_variants(spark, tmp_path):
    texts = ['{"a":[1,2.5,null],"b":"a rather long string"}', "null", None]
    frame = spark.createDataFrame([(text,) for text in texts], "j string").coalesce(1)
    frame.selectExpr("parse_json(j) AS v").write.parquet(str(tmp_path / "t"))
    read = spark.read.parquet(str(tmp_path / "t")).collect()
    assert [row.v and row.v.toJson() for row in read] == texts
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
        query = duck.read_parquet(str(data_files(tmp_path)[0])).select("v.b::VARCHAR")
        assert query.fetchall() == [("a rather long string",), (None,), (None,)]
