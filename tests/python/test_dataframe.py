"""The DataFrame API. Every expected value is what Apache Spark gives."""

import datetime as dt
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from frames import rows
from pyspark import errors
from pyspark.sql import Row
from pyspark.sql import functions as F
from pyspark.sql import types as T


@pytest.fixture
def pets(spark):
    rows = [(1, "Rex", "dog", 30.5), (2, "Tom", "cat", 4.0), (3, "Fly", "dog", None)]
    return spark.createDataFrame(rows, "id int, name string, kind string, weight double")


@pytest.fixture
def sounds(spark):
    return spark.createDataFrame([("dog", "woof"), ("cow", "moo")], ["kind", "sound"])


def any_order(frame):
    return sorted(rows(frame), key=repr)


# ---- Data in and out

VALUES = {
    "boolean": True,
    "tinyint": -128,
    "smallint": 32767,
    "int": -5,
    "bigint": 2**62,
    "float": 1.5,
    "double": float("inf"),
    "decimal(5,2)": Decimal("-123.45"),
    "decimal(38,1)": Decimal("1234567890123456789012345.6"),
    "string": "a string that is not short, på svenska",
    "binary": b"\0\xff",
    "date": dt.date(1969, 12, 31),
    "timestamp": dt.datetime(2024, 2, 29, 1, 2, 3, 4),
    "timestamp_ntz": dt.datetime(1900, 1, 1),
    "interval day to second": dt.timedelta(days=-1, microseconds=1),
    "void": None,
    "array<array<string>>": [["a", None], None, []],
    "map<string,array<boolean>>": {"a": [True, None, False], "b": None},
    "struct<a:int,b:struct<c:string>>": Row(a=None, b=Row(c="x")),
}


def test_every_type_makes_the_round_trip(spark):
    schema = T.StructType.fromDDL(", ".join(f"c{i} {name}" for i, name in enumerate(VALUES)))
    data = [tuple(VALUES.values()), (None,) * len(VALUES), tuple(VALUES.values())] * 5
    frame = spark.createDataFrame(data, schema)
    assert frame.select("*").schema == schema
    assert rows(frame) == data
    frame.toArrow().validate(full=True)


def test_nullability_and_metadata_are_kept(spark):
    schema = T.StructType().add("a", T.ArrayType(T.IntegerType(), False), False, {"unit": "m²"})
    assert spark.createDataFrame([([1],)], schema).select("*").schema == schema


def test_no_rows_and_no_columns(spark):
    assert rows(spark.createDataFrame([], "a: int, b: array<string>")) == []
    assert rows(spark.range(2).select()) == [(), ()]
    assert spark.range(0).isEmpty() and not spark.range(1).isEmpty()


def test_a_large_frame_is_uploaded_in_chunks(spark):
    table = pa.table({"n": range(100_000), "text": [f"row number {n}" for n in range(100_000)]})
    assert spark.createDataFrame(table).toArrow().equals(table)


def test_pandas(spark):
    frame = pd.DataFrame({"n": [1, 2], "x": [0.5, 1.5], "s": ["a", "b"]})
    pd.testing.assert_frame_equal(spark.createDataFrame(frame).toPandas(), frame)


def test_large_strings(spark, pets):
    spark.conf.set("spark.sql.execution.arrow.useLargeVarTypes", True)
    assert rows(pets.select("name")) == [("Rex",), ("Tom",), ("Fly",)]


def test_a_long_result_keeps_its_order(spark):
    column = spark.range(1_000_000).toArrow()["id"]
    assert column.equals(pa.chunked_array([range(1_000_000)]))
    assert next(spark.range(10**6).toLocalIterator()).id == 0


def test_a_batch_that_is_too_large_for_one_message(spark):
    texts = spark.range(2000).select(F.lit("x" * 70_000).alias("text")).toArrow()["text"]
    assert (len(texts), texts.unique().to_pylist()) == (2000, ["x" * 70_000])


