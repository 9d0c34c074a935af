"""Where rows came from, and files that cannot be read, in each format."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors.exceptions.connect import SparkException
from pyspark.sql import functions as F

CONTENTS = {"csv": "1\n", "json": '{"x": 1}\n', "text": "1\n", "xml": "<r><x>1</x></r>"}


def reader(spark, form, **options):
    schema = "value string" if form == "text" else "x bigint"
    return spark.read.format(form).schema(schema).options(rowTag="r", **options)


def write(path, form):
    if form == "parquet":
        pq.write_table(pa.table({"x": [1]}), path)
    else:
        path.write_text(CONTENTS[form])


def test_row_indexes_count_through_the_whole_file(spark, tmp_path):
    path = tmp_path / "t.parquet"
    options = {"row_group_size": 7000, "data_page_size": 2000, "write_page_index": True}
    pq.write_table(pa.table({"x": range(30000)}), path, **options)
    frame = spark.read.parquet(str(path))
    kept = frame.where("x > 10000 AND x % 3 > 0").select("x", "_metadata.row_index").toArrow()
    assert kept["row_index"].to_pylist() == kept["x"].to_pylist() != []


def test_splits(spark, tmp_path):
    (tmp_path / "t.txt").write_text("123456789\n" * 25)
    spark.conf.set("spark.sql.files.maxPartitionBytes", 100)
    blocks = spark.read.text(str(tmp_path)).select(
        F.input_file_block_start(), F.input_file_block_length()
    )
    assert sorted(set(blocks.collect())) == [(0, 100), (100, 100), (200, 50)]


def test_dataframes_reach_past_their_projections(spark, tmp_path):
    pq.write_table(pa.table({"x": [1], "_metadata": ["own"]}), tmp_path / "t.parquet")
    frame = spark.read.parquet(str(tmp_path))
    assert frame.select("_metadata").first() == ("own",)
    assert frame.select(frame.metadataColumn("_metadata")).first()[0].file_name == "t.parquet"
    named = frame.select("x").where("x = 1").withColumn("file", F.input_file_name())
    assert named.collect() == [(1, f"file://{tmp_path}/t.parquet")]


def test_a_filter_on_the_name_skips_files(spark, tmp_path):
    write(tmp_path / "a", "parquet")
    (tmp_path / "b").write_text("not Parquet")
    frame = spark.read.parquet(str(tmp_path))
    assert frame.where("_metadata.file_name = 'a'").collect() == [(1,)]


@pytest.mark.parametrize("form", ["parquet", *CONTENTS])
def test_missing_files(spark, tmp_path, form):
    for name in "ab":
        write(tmp_path / name, form)
    reader(spark, form).load(str(tmp_path)).createTempView("strict")
    reader(spark, form, ignoreMissingFiles=True).load(str(tmp_path)).createTempView("lenient")
    (tmp_path / "a").unlink()
    names = spark.table("lenient").select(F.input_file_name()).collect()
    assert names == [(f"file://{tmp_path}/b",)]
    with pytest.raises(SparkException, match="FILE_NOT_EXIST"):
        spark.table("strict").collect()


@pytest.mark.parametrize("form", ["parquet", *CONTENTS])
def test_corrupt_files(spark, tmp_path, form):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1\n" * 99)[:12])
    write(tmp_path / "b", form)
    with pytest.raises(SparkException, match=r"FAILED_READ_FILE.*a\.gz"):
        reader(spark, form).load(str(tmp_path)).collect()
    spark.conf.set("spark.sql.files.ignoreCorruptFiles", True)
    assert reader(spark, form).load(str(tmp_path)).count() == 1
    assert spark.read.format(form).option("rowTag", "r").load(str(tmp_path)).count() == 1
