"""Avro files and values, both ways with fastavro. tests/file_exchange.py has files with Spark."""

import io
import json
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import fastavro
import pytest
from pyspark.errors import PySparkException
from pyspark.sql.avro.functions import from_avro, to_avro


def record(name="row", /, **fields):
    described = [
        {"name": key, **(kind[0] if isinstance(kind, tuple) else {"type": kind})}
        for key, kind in fields.items()
    ]
    return {"type": "record", "name": name, "fields": described}


def enum(*symbols, **more):
    return {"type": "enum", "name": "wood", "symbols": symbols, **more}


MONEY = {"logicalType": "decimal", "precision": 30, "scale": 2}
COLUMNS = {
    "flag": ("boolean", lambda n: n % 3 == 0),
    "whole": ("int", lambda n: -(2**31) + n),
    "big": ("long", lambda n: (2**63 - 1) // (-2) ** (n % 64)),
    "single": ("float", lambda n: n / 8),
    "real": ("double", lambda n: n / 3),
    "text": ("string", lambda n: "färg" * (n % 9)),
    "raw": ("bytes", lambda n: bytes([n % 256] * (n % 20))),
    "pair": ({"type": "fixed", "name": "pair", "size": 2}, lambda n: n.to_bytes(2, "big")),
    "kind": (enum("oak", "ash"), lambda n: ["oak", "ash"][n % 2]),
    "cents": ({"type": "bytes", **MONEY}, lambda n: Decimal((-n) ** 7).scaleb(-2)),
    "price": ({"type": "fixed", "name": "price", "size": 20, **MONEY}, lambda n: Decimal(128 - n)),
    "day": ({"type": "int", "logicalType": "date"}, lambda n: date(1, 1, 1) + timedelta(n * 999)),
    "moment": (
        {"type": "long", "logicalType": "timestamp-millis"},
        lambda n: datetime(1969, 1, 1, tzinfo=timezone.utc) + timedelta(n, milliseconds=n),
    ),
    "clock": (
        {"type": "long", "logicalType": "local-timestamp-micros"},
        lambda n: datetime(2024, 1, 1) + timedelta(microseconds=n),
    ),
    "list": ({"type": "array", "items": ["null", "long"]}, lambda n: [n, None, -n][: n % 4]),
    "lookup": ({"type": "map", "values": "int"}, lambda n: {str(k): k for k in range(n % 23)}),
    "point": (record("point", x="int", tag=["string", "null"]), lambda n: {"x": n, "tag": None}),
}
SCHEMA = record(id="long", **{name: ["null", kind] for name, (kind, _) in COLUMNS.items()})
ROWS = [
    {"id": n} | {name: None if n % 11 == 5 else value(n) for name, (_, value) in COLUMNS.items()}
    for n in range(700)
]
CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]


def write(path, schema, rows, **options):
    with path.open("wb") as file:
        fastavro.writer(file, json.loads(json.dumps(schema)), rows, **options)
    return str(path)


def read(folder):
    (path,) = folder.glob("*.avro")
    return fastavro.reader(io.BytesIO(path.read_bytes()))


def load(spark, path, **options):
    return spark.read.format("avro").load(str(path), **options)


def rows_of(frame):
    return frame.sort("id").toArrow().to_pylist(maps_as_pydicts="strict")


@pytest.mark.parametrize("codec", CODECS)
def test_both_ways(spark, tmp_path, codec):
    frame = load(spark, write(tmp_path / "in", SCHEMA, ROWS, codec=codec))
    assert rows_of(frame) == ROWS
    name = codec.replace("null", "uncompressed")
    frame.coalesce(1).write.format("avro").save(str(tmp_path / "out"), compression=name)
    written = read(tmp_path / "out")
    assert (written.codec, list(written)) == (codec, ROWS)


def test_writes_with_a_given_schema(spark, tmp_path):
    frame = load(spark, write(tmp_path / "in", SCHEMA, ROWS))
    (tmp_path / "schema.avsc").write_text(json.dumps(SCHEMA))
    writer = frame.select(frame.columns[::-1]).write.format("avro")
    writer.save(str(tmp_path / "out"), avroSchemaUrl=str(tmp_path / "schema.avsc"))
    written = read(tmp_path / "out")
    assert (written.metadata["avro.schema"], list(written)) == (json.dumps(SCHEMA), ROWS)


def test_names_its_records_as_spark_does(spark, tmp_path):
    rows = spark.sql("SELECT named_struct('price', 1.5) AS item")
    rows.write.format("avro").save(str(tmp_path / "t"), recordName="sale", recordNamespace="shop")
    schema = read(tmp_path / "t").writer_schema
    item = schema["fields"][0]["type"]
    names = [schema["name"], item["name"], item["fields"][0]["type"]["name"]]
    assert names == ["shop.sale", "shop.sale.item", "shop.sale.item.price.fixed"]


@pytest.mark.parametrize(("block_size", "split_size"), [(1, 7), (50, 333), (10**6, 999)])
def test_every_row_is_in_one_split(spark, tmp_path, block_size, split_size):
    rows = [{"id": n, "s": f"longer than a view: {n}"} for n in range(min(60 * block_size, 5000))]
    path = write(tmp_path / "t", record(id="int", s="string"), rows, sync_interval=block_size)
    assert rows_of(load(spark, path)) == rows
    spark.conf.set("spark.sql.files.maxPartitionBytes", split_size)
    assert rows_of(load(spark, path)) == rows