def test_literals(spark):
    values = [None, True, 1, 2**40, 0.5, Decimal("1.5"), "a\0b", b"b", dt.date(2020, 1, 2)]
    values += [dt.datetime(2020, 1, 2, 3, 4), dt.timedelta(hours=1)]
    frame = spark.range(1).select(*[F.lit(v).alias("v") for v in values])
    assert rows(frame) == [tuple(values)]
    assert [kind for _, kind in frame.dtypes] == [
        *["void", "boolean", "int", "bigint", "double", "decimal(10,1)", "string", "binary"],
        *["date", "timestamp", "interval day to second"],
    ]


# ---- Transformations


def test_operators_and_their_names(pets):
    a = pets.id
    frame = pets.filter(a == 2).select(
        *[a + 1, -a, a % 2, a / 4, a != 2, ~(a > 1) | (a <= 2), a.eqNullSafe(None)],
        *[a.isin(1, 2), a.between(3, 4), a.isNull(), a.cast("string"), F.expr("id * 3 AS x")],
        F.when(a < 2, "low").when(a < 3, "mid").otherwise("high"),
    )
    assert rows(frame) == [(3, -2, 0, 0.5, False, True, False, True, False, False, "2", 6, "mid")]
    assert frame.columns == [
        *["(id + 1)", "negative(id)", "(id % 2)", "(id / 4)", "(NOT (id = 2))"],
        *["((NOT (id > 1)) OR (id <= 2))", "(id <=> NULL)", "(id IN (1, 2))"],
        *["((id >= 3) AND (id <= 4))", "(id IS NULL)", "id", "x"],
        "CASE WHEN (id < 2) THEN low WHEN (id < 3) THEN mid ELSE high END",
    ]


def test_changing_columns(pets):
    frame = pets.withColumn("id", pets.id * 10).withColumn("new", F.lit(0))
    frame = frame.withColumnRenamed("name", "pet").drop("kind", pets.weight, "absent")
    assert frame.first().asDict() == {"id": 10, "pet": "Rex", "new": 0}
    assert frame.toDF("a", "b", "c").alias("t").select("t.*").columns == ["a", "b", "c"]
    assert pets.select(pets.colRegex("`.*d`")).columns == ["id", "kind"]
    assert rows(pets.to(T.StructType.fromDDL("name string, id long")).limit(1)) == [("Rex", 1)]


def test_a_long_chain(spark):
    frame = spark.range(1)
    for _ in range(300):
        frame = frame.withColumn("id", F.col("id") + 1)
    assert rows(frame) == [(300,)]


@pytest.mark.parametrize(
    ("how", "kinds"),
    [
        ("inner", ["dog", "dog"]),
        ("left", ["cat", "dog", "dog"]),
        ("right", ["cow", "dog", "dog"]),
        ("full", ["cat", "cow", "dog", "dog"]),
        ("semi", ["dog", "dog"]),
        ("anti", ["cat"]),
    ],
)
def test_joins(pets, sounds, how, kinds):
    assert sorted(row.kind for row in pets.join(sounds, "kind", how).collect()) == kinds


def test_columns_know_their_frame(pets, sounds):
    joined = pets.join(F.broadcast(sounds), pets.kind != sounds.kind).filter(pets.id == 1)
    assert rows(joined.select(pets.kind, sounds["*"])) == [("dog", "cow", "moo")]
    assert pets.crossJoin(sounds).count() == 6
    with pytest.raises(errors.AnalysisException, match="AMBIGUOUS_COLUMN_REFERENCE"):
        pets.join(pets, pets.id == pets.weight).collect()


def test_grouping(pets):
    frame = pets.groupBy(pets.kind.alias("k")).agg(F.count("*"), F.countDistinct("weight"))
    assert frame.columns == ["k", "count(1)", "count(DISTINCT weight)"]
    assert any_order(frame) == [("cat", 1, 1), ("dog", 2, 1)]
    assert rows(pets.agg(F.sum("weight"))) == [(34.5,)]
    totals = [("cat", 1), ("dog", 2), (None, 3)]
    assert any_order(pets.rollup("kind").count()) == totals
    assert any_order(pets.groupingSets([["kind"], []], "kind").count()) == totals


