"""cache, persist, checkpoint and observe.

Apache Spark agrees, except that it reseeds SQL's uuid() with each request and so misses its cache,
and that it fails to read a cached table after TRUNCATE.
"""

import shutil
import uuid
from decimal import Decimal

import pytest
from frames import sorted_rows
from pyspark import errors
from pyspark.sql import Observation
from pyspark.sql import functions as F
from pyspark.storagelevel import StorageLevel
from servers import connect


@pytest.fixture
def files(spark, tmp_path):
    path = str(tmp_path / "numbers")
    spark.range(5).write.parquet(path)
    return path


@pytest.fixture
def table(spark):
    name = f"t{uuid.uuid4().hex}"
    spark.range(3).write.saveAsTable(name)
    yield name
    spark.sql(f"DROP TABLE IF EXISTS {name}")


def lottery(spark, count=4):
    """Differs from run to run, unless it is cached."""
    return spark.sql(f"SELECT id, uuid() AS ticket FROM range({count})")


def is_cached(frame):
    return frame.storageLevel.useMemory or frame.storageLevel.useDisk


# ---- What is kept


@pytest.mark.parametrize("level", [StorageLevel.MEMORY_ONLY, StorageLevel.DISK_ONLY])
def test_rows_are_computed_once(spark, level):
    frame = lottery(spark).persist(level)
    first = sorted_rows(frame)
    assert sorted_rows(frame.withColumn("more", F.lit(1)).drop("more")) == first
    assert frame.join(frame.select("ticket"), "ticket").count() == 4
    assert repr(frame.storageLevel) == repr(level)
    assert not is_cached(frame.unpersist())


def test_views_share_the_cache_in_both_directions(spark):
    frame = lottery(spark)
    frame.createOrReplaceTempView("before")
    first = sorted_rows(frame.cache())
    frame.select("ticket").createOrReplaceTempView("after")
    assert spark.catalog.isCached("before") and not spark.catalog.isCached("after")
    assert (
        sorted_rows(spark.sql("SELECT id, ticket FROM before JOIN after USING (ticket)")) == first
    )
    spark.catalog.dropTempView("before")
    assert not is_cached(frame)


def test_an_outer_cache_outlives_an_inner_one(spark):
    inner = lottery(spark).cache()
    outer = inner.withColumn("twice", F.col("id") * 2).cache()
    first = sorted_rows(outer)
    inner.unpersist()
    assert is_cached(outer) and sorted_rows(outer) == first


def test_columns_that_the_cached_frame_left_out(spark):
    frame = spark.range(4).select("id", (F.col("id") * 10).alias("ten"))
    tens = frame.select("ten").cache()
    assert tens.count() == 4
    assert sorted_rows(tens.filter(frame.id > 1)) == [(20,), (30,)]
    other = spark.range(2, 6).alias("other")
    joined = frame.join(other, "id", "left").cache()
    assert joined.count() == 4
    assert joined.select("other.id").dropna().count() == 2


def test_a_cached_query_with_a_shared_cte(spark):
    query = "WITH c AS (SELECT id FROM range(3)) SELECT a.id FROM c a JOIN c b ON a.id = b.id"
    assert sorted_rows(spark.sql(query).cache().filter("id > 0")) == [(1,), (2,)]


def test_partitions_and_types_are_kept(spark):
    frame = spark.range(0, 6, 1, 3).selectExpr(
        "id", "map(id, array(named_struct('s', repeat('x', 20)))) AS m"
    )
    expected = frame.withColumn("p", F.spark_partition_id()).collect()
    for kept in frame.localCheckpoint(), frame.persist(StorageLevel.DISK_ONLY):
        assert kept.schema == frame.schema
        assert kept.withColumn("p", F.spark_partition_id()).collect() == expected


def test_the_same_text_under_another_time_zone_is_not_the_same(spark):
    query = "SELECT string(timestamp_seconds(id)) FROM range(1)"
    assert sorted_rows(spark.sql(query).cache()) == [("1970-01-01 00:00:00",)]
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    assert sorted_rows(spark.sql(query)) == [("1970-01-01 09:00:00",)]


# ---- When it is computed again


def test_writing_to_a_path_refreshes_its_readers(spark, files):
    frame = spark.read.parquet(files).cache()
    assert frame.count() == 5
    spark.range(2).write.mode("append").parquet(files)
    assert is_cached(frame) and frame.count() == 7


