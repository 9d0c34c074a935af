"""Iceberg tables in folders: deletes, fields by id, pruning, and writers that race."""

import json
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.table import StaticTable
from pyspark.errors import PySparkException
from pyspark.sql import functions as F
from seeds.iceberg_files import EQUALITIES, Table, column, with_ids

TESTS = Path(__file__).resolve().parent.parent


@pytest.fixture
def lake(spark, tmp_path):
    spark.conf.set("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
    spark.conf.set("spark.sql.catalog.lake.type", "hadoop")
    spark.conf.set("spark.sql.catalog.lake.warehouse", str(tmp_path))
    spark.conf.set("spark.sql.catalog.lake.cache-enabled", "false")
    spark.conf.set("spark.sql.defaultCatalog", "lake")
    return tmp_path


def values(frame, name="k"):
    return sorted((row[name] for row in frame.select(name).collect()), key=str)


def keys(*numbers, **more):
    return with_ids(k=(1, pa.array(numbers, pa.int32())), **more)


def test_commands_give_sparks_answers(program):
    runner = [sys.executable, TESTS / "sqllogic", "--binary", program, "--variant", "default"]
    subprocess.run([*runner, TESTS / "iceberg/commands.test"], check=True)


@pytest.fixture(params=["local", "distributed"])
def each_mode(request, spark):
    if request.param == "distributed":
        spark.conf.set("firesteel.cluster.inProcessWorkers", "3")
        spark.conf.set("firesteel.cluster.always", "true")


def test_deletes_apply_by_sequence_number_and_partition(spark, lake, each_mode):
    table = Table(lake / "t", column(1, "k", "long"), column(2, "s", "string"))
    one = table.add_rows(keys(1, 2, 3, 4, None), p=1)
    table.add_rows(keys(2, 3, 4, 5), p=2)
    table.delete_positions((one, 0), p=1)  # of the same commit, as only positions can be
    table.add_rows(keys(5), EQUALITIES, equality_ids=[1])
    table.commit()
    table.add_rows(keys(2, None), EQUALITIES, equality_ids=[1], p=1)
    table.add_rows(keys(3), EQUALITIES, equality_ids=[1])
    table.add_rows(keys(4, 5, s=(2, pa.array(["x", None]))), EQUALITIES, equality_ids=[1, 2])
    table.add_rows(keys(3), p=1)
    table.commit()
    assert values(spark.sql("SELECT * FROM t VERSION AS OF 1")) == [2, 2, 3, 3, 4, 4, 5, None]
    assert values(spark.sql("SELECT * FROM t TIMESTAMP AS OF '1970-01-01 00:00:02'")) == [
        2,
        3,
        4,
        4,
    ]
    assert spark.sql("SELECT count(*), max(k) FROM t").first() == (4, 4)
    assert values(spark.table("t").where("p = 1")) == [3, 4]


def test_rewritten_files_take_their_deletes_with_them(spark, lake):
    table = Table(lake / "t", column(1, "k", "int"))
    one, two = table.add_rows(keys(1, 2, 3)), table.add_rows(keys(4, 5, 6))
    table.delete_positions((one, 0), (two, 0))
    table.commit()
    for key, delete_files in (2, 1), (5, 0):
        spark.sql(f"UPDATE t SET k = -k WHERE k = {key}")
        assert spark.table("t.delete_files").count() == delete_files
    assert values(spark.table("t")) == [-2, -5, 3, 6]


def test_a_deletion_vector_stands_for_older_position_deletes(spark, lake):
    table = Table(lake / "t", column(1, "k", "int"), version=3)
    data = table.add_rows(keys(*range(6)))
    table.delete_positions((data, 0))
    table.commit()
    vector = table.delete_by_vector(data, [1, 5])
    table.commit()
    assert values(spark.table("t")) == [0, 2, 3, 4]
    assert spark.table("t").count() == 4
    with pytest.raises(PySparkException, match="version 3"):
        spark.sql("INSERT INTO t VALUES (1, 1)")
    vector.write_bytes(vector.read_bytes()[:-5] + bytes(5) + b"!")
    with pytest.raises(PySparkException, match="damaged"):
        spark.table("t").collect()


def test_mapped_names_defaults_and_uuids(spark, lake, each_mode):
    mapping = [{"field-id": 1, "names": ["k", "old"]}, {"field-id": 3, "names": ["u"]}]
    table = Table(
        lake / "t",
        column(1, "k", "int"),
        column(2, "d", "decimal(5, 2)", **{"initial-default": "1.50"}),
        column(3, "u", "uuid"),
        version=3,
        properties={"schema.name-mapping.default": json.dumps(mapping)},
    )
    id = uuid.uuid4()
    ids = pa.array([id.bytes, None], pa.binary(16))
    table.add_rows(with_ids(old=(None, pa.array([1, 2], pa.int32())), u=(None, ids)), p=7)
    table.commit()
    found = spark.sql(f"SELECT k, string(d), u, p FROM t WHERE u = '{id}'").collect()
    assert found == [(1, "1.50", str(id), 7)]


def test_version_zero_is_not_the_current_snapshot(spark, lake):
    spark.sql("CREATE TABLE t AS SELECT 1 AS k")
    with pytest.raises(PySparkException, match="id of a snapshot"):
        spark.sql("ALTER TABLE t CREATE TAG first AS OF VERSION 0")


def test_what_is_not_built_is_refused_by_name(spark, lake):
    spark.sql("CREATE TABLE t AS SELECT 1 AS k")
    for name, statement in {
        "CALL": "CALL system.rollback_to_snapshot('t', 1)",
        "retention": "ALTER TABLE t CREATE TAG old RETAIN 3 DAYS",
        "current-snapshot-id": "ALTER TABLE t SET TBLPROPERTIES ('current-snapshot-id' = '1')",
        "cherry-pick": "ALTER TABLE t SET TBLPROPERTIES ('cherry-pick-snapshot-id' = '1')",
    }.items():
        with pytest.raises(PySparkException, match=f"{name}.* is not supported"):
            spark.sql(statement)
    with pytest.raises(PySparkException, match="iceberg does not support streamed"):
        spark.readStream.table("t").writeStream.start(format="noop").processAllAvailable()
    with pytest.raises(PySparkException, match="iceberg does not support streamed"):
        stream = spark.readStream.load(str(lake / "t"), "iceberg")
        stream.writeStream.start(format="noop").processAllAvailable()


@pytest.mark.parametrize(
    ("session_mode", "options", "condition", "expected"),
    [
        ("static", {"overwrite-mode": "dynamic"}, None, [2, 9]),
        ("static", {"overwrite-mode": "dynamic"}, "true", [2, 9]),
        ("static", {"overwrite-mode": "dynamic"}, "1 = 1", [2, 9]),
        ("static", {"overwrite-mode": "dynamic"}, "p = 2", [1, 9]),
        ("static", {"partitionOverwriteMode": "dynamic"}, None, [9]),
        ("dynamic", {"partitionOverwriteMode": "static"}, None, [2, 9]),
        ("dynamic", {"overwrite-mode": "static"}, None, [2, 9]),
        ("dynamic", {}, "true", [9]),
    ],
)
def test_what_an_overwrite_replaces(spark, lake, session_mode, options, condition, expected):
    spark.sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT id AS k, id AS p FROM range(1, 3)")
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", session_mode)
    rows = spark.sql("SELECT 9L AS k, 1L AS p")
    if condition:
        rows.writeTo("t").options(**options).overwrite(F.expr(condition))
    else:
        rows.write.options(**options).insertInto("t", overwrite=True)
    assert values(spark.table("t")) == expected


@pytest.mark.parametrize("option", ["isolation-level", "replaceWhere"])
def test_an_overwrite_refuses_guards_that_it_lacks(spark, lake, option):
    spark.sql("CREATE TABLE t AS SELECT 1 AS k")
    with pytest.raises(PySparkException, match=f"{option}.* is not supported"):
        spark.sql("SELECT 2 AS k").writeTo("t").option(option, "x").overwritePartitions()


def test_only_icebergs_own_setting_grows_a_table(spark, lake):
    spark.sql("CREATE TABLE t AS SELECT 1 AS k")
    wider = spark.sql("SELECT 2 AS k, 3 AS more")
    spark.conf.set("spark.databricks.delta.schema.autoMerge.enabled", "true")
    spark.conf.set("spark.sql.iceberg.merge-schema", "true")
    spark.sql(
        "MERGE INTO t USING (SELECT 2 AS k, 3 AS more) s ON t.k = s.k "
        "WHEN NOT MATCHED THEN INSERT *"
    )
    assert spark.table("t").columns == ["k"]
    with pytest.raises(PySparkException, match="TOO_MANY_DATA_COLUMNS"):
        wider.writeTo("t").append()
    spark.sql("ALTER TABLE t SET TBLPROPERTIES ('write.spark.accept-any-schema' = 'true')")
    wider.writeTo("t").append()
    assert values(spark.table("t"), "more") == [3, None, None]


def test_the_sessions_codec_comes_before_the_tables(spark, lake):
    spark.sql("CREATE TABLE t (k INT) TBLPROPERTIES ('write.parquet.compression-codec' = 'zstd')")
    spark.conf.set("spark.sql.iceberg.compression-codec", "snappy")
    spark.sql("INSERT INTO t VALUES (1)")
    [file] = lake.rglob("*.parquet")
    assert pq.read_metadata(file).row_group(0).column(0).compression == "SNAPPY"


def test_a_session_reads_the_branch_that_it_audits(spark, lake):
    spark.sql("CREATE TABLE t AS SELECT 1 AS k")
    spark.sql("ALTER TABLE t CREATE BRANCH audit")
    spark.sql("INSERT INTO t.branch_audit VALUES (2)")
    spark.conf.set("spark.wap.branch", "audit")
    assert values(spark.table("t")) == [1]
    spark.sql("ALTER TABLE t SET TBLPROPERTIES ('write.wap.enabled' = 'true')")
    assert values(spark.table("t")) == [1, 2]


def test_a_session_gives_its_snapshots_properties(spark, lake):
    spark.conf.set("spark.sql.iceberg.snapshot-property.job", "nightly")
    spark.sql("CREATE TABLE t AS SELECT 1 AS k")
    assert spark.table("t.snapshots").first().summary["job"] == "nightly"


def test_branches_keep_a_column_that_replacing_widens(spark, lake):
    spark.sql("CREATE TABLE t AS SELECT 1 AS k")
    spark.sql("ALTER TABLE t CREATE BRANCH old")
    spark.sql("REPLACE TABLE t AS SELECT 2L AS k")
    assert values(spark.table("t.branch_old")) == [1]


def test_a_columns_properties_follow_it(spark, lake):
    prefix = "write.metadata.metrics.column."
    properties = f"'{prefix}a' = 'none', '{prefix}b' = 'full'"
    spark.sql(f"CREATE TABLE t (a INT, b INT) TBLPROPERTIES ({properties})")
    spark.sql("ALTER TABLE t RENAME COLUMN a TO c")
    spark.sql("ALTER TABLE t DROP COLUMN b")
    shown = spark.sql("SHOW TBLPROPERTIES t").collect()
    assert [row for row in shown if row.key.startswith(prefix)] == [(f"{prefix}c", "none")]


def test_other_formats_are_refused_by_name(spark, lake):
    table = Table(lake / "t", column(1, "k", "int"))
    (path := table.new_path("lance")).touch()
    table.add(path, 1)
    table.commit()
    with pytest.raises(PySparkException, match="LANCE"):
        spark.table("t").collect()
    assert spark.table("t.files").count() == 1


@pytest.mark.parametrize(
    ("transform", "condition"),
    [
        ("bucket(8, k)", "k IN (40)"),
        ("truncate(10, k)", "k >= 40"),
        ("truncate(1, n.s)", "n.s LIKE '40%'"),
        ("months(t)", "t > DATE '2020-05-01'"),
        ("years(d)", "d >= '2021-01-01'"),
    ],
)
def test_hidden_partitions_prune_without_bounds(spark, lake, transform, condition):
    spark.sql(
        f"""CREATE TABLE t PARTITIONED BY ({transform})
        TBLPROPERTIES ('write.metadata.metrics.default' = 'none') AS
        SELECT k, named_struct('s', string(k)) n, timestamp(DATE '2020-01-01' + 4 * k) t,
        DATE '2020-01-01' + 10 * k d FROM VALUES 1, 25, 40 AS v(k)"""
    )
    files = spark.table("t.files").select("file_path", "lower_bounds").collect()
    assert len(files) > 1
    for path, bounds in files:
        assert bounds is None
        if 40 not in values(spark.read.parquet(path)):
            Path(path).unlink()
    assert values(spark.table("t").where(condition)) == [40]


def test_by_path(spark, tmp_path):
    path = str(tmp_path / "t")
    spark.range(3).write.format("iceberg").partitionBy("id").save(path)
    spark.range(5, 7).write.format("iceberg").mode("overwrite").save(path)
    spark.sql(f"DELETE FROM iceberg.`{path}` WHERE id = 5")
    read = spark.read.format("iceberg").load
    assert values(read(path), "id") == [6]
    assert values(read(f"{path}#snapshots"), "operation") == ["append", "delete", "overwrite"]
    assert values(read(f"{path}/metadata/v1.metadata.json"), "id") == [0, 1, 2]
    other = StaticTable.from_metadata(f"{path}/metadata/v3.metadata.json")
    assert other.scan().to_arrow().to_pydict() == {"id": [6]}


def test_the_folder_of_a_catalogs_table_is_only_read(spark, tmp_path):
    table = Table(tmp_path, column(1, "k", "int"))
    for key in 1, 2:
        table.add_rows(keys(key))
        table.commit()
        named = tmp_path / f"metadata/{key + 8:05}-a.metadata.json"
        (tmp_path / f"metadata/v{key}.metadata.json").rename(named)
    assert values(spark.read.format("iceberg").load(str(tmp_path))) == [1, 2]
    for command in "DELETE FROM", "DROP TABLE":
        with pytest.raises(PySparkException, match="only through its catalog"):
            spark.sql(f"{command} iceberg.`{tmp_path}`")
    named.with_name("00010-b.metadata.json").touch()
    with pytest.raises(PySparkException, match="Only its catalog knows"):
        spark.read.format("iceberg").load(str(tmp_path)).collect()


def test_racing_appends_all_count_and_their_manifests_are_merged(spark, lake):
    spark.sql("CREATE TABLE t (k INT) TBLPROPERTIES ('commit.manifest.min-count-to-merge' = 4)")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda k: spark.sql(f"INSERT INTO t VALUES ({k})"), range(12)))
    assert sorted(values(spark.table("t"))) == list(range(12))
    assert spark.table("t.manifests").count() <= 4


def test_a_job_that_sets_up_the_jar_runs_unchanged(program, tmp_path):
    settings = {
        "spark.jars.packages": "org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0",
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.spark_catalog": "org.apache.iceberg.spark.SparkSessionCatalog",
        "spark.sql.catalog.local": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.local.type": "hadoop",
        "spark.sql.catalog.local.warehouse": str(tmp_path),
    }
    (tmp_path / "job.py").write_text(
        "from pyspark.sql import SparkSession\n"
        f"spark = SparkSession.builder.config(map={settings}).getOrCreate()\n"
        "spark.range(3).writeTo('local.db.t').create()\n"
        "print(spark.table('local.db.t').count())\n"
    )
    assert subprocess.check_output([program, "submit", tmp_path / "job.py"], text=True) == "3\n"
