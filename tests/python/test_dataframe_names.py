"""Which column or field a name, a star or a schema picks. Apache Spark agrees with each."""

import uuid

import pytest
from frames import rows, sorted_rows
from pyspark import errors
from pyspark.sql import functions as F
from pyspark.sql.types import StructType, VarcharType


@pytest.fixture
def staff(spark):
    return spark.sql("SELECT * FROM VALUES (1, 0), (2, 1), (3, 1) AS t(id, boss)")


@pytest.fixture
def nested(spark):
    return spark.sql(
        "SELECT named_struct('a', 1, 'b', 2) s, array(named_struct('p', 3)) r, map('k', 4) m"
    )


def test_a_star_takes_the_side_that_still_has_every_column(staff):
    teams = staff.groupBy("boss").count()
    for joined in staff.join(teams, "boss"), teams.join(staff, "boss"):
        assert sorted_rows(joined.select(staff["*"], "count")) == [(1, 0, 1), (2, 1, 2), (3, 1, 2)]
    with pytest.raises(errors.AnalysisException, match="AMBIGUOUS_COLUMN_REFERENCE"):
        staff.join(staff.filter("id > 1"), "id").select(staff["*"]).collect()


def test_a_star_may_stand_for_repeated_names(spark, staff):
    other = spark.range(1, 2)
    joined = staff.join(other, staff.boss == other.id)
    assert sorted_rows(joined.select(joined["*"])) == [(2, 1, 1), (3, 1, 1)]


@pytest.mark.parametrize("subset", [None, ["id"]])
def test_merged_keys_outlast_the_removal_of_duplicates(spark, staff, subset):
    joined = staff.alias("l").join(spark.range(3, 5).alias("r"), "id", "full")
    assert rows(joined.dropDuplicates(subset).orderBy("id").select("l.*", "r.*")) == [
        (1, 0, None),
        (2, 1, None),
        (3, 1, 3),
        (None, None, 4),
    ]


def test_removing_duplicates_reads_the_cached_rows_of_a_join(spark, staff):
    token = F.udf(lambda: uuid.uuid4().hex).asNondeterministic()
    joined = staff.withColumn("token", token()).join(spark.range(2), "id", "left").cache()
    assert sorted_rows(joined.distinct()) == sorted_rows(joined)


def test_to_matches_fields_by_name_inside_maps(spark):
    frame = spark.sql("SELECT map(named_struct('x', 1, 'y', 2), named_struct('x', 3, 'y', 4)) m")
    wanted = StructType.fromDDL("m map<struct<y: int, x: int>, struct<y: long, z: int, x: int>>")
    assert rows(frame.to(wanted)) == [({(2, 1): (4, None, 3)},)]


def test_to_refuses_varchar(nested):
    with pytest.raises(errors.AnalysisException, match="UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING"):
        nested.to(StructType().add("v", VarcharType(3))).collect()


def test_union_by_name_goes_by_position_inside_maps(spark):
    left = spark.sql("SELECT map(1, named_struct('a', 1, 'b', 2)) m")
    right = spark.sql("SELECT map(1, named_struct('b', 3, 'a', 4)) m")
    assert rows(left.unionByName(right)) == [({1: (1, 2)},), ({1: (3, 4)},)]


def test_union_by_name_refuses_repeated_names(staff):
    with pytest.raises(errors.AnalysisException, match="COLUMN_ALREADY_EXISTS"):
        staff.toDF("id", "id").unionByName(staff.select("id"), True).collect()


def test_the_names_that_struct_gives(nested):
    made = F.struct("s.*", F.lit(0), "m.k", nested.m["k"], nested.r.p, nested["m.k"], nested.s.a)
    names = nested.select(made).schema[0].dataType.names
    assert names == ["a", "b", "col3", "col4", "col5", "col6", "k", "a"]
    in_sql = nested.selectExpr("struct(s.*, 0, m.k, r.p)").schema[0].dataType.names
    assert in_sql == ["a", "b", "col2", "k", "p"]


