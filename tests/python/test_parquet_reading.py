"""Reading files that pyarrow and DuckDB write. What they were given is what must come back."""

import datetime
import decimal
import os
import random

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.errors.exceptions.connect import SparkException
from pyspark.sql.types import LongType, StructField, StructType
from servers import connect

ROWS = 9000
EPOCH = datetime.datetime(2001, 1, 1)


def sample(null_share):
    draw = random.Random(7)

    def column(kind, make):
        values = [None if draw.random() < null_share else make(i) for i in range(ROWS)]
        return pa.array(values, kind)

    def money(digits):
        return lambda _: decimal.Decimal(f"{draw.randrange(1 - 10**digits, 10**digits)}e-2")

    return pa.table(
        {
            "id": pa.array(range(ROWS)),
            "flag": column(pa.bool_(), lambda i: i % 700 < 300 or draw.random() < 0.5),
            "tiny": column(pa.int8(), lambda _: draw.randrange(-128, 128)),
            "small": column(pa.int16(), lambda i: i // 500 - 9),
            "int": column(pa.int32(), lambda _: draw.randrange(-(2**31), 2**31)),
            "long": column(pa.int64(), lambda _: draw.randrange(-(2**63), 2**63)),
            "float": column(pa.float32(), lambda _: draw.randrange(50) / 4),
            "double": column(pa.float64(), lambda _: draw.gauss(0, 1e9)),
            "price": column(pa.decimal128(15, 2), money(15)),
            "wide": column(pa.decimal128(27, 2), money(27)),
            "color": column(pa.string(), lambda _: draw.choice(["", "red", "a very dark grön"])),
            "note": column(pa.string(), lambda i: f"{i:05}" + "x" * draw.randrange(30)),
            "bytes": column(pa.binary(), lambda _: draw.randbytes(draw.randrange(20))),
            "day": column(pa.date32(), lambda _: draw.randrange(-100, 300)),
            "moment": column(pa.timestamp("us"), lambda i: EPOCH + datetime.timedelta(i / 7)),
        }
    )


@pytest.fixture(scope="module", params=[0, 0.2, 0.999], ids=["full", "gaps", "sparse"])
def table(request):
    return sample(request.param)


def read(spark, path):
    return spark.read.parquet(str(path))


def assert_same(frame, expected):
    assert frame.toArrow().cast(expected.schema).equals(expected)


def write(table, folder, name="t.parquet", **options):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table if isinstance(table, pa.Table) else pa.table(table), path, **options)
    return path


def encoded(**encodings):
    return {"use_dictionary": False, "column_encoding": encodings}


