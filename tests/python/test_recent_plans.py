"""What a session keeps of its last requests: that it is used, and never when it is stale."""

import os
import uuid

import pytest
from frames import sorted_rows
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F
from servers import connect


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("recent")


@pytest.fixture(scope="module")
def flags(folder):
    return "--conf", f"spark.sql.warehouse.dir={folder / 'warehouse'}"


@pytest.fixture(scope="module")
def server_url(start_server, folder, flags):
    debug = "--conf", "firesteel.log.level=debug"
    with (folder / "log").open("w") as log, start_server(*flags, *debug, stderr=log) as url:
        yield url


@pytest.fixture
def reuses(folder, server_url):
    """Counts, from the server's log, since the test began."""
    start = (folder / "log").stat().st_size
    return lambda what: (folder / "log").read_bytes()[start:].count(f"The {what} of plan".encode())


@pytest.fixture
def table(spark):
    name = f"t{uuid.uuid4().hex}"
    spark.sql(f"CREATE TABLE {name} USING parquet AS SELECT 1 AS a")
    return name


def shape(frame):
    """Of a new DataFrame, since the client keeps each one's schema."""
    return frame.select("*").schema.simpleString()


def known(frame):
    assert frame.columns
    return frame


# ---- Analysed relations

STEPS = [
    lambda f, i: f.withColumn(f"c{i}", F.col("id") + i),
    lambda f, i: f.withColumn("id", f["id"].cast("int" if i % 2 else "long")),
    lambda f, i: f.select("id", F.lit(i).alias("x")).filter(f[f.columns[-1]].isNotNull()),
    lambda f, i: f.unionByName(f.sparkSession.range(1), allowMissingColumns=True),
    lambda f, i: f.join(f.sparkSession.range(2).withColumn(f"j{i}", F.lit(1)), "id", "left"),
    lambda f, i: f.groupBy("id").agg(F.count("*").alias("n")).filter(F.max("id") >= 0),
    lambda f, i: f.withColumnRenamed("n", "m").sort("n"),
]


def test_a_loop_builds_on_its_last_analysis(spark, reuses):
    frame = known(spark.range(3))
    for i in range(70):
        frame = known(STEPS[i % len(STEPS) if i < 21 else 0](frame, i))
    assert reuses("analysis") > 60
    assert frame.collect()[0].__fields__ == frame.columns
    spark.conf.set("spark.sql.shuffle.partitions", "7")
    assert frame.select("*").schema == frame.schema


def test_branches_leave_their_trunk_as_it_was(spark, reuses):
    trunk = known(spark.range(2).withColumn("a", F.lit(1)).withColumn("b", F.lit(2)))
    left, right = known(trunk.withColumn("l", F.lit("l"))), known(trunk.withColumn("r", F.lit(0.5)))
    assert shape(left) == "struct<id:bigint,a:int,b:int,l:string>"
    assert shape(right) == "struct<id:bigint,a:int,b:int,r:double>"
    both = known(trunk.union(trunk))
    assert both.union(trunk.withColumn("a", F.lit(None).cast("int"))).schema["a"].nullable
    assert not both.select("a").schema["a"].nullable
    assert reuses("analysis") > 0


def test_self_joins_tell_their_sides_apart(spark):
    base = known(spark.range(3).withColumn("v", F.col("id") * 2))
    left, right = known(base.filter("id > 0")), known(base.filter("id < 2"))
    joined = known(left.join(right, left["id"] == right["id"], "left"))
    picked = joined.select(left["v"], right["v"])
    assert [field.nullable for field in picked.schema] == [left.schema["v"].nullable, True]
    assert not joined.select(left["id"]).schema["id"].nullable
    assert joined.select(right["id"]).schema["id"].nullable
    assert joined.drop(right["id"]).columns == ["id", "v", "v"]
    assert sorted_rows(picked) == [(2, 2), (4, None)]
    with pytest.raises(AnalysisException, match="AMBIGUOUS_COLUMN_REFERENCE"):
        known(joined.select(base["v"]))


def test_file_metadata_is_found_below_a_known_relation(spark, tmp_path):
    spark.range(2).write.parquet(str(tmp_path / "files"))
    files = spark.read.parquet(str(tmp_path / "files"))
    frame = known(files.withColumn("a", F.lit(1)))
    for _ in range(2):
        assert frame.select(files.metadataColumn("_metadata").file_size).dtypes[0][1] == "bigint"
    assert shape(frame) == "struct<id:bigint,a:int>"


def test_a_setting_changes(spark):
    frame = known(spark.range(1).selectExpr("CAST('2020-01-01' AS TIMESTAMP) AS t"))
    spark.conf.set("spark.sql.timestampType", "TIMESTAMP_NTZ")
    assert shape(frame) == "struct<t:timestamp_ntz>"