def test_replace_refuses_a_field(nested):
    with pytest.raises(errors.UnsupportedOperationException, match="REPLACE_NESTED_COLUMN"):
        nested.replace(1, 2, ["s.a"]).collect()


def test_a_string_neither_fills_nor_replaces_under_a_collation(spark):
    frame = spark.sql("SELECT s COLLATE UTF8_LCASE s FROM VALUES ('a'), (NULL) AS t(s)")
    assert rows(frame.fillna("z").replace("A", "q")) == [("a",), (None,)]


@pytest.fixture
def sales(spark):
    return spark.sql(
        "SELECT * FROM VALUES (1, 'a', 10), (2, 'b', NULL), (3, NULL, 30), (NULL, 'a', 40) "
        "AS t(id, k, v)"
    )


def test_replace_minds_letter_case_and_fill_does_not(sales):
    assert rows(sales.replace("a", "z", ["K"])) == rows(sales)
    assert rows(sales.replace("a", "z", ["k"]).select("k")) == [("z",), ("b",), (None,), ("z",)]
    assert rows(sales.fillna("z", ["K"]).select("k")) == [("a",), ("b",), ("z",), ("a",)]


def test_with_column_drops_the_metadata_that_an_alias_keeps(sales):
    noted = sales.withMetadata("id", {"x": 1})
    assert [field.metadata for field in noted.withColumn("y", noted.id).schema] == [
        {"x": 1},
        {},
        {},
        {},
    ]
    assert noted.select(noted.id.alias("y")).schema["y"].metadata == {"x": 1}


def test_metadata_goes_into_a_struct_and_out_again(sales):
    def notes(schema):
        return [field.metadata.get("x") for field in schema]

    noted = sales.withMetadata("id", {"x": 1})
    packed = noted.select(
        F.struct("id", noted.k.alias("n", metadata={"x": 2}), noted.id + 1).alias("s"),
        F.named_struct(F.lit("a"), noted.id).alias("t"),
    )
    assert [notes(field.dataType) for field in packed.schema] == [[1, 2, None], [1]]
    assert notes(packed.select("s.*", "t.a", packed.s["n"].alias("m")).schema) == [1, 2, None, 1, 2]
    changed = packed.select(packed.s.withField("id", packed.t.a).dropFields("col3"))
    assert notes(changed.schema[0].dataType) == [None, 2]


def test_an_input_column_above_an_aggregate_means_the_result_of_its_name(sales):
    totals = sales.groupBy("k").agg(F.sum("v").alias("v"))
    assert rows(totals.filter((sales.v > 45) & (F.max(sales.v) == 40))) == [("a", 50)]
    assert rows(totals.orderBy(sales.v.desc())) == [("a", 50), (None, 30), ("b", None)]
    with pytest.raises(errors.AnalysisException, match="UNRESOLVED_COLUMN"):
        totals.select(sales.v).collect()


def test_a_left_out_column_is_read_from_the_first_of_duplicates(sales):
    keys = sales.select("k").distinct()
    for frame in keys, keys.limit(5).cache():
        assert frame.columns == ["k"]
        assert rows(frame.filter(sales.v > 15)) == [(None,)]
        assert rows(frame.filter("v < 15")) == [("a",)]
        assert rows(frame.orderBy("v")) == [("b",), ("a",), (None,)]
    assert rows(keys.select(F.upper("k")).distinct().filter("id = 2")) == [("B",)]
    raised = sales.withColumn("v", sales.v + 1)
    assert rows(raised.dropDuplicates(["k"]).filter(sales.v == 10)) == [(1, "a", 11)]


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        ("2.50", "2.5"),
        ("7BD", "7.0"),
        ("0.0001", "0.00010"),
        ("-0.000120", "-0.00012"),
        ("10000000.00", "10000000"),
        ("12345678.0001", "12345678.0001"),
    ],
)
def test_summary_gives_a_decimal_percentile_the_digits_of_a_double(spark, value, printed):
    assert rows(spark.sql(f"SELECT {value} AS d").summary("50%")) == [("50%", printed)]
