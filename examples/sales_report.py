"""A sales report over TPC-H's tables. It is plain PySpark, and runs on Apache Spark as it is.

firesteel submit examples/sales_report.py data/tpch-1
"""

import sys
import time

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

if len(sys.argv) != 2:
    sys.exit("usage: sales_report.py FOLDER_OF_TPCH_PARQUET_FILES")

spark = SparkSession.builder.master("local[*]").appName("sales-report").getOrCreate()
spark.sparkContext.setLogLevel("WARN")

items, orders, customers, nations = (
    spark.read.parquet(f"{sys.argv[1]}/{table}.parquet")
    for table in ("lineitem", "orders", "customer", "nation")
)
revenue = F.sum(F.col("l_extendedprice") * (1 - F.col("l_discount"))).alias("revenue")


def show(title, table):
    print(title)
    start = time.perf_counter()
    table.show()
    print(f"({time.perf_counter() - start:.2f} s)\n")


show(
    f"Revenue by year, from {items.count():,} line items",
    items.groupBy(F.year("l_shipdate").alias("year"))
    .agg(revenue, F.count("*").alias("items"))
    .orderBy("year"),
)

show(
    "The five nations that returned the most",
    items.filter(F.col("l_returnflag") == "R")
    .join(orders, items.l_orderkey == orders.o_orderkey)
    .join(customers, orders.o_custkey == customers.c_custkey)
    .join(nations, customers.c_nationkey == nations.n_nationkey)
    .groupBy(F.col("n_name").alias("nation"))
    .agg(revenue)
    .orderBy(F.desc("revenue"))
    .limit(5),
)

orders.createOrReplaceTempView("orders")
customers.createOrReplaceTempView("customers")
show(
    "Customers with an above-average balance and no order since 1997",
    spark.sql("""
        SELECT c_mktsegment AS segment, count(*) AS customers, sum(c_acctbal) AS balance
        FROM customers
        WHERE c_acctbal > (SELECT avg(c_acctbal) FROM customers)
          AND NOT EXISTS (
            SELECT 1 FROM orders WHERE o_custkey = c_custkey AND o_orderdate >= DATE '1997-01-01')
        GROUP BY segment
        ORDER BY balance DESC
    """),
)

spark.stop()