def test_a_view_changes(spark, server_url):
    other = connect(server_url)
    spark.range(1).createTempView("v")
    other.range(1).createOrReplaceGlobalTempView("g")
    own = known(spark.table("v"))
    spark.range(1).toDF("new").createOrReplaceTempView("v")
    assert shape(own) == "struct<new:bigint>"
    shared = known(spark.table("global_temp.g"))
    other.range(1).toDF("new").createOrReplaceGlobalTempView("g")
    assert shape(shared) == "struct<new:bigint>"
    other.stop()


def test_a_function_or_a_variable_changes(spark):
    spark.udf.register("f", lambda: 1, "int")
    spark.sql("DECLARE v = 1")
    frame = known(spark.range(1).selectExpr("f() AS f", "v"))
    spark.udf.register("f", lambda: "one", "string")
    assert shape(frame) == "struct<f:string,v:int>"
    spark.sql("DECLARE OR REPLACE v = 'one'")
    assert shape(frame) == "struct<f:string,v:string>"


def test_a_table_changes(spark, table):
    frame = known(spark.table(table))
    spark.sql(f"ALTER TABLE {table} ADD COLUMN b STRING")
    assert shape(frame) == "struct<a:int,b:string>"


def test_another_process_changes_a_table(spark, table, start_server, flags):
    frame = known(known(spark.table(table)).filter("a > 0"))
    with start_server(*flags) as url:
        other = connect(url)
        other.sql(f"ALTER TABLE {table} ADD COLUMN b STRING")
        other.stop()
    assert shape(frame) == "struct<a:int,b:string>"


def test_a_file_that_sql_names_changes(spark, tmp_path):
    path = tmp_path / "rows.json"
    path.write_text('{"a": 1}')
    frame = known(spark.sql(f"SELECT * FROM json.`{path}`"))
    path.write_text('{"other": 1}')
    assert shape(frame) == "struct<other:bigint>"


def test_each_run_has_its_own_clock_seeds_and_cached_rows(spark):
    frame = known(spark.range(1).selectExpr("now() AS at", "uuid() AS ticket"))
    first, second = frame.collect()[0], frame.collect()[0]
    assert first.at < second.at
    assert first.ticket != second.ticket
    frame.cache()
    assert sorted_rows(frame) == sorted_rows(frame)
    frame.unpersist()
    assert sorted_rows(frame) != sorted_rows(frame)


# ---- The values of a pivot


def pivoted(frame, column="k"):
    return frame.groupBy().pivot(column).count()


def columns_now(frame):
    return frame.collect()[0].__fields__


def test_a_pivot_finds_its_values_once(spark, reuses):
    frame = pivoted(spark.range(5).selectExpr("concat('a long enough value ', id % 2) AS k"))
    assert frame.columns == ["a long enough value 0", "a long enough value 1"]
    assert sorted_rows(frame) == sorted_rows(frame) == [(3, 2)]
    assert reuses("columns") > 0


def test_a_pivot_follows_its_table(spark, table, folder):
    frame = pivoted(spark.table(table), "a")
    assert columns_now(frame) == ["1"]
    spark.sql(f"INSERT INTO {table} VALUES (2)")
    assert columns_now(frame) == ["1", "2"]
    for path in (folder / "warehouse" / table).glob("*.parquet"):
        if spark.read.parquet(str(path)).first()[0] == 1:
            path.unlink()
    assert columns_now(frame) == ["2"]


def test_a_pivot_follows_a_file_that_is_written_over(spark, tmp_path, reuses):
    path = tmp_path / "rows.csv"
    path.write_text("a\n")
    os.utime(path, (0, 1000))
    spark.sql(f"CREATE TEMPORARY VIEW letters (k STRING) USING csv OPTIONS (path '{path}')")
    frame = pivoted(spark.table("letters"))
    assert columns_now(frame) == columns_now(frame) == columns_now(frame) == ["a"]
    assert reuses("columns") > 0
    path.write_text("b\n")
    os.utime(path, (0, 1001))
    assert columns_now(frame) == ["b"]


def test_a_pivot_follows_a_variable(spark):
    spark.sql("DECLARE v = 'a'")
    frame = pivoted(spark.range(1).selectExpr("v AS k"))
    assert columns_now(frame) == ["a"]
    spark.sql("SET VAR v = 'b'")
    assert columns_now(frame) == ["b"]


@pytest.mark.parametrize("value", ["uuid()", "unix_micros(now()) + id", "fresh()"])
def test_a_pivot_on_what_differs_each_time(spark, value):
    spark.udf.register("fresh", lambda: uuid.uuid4().hex)
    frame = pivoted(spark.range(1).selectExpr(f"{value} AS k"))
    assert frame.select("*").columns != frame.select("*").columns


def test_a_pivot_of_cached_rows(spark):
    tickets = spark.range(1).selectExpr("uuid() AS k").cache()
    frame = pivoted(tickets)
    assert columns_now(frame) == [tickets.first().k]
    tickets.unpersist().cache()
    assert columns_now(frame) == [tickets.first().k]
