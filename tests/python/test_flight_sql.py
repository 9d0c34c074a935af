"""Flight SQL, through Arrow's ADBC driver, and through plain Flight for what that hides."""

import base64
import contextlib
import datetime
import decimal
import subprocess
import threading
import time

import adbc_driver_flightsql.dbapi as adbc
import pyarrow as pa
import pytest
from adbc_driver_manager import Error
from pyarrow import flight
from serving import make_identity, running

TOKEN = "a token"
BEARER = {"adbc.flight.sql.authorization_header": f"Bearer {TOKEN}"}
ENDLESS = "SELECT sum(hash(id)) FROM range(1000000000000000)"


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    @contextlib.contextmanager
    def start(*flags):
        warehouse = f"--conf=spark.sql.warehouse.dir={tmp_path_factory.mktemp('warehouse')}"
        with running("--flight-port=0", warehouse, *flags, token=TOKEN) as server:
            yield server.more_urls[0]

    return start


@pytest.fixture(scope="module")
def url(serve):
    with serve() as address:
        yield address


def connect(url, options=BEARER):
    return adbc.connect(url, db_kwargs=options, autocommit=True)


@pytest.fixture
def cursor(url):
    with connect(url) as connection, connection.cursor() as cursor:
        yield cursor


def rows(cursor, sql, parameters=None):
    cursor.execute(sql, parameters)
    return cursor.fetchall()


# ---- Plain Flight


def field(number, value):
    """A protobuf field of bytes, with a number below 16."""
    value = value.encode() if isinstance(value, str) else value
    length, prefix = len(value), bytearray([number << 3 | 2])
    while length > 127:
        prefix.append(length & 127 | 128)
        length >>= 7
    return bytes([*prefix, length]) + value


def packed(name, message=b""):
    return field(1, f"type.googleapis.com/arrow.flight.protocol.sql.{name}") + field(2, message)


class Client:
    def __init__(self, url, authorization=f"Bearer {TOKEN}"):
        self.flight = flight.connect(url)
        self.use(authorization.encode())

    def use(self, authorization):
        self.options = flight.FlightCallOptions(headers=[(b"authorization", authorization)])

    def info(self, name, message=b""):
        descriptor = flight.FlightDescriptor.for_command(packed(name, message))
        return self.flight.get_flight_info(descriptor, self.options)

    def start(self, sql):
        return self.info("CommandStatementQuery", field(1, sql))

    def fetch(self, info):
        table = self.flight.do_get(info.endpoints[0].ticket, self.options).read_all()
        table.validate(full=True)
        assert table.schema == info.schema
        return table

    def sql(self, sql):
        return self.fetch(self.start(sql)).to_pylist()

    def act(self, name, body=b""):
        return [
            result.body.to_pybytes() for result in self.flight.do_action((name, body), self.options)
        ]


# ---- Statements


def test_types_arrive_as_in_spark_connect(cursor):
    cursor.execute("""SELECT 1 a, 'é' b, 1.50 c, DATE'2024-02-29' d, array(1, NULL) e,
        named_struct('x', true) f, map('k', 2.5D) g, CAST(NULL AS BINARY) h""")
    assert cursor.fetch_arrow_table().to_pylist() == [
        {
            **{"a": 1, "b": "é", "c": decimal.Decimal("1.50"), "d": datetime.date(2024, 2, 29)},
            **{"e": [1, None], "f": {"x": True}, "g": [("k", 2.5)], "h": None},
        }
    ]


def test_a_large_result_comes_in_order_and_an_empty_one_has_its_columns(cursor):
    cursor.execute("SELECT id, IF(id % 7 = 0, NULL, string(id)) s FROM range(200000)")
    table = cursor.fetch_arrow_table()
    assert table["id"].num_chunks > 1
    assert table["s"].to_pylist() == [str(n) if n % 7 else None for n in range(200000)]
    cursor.execute("SELECT id FROM range(0)")
    assert cursor.fetch_arrow_table().schema.names == ["id"]


def test_errors_name_their_condition(cursor):
    with pytest.raises(Error, match="NOT_FOUND.*TABLE_OR_VIEW_NOT_FOUND"):
        rows(cursor, "SELECT * FROM nowhere")
    with pytest.raises((Error, OSError, pa.ArrowException), match="DIVIDE_BY_ZERO"):
        rows(cursor, "SELECT 1 / id FROM range(3)")
    with pytest.raises(Error, match="2 parameters, but 1"):
        rows(cursor, "SELECT ? + ?", [1])
    assert rows(cursor, "SELECT 1") == [(1,)]


