"""What only a real cluster shows. tests/python/test_stages.py has the rest."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nodes
import pyarrow.parquet as pq
import pytest
from firesteel.engine import find_program
from pyspark.errors import ArithmeticException, PySparkException, PythonException
from pyspark.sql import functions as F
from serving import wait_until

ROWS = 600_000
SHUFFLES = ["object store", "folder"]


def choose_shuffle(spark, shuffle, folder):
    if shuffle == "folder":
        spark.conf.set("firesteel.shuffle.dir", str(folder / "shuffle"))


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture(autouse=True)
def three_nodes(request):
    """Replaces one that an earlier test has killed."""
    if "spark" in request.fixturenames:
        cluster = request.getfixturevalue("cluster")
        while len(cluster.worker_nodes) < 2:
            nodes.add_node(cluster)


class Gate:
    """Holds tasks in the middle of their rows, and says which processes they run in."""

    def __init__(self, folder):
        self.folder = folder / "gate"
        self.folder.mkdir()

    def around(self, frame):
        folder = self.folder

        def pass_on(batches):
            for count, batch in enumerate(batches):
                if count == 5:
                    (folder / f"{os.getpid()}.waits").touch()
                    while not (folder / "open").exists():
                        time.sleep(0.05)
                yield batch

        return frame.mapInArrow(pass_on, frame.schema)

    def engines(self, count):
        """A Python worker is forked by a host, which a worker's engine has started."""
        wait_until(lambda: len(list(self.folder.glob("*.waits"))) >= count)
        return [parent_of(parent_of(int(path.stem))) for path in self.folder.glob("*.waits")]

    def open(self):
        (self.folder / "open").touch()


def kill(cluster, victim, engines):
    """Returns once it is gone. The head node stays, since Ray cannot do without it."""
    by_raylet = {parent_of(parent_of(engine)): engine for engine in engines}
    node = next(iter(cluster.worker_nodes))
    engine = by_raylet[node.all_processes["raylet"][0].process.pid]
    if victim == "node":
        cluster.remove_node(node, allow_graceful=False)
    else:
        os.kill(engine if victim == "engine" else parent_of(engine), signal.SIGKILL)
    wait_until(lambda: not is_running(engine))


def survive(cluster, victim, gate, action):
    with ThreadPoolExecutor() as pool:
        result = pool.submit(action)
        try:
            kill(cluster, victim, gate.engines(3))
        finally:
            gate.open()
        return result.result()


def shuffled_rows(spark, key):
    rows = spark.range(0, ROWS, 1, 3).withColumn("noise", F.xxhash64("id"))
    return rows.withColumn("key", key).repartition(3, "key")


@pytest.mark.parametrize("shuffle", SHUFFLES)
def test_both_shuffles_give_the_answer(spark, shuffle, tmp_path):
    choose_shuffle(spark, shuffle, tmp_path)
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
    left = spark.range(0, ROWS, 1, 6).withColumn("group", F.col("id") % 3)
    joined = left.join(spark.range(0, ROWS, 2, 3), "id").groupBy("group").agg(F.sum("id"))
    expected = [(g, sum(i for i in range(0, ROWS, 2) if i % 3 == g)) for g in range(3)]
    assert [tuple(row) for row in joined.orderBy("group").collect()] == expected
    assert not list(tmp_path.glob("shuffle/*"))


@pytest.mark.parametrize("victim", ["engine", "worker", "node"])
def test_a_query_survives(spark, cluster, victim, tmp_path):
    gate = Gate(tmp_path)
    rows = gate.around(shuffled_rows(spark, F.col("id")))
    totals = rows.agg(F.count("noise"), F.sum("id"), F.count("key"))
    assert tuple(survive(cluster, victim, gate, totals.first)) == (ROWS, sum(range(ROWS)), ROWS)


@pytest.mark.parametrize("victim", ["worker", "node"])
def test_a_write_happens_once(spark, cluster, victim, tmp_path):
    """The keys are drawn anew when a task runs again, so mixed attempts would lose rows."""
    gate, target = Gate(tmp_path), tmp_path / "table"
    rows = gate.around(shuffled_rows(spark, F.expr("uuid()")))
    survive(cluster, victim, gate, lambda: rows.write.parquet(str(target)))
    assert sorted(pq.read_table(target)["id"].to_pylist()) == list(range(ROWS))
    assert len(list(target.glob("part-*"))) == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gate", "table"]


