"""System tables, progress messages, and what the web server answers. tests/browser has the page."""

import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.errors import AnalysisException, PySparkException
from servers import connect
from serving import running, wait_until

TOKEN = "a-token"
BEARER = f"Authorization: Bearer {TOKEN}"
ENDLESS = "SELECT sum(hash(id)) FROM range(1000000000000000)"


@pytest.fixture(scope="module")
def addresses():
    with running("--ui-port=0", token=TOKEN) as server:
        yield [server.url, *server.more_urls]


@pytest.fixture
def log_in(addresses):
    sessions = []

    def start(user):
        url = f"{addresses[0]}/;user_id={user};authorization=Bearer%20{TOKEN}"
        sessions.append(connect(url))
        return sessions[-1]

    yield start
    for session in sessions:
        session.stop()


@pytest.fixture
def spark(log_in, request):
    return log_in(request.node.originalname)


@pytest.fixture
def ask(addresses):
    def send(line, *headers, host="127.0.0.1"):
        port = int(addresses[1].rpartition(":")[2])
        lines = [f"{line} HTTP/1.1", *([f"Host: {host}:{port}"] if host else []), *headers, "", ""]
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall("\r\n".join(lines).encode())
            head, _, body = connection.makefile("rb").read().decode().partition("\r\n\r\n")
        return int(head.split()[1]), head, body

    return send


def column(spark, sql):
    return [row[0] for row in spark.sql(sql).collect()]


# ---- System tables


def test_queries_are_listed_with_their_outcomes(spark, tmp_path):
    spark.sql("SELECT * FROM range(10) WHERE id > 6").collect()
    spark.range(5000).write.parquet(str(tmp_path / "out"))
    with pytest.raises(PySparkException):
        spark.sql("SELECT 1 / id FROM range(2)").collect()
    assert spark.range(3).filter("id > 0").schema  # analysis alone is not listed
    spark.range(30).show(2)
    read, wrote, failed, shown, own = spark.table("firesteel.queries").orderBy("query_id").collect()
    assert (read.text, read.state) == ("SELECT * FROM range(10) WHERE id > 6", "finished")
    assert (read.rows_read, read.rows_returned, read.progress, read.error) == (10, 3, 1, None)
    assert (wrote.text, wrote.rows_written) == (f"range().write({tmp_path}/out)", 5000)
    assert failed.state == "failed" and "DIVIDE_BY_ZERO" in failed.error
    assert (shown.state, own.state) == ("finished", "running")


def test_operators_have_rows_spill_and_pushed_filters(spark, tmp_path):
    spark.range(1000).write.parquet(str(tmp_path / "in"))
    spark.conf.set("firesteel.spill.always", "true")
    spark.read.parquet(str(tmp_path / "in")).filter("id < 100").orderBy("id").collect()
    sql = """SELECT o.* FROM firesteel.operators o JOIN firesteel.queries USING (query_id)
        WHERE text LIKE 'read.parquet%'"""
    operators = {row.name: row for row in spark.sql(sql).collect()}
    sort, scan = operators["Sort"], operators["Scan"]
    assert (sort.parent_id, sort.rows, scan.rows) == (None, 100, 100)
    assert sort.spilled_bytes > 0 and scan.seconds > 0 and scan.morsels_done == scan.morsels > 0
    assert "PushedFilters: [(id < 100" in scan.detail


def test_a_user_sees_only_their_own(log_in, tmp_path):
    ada, ada_again, bo = log_in("ada"), log_in("ada"), log_in("bo")
    (tmp_path / "a.csv").write_text("a;b;c\n1;2;3\n4;5;6\n")
    ada.read.csv(str(tmp_path / "a.csv"), header=True).collect()
    ada.table("firesteel.queries").createGlobalTempView("lent")
    assert column(ada_again, "SELECT count(*) FROM firesteel.warnings") == [1]
    assert column(ada_again, "SELECT is_current FROM firesteel.sessions") == [True, False]
    assert column(bo, "SELECT count(*) FROM firesteel.warnings") == [0]
    for table in ["firesteel.sessions", "firesteel.queries", "global_temp.lent"]:
        assert column(bo, f"SELECT DISTINCT user_name FROM {table}") == ["bo"]
    assert column(bo, "SELECT count(*) FROM firesteel.operators WHERE detail LIKE 'csv%'") == [0]


@pytest.mark.parametrize("table", ["firesteel.sessions", "global_temp.cached"])
def test_the_cache_shows_nobody_another_users_rows(log_in, table):
    cy, di = log_in("cy"), log_in("di")
    cy.table("firesteel.sessions").cache().createOrReplaceGlobalTempView("cached")
    cy.sql(f"CACHE LAZY TABLE {table}")
    for spark, user in [(di, "di"), (cy, "cy"), (di, "di")]:
        assert column(spark, f"SELECT DISTINCT user_name FROM {table}") == [user]
    cy_again = log_in("cy")
    assert (cy.table(table).count(), cy_again.table(table).count()) == (1, 2)


def test_secrets_are_hidden(spark, ask):
    spark.sql("SET fs.s3a.secret.key = hunter2")
    spark.sql("SELECT 'postgres://me:hunter2@db/x' AS url").collect()
    with pytest.raises(PySparkException):
        spark.sql("SELECT CAST('s3://b/k?X-Amz-Signature=hunter2' AS INT)").collect()
    for table in ["queries", "operators", "settings"]:
        shown = str(spark.table(f"firesteel.{table}").collect())
        assert "***" in shown and "hunter2" not in shown + ask(f"GET /api/{table}", BEARER)[2]


