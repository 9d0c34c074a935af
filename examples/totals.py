"""Adds up the orders of each city. It is plain PySpark, and runs on Apache Spark as it is.

firesteel submit examples/totals.py examples/orders.csv
"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

if len(sys.argv) != 2:
    sys.exit("usage: totals.py CSV_FILE_OF_ORDERS")

spark = SparkSession.builder.appName("totals").getOrCreate()
orders = spark.read.csv(sys.argv[1], header=True, inferSchema=True)
orders.groupBy("city").agg(F.sum("price").alias("total")).orderBy("city").show()
spark.stop()