def test_writing_to_a_path_refreshes_a_cached_view(spark, tmp_path):
    spark.range(1).write.parquet(f"{tmp_path}/t")
    spark.read.parquet(f"{tmp_path}/t").cache().createOrReplaceTempView("kept")
    assert spark.table("kept").count() == 1
    spark.range(2).write.parquet(f"{tmp_path}/t", "append")
    assert spark.table("kept").count() == 3
    spark.catalog.dropTempView("kept")


def test_a_frame_that_is_not_cached_keeps_its_list_of_files(spark, files):
    frame = spark.read.parquet(files)
    assert frame.count() == 5
    spark.range(2).write.mode("append").parquet(files)
    assert (frame.count(), spark.read.parquet(files).count()) == (5, 7)


def test_commands_refresh_and_uncache_a_table(spark, table):
    spark.sql(f"CACHE TABLE {table}")
    total = spark.table(table).agg(F.sum("id")).cache()
    assert sorted_rows(total) == [(3,)] and is_cached(spark.table(table))
    spark.sql(f"INSERT INTO {table} VALUES (10)")
    assert sorted_rows(total) == [(13,)] and spark.catalog.isCached(table)
    spark.sql(f"TRUNCATE TABLE {table}")
    assert spark.table(table).count() == 0
    spark.catalog.uncacheTable(table)
    assert not spark.catalog.isCached(table) and not is_cached(total)


def test_outside_changes_show_after_a_refresh(spark, files):
    name = f"t{uuid.uuid4().hex}"
    spark.catalog.createTable(name, files)
    spark.catalog.cacheTable(name)
    assert spark.table(name).count() == 5
    shutil.rmtree(files)
    assert spark.table(name).count() == 5
    spark.catalog.refreshTable(name)
    assert spark.table(name).count() == 0
    spark.sql(f"DROP TABLE {name}")


def test_a_checkpoint_cuts_the_plan(spark, files):
    frame = spark.read.parquet(files).localCheckpoint()
    shutil.rmtree(files)
    for _ in range(3):
        frame = frame.union(frame).distinct().localCheckpoint()
    assert frame.count() == 5 and frame.inputFiles() == []


# ---- observe


def test_metrics_of_an_action_and_of_a_write(spark, tmp_path):
    metrics = [
        F.count("*").alias("n"),
        F.sum(F.col("id").cast("decimal(4,1)")).alias("sum"),
        F.sort_array(F.collect_set(F.col("id") % 2)).alias("bits"),
        F.max(F.lit(None).cast("int")).alias("none"),
    ]
    for act in (
        (lambda f: f.filter("id > 9").collect()),
        (lambda f: f.write.parquet(str(tmp_path / "out"))),
    ):
        observation = Observation()
        act(spark.range(4).observe(observation, *metrics))
        assert observation.get == {"n": 4, "sum": Decimal("6.0"), "bits": [0, 1], "none": None}


def test_metrics_see_the_rows_that_the_action_sees(spark):
    observation = Observation()
    result = lottery(spark).observe(observation, F.max("ticket").alias("last")).collect()
    assert observation.get["last"] == max(row.ticket for row in result)


def test_bad_metrics(spark):
    with pytest.raises(errors.AnalysisException, match="NON_AGGREGATE_FUNC_ARG_IS_ATTRIBUTE"):
        spark.range(1).observe("m", F.col("id")).collect()
    with pytest.raises(errors.AnalysisException, match="DUPLICATED_METRICS_NAME"):
        spark.range(1).observe("m", F.min("id")).observe("m", F.max("id")).collect()


# ---- Our own


def test_a_cache_larger_than_the_memory_limit(start_server):
    with start_server("--memory-limit", "64m", "--threads", "2") as url:
        spark = connect(url)
        frame = spark.range(400_000).selectExpr("concat(uuid(), repeat('x', 200)) AS s").cache()
        checksum = frame.agg(F.count("s"), F.bit_xor(F.hash(F.substring("s", 1, 36))))
        assert checksum.first() == checksum.first()
        spark.stop()


def test_a_limit_reads_a_cached_offset(spark):
    later = spark.range(0, 10, 1, 1).offset(2).cache()
    try:
        assert sorted_rows(later.limit(3)) == [(2,), (3,), (4,)]
        assert later.count() == 8
    finally:
        later.unpersist()
