"""firesteel compare, with a second Firesteel as the reference. tests/compare_jobs.py uses Spark."""

import socket
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from firesteel.compare import plans, results
from firesteel.compare.actions import Action

pytestmark = pytest.mark.skipif(
    subprocess.call(["unshare", "--map-root-user", "--mount", "--net", "true"]) != 0,
    reason="this system allows no user namespaces",
)

START = """import os, pathlib, shutil, socket, sys
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.remote("sc://127.0.0.1:1").getOrCreate()
"""


@pytest.fixture
def compare(program, tmp_path):
    def run(job, reference, *arguments):
        (tmp_path / "job.py").write_text(START + job)
        command = [program, "compare", "--reference", reference, "job.py", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def verdicts(done):
    lines = [line.split() for line in done.stdout.splitlines() if " job.py:" in line]
    return [(words[0], next(word for word in words if "job.py" in word)) for words in lines]


def test_it_finds_differences_and_writes_nothing_real(compare, program, tmp_path):
    other = tmp_path / "other"
    other.write_text(f'#!/bin/sh\nexec {program} "$@" -c step=2\n')
    other.chmod(0o755)
    (tmp_path / "out").mkdir()
    pq.write_table(pa.table({"id": [7]}), tmp_path / "out" / "old.parquet")
    job = """step = int(spark.conf.get("step", "1"))
assert spark.read.parquet("out").count() == 1
spark.range(3).write.mode("overwrite").parquet("out")
spark.range(0, 4, step).write.mode("append").parquet("out")
spark.sql("CREATE TABLE t USING parquet AS SELECT 1 AS n")
spark.range(2).select(F.rand(), F.lit(float("nan"))).show()
try: spark.sql(f"SELECT 1 / {step - 1}").collect()
except Exception: pass
pathlib.Path("note").write_text("by the job itself")
shutil.rmtree("out")
assert socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1]))) != 0
"""
    with socket.create_server(("127.0.0.1", 0)) as service:
        done = compare(job, other, str(service.getsockname()[1]))
    assert done.returncode == 1 and "failed" not in done.stdout, done.stdout + done.stderr
    assert [place for word, place in verdicts(done) if word != "agree"] == ["job.py:7", "job.py:10"]
    assert len(verdicts(done)) == 9
    assert "only Firesteel: (1,)" in done.stdout and "DIVIDE_BY_ZERO" in done.stdout
    left = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*"))
    assert left == ["job.py", "other", "out", "out/old.parquet"]


def test_a_running_server_serves_a_job_that_reads(compare, server_url):
    done = compare('spark.sql("SELECT 1 AS n").collect()', server_url)
    assert (done.returncode, verdicts(done)) == (0, [("agree", "job.py:4")]), done.stderr


def test_a_write_to_a_running_server_is_refused(compare, server_url, tmp_path):
    done = compare(
        f"try: spark.range(1).write.csv('{tmp_path}/out')\nexcept BaseException: pass", server_url
    )
    assert done.returncode == 2 and "refused" in done.stderr and not (tmp_path / "out").exists()


def test_plans_that_could_reach_real_outputs(spark):
    def plan_of(frame):
        return frame._plan.to_proto(spark.client)

    def sql(text):
        plan = plan_of(spark.range(1))
        plan.root.sql.query = text
        return plan

    assert plans.network_use(plan_of(spark.read.parquet("s3a://lake/t").filter("true")))
    assert plans.network_use(plan_of(spark.read.format("JDBC").load()))
    assert not plans.network_use(plan_of(spark.read.parquet("file:///t")))
    for text in [
        "/* SELECT */ DROP TABLE t",
        "WITH a AS (SELECT 1) INSERT INTO t FROM a",
        "SELECT ${x}",
    ]:
        assert plans.possible_effect(sql(text))
    assert plans.possible_effect(plan_of(spark.range(1).mapInArrow(lambda rows: rows, "id long")))
    assert not plans.possible_effect(plan_of(spark.range(1).select(spark.range(1).id + 1)))
    assert not plans.possible_effect(sql("(SELECT 1) -- DROP TABLE t"))
    assert plans.is_sorted(sql("SELECT * FROM (SELECT 1) ORDER BY 1").root)
    assert not plans.is_sorted(sql("SELECT rank() OVER (ORDER BY a), 'order by' FROM t").root)


@pytest.mark.parametrize(
    ("ours", "theirs", "traits", "word"),
    [
        ([(1, 0.1 + 0.2), (2, None)], [(2, None), (1, 0.3)], {}, "agree"),
        ([(1,), (2,)], [(2,), (1,)], {"is_sorted": True}, "DIFFER"),
        ([(1,), (1,), (2,)], [(1,), (2,), (2,)], {}, "DIFFER"),
        ([(1.0,)], [(1.00001,)], {}, "DIFFER"),
        ([("0.30000000000000004",)], [("0.3",)], {"is_shown": True}, "agree"),
        ([("0.30000000000000004",)], [("0.3",)], {}, "DIFFER"),
        ([("18.980263181480048",)], [("18.98026318148004",)], {"is_summary": True}, "agree"),
        ([("12345678901.01",)], [("12345678901.02",)], {"is_shown": True}, "DIFFER"),
    ],
)
def test_when_rows_agree(ours, theirs, traits, word):
    assert results.compare_rows(ours, theirs, Action("", "", "", **traits)).word == word
