"""What docs/limits.md says works, works; and what is past a limit is refused by name."""

import resource
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from pyspark.sql.connect import functions as F

HOSTILE = 100_000


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


@pytest.fixture(scope="module")
def server_url(start_server):
    with start_server("--memory-limit=1g", preexec_fn=few_descriptors) as url:
        yield url


def answer(spark, sql, **arguments):
    return spark.sql(sql, arguments or None).collect()[0][0]


def test_a_long_in_list(spark):
    numbers = ",".join(map(str, range(0, 300_000, 3)))
    assert answer(spark, f"SELECT count(*) FROM range(1000) WHERE id IN ({numbers})") == 334


def test_a_wide_union(spark):
    parts = " UNION ALL ".join(f"SELECT id + {n} AS n FROM range(2)" for n in range(1000))
    assert answer(spark, f"SELECT sum(n) FROM ({parts})") == 1000**2


def test_many_columns(spark, tmp_path):
    spark.range(2).selectExpr(*(f"id + {n} AS c{n}" for n in range(5000))).write.parquet(
        f"{tmp_path}/wide"
    )
    table = spark.read.parquet(f"{tmp_path}/wide").distinct().sort("c4999").toArrow()
    assert [column[1].as_py() for column in table.columns] == list(range(1, 5001))


def test_many_files_in_many_partitions(spark, tmp_path):
    rows = spark.range(5000).withColumn("part", F.col("id") % 500)
    rows.write.option("maxRecordsPerFile", 1).partitionBy("part").parquet(f"{tmp_path}/t")
    assert len(list(tmp_path.glob("t/part=*/*.parquet"))) == 5000
    read = spark.read.parquet(f"{tmp_path}/t")
    assert read.where("part = id % 500").agg(F.sum("id")).first()[0] == sum(range(5000))


def test_more_partitions_than_descriptors(spark, tmp_path):
    rows = spark.range(6000).withColumn("part", F.col("id") % 1500)
    rows.write.partitionBy("part").csv(f"{tmp_path}/t")
    assert spark.read.csv(f"{tmp_path}/t").where("part = _c0 % 1500").count() == 6000


NESTINGS = {
    "parentheses": ("SELECT ", "(", "1", ")"),
    "subqueries": ("", "SELECT * FROM (", "SELECT 1", ")"),
    "queries": ("", "(", "SELECT 1", ")"),
    "calls": ("SELECT ", "abs(", "1", ")"),
    "brackets": ("SELECT ", "array(0, 1)[", "1", "]"),
    "cases": ("SELECT ", "CASE WHEN true THEN ", "1", " END"),
    "signs": ("SELECT ", "- ", "1", ""),
    "sums": ("SELECT ", "", "1", " + 0"),
    "types": ("SELECT sign(length(typeof(NULL::", "ARRAY<", "INT", " >", ")))"),
    "blocks": ("", "BEGIN ", "SELECT 1;", " END;"),
}


def nested(kind, depth):
    start, before, middle, after, *end = NESTINGS[kind]
    return start + before * depth + middle + after * depth + "".join(end)


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_of_sql(spark, kind):
    assert answer(spark, nested(kind, 200)) == 1
    with pytest.raises(PySparkException, match="FAILED_TO_PARSE_TOO_COMPLEX"):
        answer(spark, nested(kind, HOSTILE))


@pytest.mark.parametrize(
    ("expression", "before", "after"),
    [
        ("schema_of_json(:text)", "[", "]"),
        ("parse_json(:text)", '{"a":', "}"),
        ("from_json(:text, 'a STRING', map('mode', 'FAILFAST')).a", '{"a":', "}"),
        ("from_xml(:text, 'b INT', map('mode', 'FAILFAST'))", "<a>", "</a>"),
        ("xpath_string('<a/>', :text)", "(", ")"),
        ("'1' RLIKE :text", "(", ")"),
    ],
)
def test_nesting_of_values(spark, expression, before, after):
    sql = f"SELECT length(string({expression})) + 1"
    assert answer(spark, sql, text=before * 30 + "1" + after * 30)
    with pytest.raises(PySparkException, match="(?i)nest|deep|too long|MALFORMED_RECORD"):
        answer(spark, sql, text=before * HOSTILE + "1" + after * HOSTILE)


def test_nesting_of_a_parquet_schema(spark, tmp_path):
    column = pa.array([1])
    for _ in range(251):
        column = pa.StructArray.from_arrays([column], ["a"])
    pq.write_table(pa.table({"a": column}), tmp_path / "deep.parquet", store_schema=False)
    with pytest.raises(PySparkException, match="(?i)nest|deep"):
        spark.read.parquet(str(tmp_path)).count()


def test_columns_of_a_csv_file(spark, tmp_path):
    (tmp_path / "wide.csv").write_text("," * 20480 + "\n")
    with pytest.raises(PySparkException, match="maxColumns"):
        spark.read.csv(str(tmp_path)).count()


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT repeat('ab', 2000000000)", "2 GiB"),
        ("SELECT sequence(1, 2147483647)", "COLLECTION_SIZE_LIMIT_EXCEEDED"),
        ("SELECT array_repeat(1L, 2000000000)", "UNABLE_TO_ACQUIRE_MEMORY"),
        (
            f"SELECT 1 FROM range(1) GROUP BY CUBE({', '.join(f'id + {n}' for n in range(17))})",
            "65",
        ),
        ("SELECT repeat('a', 60) || '!' RLIKE '^(a|aa)+$'", "(?i)regular expression"),
    ],
    ids=["string", "sequence", "array", "grouping sets", "backtracking"],
)
def test_a_size_past_its_limit(spark, sql, cause):
    with pytest.raises(PySparkException, match=cause):
        answer(spark, sql)
    assert answer(spark, "SELECT 1") == 1


def test_a_small_file_that_would_grow_past_the_memory(tmp_path, program):
    pq.write_table(pa.table({"a": ["x" * 80_000_000]}), tmp_path / "a.parquet", compression="zstd")
    with pa.output_stream(tmp_path / "a.txt.gz") as text:
        text.write(b"x" * 80_000_000)
    for table in f"parquet.`{tmp_path}/a.parquet`", f"text.`{tmp_path}/a.txt.gz`":
        sql = f"SELECT hash(*) FROM {table}"
        ended = subprocess.run(
            [program, "sql", "--memory-limit=64m", "-e", sql], capture_output=True
        )
        assert ended.returncode == 1
        assert b"memory limit" in ended.stderr


def test_an_approximate_percentile_does_not_keep_its_values(program):
    sql = "SELECT approx_percentile(id, 0.5, 100) FROM range(5000000)"
    command = [program, "sql", "--threads=2", "--memory-limit=32m", "--format=csv", "-e", sql]
    assert abs(int(subprocess.check_output(command).split()[-1]) - 2_500_000) <= 50_000
