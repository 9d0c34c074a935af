"""Streaming queries: their sources, sinks, checkpoints and management."""

import json
import os
import threading
import uuid

import pytest
from pyspark.errors import AnalysisException, PySparkException, StreamingQueryException
from pyspark.sql import functions as F
from pyspark.sql.datasource import (
    DataSource,
    DataSourceStreamReader,
    DataSourceStreamWriter,
    InputPartition,
    SimpleDataSourceStreamReader,
    WriterCommitMessage,
)
from pyspark.sql.streaming import StreamingQueryListener
from servers import connect


class Place:
    """An inbox of numbers, a checkpoint and an output."""

    def __init__(self, spark, folder):
        self.spark, self.inbox = spark, folder / "inbox"
        self.checkpoint, self.output = folder / "checkpoint", folder / "output"
        self.inbox.mkdir()
        self.delivered = 0

    def deliver(self, *numbers):
        self.delivered += 1
        draft = self.inbox / ".draft"
        draft.write_text("".join(f"{n}\n" for n in numbers))
        os.utime(draft, (1_700_000_000 + self.delivered,) * 2)
        draft.rename(self.inbox / f"{self.delivered}.csv")

    def read(self, **options):
        return self.spark.readStream.schema("n INT").options(**options).csv(str(self.inbox))

    def writer(self, frame, kind="parquet"):
        return frame.writeStream.format(kind).option("checkpointLocation", str(self.checkpoint))

    def run(self, frame, kind="parquet", **arguments):
        writer = self.writer(frame, kind).trigger(availableNow=True)
        query = writer.start(str(self.output), **arguments)
        query.awaitTermination()
        return query

    def written(self, kind="parquet"):
        return sorted(row.n for row in self.spark.read.load(str(self.output), kind).collect())

    def files(self):
        return {path: path.read_bytes() for path in self.checkpoint.rglob("*") if path.is_file()}


@pytest.fixture
def place(spark, tmp_path):
    return Place(spark, tmp_path)


def to_memory(frame, mode="append", **trigger):
    writer = frame.writeStream.format("memory").queryName("seen").outputMode(mode)
    return (writer.trigger(**trigger) if trigger else writer).start()


def seen(spark):
    return sorted(tuple(row) for row in spark.table("seen").collect())


def batches(spark, rows):
    return spark.readStream.format("rate-micro-batch").option("rowsPerBatch", rows).load()


# ---- Management


def test_a_running_query(spark, place):
    frame = place.read().observe("totals", F.sum("n").alias("sum"))
    assert frame.isStreaming
    with pytest.raises(AnalysisException, match=r"writeStream\.start"):
        frame.count()
    query = to_memory(frame.select("n", "_metadata.file_name"))
    for number in 1, 2:
        place.deliver(number, 10)
        query.processAllAvailable()
    assert seen(spark) == [(1, "1.csv"), (2, "2.csv"), (10, "1.csv"), (10, "2.csv")]
    progress = query.lastProgress
    assert (progress.batchId, progress.numInputRows, progress.sink.numOutputRows) == (1, 2, 2)
    assert progress.observedMetrics["totals"]["sum"] == 12
    assert [active.id for active in spark.streams.active] == [query.id]
    listed = spark.table("firesteel.streams").where(F.col("run_id") == query.runId).first()
    assert (listed.name, listed.batches, listed.rows_read) == ("seen", 2, 4)
    with pytest.raises(PySparkException, match="already active"):
        to_memory(frame)
    assert query.awaitTermination(0.01) is False
    query.stop()
    assert query.status["message"] == "Stopped" and query.exception() is None
    assert spark.streams.awaitAnyTermination(1) and spark.streams.get(query.id) is None


