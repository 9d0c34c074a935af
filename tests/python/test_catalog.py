"""The catalog that lasts: restarts, several processes on one warehouse, and its format."""

import contextlib
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pyarrow.dataset
import pytest
from pyspark.errors import AnalysisException
from servers import connect

CATALOG_FILE = "_firesteel_catalog.sqlite"


def folders_in(warehouse):
    return [path.name for path in warehouse.iterdir() if path.is_dir()]


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "warehouse"


@pytest.fixture
def run(program, warehouse):
    """Runs statements in a process of their own."""

    def run(statements, folder=warehouse):
        command = [program, "sql", "--format", "csv", "--threads", "1", "-e", statements]
        command += ["--conf", f"spark.sql.warehouse.dir={folder}"] if folder else []
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    return run


@pytest.fixture
def rows(run):
    """The lines after the header, for statements of which only the last gives rows."""

    def rows(statements, **options):
        done = run(statements, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[1:]

    return rows


def test_everything_but_the_temporary_outlasts_its_process(rows, run):
    rows("""
        CREATE DATABASE shop; USE shop;
        CREATE TABLE sales (item CHAR(4), n INT DEFAULT 7, day DATE) PARTITIONED BY (day);
        INSERT INTO sales (item, day) VALUES ('ab', DATE'2024-01-02'), ('c', NULL);
        CREATE FUNCTION twice(x INT) RETURNS INT RETURN 2 * x;
        CREATE VIEW totals AS SELECT length(item) AS width, twice(n) AS n, day FROM sales;
        CREATE GLOBAL TEMP VIEW passing AS SELECT 1""")
    assert rows("SELECT * FROM shop.totals ORDER BY day") == ["4,14,", "4,14,2024-01-02"]
    assert "EXCEED_LIMIT_LENGTH" in run("INSERT INTO shop.sales (item) VALUES ('abcde')").stderr
    assert "TABLE_OR_VIEW_NOT_FOUND" in run("TABLE global_temp.passing").stderr


def test_without_a_warehouse_nothing_lasts(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert rows("CREATE TABLE t AS SELECT 1 AS a; TABLE t", folder=None) == ["1"]
    assert rows("SHOW TABLES", folder=None) == []
    assert list(tmp_path.iterdir()) == []


def test_a_warehouse_can_be_moved(rows, warehouse, tmp_path):
    rows("CREATE DATABASE d; CREATE TABLE d.t PARTITIONED BY (p) AS SELECT 1 AS a, 'x' AS p")
    assert rows("TABLE d.t", folder=warehouse.rename(tmp_path / "moved")) == ["1,x"]


def test_a_managed_table_is_a_folder_of_parquet_that_goes_with_it(rows, warehouse):
    rows("CREATE TABLE t PARTITIONED BY (p) AS SELECT array(id) AS a, id % 2 AS p FROM range(3)")
    table = pyarrow.dataset.dataset(warehouse / "t", partitioning="hive").to_table()
    assert sorted((row["a"], row["p"]) for row in table.to_pylist()) == [
        ([0], 0),
        ([1], 1),
        ([2], 0),
    ]
    rows("DROP TABLE t")
    assert folders_in(warehouse) == []


def test_a_failed_statement_leaves_nothing(rows, run, warehouse):
    rows("CREATE TABLE kept AS SELECT 1L AS a")
    failing = "SELECT 1 DIV (4999 - id) AS a FROM range(5000)"
    for statement in "CREATE TABLE t AS", "INSERT INTO kept", "INSERT OVERWRITE kept":
        assert "DIVIDE_BY_ZERO" in run(f"{statement} {failing}").stderr
    assert rows("TABLE kept") == ["1"]
    assert folders_in(warehouse) == ["kept"]


def test_a_running_server_sees_another_process_at_once(start_server, rows, warehouse):
    with start_server("--conf", f"spark.sql.warehouse.dir={warehouse}") as url:
        spark = connect(url)
        spark.sql("CREATE TABLE t AS SELECT 1 AS a")
        assert spark.table("t").collect() == [(1,)]
        rows("ALTER TABLE t ADD COLUMN b STRING DEFAULT 'old'; INSERT INTO t VALUES (2, 'new')")
        assert spark.sql("TABLE t ORDER BY a").collect() == [(1, "old"), (2, "new")]
        rows("DROP TABLE t")
        with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
            spark.table("t").collect()
        spark.stop()


def test_processes_that_write_at_once_lose_nothing(rows):
    def work(writer):
        rows(
            "CREATE TABLE IF NOT EXISTS log (writer INT, step INT) PARTITIONED BY (step);"
            + "".join(
                f"INSERT INTO log VALUES ({writer}, {step});"
                f"ALTER TABLE log SET TBLPROPERTIES (k{writer}_{step} = 1);"
                for step in range(5)
            )
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert rows("SELECT count(*), count(DISTINCT writer, step) FROM log") == ["20,20"]
    assert len(rows("SHOW TBLPROPERTIES log")) == 20


def test_one_of_the_processes_that_create_a_table_wins(rows, run):
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(run, (f"CREATE TABLE t AS SELECT {i} AS a" for i in range(4))))
    (winner,) = (i for i, done in enumerate(outcomes) if done.returncode == 0)
    assert sum("TABLE_OR_VIEW_ALREADY_EXISTS" in done.stderr for done in outcomes) == 3
    assert rows("TABLE t") == [str(winner)]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ("PRAGMA user_version = 2", "format version 2"),
        ("PRAGMA application_id = 7", "another program"),
        ("UPDATE objects SET definition = '{}' WHERE kind = 'table'", "damaged"),
    ],
)
def test_a_catalog_that_cannot_be_read_is_left_alone(rows, run, warehouse, change, complaint):
    rows("CREATE TABLE t AS SELECT 1 AS a")
    file = warehouse / CATALOG_FILE
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute(change)
    before = file.read_bytes()
    for statement in "TABLE t", "DROP TABLE t":
        assert complaint in run(statement).stderr
    assert file.read_bytes() == before and any((warehouse / "t").glob("*.parquet"))


def test_a_parameter_stays_text_in_a_stored_view(spark):
    text = "it's \\ \0 ${spark.sql.ansi.enabled}'; --"
    spark.sql("CREATE VIEW kept AS SELECT :s AS s, 1-:n AS n", args={"s": text, "n": -2})
    assert spark.table("kept").collect() == [(text, 3)]
