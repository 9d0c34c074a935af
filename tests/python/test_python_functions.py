"""Python functions of every kind. Each test passes on Apache Spark 4.1.2 too."""

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from http import HTTPStatus

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from frames import rows
from pyspark import TaskContext
from pyspark.errors import AnalysisException, PySparkException, PythonException
from pyspark.sql import Row, Window
from pyspark.sql import functions as F

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def sales(spark):
    return spark.sql(
        "SELECT * FROM VALUES ('b', 1, 4d), ('a', 2, 1d), (NULL, 3, 9d), ('a', 4, 2d), "
        "('b', 5, NULL) AS t(k, n, v)"
    )


# ---- One row at a time

SEEN = {
    "1y": "1",
    "CAST(NULL AS INT)": "None",
    "1.5f": "1.5",
    "true": "True",
    "1.50": "Decimal('1.50')",
    "'fjäril'": "'fjäril'",
    "X'01'": r"b'\x01'",
    "DATE'2020-01-02'": "datetime.date(2020, 1, 2)",
    "TIMESTAMP_NTZ'2020-01-02 03:04:05'": "datetime.datetime(2020, 1, 2, 3, 4, 5)",
    "INTERVAL '1' HOUR": "datetime.timedelta(seconds=3600)",
    "array(array(1, NULL), NULL)": "[[1, None], None]",
    "map('a', DATE'2020-01-02')": "{'a': datetime.date(2020, 1, 2)}",
    "named_struct('a', 1, 'b', array('x'))": "Row(a=1, b=['x'])",
}


@pytest.mark.parametrize("arrow", [False, True])
def test_arguments_become_python_values(spark, arrow):
    show = F.udf(repr, useArrow=arrow)
    assert rows(spark.range(1).select(*(show(F.expr(sql)) for sql in SEEN))) == [(*SEEN.values(),)]


RETURNED = [
    (300, "tinyint", 44),
    (2**31, "int", -(2**31)),
    (2**70, "bigint", None),
    (1.0, "int", None),
    (True, "int", None),
    ("1", "int", None),
    (1, "double", None),
    (0.1, "float", 0.10000000149011612),
    (1, "boolean", None),
    (12, "string", "12"),
    (True, "string", "true"),
    (1e10, "string", "1.0E10"),
    ([1, None, "a"], "string", "[1, null, a]"),
    ({"a": 1.5}, "string", "{a=1.5}"),
    ("é", "binary", "é".encode()),
    (Decimal("1.005"), "decimal(4,2)", Decimal("1.01")),
    (1, "decimal(4,2)", None),
    (Decimal("NaN"), "decimal(4,2)", None),
    (dt.datetime(2020, 1, 2, 3), "date", dt.date(2020, 1, 2)),
    (dt.datetime(2020, 1, 2, 3), "timestamp_ntz", dt.datetime(2020, 1, 2, 3)),
    (dt.timedelta(days=1), "interval day to second", dt.timedelta(days=1)),
    ((1, "x"), "array<int>", [1, None]),
    ("ab", "array<string>", None),
    (b"a\xff", "array<int>", [97, -1]),
    ({"a": [1], "b": None}, "map<string,array<int>>", {"a": [1], "b": None}),
    ({"b": "x"}, "a int, b string", Row(a=None, b="x")),
    ([1, 2], "a int, b string", Row(a=1, b="2")),
    (None, "a int, b array<int>", None),
]


def test_results_of_the_wrong_type_are_converted_or_become_null(spark):
    calls = [F.udf(lambda value=value: value, kind)() for value, kind, _ in RETURNED]
    assert rows(spark.range(1).select(*calls)) == [tuple(want for _, _, want in RETURNED)]


@pytest.mark.parametrize(
    ("value", "kind"),
    [(range(2), "array<int>"), (HTTPStatus.OK, "int"), (pd.Series([1]).sum(), "long")],
)
def test_results_that_spark_cannot_unpickle_are_refused(spark, value, kind):
    with pytest.raises(PySparkException, match="pickle"):
        spark.range(1).select(F.udf(lambda: value, kind)()).collect()


