"""The ADBC driver, through adbc-driver-manager; and so Arrow's C interface, against pyarrow."""

import datetime as dt
import os
import sys
import threading
from decimal import Decimal

import adbc_driver_manager as adbc
import pyarrow as pa
import pytest
from adbc_driver_manager import dbapi
from installation import output_of

IS_PRELOADED = "LD_PRELOAD" in os.environ


@pytest.fixture
def connect(installation, tmp_path):
    if installation.is_sanitized and not IS_PRELOADED:
        pytest.skip("test_under_the_sanitizer runs it")

    def connect(**options):
        options = {"uri": str(tmp_path), "spark.sql.session.timeZone": "UTC"} | options
        return dbapi.connect(driver=str(installation.library), db_kwargs=options, autocommit=True)

    return connect


@pytest.fixture
def cursor(connect):
    with connect() as connection, connection.cursor() as cursor:
        yield cursor


def test_under_the_sanitizer(installation):
    if not installation.is_sanitized or IS_PRELOADED:
        pytest.skip("the other tests have run")
    environment = os.environ | installation.preloads()
    output_of(sys.executable, "-m", "pytest", "-q", "-s", __file__, env=environment)


def rows(cursor, *query):
    cursor.execute(*query)
    return cursor.fetchall()


def round_trip(cursor, data):
    cursor.adbc_ingest("t", data, "replace", temporary=True)
    cursor.execute("SELECT * FROM t")
    table = cursor.fetch_arrow_table()
    table.validate(full=True)
    return table


# ---- Statements


def test_parameters(cursor):
    assert rows(cursor, "SELECT ? + 1, upper(?), ?", (1, "it's", None)) == [(2, "IT'S", None)]
    assert rows(cursor, "SELECT :b - :a - :a", {"a": 1, "b": 10}) == [(8,)]
    assert rows(cursor, "SELECT :b - :a - :a", (1, 10)) == [(-19,)]
    many = pa.record_batch({"n": [2, 0, 1]})
    assert rows(cursor, "SELECT id FROM range(?)", many) == [(0,), (1,), (0,)]
    assert rows(cursor, "SELECT ?", many.slice(0, 0)) == []
    named = "SELECT :a, v:b, :c, :a, ':d' FROM (SELECT parse_json('1') AS v)"
    assert cursor.adbc_prepare(named).names == ["a", "c"]
    assert cursor.adbc_prepare("SELECT ?, ?").names == ["0", "1"]
    assert cursor.adbc_execute_schema("SELECT 1 / 0 AS x, ? AS y").types == [
        pa.float64(),
        pa.null(),
    ]


def test_updates_last(connect):
    with connect() as connection, connection.cursor() as cursor:
        cursor.execute("CREATE TABLE t (n BIGINT, s STRING) USING parquet")
        cursor.executemany("INSERT INTO t VALUES (?, ?)", [(1, "a"), (2, None)])
        assert cursor.rowcount == 2
        cursor.execute("INSERT INTO t SELECT id, 'c' FROM range(3, 6)")
        assert cursor.rowcount == 3
        assert cursor.adbc_execute_schema("DROP TABLE t").names == []
    with connect() as connection, connection.cursor() as cursor:
        assert rows(cursor, "SELECT sum(n), count(s) FROM t") == [(15, 4)]


def test_errors(cursor):
    with pytest.raises(adbc.ProgrammingError) as raised:
        cursor.execute("SELECT * FROM nowhere")
    error = raised.value
    assert (error.status_code, error.sqlstate) == (adbc.AdbcStatusCode.NOT_FOUND, "42P01")
    assert [value for _, value in error.details] == [b"TABLE_OR_VIEW_NOT_FOUND"]
    with pytest.raises(adbc.DataError, match="DIVIDE_BY_ZERO"):
        rows(cursor, "SELECT 1 / id FROM range(3)")
    with pytest.raises(adbc.ProgrammingError, match="UNBOUND_SQL_PARAMETER"):
        cursor.execute("SELECT ?, ?", (1,))


def test_options(connect, cursor):
    connection = cursor.connection
    cursor.execute("CREATE DATABASE other")
    connection.adbc_current_db_schema = "other"
    assert (connection.adbc_current_catalog, connection.adbc_current_db_schema) == (
        "spark_catalog",
        "other",
    )
    connection.adbc_connection.set_options(**{"spark.sql.ansi.enabled": "false"})
    assert rows(cursor, "SELECT 1 / 0") == [(None,)]
    with pytest.raises(adbc.NotSupportedError):
        connection.adbc_connection.set_autocommit(False)
    with pytest.raises(adbc.NotSupportedError, match="username"):
        connect(username="me")
    with pytest.raises(adbc.ProgrammingError, match="1 MiB"):
        connect(**{"adbc.firesteel.memory_limit": "1k"})


def test_substrait(cursor, program):
    command = [program, "substrait", "emit", "--format", "json", "-e"]
    plan = output_of(*command, "SELECT sum(n) AS total FROM VALUES (1), (2) AS t(n)").encode()
    assert cursor.adbc_execute_schema(plan).names == ["total"]
    assert rows(cursor, plan) == [(3,)]
    with pytest.raises(adbc.ProgrammingError, match="MALFORMED"):
        cursor.execute(b"no plan")


