"""Checks that Apache Spark and Firesteel read each other's Parquet, ORC and Avro files.

python tests/file_exchange.py build/firesteel sc://127.0.0.1:PORT [LAYOUT...]
"""

import sys
import tempfile
from pathlib import Path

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
# They make a reader use the indexes and the Bloom filters.
CONDITIONS = [
    "true",
    "id = 44444",
    "medium IN (3, 6000)",
    "text IN ('30000', 'färgfärgfärg20013')",
    "price > 44000",
    "real > 0 OR day < '0700-01-01' OR moment > '3050-01-01'",
]
PARQUET = {
    "parquet.bloom.filter.enabled": "true",
    "parquet.page.verify-checksum.enabled": "true",
}
ORC = {"orc.bloom.filter.columns": "id,medium,text", "orc.compress.size": "9000"}
# Each is a format, its options, and the settings of the session.
LAYOUTS = {
    "parquet": ("parquet", PARQUET, {}),
    "parquet-legacy": (
        "parquet",
        PARQUET,
        {
            "spark.sql.parquet.writeLegacyFormat": "true",
            "spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY",
            "spark.sql.parquet.int96RebaseModeInWrite": "LEGACY",
            "spark.sql.parquet.compression.codec": "zstd",
        },
    ),
    "orc": ("orc", ORC, {}),
    "orc-plain": ("orc", {"compression": "none"}, {}),
    "orc-lzo": ("orc", {"compression": "lzo", "orc.create.index": "false"}, {}),
    "avro": ("avro", {}, {}),
    "avro-legacy": (
        "avro",
        {"compression": "zstandard"},
        {"spark.sql.avro.datetimeRebaseModeInWrite": "LEGACY"},
    ),
}
LACKED_COLUMNS = {"parquet": [], "orc": ["document"], "avro": ["document", "folded"]}
# Only the short name needs the spark-avro package.
SPARK_NAMES = {"avro": "org.apache.spark.sql.avro.AvroFileFormat"}


def table(spark, kind):
    names = [name for name in VALUES if name not in LACKED_COLUMNS[kind]]
    columns = [f"if(id % 11 = 5, NULL, {VALUES[name]}) AS {name}" for name in names]
    return spark.range(0, 45000, 1, 1).selectExpr("id", *columns)


def summary(frame, conditions):
    """The types, and for each condition a count and a digest of each column."""
    texts = {name: f"string({name})" for name in frame.columns}
    texts["lookup"] = "string(array_sort(map_entries(lookup)))"  # Spark's Avro has its own order
    digests = ["count(*)", *(f"sum(crc32(binary(id || {text})))" for text in texts.values())]
    return frame.dtypes, [frame.where(c).selectExpr(digests).first() for c in conditions]


def exchange(urls, folder, layout):
    """What each engine reads in each one's file."""
    kind, options, settings = LAYOUTS[layout]
    sessions = {name: servers.connect(url) for name, url in urls.items()}
    formats = {"Firesteel": kind, "Spark": SPARK_NAMES.get(kind, kind)}
    conditions = CONDITIONS[:1] if kind == "avro" else CONDITIONS
    summaries = {}
    for writer, spark in sessions.items():
        for key, value in settings.items():
            spark.conf.set(key, value)
        path = f"{folder}/{layout}-{writer}"
        table(spark, kind).write.save(path, formats[writer], **options)
        for reader, other in sessions.items():
            frame = other.read.load(path, formats[reader], **options)
            summaries[writer, reader] = summary(frame, conditions)
    for spark in sessions.values():
        spark.stop()
    return summaries


def main(binary, spark_url, *layouts):
    failures = 0
    with servers.firesteel(Path(binary), 2) as server, tempfile.TemporaryDirectory() as folder:
        for layout in layouts or LAYOUTS:
            summaries = exchange({"Firesteel": server.url, "Spark": spark_url}, folder, layout)
            for (writer, reader), seen in summaries.items():
                agrees = seen == summaries["Spark", "Spark"]
                failures += not agrees
                print(f"{layout}: {reader} reads {writer}'s file {'right' if agrees else 'WRONG'}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
