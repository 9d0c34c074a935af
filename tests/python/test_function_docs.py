import json
import subprocess

import pytest
from pyspark.errors import PySparkException


@pytest.fixture(scope="module")
def entries(program):
    listing = subprocess.run([program, "functions"], check=True, capture_output=True, text=True)
    return [json.loads(line) for line in listing.stdout.splitlines()]


def test_each_example_gives_its_result(spark, entries):
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    spark.conf.set("spark.sql.timeType.enabled", "true")
    wrong = {}
    examples = [e for e in entries if "result" in e and e["family"] != "Generators"]
    for entry in examples:
        query = f"SELECT nvl(CAST(c AS STRING), 'NULL') FROM (SELECT {entry['example']}) AS t(c)"
        try:
            answer = spark.sql(query).collect()[0][0]
        except PySparkException as error:
            answer = str(error)
        if answer != entry["result"]:
            wrong[entry["example"]] = answer
    assert len(examples) > 300
    assert wrong == {}