def test_cancel(cursor):
    cursor.execute("SELECT sum(hash(id)) FROM range(1000000000000000)")
    timer = threading.Timer(0.05, cursor.adbc_cancel)
    timer.start()
    with pytest.raises(adbc.OperationalError, match="OPERATION_CANCELED"):
        cursor.fetchall()
    timer.join()
    assert rows(cursor, "SELECT 1") == [(1,)]


def test_results_outlive_the_database(connect):
    with connect() as connection, connection.cursor() as cursor:
        cursor.execute("SELECT id, repeat('x', id % 20) AS s FROM range(5000)")
        column = cursor.fetch_arrow_table()["s"]
    assert column.to_pylist() == ["x" * (n % 20) for n in range(5000)]


# ---- Ingestion


@pytest.mark.parametrize("temporary", [False, True])
def test_ingest_modes(cursor, temporary):
    def ingest(mode, **columns):
        return cursor.adbc_ingest("odd_name", pa.table(columns), mode, temporary=temporary)

    with pytest.raises(adbc.ProgrammingError, match="NOT_FOUND"):
        ingest("append", a=[0], b=["z"])
    assert ingest("create", a=[1, 2], b=["x", None]) == 2
    with pytest.raises(adbc.ProgrammingError, match="ALREADY_EXISTS"):
        ingest("create", a=[0], b=["z"])
    assert ingest("append", b=["y"], a=[3]) == 1
    assert ingest("create_append", a=[4], b=["w"]) == 1
    assert rows(cursor, "SELECT * FROM odd_name ORDER BY a") == [
        (1, "x"),
        (2, None),
        (3, "y"),
        (4, "w"),
    ]
    assert ingest("replace", c=range(5000)) == 5000
    assert rows(cursor, "SELECT sum(c) FROM odd_name") == [(sum(range(5000)),)]


def test_a_replaced_temporary_table_lets_go_of_its_rows(cursor):
    before = pa.total_allocated_bytes()
    for _ in range(5):
        cursor.adbc_ingest("t", pa.table({"n": pa.repeat(1, 100_000)}), "replace", temporary=True)
    assert 800_000 <= pa.total_allocated_bytes() - before < 1_600_000


def test_a_stream_that_fails_ingests_nothing(cursor):
    def batches():
        yield pa.record_batch({"n": [1]})
        raise ValueError("the tape tore")

    reader = pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches())
    with pytest.raises(adbc.Error, match="the tape tore"):
        cursor.adbc_ingest("torn", reader)
    assert rows(cursor, "SHOW TABLES") == []


MOMENT = dt.datetime(1969, 7, 20, 20, 17, 40)
TEXTS = ["", "short", "longer than twelve bytes: åäö"]
SAME = {
    pa.null(): [None],
    pa.bool_(): [True, False, False],
    **{kind: [-128, 0, 127] for kind in (pa.int8(), pa.int16(), pa.int32(), pa.int64())},
    **{kind: [-1.5, float("inf")] for kind in (pa.float32(), pa.float64())},
    pa.decimal128(5, 2): [Decimal("-999.99"), Decimal("0.01")],
    pa.decimal128(38, 0): [Decimal(1 - 10**38)],
    pa.string(): TEXTS,
    pa.binary(): [b"\0\xff" * 9, b""],
    pa.date32(): [MOMENT.date()],
    pa.time64("ns"): [MOMENT.time()],
    pa.timestamp("us"): [MOMENT],
    pa.timestamp("us", "UTC"): [MOMENT],
    pa.duration("us"): [dt.timedelta(days=-3, microseconds=1)],
    pa.month_day_nano_interval(): [pa.MonthDayNano([1, -2, 3000])],
    pa.list_(pa.string()): [TEXTS, [], [None]],
    pa.map_(pa.int32(), pa.list_(pa.bool_())): [[(1, [True, None]), (2, None)], []],
    pa.struct({"a": pa.int8(), "b": pa.struct({"c": pa.string()})}): [
        {"a": 1, "b": {"c": "x"}},
        {},
    ],
}
CONVERTED = {
    pa.uint8(): (pa.int16(), [255]),
    pa.uint32(): (pa.int64(), [2**32 - 1]),
    pa.uint64(): (pa.decimal128(20, 0), [2**64 - 1]),
    pa.decimal32(5, 2): (pa.decimal128(5, 2), [Decimal("-999.99")]),
    pa.decimal256(30, 0): (pa.decimal128(30, 0), [Decimal(-(10**29))]),
    pa.large_string(): (pa.string(), TEXTS),
    pa.string_view(): (pa.string(), TEXTS),
    pa.binary(14): (pa.binary(), [b"fourteen bytes"]),
    pa.date64(): (pa.date32(), [MOMENT.date()]),
    pa.time32("s"): (pa.time64("ns"), [MOMENT.time()]),
    pa.timestamp("ns"): (pa.timestamp("us"), [MOMENT]),
    pa.timestamp("s", "+01:00"): (pa.timestamp("us", "UTC"), [MOMENT]),
    pa.duration("ms"): (pa.duration("us"), [dt.timedelta(seconds=-1)]),
    pa.large_list(pa.int8()): (pa.list_(pa.int8()), [[1, None], []]),
    pa.list_(pa.int8(), 2): (pa.list_(pa.int8()), [[1, None]]),
    pa.dictionary(pa.int8(), pa.string()): (pa.string(), TEXTS),
}