def test_a_failure_reaches_callers_and_listeners(spark, place):
    events, ended = [], threading.Event()

    class Listener(StreamingQueryListener):
        def onQueryStarted(self, event):  # noqa: N802
            pass

        def onQueryProgress(self, event):  # noqa: N802
            events.append(event.progress.numInputRows)

        def onQueryTerminated(self, event):  # noqa: N802
            events.append(event.errorClassOnException)
            ended.set()

    listener = Listener()
    spark.streams.addListener(listener)
    place.deliver(1, 2)
    place.deliver(0)
    query = to_memory(place.read(maxFilesPerTrigger=1).selectExpr("1 / n"))
    for wait in (
        query.awaitTermination,
        query.processAllAvailable,
        spark.streams.awaitAnyTermination,
    ):
        with pytest.raises(StreamingQueryException, match="DIVIDE_BY_ZERO"):
            wait()
    assert "DIVIDE_BY_ZERO" in str(query.exception())
    assert ended.wait(30) and events == [2, "DIVIDE_BY_ZERO"]
    spark.streams.removeListener(listener)
    spark.streams.resetTerminated()
    assert spark.streams.awaitAnyTermination(0.01) is False


def test_each_batch_has_other_random_values(spark, place):
    place.deliver(1)
    place.deliver(1)
    frame = place.read(maxFilesPerTrigger=1).select(F.rand(), F.uuid())
    to_memory(frame, availableNow=True).awaitTermination()
    assert all(first != second for first, second in zip(*seen(spark), strict=True))


def test_state_is_charged_to_the_memory_limit(start_server):

    with start_server("--memory-limit", "32m") as url:
        spark = connect(url)
        query = batches(spark, 50_000).dropDuplicates().writeStream.format("noop").start()
        with pytest.raises(StreamingQueryException, match="UNABLE_TO_ACQUIRE_MEMORY"):
            query.awaitTermination()
        assert spark.range(1000).count() == 1000
        spark.stop()


# ---- Checkpoints


@pytest.mark.parametrize("kind", ["parquet", "delta"])
def test_a_batch_that_runs_again_is_written_once(place, kind):
    place.deliver(1, 2)
    place.deliver(2, 3)
    first = place.run(place.read(maxFilesPerTrigger=1).distinct(), kind)
    (place.checkpoint / "commits" / "1").unlink()
    place.deliver(3, 4)
    second = place.run(place.read(maxFilesPerTrigger=1).distinct(), kind)
    assert first.id == second.id and [p.batchId for p in second.recentProgress] == [1, 2]
    assert place.written(kind) == [1, 2, 3, 4]


def test_state_is_saved_in_small_steps_and_old_files_go(spark, place):
    spark.conf.set("spark.sql.streaming.minBatchesToRetain", 2)
    place.deliver(*range(500))
    for number in range(500, 540):
        place.deliver(number, 7)
    place.run(place.read(maxFilesPerTrigger=1).distinct())
    sizes = sorted(path.stat().st_size for path in (place.checkpoint / "commits").iterdir())
    assert len(sizes) < 25 and sizes[len(sizes) // 2] * 20 < sizes[-1]
    place.deliver(*range(545))
    place.run(place.read().distinct())
    assert place.written() == list(range(545))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[-12] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "harm", "message"),
    [
        ("commits/0", flip_a_bit, "checksum"),
        ("commits/0", lambda path: path.write_bytes(path.read_bytes()[:-8]), "ends too soon"),
        ("metadata", os.remove, "missing"),
        ("metadata", lambda path: path.write_text(json.dumps({"id": str(uuid.uuid4())})), "Spark"),
        ("metadata", lambda path: path.write_text("Firesteel checkpoint v2\n"), "format version 2"),
    ],
)
def test_a_checkpoint_that_cannot_be_read_is_left_alone(place, name, harm, message):
    place.deliver(1)
    place.run(place.read().distinct())
    harm(place.checkpoint / name)
    before = place.files()
    with pytest.raises(PySparkException, match=message):
        place.run(place.read().distinct())
    assert place.files() == before


