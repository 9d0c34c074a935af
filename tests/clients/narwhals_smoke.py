"""Narwhals must give the same answers through the server as with pandas."""

import sys

import narwhals as nw
import pandas as pd
from pyspark.sql import SparkSession

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
data = pd.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "item": ["tea", "tea", "jam", "Oat milk"],
        "price": [1.5, 2.25, 4.0, 3.0],
        "at": pd.to_datetime(["2024-01-31 10:30", "2024-02-29 00:00"] * 2),
    }
)
price, item, at = nw.col("price"), nw.col("item"), nw.col("at")

QUERIES = [
    lambda f: f.group_by("item").agg(price.sum(), n=nw.len(), kinds=nw.col("id").n_unique()),
    lambda f: f.select(
        "id",
        price.cum_sum().over("item", order_by=["id"]),
        lag=price.shift(1).over(order_by=["id"]),
    ),
    lambda f: f.select(
        "id",
        price.rank(),
        share=price / price.sum(),
        rolled=price.rolling_mean(2).over(order_by=["id"]),
    ),
    lambda f: f.select(
        price.std(), median=price.median(), skew=price.skew(), var=price.var(ddof=0)
    ),
    lambda f: f.select(
        "id",
        item.str.to_uppercase().str.replace_all("A", "_").str.slice(1, 3),
        has=item.str.contains("a$"),
    ),
    lambda f: f.select(
        "id",
        at.dt.to_string("%Y-%m-%d %H"),
        day=at.dt.weekday(),
        month=at.dt.truncate("1mo").dt.month(),
    ),
    lambda f: f.select(
        "id",
        nw.when(price.is_between(2, 3)).then(price.clip(0, 2.5)).otherwise(-1.0),
        half=nw.col("id") // 2,
    ),
    lambda f: f.select(
        "id", item.is_duplicated(), first=item.is_first_distinct().over(order_by=["id"])
    ),
    lambda f: f.join(f.select("item", other="id"), on="item").select("id", "other"),
    lambda f: f.join(f.filter(price > 3), on="id", how="anti").select("id"),
    lambda f: f.unique("item", keep="last", order_by=["id"]).select("id"),
    lambda f: f.unpivot(["price"], index="id"),
    lambda f: nw.concat([f, f]).top_k(2, by="price").select("id"),
    lambda f: f.with_row_index(order_by=["price"]).select("id", "index"),
]

for query in QUERIES:
    ours = query(nw.from_native(spark.createDataFrame(data))).collect().to_pandas()
    theirs = query(nw.from_native(data).lazy()).collect().to_pandas()
    ours, theirs = (f.sort_values(list(f.columns), ignore_index=True) for f in (ours, theirs))
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False)
spark.stop()