def test_reshaping(pets):
    assert rows(pets.groupBy().pivot("kind", ["cat", "dog"]).sum("id")) == [(2, 4)]
    melted = pets.limit(1).unpivot("id", ["name", "kind"], "key", "value")
    assert rows(melted) == [(1, "name", "Rex"), (1, "kind", "dog")]


def test_order_and_slices(pets):
    heaviest = pets.orderBy(pets.weight.desc_nulls_first()).select("id")
    assert rows(heaviest) == [(3,), (1,), (2,)]
    assert rows(heaviest.offset(1).limit(1)) == [(1,)]
    assert heaviest.tail(1) == [Row(id=2)]


def test_sets(pets, sounds):
    a, b = pets.select("kind"), sounds.select("kind")
    assert a.union(b).count() == 5
    assert any_order(a.union(b).distinct()) == [("cat",), ("cow",), ("dog",)]
    assert any_order(a.intersect(b)) == [("dog",)]
    assert any_order(a.exceptAll(b)) == [("cat",), ("dog",)]
    assert rows(a.limit(0).unionByName(sounds.select("sound", "kind"), True)) == rows(sounds)
    assert pets.dropDuplicates(["kind"]).count() == 2


def test_repartitioning_keeps_the_rows(pets):
    assert any_order(pets.repartition(3).repartition("kind").coalesce(1)) == rows(pets)


def test_subqueries(pets, sounds):
    assert rows(pets.filter(pets.id == pets.agg(F.max("id")).scalar()).select("id")) == [(3,)]
    assert pets.filter(pets.kind.isin(sounds.select("kind"))).count() == 2


# ---- SQL and views


def test_sql_with_arguments_and_frames(spark, pets):
    assert rows(spark.sql("SELECT :a + 1", {"a": 1})) == [(2,)]
    assert rows(spark.sql("SELECT ?, ?", ["it's", None])) == [("it's", None)]
    assert rows(spark.sql("SELECT max(id) FROM {pets}", pets=pets)) == [(3,)]


def test_a_command_runs_at_once_and_only_once(spark):
    result = spark.sql("SET my.key = first")
    assert spark.conf.get("my.key") == "first"
    spark.conf.set("my.key", "second")
    assert rows(result) == [("my.key", "first")]
    assert spark.conf.get("my.key") == "second"


def test_temporary_views(spark, pets):
    pets.createTempView("v")
    frame = spark.sql("SELECT count(*) FROM v")
    with pytest.raises(errors.AnalysisException, match="TEMP_TABLE_OR_VIEW_ALREADY_EXISTS"):
        pets.createTempView("v")
    pets.limit(1).createOrReplaceTempView("v")
    assert rows(frame) == [(1,)]
    assert [spark.catalog.dropTempView("v") for _ in range(2)] == [True, False]


def test_global_views(spark, pets):
    pets.createGlobalTempView("shared_pets")
    assert spark.table("global_temp.shared_pets").count() == 3
    assert [spark.catalog.dropGlobalTempView("shared_pets") for _ in range(2)] == [True, False]


def test_reading_parquet(spark, tmp_path):
    pd.DataFrame({"a": [1, 2], "b": ["x", None]}).to_parquet(tmp_path / "t.parquet")
    assert rows(spark.read.parquet(str(tmp_path))) == [(1, "x"), (2, None)]
    assert rows(spark.read.schema("b string").parquet(str(tmp_path))) == [("x",), (None,)]


# ---- Printing


@pytest.fixture
def odd(spark):
    data = [("日本語", [1, None], b"\1"), ("a\tb<é>😀 and more", None, None), ("", [], b"")]
    return spark.createDataFrame(data, "s string, list array<int>, b binary")