def test_arrow_optimized_results_are_cast(spark):
    cases = [("1", "int"), (1, "double"), (True, "string")]
    calls = [F.udf(lambda value=value: value, kind, useArrow=True)() for value, kind in cases]
    assert rows(spark.range(1).select(*calls)) == [(1, 1.0, "true")]


def test_calls_stand_wherever_expressions_do(spark):
    half = F.udf(lambda n: n // 2, "bigint")
    numbers = spark.range(6)
    assert numbers.select(half(half("id") + 1)).columns == ["<lambda>((<lambda>(id) + 1))"]
    assert rows(numbers.select(half(half("id") + 1))) == [(0,), (0,), (1,), (1,), (1,), (1,)]
    assert rows(numbers.where(half("id") == 2)) == [(4,), (5,)]
    assert rows(numbers.orderBy(-half("id"), "id").limit(3)) == [(4,), (5,), (2,)]
    grouped = numbers.groupBy(half("id").alias("k")).agg(half(F.sum(half("id") + 2)))
    assert rows(grouped.orderBy("k")) == [(0, 2), (1, 3), (2, 4)]
    other = spark.range(2).toDF("n")
    assert sorted(rows(numbers.join(other, half("id") == F.col("n") + 1).select("id"))) == [
        (n,) for n in (2, 3, 4, 5)
    ]
    both = F.udf(lambda a, b: a - b == 5, "boolean")
    assert rows(numbers.join(other, both("id", "n"))) == [(5, 0)]


@pytest.mark.parametrize("arrow", [False, True])
def test_a_result_goes_to_the_next_function_unconverted(spark, arrow):
    more, twice = F.udf(lambda n: n + 1, useArrow=arrow), F.udf(lambda n: n * 2, useArrow=arrow)
    one = spark.range(1, 2)
    assert rows(one.select(twice(more("id")), twice(twice(more("id"))))) == [("4", "8")]
    stepwise = one.withColumn("a", more("id")).withColumn("b", twice("a"))
    assert rows(stepwise.withColumn("c", more("b"))) == [(1, "2", "4", "5")]
    assert rows(stepwise.where("b = '4'")) == rows(stepwise.where("a = '2'")) == [(1, "2", "4")]
    also_read = one.withColumn("a", more("id")).withColumn("z", F.length("a"))
    assert rows(also_read.withColumn("b", twice("a"))) == [(1, "2", 1, "4")]
    other_kind = F.udf(lambda n: n * 2, useArrow=not arrow)
    assert rows(one.select(other_kind(more("id")), twice(n=more("id")))) == [("22", "22")]


def test_a_function_that_changes_its_argument_affects_no_other(spark):
    def add_in_place(series):
        series += 1
        return series

    first, add = F.pandas_udf(lambda s: s * 2, "long"), F.pandas_udf(add_in_place, "long")
    frame = spark.range(1, 2).select(first("id"), add(first("id")), add(add(first("id"))))
    assert rows(frame) == [(2, 3, 4)]


def test_a_function_may_fill_one_object_for_every_row(spark):
    shared = {}
    fill = F.udf(lambda n: shared.update(a=n) or shared, "a long")
    assert rows(spark.range(0, 2, 1, 1).select(fill("id"))) == [((0,),), ((1,),)]


def test_a_function_sees_only_rows_that_pass_the_other_filters(spark):
    inverse = F.udf(lambda n: 6 // n, "bigint")
    assert rows(spark.range(4).where((inverse("id") > 2) & (F.col("id") > 0))) == [(1,), (2,)]


@pytest.mark.parametrize(("how", "condition"), [("inner", "n <= id"), ("semi", "n = id")])
def test_a_function_below_a_join_sees_no_null_key(spark, how, condition):
    large = F.udf(lambda n: n > 1, "boolean")
    keys = spark.range(100).selectExpr("CAST(nullif(id, 0) AS INT) n")
    joined = keys.join(spark.range(3), F.expr(condition), how)
    assert rows(joined.where(large("n")).select("n")) == [(2,)]


def test_registered_functions_and_named_arguments(spark):
    spark.udf.register("minus", lambda a, b=1: a - b, "int")
    frame = spark.sql("SELECT minus(5), MINUS(b => 2, a => 9) x, minus(4, b => 4) y")
    assert (frame.columns[0], rows(frame)) == ("minus(5)", [(4, 7, 0)])
    grouped = "SELECT minus(id % 2) k, count(*) FROM range(5) GROUP BY minus(id % 2) ORDER BY k"
    assert rows(spark.sql(grouped)) == [(-1, 3), (0, 2)]
    with pytest.raises(AnalysisException, match="UNEXPECTED_POSITIONAL_ARGUMENT"):
        spark.sql("SELECT minus(a => 1, 2)").collect()


def test_a_nondeterministic_function_is_called_once_for_each_row(spark):
    @F.udf("string")
    def draw():
        import uuid

        return uuid.uuid4().hex

    frame = spark.range(50).select(draw.asNondeterministic()().alias("a")).selectExpr("a", "a b")
    drawn = rows(frame)
    assert len(set(drawn)) == 50 and all(a == b for a, b in drawn)


def test_an_exception_comes_with_its_traceback(spark):
    def fail(n):
        raise KeyError(f"no {n}")

    with pytest.raises(PythonException, match=r"(?s)Traceback.*in fail.*KeyError: 'no 0'"):
        spark.range(1).select(F.udf(fail)("id")).collect()
    with pytest.raises(PythonException, match="STOP_ITERATION_OCCURRED"):
        spark.range(1).select(F.udf(lambda n: next(iter([])))("id")).collect()


# ---- A batch at a time


def test_pandas_and_arrow_functions(spark):
    @F.pandas_udf("first string, n double")
    def split(s: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"n": s["n"] / 2, "first": s["k"].str.upper()})

    @F.arrow_udf("int")
    def length(s: pa.Array) -> pa.Array:
        return pc.utf8_length(s).cast(pa.int64())

    kind = F.pandas_udf(lambda s: pd.Series([str(s.dtype)] * len(s)), "string")
    frame = sales(spark).where("n < 4").select(split(F.struct("k", "n")), length("k"), kind("n"))
    assert rows(frame) == [
        (("B", 0.5), 1, "int32"),
        (("A", 1.0), 1, "int32"),
        ((None, 1.5), None, "int32"),
    ]


def test_series_are_named_for_their_places(spark):
    second = F.pandas_udf(lambda a, b: pd.concat([a, b], axis=1)["_1"], "long")
    assert rows(spark.range(1).select(second("id", F.col("id") + 1))) == [(1,)]


def test_pandas_timestamps_are_in_the_sessions_zone(spark):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    hour = F.pandas_udf(lambda s: s.dt.hour, "int")
    same = F.pandas_udf(lambda s: s, "timestamp")
    frame = spark.sql("SELECT timestamp_seconds(0) t").select(hour("t"), same("t").cast("long"))
    assert rows(frame) == [(9, 0)]


def test_batches_have_the_size_that_is_set(spark):
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 3000)
    size = F.pandas_udf(lambda s: s * 0 + len(s), "long")
    frame = spark.range(0, 7000, 1, 1).groupBy(size("id").alias("size")).count()
    assert sorted(rows(frame)) == [(1000, 1000), (3000, 6000)]