def test_unions(spark, tmp_path):
    schema = record(n=["int", "long"], u=["string", "null", record("point", x="int")])
    rows = [{"n": 1, "u": "a"}, {"n": 2**40, "u": {"x": 2}}, {"n": 3, "u": None}]
    frame = load(spark, write(tmp_path / "t", schema, rows))
    assert frame.dtypes == [("n", "bigint"), ("u", "struct<member0:string,member1:struct<x:int>>")]
    assert frame.collect() == [(1, ("a", None)), (2**40, (None, (2,))), (3, None)]
    named = load(spark, tmp_path / "t", enableStableIdentifiersForUnionType=True)
    assert named.select("u.*").columns == ["member_string", "member_point"]
    frame.write.format("avro").save(str(tmp_path / "out"), avroSchema=json.dumps(schema))
    assert list(read(tmp_path / "out")) == rows


def test_recursion_is_cut_off(spark, tmp_path):
    chain = {"next": {"next": {"next": None, "id": 3}, "id": 2}, "id": 1}
    path = write(tmp_path / "t", record(next=["null", "row"], id="int"), [chain])
    with pytest.raises(PySparkException, match="recursiveFieldMaxDepth"):
        load(spark, path).collect()
    assert load(spark, path, recursiveFieldMaxDepth=1).collect() == [(1,)]
    assert load(spark, path, recursiveFieldMaxDepth=2).collect() == [((2,), 1)]


def test_resolves_to_a_newer_schema(spark, tmp_path):
    old = record(id="int", gone={"type": "array", "items": "string"}, was="float", e=enum("a", "b"))
    rows = [{"id": n, "gone": ["x"] * n, "was": n / 2, "e": "ab"[n]} for n in range(2)]
    path = write(tmp_path / "t", old, rows)
    tags = {"type": "map", "values": {"type": "array", "items": "double"}}
    new = record(
        e=enum("b", "other", default="other"),
        now=({"type": ["null", "double"], "aliases": ["was"]},),
        id="long",
        tags=({"type": tags, "default": {"k": [1.5]}},),
        point=({"type": record("p", x=({"type": "int", "default": 4},)), "default": {"x": 5}},),
    )
    with (tmp_path / "t").open("rb") as file:
        expected = list(fastavro.reader(file, json.loads(json.dumps(new))))
    assert rows_of(load(spark, path, avroSchema=json.dumps(new))) == expected
    with pytest.raises(PySparkException, match="lacks `extra`"):
        load(spark, path, avroSchema=json.dumps(record(extra="int"))).collect()


def test_a_given_type(spark, tmp_path):
    path = write(tmp_path / "t.bin", record(a="int", b="string"), [{"a": 1, "b": "x"}])
    assert load(spark, path, schema="B string, a double, c int").collect() == [("x", 1.0, None)]
    by_position = load(spark, path, schema="n int, s string", positionalFieldMatching=True)
    assert by_position.select("s").collect() == [("x",)]
    assert load(spark, path, schema="a int", ignoreExtension=False).count() == 0
    with pytest.raises(PySparkException, match=r"FAILED_READ_FILE.*Cannot read `b` as INT"):
        load(spark, path, schema="b int", ignoreCorruptFiles=True).collect()


def test_calendars(spark, tmp_path):
    path = write(tmp_path / "t", record(d=COLUMNS["day"][0]), [{"d": date(1000, 1, 6)}])
    assert load(spark, path).first().d == date(1000, 1, 6)
    assert load(spark, path, datetimeRebaseMode="LEGACY").first().d == date(1000, 1, 1)
    with pytest.raises(PySparkException, match="READ_ANCIENT_DATETIME"):
        load(spark, path, datetimeRebaseMode="EXCEPTION").collect()
    spark.conf.set("spark.sql.avro.datetimeRebaseModeInWrite", "LEGACY")
    spark.sql("SELECT DATE '1000-01-01' d").write.format("avro").save(str(tmp_path / "out"))
    assert list(read(tmp_path / "out")) == [{"d": date(1000, 1, 6)}]
    assert load(spark, tmp_path / "out").first().d == date(1000, 1, 1)


def test_damaged_files(spark, tmp_path):
    write(tmp_path / "good.avro", SCHEMA, ROWS, codec="snappy")
    data = (tmp_path / "good.avro").read_bytes()
    for bad, problem in [
        (b"a,b\n", "does not begin as an Avro file"),
        (data[:100], "ends inside"),
        (data[:-30], "cut off"),
        (data[:-1] + bytes([data[-1] ^ 1]), "marker"),
        (data[:-18] + bytes([data[-18] ^ 1]) + data[-17:], "cannot be decompressed"),
    ]:
        (tmp_path / "bad.avro").write_bytes(bad)
        with pytest.raises(PySparkException, match=rf"FAILED_READ_FILE.*bad\.avro.*{problem}"):
            load(spark, tmp_path).collect()
        kept = load(spark, tmp_path, ignoreCorruptFiles=True).select("id").distinct()
        assert kept.count() == len(ROWS)


def test_single_values(spark):
    def encode(row):
        sink = io.BytesIO()
        fastavro.schemaless_writer(sink, parsed, row)
        return sink.getvalue()

    schema = json.dumps(SCHEMA)
    parsed = fastavro.parse_schema(json.loads(schema))
    frame = spark.createDataFrame([(encode(row),) for row in ROWS[:50]], "value binary")
    decoded = frame.select(from_avro("value", schema, {"mode": "PERMISSIVE"}).alias("v"))
    assert rows_of(decoded.select("v.*")) == ROWS[:50]
    encoded = decoded.select(to_avro("v", schema)).collect()
    assert [fastavro.schemaless_reader(io.BytesIO(v), parsed) for (v,) in encoded] == ROWS[:50]
