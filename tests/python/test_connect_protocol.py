"""Spark Connect call by call: what PySpark does after a broken connection, and bad requests."""

import socket
import uuid
import zlib

import grpc
import pyarrow as pa
import pytest
import zstandard
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import base_pb2_grpc

ENDLESS = 10**15
SERVICE = "/spark.connect.SparkConnectService/"


def address_of(url):
    return url.removeprefix("sc://").split("/")[0]


def range_plan(end):
    return proto.Plan(root=proto.Relation(range=proto.Range(end=end, step=1)))


def sql_plan(text):
    relation = proto.Relation(sql=proto.SQL(query=text))
    return proto.Plan(command=proto.Command(sql_command=proto.SqlCommand(input=relation)))


def local_plan(data):
    return proto.Plan(root=proto.Relation(local_relation=proto.LocalRelation(data=data)))


def stream_of(table):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def table_of(responses):
    batches = [r.arrow_batch.data for r in responses if r.HasField("arrow_batch")]
    return pa.concat_tables(pa.ipc.open_stream(data).read_all() for data in batches)


class Client:
    def __init__(self, channel):
        self.channel = channel
        self.stub = base_pb2_grpc.SparkConnectServiceStub(channel)
        self.id = str(uuid.uuid4())

    def execute(self, plan, operation=None):
        """Reattachable when it is given an operation id."""
        request = proto.ExecutePlanRequest(session_id=self.id, plan=plan, operation_id=operation)
        request.request_options.add().reattach_options.reattachable = operation is not None
        return self.stub.ExecutePlan(request, timeout=60)

    def reattach(self, operation, after=None):
        request = proto.ReattachExecuteRequest(
            session_id=self.id, operation_id=operation, last_response_id=after
        )
        return self.stub.ReattachExecute(request, timeout=60)

    def release(self, operation, until=None):
        which = {"release_until": {"response_id": until}} if until else {"release_all": {}}
        request = proto.ReleaseExecuteRequest(session_id=self.id, operation_id=operation, **which)
        self.stub.ReleaseExecute(request)

    def interrupt_all(self):
        request = proto.InterruptRequest(session_id=self.id, interrupt_type="INTERRUPT_TYPE_ALL")
        return list(self.stub.Interrupt(request).interrupted_ids)

    def close(self):
        self.stub.ReleaseSession(proto.ReleaseSessionRequest(session_id=self.id))

    def call_raw(self, method, request):
        return list(self.channel.unary_stream(SERVICE + method)(request, timeout=60))


@pytest.fixture
def client(server_url):
    options = [("grpc.max_receive_message_length", -1), ("grpc.max_send_message_length", -1)]
    with grpc.insecure_channel(address_of(server_url), options) as channel:
        yield (client := Client(channel))
        client.close()


@pytest.fixture
def operation():
    return str(uuid.uuid4())


def fails_with(text):
    return pytest.raises(grpc.RpcError, match=text)


# ---- Executions


def test_a_small_result_takes_two_responses(client, operation):
    rows, end = client.execute(range_plan(3), operation)
    assert rows.HasField("schema") and rows.arrow_batch.row_count == 3
    assert end.HasField("result_complete")


def test_reattaching_goes_on_after_the_last_response(client, operation):
    count = 3_000_000
    stream = client.execute(range_plan(count), operation)
    first = [next(stream), next(stream)]
    stream.cancel()
    rest = list(client.reattach(operation, first[-1].response_id))
    assert table_of(first + rest)["id"].equals(pa.chunked_array([range(count)]))
    assert rest[-1].HasField("result_complete")


def test_reattaching_takes_over_from_a_stream_that_is_not_read(client, operation):
    stalled = client.execute(range_plan(3_000_000), operation)
    first = next(stalled)
    assert table_of([first, *client.reattach(operation, first.response_id)]).num_rows == 3_000_000


def test_a_request_that_is_sent_again_runs_once(client, operation):
    plan = sql_plan("CREATE TEMPORARY VIEW once AS SELECT 1")
    assert list(client.execute(plan, operation)) == list(client.execute(plan, operation))
    with fails_with("OPERATION_ALREADY_EXISTS"):
        list(client.execute(range_plan(1), operation))
    client.release(operation)
    with fails_with("OPERATION_ALREADY_EXISTS"):
        list(client.execute(plan, operation))
    with fails_with("OPERATION_ABANDONED"):  # OPERATION_NOT_FOUND would make PySpark resend
        list(client.reattach(operation))


def test_an_error_is_kept_for_reattaching(client, operation):
    with fails_with("PARSE_SYNTAX_ERROR"):
        list(client.execute(sql_plan("SELEKT 1"), operation))
    with fails_with("PARSE_SYNTAX_ERROR"):
        list(client.reattach(operation))