@pytest.mark.parametrize(
    ("function", "problem"),
    [(lambda s: s[:1], "SCHEMA_MISMATCH_FOR_PANDAS_UDF"), (lambda s: s / 2, "Failed to convert")],
)
def test_wrong_pandas_results_are_refused(spark, function, problem):
    with pytest.raises(PythonException, match=problem):
        spark.range(0, 4, 1, 1).select(F.pandas_udf(function, "long")("id")).collect()


def test_an_iterator_function_may_read_ahead(spark):
    @F.pandas_udf("long")
    def from_end(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        whole = pd.concat(list(batches))
        yield whole.max() - whole

    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 2)
    frame = spark.range(0, 6, 1, 2).select("id", from_end("id"))
    assert rows(frame) == [(0, 2), (1, 1), (2, 0), (3, 2), (4, 1), (5, 0)]


# ---- Groups and partitions


def test_aggregates_over_groups_and_windows(spark):
    @F.pandas_udf("double")
    def weighted(v: pd.Series, n: pd.Series) -> float:
        return (v * n).sum()

    @F.arrow_udf("long")
    def total(n: pa.Array) -> int:
        return pc.sum(n).as_py()

    frame = sales(spark)
    assert rows(frame.groupBy("k").agg(weighted("v", "n")).orderBy("k")) == [
        (None, 27.0),
        ("a", 10.0),
        ("b", 4.0),
    ]
    assert rows(frame.select(total("n"))) == [(15,)]
    assert rows(frame.where("n < 0").select(total("n"))) == []
    whole, moving = Window.partitionBy("k"), Window.orderBy("n").rowsBetween(-1, 0)
    windowed = frame.select("n", total("n").over(whole), total("n").over(moving)).orderBy("n")
    assert rows(windowed) == [(1, 6, 1), (2, 6, 3), (3, 3, 5), (4, 6, 7), (5, 6, 9)]


