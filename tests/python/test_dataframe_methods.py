"""na, stat, sampling, as-of joins, and partitions. Apache Spark agrees with each."""

import math

import pytest
from frames import rows
from pyspark import errors
from pyspark.sql import Window
from pyspark.sql import functions as F
from pyspark.sql.internal import InternalFunction


@pytest.fixture
def gaps(spark):
    values = [
        (1, "a", 1.5, True),
        (2, None, math.nan, None),
        (None, "b", None, False),
        (4, "a", 4.5, None),
    ]
    return spark.createDataFrame(values, "n int, s string, x double, b boolean")


# ---- na and stat


def test_filling_goes_by_type(gaps):
    assert rows(gaps.fillna(9.7).fillna("?").fillna(True))[1:3] == [
        (2, "?", 9.7, True),
        (9, "b", 9.7, False),
    ]
    assert rows(gaps.fillna({"n": "7", "s": 0}).select("n", "s"))[1:3] == [(2, "0"), (7, "b")]


def test_dropping_counts_nan_as_missing(gaps):
    assert [
        gaps.dropna(**how).count() for how in ({}, {"thresh": 2}, {"how": "all"}, {"subset": "x"})
    ] == [1, 3, 4, 2]


def test_replacing(gaps):
    assert rows(gaps.replace({1: 10, 4.5: 0}).replace("a", None).select("n", "s", "x"))[::3] == [
        (10, None, 1.5),
        (4, None, 0.0),
    ]


def test_summaries(gaps):
    assert rows(gaps.select("n", "s", "b").summary("count", "mean", "50%", "max")) == [
        ("count", "3", "3"),
        ("mean", "2.3333333333333335", None),
        ("50%", "2", None),
        ("max", "4", "b"),
    ]
    assert gaps.approxQuantile(["n", "x"], [0.0, 1.0], 0) == [[1.0, 4.0], [1.5, 4.5]]
    assert gaps.dropna(subset="x").corr("n", "x") == pytest.approx(1)
    assert "a" in gaps.freqItems(["s"], 0.5).first().s_freqItems


def test_crosstab_and_transpose(gaps):
    table = gaps.crosstab("s", "b")
    assert table.columns == ["s_b", "false", "null", "true"]
    assert sorted(rows(table)) == [("a", 0, 1, 1), ("b", 1, 0, 0), ("null", 0, 1, 0)]
    turned = gaps.filter("s = 'a'").selectExpr("n", "x", "n * 2 AS m").transpose()
    assert (turned.columns, rows(turned)) == (["key", "1", "4"], [("x", 1.5, 4.5), ("m", 2.0, 8.0)])


def test_same_semantics(spark):
    def doubled(name, factor=2, seed=1):
        return spark.range(9).withColumn(name, F.col("id") * factor).filter(F.rand(seed) < 0.5)

    assert doubled("a").sameSemantics(doubled("b"))
    assert doubled("a").semanticHash() == doubled("b").semanticHash()
    assert not doubled("a").sameSemantics(doubled("a", factor=3))
    assert not doubled("a").sameSemantics(doubled("a", seed=2))


# ---- Sampling


def test_seeded_samples(spark):
    frame = spark.range(0, 20, 1, 2)
    assert [row.id for row in frame.sample(True, 0.9, 3).collect()] == [
        2,
        4,
        5,
        8,
        13,
        14,
        15,
        16,
        18,
        19,
        19,
    ]
    assert frame.sample(True, 1000.0, 1).count() == pytest.approx(20_000, rel=0.05)
    parts = frame.randomSplit([1.0, 2.0], 7)
    assert sorted(rows(parts[0]) + rows(parts[1])) == rows(frame)


# ---- As-of joins


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1, 3, 7, None]),
        ({"allowExactMatches": False}, [None, 3, 7, None]),
        ({"direction": "forward"}, [1, 6, None, None]),
        ({"direction": "nearest"}, [1, 6, 7, None]),
        ({"tolerance": 2}, [1, 3, None, None]),
        ({"tolerance": 2, "allowExactMatches": False}, [None] * 4),
    ],
)
def test_as_of_join(spark, options, expected):
    left = spark.createDataFrame([(1, "a"), (5, "a"), (10, "a"), (11, "b")], "t int, k string")
    right = spark.createDataFrame([(u, "a") for u in (1, 2, 3, 6, 7)], "u int, k string")
    if "tolerance" in options:
        options = options | {"tolerance": F.lit(options["tolerance"])}
    joined = left._joinAsOf(right, "t", "u", on="k", how="left", **options)
    assert [row.u for row in joined.sort("t").collect()] == expected


# ---- Partitions


def partitions(frame):
    found = {}
    for number, value in frame.select(F.spark_partition_id(), "id").collect():
        found.setdefault(number, []).append(value)
    return found