def test_released_responses_are_gone(client, operation):
    rows, end = client.execute(range_plan(3), operation)
    client.release(operation, until=rows.response_id)
    assert list(client.reattach(operation, rows.response_id)) == [end]
    with fails_with("POSITION_NOT_AVAILABLE"):
        list(client.reattach(operation))
    with fails_with("POSITION_NOT_FOUND"):
        list(client.reattach(operation, "no such response"))
    with fails_with("OPERATION_NOT_FOUND"):
        list(client.reattach(str(uuid.uuid4())))


def test_unreleased_responses_are_kept_within_a_bound(client, operation):
    assert table_of(client.execute(range_plan(6_000_000), operation)).num_rows == 6_000_000
    with fails_with("POSITION_NOT_AVAILABLE"):
        list(client.reattach(operation))


def test_interrupt_arrives_while_a_stream_is_stalled(client, operation):
    stream = client.execute(range_plan(ENDLESS), operation)
    next(stream)
    assert client.interrupt_all() == [operation]
    with fails_with("OPERATION_CANCELED"):
        list(stream)
    assert client.interrupt_all() == []


def test_a_plain_execution_stops_when_its_client_leaves(client):
    stream = client.execute(range_plan(ENDLESS))
    operation = next(stream).operation_id
    stream.cancel()
    for _ in range(10_000):
        with pytest.raises(grpc.RpcError) as failure:
            list(client.reattach(operation))
        if "NOT_REATTACHABLE" not in failure.value.details():
            break
    assert "OPERATION_ABANDONED" in failure.value.details()


def test_closing_a_session_ends_its_streams_and_retires_its_id(client, operation):
    stream = client.execute(range_plan(ENDLESS), operation)
    next(stream)
    client.close()
    with pytest.raises(grpc.RpcError):
        list(stream)
    client.release(operation)
    with fails_with("SESSION_CLOSED"):
        list(client.execute(range_plan(1)))


def test_the_server_stops_with_a_stream_open(start_server, operation):
    with start_server("--drain-seconds", "1") as url:
        channel = grpc.insecure_channel(address_of(url))
        stream = Client(channel).execute(range_plan(ENDLESS), operation)
        next(stream)
    with channel, pytest.raises(grpc.RpcError):
        list(stream)


def test_a_compressed_plan(client):
    def plan(data):
        kinds = {"op_type": "OP_TYPE_RELATION", "compression_codec": "COMPRESSION_CODEC_ZSTD"}
        return proto.Plan(compressed_operation={"data": data, **kinds})

    packed = zstandard.compress(range_plan(2).root.SerializeToString())
    assert table_of(client.execute(plan(packed))).to_pydict() == {"id": [0, 1]}
    with fails_with("CONNECT_INVALID_PLAN.CANNOT_PARSE"):
        list(client.execute(plan(packed[:-2])))


# ---- Artifacts


def upload(client, name, data, crc):
    artifact = {"name": name, "data": {"data": data, "crc": crc}}
    request = proto.AddArtifactsRequest(session_id=client.id, batch={"artifacts": [artifact]})
    return client.stub.AddArtifacts(iter([request])).artifacts[0].is_crc_successful


def test_an_artifact_is_kept_only_if_it_arrived_intact(client):
    assert upload(client, "cache/good", b"abc", zlib.crc32(b"abc"))
    assert not upload(client, "cache/bad", b"abc", 1)
    request = proto.ArtifactStatusesRequest(session_id=client.id, names=["cache/good", "cache/bad"])
    statuses = client.stub.ArtifactStatus(request).statuses
    assert statuses["cache/good"].exists and not statuses["cache/bad"].exists
    with fails_with("jars/a.jar.*not a Python file"):
        upload(client, "jars/a.jar", b"", 0)


def test_an_upload_that_lacks_a_chunk(client):
    first = {"name": "cache/a", "total_bytes": 2, "num_chunks": 2, "initial_chunk": {"data": b"a"}}
    request = proto.AddArtifactsRequest(session_id=client.id, begin_chunk=first)
    with fails_with("do not add up"):
        client.stub.AddArtifacts(iter([request]))


# ---- Bad requests


def test_ids_are_checked(client):
    with fails_with("INVALID_HANDLE.FORMAT"):
        list(client.execute(range_plan(1), "seven"))
    with fails_with("INVALID_HANDLE.FORMAT"):
        client.stub.Config(proto.ConfigRequest(session_id="seven"))
    stale = {"client_observed_server_side_session_id": str(uuid.uuid4())}
    with fails_with("INVALID_HANDLE.SESSION_CHANGED"):
        client.stub.Config(proto.ConfigRequest(session_id=client.id, **stale))


def test_an_unknown_field_is_refused_in_a_plan_but_not_around_it(client):
    unknown = bytes([0xF8, 0x07, 1])  # field 127, the integer 1
    request = proto.ExecutePlanRequest(session_id=client.id, plan=range_plan(1))
    assert client.call_raw("ExecutePlan", request.SerializeToString() + unknown)
    request.plan.root.range.MergeFromString(unknown)
    with fails_with("Field 127 of the message Range is not supported"):
        client.call_raw("ExecutePlan", request.SerializeToString())


