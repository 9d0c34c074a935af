"""What the tests of table formats share."""

import datetime
import decimal

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder
from pyspark.sql.connect.session import SparkSession


def connect(url):
    spark = SparkSession.builder.remote(url).create()
    spark.client.set_retry_policies([])
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    return spark


def deltalake_rows(path, version=None):
    """Only its query engine knows deletion vectors and column mapping."""
    query = QueryBuilder().register("t", DeltaTable(path, version=version))
    return pa.table(query.execute("SELECT * FROM t").read_all())


def plain(value):
    """The same for equal values, whichever Arrow type an engine gives them."""
    if isinstance(value, dict):
        return [plain(item) for item in value.values()]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime.datetime):
        utc = value.astimezone(datetime.UTC) if value.tzinfo else value
        return utc.replace(tzinfo=None).isoformat()
    return f"{value:f}" if isinstance(value, decimal.Decimal) else value


def sorted_rows(table):
    return sorted(repr(plain(row)) for row in table.to_pylist())


def same_rows(a, b):
    return a.column_names == b.column_names and sorted_rows(a) == sorted_rows(b)