def test_an_interrupt_stops_the_workers(spark, tmp_path):
    gate = Gate(tmp_path)
    with ThreadPoolExecutor() as pool:
        result = pool.submit(gate.around(spark.range(0, ROWS, 1, 3)).count)
        engines = gate.engines(3)
        spark.interruptAll()
        with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
            result.result()
    wait_until(lambda: not any(map(is_running, engines)), 30)
    assert spark.range(0, 10, 1, 3).count() == 10


def test_functions_files_and_settings_reach_the_workers(spark, tmp_path):
    (tmp_path / "tariffs.py").write_text("RATE = 7\n")
    spark.addArtifacts(str(tmp_path / "tariffs.py"), pyfile=True)
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")

    @F.udf("bigint")
    def priced(number):
        import tariffs

        return number * tariffs.RATE

    rows = spark.range(0, 3, 1, 3).select(priced("id"), F.hour(F.timestamp_seconds("id")))
    assert [tuple(row) for row in rows.collect()] == [(0, 9), (7, 9), (14, 9)]


def test_plugins_reach_the_workers(spark):
    points = "(SELECT st_point(id, 2 * id) AS p FROM range(0, 9, 1, 3))"
    centre = f"SELECT st_centroid_agg(p) AS c FROM {points}"
    near = f"SELECT count(*) FROM {points} a JOIN {points} b ON st_dwithin(a.p, b.p, 3)"
    assert tuple(spark.sql(centre).first().c) == (4, 8)
    assert spark.sql(near).first()[0] == 9 + 2 * 8
    for sql, step in (centre, "st_centroid_agg"), (near, "GridJoin"):
        stages = spark.sql(f"EXPLAIN {sql}").first()[0].partition("== Stages ==")[2]
        assert step in stages.partition("on the driver")[0]


def test_workers_spill_within_their_limit(spark):
    rows = "SELECT id, repeat(id, 30) AS text FROM range(0, 2000000, 1, 3)"
    ranks = f"SELECT text, row_number() OVER (PARTITION BY id % 3 ORDER BY -id) AS n FROM ({rows})"
    plan = spark.sql(f"EXPLAIN ANALYZE SELECT max(text), sum(n) FROM ({ranks})").first()[0]
    assert re.search(r"Window .*rows=2000000 .*spilled=", plan)


def test_errors_keep_their_class(spark):
    with pytest.raises(ArithmeticException, match="DIVIDE_BY_ZERO"):
        spark.range(0, 9, 1, 3).selectExpr("1 / (id - 7)").collect()
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        spark.range(0, 9, 1, 3).select(F.udf(lambda n: 1 // (n - 7))("id")).collect()


def test_rows_of_the_driver_reach_the_workers(spark):
    kept = spark.range(0, 50_000, 5).localCheckpoint()
    assert spark.range(0, ROWS, 1, 3).join(kept, "id").count() == 10_000


JOB = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.config("firesteel.cluster.always", "true").getOrCreate()
spark.range(70000).localCheckpoint().createTempView("kept")
sql = "SELECT DISTINCT xxhash64(id) FROM range(0, 200000, 1, 4) JOIN kept USING (id)"
print(spark.sql(sql).toArrow().num_rows, "Stage 2: " in spark.sql("EXPLAIN " + sql).first()[0])
"""


def submit(address, folder):
    (folder / "job.py").write_text(JOB)
    command = [find_program(), "submit", "--cluster", address, folder / "job.py"]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_submit_goes_through_ray_client(client_address, tmp_path):
    ended = submit(client_address, tmp_path)
    assert ended.stdout == "70000 True\n", ended.stderr


def test_a_private_cluster_ends_with_its_session(tmp_path):
    script = f"""
import firesteel, os
firesteel.session(cluster="local:2")
os.environ.pop("MARK")
{JOB}"""
    environment = os.environ | {"MARK": str(tmp_path)}
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=environment
    )
    assert ended.stdout == "70000 True\n", ended.stderr

    def is_marked(process):
        try:
            return f"MARK={tmp_path}".encode() in (process / "environ").read_bytes()
        except OSError:
            return False

    wait_until(lambda: not any(map(is_marked, Path("/proc").glob("[0-9]*"))), 60)


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_cluster_is_a_quick_error(listens, tmp_path):
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        if listens:
            other.listen()
        address = f"ray://127.0.0.1:{other.getsockname()[1]}"
        ended = submit(address, tmp_path)
    assert ended.returncode != 0
    assert f"Cannot reach a Ray cluster at {address}" in ended.stderr
