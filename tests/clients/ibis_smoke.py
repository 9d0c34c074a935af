"""Ibis's PySpark back end. The arguments are the server and a folder."""

import sys

import ibis
import pandas as pd
from ibis import _
from pyspark.sql import SparkSession

url, folder = sys.argv[1:]
spark = SparkSession.builder.remote(url).getOrCreate()
backend = ibis.pyspark.connect(spark)


def rows(table):
    return sorted(tuple(row.values()) for row in table.to_pyarrow().to_pylist())


data = pd.DataFrame(
    {
        "id": [1, 2, 3],
        "item": ["tea", "tea", "jam"],
        "price": [1.5, None, 4.0],
        "at": pd.to_datetime(["2024-01-31 10:00"] * 3),
    }
)
sales = backend.create_table("ibis_sales", ibis.memtable(data), overwrite=True)
assert "ibis_sales" in backend.list_tables() and "default" in backend.list_databases()
assert backend.current_database == "default" and backend.list_catalogs() == ["spark_catalog"]
assert sales.count().execute() == 3
assert rows(sales.group_by("item").agg(total=_.price.sum(), n=_.id.nunique())) == [
    ("jam", 4.0, 1),
    ("tea", 1.5, 2),
]
assert rows(sales.select(n=ibis.row_number().over(group_by="item", order_by="id"))) == [
    (0,),
    (0,),
    (1,),
]
assert rows(sales.order_by("id").select(running=_.id.cumsum(order_by="id"))) == [(1,), (3,), (6,)]
assert rows(sales.filter(_.price > sales.price.mean()).select("id")) == [(3,)]
assert rows(sales.anti_join(ibis.memtable({"item": ["tea"]}), "item").select("id")) == [(3,)]
assert rows(sales.select(x=_.item.upper().re_replace("A", "o").split("o").unnest()).distinct()) == [
    ("",),
    ("J",),
    ("M",),
    ("TE",),
]
assert rows(
    sales.select(x=(_.at + ibis.interval(months=1)).truncate("D").strftime("%Y-%m-%d")).distinct()
) == [("2024-02-29",)]
assert rows(
    sales.select(x=ibis.array([_.id, 2]).map(lambda n: n * 2).filter(lambda n: n > 2).length())
) == [(1,), (2,), (2,)]
assert rows(sales.select(x=ibis.struct({"a": _.id}).a, y=ibis.map(["k"], [7])["k"]).limit(9)) == [
    (1, 7),
    (2, 7),
    (3, 7),
]
assert sales.price.fill_null(0).median().execute() == 1.5
assert sales.id.argmax(sales.price).execute() == 3
assert len(sales.pivot_wider(id_cols="id", names_from="item", values_from="price").execute()) == 3
assert len(sales.select("id", "price").describe().execute()) == 2
assert rows(sales.item.value_counts()) == [("jam", 1), ("tea", 2)]
assert sales.cache().count().execute() == 3
assert rows(backend.sql("SELECT max(id) AS n FROM ibis_sales")) == [(3,)]
backend.insert("ibis_sales", data)
sales.to_parquet(f"{folder}/ibis")
assert backend.read_parquet(f"{folder}/ibis").count().execute() == 6
spark.stop()
