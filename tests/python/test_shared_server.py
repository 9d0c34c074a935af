"""What an operator relies on: TLS, the allowed paths, time limits, draining, and many users."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.errors import PySparkException
from pyspark.sql.connect.functions import udf
from servers import connect
from serving import make_identity, running

ENDLESS = "SELECT max(xxhash64(id)) FROM range(1000000000000000)"


def run_server(program, *flags):
    command = [program, "server", "--port", "0", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.fixture
def identity(tmp_path):
    return make_identity(tmp_path)


def test_the_stock_client_connects_with_tls_and_a_token(start_server, identity):
    certificate, key = identity
    client = """if True:
        import sys
        from pyspark.sql.connect.session import SparkSession
        for parameters in "use_ssl=true;token=open", "use_ssl=true;token=wrong", "token=open":
            spark = SparkSession.builder.remote(f"sc://localhost:{sys.argv[1]}/;{parameters}").create()
            spark.client.set_retry_policies([])
            try:
                table = spark.range(500000).toArrow()
                print(spark.createDataFrame(table).count())
            except Exception:
                print("refused")
    """
    secret = os.environ | {"SPARK_CONNECT_AUTHENTICATE_TOKEN": "open"}
    with start_server("--tls-certificate", certificate, "--tls-key", key, env=secret) as url:
        trusting = os.environ | {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(certificate)}
        command = [sys.executable, "-c", client, url.rsplit(":", 1)[1]]
        output = subprocess.run(command, env=trusting, stdout=subprocess.PIPE, text=True).stdout
    assert output.split() == ["500000", "refused", "refused"]


def test_a_bad_identity_is_named(program, identity):
    certificate, _ = identity
    ended = run_server(program, "--tls-certificate", certificate, "--tls-key", certificate)
    assert ended.returncode == 1
    assert f"Cannot use {certificate} for TLS" in ended.stderr


def test_it_does_not_listen_beyond_loopback_without_a_token(program):
    ended = run_server(program, "--host", "0.0.0.0")
    assert ended.returncode == 1
    assert "--admit-anyone" in ended.stderr


def test_only_allowed_paths_are_used(start_server, tmp_path):
    inside, outside = tmp_path / "data", tmp_path / "data-private"
    (inside / "mixed").mkdir(parents=True)
    outside.mkdir()
    (outside / "secret.txt").write_text("secret\n")
    (inside / "link").symlink_to(outside)
    (inside / "mixed" / "a.txt").symlink_to(outside / "secret.txt")
    settings = [f"firesteel.allowedPaths={inside}", f"spark.sql.warehouse.dir={tmp_path}/tables"]
    with start_server(*(word for setting in settings for word in ("-c", setting))) as url:
        spark = connect(url)
        spark.range(3).write.parquet(f"{inside}/numbers")
        spark.read.parquet(f"{inside}/numbers").write.saveAsTable("numbers")
        assert spark.table("numbers").count() == 3
        forbidden = [
            lambda: spark.read.text(str(outside)).collect(),
            lambda: spark.read.text(f"{inside}/../data-private").collect(),
            lambda: spark.read.text(f"{inside}/link").collect(),
            lambda: spark.read.text(f"{inside}/mixed").collect(),
            lambda: spark.read.text(f"{inside}/*/secret.txt").collect(),
            lambda: spark.range(1).write.mode("overwrite").csv(f"{inside}/link/new"),
            lambda: spark.sql(f"CREATE TABLE t (value STRING) USING text LOCATION '{outside}'"),
        ]
        for attempt in forbidden:
            with pytest.raises(PySparkException, match="firesteel.allowedPaths"):
                attempt()
        with pytest.raises(PySparkException, match="CANNOT_MODIFY"):
            spark.conf.set("firesteel.allowedPaths", "/")
        spark.stop()
    assert [path.name for path in outside.iterdir()] == ["secret.txt"]


def test_a_query_is_stopped_at_its_time_limit(spark):
    spark.conf.set("firesteel.query.timeout", "300ms")
    with pytest.raises(PySparkException, match="the 300ms of firesteel.query.timeout"):
        spark.sql(ENDLESS).collect()
    spark.conf.set("firesteel.query.timeout", "1h")
    assert spark.range(2).count() == 2


def test_sigterm_lets_running_queries_finish(tmp_path):
    gate = tmp_path / "gate"
    os.mkfifo(gate)
    waiting = udf(lambda _: gate.read_text(), useArrow=False)
    with running() as server:
        spark = connect(server.url)
        rows = ThreadPoolExecutor(1).submit(spark.range(1).select(waiting("id")).collect)
        with gate.open("w") as held:  # opens once the function has
            server.process.send_signal(signal.SIGTERM)
            with pytest.raises(PySparkException, match="is stopping"):
                while True:
                    spark.range(1).collect()
            held.write("finished")
        assert rows.result()[0][0] == "finished"
        assert server.process.wait() == 0


def test_many_sessions_share_little_memory(start_server):
    def work(number):
        spark = connect(url)
        spark.range(number, number + 60000).createOrReplaceTempView("own")
        sums = spark.sql(
            """SELECT count(*), sum(a.id), min(place) FROM (
                   SELECT id, rank() OVER (PARTITION BY id % 7 ORDER BY id) AS place FROM own) a
               JOIN (SELECT DISTINCT id, lpad(id, 80, '.') AS text FROM own) b
               ON a.id = b.id AND length(text) > place % 80"""
        ).collect()
        spark.stop()
        return tuple(sums[0])

    with start_server("--memory-limit", "256m") as url, ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(work, range(32)))
    assert answers == [(60000, sum(range(n, n + 60000)), 1) for n in range(32)]
