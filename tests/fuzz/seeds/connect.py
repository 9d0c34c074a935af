from datetime import date, datetime, timedelta
from decimal import Decimal

from pyspark.sql import Window
from pyspark.sql import functions as F
from pyspark.sql.connect import proto


def frames(spark):
    numbers = spark.range(9).withColumn("g", F.col("id") % 3)
    people = spark.createDataFrame(
        [(1, "a", [1.5]), (2, None, [])], "id int, s string, a array<double>"
    )
    window = Window.partitionBy("g").orderBy(F.desc_nulls_first("id")).rowsBetween(-1, 1)
    values = [
        Decimal("1.5"),
        date(2024, 2, 29),
        datetime(2024, 1, 1),
        timedelta(1),
        b"x",
        None,
        2.5,
    ]
    return [
        numbers.select(*map(F.lit, values), F.col("id").cast("decimal(9,2)").alias("d"), "*"),
        numbers.filter(F.col("id").isin(1, 2) | F.expr("g > 1")).sort("g").offset(1).limit(3),
        numbers.join(people, "id", "full").fillna({"s": "x"}).dropna().replace(1, 2),
        numbers.join(people.hint("broadcast"), numbers.id < people.id, "semi").toDF("a", "b"),
        numbers.cube("g").agg(F.sum_distinct("id"), F.grouping_id()),
        numbers.groupBy("g").pivot("id", [1, 2]).count().unpivot("g", ["1", "2"], "k", "v"),
        numbers.select(F.avg("id").over(window), F.when(numbers.g == 1, "a").otherwise("b")),
        people.select(F.transform("a", lambda x, i: x + i), F.posexplode_outer("a")),
        people.select(F.struct("id", "s").withField("t", F.lit(1)).dropFields("s")["t"]),
        numbers.unionByName(people, True).dropDuplicates(["id"]).drop("a").sample(0.5, 1),
        numbers.exceptAll(numbers.repartitionByRange(2, "g")).intersect(numbers.coalesce(1)),
        numbers.withColumnsRenamed({"g": "h"}).select(numbers.colRegex("`i.*`")).summary(),
        numbers.where(people.where(people.id == F.col("g").outer()).exists()).crosstab("id", "g"),
        numbers.lateralJoin(spark.tvf.explode(F.array(F.col("g").outer()))).freqItems(["g"]),
        numbers.alias("n").observe("seen", F.count("*")).transpose(),
        people.to(people.schema).sampleBy("id", {1: 0.5}, 1),
        spark.sql("SELECT :a + 1, :b", {"a": 1, "b": F.create_map(F.lit("k"), F.lit(2))}),
        spark.read.schema("a int").option("sep", ";").csv("nowhere"),
    ]


def seeds(spark, scratch):
    for frame in frames(spark):
        yield frame._plan.to_proto(spark.client).SerializeToString()
    write = spark.range(1).write.mode("append").partitionBy("id").option("a", "b")._write
    write.path = "nowhere"
    yield proto.Plan(command=write.command(spark.client)).SerializeToString()