def test_a_checkpoint_suits_only_its_query_and_one_run(spark, server_url, place):
    query = place.writer(place.read().distinct(), "noop").start()
    other = Place.__new__(Place)
    vars(other).update(vars(place), spark=connect(server_url))
    with pytest.raises(PySparkException, match="Another run"):
        other.run(other.read().distinct())
    other.spark.stop()
    again = place.writer(place.read().distinct(), "noop").start()
    assert not query.isActive and again.id == query.id
    again.stop()
    with pytest.raises(PySparkException, match="KEY_SCHEMA_NOT_COMPATIBLE"):
        place.run(place.read().selectExpr("string(n) AS n").distinct())
    with pytest.raises(PySparkException, match="stateful operators"):
        place.run(place.read())


# ---- Files and tables


def test_only_the_files_in_the_log_are_read(spark, place):
    for number in range(11):
        place.deliver(number)
    frame = place.read(maxFilesPerTrigger=1).selectExpr("n", "concat('a b+%', n % 2) AS p")
    place.run(frame, "json", partitionBy="p")
    assert (place.output / "_spark_metadata" / "9.compact").read_text().count('"add"') == 10
    (next(place.output.glob("p=*")) / "orphan.json").write_text('{"n": 99}')
    place.output = place.output.rename(place.output.with_name("moved"))
    assert place.written("json") == list(range(11))
    assert spark.read.json(str(place.output)).where("p = 'a b+%1'").count() == 5
    place.checkpoint = place.checkpoint.with_name("new")
    with pytest.raises(AnalysisException, match="different queries"):
        place.run(frame, "json", partitionBy="p")


@pytest.mark.parametrize("kind", ["parquet", "delta"])
def test_tables(spark, place, kind):
    place.deliver(1, 2)
    writer = place.writer(place.read().selectExpr("n", "n % 2 AS p"), kind).partitionBy("p")
    writer.option("path", str(place.output)).trigger(once=True).toTable(
        "numbers"
    ).awaitTermination()
    to_memory(spark.readStream.table("numbers"), availableNow=True).awaitTermination()
    assert seen(spark) == sorted(map(tuple, spark.table("numbers").collect())) == [(1, 1), (2, 0)]
    spark.sql("DROP TABLE numbers")


@pytest.mark.parametrize("by_name", [False, True])
def test_file_name_only_cannot_change(place, by_name):
    place.deliver(1)
    place.run(place.read(fileNameOnly=by_name))
    with pytest.raises(StreamingQueryException, match="fileNameOnly"):
        place.run(place.read(fileNameOnly=not by_name))
    assert place.written() == [1]


def test_a_longer_file_age_never_reads_a_file_twice(place):
    place.deliver(1)
    os.utime(place.inbox / "1.csv", (1_700_000_000 - 7200,) * 2)
    place.deliver(2)
    place.run(place.read(maxFileAge="3h"))
    place.deliver(3)
    place.run(place.read(maxFileAge="4h"))  # nothing is forgotten yet
    place.deliver(4)
    place.run(place.read(maxFileAge="1h"))
    with pytest.raises(StreamingQueryException, match="maxFileAge"):
        place.run(place.read(maxFileAge="3h"))
    assert place.written() == [1, 2, 3, 4]


def test_files_of_a_sink_are_not_cleaned_up(spark, place):
    place.deliver(1)
    place.run(place.read())
    reader = spark.readStream.schema("n INT").option("cleanSource", "delete")
    with pytest.raises(StreamingQueryException, match="Clean up source files"):
        to_memory(reader.parquet(str(place.output)), availableNow=True).awaitTermination()
    assert place.written() == [1]


def test_delta_sink_casts(spark, place):
    spark.sql("SELECT 1L AS n").write.save(str(place.output), "delta")
    place.deliver(2)
    place.run(place.read(), "delta")
    assert place.written("delta") == [1, 2]


