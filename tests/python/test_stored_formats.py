"""What a release stored, every later one opens.

tests/data/stored has a sample of each version of each format. A sample is never written again: if a
change breaks one, raise the format's version, go on reading the old one, and add a sample with
`python tests/python/test_stored_formats.py PROGRAM FOLDER`.
"""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

SAMPLES = Path(__file__).resolve().parents[1] / "data" / "stored"

# ---- The catalog

DEFINITIONS = """
CREATE DATABASE shop COMMENT 'all of it' WITH DBPROPERTIES (tier = 'gold');
CREATE TABLE shop.orders (
    id BIGINT COMMENT 'the key', code CHAR(3), name STRING COLLATE UTF8_LCASE,
    price DECIMAL(9, 2) DEFAULT 1.5, tags MAP<STRING, ARRAY<STRUCT<a: DATE>>>, city STRING)
  USING parquet PARTITIONED BY (city) COMMENT 'sold' TBLPROPERTIES (kept = 'yes');
INSERT INTO shop.orders (id, code, name, city) VALUES (1, 'a', 'Ann', 'Oslo'), (2, 'b', 'Bo', NULL);
ALTER TABLE shop.orders ADD COLUMN added INT DEFAULT 7;
ANALYZE TABLE shop.orders COMPUTE STATISTICS;
CREATE TABLE notes (a INT, b STRING) USING csv OPTIONS (sep = ';');
INSERT INTO notes VALUES (1, 'x,y');
CREATE TABLE dropped AS SELECT 1 AS a;
DROP TABLE dropped;
USE shop;
SET spark.sql.ansi.enabled = false;
CREATE VIEW ratios (ratio) AS SELECT 2 div (id - 1) FROM orders;
CREATE FUNCTION scaled(x INT, by INT DEFAULT 2) RETURNS INT RETURN x * by;
CREATE FUNCTION above(least INT) RETURNS TABLE (id BIGINT)
  RETURN SELECT id FROM orders WHERE id > least
"""

ANSWERS = {
    "SELECT concat(id, code, price, '/', added) FROM shop.orders WHERE name = 'ANN'": "1a  1.50/7",
    "SELECT id FROM shop.orders WHERE city IS NULL": "2",
    "SELECT length(b) FROM notes": "3",
    "SELECT count(ratio) FROM shop.ratios": "1",
    "SELECT shop.scaled(21)": "42",
    "SELECT * FROM shop.above(1)": "2",
}

DESCRIPTIONS = {
    "DESCRIBE DATABASE EXTENDED shop": ["all of it", "gold"],
    "DESCRIBE EXTENDED shop.orders": ["the key", "char(3)", "struct<a:date>", "sold", "2 rows"],
    "SHOW TBLPROPERTIES shop.orders": ["kept,yes"],
    "SHOW PARTITIONS shop.orders": ["city=Oslo"],
}


def run_sql(program, warehouse, statements):
    command = [program, "sql", "--format", "csv", "--conf", f"spark.sql.warehouse.dir={warehouse}"]
    return subprocess.run([*command, "-e", statements], capture_output=True, text=True, timeout=120)


@pytest.fixture(params=sorted(SAMPLES.glob("catalog-*")), ids=lambda path: path.name)
def warehouse(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "warehouse")


def test_a_catalog_opens_and_changes(program, warehouse):
    def output(statements):
        done = run_sql(program, warehouse, statements)
        assert done.returncode == 0, done.stderr
        return done.stdout

    for query, answer in ANSWERS.items():
        assert output(query).splitlines()[1:] == [answer]
    for command, parts in DESCRIPTIONS.items():
        shown = output(command)
        assert all(part in shown for part in parts), shown
    output("ALTER TABLE notes RENAME TO memos; INSERT INTO memos VALUES (2, 'z')")
    assert output("SELECT sum(a) FROM memos").splitlines()[1:] == ["3"]


def test_a_newer_catalog_is_refused(program, warehouse):
    file = warehouse / "_firesteel_catalog.sqlite"
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA user_version = 99")
    complaint = run_sql(program, warehouse, "TABLE notes").stderr
    assert "format version 99" in complaint and "newer release" in complaint


# ---- Checkpoints. Each has seen the first two files.

