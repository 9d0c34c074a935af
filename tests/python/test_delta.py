"""Delta tables from DataFrames and delta.tables, against the package deltalake."""

import datetime
import json
import os
import re
import subprocess
import sys
import threading
import time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from delta.tables import DeltaTable
from delta_sequences import LAYOUTS, Deltalake, SqlEngine, run_sequence
from deltalake import DeltaTable as TheirTable
from deltalake import write_deltalake
from peers import deltalake_rows, same_rows
from pyspark.errors import PySparkException
from pyspark.sql import functions as F


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "a table")


def rows(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


def read(spark, path, **options):
    return spark.read.format("delta").options(**options).load(path)


def save(frame, path, mode="append", **options):
    frame.write.format("delta").mode(mode).options(**options).save(path)


def fails(condition):
    return pytest.raises(PySparkException, match=re.escape(f"[{condition}"))


def commit_file(path, version):
    return Path(path, "_delta_log", f"{version:020}.json")


def actions(path, version, kind):
    with commit_file(path, version).open() as lines:
        return [action[kind] for action in map(json.loads, lines) if kind in action]


def create(spark, path, columns="id BIGINT", clauses="", **properties):
    listed = ", ".join(f"delta.{key.replace('_', '.')} = '{v}'" for key, v in properties.items())
    clauses += f" TBLPROPERTIES ({listed})" if listed else ""
    spark.sql(f"CREATE TABLE delta.`{path}` ({columns}) USING delta {clauses}")
    return f"delta.`{path}`"


# ---- With deltalake


@pytest.mark.parametrize("seed", range(len(LAYOUTS)))
def test_random_commands_by_turns(server_url, tmp_path, seed):
    ours = SqlEngine(server_url)
    run_sequence({"firesteel": ours, "deltalake": Deltalake()}, str(tmp_path), seed, steps=8)
    ours.spark.stop()


def test_four_writers_that_may_be_killed(program):
    script = Path(__file__).parents[1] / "lake_kills.py"
    flags = ["--binary", program, "--format", "delta", "--commands", "16"]
    assert "committed" in subprocess.check_output([sys.executable, script, *flags], text=True)


MOMENT = datetime.datetime(1969, 12, 31, 23, 59, 59, 999001, datetime.UTC)
VALUES = {
    "i": pa.array([-128, None], pa.int8()),
    "b": [True, None],
    "f": [-1.5, None],
    "d": pa.array([Decimal("-0.01"), None], pa.decimal128(30, 2)),
    "s": ["é" * 40 + " +%/:", None],
    "day": [datetime.date(1500, 1, 1), None],
    "at": [MOMENT, None],
    "local": [MOMENT.replace(tzinfo=None), None],
    "nested": [{"x": [1, None], "y": b"\xff"}, None],
}


@pytest.mark.parametrize("partitioning", [[], ["i", "b", "day", "at", "local"]])
def test_every_type_both_ways(spark, path, partitioning):
    table = pa.table(VALUES)
    write_deltalake(path, table, partition_by=partitioning)
    save(read(spark, path), path)
    twice = pa.concat_tables([table, table])
    assert same_rows(deltalake_rows(path), twice)
    assert same_rows(read(spark, path).toArrow(), twice)
    for column in list(VALUES)[:-1]:  # statistics must not rule out the very value
        value = read(spark, path).select(F.max(column).cast("string")).first()[0]
        typed = F.lit(value).cast(read(spark, path).schema[column].dataType)
        assert read(spark, path).where(F.col(column) == typed).count() == 2, column


def test_the_change_feed_is_the_same_for_deltalake(spark, path):
    table = create(spark, path, enableChangeDataFeed="true")
    save(spark.range(6, numPartitions=2), path)
    spark.sql(f"UPDATE {table} SET id = 10 WHERE id = 1")
    spark.sql(f"DELETE FROM {table} WHERE id BETWEEN 3 AND 5")
    save(spark.range(-2, 0), path, "overwrite", replaceWhere="id < 1")
    columns = ["id", "_change_type", "_commit_version"]
    theirs = pa.table(TheirTable(path).load_cdf(starting_version=1).read_all()).select(columns)
    ours = read(spark, path, readChangeFeed=True, startingVersion=1).select(columns).toArrow()
    assert ours.num_rows == 14 and same_rows(ours, theirs)


def test_deletion_vectors_of_each_density(spark, path):
    table = create(spark, path, enableDeletionVectors="true")
    save(spark.range(200_000, numPartitions=1), path)
    spark.sql(f"DELETE FROM {table} WHERE id < 70000 AND id % 3 = 0")
    spark.sql(f"DELETE FROM {table} WHERE id = 199999")
    assert actions(path, 2, "add")[0]["path"] == actions(path, 1, "add")[0]["path"]
    expected = [n for n in range(199_999) if n >= 70000 or n % 3]
    assert sorted(deltalake_rows(path)["id"].to_pylist()) == expected
    totals = read(spark, path).select(F.count("*"), F.min("id"), F.max("id"))
    assert rows(totals) == [(len(expected), 1, 199_998)]
    assert read(spark, path).where("6 div id = 3").count() == 1  # a deleted row raises nothing


# ---- Reading


def test_statistics_skip_files(spark, path):
    save(spark.range(30, numPartitions=3), path)
    Path(path, actions(path, 0, "add")[0]["path"]).unlink()
    assert read(spark, path).where("id >= 10").count() == 20
    with fails("FAILED_READ_FILE.FILE_NOT_EXIST"):
        read(spark, path).collect()


def test_time_travel(spark, path):
    for version in range(3):
        save(spark.range(1), path)
        os.utime(commit_file(path, version), (0, 86400 * (version + 1)))
    assert read(spark, path, timestampAsOf="1970-01-03 12:00").count() == 2
    assert spark.sql(f"FROM delta.`{path}` TIMESTAMP AS OF date'1970-01-02'").count() == 1
    assert read(spark, path + "@v1").count() == 2
    with fails("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION"):
        read(spark, path, timestampAsOf="1970-01-01").count()
    with fails("DELTA_TIMESTAMP_GREATER_THAN_COMMIT"):
        read(spark, path, timestampAsOf="1971").count()


def test_frames_views_and_caches_see_later_commits(spark, path):
    save(spark.range(2), path)
    frame, cached = read(spark, path), read(spark, path).where("id >= 0").cache()
    frame.createTempView("v")
    assert frame.count() == cached.count() == 2
    spark.sql("DELETE FROM v WHERE id = 0")
    assert frame.count() == cached.count() == spark.table("v").count() == 1
    save(spark.range(1).withColumn("more", F.lit(1)), path, mergeSchema=True)
    assert rows(spark.table("v")) == [(0,), (1,)]


def test_a_feature_that_is_not_built_is_refused_by_name(spark, path):
    save(spark.range(1), path)
    for version, readers in (1, []), (2, ["teleport"]):
        protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": readers}
        with commit_file(path, version).open("w") as commit:
            json.dump({"protocol": protocol | {"writerFeatures": ["teleport"]}}, commit)
    assert read(spark, path, versionAsOf=1).count() == 1
    with pytest.raises(PySparkException, match=r"FEATURES_FOR_READ.*teleport"):
        read(spark, path).count()
    commit_file(path, 2).unlink()
    with pytest.raises(PySparkException, match=r"FEATURES_FOR_WRITE.*teleport"):
        save(spark.range(1), path)


# ---- Writing


def test_modes_and_schemas(spark, path):
    frame = spark.range(4).withColumn("p", F.col("id") % 2)
    frame.write.format("delta").partitionBy("p").save(path)
    save(frame, path, "ignore")
    with fails("DELTA_PATH_EXISTS"):
        save(frame, path, "error")
    with fails("DELTA_METADATA_MISMATCH"):
        save(frame.withColumn("x", F.lit(1)), path)
    with fails("DELTA_FAILED_TO_MERGE_FIELDS"):
        save(frame.withColumn("id", F.lit("1")), path)
    with fails("DELTA_REPLACE_WHERE_MISMATCH"):
        save(frame, path, "overwrite", replaceWhere="p = 0")
    save(frame.where("id = 3"), path, "overwrite", partitionOverwriteMode="dynamic")
    for _ in range(2):
        wider = spark.sql("SELECT 'x' AS x, 7L AS p")
        save(wider, path, mergeSchema=True, txnAppId="job", txnVersion=1)
    assert rows(read(spark, path)) == [(0, 0, None), (2, 0, None), (3, 1, None), (None, 7, "x")]
    save(spark.sql("SELECT 'a' AS id"), path, "overwrite", overwriteSchema=True)
    assert deltalake_rows(path).to_pylist() == [{"id": "a"}]


def test_named_tables(spark):
    frame = spark.range(4).select((F.col("id") % 2).alias("p"), "id")
    frame.writeTo("named").using("delta").partitionedBy("p").create()
    frame.where("id = 0").writeTo("named").overwritePartitions()
    frame.where("id = 3").writeTo("named").overwrite(F.col("id") == 3)
    frame.where("id = 2").select("id", "p").writeTo("named").append()
    frame.where("id = 1").write.mode("append").saveAsTable("named")
    source = spark.range(3, 5).alias("s")
    source.mergeInto("named", F.expr("named.id = s.id")).whenMatched().delete().whenNotMatched(
        F.col("id") > 0
    ).insert({"id": source.id}).merge()
    assert rows(spark.table("named")) == [(0, 0), (0, 2), (1, 1), (1, 1), (None, 4)]
    assert spark.read.option("versionAsOf", 0).table("named").count() == 4
    assert [c.name for c in spark.catalog.listColumns("named") if c.isPartition] == ["p"]
    spark.sql("CREATE OR REPLACE TABLE named USING delta AS SELECT max(id) AS top FROM named")
    assert rows(spark.table("named")) == [(4,)]
    location = spark.sql("DESCRIBE DETAIL named").first().location.removeprefix("file:")
    spark.sql("DROP TABLE named")
    assert not Path(location).exists()


def test_constraints_and_generated_columns(spark, path):
    table = create(spark, path, "id INT, s STRUCT<a INT NOT NULL>, g INT GENERATED ALWAYS AS (-id)")
    spark.sql(f"INSERT INTO {table} (id) VALUES (1), (2)")
    with fails("DELTA_NEW_CHECK_CONSTRAINT_VIOLATION"):
        spark.sql(f"ALTER TABLE {table} ADD CONSTRAINT big CHECK (id > 1)")
    spark.sql(f"ALTER TABLE {table} ADD CONSTRAINT small CHECK (id < 5)")
    for values in "(5, NULL, -5)", "(NULL, NULL, NULL)", "(3, NULL, 3)":
        with fails("DELTA_VIOLATE_CONSTRAINT_WITH_VALUES"):
            spark.sql(f"INSERT INTO {table} VALUES {values}")
    with fails("DELTA_NOT_NULL_CONSTRAINT_VIOLATED"):
        spark.sql(f"INSERT INTO {table} VALUES (3, struct(NULL), -3)")
    spark.sql(f"UPDATE {table} SET id = 4 WHERE id = 2")
    assert rows(read(spark, path)) == [(1, None, -1), (4, None, -4)]
    spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES (delta.appendOnly = true)")
    with fails("DELTA_CANNOT_MODIFY_APPEND_ONLY"):
        spark.sql(f"DELETE FROM {table} WHERE id = 1")


def test_columns_change_without_rewriting(spark, path):
    table = create(spark, path, "a INT, b STRING, s STRUCT<x INT, y INT>", enableTypeWidening=True)
    spark.sql(f"INSERT INTO {table} VALUES (1, 'old', (2, 3))")
    with fails("DELTA_UNSUPPORTED_RENAME_COLUMN"):
        spark.sql(f"ALTER TABLE {table} RENAME COLUMN a TO c")
    for change in (
        "SET TBLPROPERTIES (delta.columnMapping.mode = 'name')",
        "RENAME COLUMN s.y TO `y z`",
        "DROP COLUMN b",
        "ADD COLUMN b STRING FIRST",
        "ALTER COLUMN a TYPE BIGINT",
    ):
        spark.sql(f"ALTER TABLE {table} {change}")
    spark.sql(f"INSERT INTO {table} VALUES ('new', 1e10, (4, 5))")
    assert rows(spark.sql(f"SELECT b, a, s.`y z` FROM {table}")) == [
        ("new", 10**10, 5),
        (None, 1, 3),
    ]


def test_row_changes_are_expanded_before_any_other_rule(spark, path):
    table = create(spark, path)
    merge = (
        f"MERGE INTO {table} t USING range(3) s ON t.id = s.id AND 1 = 1 WHEN MATCHED THEN DELETE"
    )
    plan = spark.sql(f"EXPLAIN VERBOSE {merge}").first()[0]
    first, rest = re.split(r"(?m)^-- \w+.*$", plan, maxsplit=2)[1:]
    assert re.search(r"(?m)^-- (.*)$", plan)[1] == "expand_merge"
    assert "Join" in first and "Merge" not in first + rest
    assert "1 = 1" in first and "1 = 1" not in rest.rpartition("Physical")[2]


def test_subqueries_and_defaults(spark, path):
    table = create(spark, path, "id INT, d INT DEFAULT 7", feature_allowColumnDefaults="supported")
    spark.sql(f"INSERT INTO {table} VALUES (1, DEFAULT), (2, 0), (3, 0)")
    spark.sql(f"UPDATE {table} SET d = (SELECT max(id) FROM {table}) WHERE id = 1")
    spark.sql(
        f"UPDATE {table} t SET d = DEFAULT WHERE d = 0 "
        "AND EXISTS (SELECT 1 FROM range(3) r WHERE r.id = t.id)"
    )
    spark.sql(
        f"WITH s AS (SELECT 5 AS id) MERGE INTO {table} t USING s ON t.id = s.id "
        "WHEN NOT MATCHED AND id IN (SELECT id FROM s) THEN INSERT (id) VALUES (s.id)"
    )
    spark.sql(f"DELETE FROM {table} WHERE id NOT IN (SELECT id FROM {table} WHERE d > 0)")
    assert rows(read(spark, path)) == [(1, 3), (2, 7), (5, 7)]


def test_an_expired_log_goes_at_a_checkpoint(spark, path):
    table = create(spark, path, clauses="CLUSTER BY (id)", checkpointInterval=2)
    for version in range(1, 5):
        os.utime(commit_file(path, version - 1), (0, version))
        save(spark.range(1), path, txnAppId="job", txnVersion=version)
    assert [row.version for row in spark.sql(f"DESCRIBE HISTORY {table}").collect()] == [4, 3, 2]
    save(spark.range(1), path, txnAppId="job", txnVersion=4)
    assert read(spark, path).count() == deltalake_rows(path).num_rows == 4
    assert read(spark, path, versionAsOf=2).count() == 2
    assert spark.sql(f"DESCRIBE DETAIL {table}").first().clusteringColumns == ["id"]
    with fails("DELTA_VERSION_NOT_FOUND"):
        read(spark, path, versionAsOf=1).count()


# ---- Conflicts


@pytest.mark.parametrize(
    ("rival", "outcome"),
    [
        ("INSERT INTO {} VALUES (5, 1)", None),
        ("DELETE FROM {} WHERE p = 1", None),
        ("INSERT INTO {} VALUES (5, 0)", "DELTA_CONCURRENT_APPEND"),
        ("DELETE FROM {} WHERE p = 0", "DELTA_CONCURRENT_DELETE_READ"),
        ("ALTER TABLE {} ADD COLUMN c INT", "DELTA_METADATA_CHANGED"),
    ],
)
def test_a_commit_in_the_middle_of_an_update(spark, path, tmp_path, rival, outcome):
    table = create(spark, path, "id INT, p INT", "PARTITIONED BY (p)")
    spark.sql(f"INSERT INTO {table} VALUES (1, 0), (2, 1)")
    began, may_end = tmp_path / "began", tmp_path / "may end"

    def slowly(value):
        began.touch()
        while not may_end.exists():
            time.sleep(0.01)
        return value + 10

    def interfere():
        while not began.exists():
            time.sleep(0.01)
        try:
            spark.sql(rival.format(table))
        finally:
            may_end.touch()

    spark.udf.register("slowly", slowly, "int")
    threading.Thread(target=interfere, daemon=True).start()
    update = f"UPDATE {table} SET id = slowly(id) WHERE p = 0"
    if outcome:
        with fails(outcome):
            spark.sql(update)
    else:
        spark.sql(update)
    assert read(spark, path).where("id = 11").count() == (outcome is None)


# ---- Upkeep and delta.tables


def test_vacuum_keeps_what_retained_versions_need(spark, path):
    table = create(spark, path, enableDeletionVectors="true", checkpointInterval=2)
    for start in 0, 10:
        save(spark.range(start, start + 4, numPartitions=1), path, "overwrite")
        spark.sql(f"DELETE FROM {table} WHERE id = {start}")
    orphan = f"{path}/orphan.parquet"
    pq.write_table(pa.table({"id": [1]}), orphan)
    for entry in Path(path).iterdir():
        os.utime(entry, (0, 0))
    with fails("DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT"):
        spark.sql(f"VACUUM {table} RETAIN 0 HOURS")
    assert rows(spark.sql(f"VACUUM {table} DRY RUN")) == [(f"file:{orphan}",)]
    spark.sql(f"VACUUM {table}")
    assert not Path(orphan).exists()
    assert [len(rows(read(spark, path, versionAsOf=v))) for v in range(5)] == [0, 4, 3, 4, 3]
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", "false")
    DeltaTable.forPath(spark, path).vacuum(0)
    assert len(list(Path(path).iterdir())) == 3 and rows(read(spark, path)) == [(11,), (12,), (13,)]
    with fails("DELTA_CANNOT_RESTORE_TABLE_VERSION"):
        spark.sql(f"RESTORE {table} VERSION AS OF 1")


def test_zorder_narrows_the_files_in_both_columns(spark, path):
    grid = spark.range(4096, numPartitions=4).selectExpr("id div 64 AS x", "id % 64 AS y")
    save(grid, path)
    table = DeltaTable.forPath(spark, path)
    size = table.detail().first().sizeInBytes
    spark.conf.set("spark.databricks.delta.optimize.maxFileSize", size // 16 + 1)
    assert table.optimize().executeZOrderBy("x", "y").first().metrics.numFilesAdded == 16
    for column in "xy":
        assert (
            table.toDF().where(f"{column} = 5").select(F.input_file_name()).distinct().count() < 8
        )
    assert same_rows(deltalake_rows(path), grid.toArrow())


def test_the_python_api(spark, path):
    assert not DeltaTable.isDeltaTable(spark, path)
    builder = DeltaTable.createIfNotExists(spark).location(path).addColumn("id", "LONG", False)
    table = builder.addColumn("n", "INT").property("owner.team", "data").execute()
    source = spark.range(4).withColumn("n", F.lit(0))
    merge = table.alias("t").merge(source.alias("s"), "t.id = s.id")
    assert rows(merge.whenMatchedUpdateAll().whenNotMatchedInsertAll().execute()) == [(4, 0, 0, 4)]
    table.update(F.col("id") > 1, {"n": "n + 1"})
    table.delete("id = 3")
    table.merge(source, table.toDF().id == source.id + 2).whenMatchedUpdate(
        set={"n": source.n + 5}
    ).whenNotMatchedBySourceDelete("id = 0").execute()
    assert rows(table.toDF()) == [(1, 0), (2, 5)]
    table.restoreToVersion(1)
    table.addFeatureSupport("deletionVectors")
    assert rows(table.toDF()) == rows(source)
    done = ["SET TBLPROPERTIES", "RESTORE", "MERGE", "DELETE", "UPDATE", "MERGE", "CREATE TABLE"]
    assert [row.operation for row in table.history().collect()] == done
    detail = table.detail().first()
    assert (detail.minReaderVersion, detail.properties) == (3, {"owner.team": "data"})


def test_convert(spark, path):
    frame = spark.range(4).withColumn("p", F.col("id") % 2)
    frame.write.partitionBy("p").parquet(path)
    table = DeltaTable.convertToDelta(spark, f"parquet.`{path}`", "p BIGINT")
    assert rows(table.toDF()) == rows(frame) and same_rows(deltalake_rows(path), frame.toArrow())


def test_a_job_with_the_usual_settings(program, tmp_path):
    script = tmp_path / "job.py"
    script.write_text(
        "from delta import *\n"
        "from pyspark.sql import SparkSession\n"
        "builder = SparkSession.builder"
        ".config('spark.sql.extensions', 'io.delta.sql.DeltaSparkSessionExtension')"
        ".config('spark.sql.catalog.spark_catalog',"
        " 'org.apache.spark.sql.delta.catalog.DeltaCatalog')\n"
        "spark = configure_spark_with_delta_pip(builder).getOrCreate()\n"
        "spark.range(3).write.format('delta').saveAsTable('t')\n"
        "DeltaTable.forName(spark, 't').delete('id = 0')\n"
        "print(spark.table('t').count())\n"
    )
    done = subprocess.run([program, "submit", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr


def test_dynamic_overwrite_without_partitions(spark, tmp_path):
    path = str(tmp_path)
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
    spark.range(3).write.save(path, "delta")
    spark.range(0).write.save(path, "delta", "overwrite")
    assert spark.read.load(path, "delta").count() == 0
    spark.sql("SELECT 'a' AS s").write.save(path, "delta", "overwrite", overwriteSchema=True)
    assert [row.s for row in spark.read.load(path, "delta").collect()] == ["a"]


def test_version_is_given_once(spark, tmp_path):
    spark.range(3).write.save(str(tmp_path), "delta")
    with pytest.raises(PySparkException, match="TIME_TRAVEL"):
        spark.read.load(f"{tmp_path}@v0", "delta", versionAsOf=0).count()


def test_replace_where_without_its_check(spark, tmp_path):
    spark.range(3).write.save(str(tmp_path), "delta")
    spark.conf.set("spark.databricks.delta.replaceWhere.constraintCheck.enabled", "false")
    spark.range(7, 8).write.save(str(tmp_path), "delta", "overwrite", replaceWhere="id = 1")
    assert sorted(row.id for row in spark.read.load(str(tmp_path), "delta").collect()) == [0, 2, 7]
