"""A stateful stream that is killed at random moments writes what an uninterrupted one does.

$KILLS says how many kills each sink gets.
"""

import os
import random
import time

import pytest
from pyspark.sql import functions as F
from servers import connect
from serving import running

KILLS = int(os.environ.get("KILLS", "2"))
FILES = 24


def fill(inbox, chance):
    inbox.mkdir()
    for number in range(FILES):
        times = (1000 + number * 10 + chance.randrange(-25, 10) for _ in range(200))
        path = inbox / f"{number}.json"
        path.write_text("".join(f'{{"t":{t},"k":{chance.randrange(40)}}}\n' for t in times))
        os.utime(path, (1_700_000_000 + number,) * 2)


def start(spark, inbox, folder, kind):
    reader = spark.readStream.schema("t TIMESTAMP, k INT").option("maxFilesPerTrigger", 1)
    events = reader.json(str(inbox)).withWatermark("t", "10 seconds").dropDuplicates()
    totals = events.groupBy(F.window("t", "30 seconds", "10 seconds"), "k").agg(
        F.avg("t"), F.count("*")
    )
    writer = (
        totals.toDF("window", "k", "mean", "n").writeStream.format(kind).trigger(availableNow=True)
    )
    return writer.start(str(folder / "output"), checkpointLocation=str(folder / "checkpoint"))


def finish(spark, inbox, folder, kind):
    start(spark, inbox, folder, kind).awaitTermination()
    return sorted(spark.read.load(str(folder / "output"), kind).collect())


def run_and_kill(inbox, folder, kind, seconds):
    """Says whether the kill came before the end."""
    with running() as server:
        try:
            spark = connect(server.url)
            start(spark, inbox, folder, kind)
            time.sleep(seconds)
        finally:
            server.kill()
    spark.release_session_on_close = False
    spark.stop()
    return not (folder / "checkpoint" / "commits" / str(FILES)).exists()


@pytest.mark.parametrize("kind", ["parquet", "delta"])
def test_killed(spark, tmp_path, kind):
    chance, inbox = random.Random(kind), tmp_path / "inbox"
    fill(inbox, chance)
    began = time.monotonic()
    start(spark, inbox, tmp_path / "whole", kind).awaitTermination()
    seconds = time.monotonic() - began
    expected = finish(spark, inbox, tmp_path / "whole", kind)
    assert len(expected) > 500
    kills = 0
    while kills < KILLS:
        folder = tmp_path / f"after{kills}-{chance.random()}"
        while kills < KILLS and run_and_kill(inbox, folder, kind, chance.uniform(0, seconds / 4)):
            kills += 1
        assert finish(spark, inbox, folder, kind) == expected