FILES = [range(150), range(150, 153), range(150, 161), [1000]]

# Stored keys and states are bytes, so these have each layout and each kind of state.
KEYS = """n % 2 = 0; tinyint(n % 2); smallint(n % 2); bigint(n % 2); float(n % 2); n % 2 / 3;
    decimal(n % 2); cast(n % 2 AS DECIMAL(30, 2)); repeat(n % 2, 20); array(n % 2, NULL);
    named_struct('a', nullif(n % 2, 0), 'b', date_from_unix_date(n % 2))"""

AGGREGATES = """count(*); count_if(n > 9); sum(n); sum(n / 2); sum(n * 1.5); sum(n * 1e20BD);
    avg(n); avg(n * 1.5); try_sum(n); try_avg(n); sum(make_dt_interval(n));
    string(avg(make_ym_interval(n)));
    min(n); max(n / 2); max(string(n)); min(array(n)); max_by(string(n), n); min_by(n, string(n));
    first(n); last(string(n)); bool_and(n < 999); bool_or(n = 7); bit_and(n); bit_or(n); bit_xor(n);
    collect_list(n); sort_array(collect_set(string(n))); listagg(string(n), '-'); mode(n, true);
    median(n); percentile(n, 0.25); percentile_approx(n, 0.5); approx_count_distinct(n);
    percentile_disc(0.5) WITHIN GROUP (ORDER BY n); size(histogram_numeric(n, 200));
    round(stddev(n), 6); round(skewness(n), 6); round(kurtosis(n), 6); round(corr(n, n % 7), 6);
    round(covar_pop(n, n % 7), 6); round(regr_slope(n, n % 7), 6); round(regr_r2(n, n % 7), 6);
    bitmap_count(bitmap_construct_agg(n)); hll_sketch_estimate(hll_sketch_agg(n));
    theta_sketch_estimate(theta_sketch_agg(n)); kll_sketch_get_n_bigint(kll_sketch_agg_bigint(n));
    count_min_sketch(n, 0.5d, 0.5d, 1); approx_top_k(n div 150, 1, 10)"""


def aggregate(numbers):
    def columns(prefix, texts):
        return [F.expr(text).alias(f"{prefix}{i}") for i, text in enumerate(texts.split(";"))]

    return numbers.groupBy(*columns("key", KEYS)).agg(*columns("value", AGGREGATES))


def summarize(numbers):
    """The first file gives just more values than wait in a summary's buffer."""
    many = numbers.selectExpr("explode(sequence(n, n + 333)) AS m")
    return many.selectExpr("approx_percentile(m, 0.4, 20)", "histogram_numeric(m, 3)")


TOTALS = {"aggregates": aggregate, "summaries": summarize}


def timed(numbers):
    return numbers.withColumn("t", F.timestamp_seconds("n")).withWatermark("t", "0 seconds")


def running_counts(numbers):
    def count(key, frames, state):
        import pandas

        total = (state.get[0] if state.exists else 0) + sum(len(frame) for frame in frames)
        state.update((total,))
        yield pandas.DataFrame({"total": [total]})

    groups = numbers.withColumn("parity", F.expr("n % 2")).groupBy("parity")
    return groups.applyInPandasWithState(count, "total INT", "total INT", "append", "NoTimeout")


def rate(numbers):
    return numbers.sparkSession.readStream.load(format="rate-micro-batch", rowsPerBatch=3)


# Each query, and the values of its last column from the other two files.
QUERIES = {
    "distinct": (lambda numbers: numbers.distinct(), [*range(153, 161), 1000]),
    "limit": (lambda numbers: numbers.limit(155), [150, 151]),
    "windows": (
        lambda numbers: timed(numbers).groupBy(F.window("t", "10 seconds")).count(),
        [1, 13],
    ),
    "sessions": (
        lambda numbers: (
            timed(numbers)
            .groupBy(F.expr("n >= 0 AS k"), F.session_window("t", "5 seconds"))
            .count()
        ),
        [164],
    ),
    "join": (
        lambda numbers: numbers.join(numbers.selectExpr("n AS m"), F.expr("n + 10 = m")),
        [*range(150, 161), 160],
    ),
    "groups": (running_counts, [81, 83, 84]),
    "uncommitted": (rate, [*range(3, 9)]),  # its second batch was planned, and no more
}


