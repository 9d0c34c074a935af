"""spark.catalog, and writing DataFrames to tables. Apache Spark agrees with all but the last."""

import uuid

import pytest
from frames import sorted_rows
from pyspark import errors
from pyspark.sql import functions as F


@pytest.fixture
def database(spark):
    name = f"d{uuid.uuid4().hex}"
    spark.sql(f"CREATE DATABASE {name} COMMENT 'scratch'")
    spark.catalog.setCurrentDatabase(name)
    yield name
    spark.sql(f"DROP DATABASE {name} CASCADE")


@pytest.fixture
def frame(spark, database):
    return spark.createDataFrame([(1, "a", 1.5), (2, "b", 2.5)], "k int, s string, x double")


def test_databases(spark, database):
    catalog = spark.catalog
    assert (catalog.currentCatalog(), catalog.currentDatabase()) == ("spark_catalog", database)
    assert catalog.listDatabases(database[:20] + "*") == [catalog.getDatabase(database)]
    assert catalog.getDatabase(f"spark_catalog.{database}").description == "scratch"
    assert catalog.databaseExists(database) and not catalog.databaseExists("a.b")
    with pytest.raises(errors.AnalysisException, match="SCHEMA_NOT_FOUND"):
        catalog.listTables("nowhere")


def test_a_view_of_a_frame_sees_rows_that_its_table_gains(spark, frame):
    frame.write.partitionBy("s").saveAsTable("t")
    spark.table("t").where("k > 1").createOrReplaceTempView("later")
    spark.sql("INSERT INTO t VALUES (3, 0.5, 'c')")
    assert sorted_rows(spark.sql("SELECT k FROM later")) == [(2,), (3,)]
    spark.catalog.dropTempView("later")


def test_a_view_of_files_sees_new_ones_once_it_is_refreshed(spark, tmp_path):
    spark.range(1).write.parquet(f"{tmp_path}/t")
    spark.read.parquet(f"{tmp_path}/t").createOrReplaceTempView("listed")
    spark.range(1, 2).write.parquet(f"{tmp_path}/t", "append")
    assert sorted_rows(spark.table("listed")) == [(0,)]
    spark.catalog.refreshTable("listed")
    assert sorted_rows(spark.table("listed")) == [(0,), (1,)]
    spark.catalog.dropTempView("listed")


@pytest.mark.parametrize(
    "call",
    [
        "uuid()",
        "rand()",
        "randn()",
        "randstr(20)",
        "uniform(0, 1000000000000000)",
        "shuffle(sequence(1, 30))",
    ],
)
def test_a_view_of_a_frame_keeps_its_random_values(spark, call):
    spark.sql(f"SELECT {call} AS x FROM range(3000)").createOrReplaceTempView("drawn")
    assert spark.sql("SELECT * FROM drawn a JOIN drawn b USING (x)").count() == 3000
    assert spark.table("drawn").collect() == spark.table("drawn").collect()
    spark.catalog.dropTempView("drawn")


def test_options_beside_those_of_a_table(spark, frame):
    frame.write.saveAsTable("t", "csv", sep=";")
    frame.write.saveAsTable("t", "csv", "append", sep="|")
    frame.write.option("sep", "!").insertInto("t")
    assert sorted_rows(spark.table("t")) == sorted(3 * sorted_rows(frame))
    assert spark.read.option("nullValue", "a").table("t").where("s IS NULL").count() == 3
    for query in ("FROM t WITH (sep = '|')", "INSERT INTO t WITH (sep = '|') VALUES (1, '', 1)"):
        with pytest.raises(errors.AnalysisException):
            spark.sql(query).collect()


