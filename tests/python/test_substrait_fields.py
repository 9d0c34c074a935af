"""The hand-kept list of Substrait's fields agrees with the specification's descriptors."""

import re
from pathlib import Path

from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.descriptor_pb2 import DescriptorProto

from substrait import plan_pb2

LIST = Path(__file__).resolve().parents[2] / "src/substrait/fields.def"
TYPES = {
    "bool": {Field.TYPE_BOOL},
    "int32": {Field.TYPE_INT32},
    "uint32": {Field.TYPE_UINT32},
    "int64": {Field.TYPE_INT64, Field.TYPE_UINT64},
    "float": {Field.TYPE_FLOAT},
    "double": {Field.TYPE_DOUBLE},
    "name": {Field.TYPE_STRING},
    "text": {Field.TYPE_STRING},
    "bytes": {Field.TYPE_BYTES},
    "NAMES": {Field.TYPE_STRING},
    "INDEXES": {Field.TYPE_INT32, Field.TYPE_UINT32},
}


def listed():
    messages, enumerations = {}, {}
    for form, text, retired in re.findall(
        r"(?m)^([A-Z]+)\((.*)\)( // retired)?$", LIST.read_text()
    ):
        owner, *rest = text.split(", ")
        if form != "VALUE":
            messages.setdefault(owner, {})[rest[0]] = (form, int(rest[1]), rest[-1], bool(retired))
        elif not retired:
            enumerations.setdefault(owner, {})[f"{rest[0]}_{rest[1]}"] = int(rest[2])
    return messages, enumerations


def described(messages):
    """Pairs each of our message names with every descriptor that it is used for."""
    waiting, found = [("Plan", plan_pb2.Plan.DESCRIPTOR)], set()
    while waiting:
        pair = name, descriptor = waiting.pop()
        if pair not in found:
            found.add(pair)
            for field in descriptor.fields:
                form, _, child, _ = messages.get(name, {})[field.name]
                if form.startswith("CHILD"):
                    waiting.append((child, field.message_type))
    return found


def test_every_field_is_listed_as_it_is_described():
    messages, enumerations = listed()
    pairs = described(messages)
    assert {name for name, _ in pairs} == set(messages) - {"ExtensionUri"} | {"Empty"}
    for message, descriptor in pairs:
        for field in descriptor.fields:
            form, number, kind, is_retired = messages[message][field.name]
            assert (number, is_retired) == (field.number, False), field.full_name
            if form not in ("IGNORED", "REFUSED"):
                assert field.is_repeated == (form in ("NAMES", "INDEXES", "CHILDREN"))
            if form in ("SCALAR", "NAMES", "INDEXES"):
                assert field.type in TYPES[kind if form == "SCALAR" else form], field.full_name
            if form == "ENUM":
                assert enumerations[kind] == {v.name: v.number for v in field.enum_type.values}


def test_every_other_field_has_a_reserved_number():
    messages, _ = listed()
    current, reserved = {}, {}
    for message, descriptor in described(messages):
        descriptor.CopyToProto(proto := DescriptorProto())
        current.setdefault(message, set()).update(descriptor.fields_by_name)
        for span in proto.reserved_range:
            reserved.setdefault(message, set()).update(range(span.start, span.end))
    for message, names in current.items():
        for name, (_, number, _, is_retired) in messages.get(message, {}).items():
            assert name in names or (is_retired and number in reserved[message]), (message, name)