def test_delta_sink_is_partitioned_and_replaced_whole(spark, place):
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
    seen_once = place.read().groupBy("n").count().where("count = 1")
    for numbers in ([1, 2], [1]):
        place.deliver(*numbers)
        place.run(seen_once, "delta", outputMode="complete", partitionBy="n")
    assert place.written("delta") == [2]
    assert (place.output / "n=2").is_dir()


def test_delta_source(spark, place):
    path = str(place.inbox)

    def append(*numbers):
        spark.createDataFrame([[n] for n in numbers], "n INT").write.save(path, "delta", "append")

    def read(**options):
        return spark.readStream.options(**options).load(path, "delta")

    append(1, 2)
    append(3)
    assert len(place.run(read(maxFilesPerTrigger=1)).recentProgress) > 1
    append(4)
    spark.sql(f"UPDATE delta.`{path}` SET n = 0 WHERE n = 1")
    append(5)
    with pytest.raises(StreamingQueryException, match="DELTA_SOURCE_TABLE_IGNORE_CHANGES"):
        place.run(read())
    assert place.written() == [1, 2, 3, 4]
    place.run(read(skipChangeCommits=True))
    assert place.written() == [1, 2, 3, 4, 5]
    query = to_memory(read(startingVersion=4).join(spark.read.load(path, "delta"), "n"))
    query.processAllAvailable()
    append(6)
    query.processAllAvailable()
    assert seen(spark) == [(5,), (6,)]


def test_subquery_sees_the_latest_version(spark, place):
    spark.sql("SELECT 1 AS m").write.save(str(place.output), "delta")
    place.deliver(1, 2)
    query = to_memory(place.read().where(f"n IN (SELECT m FROM delta.`{place.output}`)"))
    query.processAllAvailable()
    spark.sql("SELECT 2 AS m").write.save(str(place.output), "delta", "append")
    place.deliver(2)
    query.processAllAvailable()
    assert seen(spark) == [(1,), (2,)]


@pytest.mark.parametrize(
    "change",
    [
        ["REPLACE TABLE {} USING delta PARTITIONED BY (n) AS SELECT 7 AS n, struct(8 AS x) AS s"],
        ["ALTER TABLE {} DROP COLUMN n", "ALTER TABLE {} ADD COLUMN n INT FIRST"],
        ["ALTER TABLE {} ADD COLUMN s.y INT", "ALTER TABLE {} DROP COLUMN s.x"],
    ],
)
def test_delta_source_refuses_files_that_would_lose_values(spark, place, change):
    table = f"delta.`{place.inbox}`"
    mapping = "name" if len(change) > 1 else "none"
    spark.sql(
        f"CREATE TABLE {table} USING delta TBLPROPERTIES (delta.columnMapping.mode = '{mapping}') "
        "AS SELECT 1 AS n, struct(2 AS x) AS s"
    )
    reader = spark.readStream.format("delta").option("skipChangeCommits", True)
    place.run(reader.load(str(place.inbox)).select("n"))
    spark.sql(f"INSERT INTO {table} SELECT 3, struct(4 AS x)")
    for statement in change:
        spark.sql(statement.format(table))
    with pytest.raises(StreamingQueryException, match="SCHEMA_CHANGE"):
        place.run(reader.load(str(place.inbox)).select("n"))
    assert place.written() == [1]


# ---- Python


def test_foreach_and_foreach_batch(spark, place, tmp_path):
    log = tmp_path / "log"

    class Writer:
        def open(self, partition, batch):
            self.batch = batch
            return True

        def process(self, row):
            with log.open("a") as file:
                print(self.batch, row.n, file=file)

    def keep(frame, batch):
        frame.sparkSession.sql(f"SET last_batch = {batch}")
        assert frame.first().n != 6, "no sixes"

    place.deliver(5)
    place.deliver(6)
    writer = place.read(maxFilesPerTrigger=1).writeStream.trigger(availableNow=True)
    writer.foreach(Writer()).start().awaitTermination()
    assert log.read_text() == "0 5\n1 6\n"
    with pytest.raises(StreamingQueryException, match=r"(?s)FOREACH_BATCH_USER.*no sixes"):
        writer.foreachBatch(keep).start().awaitTermination()
    assert spark.conf.get("last_batch") == "1"