def test_tables_and_columns(spark, database, frame):
    frame.write.partitionBy("s").bucketBy(2, "k").saveAsTable("t")
    spark.sql("CREATE VIEW v COMMENT 'one' AS SELECT 1 AS a")
    frame.createTempView("Brief")
    assert [tuple(table) for table in spark.catalog.listTables()] == [
        ("t", "spark_catalog", [database], None, "MANAGED", False),
        ("v", "spark_catalog", [database], "one", "VIEW", False),
        ("brief", None, [], None, "TEMPORARY", True),
    ]
    assert [
        (c.name, c.dataType, c.isPartition, c.isBucket) for c in spark.catalog.listColumns("t")
    ] == [("k", "int", False, True), ("x", "double", False, False), ("s", "string", True, False)]
    assert spark.catalog.tableExists("t", database) and not spark.catalog.tableExists("nowhere.t")


def test_functions(spark, database):
    spark.sql("CREATE FUNCTION next_one(x INT) RETURNS INT RETURN x + 1")
    found = spark.catalog.listFunctions(pattern="abs|next_one")
    assert [(f.name, f.namespace, f.isTemporary) for f in found] == [
        ("abs", None, True),
        ("next_one", [database], False),
    ]
    assert spark.catalog.functionExists("abs") and not spark.catalog.functionExists(
        f"{database}.abs"
    )


def test_create_table_gives_its_rows(spark, frame, tmp_path):
    frame.write.parquet(str(tmp_path / "rows"))
    created = spark.catalog.createTable("t", str(tmp_path / "rows"), description="outside")
    assert sorted_rows(created) == sorted_rows(frame) and created.count() == 2
    assert spark.catalog.getTable("t").tableType == "EXTERNAL"


def test_modes_of_save_as_table(spark, frame):
    frame.write.saveAsTable("t")
    frame.write.mode("ignore").saveAsTable("t")
    frame.select("x", "s", "k").write.mode("append").saveAsTable("t")
    assert sorted_rows(spark.table("t")) == sorted(sorted_rows(frame) * 2)
    frame.select("s").write.mode("overwrite").saveAsTable("t")
    assert sorted_rows(spark.table("t")) == [("a",), ("b",)]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda f: f.write.partitionBy("s").saveAsTable("t"),
        lambda f: f.write.mode("append").saveAsTable("t"),
        lambda f: f.drop("x").write.partitionBy("s").mode("append").saveAsTable("t"),
        lambda f: f.sparkSession.table("t").write.mode("overwrite").saveAsTable("t"),
        lambda f: f.write.partitionBy("s").insertInto("t"),
        lambda f: f.write.sortBy("k").saveAsTable("u"),
        lambda f: f.writeTo("t").append(),
        lambda f: f.writeTo("t").createOrReplace(),
    ],
)
def test_refused_writes_change_nothing(spark, frame, misuse):
    frame.write.partitionBy("s").saveAsTable("t")
    with pytest.raises(errors.AnalysisException):
        misuse(frame)
    assert sorted_rows(spark.table("t").select("k", "s", "x")) == sorted_rows(frame)


def test_insert_into_goes_by_position(spark, frame):
    frame.writeTo("t").using("parquet").partitionedBy("s").tableProperty("a", "b").create()
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
    spark.sql("SELECT 7, 7.5D, 'a'").write.insertInto("t", overwrite=True)
    assert sorted_rows(spark.table("t")) == [(2, 2.5, "b"), (7, 7.5, "a")]


def test_a_dynamic_overwrite_of_an_external_table_spares_other_partitions(spark, tmp_path):
    for row in ("1 a, 'x' p", "2 a, 'y' p", "3 a, 'y' p"):
        writer = spark.sql(f"SELECT {row}").write.partitionBy("p").mode("overwrite")
        writer.saveAsTable("t", path=str(tmp_path / "t"), partitionOverwriteMode="dynamic")
    assert sorted_rows(spark.table("t")) == [(1, "x"), (3, "y")]


def test_a_failed_overwrite_keeps_the_table(spark, frame):
    frame.write.saveAsTable("t")
    with pytest.raises(errors.PySparkException, match="broken"):
        frame.select(F.assert_true(F.col("k") < 2, "broken").cast("int").alias("z")).write.mode(
            "overwrite"
        ).saveAsTable("t")
    assert sorted_rows(spark.table("t")) == sorted_rows(frame)
