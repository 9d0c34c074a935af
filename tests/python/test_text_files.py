"""Large, compressed and damaged CSV and text files, against Python's csv and codecs."""

import bz2
import csv
import gzip
import random
import zlib

import pytest
import zstandard
from pyspark.errors import PySparkException

CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "deflate": zlib.compress,
    "zst": zstandard.ZstdCompressor(write_checksum=True).compress,
}
SCHEMA = "n BIGINT, real DOUBLE, text STRING, more STRING"


def random_rows(count, pieces):
    generator = random.Random(count)

    def text():
        return "".join(generator.choices(pieces, k=generator.randrange(8))) or None

    return [
        (n * 7919**2, round(generator.uniform(-1e4, 1e4), n % 9), text(), text())
        for n in range(count)
    ]


@pytest.mark.parametrize(
    ("line_end", "spans_lines", "split"),
    [("\n", False, 40_001), ("\r\n", False, 9973), ("\n", True, 1 << 20), ("\r\n", True, 1 << 20)],
)
def test_records_cross_blocks_and_splits(spark, tmp_path, line_end, spans_lines, split):
    pieces = ["a", "é", " ", "a much longer run of text", ",", "\\", '"'] + ["\n"] * spans_lines
    rows = [(0, 0.0, "The first line end", "sets the rule"), *random_rows(12_000, pieces)]
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator=line_end).writerows(rows)
    spark.conf.set("spark.sql.files.maxPartitionBytes", split)
    spark.conf.set("firesteel.warnings", "error")
    frame = spark.read.csv(str(tmp_path), SCHEMA, escape='"', multiLine=spans_lines)
    assert [tuple(row.values()) for row in frame.toArrow().to_pylist()] == rows


def test_a_record_longer_than_a_block(spark, tmp_path):
    long = "x,\n" * 400_000
    (tmp_path / "a.csv").write_text(f'1,"{long}"\n2,b\n')
    assert spark.read.csv(str(tmp_path), multiLine=True).collect() == [("1", long), ("2", "b")]


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_an_error_names_its_line_and_column(spark, tmp_path, name):
    content = ("é,1\r\n" * 120_000 + "é,oops\r\n").encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    spark.conf.set("spark.sql.files.maxPartitionBytes", 100_000)
    with pytest.raises(PySparkException, match=f"{name}, line 120001, column 3.*'oops'.*`n`"):
        spark.read.csv(str(tmp_path), "s STRING, n INT", mode="FAILFAST").agg(
            {"n": "sum"}
        ).collect()


@pytest.mark.parametrize("extension", CODECS)
def test_a_damaged_stream_is_never_read_as_good(spark, tmp_path, extension):
    lines = "".join(f"{n}\n" for n in range(2000)).encode()
    good = CODECS[extension](lines)
    path = tmp_path / f"a.txt.{extension}"
    path.write_bytes(good + good)
    assert spark.read.text(str(path)).count() == 4000
    middle = len(good) // 2
    flipped = good[:middle] + bytes([good[middle] ^ 4]) + good[middle + 1 :]
    for damaged in (good[:-1], good[:middle], flipped, good + b"junk", good + good[:9], lines):
        path.write_bytes(damaged)
        with pytest.raises(PySparkException, match=f"FAILED_READ_FILE.*{path.name}"):
            spark.read.text(str(path)).count()


@pytest.mark.parametrize("codec", ["gzip", "zstd", "bzip2", "deflate", "lz4", "snappy"])
def test_what_is_compressed_reads_back(spark, tmp_path, codec):
    for count in (0, 140_000):
        spark.range(count).coalesce(1).write.csv(
            str(tmp_path), "overwrite", codec, header=count > 0
        )
        frame = spark.read.csv(str(tmp_path), "id BIGINT", header=True)
        assert frame.selectExpr("count(*)", "nvl(sum(id), 0)").first() == (count, sum(range(count)))


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [("UTF-16", "\ufeffs\né→\n".encode("utf-16-be")), ("ISO-8859-1", b"s\n\xe9?\n")],
)
def test_writing_in_another_character_set(spark, tmp_path, encoding, expected):
    frame = spark.sql("SELECT 'é→' AS s")
    frame.write.csv(str(tmp_path), "overwrite", "gzip", header=True, encoding=encoding)
    (path,) = tmp_path.glob("*.csv.gz")
    assert gzip.decompress(path.read_bytes()) == expected


