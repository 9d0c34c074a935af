"""The server's hand-kept list of protocol fields agrees with PySpark's descriptors."""

import re
from pathlib import Path

from google.protobuf.descriptor import FieldDescriptor
from google.rpc import error_details_pb2, status_pb2
from pyspark.sql.connect.proto import base_pb2

LIST = Path(__file__).resolve().parents[2] / "src/server/connect/fields.def"
SCALAR_TYPES = {
    "bool": {FieldDescriptor.TYPE_BOOL},
    "int32": {FieldDescriptor.TYPE_INT32, FieldDescriptor.TYPE_ENUM},
    "int64": {FieldDescriptor.TYPE_INT64},
    "float": {FieldDescriptor.TYPE_FLOAT},
    "double": {FieldDescriptor.TYPE_DOUBLE},
    "packed": {
        getattr(FieldDescriptor, f"TYPE_{t}") for t in ["BOOL", "INT32", "INT64", "FLOAT", "DOUBLE"]
    },
    "name": {FieldDescriptor.TYPE_STRING},
    "bytes": {FieldDescriptor.TYPE_BYTES, FieldDescriptor.TYPE_STRING},
}
METHODS = base_pb2.DESCRIPTOR.services_by_name["SparkConnectService"].methods


def listed_fields():
    messages = {}
    for form, arguments in re.findall(r"^([A-Z]+)\((.*)\)$", LIST.read_text(), re.MULTILINE):
        message, name, number, *rest = arguments.split(", ")
        messages.setdefault(message, []).append((form, name, int(number), *(rest or [None])))
    return messages


def described_messages(listed):
    """Pairs each of our message names with every descriptor that it is used for."""
    roots = [status_pb2.Status.DESCRIPTOR, error_details_pb2.ErrorInfo.DESCRIPTOR]
    waiting = [("RpcStatus", roots[0]), ("ErrorInfo", roots[1])]
    waiting += [(d.name, d) for m in METHODS for d in (m.input_type, m.output_type)]
    found = set()
    while waiting:
        pair = name, descriptor = waiting.pop()
        if name != "Empty" and pair not in found:
            found.add(pair)
            waiting += [
                (child, descriptor.fields_by_name[field].message_type)
                for form, field, _, child in listed[name]
                if form.startswith("CHILD")
            ]
    return found


def test_numbers_and_types_match():
    listed = listed_fields()
    described = described_messages(listed)
    assert {name for name, _ in described} == set(listed)
    for message, descriptor in described:
        for form, name, number, kind in listed[message]:
            field = descriptor.fields_by_name[name]
            assert field.number == number, field.full_name
            if form not in ("IGNORED", "REFUSED"):
                repeats = form in ("NAMES", "CHILDREN") or kind == "packed"
                assert field.is_repeated == repeats, field.full_name
            if form in ("SCALAR", "NAMES"):
                assert field.type in SCALAR_TYPES[kind or "name"], field.full_name


def test_every_field_that_a_client_can_send_has_a_name():
    """So that a refusal can say what was asked for. With -s, prints what is refused."""
    listed = listed_fields()
    unlisted = set()
    for message, descriptor in sorted(described_messages(listed), key=lambda pair: pair[0]):
        if "Response" not in descriptor.full_name and "google" not in descriptor.full_name:
            known = {name for _, name, _, _ in listed[message]}
            unlisted |= {field.name for field in descriptor.fields if field.name not in known}
        if refused := [name for form, name, _, _ in listed[message] if form == "REFUSED"]:
            print(f"{message}: {', '.join(refused)}")
    assert unlisted == {"type_variation_reference"}  # reserved: no client sets it
