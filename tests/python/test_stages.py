"""Queries in stages, on workers inside the engine, against the same queries in local mode."""

import re
import socket
import subprocess
import time

import firesteel
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F
from servers import connect


@pytest.fixture
def cluster(server_url):
    session = connect(server_url)
    session.conf.set("firesteel.cluster.inProcessWorkers", "3")
    session.conf.set("firesteel.cluster.always", "true")
    yield session
    session.stop()


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Five files of several row groups."""
    folder = tmp_path_factory.mktemp("table")
    for part in range(5):
        ids = range(part * 3000, part * 3000 + 2500 + part * 100)
        columns = {"id": list(ids), "group": [i % 7 for i in ids], "text": [f"{i:x}" for i in ids]}
        pq.write_table(pa.table(columns), folder / f"{part}.parquet", row_group_size=1000)
    return str(folder)


def read(spark, table):
    spark.conf.set("spark.sql.files.maxPartitionBytes", "20k")
    return spark.read.parquet(table)


def stages(spark, sql, verb="EXPLAIN ANALYZE"):
    return spark.sql(f"{verb} {sql}").first()[0].partition("== Stages ==")[2]


def with_places(frame):
    return frame.select("*", F.spark_partition_id(), F.monotonically_increasing_id(), F.rand(7))


def count_partitions(frame):
    def count(batches):
        from pyspark import TaskContext

        rows = sum(batch.num_rows for batch in batches)
        yield pa.record_batch({"part": [TaskContext.get().partitionId()], "rows": [rows]})

    return frame.mapInArrow(count, "part long, rows long")


FRAMES = {
    "scan": lambda t: t.filter("id % 3 > 0"),
    "sample": lambda t: t.sample(0.3, 5),
    "hash": lambda t: t.repartition(5, "group"),
    "round robin": lambda t: t.repartition(4),
    "range": lambda t: t.repartitionByRange(4, F.desc("text")),
    "adaptive": lambda t: t.repartition("group"),
    "coalesce": lambda t: t.repartition(7, "id").coalesce(2),
    "sorted partitions": lambda t: t.repartition(3, "group").sortWithinPartitions("text"),
    "union": lambda t: t.repartition(2).union(t.limit(5)).union(t),
    "sort with ties": lambda t: t.orderBy(F.desc("group")),
    "top": lambda t: t.orderBy("group").offset(3).limit(3000),
    "limit": lambda t: t.offset(4000).limit(5000),
    "lists": lambda t: t.groupBy("group").agg(F.collect_list("id"), F.last("id")).sort("group"),
    "window": lambda t: t.select(
        "id", F.row_number().over(Window.partitionBy("group").orderBy(F.length("text")))
    ).sort("id"),
    "empty partitions": lambda t: count_partitions(t.repartition(11, "group")),
}


@pytest.mark.parametrize("name", FRAMES)
def test_order_partitions_and_seeds_are_those_of_local_mode(spark, cluster, table, name):
    local, staged = (with_places(FRAMES[name](read(s, table))).toArrow() for s in (spark, cluster))
    assert local.num_rows > 0
    assert staged.equals(local)


def test_many_rows_keep_their_ranges_and_get_ids_of_their_own(cluster):
    rows = cluster.range(0, 200_000, 1, 3).selectExpr("-id AS n", "repeat('x', 100) AS padding")
    placed = rows.repartitionByRange(4, "n").select(
        "*", F.spark_partition_id().alias("part"), F.monotonically_increasing_id().alias("place")
    )
    totals = [F.min("n"), F.max("n"), F.count_distinct("place"), F.max("padding")]
    parts = placed.groupBy("part").agg(*totals).sort("part").collect()
    assert [part[1] for part in parts] == [-199_999] + [part[2] + 1 for part in parts[:3]]
    assert all(45_000 < part[3] == part[2] - part[1] + 1 for part in parts)


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_workers_write_the_files_of_local_mode(spark, cluster, table, tmp_path, kind):
    def write(session, name):
        rows = read(session, table).withColumn("odd", F.col("id") % 2)
        rows.write.partitionBy("odd").format(kind).save(str(tmp_path / name))
        rows.filter("id < 0").write.format(kind).save(str(tmp_path / name / "none"))
        files = filter(lambda path: path.is_file(), (tmp_path / name).rglob("*"))
        return {
            re.sub(r"-\w{8}(-\w{4}){3}-\w{12}", "", str(path.relative_to(tmp_path / name))): (
                pq.ParquetFile(path).read() if path.suffix == ".parquet" else path.read_bytes()
            )
            for path in files
        }

    assert write(cluster, "staged") == write(spark, "local")
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["local", "staged"]


def test_a_failed_task_leaves_nothing(cluster, tmp_path):
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO"):
        cluster.range(0, 9, 1, 3).selectExpr("1 / (id - 8)").write.parquet(str(tmp_path / "t"))
    assert not any(tmp_path.iterdir())


def test_a_shuffle_folder_is_used_and_emptied(cluster, tmp_path):
    cluster.conf.set("firesteel.shuffle.dir", str(tmp_path / "shuffle"))
    assert cluster.range(0, 9000, 1, 3).selectExpr("id % 1000").distinct().count() == 1000
    deadline = time.monotonic() + 10  # they go with the query, just after its last rows are sent
    while any((tmp_path / "shuffle").iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_small_query_stays_on_the_driver(cluster):
    cluster.conf.unset("firesteel.cluster.always")
    assert "runs on the driver" in stages(cluster, "SELECT sum(id) FROM range(1000)", "EXPLAIN")
    large = "SELECT sum(id) FROM range(0, 100000000, 1, 6)"
    assert re.search(r"Stage 1: \d+ tasks", stages(cluster, large, "EXPLAIN"))


def test_what_cannot_travel_runs_on_the_driver(cluster):
    cluster.range(5).localCheckpoint().createTempView("kept")
    shown = stages(cluster, "SELECT * FROM range(0, 99, 1, 3) JOIN kept USING (id)")
    assert "on the driver, because of the InMemory scan" in shown
    assert "3 tasks" in shown


def test_a_limit_runs_no_more_tasks_than_it_needs(cluster):
    assert len(cluster.range(0, 9, 1, 3).selectExpr("6 div (8 - id)").limit(3).collect()) == 3


def test_keys_filter_the_scans_of_earlier_stages(cluster, table):
    read(cluster, table).createTempView("t")
    cluster.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
    shown = stages(cluster, "SELECT text FROM t JOIN range(0, 900, 100, 3) USING (id)")
    assert re.search(r"1 run-time filter from later stages \(time=\S+ rows=9 ", shown)


def test_real_sizes_decide_on_a_broadcast(cluster):
    """The planner expects the filter to keep many of the rows."""
    cluster.conf.set("spark.sql.autoBroadcastJoinThreshold", "100k")
    sql = """SELECT count(*) FROM range(0, 400000, 1, 30) a JOIN
        (SELECT id FROM range(0, 300000, 1, 3) WHERE hash(id) % 9000 >= 8999) b USING (id)"""
    cluster.conf.set("firesteel.cluster.inProcessWorkers", "30")
    assert stages(cluster, sql, "EXPLAIN").count("by hash") == 2
    assert stages(cluster, sql).count("by hash") == 1


def test_a_skewed_bucket_is_split(cluster):
    cluster.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
    cluster.conf.set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "1k")
    sql = """SELECT count(*), count(b.id) FROM (SELECT if(id % 100 = 0, id, 1) AS key
        FROM range(0, 90000, 1, 3)) LEFT JOIN range(0, 900, 1, 3) b ON key = b.id"""
    assert tuple(cluster.sql(sql).first()) == (90_000, 89_109)
    split = re.search(r"Stage 3: (\d+) tasks", stages(cluster, sql))[1]
    cluster.conf.set("spark.sql.adaptive.skewJoin.enabled", "false")
    assert int(split) > int(re.search(r"Stage 3: (\d+) tasks", stages(cluster, sql))[1])


def test_explain_analyze_adds_up_the_tasks(cluster):
    sql = "EXPLAIN ANALYZE SELECT id % 10, count(*) FROM range(0, 9000, 1, 3) GROUP BY 1"
    plan = cluster.sql(sql).first()[0]
    assert re.search(r"Range .*rows=9000 ", plan)
    assert re.search(r"Aggregate .*rows=10 ", plan)


def test_a_cluster_that_cannot_be_reached_is_named(program):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"ray://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(firesteel.EngineError, match=f"Cannot reach a Ray cluster at {address}"):
            firesteel.session(cluster=address)
    command = [program, "server", "--port", "0", "--cluster", "spark://head:7077"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode != 0
    assert "A cluster is local:N or ray://HOST:PORT" in ended.stderr


def test_a_chain_of_python_functions_reaches_the_workers(cluster):
    more, twice = F.udf(lambda n: n + 1), F.udf(lambda n: n * 2)
    frame = cluster.range(0, 3, 1, 3).select(twice(more("id")))
    assert [row[0] for row in frame.collect()] == ["2", "4", "6"]
