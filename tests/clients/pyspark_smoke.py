"""What any PySpark from 3.5 on must be able to do. The arguments are the server and a folder."""

import datetime as dt
import sys
from decimal import Decimal

import pandas as pd
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

url, folder = sys.argv[1:]
spark = SparkSession.builder.remote(url).getOrCreate()


def rows(frame):
    return sorted(tuple(row) for row in frame.collect())


day = dt.date(2024, 2, 29)
sales = spark.createDataFrame(
    [
        (1, "tea", Decimal("1.50"), day, [1]),
        (2, "tea", None, day, []),
        (3, "jam", Decimal(4), day, [2, 3]),
    ],
    "id int, item string, price decimal(5,2), day date, tags array<int>",
)

# Transformations
assert rows(sales.groupBy("item").agg(F.sum("price"), F.count("*"))) == [
    ("jam", 4, 1),
    ("tea", Decimal("1.5"), 2),
]
assert rows(sales.select(F.row_number().over(Window.partitionBy("item").orderBy("id")))) == [
    (1,),
    (1,),
    (2,),
]
assert rows(sales.select(F.explode(F.transform("tags", lambda x: x + 1)))) == [(2,), (3,), (4,)]
assert rows(sales.groupBy().pivot("item").count()) == [(1, 2)]
assert sales.withColumnRenamed("id", "key").withColumnsRenamed({"day": "on"}).columns[::3] == [
    "key",
    "on",
]
other = spark.range(3)
assert rows(sales.join(other, sales.id == other.id).select(other.id)) == [(1,), (2,)]
assert sales.dropna().count() == sales.fillna(0).filter(F.col("price") != 0).count() == 2
assert rows(sales.select(F.when(F.col("id").isin(1, 2), "low").otherwise("high")).distinct()) == [
    ("high",),
    ("low",),
]
assert sales.select("id").describe().count() == 5
assert rows(sales.select(F.year("day"), F.date_add("day", 1)).limit(1)) == [
    (2024, dt.date(2024, 3, 1))
]
assert rows(sales.unpivot("id", "price", "name", "value").select("name").distinct()) == [("price",)]
assert sales.repartition(2, "item").sample(1.0, 1).unionByName(sales).count() == 6
sales.show()
sales.printSchema()
sales.explain()

# SQL, the catalog and the cache
sales.cache().createOrReplaceTempView("sales")
assert spark.catalog.isCached("sales") and spark.catalog.tableExists("sales")
assert rows(spark.sql("SELECT id FROM sales WHERE item = :item", {"item": "jam"})) == [(3,)]
assert rows(spark.sql("SELECT ? + 1", [1])) == [(2,)]
assert "sales" in [table.name for table in spark.catalog.listTables()]
assert [column.name for column in spark.catalog.listColumns("sales")] == sales.columns
assert spark.sql("SHOW TABLES").count() >= 1

# Files and tables
sales.write.partitionBy("item").parquet(f"{folder}/sales")
assert rows(spark.read.parquet(f"{folder}/sales").select("id", "item")) == rows(
    sales.select("id", "item")
)
sales.drop("tags").write.csv(f"{folder}/text", header=True)
assert spark.read.csv(f"{folder}/text", header=True, inferSchema=True).dtypes[0] == ("id", "int")
sales.write.mode("overwrite").saveAsTable("kept")
assert spark.table("kept").count() == 3

# pandas, large local data, and Python functions
large = pd.DataFrame({"n": range(300_000), "at": pd.Timestamp("2024-01-01")})
assert spark.createDataFrame(large).toPandas()["n"].sum() == large["n"].sum()
assert [row.id for row in spark.range(3).toLocalIterator()] == [0, 1, 2]
assert rows(other.select(F.udf(lambda n: n * 2, "long")("id"))) == [(0,), (2,), (4,)]
assert rows(other.select(F.pandas_udf(lambda n: n + 1, "long")("id"))) == [(1,), (2,), (3,)]

if hasattr(sales, "scalar"):  # from 4.0
    assert rows(spark.sql("SELECT max(id) FROM {frame}", frame=sales)) == [(3,)]
    assert sales.localCheckpoint().count() == 3
    assert rows(other.filter(F.col("id") > other.agg(F.avg("id")).scalar())) == [(2,)]

# Settings and errors
spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
assert spark.conf.get("spark.sql.session.timeZone") == "Asia/Tokyo"
try:
    sales.select("nothing").collect()
    raise SystemExit("an unknown column was accepted")
except AnalysisException as error:
    assert "UNRESOLVED_COLUMN" in str(error)
spark.stop()