SMALL_PAGES = {"data_page_size": 500, "write_batch_size": 77, "row_group_size": 4000}
LAYOUTS = {
    "default": {},
    "small pages": SMALL_PAGES,
    "plain": {**SMALL_PAGES, "use_dictionary": False, "compression": "none"},
    "dictionary fallback": {**SMALL_PAGES, "dictionary_pagesize_limit": 3000},
    "second page version": {**SMALL_PAGES, "data_page_version": "2.0"},
    "integer decimals": {"store_decimal_as_integer": True, "write_statistics": False},
    "deltas": encoded(
        int="DELTA_BINARY_PACKED",
        long="DELTA_BINARY_PACKED",
        day="DELTA_BINARY_PACKED",
        note="DELTA_BYTE_ARRAY",
        wide="DELTA_BYTE_ARRAY",
        bytes="DELTA_LENGTH_BYTE_ARRAY",
        flag="RLE",
    ),
    "byte streams": encoded(**dict.fromkeys(["float", "double", "price"], "BYTE_STREAM_SPLIT")),
    **{codec: {"compression": codec} for codec in ["gzip", "zstd", "lz4", "brotli"]},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_rows(spark, tmp_path, table, layout):
    frame = read(spark, write(table, tmp_path, **LAYOUTS[layout]))
    assert_same(frame, table)
    field = pc.field
    for condition, expected in {
        "tiny > -120": field("tiny") > -120,
        "tiny = 5 OR id = 8999": (field("tiny") == 5) | (field("id") == 8999),
        "color = 'red' AND int < 0 AND id >= 3900": (
            (field("color") == "red") & (field("int") < 0) & (field("id") >= 3900)
        ),
        "color IS NULL AND small IS NOT NULL": field("color").is_null() & field("small").is_valid(),
        "note >= '045' AND note < '046'": (field("note") >= "045") & (field("note") < "046"),
        "id IN (3, 4000, 9001)": field("id").isin([3, 4000]),
    }.items():
        assert_same(frame.where(condition), table.filter(expected))


def test_without_avx2_and_in_tiny_batches(start_server, tmp_path, table):
    path = write(table, tmp_path, **LAYOUTS["dictionary fallback"])
    environment = {**os.environ, "FIRESTEEL_PORTABLE": "1"}
    with start_server("--conf", "firesteel.batch.rows=67", env=environment) as url:
        spark = connect(url)
        kept = read(spark, path).where("color <> 'red' AND tiny > -100")
        assert_same(kept, table.filter((pc.field("color") != "red") & (pc.field("tiny") > -100)))
        spark.stop()


@pytest.mark.parametrize("version", ["V1", "V2"])
def test_files_from_duckdb(spark, tmp_path, table, version):
    path = tmp_path / "duck.parquet"
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
        duck.register("source", table)
        duck.execute(f"COPY source TO '{path}' (PARQUET_VERSION {version})")
    assert_same(read(spark, path), table)


def test_types_that_spark_widens(spark, tmp_path):
    columns = {f"u{bits}": pa.array([2**bits - 1], f"uint{bits}") for bits in (8, 16, 32, 64)}
    columns["fixed"] = pa.array([b"abc"], pa.binary(3))
    columns["coarse"] = pa.array([-1], pa.timestamp("ms"))
    frame = read(spark, write(columns, tmp_path))
    types = ["smallint", "int", "bigint", "decimal(20,0)", "binary", "timestamp_ntz"]
    assert [kind for _, kind in frame.dtypes] == types
    last_moment = datetime.datetime(1969, 12, 31, 23, 59, 59, 999000)
    assert tuple(frame.first()) == (255, 65535, 2**32 - 1, 2**64 - 1, b"abc", last_moment)


def test_int96_timestamps(spark, tmp_path):
    table = pa.table({"t": pa.array([-1, 0, None, 1700000000123456], pa.timestamp("us", "UTC"))})
    assert_same(read(spark, write(table, tmp_path, use_deprecated_int96_timestamps=True)), table)


def test_statistics_do_not_hide_nan(spark, tmp_path):
    frame = read(spark, write({"x": [1.0, float("nan"), 2.0]}, tmp_path))
    assert (frame.where("x > 5").count(), frame.where("x < 5").count()) == (1, 2)


def test_a_guard_comes_before_what_it_guards(spark, tmp_path):
    frame = read(spark, write({"d": [0, 1, 2] * 5000, "n": [4] * 15000}, tmp_path))
    assert frame.where("d <> 0 AND n / d = 2").count() == 5000


def test_filters_from_a_join(spark, tmp_path, table):
    frame = read(spark, write(table, tmp_path, **SMALL_PAGES))
    keys = spark.range(4100, 8000, 37)
    expected = table.filter(pc.field("id").isin(range(4100, 8000, 37)))
    assert_same(frame.join(keys, "id", "semi").orderBy("id"), expected)


@pytest.mark.parametrize("layout", ["default", "small pages", "plain", "second page version"])
def test_nested_values(spark, tmp_path, layout):
    draw = random.Random(3)

    def maybe(value):
        return None if draw.random() < 0.15 else value

    def some(make):
        return maybe([maybe(make()) for _ in range(draw.randrange(4))])

    def point():
        return {"x": maybe(draw.randrange(9)), "tags": some(lambda: "tag" * draw.randrange(9))}

    table = pa.table(
        {
            "id": range(ROWS),
            "grid": [some(lambda: some(draw.random)) for _ in range(ROWS)],
            "point": [maybe(point()) for _ in range(ROWS)],
            "path": [some(point) for _ in range(ROWS)],
            "sizes": pa.array(
                [maybe([(f"k{k}", maybe(k)) for k in range(i % 4)]) for i in range(ROWS)],
                pa.map_(pa.string(), pa.int64()),
            ),
        }
    )
    frame = read(spark, write(table, tmp_path, **LAYOUTS[layout]))
    assert frame.toArrow().to_pylist() == table.to_pylist()
    wanted = [row for row in table.to_pylist() if row["id"] % 50 == 7 and row["id"] > 2500]
    assert frame.where("id % 50 = 7 AND id > 2500").toArrow().to_pylist() == wanted


def test_a_given_schema_widens_and_fills_in(spark, tmp_path):
    path = write({"A": pa.array([7], pa.int32()), "s": [{"x": 1, "y": 2}]}, tmp_path)
    schema = "missing string, a bigint, s struct<y: bigint, z: int>"
    row = spark.read.schema(schema).parquet(str(path)).first()
    assert row.asDict(recursive=True) == {"missing": None, "a": 7, "s": {"y": 2, "z": None}}
    with pytest.raises(SparkException, match="PARQUET_COLUMN_DATA_TYPE_MISMATCH"):
        spark.read.schema("a string").parquet(str(path)).collect()


def test_merging_schemas(spark, tmp_path):
    write({"a": [1]}, tmp_path, "1.parquet")
    write({"a": [2], "b": ["x"]}, tmp_path, "2.parquet")
    assert read(spark, tmp_path).columns == ["a"]
    merged = spark.read.option("mergeSchema", True).parquet(str(tmp_path))
    assert [tuple(row) for row in merged.orderBy("a").collect()] == [(1, None), (2, "x")]


def test_folders_and_globs(spark, tmp_path):
    for value, name in enumerate(["a.parquet", "b.parquet", "_c", ".d", "inner/e.parquet"]):
        write({"x": [value]}, tmp_path, name)

    def values(path, **options):
        return sorted(row.x for row in spark.read.options(**options).parquet(str(path)).collect())

    assert values(tmp_path) == values(f"file://{tmp_path}/") == [0, 1]
    assert values(tmp_path, recursiveFileLookup=True) == values(tmp_path / "*") == [0, 1, 4]
    assert values(tmp_path / "{a,inner/?}.parquet") == [0, 4]
    assert values(tmp_path, pathGlobFilter="b*") == [1]


@pytest.mark.parametrize(
    ("names", "kind", "values"),
    [
        (["01", "2"], "int", {1, 2}),
        (["1", "3000000000"], "bigint", {1, 3000000000}),
        (["1", "1.5"], "double", {1, 1.5}),
        (["1.5", "3000000000"], "string", {"1.5", "3000000000"}),
        (["2020-01-02", "__HIVE_DEFAULT_PARTITION__"], "date", {datetime.date(2020, 1, 2), None}),
        (["a%20b+c", "true"], "string", {"a b+c", "true"}),
    ],
)
def test_partition_types(spark, tmp_path, names, kind, values):
    for name in names:
        write({"x": [1]}, tmp_path, f"p={name}/f.parquet")
    frame = read(spark, tmp_path)
    assert frame.dtypes == [("x", "bigint"), ("p", kind)]
    assert {row.p for row in frame.collect()} == values


def test_pruned_partitions_are_not_opened(spark, tmp_path):
    write({"x": [1, 2]}, tmp_path, "year=2023/kind=a/f.parquet")
    write({"x": [3]}, tmp_path, "year=2024/kind=a/f.parquet").write_text("not Parquet")
    frame = read(spark, tmp_path)
    assert [tuple(row) for row in frame.where("year < 2024 AND x > 1").collect()] == [
        (2, 2023, "a")
    ]
    with pytest.raises(SparkException, match=r"FAILED_READ_FILE.*year=2024"):
        frame.collect()
    assert spark.read.option("ignoreCorruptFiles", True).parquet(str(tmp_path)).count() == 2


def test_a_rewritten_file_is_read_afresh(spark, tmp_path):
    for values in ([1, 2], [3, 4]):
        assert [row.x for row in read(spark, write({"x": values}, tmp_path)).collect()] == values


def test_missing_files(spark, tmp_path):
    with pytest.raises(AnalysisException, match=r"PATH_NOT_FOUND.*absent"):
        read(spark, tmp_path / "absent").collect()
    with pytest.raises(AnalysisException, match="UNABLE_TO_INFER_SCHEMA"):
        read(spark, tmp_path).collect()
    path = write({"x": [1]}, tmp_path)
    read(spark, path).createTempView("gone")
    path.unlink()
    with pytest.raises(SparkException, match=r"FILE_NOT_EXIST.*t\.parquet"):
        spark.table("gone").count()


@pytest.mark.parametrize("kept", [0, 5, 100, -1])
def test_a_cut_off_file_is_named(spark, tmp_path, kept):
    path = write({"x": range(100)}, tmp_path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(SparkException, match=r"FAILED_READ_FILE.*t\.parquet"):
        read(spark, path).collect()


@pytest.mark.parametrize("layout", ["default", "plain", "second page version", "deltas"])
def test_damage_never_brings_the_server_down(spark, tmp_path, layout):
    table = sample(0.2).slice(0, 150).append_column("list", [[[1, None], [], None] * 50])
    options = {"store_schema": False, "compression": "none", **LAYOUTS[layout]}
    whole = write(table, tmp_path, **options).read_bytes()
    draw = random.Random(layout)
    refused = 0
    for trial in range(60):
        damaged = bytearray(whole)
        for _ in range(4):
            damaged[draw.randrange(len(whole))] = draw.choice([0, 1, 127, 255])
        path = tmp_path / f"{trial}.parquet"
        path.write_bytes(damaged)
        try:
            read(spark, path).write.parquet(str(tmp_path / f"copy{trial}"))
        except PySparkException:
            refused += 1
    assert refused > 0
    assert spark.range(3).count() == 3


def test_the_calendar_of_a_file_that_does_not_name_it(spark, tmp_path):
    path = str(write({"d": pa.array([-719164, 0], pa.int32()).cast(pa.date32())}, tmp_path))

    def earliest(mode):
        frame = spark.read.option("datetimeRebaseMode", mode).parquet(path)
        return frame.selectExpr("string(min(d))").first()[0]

    assert (earliest("CORRECTED"), earliest("LEGACY")) == ("0000-12-30", "0001-01-01")
    with pytest.raises(PySparkException, match="READ_ANCIENT_DATETIME"):
        earliest("EXCEPTION")


def test_field_ids(spark, tmp_path):
    def schema(**ids):
        fields = [StructField(n, LongType(), True, {"parquet.field.id": i}) for n, i in ids.items()]
        return StructType(fields)

    spark.createDataFrame([(1, 2)], schema(a=7, b=8)).write.parquet(str(tmp_path / "ids"))
    assert pq.read_table(tmp_path / "ids").field("b").metadata[b"PARQUET:field_id"] == b"8"
    reader = spark.read.schema(schema(a=8, b=9, c=7))
    assert reader.parquet(str(tmp_path / "ids")).collect() == [(1, 2, None)]
    spark.conf.set("spark.sql.parquet.fieldId.read.enabled", True)
    assert reader.parquet(str(tmp_path / "ids")).collect() == [(2, None, 1)]
    without = str(write({"a": [1]}, tmp_path))
    with pytest.raises(SparkException, match="field ids"):
        reader.parquet(without).collect()
    spark.conf.set("spark.sql.parquet.fieldId.read.ignoreMissing", True)
    assert reader.parquet(without).collect() == [(None, None, None)]


def test_bit_packed_levels(spark, tmp_path):
    """No writer makes these now, so a page's levels are respelled as the specification says."""
    values = [{"x": 1}, None, {"x": None}, {"x": 4}, None]
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    path = write({"s": values}, tmp_path, data_page_version="1.0", **options)
    stored = pa.array([1, 4]).buffers()[1].to_pybytes()
    hybrid, packed = bytes.fromhex("03000000 03 92 00"), bytes([0b10000110, 0])
    data = path.read_bytes()
    assert hybrid + stored in data
    data = data.replace(hybrid + stored, packed + stored + bytes(5))
    path.write_bytes(data.replace(bytes.fromhex("1500 1506 1506"), bytes.fromhex("1500 1508 1508")))
    assert read(spark, path).toArrow()["s"].to_pylist() == values


def test_shredded_variants(spark, tmp_path):
    def shred(typed):
        return pa.struct([("value", pa.binary()), ("typed_value", typed)])

    kind = shred(
        pa.struct([("n", shred(pa.int32())), ("tags", shred(pa.list_(shred(pa.string()))))])
    )
    kind = pa.struct([("metadata", pa.binary()), *kind])
    metadata = b"\x01\x03\x00\x01\x02\x06nztags"
    only_z, true = b"\x02\x01\x01\x00\x01\x00", b"\x04"
    tags = {"typed_value": [{"typed_value": "a"}, {"value": true}]}
    rows = [
        {"value": only_z, "typed_value": {"n": {"typed_value": 7}, "tags": tags}},
        {"typed_value": {"n": {"value": true}, "tags": {}}},
        {"value": true},
    ]
    path = write({"v": pa.array([{"metadata": metadata, **row} for row in rows], kind)}, tmp_path)
    texts = spark.read.schema("v variant").parquet(str(path)).selectExpr("to_json(v)").collect()
    assert texts == [('{"n":7,"tags":["a",true],"z":null}',), ('{"n":true}',), ("true",)]


def test_one_large_row_group_is_shared_between_threads(start_server, tmp_path):
    count = 600_001
    numbers = pa.array(range(count))
    table = pa.table({"n": numbers, "pair": pa.FixedSizeListArray.from_arrays(numbers, 1)})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=count, write_page_index=True)
    with start_server("--threads", "4") as url:
        spark = connect(url)
        rows = spark.read.parquet(str(tmp_path))
        assert rows.selectExpr("pair[0] AS n").toArrow()["n"].to_pylist() == list(range(count))
        assert rows.filter("n BETWEEN 299990 AND 300010 OR n = 600000").count() == 22
        assert rows.filter("n >= 590000").count() == 10_001
        assert rows.join(rows.selectExpr("n * 2 AS n"), "n").count() == 300_001
        spark.stop()


def test_paths_that_overlap(spark, tmp_path):
    def read(*paths, **options):
        frame = spark.read.options(**options).parquet(*(f"{tmp_path}/{path}" for path in paths))
        return sorted(row.n for row in frame.collect())

    for n, folder in enumerate(["t/p=0", "t/p=1", "plain", "plain/inner"]):
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(pa.table({"n": [n]}), tmp_path / folder / "a.parquet")
    assert read("t", "t") == read("t/p=0", "t/*", basePath=f"{tmp_path}/t") == [0, 1]
    assert read("plain", "plain/inner") == [2, 3]
    assert read("plain", "plain/inner", recursiveFileLookup=True) == [2, 3]
    assert read("{plain,pl*}") == [2]
    assert read("plain", "plain") == read("{plain/a*,plain/*t}") == [2, 2]


def test_the_schema_follows_the_order_of_paths_and_not_of_naming(spark, tmp_path):
    for name in "ab":
        pq.write_table(pa.table({name: [1]}), tmp_path / name)
    paths = [f"{tmp_path}/b", f"{tmp_path}/a"]
    assert spark.read.parquet(*paths).columns == ["a"]
    assert spark.read.parquet(*paths, mergeSchema=True).columns == ["a", "b"]


def test_the_old_name_of_the_rebase_mode(spark, tmp_path):
    pq.write_table(pa.table({"d": pa.array([-354285], pa.date32())}), tmp_path / "a.parquet")

    def day():
        return spark.read.parquet(str(tmp_path)).selectExpr("string(d)").first()[0]

    spark.conf.set("spark.sql.legacy.parquet.datetimeRebaseModeInRead", "LEGACY")
    assert day() == "0999-12-27"
    spark.conf.set("spark.sql.parquet.datetimeRebaseModeInRead", "CORRECTED")
    assert day() == "1000-01-01"
