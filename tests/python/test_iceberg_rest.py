"""Iceberg's REST catalog, with pyiceberg as the other engine."""

import datetime
from decimal import Decimal

import iceberg_server
import pyarrow as pa
import pytest
from iceberg_server import RefusalError
from manual_pages import pages_needing
from manual_reader import run_page
from pyiceberg.catalog.rest import RestCatalog
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import functions as F
from pyspark.sql.connect.functions import partitioning
from servers import connect

KEY = "spark.sql.catalog.lake"


def set_up(spark, url):
    spark.conf.set(KEY, "org.apache.iceberg.spark.SparkCatalog")
    spark.conf.set(f"{KEY}.type", "rest")
    spark.conf.set(f"{KEY}.uri", url)
    spark.conf.set(f"{KEY}.warehouse", url)


@pytest.fixture
def server(spark, tmp_path):
    with iceberg_server.serve(tmp_path.as_uri()) as catalog:
        catalog.namespaces["db",] = {}
        set_up(spark, catalog.url)
        spark.conf.set(f"{KEY}.warehouse", str(tmp_path))  # so no test gets another's token
        yield catalog


@pytest.fixture
def peer(server):
    return RestCatalog("peer", uri=server.url)


def rows(spark, sql):
    return sorted((tuple(row) for row in spark.sql(sql).collect()), key=repr)


def peer_rows(peer, name, **scan):
    found = peer.load_table(name).scan(**scan).to_arrow().to_pylist()
    return sorted((tuple(row.values()) for row in found), key=repr)


def test_names_are_escaped_and_lists_are_paged(spark, server):
    for name in "`a b/c?`", "`a b/c?`.`é%`", "`a b/c?`.Z":
        spark.sql(f"CREATE NAMESPACE lake.{name} COMMENT 'hi'")
    assert ("a b/c?", "é%") in server.namespaces
    assert rows(spark, "SHOW NAMESPACES IN lake.`a b/c?`") == [("`a b/c?`.Z",), ("`a b/c?`.`é%`",)]
    spark.sql("USE lake.`a b/c?`.Z")
    spark.sql("CREATE TABLE `T#1` (a INT) PARTITIONED BY (a)")
    spark.sql("CREATE TABLE u (a INT) COMMENT 'mine'")
    spark.sql("ALTER TABLE u RENAME TO v")
    listed = [(t.name, t.catalog, t.namespace, t.description) for t in spark.catalog.listTables()]
    assert listed == [
        ("T#1", "lake", ["a b/c?", "Z"], None),
        ("v", "lake", ["a b/c?", "Z"], "mine"),
    ]
    assert [c.isPartition for c in spark.catalog.listColumns("`T#1`")] == [True]
    assert spark.catalog.currentCatalog() == "lake"
    assert [d.name for d in spark.catalog.listDatabases()] == ["a b/c?", "db"]
    assert not spark.catalog.tableExists("lake.db.v")
    with pytest.raises(AnalysisException, match="SCHEMA_NOT_EMPTY"):
        spark.sql("DROP NAMESPACE lake.`a b/c?`.Z")
    with pytest.raises(AnalysisException, match="INVALID_SCHEMA_OR_RELATION_NAME"):
        spark.sql("DROP TABLE lake.db.`..`")


def test_a_credential_buys_a_token_once_and_again_when_it_is_refused(spark, server):
    server.tokens = ["given"]
    with pytest.raises(PySparkException, match="401"):
        spark.sql("SHOW NAMESPACES IN lake")
    spark.conf.set(f"{KEY}.token", "given")
    assert rows(spark, "SHOW NAMESPACES IN lake") == [("db",)]
    spark.conf.unset(f"{KEY}.token")
    assert "cret" not in str(rows(spark, f"SET {KEY}.credential=me:s3 &cret"))
    assert "cret" not in str(rows(spark, "SET"))
    for tokens_bought in 1, 2:
        spark.sql("SHOW NAMESPACES IN lake")
        spark.sql("SHOW TABLES IN lake.db")
        assert server.requests.count("POST /v1/oauth/tokens") == tokens_bought
        server.tokens.clear()