@pytest.mark.parametrize(
    ("relation", "text"),
    [
        ({}, "Relation message is empty"),
        ({"filter": {}}, "a relation is missing"),
        ({"filter": {"input": range_plan(1).root}}, "an expression is missing"),
        ({"set_op": {"set_op_type": 9}}, "unknown type"),
        ({"sql": {"query": "SELECT 1\0 + 2"}}, "zero byte"),
        ({"local_relation": {"schema": '{"type": "struct", "fields": [}'}}, "Invalid JSON"),
        ({"chunked_cached_local_relation": {"dataHashes": ["0"]}}, "no cached data"),
    ],
)
def test_an_invalid_relation(client, relation, text):
    plan = proto.Plan(root=relation)
    plan.root.SetInParent()
    with fails_with(text):
        list(client.execute(plan))


def test_a_plan_that_is_nested_too_deeply(client):
    def header(number, length):
        digits = [length >> shift & 0x7F | 0x80 for shift in range(0, 28, 7)]
        return bytes([number << 3 | 2, *digits, 0])

    fields = [3, 1, *[8, 1] * 1_500_000]  # plan, root, and then limit and input by turns
    plan = b"".join(header(n, 6 * (len(fields) - i - 1)) for i, n in enumerate(fields))
    request = proto.ExecutePlanRequest(session_id=client.id).SerializeToString() + plan
    with fails_with("deep"):
        client.call_raw("ExecutePlan", request)


def test_a_request_that_is_cut_short(client):
    whole = proto.ExecutePlanRequest(session_id=client.id, plan=range_plan(1)).SerializeToString()
    for length in range(len(whole)):
        with fails_with("MALFORMED_PROTOBUF_MESSAGE|INVALID_HANDLE.FORMAT"):
            client.call_raw("ExecutePlan", whole[:length])


def test_damaged_arrow_data_is_an_error_or_other_data(client):
    table = pa.table({"a": [["x", None, "longer than a view"], None], "b": [{"c": 1}, None]})
    whole = stream_of(table)
    assert table_of(client.execute(local_plan(whole))).to_pylist() == table.to_pylist()
    with fails_with("damaged"):
        list(client.execute(local_plan(whole[:-20])))
    refusals = 0
    for i in range(len(whole)):
        try:
            list(client.execute(local_plan(whole[:i] + b"\xf0" + whole[i + 1 :])))
        except grpc.RpcError as failure:
            assert failure.code() == grpc.StatusCode.INTERNAL
            refusals += 1
    assert refusals > 100


def test_an_arrow_type_that_spark_lacks(client):
    data = stream_of(pa.table({"a": pa.array([1], pa.uint8())}))
    with fails_with("UNSUPPORTED_ARROWTYPE"):
        list(client.execute(local_plan(data)))


def test_an_unknown_method_and_an_oversized_message(client):
    with fails_with("UNIMPLEMENTED"):
        client.call_raw("Frobnicate", b"")
    with fails_with("RESOURCE_EXHAUSTED"):
        client.call_raw("ExecutePlan", bytes(129 << 20))


def test_what_is_not_http_2_loses_only_its_own_connection(client, server_url):
    host, port = address_of(server_url).split(":")
    with socket.create_connection((host, int(port)), timeout=60) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: firesteel\r\n\r\n")
        while connection.recv(4096):
            pass
    assert table_of(client.execute(range_plan(2))).num_rows == 2


def literal_plan(literal):
    return proto.Plan(root={"project": {"expressions": [{"literal": literal}]}})


@pytest.mark.parametrize(
    ("kind", "element", "values"),
    [
        ("bools", pa.bool_(), [True, False]),
        ("ints", pa.int32(), [-(2**31), 0, 300]),
        ("longs", pa.int64(), [-(2**63), 2**63 - 1]),
        ("floats", pa.float32(), [0.5, -2.0]),
        ("doubles", pa.float64(), [0.1, 1e300]),
        ("doubles", pa.float64(), []),
        ("strings", pa.string(), ["", "longer than twelve bytes"]),
    ],
)
def test_a_specialized_array(client, kind, element, values):
    plan = literal_plan({"specialized_array": {kind: {"values": values}}})
    column = table_of(client.execute(plan)).column(0)
    assert (column.type.value_type, column.to_pylist()) == (element, [values])


def test_a_specialized_array_must_be_of_the_stated_type(client):
    inner = {"specialized_array": {"bools": {"values": [True]}}}
    strings = {"array": {"element_type": {"string": {}}}}
    with fails_with("not of the stated type"):
        list(
            client.execute(literal_plan({"array": {"element_type": strings, "elements": [inner]}}))
        )