@pytest.mark.parametrize(("start", "length"), [(0, 5), (3, 4500), (0, 0)])
def test_every_type_goes_in_and_comes_back(cursor, start, length):
    cases = {kind: (kind, values) for kind, values in SAME.items()} | CONVERTED

    def table(pick):
        columns = [
            pa.array(([*values, None] * 2500)[: start + length], pick(given, taken))
            for given, (taken, values) in cases.items()
        ]
        return pa.table(columns, names=[f"c{i}" for i in range(len(cases))]).slice(start)

    cursor.execute("SET spark.sql.timeType.enabled = true")
    result, expected = (
        round_trip(cursor, table(lambda given, _: given)),
        table(lambda _, taken: taken),
    )
    for kind, got, wanted in zip(cases, result.columns, expected.columns, strict=True):
        assert got.equals(wanted), kind


def test_variants_and_extension_types_come_back(cursor):
    cursor.execute("SELECT parse_json('{\"a\":[1]}') AS v")
    round_trip(cursor, cursor.fetch_arrow_table())
    assert rows(cursor, "SELECT to_json(v) FROM t") == [('{"a":[1]}',)]
    documents = pa.table({"j": pa.array(["{}", None], pa.json_())})
    assert round_trip(cursor, documents).equals(documents)


def buffer_of(*values):
    return pa.array(values, pa.int32()).buffers()[1]


def with_offsets(kind, offsets, *more, **children):
    """pyarrow checks only the first and the last offset."""
    return pa.Array.from_buffers(
        kind, len(offsets) - 1, [None, buffer_of(*offsets), *more], **children
    )


@pytest.mark.parametrize(
    ("column", "error"),
    [
        (with_offsets(pa.string(), [0, 9, 3], pa.py_buffer(b"abc")), "a string lies outside"),
        (with_offsets(pa.string(), [0, -1, 3], pa.py_buffer(b"abc")), "a string lies outside"),
        (
            with_offsets(pa.list_(pa.int64()), [0, 2, 1], children=[pa.array([1])]),
            "a list lies outside",
        ),
        (pa.DictionaryArray.from_arrays([0, 1], ["a"], safe=False), "outside its dictionary"),
        (pa.DictionaryArray.from_arrays([-1], ["a"], safe=False), "outside its dictionary"),
        (pa.array([Decimal(1000)], pa.decimal128(4)).view(pa.decimal128(3)), "more digits"),
        (pa.array([2**62], pa.timestamp("s")), "out of range"),
        (pa.array([-1], pa.time64("ns")), "outside the day"),
        (pa.array([1, None]), "a NULL where its schema allows none"),
        (
            pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]),
            "UNSUPPORTED_ARROWTYPE",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays_are_refused(cursor, column, error):
    schema = pa.schema([pa.field("c", column.type, nullable=False)])
    with pytest.raises(adbc.Error, match=error):
        round_trip(cursor, pa.RecordBatch.from_arrays([column], schema=schema))


# ---- Metadata


def test_metadata(cursor):
    connection = cursor.connection
    cursor.execute("CREATE TABLE prices (id INT COMMENT 'key', cost DECIMAL(9, 2)) USING parquet")
    cursor.execute("CREATE VIEW cheap AS SELECT id FROM prices")
    info = connection.adbc_get_info()
    assert (info["vendor_name"], info["driver_adbc_version"]) == ("Firesteel", 1001000)
    assert {"TABLE", "VIEW"} <= set(connection.adbc_get_table_types())
    schema = connection.adbc_get_table_schema("prices", db_schema_filter="default")
    assert schema.types == [pa.int32(), pa.decimal128(9, 2)]

    def objects(**filters):
        table = connection.adbc_get_objects(db_schema_filter="def%", **filters).read_all()
        table.validate(full=True)
        return table.to_pylist()

    def tables(**filters):
        [catalog] = objects(**filters)
        [database] = catalog["catalog_db_schemas"]
        return database["db_schema_tables"]

    assert objects(depth="catalogs") == [
        {"catalog_name": "spark_catalog", "catalog_db_schemas": None}
    ]
    assert objects(catalog_filter="other") == []
    assert tables(depth="db_schemas") is None
    listed = [
        (t["table_name"], t["table_type"], t["table_columns"]) for t in tables(depth="tables")
    ]
    assert listed == [("cheap", "VIEW", None), ("prices", "TABLE", None)]
    [prices] = tables(table_types_filter=["TABLE"])
    facts = ("column_name", "ordinal_position", "remarks", "xdbc_column_size")
    assert [tuple(map(column.get, facts)) for column in prices["table_columns"]] == [
        ("id", 1, "key", None),
        ("cost", 2, None, 9),
    ]