@pytest.mark.parametrize(
    "sql",
    [
        "DROP VIEW firesteel.queries",
        "ALTER VIEW firesteel.queries AS SELECT 1",
        "ALTER VIEW firesteel.queries RENAME TO mine",
        "INSERT INTO firesteel.memory VALUES (1, 2, 3)",
        "CREATE DATABASE firesteel",
    ],
)
def test_system_tables_cannot_be_changed(spark, sql):
    with pytest.raises(AnalysisException):
        spark.sql(sql)
    assert column(spark, "SELECT used_bytes BETWEEN 1 AND limit_bytes FROM firesteel.memory") == [
        True
    ]


def test_history_is_bounded(program):
    script = "RESET a;" * 1010 + f"SELECT '{'x ' * 20000}' IS NULL;"
    script += "SELECT count(*), max(length(text)) < 17000 FROM firesteel.queries"
    shown = subprocess.check_output([program, "sql", "-S", "--format=csv"], input=script, text=True)
    assert shown.splitlines()[-1] == "1001,true"


# ---- Progress


def test_progress_messages_reach_pyspark(spark, tmp_path):
    seen = []

    def handler(stages, inflight_tasks, operation_id, done):
        seen.append([(stage.num_completed_tasks, stage.num_tasks) for stage in stages])

    spark.registerProgressHandler(handler)
    spark.conf.set("spark.connect.progress.reportInterval", "1ms")
    numbers = spark.range(0, 600000, 1, 20).selectExpr("hash(id) AS n")
    assert numbers.toArrow().num_rows == 600000  # among several responses of rows
    ticks = [stages[0] for stages in seen if stages]
    assert ticks == sorted(ticks) and ticks[0] < (20, 20) == ticks[-1]

    seen.clear()
    numbers.write.parquet(str(tmp_path / "out"))
    assert seen[-1] == [(20, 20)]
    seen.clear()
    spark.conf.set("spark.connect.progress.reportInterval", "0")
    numbers.count()
    assert not any(seen)


# ---- The web server


def test_only_its_own_page_can_cancel(spark, ask):
    def find():
        queries = json.loads(ask("GET /api/queries", BEARER)[2])
        return next((query for query in queries if query["text"] == ENDLESS), {})

    with ThreadPoolExecutor() as pool:
        endless = pool.submit(spark.sql(ENDLESS).collect)
        wait_until(lambda: find().get("rows_read"))
        path, own = f"/api/cancel?query={find()['query_id']}", "X-Requested-With: fetch"
        statuses = [
            ask(f"GET {path}", BEARER, own)[0],
            ask(f"POST {path}", own)[0],
            ask(f"POST {path}", BEARER)[0],
            ask(f"POST {path}", BEARER, own, "Origin: http://127.0.0.1:1")[0],
            ask(f"POST {path}", BEARER, own, "Sec-Fetch-Site: same-site")[0],
            find()["state"],
            ask(f"POST {path}", BEARER, own)[0],
        ]
        with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
            endless.result()
    assert statuses == [405, 401, 403, 403, 403, "running", 200]
    assert (find()["state"], ask(f"POST {path}", BEARER, own)[0]) == ("canceled", 404)


def test_cancelling_a_batch_stops_its_stream(spark, ask):
    rows = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 1).load()
    endless = rows.crossJoin(spark.range(10**15)).where("hash(id, value) = 0")
    stream = endless.writeStream.format("noop").queryName("endless").start()
    listed = "SELECT query_id FROM firesteel.queries WHERE text LIKE 'Batch 0 of %'"
    (batch,) = wait_until(lambda: column(spark, listed))
    assert ask(f"POST /api/cancel?query={batch}", BEARER, "X-Requested-With: fetch")[0] == 200
    assert stream.awaitTermination(20)


def test_what_needs_the_token(ask):
    for path in ["/", "/metrics", "/api/queries", "/api/settings"]:
        assert ask(f"GET {path}")[0] == ask(f"GET {path}", BEARER + "x")[0] == 401
        assert ask(f"GET {path}", BEARER)[0] == 200
    assert ask("GET /health")[::2] == (200, "OK\n")
    assert ask("HEAD /main.js")[::2] == (200, "")
    assert "Content-Security-Policy: default-src 'none'" in ask("GET /")[1]


def test_bad_requests_are_refused(ask):
    assert ask("GET /health", host="localhost")[0] == 200
    assert ask("GET /health", host="localhost.example.com")[0] == 403
    assert ask("GET /health", host=None)[0] == 400
    assert ask("GET /health", "Host: localhost")[0] == 400
    assert ask("GET /health", "A b: c")[0] == ask("GET /health", "A: b\nc")[0] == 400
    assert ask("GET /health", "Transfer-Encoding: chunked")[0] == 413
    assert ask("GET /health", "A: " + "b" * 20000)[0] == 431
    assert ask("GET /api/queries?query=-1", BEARER)[0] == 400
    assert ask("GET /../CMakeLists.txt", BEARER)[0] == ask("GET /api/x", BEARER)[0] == 404


def test_metrics_count_queries(spark, ask):
    def read():
        lines = ask("GET /metrics", BEARER)[2].splitlines()
        return {name: float(value) for name, value in (s.split() for s in lines if s[0] != "#")}

    before = read()
    spark.range(7).collect()
    rises = {name: value - before[name] for name, value in read().items()}
    assert rises['firesteel_queries_total{state="finished"}'] == rises["firesteel_sessions"] == 1
    assert rises['firesteel_query_duration_seconds_bucket{le="+Inf"}'] == 1
    assert rises["firesteel_rows_returned_total"] == 7