def test_a_remembered_schema_follows_the_file_and_the_options(spark, tmp_path):
    path = tmp_path / "a.csv"

    def kind(**options):
        return spark.read.options(**options).csv(str(path), inferSchema=True).dtypes[0][1]

    path.write_text("1234567\n" * 140_000 + "1.5\n")
    assert [kind(), kind(), kind(nullValue="1.5")] == ["double", "double", "int"]
    assert [kind(autoDetect=True, header=False) for _ in range(2)] == ["double", "double"]
    path.write_text("1234567\n" * 140_000 + "1 5\n")
    assert kind() == "string"


def test_the_zero_character_in_options_and_sql(spark, tmp_path):
    (tmp_path / "quotes.csv").write_text('a,"b,c"\n')
    (tmp_path / "zeros.csv").write_text("a\0b,c\n")
    unquoted = spark.read.option("quote", "\0").csv(str(tmp_path / "quotes.csv"))
    assert unquoted.collect() == [("a", '"b', 'c"')]
    assert spark.read.csv(str(tmp_path / "zeros.csv"), sep="\0").collect() == [("a", "b,c")]
    query = "SELECT replace('a\0b', '\0', '-'), "
    query += "from_csv('a\0b', 'x string, y string', map('sep', '\0'))"
    assert spark.sql(query).collect() == [("a-b", ("a", "b"))]
    assert spark.range(1).selectExpr("length('\\\\\0')").collect() == [(2,)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT r'\0'",
        "SELECT '\\\0'",
        "SELECT to_csv(struct(1), map('nullValue', 'a\0'))",
        "CREATE TEMP VIEW zero USING csv OPTIONS (path 'a\0b')",
        "CREATE TEMP VIEW zero COMMENT 'a\0b' AS SELECT 1",
    ],
)
def test_a_zero_character_that_cannot_be_kept_is_refused(spark, query):
    with pytest.raises(Exception, match="zero byte"):
        spark.sql(query).collect()


@pytest.mark.parametrize(
    ("older", "name"),
    [
        ("com.databricks.spark.csv", "csv"),
        ("org.apache.spark.sql.json", "json"),
        ("org.apache.spark.sql.execution.datasources.text.TextFileFormat", "text"),
    ],
)
def test_the_older_names_of_formats(spark, tmp_path, older, name):
    spark.sql("SELECT 'flint' AS value").write.format(older).save(f"{tmp_path}/t")
    spark.sql(f"CREATE OR REPLACE TEMP VIEW older USING {older} OPTIONS (path '{tmp_path}/t')")
    frames = [spark.read.load(f"{tmp_path}/t", format) for format in (name, older)]
    assert [frame.collect() for frame in [*frames, spark.table("older")]] == [[("flint",)]] * 3


COMPRESS = "mapreduce.output.fileoutputformat.compress"
GZIP = "org.apache.hadoop.io.compress.GzipCodec"


@pytest.mark.parametrize(
    ("settings", "options", "suffix"),
    [
        ({COMPRESS: "true"}, {}, ".deflate"),
        ({COMPRESS: "true", f"{COMPRESS}.codec": GZIP}, {}, ".gz"),
        ({COMPRESS: "true", f"{COMPRESS}.codec": GZIP}, {"compression": "none"}, ".csv"),
        ({"mapred.output.compress": "true", "mapred.output.compression.codec": GZIP}, {}, ".gz"),
    ],
)
def test_hadoops_settings_pick_the_codec(spark, tmp_path, settings, options, suffix):
    for key, value in settings.items():
        spark.conf.set(key, value)
    spark.sql("SELECT 'a'").write.csv(str(tmp_path / "out"), **options)
    assert [file.suffix for file in tmp_path.glob("out/part-*")] == [suffix]
    assert spark.read.csv(str(tmp_path / "out")).collect() == [("a",)]


def test_hadoops_settings_that_are_not_built_are_refused(spark, tmp_path):
    (tmp_path / "a.txt").write_text("a long line")
    spark.conf.set("mapreduce.input.linerecordreader.line.maxlength", "3")
    spark.conf.set("mapreduce.output.basename", "mine")
    with pytest.raises(PySparkException, match="maxlength"):
        spark.read.text(str(tmp_path)).collect()
    with pytest.raises(PySparkException, match="basename"):
        spark.range(1).write.csv(str(tmp_path / "out"))


def test_a_streams_log_can_be_ignored(spark, tmp_path):
    (tmp_path / "_spark_metadata").mkdir()
    (tmp_path / "_spark_metadata/0").write_text("v1")
    (tmp_path / "unlisted.txt").write_text("a")
    assert spark.read.text(str(tmp_path)).collect() == []
    spark.conf.set("spark.sql.streaming.fileStreamSink.ignoreMetadata", "true")
    assert spark.read.text(str(tmp_path)).collect() == [("a",)]