def test_parameters_are_values_and_never_text(cursor):
    hostile = "'; DROP TABLE t; -- ${x} ?"
    assert rows(cursor, "SELECT ?, ? + 1, '?'", [hostile, 2]) == [(hostile, 3, "?")]
    assert rows(cursor, "SELECT :a - :b - :a", pa.record_batch({"b": [1], "a": [5]})) == [(-1,)]
    assert rows(
        cursor,
        "SELECT id FROM range(9) WHERE id > ? LIMIT ?",
        pa.record_batch({"0": [6], "1": pa.array([1], pa.int32())}),
    ) == [(7,)]
    assert rows(cursor, "SELECT ? * 2", pa.record_batch({"0": [1, None, 3]})) == [
        (2,),
        (None,),
        (6,),
    ]


def test_preparing_gives_the_types_and_runs_nothing(cursor):
    schema = cursor.adbc_prepare("SELECT ?, CAST(? AS DATE) FROM range(3) WHERE id = ? LIMIT ?")
    assert schema.types == [pa.null(), pa.date32(), pa.int64(), pa.int32()]
    assert cursor.adbc_execute_schema("SELECT 'x' AS s").types == [pa.string()]
    cursor.adbc_prepare("CREATE TABLE prepared (n INT, s STRING) USING parquet")
    assert rows(cursor, "SHOW TABLES LIKE 'prepared'") == []
    rows(cursor, "CREATE TABLE prepared (n INT, s STRING) USING parquet")
    schema = cursor.adbc_prepare("INSERT INTO prepared (s, n) VALUES (?, ?)")
    assert schema.types == [pa.string(), pa.int32()]


def test_updates_count_their_rows(cursor):
    rows(cursor, "CREATE TABLE counted (n BIGINT, s STRING) USING parquet")
    cursor.executemany("INSERT INTO counted VALUES (?, ?)", [(1, "a"), (2, None), (3, "c")])
    assert cursor.rowcount == 3
    assert rows(cursor, "SELECT count(DISTINCT input_file_name()) FROM counted") == [(1,)]
    cursor.executemany("INSERT INTO counted SELECT id, 'r' FROM range(?)", [(2,), (3,)])
    assert cursor.rowcount == 5
    cursor.adbc_statement.set_sql_query("INSERT INTO counted VALUES (9, 'z')")
    assert cursor.adbc_statement.execute_update() == 1
    assert rows(cursor, "SELECT sum(n), count(s) FROM counted") == [(19, 8)]


@pytest.mark.parametrize("temporary", [False, True])
def test_ingestion_in_each_mode(cursor, temporary):
    name = f"ingested_{temporary}"
    words = pa.array(["a", None, "c"] * 1000).dictionary_encode()
    table = pa.table({"n": pa.array(range(3000), pa.uint16()), "s": words})

    def ingest(mode, data=table):
        assert cursor.adbc_ingest(name, data, mode=mode, temporary=temporary) == len(data)
        return rows(cursor, f"SELECT sum(n), count(s) FROM {name}")[0]

    with pytest.raises(Error, match="TABLE_OR_VIEW_NOT_FOUND"):
        ingest("append")
    assert ingest("create") == (4498500, 2000)
    with pytest.raises(Error, match="ALREADY_EXISTS"):
        ingest("create")
    assert ingest("append", table.select(["s", "n"])) == (8997000, 4000)
    assert ingest("create_append", table[:2]) == (8997001, 4001)
    assert ingest("replace", table[:3]) == (3, 2)


def test_caching_ingested_rows_changes_no_other_table(cursor, url):
    with connect(url) as connection, connection.cursor() as other:
        cursor.adbc_ingest("own", pa.table({"n": [1]}), temporary=True)
        other.adbc_ingest("own", pa.table({"n": [2]}), temporary=True)
        rows(cursor, "CACHE TABLE own")
        assert (rows(cursor, "FROM own"), rows(other, "FROM own")) == ([(1,)], [(2,)])


def test_a_null_that_the_schema_forbids_is_refused(cursor):
    schema = pa.schema([pa.field("n", pa.int64(), nullable=False)])
    table = pa.Table.from_arrays([pa.array([1, None])], schema=schema)
    with pytest.raises(Error, match="`n` has a NULL"):
        cursor.adbc_ingest("forbidden", table, temporary=True)