def test_other_kinds_of_catalog_are_refused_by_name(spark, server):
    spark.conf.set(f"{KEY}.type", "hive")
    with pytest.raises(PySparkException, match="type is hive"):
        spark.sql("SHOW TABLES IN lake.db")


def test_allowed_paths_hold_for_the_catalog_and_what_it_names(start_server, spark, server):
    spark.sql("CREATE TABLE lake.db.t AS SELECT 1 a")
    with start_server("--conf", f"firesteel.allowedPaths={server.url}") as url:
        guarded = connect(url)
        set_up(guarded, server.url)
        assert rows(guarded, "SHOW TABLES IN lake.db") == [("db", "t", False)]
        with pytest.raises(PySparkException, match="allowedPaths"):
            guarded.table("lake.db.t").collect()
        guarded.conf.set(f"{KEY}.uri", server.url.replace("127.0.0.1", "localhost"))
        with pytest.raises(PySparkException, match="allowedPaths"):
            guarded.sql("SHOW TABLES IN lake.db")
        guarded.stop()


@pytest.mark.parametrize("version", [1, 2])
def test_both_engines_agree_on_partitions_and_bounds(spark, peer, version):
    spark.sql(
        f"""CREATE TABLE lake.db.t (i BIGINT, s STRING, d DECIMAL(20, 2), t TIMESTAMP_NTZ, y DATE,
        l ARRAY<STRUCT<a: INT>>) TBLPROPERTIES ('format-version' = '{version}')
        PARTITIONED BY (bucket(7, i), bucket(5, s), truncate(10, d), hours(t), years(y))"""
    )
    data = [
        (
            i,
            "é" * i + "x",
            Decimal(i * 7) / 100 - 1,
            datetime.datetime(1969, 12, 31, i),
            None,
            [(i,)],
        )
        for i in range(0, 24, 5)
    ]
    spark.createDataFrame(data, spark.table("lake.db.t").schema).writeTo("lake.db.t").append()
    table = peer.load_table("db.t")
    table.append(table.scan().to_arrow())
    assert rows(spark, "SELECT file_count FROM lake.db.t.partitions") == [(2,)] * len(data)
    for i, s, *_ in data:
        assert peer_rows(peer, "db.t", row_filter=f"s = '{s}'", selected_fields=["i"]) == [(i,)] * 2
    assert rows(spark, "SELECT sum(l[0].a) FROM lake.db.t") == [(100,)]


def test_each_way_of_writing(spark, peer):
    def frame(*pairs):
        return spark.createDataFrame(pairs, "k int, v string")

    writer = frame((1, "a"), (2, "b")).writeTo("lake.db.t").using("iceberg")
    writer.partitionedBy(partitioning.bucket(2, "v"), "k").create()
    assert [f.name for f in peer.load_table("db.t").spec().fields] == ["v_bucket", "k"]
    frame((2, "b"), (2, "b")).writeTo("lake.db.t").overwritePartitions()
    frame((1, "c")).writeTo("lake.db.t").overwrite(F.col("k") == 1)
    frame((3, "d")).write.mode("append").saveAsTable("lake.db.t")
    frame((4, "e")).write.format("iceberg").mode("append").save("lake.db.t")
    assert peer_rows(peer, "db.t") == [(1, "c"), (2, "b"), (2, "b"), (3, "d"), (4, "e")]
    peer.load_table("db.t").delete("k = 2")
    spark.sql("UPDATE lake.db.t SET v = upper(v) WHERE k > 3")
    assert peer_rows(peer, "db.t") == [(1, "c"), (3, "d"), (4, "E")]
    first = peer.load_table("db.t").snapshots()[0].snapshot_id
    past = spark.read.format("iceberg").option("versionAsOf", first).load("lake.db.t")
    assert sorted(map(tuple, past.collect())) == [(1, "a"), (2, "b")]
    with pytest.raises(AnalysisException, match="TOO_MANY_DATA_COLUMNS"):
        frame((5, "f")).withColumn("w", F.lit(1)).writeTo("lake.db.t").append()
    wider = frame((5, "f")).withColumn("w", F.lit(1)).writeTo("lake.db.t")
    wider.option("mergeSchema", "true").append()
    assert peer_rows(peer, "db.t", row_filter="k > 3") == [(4, "E", None), (5, "f", 1)]
    spark.range(2).writeTo("lake.db.t").createOrReplace()
    assert peer_rows(peer, "db.t") == [(0,), (1,)]