@pytest.mark.parametrize("is_simple", [False, True])
def test_python_data_sources(spark, place, tmp_path, is_simple):
    log = tmp_path / "log"

    class Reader(DataSourceStreamReader):
        def initialOffset(self):  # noqa: N802
            return {"at": 0}

        def latestOffset(self):  # noqa: N802
            return {"at": 2}

        def partitions(self, start, end):
            return [InputPartition(n) for n in range(start["at"], end["at"])]

        def read(self, partition):
            yield (partition.value,)

    class Simple(SimpleDataSourceStreamReader):
        def initialOffset(self):  # noqa: N802
            return {"at": 0}

        def read(self, start):
            return self.readBetweenOffsets(start, {"at": 2}), {"at": 2}

        def readBetweenOffsets(self, start, end):  # noqa: N802
            return iter([(n,) for n in range(start["at"], end["at"])])

    class Writer(DataSourceStreamWriter):
        def write(self, rows):
            message = WriterCommitMessage()
            message.numbers = [row.n for row in rows]
            return message

        def commit(self, messages, batch):
            with log.open("a") as file:
                print(batch, sorted(n for m in messages for n in m.numbers), file=file)

    class Numbers(DataSource):
        def schema(self):
            return "n INT"

        def streamReader(self, schema):  # noqa: N802
            return super().streamReader(schema) if is_simple else Reader()

        def simpleStreamReader(self, schema):  # noqa: N802
            return Simple()

        def streamWriter(self, schema, overwrite):  # noqa: N802
            return Writer()

    spark.dataSource.register(Numbers)
    for _ in range(2):
        place.run(spark.readStream.format("Numbers").load(), "Numbers")
        (place.checkpoint / "commits" / "0").unlink()
    assert log.read_text() == "0 [0, 1]\n" * 2


def test_groups_time_out_by_the_clock(spark, place):
    def remember(key, frames, state):
        import pandas as pd

        if state.hasTimedOut:
            yield pd.DataFrame({"n": [key[0]], "rows": [state.get[0]]})
            state.remove()
        else:
            state.update((sum(map(len, frames)),))
            state.setTimeoutDuration(20)

    place.deliver(1, 1, 2)
    groups = place.read().groupBy("n")
    arguments = "n INT, rows LONG", "rows LONG", "append", "ProcessingTimeTimeout"
    to_memory(
        groups.applyInPandasWithState(remember, *arguments), availableNow=True
    ).awaitTermination()
    assert seen(spark) == [(1, 2), (2, 1)]
    sizes = groups.applyInPandas(lambda frame: frame.head(1), "n INT")
    to_memory(sizes, availableNow=True).awaitTermination()
    assert seen(spark) == [(1,), (2,)]


# ---- Kafka's options. tests/kafka has the rest.


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kafka.plugin.library.paths": "x"}, "kafka.plugin.library.paths"),
        ({"kafka.security.protocol": "SASL_SSL"}, "GSSAPI"),
        ({"kafka.ssl.truststore.location": "trust.jks"}, "JKS"),
        ({"kafka.auto.offset.reset": "latest"}, "auto.offset.reset"),
        ({"assign": "{}"}, "One of the following"),
    ],
)
def test_kafka_options_are_refused_by_name(spark, options, message):
    reader = spark.read.format("kafka").option("kafka.bootstrap.servers", "127.0.0.1:1")
    with pytest.raises(PySparkException, match=message):
        reader.options(subscribe="t", **options).load().printSchema()
