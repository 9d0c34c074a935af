"""Casts of arrays and maps that come from the client. The answers are Apache Spark's."""

from pyspark.sql import SparkSession


def test_only_the_elements_of_live_rows_are_cast(spark: SparkSession) -> None:
    frame = spark.createDataFrame(
        [(1, ["1", None, "x"], {1: "2", 3: None}), (2, ["5"], {}), (3, None, None)],
        "n int, a array<string>, m map<int, string>",
    )
    rows = frame.selectExpr(
        "string(a)",
        "try_cast(a AS ARRAY<INT>)",
        "CASE WHEN n > 1 THEN CAST(a AS ARRAY<INT>) END",
        "string(m)",
        "CAST(m AS MAP<STRING, DOUBLE>)",
    ).collect()
    assert [tuple(row) for row in rows] == [
        ("[1, null, x]", [1, None, None], None, "{1 -> 2, 3 -> null}", {"1": 2.0, "3": None}),
        ("[5]", [5], [5], "{}", {}),
        (None, None, None, None, None),
    ]