def test_an_upload_that_breaks_off_writes_nothing(cursor):
    def batches():
        yield pa.record_batch({"n": [1]})
        raise ValueError("the source broke")

    with pytest.raises(Exception, match="the source broke"):
        cursor.adbc_ingest(
            "broken", pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches())
        )
    assert rows(cursor, "SHOW TABLES LIKE 'broken'") == []


def test_a_substrait_plan(cursor, program):
    emit = [program, "substrait", "emit", "-e", "SELECT a + 1 AS b FROM VALUES (1), (2) t(a)"]
    assert rows(cursor, subprocess.check_output(emit)) == [(2,), (3,)]


# ---- Metadata


def test_the_catalog_as_the_driver_sees_it(cursor):
    connection = cursor.connection
    rows(cursor, "CREATE DATABASE listed")
    rows(cursor, "CREATE TABLE listed.a_b (n INT) USING parquet")
    rows(cursor, "CREATE VIEW listed.axb AS SELECT 'x' AS s")

    def tables(**filters):
        (catalog,) = (
            connection.adbc_get_objects(db_schema_filter="LI%", **filters).read_all().to_pylist()
        )
        (database,) = catalog["catalog_db_schemas"]
        return [
            (table["table_name"], table["table_type"], table["table_columns"][0]["column_name"])
            for table in database["db_schema_tables"]
        ]

    assert tables(table_name_filter="a_b") == [("a_b", "TABLE", "n"), ("axb", "VIEW", "s")]
    assert tables(table_types_filter=["VIEW"]) == [("axb", "VIEW", "s")]
    assert connection.adbc_get_table_schema("a_b", db_schema_filter="listed").types == [pa.int32()]
    assert connection.adbc_get_table_types() == ["SYSTEM TABLE", "TABLE", "TEMPORARY VIEW", "VIEW"]
    assert connection.adbc_get_info()["vendor_name"] == "Firesteel"
    connection.adbc_current_db_schema = "listed"
    assert connection.adbc_current_db_schema == "listed"
    assert rows(cursor, "SELECT * FROM axb") == [("x",)]


def test_metadata_that_the_driver_does_not_ask_for(url):
    client = Client(url)
    info = client.fetch(client.info("CommandGetSqlInfo"))
    facts = dict(zip(*info.to_pydict().values(), strict=True))
    assert (facts[0], facts[3], facts[504], facts[541]) == ("Firesteel", False, "`", 0)
    assert "SELECT" in facts[508]
    functions = {row["function"].upper() for row in client.sql("SHOW FUNCTIONS")}
    assert {name for code in range(509, 513) for name in facts[code]} <= functions
    assert len(client.fetch(client.info("CommandGetSqlInfo", field(1, bytes([1, 9]))))) == 2

    types = client.fetch(client.info("CommandGetXdbcTypeInfo")).to_pylist()
    assert types == sorted(types, key=lambda row: (row["data_type"], row["type_name"]))
    (decimal_type,) = client.fetch(client.info("CommandGetXdbcTypeInfo", b"\x08\x03")).to_pylist()
    assert decimal_type["create_params"] == ["precision", "scale"]

    escaped = field(2, "firesteel") + field(3, "quer\\_es")
    assert len(client.fetch(client.info("CommandGetTables", escaped))) == 0
    for name, width in [("PrimaryKeys", 6), ("ImportedKeys", 13), ("CrossReference", 13)]:
        assert client.fetch(client.info(f"CommandGet{name}", field(3, "t"))).shape == (0, width)


# ---- Sessions


def test_cancelling(url):
    client = Client(url)
    info = client.start(ENDLESS)
    reader = client.flight.do_get(info.endpoints[0].ticket, client.options)
    assert reader.schema == info.schema
    assert Client(url).act("CancelFlightInfo", field(1, info.serialize())) == [b"\x08\x03"]
    assert client.act("CancelFlightInfo", field(1, info.serialize())) == [b"\x08\x01"]
    with pytest.raises(Exception, match="OPERATION_CANCELED"):
        reader.read_chunk()