def test_functions_of_groups(spark):
    def describe(key, frame):
        return pd.DataFrame([(key[0], list(frame["n"]), ",".join(frame.columns))])

    def first(table):
        return table.slice(0, 1).select(["n", "k"])

    grouped = sales(spark).groupBy("k")
    described = grouped.applyInPandas(describe, "k string, ns array<int>, names string")
    assert rows(described) == [(None, [3], "k,n,v"), ("a", [2, 4], "k,n,v"), ("b", [1, 5], "k,n,v")]
    assert rows(grouped.applyInArrow(first, "k string, n int")) == [(None, 3), ("a", 2), ("b", 1)]
    assert rows(sales(spark).where("n < 0").groupBy().applyInPandas(describe, "k string")) == []
    with pytest.raises(PythonException, match="RESULT_COLUMN_NAMES_MISMATCH"):
        grouped.applyInPandas(lambda frame: frame, "k string").collect()
    with pytest.raises(PythonException, match="RESULT_COLUMN_TYPES_MISMATCH"):
        grouped.applyInArrow(first, "k string, n long").collect()


def test_cogroups(spark):
    def sizes(key, left, right):
        return pd.DataFrame([(key[0], len(left), len(right))])

    other = spark.sql("SELECT * FROM VALUES ('a'), ('c'), (NULL) AS t(name)")
    both = sales(spark).groupBy("k").cogroup(other.groupBy("name"))
    frame = both.applyInPandas(sizes, "k string, l int, r int")
    assert rows(frame) == [(None, 1, 1), ("a", 2, 1), ("b", 2, 0), ("c", 0, 1)]


def test_a_map_function_is_called_once_for_each_partition(spark):
    def count(frames):
        total = sum(len(frame) for frame in frames)
        yield pd.DataFrame({"part": [TaskContext.get().partitionId()], "n": [total]})

    frame = spark.range(0, 30000, 1, 3).where("id < 15000").mapInPandas(count, "part int, n int")
    assert rows(frame) == [(0, 10000), (1, 5000), (2, 0)]
    assert rows(frame.where("1 = 0")) == []
    doubled = sales(spark).mapInArrow(
        lambda all: (b.take([0, 0]) for b in all), sales(spark).schema
    )
    assert rows(doubled)[:2] == [("b", 1, 4.0)] * 2
    with pytest.raises(PySparkException):
        spark.range(1).mapInArrow(lambda batches: batches, "id string").collect()


def test_foreach_runs_for_every_row(spark, tmp_path):
    def note(row):
        with (tmp_path / "rows").open("a") as file:
            file.write(row.k)

    def note_partition(partition):
        (tmp_path / f"{TaskContext.get().partitionId()}").write_text(f"{len(list(partition))}")

    spark.range(5).selectExpr("'x' k").foreach(note)
    spark.range(0, 5, 1, 2).foreachPartition(note_partition)
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert written == {"rows": "xxxxx", "0": "2", "1": "3"}
