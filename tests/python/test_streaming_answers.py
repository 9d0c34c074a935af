"""Each batch of a stream has the rows, the watermark and the state that it has in Apache Spark.

To record the answers, run this with REFERENCE_SPARK_URL and RECORD=1.
"""

import json
import os
from pathlib import Path

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import Window
from pyspark.sql import functions as F

ANSWERS = Path(__file__).resolve().parents[1] / "data" / "streaming_answers.json"

# A file for each batch, of (seconds, key, value).
LEFT = [
    [(101, "a", 1), (104, "a", 2), (112, "b", 3), (101, "a", 4), (None, "c", 5)],
    [(131, "a", 6), (103, "b", 7), (109, None, 8), (120, "c", 9)],
    [(105, "a", 10), (118, "b", 11), (127, "a", 12), (131, "a", 13), (160, "d", 14)],
    [(121, "c", 15), (140, "a", 16), (190, "b", 17)],
]
RIGHT = [
    [(101, "a", 21), (115, "b", 22), (108, None, 23)],
    [(106, "a", 24), (135, "a", 25), (126, "e", 26)],
    [(102, "a", 27), (124, "c", 28), (170, "d", 29)],
    [(131, "a", 30), (200, "b", 31)],
]


def deliver(folder, number, rows):
    path = folder / f"{number}.json"
    lines = (json.dumps(dict(zip(("t", "k", "v"), row, strict=True))) for row in rows)
    path.write_text("\n".join(lines))
    os.utime(path, (1_700_000_000 + number,) * 2)


class Inputs:
    def __init__(self, spark, folder):
        self.spark, self.folder = spark, folder
        self.static = spark.sql("VALUES ('a', 'ant'), ('b', 'bee') AS t(k, animal)")

    def fill(self, numbers):
        for name, batches in (("left", LEFT), ("right", RIGHT)):
            (self.folder / name).mkdir(exist_ok=True)
            for number in numbers:
                deliver(self.folder / name, number, batches[number])
        return self

    def plain(self, name="left"):
        reader = self.spark.readStream.schema("t TIMESTAMP, k STRING, v INT")
        return reader.option("maxFilesPerTrigger", 1).json(str(self.folder / name))

    def left(self):
        return self.plain().withWatermark("t", "10 seconds")

    def right(self):
        return self.plain("right").toDF("u", "j", "w").withWatermark("u", "5 seconds")


def totals(grouped):
    return grouped.agg(F.count("*").alias("n"), F.sum("v"), F.avg("v"), F.max("k").alias("top"))


def tumbling(inputs):
    return totals(inputs.left().groupBy(F.window("t", "10 seconds"), "k"))


def sessions(inputs):
    return totals(inputs.left().groupBy("k", F.session_window("t", "9 seconds")))


def within_range(kind):
    condition = F.expr("k = j AND u BETWEEN t AND t + INTERVAL 10 SECONDS AND v != 2")
    return lambda inputs: inputs.left().join(inputs.right(), condition, kind)


def with_state(timeout):
    def count(key, frames, state):
        import pandas as pd

        total = (state.get[0] if state.exists else 0) + sum(len(frame) for frame in frames)
        if state.hasTimedOut:
            state.remove()
        else:
            state.update((total,))
            if timeout != "NoTimeout":
                state.setTimeoutTimestamp(state.getCurrentWatermarkMs() + 15_000)
        row = [key[0], total, state.hasTimedOut, state.getCurrentWatermarkMs()]
        yield pd.DataFrame([row], columns=["k", "n", "over", "mark"])

    output = "k STRING, n LONG, over BOOLEAN, mark LONG"
    return lambda inputs: (
        inputs.left()
        .groupBy("k")
        .applyInPandasWithState(count, output, "n LONG", "update", timeout)
    )


def in_sql(inputs):
    inputs.left().createOrReplaceTempView("events")
    return inputs.spark.sql(
        """WITH odd AS (SELECT t AS at, v FROM events WHERE v % 2 = 1)
        SELECT window.end, sort_array(collect_set(v % 3)) AS vs, min_by(v, at) AS early
        FROM (SELECT * FROM odd UNION ALL SELECT * FROM odd) GROUP BY window(at, '20 seconds')"""
    )


QUERIES = {
    "tumbling append": ("append", tumbling),
    "tumbling update": ("update", tumbling),
    "tumbling complete": ("complete", lambda i: tumbling(i).orderBy("window", "k").limit(7)),
    "sliding": (
        "append",
        lambda i: totals(i.left().groupBy(F.window("t", "20 seconds", "10 seconds"))),
    ),
    "sessions append": ("append", sessions),
    "sessions complete": ("complete", sessions),
    "no keys": ("update", lambda i: totals(i.plain().groupBy())),
    "window of windows": (
        "append",
        lambda i: tumbling(i).groupBy(F.window(F.window_time("window"), "30 seconds")).sum("n"),
    ),
    "filter under the watermark": ("append", lambda i: tumbling(i).where("k = 'a'")),
    "sql": ("append", in_sql),
    "distinct times": ("append", lambda i: i.left().dropDuplicates(["k", "t"]).drop("v")),
    "distinct within": (
        "append",
        lambda i: i.left().where("t IS NOT NULL").dropDuplicatesWithinWatermark(["k"]),
    ),
    "distinct within, without a time": (
        "append",
        lambda i: i.left().where("k = 'c'").dropDuplicatesWithinWatermark(["k"]),
    ),
    "distinct after a drop": ("append", lambda i: i.left().drop("t").dropDuplicates(["v"])),
    "distinct after a rename": (
        "append",
        lambda i: i.left().withColumnRenamed("t", "at").dropDuplicates(["v", "at"]),
    ),
    "join after a drop": (
        "append",
        lambda i: (
            i.left().withColumn("t", F.lit(0)).join(i.right().drop("u"), F.expr("v + 17 = w"))
        ),
    ),
    "distinct after using": (
        "append",
        lambda i: (
            i.left().join(i.right().toDF("t", "k", "w"), ["t", "k"]).dropDuplicates(["t", "v"])
        ),
    ),
    "limit": ("append", lambda i: i.plain().limit(7)),
    "static join": ("append", lambda i: i.plain().join(i.static, "k", "left")),
    "inner join": ("append", within_range("inner")),
    "full join": ("append", within_range("full")),
    "semi join": ("append", within_range("left_semi")),
    "join on times": (
        "append",
        lambda i: i.left().join(i.right(), F.expr("k = j AND t = u"), "left"),
    ),
    "aggregate after join": (
        "append",
        lambda i: within_range("left")(i).groupBy(F.window("t", "10 seconds")).count(),
    ),
    "group state": ("update", with_state("EventTimeTimeout")),
}

