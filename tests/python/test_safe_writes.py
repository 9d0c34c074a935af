"""After a write is killed or fails, a table holds all of its old rows or all of its new ones."""

import collections
import contextlib
import os
import random
import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from servers import connect
from serving import running

KILLS = int(os.environ.get("KILLS", "3"))  # in each way of writing

OLD = "SELECT 1 AS n, int(id % 6) AS p FROM range(0, 60, 1, 2)"
NEW = "SELECT 2 AS n, int(id % 6 + 3) AS p FROM range(0, 120, 1, 2)"
PLAIN = f"CREATE TABLE t USING parquet AS {OLD}"
PARTITIONED = f"CREATE TABLE t USING parquet PARTITIONED BY (p) AS {OLD}"
DYNAMIC = "WITH ('partitionOverwriteMode' = 'dynamic')"
TALLY = "SELECT n, count(*) FROM t GROUP BY n ORDER BY n"


def command(program, warehouse, text):
    setting = f"spark.sql.warehouse.dir={warehouse}"
    return [program, "sql", "--format", "csv", "--conf", setting, "-e", text]


def tally(program, warehouse):
    lines = subprocess.check_output(command(program, warehouse, TALLY), text=True).splitlines()
    return dict(map(int, line.split(",")) for line in lines[1:])


def tally_files(folder):
    return collections.Counter(pq.read_table(folder)["n"].to_pylist())


def hidden_folders(folder):
    return list(folder.glob(".firesteel-staging*"))


def run_write(arguments, warehouse, kill_after=None):
    """Gives the seconds from when it began to stage files until it ended."""
    with subprocess.Popen(arguments) as writer:
        while writer.poll() is None and not hidden_folders(warehouse):
            time.sleep(0.0002)
        began = time.monotonic()
        if kill_after is not None:
            time.sleep(kill_after)
            writer.kill()
    return time.monotonic() - began


@pytest.mark.parametrize(
    ("create", "write", "new"),
    [
        (PLAIN, f"INSERT OVERWRITE t {NEW}", {2: 120}),
        (PARTITIONED, f"INSERT OVERWRITE t {NEW}", {2: 120}),
        (PARTITIONED, f"INSERT OVERWRITE t {DYNAMIC} {NEW}", {1: 30, 2: 120}),
        (PARTITIONED, f"INSERT INTO t {NEW}", {1: 60, 2: 120}),
    ],
    ids=["overwrite", "partitioned", "dynamic", "append"],
)
def test_a_killed_write_loses_nothing(program, tmp_path, create, write, new):
    original, warehouse = tmp_path / "original", tmp_path / "warehouse"
    subprocess.run(command(program, warehouse, create), check=True)
    shutil.copytree(warehouse, original)
    duration = run_write(command(program, warehouse, write), warehouse)
    assert tally(program, warehouse) == new
    outcomes = collections.Counter()
    for _ in range(KILLS):
        shutil.rmtree(warehouse)
        shutil.copytree(original, warehouse)
        run_write(command(program, warehouse, write), warehouse, random.uniform(0, duration))
        found = tally(program, warehouse)
        assert found in ({1: 60}, new) and found == tally_files(warehouse / "t")
        outcomes["new" if found == new else "old"] += 1
    print(outcomes)
    subprocess.run(command(program, warehouse, write), check=True)
    assert hidden_folders(warehouse) == []


def test_a_replaced_table_comes_back_if_the_catalog_never_heard(program, tmp_path):
    """A reader of the catalog holds the commit up, after the folders have been moved."""
    subprocess.run(command(program, tmp_path, PLAIN), check=True)
    [database] = [
        path for path in tmp_path.iterdir() if path.is_file() and path.read_bytes()[:6] == b"SQLite"
    ]
    with (
        contextlib.closing(sqlite3.connect(database, isolation_level=None)) as reader,
        ThreadPoolExecutor() as pool,
        running(f"--conf=spark.sql.warehouse.dir={tmp_path}") as server,
    ):
        try:
            spark = connect(server.url)
            rows = spark.sql(NEW)
            reader.execute("BEGIN").execute("SELECT * FROM objects").fetchall()
            saving = pool.submit(rows.write.saveAsTable, "t", mode="overwrite", partitionBy="p")
            while not (tmp_path / "t/p=3").exists():
                assert not saving.done(), saving.result()
                time.sleep(0.002)
        finally:
            server.kill()
    assert tally(program, tmp_path) == {1: 60}


def test_appends_at_the_same_time_all_arrive(program, tmp_path):
    subprocess.run(command(program, tmp_path, PARTITIONED), check=True)
    (tmp_path / "t/_notes").mkdir(mode=0o700)
    (tmp_path / "t/_notes/readme").write_text("kept")
    append = command(program, tmp_path, f"INSERT INTO t {NEW};" * 3)
    with ThreadPoolExecutor() as pool:
        list(pool.map(subprocess.check_call, [append] * 3))
    assert tally(program, tmp_path) == {1: 60, 2: 9 * 120}
    assert (tmp_path / "t/_notes/readme").read_text() == "kept"
    assert (tmp_path / "t/_notes").stat().st_mode & 0o777 == 0o700


def test_a_link_to_a_table_stays_a_link(spark, tmp_path):
    spark.sql(OLD).write.parquet(str(tmp_path / "real"))
    (tmp_path / "link").symlink_to("real")
    spark.sql(NEW).write.parquet(str(tmp_path / "link"), mode="overwrite")
    assert (tmp_path / "link").is_symlink() and tally_files(tmp_path / "real") == {2: 120}


@pytest.mark.parametrize("table", ["disk/t", "disk"], ids=["folder", "mount point"])
def test_a_full_disk_leaves_the_old_rows(program, tmp_path, table):
    """The disk is a small one in memory, which only this script sees."""
    namespace = ["unshare", "--mount", "--map-root-user"]
    if subprocess.run([*namespace, "true"]).returncode != 0:
        pytest.skip("this machine allows no mount namespace")
    script = """mount -t tmpfs -o size=1m none disk
        for rows in 3 5 500000; do "$0" sql -e "$1 range($rows)"; done
        "$0" sql --format csv -e "$2"; find disk -name '.firesteel*'"""
    write = f"INSERT OVERWRITE DIRECTORY '{table}' USING parquet SELECT xxhash64(id) h FROM"
    count = f"SELECT count(*) n FROM parquet.`{table}`"
    (tmp_path / "disk").mkdir()
    arguments = [*namespace, "sh", "-c", script, program, write, count]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert "No space left" in done.stderr and done.stdout.split() == ["n", "5"]
    assert ("one by one" in done.stderr) == (table == "disk")


def test_success_is_marked_when_spark_marks_it(spark, tmp_path):
    def is_marked(name, **options):
        writer = spark.sql(OLD).write.options(**options)
        writer.parquet(str(tmp_path / name), mode="overwrite", partitionBy="p")
        return (tmp_path / name / "_SUCCESS").exists()

    assert is_marked("static")
    assert not is_marked("dynamic", partitionOverwriteMode="dynamic")
    assert not is_marked("off", **{"mapreduce.fileoutputcommitter.marksuccessfuljobs": "false"})