def read_files(spark, inbox, count):
    inbox.mkdir()
    for number, values in enumerate(FILES[:count]):
        (path := inbox / f"{number}.csv").write_text("".join(f"{n}\n" for n in values))
        os.utime(path, (1_700_000_000 + number,) * 2)
    return spark.readStream.load(
        str(inbox), "csv", "n INT", maxFilesPerTrigger=1, fileNameOnly=True
    )


def run(frame, checkpoint, **arguments):
    writer = frame.writeStream.trigger(availableNow=True)
    writer.start(checkpointLocation=str(checkpoint), **arguments).awaitTermination()


@pytest.fixture(params=sorted(SAMPLES.glob("checkpoints-*")), ids=lambda path: path.name)
def checkpoints(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "checkpoints")


@pytest.fixture
def numbers(spark, tmp_path):
    return read_files(spark, tmp_path / "inbox", len(FILES))


@pytest.mark.parametrize("name", QUERIES)
def test_a_stream_goes_on_from_its_checkpoint(spark, numbers, checkpoints, tmp_path, name):
    query, expected = QUERIES[name]
    run(query(numbers), checkpoints / name, format="delta", path=str(tmp_path / "output"))
    rows = spark.read.load(str(tmp_path / "output"), "delta").collect()
    assert sorted(row[-1] for row in rows) == expected


@pytest.mark.parametrize("name", TOTALS)
def test_each_aggregate_goes_on_from_its_state(spark, numbers, checkpoints, name):
    total = TOTALS[name]
    run(total(numbers), checkpoints / name, format="memory", queryName=name, outputMode="complete")
    assert len(list((checkpoints / name / "commits").iterdir())) == len(FILES)
    at_once = spark.sql("SELECT explode(?) AS n", [[n for values in FILES for n in values]])
    assert sorted(spark.table(name).collect()) == sorted(total(at_once).collect())


def test_a_sketch_does_not_go_on_with_another_seed(spark, tmp_path):
    def sketch(file_count, seed):
        numbers = read_files(spark, tmp_path / str(seed), file_count)
        total = numbers.selectExpr(f"count_min_sketch(n, 0.5d, 0.5d, {seed})")
        run(total, tmp_path / "checkpoint", format="noop", outputMode="complete")

    sketch(1, seed=1)
    with pytest.raises(PySparkException, match="other parameters"):
        sketch(2, seed=2)


def test_a_newer_checkpoint_is_refused(numbers, checkpoints):
    file = checkpoints / "limit" / "metadata"
    file.write_bytes(b"Firesteel checkpoint v99\n" + file.read_bytes().partition(b"\n")[2])
    with pytest.raises(PySparkException, match=r"format version 99.*newer release"):
        run(numbers.limit(155), checkpoints / "limit", format="noop")


def test_no_key_is_stored_whose_bytes_depend_on_unicode(numbers, tmp_path):
    names = numbers.selectExpr("string(n) COLLATE UNICODE AS name")
    for frame in names.distinct(), names.groupBy("name").count():
        with pytest.raises(PySparkException, match="BINARY_INEQUALITY"):
            run(frame, tmp_path / "checkpoint", format="noop", outputMode="update")


# ---- Writing new samples


def write_checkpoints(spark, folder):
    with tempfile.TemporaryDirectory() as scratch:
        numbers = read_files(spark, Path(scratch) / "inbox", 2)
        for name, (query, _) in QUERIES.items():
            run(query(numbers), folder / name, format="noop")
        for name, total in TOTALS.items():
            run(total(numbers), folder / name, format="noop", outputMode="complete")
        run(rate(numbers), folder / "uncommitted", format="noop")
        (folder / "uncommitted" / "commits" / "1").unlink()


if __name__ == "__main__":
    import firesteel

    os.environ["FIRESTEEL_BINARY"], samples = sys.argv[1], Path(sys.argv[2]).resolve()
    samples.mkdir()
    defined = run_sql(sys.argv[1], samples / "catalog", DEFINITIONS)
    assert defined.returncode == 0, defined.stderr
    write_checkpoints(firesteel.session(), samples / "checkpoints")
