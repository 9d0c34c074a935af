import json

import pytest
from pyspark.errors import PySparkException, StreamingQueryException


def send(spark, options, start, end):
    rows = spark.range(start, end).selectExpr("string(id) AS value", "int(id % 3) AS partition")
    rows.write.save(format="kafka", **options)


def numbers(frame):
    return sorted(int(row.value) for row in frame.collect())


def test_records_keep_all_their_parts(spark, topic):
    spark.sql(
        """SELECT *, array(named_struct('key', 'h', 'value', X'01')) AS headers
        FROM VALUES ('foobar', X'00ff'), ('abc', NULL), ('21', X'') AS t(key, value)"""
    ).write.save(format="kafka", **topic)
    rows = spark.read.load(format="kafka", includeHeaders=True, **topic).collect()
    # The Java client's murmur2 of these keys is -790332482, 479470107 and -973932308.
    places = [(hashed & 0x7FFFFFFF) % 3 for hashed in (-790332482, 479470107, -973932308)]
    assert {row.key.decode(): (row.value, row.partition) for row in rows} == dict(
        zip(["foobar", "abc", "21"], zip([b"\0\xff", None, b""], places, strict=True), strict=True)
    )
    assert {(row.topic, row.timestampType, tuple(row.headers[0])) for row in rows} == {
        (topic["topic"], 0, ("h", b"\1"))
    }


def test_ranges_and_order(spark, topic):
    send(spark, topic, 0, 30_000)
    name = topic.pop("subscribe")

    def read(**options):
        return spark.read.load(format="kafka", **topic, **options)

    whole = read(subscribePattern=name[:-2] + r"\w+")
    assert (
        whole.count()
        == whole.where("int(string(value)) = offset * 3 + partition").count()
        == 30_000
    )
    starts, ends = ({name: {"0": a, "1": b, "2": c}} for a, b, c in [(2, -2, -1), (4, 1, -1)])
    part = read(subscribe=name, startingOffsets=json.dumps(starts), endingOffsets=json.dumps(ends))
    assert numbers(part) == [1, 6, 9]
    assert read(assign=json.dumps({name: [1]}), startingTimestamp=1).count() == 10_000
    assert read(subscribe=name, endingTimestamp=1).count() == 0
    beyond = json.dumps({name: {"0": 10_001, "1": 0, "2": 0}})
    with pytest.raises(PySparkException, match="may have been lost"):
        read(subscribe=name, endingOffsets=beyond).count()
    assert read(subscribe=name, endingOffsets=beyond, failOnDataLoss=False).count() == 10_000


def test_a_stream_resumes_from_its_checkpoint(spark, topic, tmp_path):
    copies = topic | dict.fromkeys(["topic", "subscribe"], topic["topic"] + "-copy")

    def run():
        options = topic | {"startingOffsets": "earliest", "maxOffsetsPerTrigger": 30}
        writer = spark.readStream.load(format="kafka", **options).writeStream.trigger(
            availableNow=True
        )
        query = writer.start(format="kafka", checkpointLocation=str(tmp_path), **copies)
        query.awaitTermination()
        return [progress.numInputRows for progress in query.recentProgress]

    send(spark, topic, 0, 75)
    assert run() == [30, 30, 15]
    send(spark, topic, 75, 80)
    assert run() == [5]
    assert numbers(spark.read.load(format="kafka", **copies)) == list(range(80))


def test_a_stream_starts_at_the_latest_records(spark, topic):
    send(spark, topic, 0, 5)
    query = spark.readStream.load(format="kafka", **topic).writeStream.start(
        format="memory", queryName="seen"
    )
    query.processAllAvailable()
    send(spark, topic, 5, 9)
    query.processAllAvailable()
    query.stop()
    assert numbers(spark.table("seen")) == [5, 6, 7, 8]


def test_tls_and_passwords(spark, broker, topic):
    def signed_in(password):
        entry = f'PlainLoginModule required username="ann" password="{password}";'
        return topic | {
            "kafka.bootstrap.servers": f"127.0.0.1:{broker['secure']}",
            "kafka.security.protocol": "SASL_SSL",
            "kafka.sasl.mechanism": "PLAIN",
            "kafka.sasl.jaas.config": entry,
            "kafka.ssl.truststore.type": "PEM",
            "kafka.ssl.truststore.location": str(broker["folder"] / "trusted.pem"),
        }

    send(spark, signed_in("a secret"), 0, 3)
    assert numbers(spark.read.load(format="kafka", **signed_in("a secret"))) == [0, 1, 2]
    wrong = signed_in("a guess") | {"kafka.default.api.timeout.ms": 4000}
    with pytest.raises(StreamingQueryException, match="(?i)authentication"):
        spark.readStream.load(format="kafka", **wrong).writeStream.start(
            format="noop"
        ).awaitTermination()