def test_show(odd):
    assert odd._show_string(2, 11).split("\n") == [
        "+-----------+---------+----+",
        "|          s|     list|   b|",
        "+-----------+---------+----+",
        "|     日本語|[1, NULL]|[01]|",
        "|a\\tb<é>?...|     NULL|NULL|",
        "+-----------+---------+----+",
        "only showing top 2 rows",
    ]
    assert odd.select("s")._show_string(3, False).split("\n")[3:] == [
        "|日本語            |",
        "|a\\tb<é>😀 and more|",
        "|                  |",
        "+------------------+",
        "",
    ]
    assert odd.select()._show_string(1) == "++\n||\n++\n||\n++\nonly showing top 1 row"


def test_show_vertically(odd):
    assert odd._show_string(1, 3, True).split("\n") == [
        "-RECORD 0------",
        " s    | 日本語 ",
        " list | [1,    ",
        " b    | [01    ",
        "only showing top 1 row",
    ]
    assert odd.limit(0)._show_string(vertical=True) == "(0 rows)"


def test_html(spark, odd):
    spark.conf.set("spark.sql.repl.eagerEval.enabled", True)
    spark.conf.set("spark.sql.repl.eagerEval.maxNumRows", 1)
    assert odd.offset(1).drop("list")._repr_html_() == (
        "<table border='1'>\n<tr><th>s</th><th>b</th></tr>\n"
        "<tr><td>a\\tb&lt;&eacute;&gt;😀 and more</td><td>NULL</td></tr>\n"
        "</table>\nonly showing top 1 row\n"
    )


def test_schema_tree(spark):
    frame = spark.createDataFrame([], "a map<int, array<struct<b: long>>>, d decimal(3, 1)")
    plan = frame._plan.to_proto(spark.client)
    for level in (1, 3, 9):
        tree = spark.client._analyze("tree_string", plan=plan, level=level).tree_string
        assert tree == frame.schema.treeString(level)


def test_explain(pets):
    frame = pets.filter("id > 1")
    assert "== Physical Plan ==" in frame._explain_string()
    assert "== Optimized Logical Plan ==" in frame._explain_string(extended=True)
    assert pets.isLocal() and not frame.isLocal() and not frame.isStreaming


def test_a_long_chain_of_new_columns(spark):
    frame = spark.range(2).withColumn("c0", F.col("id"))
    for i in range(1, 300):
        frame = frame.withColumn(f"c{i}", F.col(f"c{i - 1}") + 1)
    assert rows(frame) == [(0, *range(300)), (1, *range(1, 301))]


def test_a_long_chain_of_unions(spark):
    frame = spark.range(1)
    for i in range(1, 300):
        frame = frame.union(spark.range(i, i + 1))
    assert rows(frame) == [(i,) for i in range(300)]


def test_filters_and_sorts_reach_columns_that_were_left_out(spark):
    frame = spark.range(4).withColumn("down", -F.col("id"))
    assert rows(frame.select("id").filter(frame.down < 0).orderBy("down")) == [(3,), (2,), (1,)]


def test_an_aliased_number_is_a_key_and_not_a_position(spark):
    assert rows(spark.range(3).groupBy(F.lit(5).alias("key")).count()) == [(5, 3)]


def test_a_bare_name_never_finds_the_key_that_a_join_merged(spark):
    left, right = spark.range(2).withColumn("n", F.lit(7)), spark.range(1)
    joined = left.join(right, "id", "left")
    assert rows(joined.select("n").filter("id = 1")) == [(7,)]
    assert any_order(joined.select(right.id)) == [(0,), (None,)]


def test_names_are_found_among_many_columns(spark):
    wide = spark.range(1).selectExpr(*(f"{i} AS c{i}" for i in range(100)), "struct(7 AS c1) AS s")
    both = wide.alias("l").crossJoin(wide.selectExpr("-1 AS c0").alias("r"))
    many = [f"C{i}" for i in range(1, 100)]
    row = both.select(*many, "l.c0", "r.c0", "s.c1", "l.s.c1").first()
    assert tuple(row) == (*range(1, 100), 0, -1, 7, 7)
    with pytest.raises(Exception, match="AMBIGUOUS_REFERENCE"):
        both.select(*many, "c0").collect()