def test_kinds_of_repartitioning(spark):
    frame = spark.range(0, 20, 1, 2)
    assert [len(part) for part in partitions(frame.repartition(4)).values()] == [4, 6, 6, 4]
    assert partitions(frame.repartition(3, "id").sortWithinPartitions(F.desc("id")))[0] == [
        16,
        11,
        7,
        6,
        3,
    ]
    assert partitions(frame.repartitionByRange(3, "id"))[1] == list(range(7, 14))
    assert partitions(frame.repartitionById(3, F.col("id").cast("int") - 4))[0] == list(
        range(1, 20, 3)
    )
    assert partitions(spark.range(0, 20, 1, 5).coalesce(2))[0] == list(range(8))
    assert rows(spark.range(0, 4, 1, 2).select(F.monotonically_increasing_id())) == [
        (0,),
        (1,),
        (1 << 33,),
        ((1 << 33) + 1,),
    ]


def test_a_limit_leaves_the_partitions_below_it(spark):
    assert rows(spark.range(0, 4, 1, 2).select(F.spark_partition_id()).limit(3)) == [
        (0,),
        (0,),
        (1,),
    ]


def test_small_partitions_are_joined_unless_they_were_counted(spark):
    frame = spark.range(0, 20, 1, 2).repartition("id")
    assert list(partitions(frame)) == [0]
    spark.conf.set("spark.sql.adaptive.enabled", "false")
    spark.conf.set("spark.sql.shuffle.partitions", "3")
    assert list(partitions(spark.range(20).repartition("id"))) == [0, 1, 2]


@pytest.mark.parametrize(
    ("arrange", "count"),
    [
        (lambda f: f, 4),
        (lambda f: f.coalesce(1), 1),
        (lambda f: f.repartition(7), 7),
        (lambda f: f.repartition("id"), 1),
        (lambda f: f.union(f), 8),
    ],
)
def test_a_write_makes_a_file_for_each_partition(spark, tmp_path, arrange, count):
    arrange(spark.range(0, 100, 1, 4)).write.parquet(str(tmp_path / "out"))
    assert len(spark.read.parquet(str(tmp_path / "out")).inputFiles()) == count


# ---- What the pandas API calls


def test_internal_aggregates(spark):
    frame = spark.createDataFrame([(1,), (2,), (2,), (None,), (9,)], "n int")
    n, internal = F.col("n"), InternalFunction
    exact = [
        F.product(n),
        internal.product(n, True),
        internal.product(n, False),
        internal.mode(n, True),
        internal.collect_top_k(n, 2, False),
    ]
    assert rows(frame.agg(*exact)) == [(36.0, 36, None, [2], [9, 2])]
    moments = frame.agg(
        internal.var(n, 2),
        internal.stddev(n, 0),
        internal.skew(n),
        internal.kurt(n),
        internal.covar(n, -n, 1),
    )
    assert tuple(moments.first()) == pytest.approx(
        (20.5, 3.2015621187, 1.9001038442, 3.7085068412, -41 / 3)
    )


def test_internal_windows_and_ids(spark):
    frame = spark.range(0, 6, 1, 3).selectExpr("id", "IF(id % 3 = 0, double(id), NULL) AS x")
    so_far = Window.orderBy("id").rowsBetween(Window.unboundedPreceding, 0)
    x, internal = F.col("x"), InternalFunction
    assert rows(frame.select(internal.distributed_sequence_id())) == [(i,) for i in range(6)]
    result = rows(
        frame.select(internal.null_index(x).over(so_far), internal.ewm(x, 0.5, False).over(so_far))
    )
    assert [row[0] for row in result] == [0, 1, 2, 0, 1, 2]
    assert [row[1] for row in result] == pytest.approx([0, 0, 0, 8 / 3, 8 / 3, 8 / 3])


def test_nth_value_can_ignore_nulls(spark):
    frame = spark.range(4).selectExpr("id", "nullif(id, 1) AS x")
    second = F.nth_value("x", 2, True).over(Window.orderBy("id"))
    assert rows(frame.select(second)) == [(None,), (None,), (2,), (2,)]


def test_a_negative_tolerance(spark):
    left, right = spark.range(1), spark.range(1).toDF("u")
    with pytest.raises(errors.AnalysisException, match="TOLERANCE_IS_NON_NEGATIVE"):
        left._joinAsOf(right, "id", "u", tolerance=F.lit(-1)).collect()


def test_a_union_leaves_the_samples_and_ids_of_its_inputs_alone(spark):
    numbers = spark.range(0, 3000, 1, 3)
    train, test = numbers.randomSplit([0.5, 0.5], 2)
    assert sorted(train.union(test).collect()) == numbers.collect()
    drawn = numbers.select(F.rand(1), F.monotonically_increasing_id())
    assert drawn.union(drawn.union(drawn)).collect() == 3 * drawn.collect()
    ids = drawn.union(drawn).select(F.monotonically_increasing_id())
    assert ids.union(ids).distinct().count() == 6000


def test_ids_after_an_outer_join_are_unique(spark):
    joined = spark.range(0, 3000, 1, 3).join(spark.range(2990, 3010), "id", "full")
    for value in (F.monotonically_increasing_id(), F.rand(1)):
        assert joined.select(value).distinct().count() == 3010