REFUSED = {
    "no watermark": ("append", lambda i: i.plain().groupBy("k").count()),
    "no aggregate": ("complete", Inputs.plain),
    "unknown mode": ("sideways", Inputs.plain),
    "updating sessions": ("update", sessions),
    "two aggregates": ("update", lambda i: tumbling(i).groupBy("k").count()),
    "distinct count": ("update", lambda i: i.plain().agg(F.count_distinct("k"))),
    "sort": ("append", lambda i: i.plain().orderBy("k")),
    "limit of updates": ("update", lambda i: i.plain().limit(1)),
    "rank": ("append", lambda i: i.plain().select(F.rank().over(Window.orderBy("v")))),
    "union with a table": ("append", lambda i: i.plain().select("k").union(i.static.select("k"))),
    "static outer side": ("append", lambda i: i.static.join(i.plain(), "k", "left")),
    "unbounded outer join": ("append", lambda i: i.left().join(i.right(), F.expr("k = j"), "left")),
    "updating join": ("update", within_range("inner")),
    "anti join": ("append", within_range("left_anti")),
    "within no watermark": ("append", lambda i: i.plain().dropDuplicatesWithinWatermark(["k"])),
    "watermark on text": ("append", lambda i: i.plain().withWatermark("k", "1 second")),
    "negative delay": ("append", lambda i: i.plain().withWatermark("t", "-1 second")),
    "not a stream": ("append", lambda i: i.static),
}


def check(name, actual):
    answers = json.loads(ANSWERS.read_text())
    if os.environ.get("RECORD"):
        answers[name] = actual
        ANSWERS.write_text(json.dumps(answers, indent=1, sort_keys=True) + "\n")
    assert actual == answers[name]


def as_text(frame):
    return frame.select(F.struct("*").cast("string").alias("value"))


@pytest.fixture
def inputs(spark, tmp_path):
    spark.conf.set("spark.sql.shuffle.partitions", 1)
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    # With a recent pyarrow, Spark's applyInPandasWithState fails on any larger batch.
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 1)
    return Inputs(spark, tmp_path)


def start(frame, mode):
    writer = as_text(frame).writeStream.format("memory").queryName("answer").outputMode(mode)
    return writer.trigger(availableNow=True).start()


@pytest.mark.parametrize("name", QUERIES)
def test_batches(spark, inputs, name):
    mode, build = QUERIES[name]
    query = start(build(inputs.fill(range(4))), mode)
    query.awaitTermination()
    rows = [row.value for row in spark.table("answer").collect()]
    batches = []
    for progress in query.recentProgress:
        if "addBatch" not in progress.durationMs:
            continue
        count = 0 if mode == "complete" else progress.sink.numOutputRows
        state = [
            f"{op.operatorName} keeps {op.numRowsTotal}, drops {op.numRowsDroppedByWatermark}"
            for op in progress.stateOperators
        ]
        if name == "semi join":  # Spark keeps rows that it has given already
            state = [line.partition(", ")[2] for line in state]
        watermark = progress.eventTime.get("watermark")
        batches.append({"rows": sorted(rows[:count]), "state": state, "watermark": watermark})
        del rows[:count]
    check(name, [*batches, {"rows": sorted(rows)}])


@pytest.mark.parametrize("name", REFUSED)
def test_refused(inputs, name):
    mode, build = REFUSED[name]
    with pytest.raises(PySparkException) as caught:
        start(build(inputs.fill([])), mode).awaitTermination()
    condition = caught.value.getCondition()
    is_named = condition and not condition.startswith("_LEGACY")
    check(name, [type(caught.value).__name__, condition if is_named else None])


@pytest.mark.skipif("REFERENCE_SPARK_URL" in os.environ, reason="it has nothing to record")
@pytest.mark.parametrize(
    "name", ["sliding", "sessions append", "distinct within", "limit", "full join", "sql"]
)
def test_restart_after_each_batch(spark, inputs, tmp_path, name):
    output = str(tmp_path / "output")
    for number in range(4):
        writer = as_text(QUERIES[name][1](inputs.fill([number]))).writeStream.format("text")
        writer = writer.option("checkpointLocation", str(tmp_path / "checkpoint"))
        writer.trigger(once=True).start(output).awaitTermination()
    expected = [row for batch in json.loads(ANSWERS.read_text())[name][:4] for row in batch["rows"]]
    assert sorted(row.value for row in spark.read.text(output).collect()) == sorted(expected)