def test_a_client_that_gives_up_stops_its_query(cursor):
    threading.Timer(0.2, cursor.adbc_cancel).start()
    with pytest.raises(Exception, match="(?i)cancel"):
        rows(cursor, ENDLESS)
    with cursor.connection.cursor() as other:
        while rows(other, "SELECT state FROM firesteel.queries WHERE text = ?", [ENDLESS]) == [
            ("running",)
        ]:
            time.sleep(0.02)
        assert rows(other, "SELECT state FROM firesteel.queries WHERE text = ?", [ENDLESS]) == [
            ("canceled",)
        ]


def test_handles_and_views_are_their_sessions_own(url):
    owner, other = Client(url), Client(url)
    owner.sql("CREATE TEMP VIEW own AS SELECT 1 AS n")
    with pytest.raises(KeyError, match="TABLE_OR_VIEW_NOT_FOUND"):
        other.sql("SELECT * FROM own")
    info = owner.start("SELECT * FROM own")
    with pytest.raises(KeyError, match="no such result"):
        other.fetch(info)
    assert owner.fetch(info).to_pylist() == [{"n": 1}]
    with pytest.raises(KeyError, match="no such result"):
        owner.fetch(info)

    request = packed("ActionCreatePreparedStatementRequest", field(1, "SELECT 2 AS n"))
    (result,) = owner.act("CreatePreparedStatement", request)
    handle = field(1, result.partition(b"\x0a\x24")[2][:36])
    other.act("ClosePreparedStatement", packed("ActionClosePreparedStatementRequest", handle))
    with pytest.raises(KeyError, match="no such prepared statement"):
        other.info("CommandPreparedStatementQuery", handle)
    assert owner.fetch(owner.info("CommandPreparedStatementQuery", handle))["n"][0].as_py() == 2


def test_logging_in_gives_a_session_that_outlasts_the_connection(url):
    first = Client(url)
    _, bearer = first.flight.authenticate_basic_token("ada", TOKEN)
    first.use(bearer)
    first.sql("SET mark = 7")
    first.flight.close()
    second = Client(url, bearer.decode())
    assert second.sql("SET mark")[0]["value"] == "7"
    assert second.sql("SELECT user_name FROM firesteel.sessions") == [{"user_name": "ada"}]
    second.act("CloseSession")
    with pytest.raises(flight.FlightUnauthenticatedError):
        second.sql("SELECT 1")
    with (
        connect(url, {"username": "bo", "password": TOKEN}) as connection,
        connection.cursor() as cursor,
    ):
        assert rows(cursor, "SELECT user_name FROM firesteel.sessions") == [("bo",)]


@pytest.mark.parametrize(
    "authorization",
    ["", "Bearer wrong", "Bearer flight-session-", "Basic " + base64.b64encode(b"ada:no").decode()],
)
def test_strangers_are_refused(url, authorization):
    with pytest.raises(flight.FlightUnauthenticatedError):
        Client(url, authorization).sql("SELECT 1")


def test_an_expired_session_is_not_quietly_replaced(serve):
    with serve("-c", "firesteel.flight.sessionTimeout=1s") as url:
        client = Client(url)
        client.sql("SET mark = 7")
        cookies = BEARER | {"adbc.flight.sql.rpc.with_cookie_middleware": "true"}
        with connect(url, cookies) as connection, connection.cursor() as cursor:
            assert rows(cursor, "SELECT 1") == [(1,)]
            time.sleep(1.1)
            with pytest.raises(Error, match="SESSION_CLOSED"):
                rows(cursor, "SELECT 2")
        for _ in range(2):
            with pytest.raises(KeyError, match="SESSION_CLOSED"):
                client.sql("SET mark")
        client.act("CloseSession")
        assert client.sql("SET mark")[0]["value"] == "<undefined>"


def test_transactions_are_refused(url):
    client = Client(url)
    with pytest.raises(NotImplementedError, match="BeginTransaction"):
        client.act("BeginTransaction")
    with pytest.raises(Exception, match="transaction_id"):
        client.info("CommandStatementQuery", field(1, "SELECT 1") + field(2, "id"))


def test_tls(serve, tmp_path):
    certificate, key = make_identity(tmp_path)
    trust = {"adbc.flight.sql.client_option.tls_root_certs": certificate.read_text()}
    with (
        serve("--tls-certificate", certificate, "--tls-key", key) as url,
        connect(url, BEARER | trust) as connection,
        connection.cursor() as cursor,
    ):
        assert url.startswith("grpc+tls://")
        assert rows(cursor, "SELECT 1") == [(1,)]
