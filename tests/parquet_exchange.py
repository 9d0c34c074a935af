"""Checks that Apache Spark and Firesteel read each other's Parquet files, for every type.

python tests/parquet_exchange.py build/firesteel sc://127.0.0.1:PORT
"""

import sys
import tempfile
from pathlib import Path

from pyspark.sql.connect.session import SparkSession

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "bench"))
import servers

VALUES = {
    "flag": "id % 3 = 0",
    "tiny": "tinyint(id % 100 - 50)",
    "small": "smallint(id % 999)",
    "medium": "int(id DIV 7)",
    "single": "float(id / 8)",
    "real": "if(id = 7, double('nan'), -id / 3)",
    "cents": "CAST(id / -4 AS DECIMAL(9, 2))",
    "price": "CAST(id AS DECIMAL(18, 3))",
    "wide": "CAST(id * -1234567890123 AS DECIMAL(38, 9))",
    "text": "repeat('färg', int(id % 30)) || id",
    "folded": "collate(if(id % 2 = 0, 'a', 'B'), 'UTF8_LCASE')",
    "bytes": "binary(string(id))",
    "day": "date_from_unix_date(int(id * 20 - 500000))",
    "moment": "timestamp_seconds(id * 1000000.5 - 9999999999)",
    "clock": "CAST(timestamp_seconds(id * 1000.5) AS TIMESTAMP_NTZ)",
    "months": "make_ym_interval(0, int(id))",
    "span": "make_dt_interval(0, 0, 0, id / 8)",
    "list": "array(array(id), array(), NULL)",
    "full": "array(named_struct('a', id), named_struct('a', 2L))",
    "lookup": "map('k', array(id), string(id), NULL)",
    "record": "named_struct('a', nullif(id % 3, 1), 'b', named_struct('c', 'x'))",
    "document": "parse_json('{\"a\": [' || id || ', 1.5], \"b' || id % 3 || '\": null}')",
}
TABLE = "SELECT id, {} FROM range(0, 45000, 1, 1)".format(
    ", ".join(f"if(id % 11 = 5, NULL, {value}) AS {name}" for name, value in VALUES.items())
)
# They make Spark use the page index and the Bloom filters.
CONDITIONS = ["true", "id = 44444", "medium IN (3, 6000)", "text = '30000'", "price > 44000"]
LAYOUTS = {
    "default": {},
    "legacy": {
        "spark.sql.parquet.writeLegacyFormat": "true",
        "spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY",
        "spark.sql.parquet.int96RebaseModeInWrite": "LEGACY",
        "spark.sql.parquet.compression.codec": "zstd",
    },
}
READING = {"parquet.page.verify-checksum.enabled": "true"}


def summary(spark, path):
    """The types, and for each condition a count and a digest of each column."""
    frame = spark.read.options(**READING).parquet(path)
    digests = ["count(*)", *(f"sum(crc32(binary(id || string({name}))))" for name in VALUES)]
    return frame.dtypes, [frame.where(c).selectExpr(digests).first() for c in CONDITIONS]


def main(binary, spark_url):
    failures = 0
    with servers.firesteel(Path(binary), 2) as server, tempfile.TemporaryDirectory() as folder:
        for layout, settings in LAYOUTS.items():
            summaries = {}
            engines = {"Firesteel": server.url, "Spark": spark_url}
            sessions = {
                name: SparkSession.builder.remote(url).create() for name, url in engines.items()
            }
            for writer, spark in sessions.items():
                for key, value in settings.items():
                    spark.conf.set(key, value)
                path = f"{folder}/{layout}-{writer}"
                spark.sql(TABLE).write.option("parquet.bloom.filter.enabled", True).parquet(path)
                for reader, other in sessions.items():
                    summaries[writer, reader] = summary(other, path)
            for spark in sessions.values():
                spark.stop()
            for (writer, reader), seen in summaries.items():
                agrees = seen == summaries["Spark", "Spark"]
                failures += not agrees
                print(f"{layout}: {reader} reads {writer}'s file {'right' if agrees else 'WRONG'}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
