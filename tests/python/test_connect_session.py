"""Sessions, settings, errors and interrupts, as PySpark sees them."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark import errors
from pyspark.sql import functions as F
from pyspark.sql.connect.session import SparkSession
from servers import connect

# ---- Settings


def test_settings(spark):
    assert spark.conf.get("spark.sql.ansi.enabled") == "true"
    assert spark.conf.get("my.key", "fallback") == "fallback"
    spark.conf.set("my.key", "value")
    assert spark.conf.get("my.key") == spark.conf.getAll["my.key"] == "value"
    spark.conf.unset("my.key")
    with pytest.raises(errors.SparkNoSuchElementException, match="SQL_CONF_NOT_FOUND"):
        spark.conf.get("my.key")


def test_settings_that_are_refused(spark):
    assert spark.conf.isModifiable("spark.sql.ansi.enabled")
    assert not spark.conf.isModifiable("spark.sql.warehouse.dir")
    with pytest.raises(errors.AnalysisException, match="CANNOT_MODIFY_STATIC_CONFIG"):
        spark.conf.set("spark.sql.warehouse.dir", "elsewhere")
    with pytest.raises(errors.IllegalArgumentException, match="INVALID_CONF_VALUE.TYPE_MISMATCH"):
        spark.conf.set("spark.sql.ansi.enabled", "perhaps")


def test_a_builder_only_warns_of_what_is_refused(server_url):
    builder = SparkSession.builder.remote(server_url).config("my.key", "value")
    with pytest.warns(UserWarning, match="spark.driver.memory"):
        spark = builder.config("spark.driver.memory", "1g").create()
    assert spark.conf.get("my.key") == "value"
    spark.stop()


# ---- Sessions


def test_sessions_are_isolated(spark, server_url):
    other = connect(server_url)
    spark.conf.set("my.key", "mine")
    spark.range(1).createTempView("mine")
    assert other.conf.get("my.key", None) is None
    with pytest.raises(errors.AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        other.table("mine").collect()
    other.stop()
    assert spark.table("mine").count() == 1


def test_a_clone_starts_as_a_copy(spark):
    spark.conf.set("my.key", "first")
    spark.range(2).createTempView("pair")
    clone = spark.cloneSession()
    assert clone.conf.get("my.key") == "first"
    assert clone.catalog.dropTempView("pair")
    clone.conf.set("my.key", "second")
    assert (spark.conf.get("my.key"), spark.table("pair").count()) == ("first", 2)


def test_a_token(start_server):
    def version(address):
        spark = connect(address)
        try:
            return spark.version
        finally:
            spark.stop()

    with start_server(env=os.environ | {"SPARK_CONNECT_AUTHENTICATE_TOKEN": "sesame"}) as url:
        assert version(f"{url}/;authorization=Bearer%20sesame") == "4.1.2"
        for wrong in ("", "sesam", "sesamf", "sesame2"):
            with pytest.raises(errors.PySparkException, match="token is missing or wrong"):
                version(f"{url}/;authorization=Bearer%20{wrong}" if wrong else url)


def test_queries_from_many_threads(spark):
    with ThreadPoolExecutor(8) as threads:
        counts = threads.map(lambda n: len(spark.range(n).collect()), range(40))
    assert list(counts) == list(range(40))


def test_interrupting_by_tag(spark):
    def run_for_ever():
        spark.addTag("slow")
        spark.range(10**15).filter(F.col("id") % 7 == 9).collect()

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run_for_ever)
        while not running.done() and not spark.interruptTag("slow"):
            assert spark.interruptTag("another") == []
        assert running.exception().getCondition() == "OPERATION_CANCELED"
    assert spark.range(3).count() == 3


# ---- Errors


@pytest.mark.parametrize(
    ("text", "kind", "condition", "state"),
    [
        ("SELECT 1 +* 2", errors.ParseException, "PARSE_SYNTAX_ERROR", "42601"),
        ("SELECT * FROM absent", errors.AnalysisException, "TABLE_OR_VIEW_NOT_FOUND", "42P01"),
        ("SELECT 1 / id FROM range(1)", errors.ArithmeticException, "DIVIDE_BY_ZERO", "22012"),
        ("SELECT int('x')", errors.NumberFormatException, "CAST_INVALID_INPUT", "22018"),
        ("SELECT date('x')", errors.DateTimeException, "CAST_INVALID_INPUT", "22018"),
    ],
)
def test_an_error_has_its_class_condition_and_state(spark, text, kind, condition, state):
    with pytest.raises(kind) as failure:
        spark.sql(text).collect()
    assert (failure.value.getCondition(), failure.value.getSqlState()) == (condition, state)
    assert str(failure.value).strip().startswith(f"[{condition}]")


def test_an_error_knows_its_place(spark):
    with pytest.raises(errors.AnalysisException) as failure:
        spark.sql("SELECT 'é', absent FROM range(1)")
    (context,) = failure.value.getQueryContext()
    assert (context.fragment(), context.startIndex(), context.stopIndex()) == ("absent", 12, 17)


def test_a_long_message_arrives_whole(spark):
    key = "é%" * 1000
    with pytest.raises(errors.SparkNoSuchElementException, match=key):
        spark.conf.get(key)


def test_an_error_after_many_rows(spark):
    frame = spark.range(3_000_000).select(1 / (F.col("id") - 2_999_999))
    with pytest.raises(errors.ArithmeticException, match="DIVIDE_BY_ZERO"):
        frame.toArrow()


def test_what_is_not_built_is_named(spark):
    with pytest.raises(errors.UnsupportedOperationException, match="socket"):
        spark.readStream.format("socket").load().collect()