def test_a_failed_query_creates_no_table(spark, server):
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        spark.sql("CREATE TABLE lake.db.t AS SELECT 1 / id AS x FROM range(2)")
    assert not server.tables


def overtaken_by(action):
    def hook(commit):
        action()
        return commit()

    return hook


def failing(status, after_commit):
    def hook(commit):
        if after_commit:
            commit()
        raise RefusalError(status, "ServiceFailureException")

    return hook


@pytest.fixture
def keys(spark, server):
    spark.sql("CREATE TABLE lake.db.t PARTITIONED BY (id) AS SELECT * FROM range(2)")
    return lambda: [key for (key,) in rows(spark, "SELECT * FROM lake.db.t")]


def test_a_commit_is_made_again_unless_it_conflicts(spark, server, peer, keys, tmp_path):
    def append(key):
        return overtaken_by(lambda: peer.load_table("db.t").append(pa.table({"id": [key]})))

    server.on_commit = [append(5)]
    spark.sql("INSERT INTO lake.db.t VALUES (6)")
    server.on_commit = [append(7)]
    spark.sql("DELETE FROM lake.db.t WHERE id = 0")
    assert keys() == [1, 5, 6, 7]
    for other in append(1), overtaken_by(lambda: peer.load_table("db.t").delete("id = 1")):
        server.on_commit = [other]
        with pytest.raises(PySparkException, match="conflicting"):
            spark.sql("UPDATE lake.db.t SET id = 9 WHERE id = 1")
    assert keys() == [5, 6, 7]
    assert not list(tmp_path.rglob("id=9/*"))


@pytest.mark.parametrize("status", [409, 502])
def test_a_commit_that_took_effect_is_not_repeated(spark, server, keys, status):
    server.on_commit = [failing(status, after_commit=True)]
    spark.sql("INSERT INTO lake.db.t VALUES (2)")
    assert keys() == [0, 1, 2]


def test_a_commit_in_an_unknown_state_keeps_its_files(spark, server, keys):
    late = []
    server.on_commit = [lambda commit: late.append(commit) or failing(504, False)(commit)]
    with pytest.raises(PySparkException, match="is unknown"):
        spark.sql("INSERT INTO lake.db.t VALUES (2)")
    late[0]()
    assert keys() == [0, 1, 2]


def test_a_stream_writes_each_batch_once(spark, keys, tmp_path):
    spark.range(2, 4).write.parquet(f"{tmp_path}/in")
    writer = spark.readStream.schema("id long").parquet(f"{tmp_path}/in").writeStream
    writer.option("checkpointLocation", f"{tmp_path}/checkpoint").trigger(availableNow=True)
    for _ in range(2):
        writer.toTable("lake.db.t").awaitTermination()
        (tmp_path / "checkpoint/commits/0").unlink()  # as if it had died just before that
        assert keys() == [0, 1, 2, 3]
    with pytest.raises(PySparkException, match="[Ii]ceberg"):
        spark.readStream.table("lake.db.t").writeStream.format("noop").start()


@pytest.mark.parametrize("page", pages_needing("iceberg"))
def test_the_manuals_examples_run(page, tmp_path):
    with iceberg_server.serve((tmp_path / "tables").as_uri()) as catalog:
        run_page(page, tmp_path, "iceberg", replacements={"http://localhost:8181": catalog.url})
